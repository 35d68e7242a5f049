//! Failures of an object store.

use super::{Details, Error, ErrorKind};

#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum StoreError {
    #[error("the archive store has a bad {0}")]
    BadSetting(StoreSetting),
    /// The store did not accept the user's keys, or got none.
    #[error("{cause}")]
    Denied {
        cause: Error,
        /// The endpoint that got no keys, because only the registry names it.
        foreign_endpoint: Option<String>,
    },
    #[error("the store has no bucket `{bucket}`")]
    NoBucket { bucket: String },
}

#[derive(Debug, Clone, Copy, thiserror::Error)]
pub(crate) enum StoreSetting {
    #[error("URL")]
    Url,
    #[error("bucket or region")]
    BucketOrRegion,
    #[error("region")]
    Region,
    #[error("endpoint")]
    Endpoint,
    #[error("public URL")]
    PublicUrl,
}

impl Details for StoreError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::BadSetting(_) => ErrorKind::BadRegistry,
            Self::Denied { .. } => ErrorKind::Credentials,
            Self::NoBucket { .. } => ErrorKind::NotFound,
        }
    }

    fn hints(&self) -> Vec<String> {
        let hint = match self {
            Self::BadSetting(_) => "write it like s3://bucket/prefix, with http or https addresses",
            Self::Denied { .. } => {
                "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY to keys for the bucket"
            }
            Self::NoBucket { .. } => "create the bucket first",
        };
        let mut hints = vec![hint.to_owned()];
        if let Self::Denied {
            foreign_endpoint: Some(endpoint),
            ..
        } = self
        {
            hints.push(format!(
                "keys go only to an endpoint that you name: AWS_ENDPOINT_URL={endpoint}"
            ));
        }
        hints
    }
}
