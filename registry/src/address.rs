//! Where a registry or repository is.

use std::fmt;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use skillpkg_index_format::Digest;
use url::Url;

use crate::error::{AddressError, AddressProblem};
use crate::{Result, disk};

/// A path, a git URL or `sparse+https://…`. It prints without credentials.
#[derive(Clone, PartialEq, Eq)]
pub struct Address {
    text: String,
    pub(crate) kind: Kind,
    /// A user and password typed into the URL. They serve this run, and are recorded nowhere.
    pub(crate) login: Option<UrlCredentials>,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct UrlCredentials {
    pub user: String,
    pub password: String,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Kind {
    Builtin,
    Local(PathBuf),
    /// A git URL; parsed if it is `http` or `https`.
    Git(Option<Url>),
    Sparse(Url),
}

impl Address {
    pub fn builtin() -> Self {
        Self::without_login("builtin", Kind::Builtin)
    }

    /// Reads an address. A relative path is taken from `base`.
    pub fn parse(text: &str, base: &Path) -> Result<Self> {
        let parsed = if text.is_empty() || text.starts_with('-') || text.contains(char::is_control)
        {
            Err(AddressProblem::BadCharacters)
        } else if let Some((scheme, _)) = text.split_once("://") {
            Self::parse_url(text, scheme)
        } else {
            Self::parse_path_or_ssh(text, base)
        };
        parsed.map_err(|problem| AddressError::new(text, problem).into())
    }

    /// Reads a path, or ssh's `host:path`. One letter before the colon is a drive.
    fn parse_path_or_ssh(text: &str, base: &Path) -> Result<Self, AddressProblem> {
        match text.split_once(':') {
            Some((host, rest)) if host.len() > 1 && !host.contains(['/', '\\']) => {
                if rest.starts_with([':', '-']) || host.contains("@-") {
                    return Err(AddressProblem::HelperOrOption);
                }
                Ok(Self::without_login(text, Kind::Git(None)))
            }
            _ => Ok(Self::local(&base.join(text))),
        }
    }

    fn parse_url(text: &str, scheme: &str) -> Result<Self, AddressProblem> {
        let url = text.strip_prefix("sparse+").unwrap_or(text);
        let mut url = Url::parse(url).map_err(AddressProblem::BadUrl)?;
        match scheme {
            "file" => {
                let path = url.to_file_path().map_err(|()| AddressProblem::NoPath)?;
                Ok(Self::local(&path))
            }
            "git" | "ssh" | "git+ssh" => {
                if url.password().is_some() {
                    return Err(AddressProblem::SshPassword);
                }
                if url.host_str().is_none_or(|host| host.starts_with('-')) {
                    return Err(AddressProblem::NoHost);
                }
                Ok(Self::without_login(text, Kind::Git(None)))
            }
            "http" | "https" => {
                let login = take_login(&mut url);
                Ok(Self {
                    text: url.as_str().trim_end_matches('/').to_owned(),
                    kind: Kind::Git(Some(url)),
                    login,
                })
            }
            "sparse+http" | "sparse+https" => {
                let login = take_login(&mut url);
                url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
                Ok(Self {
                    text: format!("sparse+{url}"),
                    kind: Kind::Sparse(url),
                    login,
                })
            }
            _ => Err(AddressProblem::UnsupportedProtocol),
        }
    }

    fn without_login(text: &str, kind: Kind) -> Self {
        Self {
            text: text.to_owned(),
            kind,
            login: None,
        }
    }

    pub fn local(path: &Path) -> Self {
        let path = disk::normalize(path);
        Self::without_login(&path.display().to_string(), Kind::Local(path))
    }

    /// The folder, if the address is on this machine.
    pub fn path(&self) -> Option<&Path> {
        match &self.kind {
            Kind::Local(path) => Some(path),
            _ => None,
        }
    }

    /// Whether credentials were typed into the address.
    pub fn has_login(&self) -> bool {
        self.login.is_some()
    }

    pub(crate) fn http_url(&self) -> Option<&Url> {
        match &self.kind {
            Kind::Git(url) => url.as_ref(),
            Kind::Sparse(url) => Some(url),
            Kind::Builtin | Kind::Local(_) => None,
        }
    }

    /// The same repository over ssh, on the hosts that `owner/repo` can stand for.
    pub(crate) fn as_ssh(&self) -> Option<Self> {
        let (host, path) = self.text.strip_prefix("https://")?.split_once('/')?;
        if self.has_login() || !["github.com", "gitlab.com"].contains(&host) {
            return None;
        }
        let text = format!("git@{host}:{}.git", path.trim_end_matches(".git"));
        Self::parse_path_or_ssh(&text, Path::new("")).ok()
    }

    /// Whether both name one place, whatever credentials they carry.
    pub fn same_place(&self, other: &Self) -> bool {
        self.text == other.text
    }

    /// The address's last word, in letters, digits and hyphens.
    pub fn stem(&self) -> String {
        let path = self
            .text
            .trim_end_matches(['/', '\\'])
            .trim_end_matches(".git");
        let word = path
            .rsplit(['/', '\\'])
            .find(|word| !word.is_empty())
            .unwrap_or_default();
        let word = match self.kind {
            Kind::Git(None) => word.rsplit(':').next().unwrap_or_default(),
            _ => word,
        };
        let word = word
            .replace(|c: char| !c.is_ascii_alphanumeric(), "-")
            .to_ascii_lowercase();
        word[..word.len().min(32)].trim_matches('-').to_owned()
    }

    /// A folder name that is this address's alone.
    pub(crate) fn slug(&self) -> String {
        format!("{}-{}", self.stem(), Digest::of(&self.text).short())
    }
}

/// Takes the credentials out of a web address. A lone user is often a token, so it goes too.
pub(crate) fn take_login(url: &mut Url) -> Option<UrlCredentials> {
    if url.username().is_empty() && url.password().is_none() {
        return None;
    }
    let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let login = UrlCredentials {
        user: decode(url.username()),
        password: decode(url.password().unwrap_or_default()),
    };
    url.set_username("")
        .and(url.set_password(None))
        .expect("a URL with credentials has a host, so they can be removed");
    Some(login)
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Address> {
        Address::parse(text, Path::new("/base"))
    }

    #[test]
    fn credentials_are_kept_apart_from_the_address() {
        let address = parse("https://me:p%40ss+w@example.com/a/skills.git").unwrap();
        assert_eq!(address.to_string(), "https://example.com/a/skills.git");
        let login = address.login.unwrap();
        assert_eq!([login.user, login.password], ["me", "p@ss+w"]);
        let error = parse("ftp://me:secret@example.com").unwrap_err();
        assert_eq!(
            error.to_string(),
            "`example.com` is not a usable address: its protocol is not supported"
        );
    }

    #[test]
    fn an_address_cannot_choose_a_program() {
        for bad in [
            "ext::sh -c id",
            "--upload-pack=id",
            "ssh://-oProxyCommand=id/x",
            "a@-o:x",
        ] {
            assert!(parse(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn paths_and_ssh_shorthand_are_told_apart() {
        assert_eq!(parse("../r.git").unwrap().path(), Some(Path::new("/r.git")));
        assert_eq!(
            parse("./ab:c").unwrap().path(),
            Some(Path::new("/base/ab:c"))
        );
        let ssh = parse("git@example.com:Skills.git").unwrap();
        assert_eq!((ssh.path(), ssh.stem().as_str()), (None, "skills"));
    }
}
