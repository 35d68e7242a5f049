//! Failures of web requests.

use std::io;
use std::time::Duration;

use reqwest::StatusCode;

use super::{Details, ErrorKind, LibraryError, RAISE_TIMEOUT};

/// A `url` here has no credentials and no query.
#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum HttpError {
    /// The web client could not be set up.
    #[error("{cause}")]
    NoClient { cause: LibraryError },
    #[error("{url}: {failure}")]
    Request { url: String, failure: HttpFailure },
    #[error("{url} is over the limit of {} MiB", .limit >> 20)]
    TooLarge { url: String, limit: u64 },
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
    #[error("the server was silent for {} s", .0.as_secs_f32())]
    Silent(Duration),
    #[error("the reply broke off: {0}")]
    BrokeOff(io::ErrorKind),
    #[error("the reply broke off: it came at under 1 KB a second")]
    TooSlow,
    #[error("the reply broke off: it is too short")]
    TooShort,
    #[error("there is not enough memory for the reply")]
    OutOfMemory,
    #[error("the server sent a web page, perhaps a login page, in place of the file")]
    WebPage,
}

impl Details for HttpError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::NoClient { .. } => ErrorKind::Network,
            Self::Request { failure, .. } => failure.kind(),
            Self::TooLarge { .. } => ErrorKind::BadArchive,
        }
    }

    fn hints(&self) -> Vec<String> {
        match self {
            Self::Request { failure, .. } => vec![failure.hint().to_owned()],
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
            Self::NotSent(_)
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
            Self::Denied(_) | Self::WebPage => {
                "bind a token to the host under [credentials] in your user manifest"
            }
            Self::Silent(_) | Self::TooSlow => RAISE_TIMEOUT,
            Self::OutOfMemory => "give the command more memory",
            Self::Status(_) | Self::BrokeOff(_) | Self::TooShort => "try again later",
        }
    }
}
