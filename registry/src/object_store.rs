//! Archives in an S3-compatible store.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use rusty_s3::{Bucket, Credentials, S3Action, UrlStyle};
use skillpkg_index_format::layout::{self, ObjectStore};
use skillpkg_index_format::{Digest, Release};
use url::Url;

use crate::error::{HttpFailure, StoreError, StoreSetting};
use crate::http::{Reply, Request};
use crate::store_refusal::Fault;
use crate::{Client, Error, Result};

const SIGNATURE_LIFE: Duration = Duration::from_secs(900);
/// One of the region, and one of the style.
const MAX_CORRECTIONS: usize = 2;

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
    name: String,
    /// The way to address the bucket that worked last.
    location: Mutex<Location>,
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
            return Err(bad(StoreSetting::Url, &config.url));
        };
        let (name, prefix) = path.split_once('/').unwrap_or((path, ""));
        let location = Location::of(name, config, aws);
        location.bucket()?;
        let public_url = match &config.public_url {
            Some(url) => Some(web_url(url).ok_or_else(|| bad(StoreSetting::PublicUrl, url))?),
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
            name: name.to_owned(),
            location: Mutex::new(location),
            prefix: folders.map(|folder| format!("{folder}/")).collect(),
            credentials,
            public_url,
            foreign_endpoint,
        })
    }

    fn key(&self, sha256: &Digest) -> String {
        format!("{}{}", self.prefix, layout::archive_path(sha256))
    }

    /// Sends a request. If the store says that the bucket is in another region, or refuses the
    /// way that it is named, the request is sent again as the store wants it.
    fn send(&self, request: impl Fn(&Bucket) -> Result<Reply>) -> Result<Reply> {
        let known = || self.location.lock().unwrap_or_else(PoisonError::into_inner);
        let mut location = known().clone();
        let mut corrections = 0;
        loop {
            let error = match request(&location.bucket()?) {
                Ok(reply) => {
                    *known() = location;
                    return Ok(reply);
                }
                Err(error) => error,
            };
            match location.corrected(&error) {
                Some(other) if corrections < MAX_CORRECTIONS && other.bucket().is_ok() => {
                    location = other;
                    corrections += 1;
                }
                _ => return Err(self.explain(error)),
            }
        }
    }

    /// Turns a refusal of the keys into one whose hints are about AWS keys, not tokens.
    fn explain(&self, error: Error) -> Error {
        let Some(HttpFailure::Refused { status, refusal }) = error.http_failure() else {
            return error;
        };
        let is_denied = matches!(status.as_u16(), 401 | 403)
            && ["", "AccessDenied"].contains(&refusal.code.as_str());
        if !is_denied && refusal.fault() != Fault::Keys {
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
                .map_err(|_| bad(StoreSetting::PublicUrl, base.as_str()))?;
            return self.client.get(&Request::archive(url, release.size));
        }
        let key = self.key(&release.sha256);
        self.send(|bucket| {
            let action = bucket.get_object(self.credentials.as_ref(), &key);
            self.client.get(&Request {
                presigned: true,
                ..Request::archive(action.sign(SIGNATURE_LIFE), release.size)
            })
        })
    }

    pub(crate) fn put(&self, sha256: &Digest, bytes: &[u8]) -> Result<()> {
        let key = self.key(sha256);
        let reply = self.send(|bucket| {
            let action = bucket.put_object(self.credentials.as_ref(), &key);
            let request = Request {
                presigned: true,
                ..Request::new(action.sign(SIGNATURE_LIFE), 64 << 10)
            };
            self.client.put(&request, bytes)
        })?;
        match reply {
            Reply::Found { .. } => Ok(()),
            Reply::Unchanged | Reply::Missing => {
                let bucket = self.name.clone();
                Err(StoreError::NoBucket { bucket }.into())
            }
        }
    }
}

fn bad(setting: StoreSetting, value: &str) -> Error {
    let value = value.to_owned();
    StoreError::BadSetting { setting, value }.into()
}

/// Where a bucket is, and how a request names it.
#[derive(Clone)]
struct Location {
    name: String,
    region: String,
    /// `None` for AWS.
    endpoint: Option<String>,
    style: UrlStyle,
}

impl Location {
    /// At the registry's endpoint, or else the user's, or else AWS.
    fn of(name: &str, config: &ObjectStore, aws: &Aws) -> Self {
        let region = config.region.as_deref().or(aws.region.as_deref());
        let endpoint = config.endpoint.clone().or(aws.endpoint.clone());
        // AWS's certificate does not cover a host name with a dotted bucket in it.
        let style = if endpoint.is_some() || name.contains('.') {
            UrlStyle::Path
        } else {
            UrlStyle::VirtualHost
        };
        Self {
            name: name.to_owned(),
            region: region.unwrap_or("us-east-1").to_owned(),
            endpoint,
            style,
        }
    }

    fn bucket(&self) -> Result<Bucket> {
        let Self { name, region, .. } = self;
        if !is_plain_word(name) {
            return Err(bad(StoreSetting::Bucket, name));
        }
        if !is_plain_word(region) || region.contains('.') {
            return Err(bad(StoreSetting::Region, region));
        }
        let bucket_at = |endpoint: &str| {
            Bucket::new(web_url(endpoint)?, self.style, name.clone(), region.clone()).ok()
        };
        match &self.endpoint {
            Some(endpoint) => {
                bucket_at(endpoint).ok_or_else(|| bad(StoreSetting::Endpoint, endpoint))
            }
            None => bucket_at(&format!("https://s3.{region}.amazonaws.com"))
                .ok_or_else(|| bad(StoreSetting::Region, region)),
        }
    }

    /// What to try after a refusal. The style is never guessed: a store that knows only the path
    /// style would take the first folder of the key for the bucket.
    fn corrected(&self, error: &Error) -> Option<Self> {
        let HttpFailure::Refused { refusal, .. } = error.http_failure()? else {
            return None;
        };
        let mut other = self.clone();
        if let Some(region) = refusal.region.as_ref().filter(|it| **it != self.region) {
            other.region.clone_from(region);
            return Some(other);
        }
        let has_host_name = web_url(self.endpoint.as_ref()?)?.domain().is_some();
        if has_host_name && matches!(self.style, UrlStyle::Path) && refusal.is_of_path_style() {
            other.style = UrlStyle::VirtualHost;
            return Some(other);
        }
        None
    }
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
