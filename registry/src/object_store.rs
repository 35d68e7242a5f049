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
#[derive(Clone, Default)]
pub struct Aws {
    pub key: Option<String>,
    pub secret: Option<String>,
    pub session_token: Option<String>,
    pub region: Option<String>,
    pub endpoint: Option<String>,
}

impl Aws {
    fn credentials(&self) -> Option<Credentials> {
        let key = self.key.as_ref()?;
        let secret = self.secret.as_ref()?;
        Some(match &self.session_token {
            Some(token) => Credentials::new_with_token(key, secret, token),
            None => Credentials::new(key, secret),
        })
    }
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
        let aws = &client.settings.aws;
        let Some(path) = config.url.strip_prefix("s3://") else {
            return Err(bad(StoreSetting::Url));
        };
        let (name, prefix) = path.split_once('/').unwrap_or((path, ""));
        let bucket = bucket(name, config, aws)?;
        let public_url = match &config.public_url {
            Some(url) => Some(web_url(url).ok_or_else(|| bad(StoreSetting::PublicUrl))?),
            None => None,
        };
        // A registry cannot send the user's keys to an endpoint of its own choosing.
        let foreign_endpoint = foreign_endpoint(config, aws);
        let credentials = match foreign_endpoint {
            Some(_) => None,
            None => aws.credentials(),
        };
        let folders = prefix.split('/').filter(|folder| !folder.is_empty());
        Ok(Self {
            client,
            bucket,
            prefix: folders.map(|folder| format!("{folder}/")).collect(),
            credentials,
            public_url,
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
        if let Some(base) = &self.public_url {
            let url = base
                .join(&layout::archive_path(&release.sha256))
                .map_err(|_| bad(StoreSetting::PublicUrl))?;
            return self.client.get(&Request::archive(url, release.size));
        }
        let key = self.key(&release.sha256);
        let url = self
            .bucket
            .get_object(self.credentials.as_ref(), &key)
            .sign(SIGNATURE_LIFE);
        let request = Request {
            presigned: true,
            ..Request::archive(url, release.size)
        };
        self.client
            .get(&request)
            .map_err(|error| self.explain(error))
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
            Reply::Found { .. } => Ok(()),
            Reply::Unchanged | Reply::Missing => {
                let bucket = self.bucket.name().to_owned();
                Err(StoreError::NoBucket { bucket }.into())
            }
        }
    }
}

fn bad(setting: StoreSetting) -> Error {
    StoreError::BadSetting(setting).into()
}

/// The bucket `name`, at the registry's endpoint, or else the user's, or else AWS.
fn bucket(name: &str, config: &ObjectStore, aws: &Aws) -> Result<Bucket> {
    let region = config
        .region
        .as_deref()
        .or(aws.region.as_deref())
        .unwrap_or("us-east-1");
    if !is_plain_word(name) || !is_plain_word(region) || region.contains('.') {
        return Err(bad(StoreSetting::BucketOrRegion));
    }
    let chosen = config.endpoint.as_ref().or(aws.endpoint.as_ref());
    let endpoint = match chosen {
        Some(endpoint) => web_url(endpoint).ok_or(StoreSetting::Endpoint),
        None => web_url(&format!("https://s3.{region}.amazonaws.com")).ok_or(StoreSetting::Region),
    };
    // AWS's certificate does not cover a host name with a dotted bucket in it.
    let style = if chosen.is_some() || name.contains('.') {
        UrlStyle::Path
    } else {
        UrlStyle::VirtualHost
    };
    Bucket::new(
        endpoint.map_err(bad)?,
        style,
        name.to_owned(),
        region.to_owned(),
    )
    .map_err(|_| bad(StoreSetting::Endpoint))
}

/// The registry's endpoint, unless the user names the same one.
fn foreign_endpoint(config: &ObjectStore, aws: &Aws) -> Option<String> {
    let theirs = config.endpoint.as_ref()?;
    match aws.endpoint.as_deref().and_then(web_url) {
        Some(own) if web_url(theirs).as_ref() == Some(&own) => None,
        _ => Some(theirs.clone()),
    }
}

/// An `http` or `https` URL, with one slash at its end.
fn web_url(text: &str) -> Option<Url> {
    let url = Url::parse(&format!("{}/", text.trim_end_matches('/'))).ok()?;
    match url.scheme() {
        "http" | "https" => Some(url),
        _ => None,
    }
}

fn is_plain_word(text: &str) -> bool {
    !text.is_empty()
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-._".contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gets_keys(registry_endpoint: Option<&str>, user_endpoint: Option<&str>) -> bool {
        let mut client = Client::for_tests("unused".as_ref());
        client.settings.aws = Aws {
            key: Some("key".to_owned()),
            secret: Some("secret".to_owned()),
            endpoint: user_endpoint.map(str::to_owned),
            ..Aws::default()
        };
        let mut config = ObjectStore::default();
        config.url = "s3://bucket/prefix".to_owned();
        config.endpoint = registry_endpoint.map(str::to_owned);
        Store::new(&client, &config).unwrap().credentials.is_some()
    }

    #[test]
    fn keys_go_only_to_an_endpoint_that_the_user_names() {
        let endpoint = Some("https://a.example");
        assert!(gets_keys(None, None));
        assert!(gets_keys(None, endpoint));
        assert!(gets_keys(endpoint, Some("https://a.example/")));
        assert!(!gets_keys(endpoint, None));
        assert!(!gets_keys(endpoint, Some("https://b.example")));
        assert!(!gets_keys(endpoint, Some("not a URL")));
    }
}
