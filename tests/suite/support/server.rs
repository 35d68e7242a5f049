//! A web server on loopback: the real `git http-backend`, or static files, with room for faults.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use percent_encoding::percent_decode_str;
use skillpkg_index_format::Digest;

#[derive(Clone)]
pub(crate) struct Request {
    pub method: String,
    pub target: String,
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

impl Request {
    fn path(&self) -> &str {
        self.target.split('?').next().unwrap()
    }
}

pub(crate) struct Reply {
    pub status: u16,
    pub headers: Vec<String>,
    pub body: Vec<u8>,
    /// Whether to promise more than is sent.
    pub cut: bool,
}

impl Reply {
    pub(crate) fn new(status: u16, header: &str, body: impl AsRef<[u8]>) -> Self {
        Self {
            status,
            headers: header.lines().map(String::from).collect(),
            body: body.as_ref().to_vec(),
            cut: false,
        }
    }
}

type Fault = Arc<dyn Fn(&Request) -> Option<Reply> + Send + Sync>;

#[derive(Default)]
struct Shared {
    fault: Option<Fault>,
    log: Vec<(Request, u16)>,
    bytes_sent: usize,
}

pub(crate) struct Server {
    pub url: String,
    shared: Arc<Mutex<Shared>>,
}

impl Server {
    /// Serves the repositories in `folder`.
    pub(crate) fn git(folder: PathBuf) -> Self {
        Self::start(move |request| backend(&folder, request))
    }

    /// Like [`Server::git`], without version 2 of the protocol.
    pub(crate) fn old_git(folder: PathBuf) -> Self {
        Self::start(move |request| {
            let mut request = request.clone();
            request.headers.remove("git-protocol");
            backend(&folder, &request)
        })
    }

    pub(crate) fn files(folder: PathBuf) -> Self {
        Self::start(
            move |request| match std::fs::read(folder.join(&request.path()[1..])) {
                Err(_) => Reply::new(404, "", ""),
                Ok(bytes) => match format!("\"{}\"", Digest::of(&bytes).short()) {
                    tag if request.headers.get("if-none-match") == Some(&tag) => {
                        Reply::new(304, "", "")
                    }
                    tag => Reply::new(200, &format!("ETag: {tag}"), bytes),
                },
            },
        )
    }

    fn start(answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let this = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            shared: Arc::default(),
        };
        let (shared, answer) = (this.shared.clone(), Arc::new(answer));
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (shared, answer) = (shared.clone(), answer.clone());
                std::thread::spawn(move || serve(stream, &shared, &*answer));
            }
        });
        this
    }

    /// Lets `fault` answer first, from now on.
    pub(crate) fn inject(&self, fault: impl Fn(&Request) -> Option<Reply> + Send + Sync + 'static) {
        self.shared.lock().unwrap().fault = Some(Arc::new(fault));
    }

    /// The bytes of all replies' bodies since the last call.
    pub(crate) fn bytes_sent(&self) -> usize {
        std::mem::take(&mut self.shared.lock().unwrap().bytes_sent)
    }

    /// The requests since the last call, each with the status of its answer.
    pub(crate) fn requests(&self) -> Vec<(Request, u16)> {
        std::mem::take(&mut self.shared.lock().unwrap().log)
    }
}

fn serve(
    mut stream: TcpStream,
    shared: &Mutex<Shared>,
    answer: &dyn Fn(&Request) -> Reply,
) -> Option<()> {
    let mut reader = BufReader::new(stream.try_clone().ok()?);
    let line = |reader: &mut BufReader<TcpStream>| reader.lines().next()?.ok();
    let first = line(&mut reader)?;
    let mut words = first.split(' ').map(String::from);
    let mut request = Request {
        method: words.next()?,
        target: words.next()?,
        headers: BTreeMap::new(),
        body: Vec::new(),
    };
    while let Some((name, value)) = line(&mut reader)?.split_once(": ") {
        request
            .headers
            .insert(name.to_lowercase(), value.to_owned());
    }
    if let Some(length) = request.headers.get("content-length") {
        reader
            .by_ref()
            .take(length.parse().ok()?)
            .read_to_end(&mut request.body)
            .ok()?;
    } else if request.headers.contains_key("transfer-encoding") {
        while let size @ 1.. = u64::from_str_radix(&line(&mut reader)?, 16).ok()? {
            reader
                .by_ref()
                .take(size)
                .read_to_end(&mut request.body)
                .ok()?;
            line(&mut reader)?;
        }
        line(&mut reader)?;
    }
    let fault = shared.lock().unwrap().fault.clone();
    let reply = fault
        .and_then(|fault| fault(&request))
        .unwrap_or_else(|| answer(&request));
    shared.lock().unwrap().log.push((request, reply.status));
    shared.lock().unwrap().bytes_sent += reply.body.len();
    let length = reply.body.len() + if reply.cut { 100 } else { 0 };
    let headers: String = reply
        .headers
        .iter()
        .map(|header| format!("{header}\r\n"))
        .collect();
    let head = format!(
        "HTTP/1.1 {} X\r\nConnection: close\r\nContent-Length: {length}\r\n{headers}\r\n",
        reply.status
    );
    stream
        .write_all(&[head.as_bytes(), &reply.body].concat())
        .ok()
}

fn backend(folder: &Path, request: &Request) -> Reply {
    // A proxy is sent the whole address.
    let target = request
        .target
        .strip_prefix("http://")
        .and_then(|rest| rest.find('/').map(|at| &rest[at..]))
        .unwrap_or(&request.target);
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    // A web server decodes and tidies the path before it hands it on.
    let path = &percent_decode_str(path)
        .decode_utf8_lossy()
        .replace("//", "/");
    let mut git = Command::new(super::program("git"));
    super::system::set_home(git.env_clear(), folder);
    git.arg("http-backend")
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("GIT_PROJECT_ROOT", folder);
    git.envs([
        ("GIT_HTTP_EXPORT_ALL", "1"),
        ("REMOTE_USER", "test"),
        ("PATH_INFO", path),
        ("QUERY_STRING", query),
    ]);
    git.env("REQUEST_METHOD", &request.method)
        .env("CONTENT_LENGTH", request.body.len().to_string());
    for (header, variable) in [
        ("content-type", "CONTENT_TYPE"),
        ("content-encoding", "HTTP_CONTENT_ENCODING"),
        ("git-protocol", "GIT_PROTOCOL"),
    ] {
        git.envs(request.headers.get(header).map(|value| (variable, value)));
    }
    let mut child = git
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let (mut input, body) = (child.stdin.take().unwrap(), request.body.clone());
    std::thread::spawn(move || input.write_all(&body));
    let output = child.wait_with_output().unwrap().stdout;
    let end = output
        .windows(4)
        .position(|window| window == b"\r\n\r\n")
        .unwrap();
    let head = String::from_utf8_lossy(&output[..end]);
    let status = head
        .lines()
        .find_map(|line| line.strip_prefix("Status: ")?[..3].parse().ok());
    Reply::new(status.unwrap_or(200), &head, &output[end + 4..])
}
