//! Text that is not an address.

use super::{Details, ErrorKind, without_login};

#[derive(Debug, Clone, thiserror::Error)]
#[error("`{shown}` is not a usable address: {problem}")]
pub(crate) struct AddressError {
    shown: String,
    problem: AddressProblem,
}

#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum AddressProblem {
    #[error("it is empty, starts with `-` or has a control character")]
    BadCharacters,
    #[error("remote helpers and options are not allowed")]
    HelperOrOption,
    #[error("{0}")]
    BadUrl(url::ParseError),
    #[error("it is not the path of a file on this machine")]
    NoPath,
    #[error("ssh takes no password in a URL")]
    SshPassword,
    #[error("it has no host")]
    NoHost,
    #[error("its protocol is not supported")]
    UnsupportedProtocol,
}

impl AddressError {
    pub(crate) fn new(text: &str, problem: AddressProblem) -> Self {
        let shown = without_login(text).to_owned();
        Self { shown, problem }
    }
}

impl Details for AddressError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Usage
    }

    fn hints(&self) -> Vec<String> {
        vec!["give a path, or a file, git, http, https, ssh or sparse+https URL".to_owned()]
    }
}
