//! Every wait ends. No test here measures how soon: each stall outlasts its deadline by far.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use crate::support::*;

const DAY: Duration = Duration::from_secs(86_400);

/// Makes the server accept requests and answer none. The count is of those requests.
fn silence(server: &Server) -> Arc<AtomicUsize> {
    let count = Arc::new(AtomicUsize::new(0));
    let counter = count.clone();
    server.inject(move |_| {
        counter.fetch_add(1, Ordering::Relaxed);
        std::thread::sleep(DAY);
        None
    });
    count
}

/// The address of a server that answers each request with `start`, and then `piece` after each pause.
fn dripping(start: String, piece: Vec<u8>, pieces: usize) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let (start, piece) = (start.clone(), piece.clone());
            std::thread::spawn(move || -> std::io::Result<usize> {
                let asked = stream.read(&mut [0; 8192])?;
                stream.write_all(start.as_bytes())?;
                for _ in 0..pieces {
                    std::thread::sleep(Duration::from_millis(100));
                    stream.write_all(&piece)?;
                }
                Ok(asked)
            });
        }
    });
    url
}

/// A user for whom `name` is a program that never ends, ignores signals, and has such a child.
#[cfg(target_os = "linux")]
fn with_stuck(user: &User, name: &str) -> User {
    let file = user.outside("processes");
    let script = format!("trap '' INT TERM\n/bin/sleep 86400 &\necho $$ $! >> {file:?}\nwait");
    user.with_program(name, &script)
}

#[cfg(target_os = "linux")]
fn assert_stuck_programs_end(user: &User) {
    for id in user.read("../processes").split_whitespace() {
        let status = || std::fs::read_to_string(format!("/proc/{id}/status"));
        wait_until(|| !status().is_ok_and(|text| !text.contains("(zombie)")));
    }
}

#[cfg(unix)]
fn interrupt(user: &User, line: &str, is_stalled: impl FnMut() -> bool) {
    let mut command = user.with("SKILLPKG_TIMEOUT", "60000").skillpkg(line);
    let mut child = command.stderr(std::process::Stdio::null()).spawn().unwrap();
    wait_until(is_stalled);
    let kill = format!("kill -INT {}", child.id());
    Run::of(user.command("sh").args(["-c", &kill])).ok();
    wait_until(|| child.try_wait().unwrap().is_some());
    assert_eq!(child.wait().unwrap().code(), Some(130), "{line}");
}

/// A project that has `pdf` from a git server.
fn with_git_server() -> (User, Server) {
    let publisher = User::with_pdf();
    let server = Server::git(publisher.outside(""));
    let user = publisher.on_machine("reader").in_project("reading");
    user.run(&format!("registry add team {}/team.git", server.url))
        .ok();
    user.run("install pdf").ok();
    (user, server)
}

#[test]
fn with_nothing_to_do_a_silent_registry_is_asked_once_and_then_left_alone() {
    for (user, server) in [with_git_server(), update_from_site()] {
        let user = user.with("SKILLPKG_TIMEOUT", "60000");
        user.age_indexes();
        let requests = silence(&server);
        user.run("install").ok().says("did not answer within 2.5 s");
        let asked = requests.load(Ordering::Relaxed);
        let run = user
            .run("install")
            .ok()
            .says("was skipped, because it timed out");
        run.says("`skillpkg registry refresh ").says(&server.url);
        assert_eq!(requests.load(Ordering::Relaxed), asked);

        // A command that needs the news asks all the same.
        server.inject(|_| None);
        user.run("registry refresh").ok();
        user.run("install").ok().never("warning");
    }
}

#[test]
fn a_wait_for_a_lock_is_not_held_against_the_registry() {
    let (user, _server) = update_from_site();
    user.age_indexes();
    let indexes = "~/.local/share/skillpkg/indexes";
    let files = contents(user.path(indexes));
    let name = files.keys().find(|it| it.ends_with("/lock")).unwrap();
    let lock = std::fs::File::open(user.path(indexes).join(name)).unwrap();
    lock.lock().unwrap();
    user.run("install").ok().says("another skillpkg");
    drop(lock);
    user.run("install").ok().never("warning");
}

#[test]
fn a_trickle_does_not_keep_a_command_waiting() {
    let head = "HTTP/1.1 200 OK\r\nContent-Type: application/x-git-upload-pack-advertisement\r\n";
    for start in [format!("{head}\r\nfff0"), format!("{head}X-Endless: ")] {
        // If it is waited for to its end, the error is that it was interrupted.
        let url = dripping(start, b"0".to_vec(), 200);
        let user = User::new().with("SKILLPKG_TIMEOUT", "1");
        for (line, always_git) in [
            (format!("install pdf --registry {url}/team.git"), "0"),
            (format!("install pdf --registry {url}/team.git"), "1"),
            (format!("install pdf --registry sparse+{url}"), "0"),
            (format!("install {url}/pdf.zip"), "0"),
        ] {
            let user = user.with("SKILLPKG_ALWAYS_USE_GIT", always_git);
            user.run(&line).exits(1).says("SKILLPKG_TIMEOUT");
        }
    }
}

#[test]
fn a_slow_download_may_take_longer_than_the_time_out() {
    // Sixty pieces take six seconds. They are no zip, which shows only once all have come.
    let head = "HTTP/1.1 200 OK\r\nContent-Length: 600000\r\n\r\n".to_owned();
    let url = dripping(head, vec![b'x'; 10_000], 60);
    User::new()
        .with("SKILLPKG_TIMEOUT", "4")
        .fails(&format!("install {url}/pdf.zip"), "bad-archive");
}

#[cfg(target_os = "linux")]
#[test]
fn a_git_that_never_returns_is_ended_with_its_children() {
    let user = User::with_pdf().with("SKILLPKG_TIMEOUT", "1");
    user.skill("pdf", "3.0.0").at("source");
    for line in ["install ssh://localhost/pdf.git", "publish source"] {
        let run = with_stuck(&user, "git").run(line);
        run.exits(1).says("SKILLPKG_TIMEOUT");
        assert_stuck_programs_end(&user);
    }
}

#[test]
fn a_lock_is_not_waited_for_without_end() {
    let user = locked_project();
    let lock = std::fs::File::open(user.path(".skillpkg/lock")).unwrap();
    lock.lock().unwrap();
    user.with("SKILLPKG_TIMEOUT", "1")
        .run("install")
        .exits(1)
        .says("another skillpkg has not finished");
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_a_command_that_waits_for_a_server() {
    for (user, server) in [with_git_server(), update_from_site()] {
        for line in ["update", "outdated", "search pdf"] {
            let requests = silence(&server);
            interrupt(&user, line, || requests.load(Ordering::Relaxed) > 0);
        }
        server.inject(|_| None);
        user.run("verify").ok();
    }
}

#[cfg(target_os = "linux")]
#[test]
fn ctrl_c_ends_a_commands_children() {
    let (user, _server) = User::with_tools(&[]);
    user.skill("pdf", "1.0.0")
        .file("requirements.txt", "alpha")
        .at(".claude/skills/pdf");
    for (program, line) in [("uv", "setup"), ("git", "install ssh://localhost/a.git")] {
        user.write("../processes", "");
        let user = with_stuck(&user, program);
        interrupt(&user, line, || !user.read("../processes").is_empty());
        assert_stuck_programs_end(&user);
    }
}
