//! Archives in an S3-compatible store.

use std::time::Duration;

use rusty_s3::{Bucket, Credentials, S3Action, UrlStyle};
use skillpkg_index_format::layout::{self, ObjectStore};
use skillpkg_index_format::{Digest, Release};
use url::Url;

use crate::error::{StoreError, StoreSetting};
use crate::http::{Reply, Request};
use crate::{Client, Error, ErrorKind, Result};

const SIGNATURE_LIFE: Duration = Duration::from_secs(900);

/// The user's AWS variables.
#[derive(Default)]
pub struct Aws {
    pub key: Option<String>,
    pub secret: Option<String>,
    pub session_token: Option<String>,
    pub region: Option<String>,
    pub endpoint: Option<String>,
}

pub(crate) struct Store<'a> {
    client: &'a Client,
    bucket: Bucket,
    prefix: String,
    credentials: Option<Credentials>,
    public_url: Option<Url>,
    /// The endpoint that the registry names and the user does not.
    foreign_endpoint: Option<String>,
}

impl<'a> Store<'a> {
    pub(crate) fn new(client: &'a Client, config: &ObjectStore) -> Result<Self> {
        let bad = |setting| Error::from(StoreError::BadSetting(setting));
        let web = |text: &str, what| {
            let url = Url::parse(&format!("{}/", text.trim_end_matches('/'))).ok();
            url.filter(|url| matches!(url.scheme(), "http" | "https"))
                .ok_or_else(|| bad(what))
        };
        let simple = |text: &str| {
            !text.is_empty()
                && text
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "-._".contains(c))
        };
        let aws = &client.settings.aws;
        let path = config
            .url
            .strip_prefix("s3://")
            .ok_or_else(|| bad(StoreSetting::Url))?;
        let (name, prefix) = path.split_once('/').unwrap_or((path, ""));
        let region = config
            .region
            .as_deref()
            .or(aws.region.as_deref())
            .unwrap_or("us-east-1");
        if !simple(name) || !simple(region) || region.contains('.') {
            return Err(bad(StoreSetting::BucketOrRegion));
        }
        let (endpoint, style) = match config.endpoint.as_ref().or(aws.endpoint.as_ref()) {
            Some(endpoint) => (web(endpoint, StoreSetting::Endpoint)?, UrlStyle::Path),
            None => {
                let style = if name.contains('.') {
                    UrlStyle::Path
                } else {
                    UrlStyle::VirtualHost
                };
                (
                    web(
                        &format!("https://s3.{region}.amazonaws.com"),
                        StoreSetting::Region,
                    )?,
                    style,
                )
            }
        };
        // A registry cannot send the user's keys to an endpoint of its own choosing.
        let own = aws
            .endpoint
            .as_ref()
            .and_then(|own| web(own, StoreSetting::Endpoint).ok());
        let foreign_endpoint = config
            .endpoint
            .clone()
            .filter(|_| own.as_ref() != Some(&endpoint));
        let credentials = match (&aws.key, &aws.secret, &aws.session_token) {
            _ if foreign_endpoint.is_some() => None,
            (Some(key), Some(secret), None) => Some(Credentials::new(key, secret)),
            (Some(key), Some(secret), Some(token)) => {
                Some(Credentials::new_with_token(key, secret, token))
            }
            _ => None,
        };
        Ok(Self {
            client,
            bucket: Bucket::new(endpoint, style, name.to_owned(), region.to_owned())
                .map_err(|_| bad(StoreSetting::Endpoint))?,
            prefix: prefix
                .split('/')
                .filter(|p| !p.is_empty())
                .map(|p| format!("{p}/"))
                .collect(),
            credentials,
            public_url: config
                .public_url
                .as_ref()
                .map(|url| web(url, StoreSetting::PublicUrl))
                .transpose()?,
            foreign_endpoint,
        })
    }

    fn key(&self, sha256: &Digest) -> String {
        format!("{}{}", self.prefix, layout::archive_path(sha256))
    }

    /// Turns a refusal into one whose hints are about AWS keys, not tokens.
    fn explain(&self, error: Error) -> Error {
        if error.kind() != ErrorKind::Credentials {
            return error;
        }
        StoreError::Denied {
            cause: error,
            foreign_endpoint: self.foreign_endpoint.clone(),
        }
        .into()
    }

    pub(crate) fn get(&self, release: &Release) -> Result<Reply> {
        let public = self.public_url.as_ref();
        match public.and_then(|base| base.join(&layout::archive_path(&release.sha256)).ok()) {
            Some(url) => self.client.get(&Request::archive(url, release.size)),
            None => {
                let key = self.key(&release.sha256);
                let url = self.bucket.get_object(self.credentials.as_ref(), &key);
                let request = Request::archive(url.sign(SIGNATURE_LIFE), release.size);
                self.client
                    .get(&Request {
                        presigned: true,
                        ..request
                    })
                    .map_err(|e| self.explain(e))
            }
        }
    }

    pub(crate) fn put(&self, sha256: &Digest, bytes: &[u8]) -> Result<()> {
        let key = self.key(sha256);
        let url = self
            .bucket
            .put_object(self.credentials.as_ref(), &key)
            .sign(SIGNATURE_LIFE);
        let request = Request {
            presigned: true,
            ..Request::new(url, 64 << 10)
        };
        match self
            .client
            .put(&request, bytes)
            .map_err(|error| self.explain(error))?
        {
            Reply::Found(..) => Ok(()),
            Reply::Unchanged | Reply::Missing => {
                let bucket = self.bucket.name().to_owned();
                Err(StoreError::NoBucket { bucket }.into())
            }
        }
    }
}
