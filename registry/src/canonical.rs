//! One form for all the ways to write an address.
//!
//! A user's rules for a registry, such as its signers, must hold however a project spells that
//! registry's address. So the form errs on one side: two different places may share it, which
//! only applies a rule more widely. It is for comparing, and never for fetching or storing.

use std::path::Path;

use percent_encoding::percent_decode_str;
use url::Host;

use crate::Address;
use crate::address::Kind;
use crate::git::Repo;
use crate::platform::RealPath;

/// The ports of ssh, http, https and git. The scheme is ignored, so each is a default for all.
const DEFAULT_PORTS: [u16; 4] = [22, 80, 443, 9418];

/// What every spelling of one address has in common. See [`Address::canonical`].
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CanonicalAddress(Place);

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Place {
    Builtin,
    Local {
        path: String,
    },
    Remote {
        host: String,
        port: Option<u16>,
        path: String,
    },
}

impl Address {
    /// The form that is equal for all addresses that may name the same repository or site.
    ///
    /// | part | what is ignored |
    /// |---|---|
    /// | scheme, user, query, fragment | all of it |
    /// | host | case, percent-encoding, a trailing dot, how an IP address is written |
    /// | port | 22, 80, 443 and 9418 |
    /// | path | case, percent-encoding, extra slashes, `.`, `..`, a leading `~`, a final `.git` |
    ///
    /// For a local path this reads the disk, to follow links.
    pub fn canonical(&self) -> CanonicalAddress {
        CanonicalAddress(match &self.kind {
            Kind::Builtin => Place::Builtin,
            Kind::Local(path) => Place::Local {
                path: canonical_path(&resolve(path).to_string_lossy()),
            },
            Kind::Git(Some(url)) | Kind::Sparse(url) => remote(
                url.host_str().unwrap_or_default(),
                url.port(),
                &decode(url.path()),
            ),
            Kind::Git(None) => ssh_or_git(&self.to_string()),
        })
    }

    /// Whether this is `other`, or is under it by whole parts of its path.
    ///
    /// A remote is compared by its canonical form. A local path keeps its case, and an address with
    /// a `..` that is left to the server is under nothing.
    pub fn is_within(&self, other: &Self) -> bool {
        if let (Some(path), Some(folder)) = (self.path(), other.path()) {
            return RealPath::of(path).starts_with(RealPath::of(folder));
        }
        let text = decode(&self.to_string());
        if text.split(['/', '\\', ':']).any(|part| part == "..") {
            return false;
        }
        let (Place::Remote { host, port, path }, top) = (self.canonical().0, other.canonical().0)
        else {
            return self.kind == other.kind;
        };
        let mut above = Path::new(&path).ancestors();
        above.any(|folder| {
            let (host, path) = (host.clone(), folder.to_string_lossy().into_owned());
            top == Place::Remote { host, port, path }
        })
    }
}

fn remote(host: &str, port: Option<u16>, path: &str) -> Place {
    Place::Remote {
        host: canonical_host(host),
        port: port.filter(|port| !DEFAULT_PORTS.contains(port)),
        path: canonical_path(path),
    }
}

/// Splits `ssh://…`, `git://…` or `host:path` as git does. Unlike a URL parser, git decodes the
/// whole URL first, and lets only a slash end the host.
fn ssh_or_git(text: &str) -> Place {
    let decoded;
    let (authority, path) = match text.split_once("://") {
        Some((_scheme, rest)) => {
            decoded = decode(rest);
            decoded.split_once('/').unwrap_or((&decoded, ""))
        }
        None => {
            let (authority, path) = split_scp_like(text);
            decoded = decode(path);
            (authority, decoded.as_str())
        }
    };
    let (host, port) = host_and_port(authority);
    remote(
        &host,
        port,
        path.split(['?', '#']).next().unwrap_or_default(),
    )
}

/// Splits `host:path` at the first colon that is not in brackets, as in `[host:22]:path`.
fn split_scp_like(text: &str) -> (&str, &str) {
    let mut in_brackets = false;
    for (at, character) in text.char_indices() {
        match character {
            '[' => in_brackets = true,
            ']' => in_brackets = false,
            ':' if !in_brackets => return (&text[..at], &text[at + 1..]),
            _ => {}
        }
    }
    (text, "")
}

/// Reads `user@host:port`. Git allows brackets around any host, with or without its port.
fn host_and_port(authority: &str) -> (String, Option<u16>) {
    let address = authority.rsplit('@').next().unwrap_or_default();
    let (host, port) = match address.rsplit_once("]:") {
        Some(parts) => parts,
        None if address.matches(':').count() > 1 => (address, ""),
        None => address.split_once(':').unwrap_or((address, "")),
    };
    (
        host.replace(['[', ']'], ""),
        port.trim_end_matches(']').parse().ok(),
    )
}

fn canonical_host(host: &str) -> String {
    let host = host.trim_matches(['[', ']']).trim_end_matches('.');
    let parsed = if host.contains(':') {
        Host::parse(&format!("[{host}]"))
    } else {
        Host::parse(host)
    };
    match parsed {
        Ok(host) => host.to_string(),
        // An alias from ssh's configuration need not be a valid host name.
        Err(_) => host.to_lowercase(),
    }
}

fn canonical_path(path: &str) -> String {
    let path = path.to_lowercase();
    let mut segments = Vec::new();
    for segment in path.split(['/', '\\']) {
        match segment {
            "" | "." => {}
            "~" if segments.is_empty() => {}
            ".." => {
                segments.pop();
            }
            _ => segments.push(segment),
        }
    }
    let joined = segments.join("/");
    let mut path = joined.as_str();
    while let Some(shorter) = path.strip_suffix(".git") {
        path = shorter.trim_end_matches('/');
    }
    path.to_owned()
}

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// The real folder of the repository that `path` leads to, through links, a `.git` file or a
/// `.git` suffix that was added or left out.
fn resolve(path: &Path) -> RealPath {
    let mut candidates = vec![path.to_owned(), path.with_added_extension("git")];
    if path.extension().is_some_and(|extension| extension == "git") {
        candidates.push(path.with_extension(""));
    }
    if path.ends_with(".git") {
        candidates.extend(path.parent().map(Path::to_owned));
    }
    match candidates
        .iter()
        .find_map(|candidate| Repo::open(candidate).ok())
    {
        Some(repo) => RealPath::of(repo.gix.common_dir()),
        None => RealPath::of(path),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn canonical(text: &str, base: &Path) -> CanonicalAddress {
        Address::parse(text, base).unwrap().canonical()
    }

    fn assert_all_alike(spellings: &[&str], base: &Path) {
        for spelling in spellings {
            assert_eq!(
                canonical(spelling, base),
                canonical(spellings[0], base),
                "{spelling}"
            );
        }
    }

    #[test]
    fn spellings_of_one_remote_are_equal() {
        let groups: [&[&str]; 4] = [
            &[
                "https://example.com/acme/team.git",
                "http://example.com/acme/team",
                "sparse+https://example.com/acme/team/",
                "https://me:secret@EXAMPLE.com.:443/acme/team.git/",
                "https://example.com//acme//team.git",
                "https://example.com/acme/%74eam%2Egit",
                "https://example.com/acme%2Fother%2F..%2Fteam",
                "https://example.com/ACME/Team.GIT",
                "https://example.com/acme/./other/../team/.git",
                "https://example.com/acme/team.git/.git/",
                "https://example.com/acme/team.git?a=b#c",
                "git://example.com:9418/acme/team",
                "ssh://git@Example.com:22/acme/team.git",
                "ssh://git%40ex%61mple.com/acme/team.git",
                "ssh://a?@example.com/acme/team.git",
                "git+ssh://example.com./~/acme/team#main",
                "git@example.com:acme/team.git",
                "example.com:/acme/team/",
                "[git@example.com:22]:~/acme/%74eam",
            ],
            &[
                "https://example.com:8443/t",
                "ssh://example.com:8443/t",
                "[example.com:8443]:t",
            ],
            &[
                "http://127.0.0.1/t",
                "http://0x7f.1/t",
                "ssh://2130706433/t",
                "me@127.1:t",
            ],
            &["http://[::1]/t", "ssh://[0:0::1]:22/t", "me@[0:0::1]:t"],
        ];
        for spellings in groups {
            assert_all_alike(spellings, Path::new("/base"));
        }
    }

    #[test]
    fn different_places_stay_different() {
        let places = [
            "https://example.com/acme/team.git",
            "https://example.org/acme/team.git",
            "https://example.com:8443/acme/team.git",
            "https://example.com/acme/team2.git",
            "https://example.com/acme/team/sub.git",
            "https://example.com/acme",
            "example.com/acme/team.git",
            "builtin",
        ];
        let mut forms = std::collections::BTreeSet::from([Address::builtin().canonical()]);
        for place in places {
            assert!(
                forms.insert(canonical(place, Path::new("/base"))),
                "{place}"
            );
        }
    }

    #[test]
    fn an_address_is_within_another_by_whole_parts() {
        let address = |text| Address::parse(text, Path::new("/base")).unwrap();
        let acme = address("https://example.com/acme/");
        for (text, is_within) in [
            ("https://example.com/acme", true),
            ("https://EXAMPLE.com:443/Acme/team.git", true),
            ("git@example.com:acme/group/team.git", true),
            ("sparse+https://example.com/acme/site/", true),
            ("https://example.com/acme-evil/team.git", false),
            ("https://example.com.evil.test/acme/team.git", false),
            ("https://example.com@evil.test/acme/team.git", false),
            ("https://example.com:8443/acme/team.git", false),
            ("https://example.com/acme/../evil/team.git", false),
            ("https://example.com/evil/..%2Facme/team.git", false),
            ("git@example.com:acme/a#/../../evil/team.git", false),
            ("example.com/acme/team.git", false),
        ] {
            assert_eq!(address(text).is_within(&acme), is_within, "{text}");
        }
        assert!(acme.is_within(&address("https://example.com")));
        assert!(!Address::builtin().is_within(&acme));
        assert!(Address::builtin().is_within(&Address::builtin()));
        assert!(address("skills/a").is_within(&address("./skills")));
        assert!(!address("skills-2/a").is_within(&address("./skills")));
    }

    #[test]
    fn spellings_of_one_folder_are_equal_whether_or_not_it_exists() {
        let base = tempfile::tempdir().unwrap();
        let url = url::Url::from_file_path(base.path().join("team.git")).unwrap();
        let spellings = [
            "team.git",
            "team",
            "./team/.git",
            "other/../team.git/",
            url.as_str(),
        ];
        assert_all_alike(&spellings, base.path());
        Repo::create_if_missing(&base.path().join("team.git")).unwrap();
        assert_all_alike(&spellings, base.path());
    }

    #[cfg(unix)]
    #[test]
    fn links_to_a_repository_are_followed() {
        let folder = tempfile::tempdir().unwrap();
        let base = folder.path();
        Repo::create_if_missing(&base.join("team.git")).unwrap();
        std::os::unix::fs::symlink("team.git", base.join("alias.git")).unwrap();
        std::os::unix::fs::symlink(".", base.join("here")).unwrap();
        std::fs::create_dir(base.join("checkout")).unwrap();
        std::fs::write(base.join("checkout/.git"), "gitdir: ../team.git\n").unwrap();
        assert_all_alike(
            &["team.git", "alias.git", "alias", "here/team", "checkout"],
            base,
        );
    }
}
