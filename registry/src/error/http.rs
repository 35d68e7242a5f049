//! Failures of web requests.

use std::io;
use std::time::Duration;

use reqwest::StatusCode;

use super::{Details, ErrorKind, LibraryError, RAISE_TIMEOUT};
use crate::store_refusal::{Fault, Refusal};

/// A `url` here has no credentials and no query.
#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum HttpError {
    /// The web client could not be set up.
    #[error("{cause}")]
    NoClient { cause: LibraryError },
    #[error(
        "SSL_CERT_FILE or SSL_CERT_DIR is set, and names no certificate{}",
        .cause.as_ref().map_or(String::new(), |cause| format!(": {cause}"))
    )]
    NoCertificates { cause: Option<LibraryError> },
    #[error("{url}: {failure}")]
    Request {
        url: String,
        failure: HttpFailure,
        /// `None` for an object store, which gets only a signature.
        credentials: Option<SentCredentials>,
    },
    #[error("{url} is over the limit of {} MiB", .limit >> 20)]
    TooLarge { url: String, limit: u64 },
}

/// What skillpkg gave a server to log in with.
#[derive(Debug, Clone)]
pub(crate) enum SentCredentials {
    FromAddress,
    Token {
        host: String,
    },
    NoToken {
        host: String,
    },
    /// None would be sent, even if the user had one.
    NoTokenOverHttp,
}

impl SentCredentials {
    /// What to do if the server wants others.
    pub(super) fn hint(&self) -> String {
        match self {
            Self::FromAddress => "check the user and the password in the address".to_owned(),
            Self::Token { host } => format!("check the token that [credentials] names for {host}"),
            Self::NoToken { host } => {
                format!("add a token for {host} under [credentials] in your user manifest")
            }
            Self::NoTokenOverHttp => {
                "use the `https://` address, because a token is sent only over HTTPS".to_owned()
            }
        }
    }
}

/// Why one attempt at a request failed.
#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum HttpFailure {
    #[error("{0}")]
    NotSent(LibraryError),
    #[error("{0}")]
    Certificate(LibraryError),
    #[error("the server answered {0}")]
    Denied(StatusCode),
    #[error("the server answered {0}")]
    Status(StatusCode),
    #[error("the server answered {status}{refusal}")]
    Refused {
        status: StatusCode,
        refusal: Refusal,
    },
    #[error("the reply is compressed with `{0}`, which was not asked for")]
    Compressed(String),
    #[error("the server was silent for {} s", .0.as_secs_f32())]
    Silent(Duration),
    #[error("the download was interrupted: {0}")]
    BrokeOff(io::ErrorKind),
    #[error("the download was slower than 1 KB a second")]
    TooSlow,
    #[error("the download is incomplete")]
    TooShort,
    #[error("there is not enough memory for the reply")]
    OutOfMemory,
    #[error("the server sent a web page, perhaps a login page, in place of the file")]
    WebPage,
}

impl Details for HttpError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::NoClient { .. } | Self::NoCertificates { .. } => ErrorKind::Network,
            Self::Request { failure, .. } => failure.kind(),
            Self::TooLarge { .. } => ErrorKind::BadArchive,
        }
    }

    fn hints(&self) -> Vec<String> {
        match self {
            Self::Request {
                failure: HttpFailure::Denied(_) | HttpFailure::WebPage,
                credentials: Some(credentials),
                ..
            } => vec![credentials.hint()],
            Self::Request { failure, .. } => vec![failure.hint().to_owned()],
            Self::NoCertificates { .. } => {
                vec!["name a file of PEM certificates there, or unset the variable".to_owned()]
            }
            Self::NoClient { .. } | Self::TooLarge { .. } => Vec::new(),
        }
    }

    fn is_timeout(&self) -> bool {
        matches!(
            self,
            Self::Request {
                failure: HttpFailure::Silent(_) | HttpFailure::TooSlow,
                ..
            }
        )
    }
}

impl HttpFailure {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Certificate(_) => ErrorKind::Certificate,
            Self::Denied(_) | Self::WebPage => ErrorKind::Credentials,
            Self::OutOfMemory => ErrorKind::Io,
            Self::Refused { status, refusal } => match (refusal.fault(), status.as_u16()) {
                (Fault::NoSuchBucket, _) => ErrorKind::NotFound,
                (Fault::Keys | Fault::Token | Fault::Clock, _) | (_, 401 | 403) => {
                    ErrorKind::Credentials
                }
                _ => ErrorKind::Network,
            },
            Self::NotSent(_)
            | Self::Compressed(_)
            | Self::Status(_)
            | Self::BrokeOff(_)
            | Self::Silent(_)
            | Self::TooSlow
            | Self::TooShort => ErrorKind::Network,
        }
    }

    fn hint(&self) -> &'static str {
        match self {
            Self::NotSent(_) => "check the address and the network",
            Self::Certificate(_) => {
                "if your company has its own CA, name its certificate in SSL_CERT_FILE"
            }
            Self::Denied(_) | Self::WebPage => "check the address, and any proxy before it",
            Self::Silent(_) | Self::TooSlow => RAISE_TIMEOUT,
            Self::OutOfMemory => "give the command more memory",
            Self::Compressed(_) => "have the server send the file as it is, or with gzip",
            Self::Refused { status, refusal } => match refusal.fault() {
                Fault::Token => "get a new AWS_SESSION_TOKEN, and the keys that go with it",
                Fault::Clock => "set this machine's clock",
                Fault::NoSuchBucket => "create the bucket first, or check the endpoint",
                _ if status.is_server_error() || matches!(status.as_u16(), 408 | 413 | 429) => {
                    hint_for(*status)
                }
                _ => "check the store's endpoint and region in the registry's config.json",
            },
            Self::Status(status) => hint_for(*status),
            Self::BrokeOff(_) | Self::TooShort => "try again later",
        }
    }
}

fn hint_for(status: StatusCode) -> &'static str {
    match status.as_u16() {
        408 | 429 | 500..=599 => "try again later",
        413 => "have the limit on a request's size raised, on the server or its proxy",
        _ => "check the address",
    }
}
