//! Reading a skill's Python requirements into lines that can only name packages.
//!
//! The installer is never handed the skill's own files, because an option in one could change the
//! index or switch source builds back on.

use std::path::Path;

use serde::Deserialize;
use skillpkg_index_format::Digest;

use crate::skill::packages::read_text;
use crate::system::paths::real;

#[derive(Default)]
pub(crate) struct Requirements {
    pub lines: Vec<Line>,
    pub constraints: Vec<String>,
    /// Options that name other indexes, which count only if the user allows them.
    pub index_options: Vec<String>,
    /// Settings that never count.
    pub ignored: Vec<String>,
    pub faults: Vec<String>,
}

pub(crate) struct Line {
    /// As the installer gets it, with any path absolute.
    pub text: String,
    /// As it counts towards the digest: the same in every copy of the skill.
    identity: String,
    /// Whether it comes from somewhere other than the index.
    pub direct: bool,
    /// Whether installing it would run its own build code.
    pub builds: bool,
}

impl Requirements {
    pub(super) fn identity(&self) -> String {
        self.lines
            .iter()
            .map(|line| format!("{}\n", line.identity))
            .collect()
    }
}

pub(super) fn add_file(
    all: &mut Requirements,
    skill: &Path,
    file: &Path,
    constraints: bool,
    depth: u8,
) {
    let text =
        read_text(file, 1 << 20).filter(|_| depth < 4 && real(file).starts_with(real(skill)));
    let Some(text) = text.filter(|_| all.lines.len() + all.faults.len() < 10_000) else {
        let name = file.file_name().unwrap_or_default().display();
        return all.faults.push(format!(
            "{name} is missing, outside the skill or included in a loop"
        ));
    };
    // These are all the line ends that Python knows, so the installer sees no line that this did not.
    let text = text.replace("\r\n", "\n").replace(
        [
            '\r', '\x0b', '\x0c', '\x1c', '\x1d', '\x1e', '\u{85}', '\u{2028}', '\u{2029}',
        ],
        "\n",
    );
    let lines = text.lines().map(|line| {
        if line.trim_start().starts_with('#') {
            ""
        } else {
            line
        }
    });
    for line in lines
        .collect::<Vec<_>>()
        .join("\n")
        .replace("\\\n", " ")
        .lines()
    {
        let line = line
            .split(" #")
            .next()
            .unwrap_or_default()
            .split("\t#")
            .next()
            .unwrap_or_default()
            .trim();
        let short = line
            .split_at_checked(2)
            .filter(|(flag, _)| flag.starts_with('-') && *flag != "--");
        let (flag, value) = short
            .or_else(|| line.split_once(['=', ' ', '\t']))
            .unwrap_or((line, ""));
        let value = value.trim();
        match flag {
            "" => {}
            "-r" | "--requirement" => add_file(
                all,
                skill,
                &file.with_file_name("").join(value),
                constraints,
                depth + 1,
            ),
            "-c" | "--constraint" => add_file(
                all,
                skill,
                &file.with_file_name("").join(value),
                true,
                depth + 1,
            ),
            "-e" | "--editable" => add_line(all, skill, file, value),
            "-i" | "--index-url" | "--extra-index-url" | "-f" | "--find-links"
                if !value.contains([' ', '\t', '$']) =>
            {
                let path = file.with_file_name("").join(value);
                let value = if path.exists() {
                    file_url(&path)
                } else {
                    value.to_owned()
                };
                all.index_options.push(format!("{flag} {value}"));
            }
            _ if line.starts_with('-') => all.ignored.push(format!("`{line}`")),
            _ if constraints => {
                let mut one = Requirements::default();
                add_line(&mut one, skill, file, line);
                all.constraints.extend(
                    one.lines
                        .into_iter()
                        .filter(|line| !line.direct)
                        .map(|line| line.text),
                );
            }
            _ => add_line(all, skill, file, line),
        }
    }
}

fn file_url(path: &Path) -> String {
    url::Url::from_file_path(real(path))
        .map(String::from)
        .unwrap_or_default()
}

/// Adds one requirement that was found in `file`.
pub(super) fn add_line(all: &mut Requirements, skill: &Path, file: &Path, line: &str) {
    let (options, words): (Vec<&str>, Vec<&str>) = line
        .split_whitespace()
        .partition(|word| word.starts_with('-'));
    let hashes = options.iter().filter(|option| option.starts_with("--hash"));
    if hashes.count() < options.len()
        || line.contains("${")
        || line.contains(char::is_control) && !line.contains('\t')
        || words.is_empty()
    {
        return all.faults.push(format!(
            "the requirement `{line}` has an option or a variable, which is not allowed"
        ));
    }
    let line = line.split_whitespace().collect::<Vec<_>>().join(" ");
    let spec = line.split(" --hash").next().unwrap_or_default();
    let spec = spec.split(';').next().unwrap_or_default().trim();
    let is_archive = [".whl", ".zip", ".gz", ".tgz", ".bz2", ".xz", ".tar"]
        .iter()
        .any(|end| {
            spec.split('[')
                .next()
                .unwrap_or_default()
                .to_lowercase()
                .ends_with(end)
        });
    let direct = spec.contains(['/', '\\', '@', ':']) || spec.starts_with('.') || is_archive;
    let place = if spec.contains("://") && !spec.contains(" @") && !spec.contains("@ ") {
        spec
    } else {
        spec.split_once('@').map_or(spec, |(_, place)| place.trim())
    };
    let builds = direct
        && (place.contains('+') && place.contains("+http")
            || !place
                .split(['#', '?'])
                .next()
                .unwrap_or_default()
                .ends_with(".whl"));
    let (mut text, mut identity) = (line.clone(), line.clone());
    if direct && !place.contains("://") {
        let bare = place
            .trim_start_matches("file:")
            .split('[')
            .next()
            .unwrap_or_default();
        let path = [file.with_file_name("").join(bare), skill.join(bare)]
            .into_iter()
            .find(|path| path.exists());
        let Some(path) = path.filter(|path| real(path).starts_with(real(skill))) else {
            return all.faults.push(format!(
                "the requirement `{line}` is not a file of the skill"
            ));
        };
        text = line.replacen(
            place.split('[').next().unwrap_or_default(),
            &file_url(&path),
            1,
        );
        identity += &crate::system::text::read_start(&path, 64 << 20)
            .map(|bytes| Digest::of(bytes).to_string())
            .unwrap_or_default();
    }
    all.lines.push(Line {
        text,
        identity,
        direct,
        builds,
    });
}

/// Pins the versions and hashes of a `uv.lock`, `pylock.toml` or `poetry.lock`, as constraints.
pub(super) fn add_lock(all: &mut Requirements, text: &str) {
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
    let packages = match toml::from_str::<Lock>(text) {
        Ok(lock) => lock.package,
        Err(error) => {
            return all.faults.push(format!(
                "the Python lockfile is malformed: {}",
                error.message()
            ));
        }
    };
    let plain = |text: &str| {
        text.chars()
            .all(|c| c.is_ascii_alphanumeric() || "._-+!:".contains(c))
    };
    for package in &packages {
        let from_index = package.source.as_ref().is_none_or(|source| {
            source.contains_key("registry")
                || source.get("type").and_then(toml::Value::as_str) == Some("legacy")
        });
        let Some(version) = package
            .version
            .as_ref()
            .filter(|v| from_index && plain(v) && plain(&package.name))
        else {
            continue;
        };
        let markers: Vec<_> = package
            .resolution_markers
            .iter()
            .chain(&package.marker)
            .map(|m| format!("({m})"))
            .collect();
        let forked = packages
            .iter()
            .filter(|other| other.name == package.name)
            .count()
            > 1;
        let marker = markers.join(" or ");
        if package.name.starts_with('-')
            || (forked
                && (marker.is_empty()
                    || marker.contains(['\n', '\r', '$'])
                    || marker.contains(" -")))
        {
            continue;
        }
        let hash = |file: &toml::Table| match file.get("hash") {
            Some(hash) => hash.as_str().map(str::to_owned),
            None => Some(format!(
                "sha256:{}",
                file.get("hashes")?.get("sha256")?.as_str()?
            )),
        };
        let hashes = package
            .wheels
            .iter()
            .chain(&package.sdist)
            .filter_map(hash)
            .filter(|hash| plain(hash));
        let hashes: String = hashes.map(|hash| format!(" --hash={hash}")).collect();
        let marker = if forked {
            format!(" ; {marker}")
        } else {
            String::new()
        };
        all.constraints
            .push(format!("{}=={version}{marker}{hashes}", package.name));
    }
}
