//! A `uv.lock`, `pylock.toml` or `poetry.lock`, as constraints that pin versions and hashes.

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
    source: Option<toml::Table>,
    sdist: Option<toml::Table>,
    #[serde(default, alias = "files")]
    wheels: Vec<toml::Table>,
}

pub(super) fn constraints(text: &str) -> Result<Vec<String>, Fault> {
    let lock: Lock = toml::from_str(text).map_err(|error| Fault::MalformedLock {
        reason: error.message().to_owned(),
    })?;
    let packages = &lock.package;
    let constraints = packages.iter().filter_map(|it| it.constraint(packages));
    Ok(constraints.collect())
}

impl Package {
    /// Its line, unless it does not come from an index or has text that could pass for an option.
    fn constraint(&self, all: &[Package]) -> Option<String> {
        let (name, version) = (&self.name, self.version.as_ref()?);
        if !self.is_from_index() || !is_plain(version) || !is_plain(name) || name.starts_with('-') {
            return None;
        }
        let mut line = format!("{name}=={version}");
        // Only a marker can tell two versions of one package apart.
        if all.iter().filter(|other| other.name == *name).count() > 1 {
            line += &format!(" ; {}", self.marker()?);
        }
        for hash in self.wheels.iter().chain(&self.sdist).filter_map(hash_of) {
            if is_plain(&hash) {
                line += &format!(" --hash={hash}");
            }
        }
        Some(line)
    }

    fn is_from_index(&self) -> bool {
        let Some(source) = &self.source else {
            return true;
        };
        source.contains_key("registry")
            || source.get("type").and_then(toml::Value::as_str) == Some("legacy")
    }

    fn marker(&self) -> Option<String> {
        let markers = self.resolution_markers.iter().chain(&self.marker);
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
