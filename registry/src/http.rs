//! Plain web requests, with bounded retries and bounded replies.

use std::io::{self, Read};
use std::time::{Duration, Instant};

use reqwest::StatusCode;
use reqwest::blocking::{RequestBuilder, Response};
use reqwest::header::{
    CONTENT_TYPE, ETAG, IF_MODIFIED_SINCE, IF_NONE_MATCH, LAST_MODIFIED, RETRY_AFTER,
};
use url::Url;

use crate::address::take_login;
use crate::error::{HttpError, HttpFailure, LibraryError};
use crate::{Client, Error, Result};

const RETRIES: u32 = 3;
/// How many requests are in flight at once.
const PARALLEL: usize = 32;

pub(crate) enum Reply {
    /// The body, and a stamp with which to ask whether it has changed.
    Found(Vec<u8>, String),
    Unchanged,
    Missing,
}

pub(crate) struct Request<'a> {
    pub url: Url,
    pub login: Option<&'a (String, String)>,
    /// The stamp of the copy at hand, or nothing.
    pub stamp: &'a str,
    /// Reading stops one byte past this.
    pub limit: u64,
    /// Whether `limit` is the size that the file should have.
    pub exact: bool,
    /// Whether the URL's query is its credential, so that no other is sent.
    pub presigned: bool,
}

impl Request<'_> {
    pub(crate) fn new(url: Url, limit: u64) -> Self {
        Self {
            url,
            login: None,
            stamp: "",
            limit,
            exact: false,
            presigned: false,
        }
    }

    pub(crate) fn archive(url: Url, size: u64) -> Self {
        Self {
            exact: true,
            ..Self::new(url, size)
        }
    }
}

struct FailedAttempt {
    failure: HttpFailure,
    /// The least time to wait before another attempt, or `None` if that would fail too.
    retry_after: Option<Duration>,
}

impl FailedAttempt {
    fn permanent(failure: HttpFailure) -> Self {
        Self {
            failure,
            retry_after: None,
        }
    }

    fn temporary(failure: HttpFailure) -> Self {
        Self {
            failure,
            retry_after: Some(Duration::ZERO),
        }
    }
}

impl Client {
    fn web(&self) -> Result<&reqwest::blocking::Client> {
        let build = || {
            choose_cryptography();
            reqwest::blocking::Client::builder()
                .user_agent(concat!("skillpkg/", env!("CARGO_PKG_VERSION")))
                .timeout(self.settings.timeout)
                .referer(false)
                .http2_initial_stream_window_size(4 << 20)
                .http2_initial_connection_window_size(16 << 20)
                .build()
                .map_err(|error| {
                    HttpError::NoClient {
                        cause: LibraryError::new(&error),
                    }
                    .into()
                })
        };
        self.http.get_or_init(build).as_ref().map_err(Error::clone)
    }

    /// Downloads a file of at most `limit` bytes, or gives `None` if the server has none there.
    pub fn download(&self, url: &Url, limit: u64) -> Result<Option<Vec<u8>>> {
        let mut url = url.clone();
        let login = take_login(&mut url);
        match self.get(&Request {
            login: login.as_ref(),
            ..Request::new(url.clone(), limit)
        })? {
            Reply::Found(bytes, _) if bytes.len() as u64 > limit => Err(HttpError::TooLarge {
                url: shown(&url),
                limit,
            }
            .into()),
            Reply::Found(bytes, _) => Ok(Some(bytes)),
            Reply::Unchanged | Reply::Missing => Ok(None),
        }
    }

    pub(crate) fn get(&self, request: &Request) -> Result<Reply> {
        self.send(request, |web| {
            let builder = web.get(request.url.clone());
            match request.stamp.split_once(':') {
                Some(("etag", tag)) => builder.header(IF_NONE_MATCH, tag),
                Some(("time", time)) => builder.header(IF_MODIFIED_SINCE, time),
                _ => builder,
            }
        })
    }

    pub(crate) fn put(&self, request: &Request, body: &[u8]) -> Result<Reply> {
        // The timeout covers the whole upload, so it grows with the body.
        let timeout = self.settings.timeout + Duration::from_secs(body.len() as u64 >> 16);
        self.send(request, |web| {
            web.put(request.url.clone())
                .timeout(timeout)
                .body(body.to_vec())
        })
    }

    fn send(
        &self,
        request: &Request,
        build: impl Fn(&reqwest::blocking::Client) -> RequestBuilder,
    ) -> Result<Reply> {
        let place = shown(&request.url);
        let mut attempt = 0;
        loop {
            self.require_network(&place)?;
            self.progress.detail(&format!("requesting {place}"));
            // reqwest drops the header when a redirect leaves the host.
            let builder = match (request.login, self.token_for(&request.url)) {
                _ if request.presigned => build(self.web()?),
                (Some((user, password)), _) => build(self.web()?).basic_auth(user, Some(password)),
                (None, Some(token)) => match token.split_once(':') {
                    Some((user, password)) => build(self.web()?).basic_auth(user, Some(password)),
                    None => build(self.web()?).bearer_auth(token),
                },
                (None, None) => build(self.web()?),
            };
            match builder
                .send()
                .map_err(unsent)
                .and_then(|reply| read(reply, request, self.settings.timeout))
            {
                Ok(reply) => return Ok(reply),
                Err(FailedAttempt {
                    retry_after: Some(wait),
                    ..
                }) if attempt < RETRIES => {
                    std::thread::sleep(wait.max(Duration::from_millis(100 << attempt)));
                    attempt += 1;
                }
                Err(FailedAttempt { failure, .. }) => {
                    return Err(HttpError::Request {
                        url: place,
                        failure,
                    }
                    .into());
                }
            }
        }
    }
}

/// Has TLS use ring. The default, AWS-LC, spends 45 ms of every process on seeding its generator.
#[expect(
    deprecated,
    reason = "ring has no post-quantum key exchange, which the docs say"
)]
pub(crate) fn choose_cryptography() {
    // It fails only if the choice has been made already.
    rustls::crypto::ring::default_provider()
        .install_default()
        .ok();
}

/// A URL without its query, which may be a signature.
fn shown(url: &Url) -> String {
    url[..url::Position::AfterPath].to_owned()
}

fn unsent(error: reqwest::Error) -> FailedAttempt {
    let error = error.without_url();
    let cause = LibraryError::new(&error);
    if is_about_a_certificate(&error) {
        FailedAttempt::permanent(HttpFailure::Certificate(cause))
    } else if error.is_redirect() || error.is_builder() {
        FailedAttempt::permanent(HttpFailure::NotSent(cause))
    } else {
        FailedAttempt::temporary(HttpFailure::NotSent(cause))
    }
}

/// Whether TLS failed because one side did not accept the other's certificate.
fn is_about_a_certificate(error: &(dyn std::error::Error + 'static)) -> bool {
    use rustls::AlertDescription as Alert;
    if let Some(tls) = error.downcast_ref::<rustls::Error>() {
        return matches!(
            tls,
            rustls::Error::InvalidCertificate(_)
                | rustls::Error::InvalidCertRevocationList(_)
                | rustls::Error::NoCertificatesPresented
                | rustls::Error::AlertReceived(
                    Alert::BadCertificate
                        | Alert::CertificateExpired
                        | Alert::CertificateRequired
                        | Alert::CertificateRevoked
                        | Alert::CertificateUnknown
                        | Alert::UnsupportedCertificate
                )
        );
    }
    // The `source` of an I/O error skips the error that it wraps.
    match error
        .downcast_ref::<io::Error>()
        .and_then(io::Error::get_ref)
    {
        Some(wrapped) => is_about_a_certificate(wrapped),
        None => error.source().is_some_and(is_about_a_certificate),
    }
}

fn read(reply: Response, request: &Request, timeout: Duration) -> Result<Reply, FailedAttempt> {
    let header = |name| {
        reply
            .headers()
            .get(name)
            .and_then(|value| value.to_str().ok())
    };

    match reply.status() {
        StatusCode::NOT_MODIFIED if !request.stamp.is_empty() => return Ok(Reply::Unchanged),
        StatusCode::NOT_FOUND | StatusCode::GONE => return Ok(Reply::Missing),
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
            return Err(FailedAttempt::permanent(HttpFailure::Denied(
                reply.status(),
            )));
        }
        status if status.is_success() => {}
        status => {
            let again = status.is_server_error() || matches!(status.as_u16(), 408 | 429);
            let wait = header(RETRY_AFTER)
                .and_then(|seconds| seconds.parse().ok())
                .unwrap_or(0);
            return Err(FailedAttempt {
                failure: HttpFailure::Status(status),
                retry_after: again.then(|| Duration::from_secs(wait.min(10))),
            });
        }
    }
    let stamp = match (header(ETAG), header(LAST_MODIFIED)) {
        (Some(tag), _) => format!("etag:{tag}"),
        (None, Some(time)) => format!("time:{time}"),
        (None, None) => String::new(),
    };
    let html = header(CONTENT_TYPE).is_some_and(|kind| kind.starts_with("text/html"));
    let (length, start) = (reply.content_length(), Instant::now());
    let mut bytes = Vec::with_capacity(length.unwrap_or(0).min(request.limit) as usize + 1);

    let (mut body, mut buffer) = (reply.take(request.limit + 1), [0; 32 << 10]);
    while let count @ 1.. = body
        .read(&mut buffer)
        .map_err(|error| FailedAttempt::temporary(HttpFailure::BrokeOff(error.kind())))?
    {
        bytes.extend(&buffer[..count]);
        if start.elapsed() > timeout + Duration::from_millis(bytes.len() as u64) {
            return Err(FailedAttempt::temporary(HttpFailure::TooSlow));
        }
    }
    // With no length in its head, a reply that was cut looks whole.
    if length.is_none() && request.exact && (bytes.len() as u64) < request.limit && !html {
        return Err(FailedAttempt::temporary(HttpFailure::TooShort));
    }
    let first = bytes
        .strip_prefix(b"\xef\xbb\xbf")
        .unwrap_or(&bytes)
        .trim_ascii_start();
    if first.starts_with(b"<") && (html || !request.url.path().ends_with(".md")) {
        return Err(FailedAttempt::permanent(HttpFailure::WebPage));
    }
    Ok(Reply::Found(bytes, stamp))
}

/// Runs `work` on every item with many requests in flight, and stops at the first error.
pub(crate) fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<R> + Sync + Send,
) -> Result<Vec<R>> {
    use rayon::prelude::*;
    let pool = || {
        rayon::ThreadPoolBuilder::new()
            .num_threads(items.len().min(PARALLEL))
            .build()
    };
    match (items.len() > 1).then(pool) {
        Some(Ok(pool)) => pool.install(|| items.par_iter().with_max_len(1).map(work).collect()),
        _ => items.iter().map(work).collect(),
    }
}

#[cfg(test)]
mod tests {
    use std::net::{TcpListener, TcpStream};
    use std::sync::Arc;

    use rustls::pki_types::PrivatePkcs8KeyDer;
    use rustls::sign::{CertifiedKey, SingleCertAndKey};

    use super::*;

    /// The error of a request to a server on this machine that answers with `serve`.
    fn error_from(serve: fn(TcpStream)) -> reqwest::Error {
        choose_cryptography();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("https://{}/certificate", listener.local_addr().unwrap());
        std::thread::spawn(move || serve(listener.accept().unwrap().0));
        let client = reqwest::blocking::Client::builder().no_proxy().build();
        client.unwrap().get(url).send().unwrap_err()
    }

    fn present_a_bad_certificate(mut stream: TcpStream) {
        const ED25519_HEADER: &[u8] =
            b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";
        let key = PrivatePkcs8KeyDer::from([ED25519_HEADER, &[1; 32]].concat());
        let key = rustls::crypto::ring::sign::any_eddsa_type(&key).unwrap();
        let certificate = CertifiedKey::new(vec![b"not a certificate".to_vec().into()], key);
        let provider = rustls::crypto::CryptoProvider::get_default().unwrap();
        let config = rustls::ServerConfig::builder_with_provider(provider.clone())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_cert_resolver(Arc::new(SingleCertAndKey::from(certificate)));
        let mut connection = rustls::ServerConnection::new(Arc::new(config)).unwrap();
        connection.complete_io(&mut stream).ok();
    }

    #[test]
    fn a_bad_certificate_is_told_from_a_closed_connection() {
        assert!(is_about_a_certificate(&error_from(
            present_a_bad_certificate
        )));
        assert!(!is_about_a_certificate(&error_from(drop)));
    }
}
