//! A skill's own `uv.lock`, `pylock.toml` or `poetry.lock`, as lines that pin versions and hashes.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::Fault;

#[derive(Deserialize)]
struct Lock {
    #[serde(default, alias = "packages")]
    package: Vec<Package>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Package {
    name: String,
    version: Option<String>,
    #[serde(default)]
    resolution_markers: Vec<String>,
    marker: Option<String>,
    /// Poetry's: one marker, or one for each group of dependencies.
    markers: Option<toml::Value>,
    /// These three are how a `pylock.toml` names what is not from an index.
    directory: Option<toml::Table>,
    vcs: Option<toml::Table>,
    archive: Option<toml::Table>,
    source: Option<toml::Table>,
    sdist: Option<toml::Table>,
    #[serde(default, alias = "files")]
    wheels: Vec<toml::Table>,
}

fn parse(file: &str, text: &str) -> Result<Vec<Package>, Fault> {
    let lock: Lock = toml::from_str(text).map_err(|error| Fault::Malformed {
        file: file.to_owned(),
        reason: error.message().to_owned(),
    })?;
    Ok(lock.package)
}

/// Every package of a `pylock.toml`, which needs no other file to say what to install.
pub(super) fn requirements(file: &str, text: &str) -> Result<Vec<String>, Fault> {
    Ok(parse(file, text)?
        .iter()
        .map(Package::requirement)
        .collect())
}

pub(super) fn constraints(file: &str, text: &str) -> Result<Vec<String>, Fault> {
    let packages = parse(file, text)?;
    let mut versions: BTreeMap<&str, usize> = BTreeMap::new();
    for package in &packages {
        *versions.entry(&package.name).or_default() += 1;
    }
    let constraint = |package: &Package| package.constraint(versions[package.name.as_str()]);
    let constraints = packages.iter().filter_map(constraint);
    Ok(constraints.collect())
}

impl Package {
    /// Its line, unless it does not come from an index or has text that could pass for an option.
    /// `versions` is how many the lock has of this package.
    fn constraint(&self, versions: usize) -> Option<String> {
        let (name, version) = (&self.name, self.version.as_ref()?);
        if !self.is_from_index() || !is_plain(version) || !is_plain(name) || name.starts_with('-') {
            return None;
        }
        let mut line = format!("{name}=={version}");
        // Only a marker can tell two versions of one package apart.
        if versions > 1 {
            line += &format!(" ; {}", self.marker()?);
        }
        Some(line + &self.hash_options())
    }

    /// Its line, which has yet to be checked like any in a requirements file.
    fn requirement(&self) -> String {
        let name = &self.name;
        let text = |table: &toml::Table, keys: &[&str]| {
            let value = keys.iter().find_map(|key| table.get(*key)?.as_str());
            value.unwrap_or_default().to_owned()
        };
        let mut line = if let Some(directory) = &self.directory {
            format!("./{}", text(directory, &["path"]))
        } else if let Some(archive) = &self.archive {
            format!("{name} @ {}", text(archive, &["url", "path"]))
        } else if let Some(vcs) = &self.vcs {
            let [kind, url, commit] = ["type", "url", "commit-id"].map(|key| text(vcs, &[key]));
            match text(vcs, &["subdirectory"]).as_str() {
                "" => format!("{name} @ {kind}+{url}@{commit}"),
                folder => format!("{name} @ {kind}+{url}@{commit}#subdirectory={folder}"),
            }
        } else if let Some(version) = &self.version {
            format!("{name}=={version}")
        } else {
            name.clone()
        };
        if let Some(marker) = &self.marker {
            line += &format!(" ; {marker}");
        }
        line + &self.hash_options()
    }

    fn hash_options(&self) -> String {
        let files = self.wheels.iter().chain(&self.sdist).chain(&self.archive);
        let hashes = files.filter_map(hash_of).filter(|hash| is_plain(hash));
        hashes.map(|hash| format!(" --hash={hash}")).collect()
    }

    fn is_from_index(&self) -> bool {
        let Some(source) = &self.source else {
            return true;
        };
        source.contains_key("registry")
            || source.get("type").and_then(toml::Value::as_str) == Some("legacy")
    }

    fn marker(&self) -> Option<String> {
        let poetry = self.markers.as_ref().map(|it| it.get("main").unwrap_or(it));
        let markers = self.resolution_markers.iter().chain(&self.marker);
        let markers = markers
            .map(String::as_str)
            .chain(poetry.and_then(toml::Value::as_str));
        let markers: Vec<String> = markers.map(|marker| format!("({marker})")).collect();
        let marker = markers.join(" or ");
        if marker.is_empty() || marker.contains(['\n', '\r', '$']) || marker.contains(" -") {
            return None;
        }
        Some(marker)
    }
}

fn hash_of(file: &toml::Table) -> Option<String> {
    if let Some(hash) = file.get("hash") {
        return hash.as_str().map(str::to_owned);
    }
    let sha256 = file.get("hashes")?.get("sha256")?.as_str()?;
    Some(format!("sha256:{sha256}"))
}

fn is_plain(text: &str) -> bool {
    text.chars()
        .all(|c| c.is_ascii_alphanumeric() || "._-+!:".contains(c))
}
