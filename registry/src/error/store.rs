//! Failures of an object store.

use super::{Details, Error, ErrorKind, without_login};

#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum StoreError {
    #[error("`{}` is not a valid {setting} for the archive store", without_login(.value))]
    BadSetting {
        setting: StoreSetting,
        value: String,
    },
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
    #[error("bucket")]
    Bucket,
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
            Self::BadSetting { .. } => ErrorKind::BadRegistry,
            Self::Denied { .. } => ErrorKind::Credentials,
            Self::NoBucket { .. } => ErrorKind::NotFound,
        }
    }

    fn hints(&self) -> Vec<String> {
        let hint = match self {
            Self::BadSetting { setting, .. } => match setting {
                StoreSetting::Url | StoreSetting::Bucket => "write it like s3://bucket/prefix",
                StoreSetting::Region => "write it like eu-west-1",
                StoreSetting::Endpoint | StoreSetting::PublicUrl => "give an http or https address",
            },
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
