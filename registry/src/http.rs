//! Plain web requests, with bounded retries and bounded replies.

use std::io::{self, Read};
use std::time::{Duration, Instant};

use reqwest::StatusCode;
use reqwest::blocking::{RequestBuilder, Response};
use reqwest::header::{
    CACHE_CONTROL, CONTENT_ENCODING, CONTENT_TYPE, ETAG, HeaderName, IF_MODIFIED_SINCE,
    IF_NONE_MATCH, LAST_MODIFIED, RETRY_AFTER,
};
use url::Url;

use crate::address::{UrlCredentials, take_login};
use crate::deadline::Deadline;
use crate::error::{HttpError, HttpFailure, LibraryError};
use crate::store_refusal::{Fault, Refusal};
use crate::tls::Tls;
use crate::{Client, Result, Wait, text};

const LONGEST_RETRY_WAIT: Duration = Duration::from_secs(10);
/// How much of a store's explanation is read.
const REFUSAL_BYTES: u64 = 16 << 10;

pub struct Download {
    pub bytes: Vec<u8>,
    /// Where it was found, after any redirects. It has the typed login, if it is on the same host.
    pub url: Url,
}

pub(crate) enum Reply {
    Found {
        bytes: Vec<u8>,
        /// With this, a later request can ask whether the file has changed.
        stamp: String,
        url: Url,
    },
    Unchanged,
    Missing,
}

pub(crate) struct Request<'a> {
    pub url: Url,
    pub login: Option<&'a UrlCredentials>,
    /// The stamp of the copy at hand, or nothing.
    pub stamp: &'a str,
    /// A longer reply is an error, unless the request is `exact`: then it is read to one byte past.
    pub limit: u64,
    /// Whether `limit` is the size that the file should have.
    pub exact: bool,
    /// Whether it goes to an object store. The URL's query is then its only credential.
    pub presigned: bool,
    /// Whether caches on the way are told not to answer it.
    pub no_cache: bool,
    pub markup: Markup,
}

/// What to make of a reply that starts with a tag, as a login page does.
#[derive(Clone, Copy)]
pub(crate) enum Markup {
    /// It is refused, unless it is Markdown.
    Refuse,
    /// It is refused if the server calls it HTML.
    NotPages,
    Any,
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
            no_cache: false,
            markup: Markup::Refuse,
        }
    }

    pub(crate) fn archive(url: Url, size: u64) -> Self {
        Self {
            exact: true,
            ..Self::new(url, size)
        }
    }

    fn is_exceeded_by(&self, size: u64) -> bool {
        !self.exact && size > self.limit
    }

    fn too_large(&self) -> HttpError {
        HttpError::TooLarge {
            url: shown(&self.url),
            limit: self.limit,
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
            Tls::of(&self.settings)
                .configure(reqwest::blocking::Client::builder())?
                .user_agent(concat!("skillpkg/", env!("CARGO_PKG_VERSION")))
                .timeout(self.time_left_for(Wait::Answer))
                .referer(false)
                .http2_initial_stream_window_size(4 << 20)
                .http2_initial_connection_window_size(16 << 20)
                .build()
                .map(|client| &*Box::leak(Box::new(client)))
                .map_err(|error| {
                    HttpError::NoClient {
                        cause: LibraryError::new(&error),
                    }
                    .into()
                })
        };
        self.http.get_or_init(build).clone()
    }

    /// Downloads a file of at most `limit` bytes, or gives `None` if the server has none there.
    pub fn download(&self, url: &Url, limit: u64) -> Result<Option<Download>> {
        self.download_as(url, limit, Markup::Refuse)
    }

    /// Like [`Client::download`], for one of a skill's files, which may be HTML, XML or SVG.
    pub fn download_any(&self, url: &Url, limit: u64) -> Result<Option<Download>> {
        let path = url.path().to_ascii_lowercase();
        let is_page = [".html", ".htm"].iter().any(|it| path.ends_with(it));
        let markup = if is_page {
            Markup::Any
        } else {
            Markup::NotPages
        };
        self.download_as(url, limit, markup)
    }

    fn download_as(&self, typed: &Url, limit: u64, markup: Markup) -> Result<Option<Download>> {
        let mut plain = typed.clone();
        let login = take_login(&mut plain);
        let request = Request {
            login: login.as_ref(),
            markup,
            ..Request::new(plain, limit)
        };
        let Reply::Found { bytes, mut url, .. } = self.get(&request)? else {
            return Ok(None);
        };
        if url.origin() == typed.origin() {
            let query = url.query().map(str::to_owned);
            let path = url.path().to_owned();
            url.clone_from(typed);
            url.set_path(&path);
            url.set_query(query.as_deref());
        }
        Ok(Some(Download { bytes, url }))
    }

    pub(crate) fn get(&self, request: &Request) -> Result<Reply> {
        let mut url = request.url.clone();
        if request.no_cache {
            // Most CDNs ignore a client's header, but keep a copy for each query.
            url.set_query(Some(&format!("fresh={:x}", fastrand::u64(..))));
        }
        self.send(request, self.time_for(Wait::Answer), |web| {
            let builder = web.get(url.clone());
            if request.no_cache {
                return builder.header(CACHE_CONTROL, "no-cache");
            }
            match request.stamp.split_once(':') {
                Some(("etag", tag)) => builder.header(IF_NONE_MATCH, tag),
                Some(("time", time)) => builder.header(IF_MODIFIED_SINCE, time),
                _ => builder,
            }
        })
    }

    pub(crate) fn put(&self, request: &Request, body: &[u8]) -> Result<Reply> {
        // The timeout covers the whole upload, so it grows with the body.
        let timeout = self.time_for(Wait::Answer) + Duration::from_secs(body.len() as u64 >> 16);
        self.send(request, timeout, |web| {
            web.put(request.url.clone())
                .timeout(timeout)
                .body(body.to_vec())
        })
    }

    /// `timeout` is how long the built request waits for an answer.
    fn send(
        &self,
        request: &Request,
        timeout: Duration,
        build: impl Fn(&reqwest::blocking::Client) -> RequestBuilder,
    ) -> Result<Reply> {
        self.exchange(|| self.send_with_retries(request, timeout, build))
    }

    fn send_with_retries(
        &self,
        request: &Request,
        timeout: Duration,
        build: impl Fn(&reqwest::blocking::Client) -> RequestBuilder,
    ) -> Result<Reply> {
        let place = shown(&request.url);
        let mut attempt = 0;
        loop {
            self.require_network(&place)?;
            self.progress.detail(&format!("requesting {place}"));
            let outcome = match self.authorize(build(self.web()?), request).send() {
                Ok(response) if request.is_exceeded_by(declared_size(&response)) => {
                    return Err(request.too_large().into());
                }
                Ok(response) => read(response, request, timeout),
                Err(error) => Err(not_sent(error, timeout)),
            };
            match outcome {
                Ok(Reply::Found { bytes, .. }) if request.is_exceeded_by(bytes.len() as u64) => {
                    return Err(request.too_large().into());
                }
                Ok(reply) => return Ok(reply),
                Err(FailedAttempt {
                    retry_after: Some(wait),
                    ..
                }) if attempt < self.retries() => {
                    std::thread::sleep(wait.max(Duration::from_millis(100 << attempt)));
                    attempt += 1;
                }
                Err(FailedAttempt { failure, .. }) => {
                    let mut credentials = None;
                    if !request.presigned {
                        credentials = Some(self.credentials_for(&request.url, request.login));
                    }
                    return Err(HttpError::Request {
                        url: place,
                        failure,
                        credentials,
                    }
                    .into());
                }
            }
        }
    }

    /// Adds the login that was typed into the address, or else the token for its host. reqwest
    /// drops the header when a redirect leaves the host.
    fn authorize(&self, builder: RequestBuilder, request: &Request) -> RequestBuilder {
        if request.presigned {
            return builder;
        }
        let token = self.token_for(&request.url);
        // A user alone may be only a name.
        if let Some(login) = request.login
            && (token.is_none() || !login.password.is_empty())
        {
            return builder.basic_auth(&login.user, Some(&login.password));
        }
        let Some(token) = token else {
            return builder;
        };
        match token.split_once(':') {
            Some((user, password)) => builder.basic_auth(user, Some(password)),
            None => builder.bearer_auth(token),
        }
    }
}

/// A URL without its query, which may be a signature.
fn shown(url: &Url) -> String {
    url[..url::Position::AfterPath].to_owned()
}

/// The size that a successful reply says it has, or 0.
fn declared_size(response: &Response) -> u64 {
    match response.content_length() {
        Some(size) if response.status().is_success() => size,
        _ => 0,
    }
}

/// A time-out is not tried again, or the user would wait several times as long as they allowed.
fn not_sent(error: reqwest::Error, timeout: Duration) -> FailedAttempt {
    let error = error.without_url();
    let cause = LibraryError::new(&error);
    if is_about_a_certificate(&error) {
        FailedAttempt::permanent(HttpFailure::Certificate(cause))
    } else if error.is_timeout() {
        FailedAttempt::permanent(HttpFailure::Silent(timeout))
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

fn read(response: Response, request: &Request, timeout: Duration) -> Result<Reply, FailedAttempt> {
    match response.status() {
        StatusCode::NOT_MODIFIED if !request.stamp.is_empty() => return Ok(Reply::Unchanged),
        status if request.presigned && !status.is_success() => {
            return read_refusal(response, timeout);
        }
        StatusCode::NOT_FOUND | StatusCode::GONE => return Ok(Reply::Missing),
        status if !status.is_success() => return Err(bad_status(&response)),
        _ => {}
    }
    // The client has undone gzip, which is all that it asks for.
    if let Some(name @ ("br" | "zstd" | "deflate")) = header(&response, CONTENT_ENCODING) {
        let failure = HttpFailure::Compressed(name.to_owned());
        return Err(FailedAttempt::permanent(failure));
    }
    let (stamp, url) = (stamp_of(&response), response.url().clone());
    let is_html = header(&response, CONTENT_TYPE).is_some_and(|kind| kind.starts_with("text/html"));
    let has_length = response.content_length().is_some();
    let bytes = read_body(response, request.limit, timeout)?;
    // With no length in its head, a reply that was cut looks whole.
    let is_short = request.exact && (bytes.len() as u64) < request.limit;
    if is_short && !has_length && !is_html {
        return Err(FailedAttempt::temporary(HttpFailure::TooShort));
    }
    let may_start_with_tag = match request.markup {
        Markup::Refuse => !is_html && request.url.path().ends_with(".md"),
        Markup::NotPages => !is_html,
        Markup::Any => true,
    };
    if starts_with_tag(&bytes) && !may_start_with_tag {
        return Err(FailedAttempt::permanent(HttpFailure::WebPage));
    }
    Ok(Reply::Found { bytes, stamp, url })
}

fn read_refusal(response: Response, timeout: Duration) -> Result<Reply, FailedAttempt> {
    let (status, mut attempt) = (response.status(), bad_status(&response));
    let region = header(&response, HeaderName::from_static("x-amz-bucket-region"));
    let region = region.map(str::to_owned);
    let body = read_body(response, REFUSAL_BYTES, timeout)?;
    let refusal = Refusal::parse(&text::decode(&body).text, region.as_deref());
    let names_no_cause = status == StatusCode::NOT_FOUND && refusal.code.is_empty();
    if names_no_cause || refusal.fault() == Fault::NoSuchFile {
        return Ok(Reply::Missing);
    }
    attempt.failure = HttpFailure::Refused { status, refusal };
    Err(attempt)
}

fn header(response: &Response, name: HeaderName) -> Option<&str> {
    response.headers().get(name)?.to_str().ok()
}

fn bad_status(response: &Response) -> FailedAttempt {
    let status = response.status();
    match status.as_u16() {
        401 | 403 => FailedAttempt::permanent(HttpFailure::Denied(status)),
        408 | 429 | 500..=599 => {
            let seconds = header(response, RETRY_AFTER).and_then(|text| text.parse().ok());
            let wait = Duration::from_secs(seconds.unwrap_or(0));
            FailedAttempt {
                failure: HttpFailure::Status(status),
                retry_after: Some(wait.min(LONGEST_RETRY_WAIT)),
            }
        }
        _ => FailedAttempt::permanent(HttpFailure::Status(status)),
    }
}

fn stamp_of(response: &Response) -> String {
    if let Some(tag) = header(response, ETAG) {
        format!("etag:{tag}")
    } else if let Some(time) = header(response, LAST_MODIFIED) {
        format!("time:{time}")
    } else {
        String::new()
    }
}

/// Reads up to one byte past `limit`.
fn read_body(response: Response, limit: u64, timeout: Duration) -> Result<Vec<u8>, FailedAttempt> {
    let out_of_memory = |_| FailedAttempt::permanent(HttpFailure::OutOfMemory);
    let mut deadline = Deadline::new(timeout, Instant::now());
    let mut bytes = Vec::new();
    let expected = declared_size(&response).min(limit) as usize;
    bytes
        .try_reserve_exact(expected + 1)
        .map_err(out_of_memory)?;
    let mut body = response.take(limit + 1);
    let mut buffer = [0; 32 << 10];
    loop {
        let count = match body.read(&mut buffer) {
            Ok(0) => return Ok(bytes),
            Ok(count) => count,
            Err(_) if deadline.has_passed(Instant::now()) => {
                return Err(FailedAttempt::permanent(HttpFailure::Silent(timeout)));
            }
            Err(error) => {
                return Err(FailedAttempt::temporary(HttpFailure::BrokeOff(
                    error.kind(),
                )));
            }
        };
        if bytes.capacity() - bytes.len() < count {
            // Doubling would ask for up to twice the limit.
            let more = count + bytes.len() / 4;
            bytes.try_reserve_exact(more).map_err(out_of_memory)?;
        }
        bytes.extend(&buffer[..count]);
        deadline.extend(count as u64, Instant::now());
        if deadline.has_passed(Instant::now()) {
            return Err(FailedAttempt::permanent(HttpFailure::TooSlow));
        }
    }
}

/// Whether the first character that is not a space is `<`.
fn starts_with_tag(bytes: &[u8]) -> bool {
    // A body may be a large zip, so only its start is decoded. A character of UTF-16 is two bytes.
    let Some(first) = bytes.iter().position(u8::is_ascii_graphic) else {
        return false;
    };
    let start = &bytes[..bytes.len().min(first + 2)];
    text::decode(start).text.trim_ascii_start().starts_with('<')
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
        crate::tls::choose_cryptography();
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
    fn a_web_page_is_noticed_behind_spaces_and_a_byte_order_mark() {
        for page in [
            &b"<html>"[..],
            b"\xef\xbb\xbf\r\n <html>",
            b"\xff\xfe<\0h\0",
        ] {
            assert!(starts_with_tag(page), "{page:?}");
        }
        for file in [&b""[..], b"PK\x03\x04<", b"{\"a\":\"<\"}", b"\xe5\x91\xa8<"] {
            assert!(!starts_with_tag(file), "{file:?}");
        }
    }

    #[test]
    fn a_bad_certificate_is_told_from_a_closed_connection() {
        assert!(is_about_a_certificate(&error_from(
            present_a_bad_certificate
        )));
        assert!(!is_about_a_certificate(&error_from(drop)));
    }
}
