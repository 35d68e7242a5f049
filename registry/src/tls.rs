//! Which cryptography TLS uses, and whose certificates it trusts.

use reqwest::Certificate;
use reqwest::blocking::ClientBuilder;

use crate::error::{HttpError, LibraryError};
use crate::{Result, Settings};

/// What every web client of ours is given, gix's too.
#[derive(Clone, Copy)]
pub(crate) struct Tls {
    certificates_are_chosen: bool,
}

impl Tls {
    pub(crate) fn of(settings: &Settings) -> Self {
        choose_cryptography();
        Self {
            certificates_are_chosen: settings.certificates_are_chosen,
        }
    }

    /// The system's own verifier is used, unless the user has chosen certificates. On Windows and
    /// macOS it would not look at those.
    pub(crate) fn configure(self, builder: ClientBuilder) -> Result<ClientBuilder> {
        if !self.certificates_are_chosen {
            return Ok(builder);
        }
        let found = rustls_native_certs::load_native_certs();
        let mut certificates = Vec::new();
        for certificate in found.certs {
            // A system's bundle may have one that rustls cannot use, which reqwest would fail on.
            if rustls::RootCertStore::empty()
                .add(certificate.clone())
                .is_ok()
            {
                certificates.extend(Certificate::from_der(&certificate));
            }
        }
        if certificates.is_empty() {
            let cause = found.errors.first().map(|error| LibraryError::new(error));
            return Err(HttpError::NoCertificates { cause }.into());
        }
        Ok(builder.tls_certs_only(certificates))
    }
}

/// Has TLS use ring. AWS-LC takes minutes to compile, and 45 ms of every process to seed its
/// generator.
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
