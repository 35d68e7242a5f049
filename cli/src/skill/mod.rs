//! What a skill's files say it is: its name, version and description, with every guess noted.

pub(crate) mod compare;
pub(crate) mod leave_out;
pub(crate) mod lints;
pub(crate) mod packages;
pub(crate) mod python;
pub(crate) mod secrets;

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use skillpkg_index_format::frontmatter::{self, Frontmatter, Quirk};
use skillpkg_index_format::{Name, Version};

/// The files from which a skill is described.
#[derive(Default)]
pub(crate) struct Files<'a> {
    /// The name of its folder or zip.
    pub folder: &'a str,
    pub markdown: Option<&'a [u8]>,
    /// Agent Code's `skill.py`.
    pub python: Option<&'a [u8]>,
    /// `_meta.json`.
    pub meta: Option<&'a [u8]>,
}

/// A skill in a folder on this machine.
#[derive(Clone, Copy)]
pub(crate) struct SkillFolder<'a> {
    pub path: &'a Path,
    /// The name that skillpkg knows it by.
    pub name: &'a str,
    pub skill: &'a Skill,
    /// The names at the top of the folder.
    pub files: &'a [String],
}

#[derive(Clone)]
pub(crate) struct Skill {
    /// `None` if neither the frontmatter nor the folder has a usable one.
    pub name: Option<Name>,
    pub version: Option<Version>,
    pub description: String,
    pub head: Frontmatter,
    /// Why the frontmatter could not be read.
    pub broken: Option<frontmatter::Error>,
    pub notes: Vec<String>,
}

impl Skill {
    pub(crate) fn describe(files: &Files) -> Self {
        let (head, broken) = match files.markdown.map(Frontmatter::parse) {
            Some(Ok(head)) => (head, None),
            other => (Frontmatter::default(), other.and_then(Result::err)),
        };
        // These two are read as the clean file is; only some agents mind them.
        let guessed = |quirk: &&Quirk| !matches!(quirk, Quirk::ByteOrderMark | Quirk::Preamble);
        let mut notes: Vec<String> = head
            .quirks
            .iter()
            .filter(guessed)
            .map(Quirk::to_string)
            .collect();
        notes.extend(broken.iter().map(ToString::to_string));

        // A head that was cut in the middle of a character has no `error_len`.
        let garbled = files
            .markdown
            .filter(|_| broken.is_none())
            .and_then(|bytes| str::from_utf8(bytes).err()?.error_len());
        notes.extend(garbled.map(|_| "the entry file is not valid UTF-8".to_owned()));

        let source = files.python.map(String::from_utf8_lossy);
        let dict = source.and_then(|source| python::assigned(&source, "SKILL"));
        let from_python = |key| Some(dict.as_ref()?.get(key)?.as_str()?.to_owned());
        let declared = head.name.clone().or_else(|| from_python("name"));
        let (stem, suffix) = split_folder(files.folder, declared.as_deref());
        let name = choose_name(declared.as_deref(), stem, &mut notes);

        let meta = files
            .meta
            .map(|bytes| bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes));
        let meta: Option<serde_json::Value> =
            meta.and_then(|json| serde_json::from_slice(json).ok());
        let meta = meta
            .as_ref()
            .and_then(|m| m.get("version").or(m.pointer("/latest/version")));
        let places = [
            ("`version`", head.version.clone()),
            ("`metadata.version`", head.metadata_version.clone()),
            (
                "_meta.json",
                meta.map(|v| v.as_str().map_or_else(|| v.to_string(), str::to_owned)),
            ),
            ("the folder's or zip's name", suffix.map(str::to_owned)),
            ("skill.py", from_python("version")),
        ];
        let version = choose_version(&places, &mut notes);

        let stated = head
            .description
            .clone()
            .filter(|text| !text.trim().is_empty());
        let description = stated
            .or_else(|| from_python("description"))
            .unwrap_or_else(|| {
                let body = files
                    .markdown
                    .filter(|_| broken.is_none())
                    .unwrap_or_default();
                notes.push("there is no description, so the first paragraph stands in".to_owned());
                first_paragraph(&String::from_utf8_lossy(
                    body.get(head.body_offset..).unwrap_or_default(),
                ))
            });
        Self {
            name,
            version,
            description: description.trim().to_owned(),
            head,
            broken,
            notes,
        }
    }
}

/// Splits `pdf-1.2.0`. A lone number, as in `erc-8004`, is part of the name, and so is anything
/// that the frontmatter's name has too.
fn split_folder<'a>(folder: &'a str, declared: Option<&str>) -> (&'a str, Option<&'a str>) {
    static SUFFIX: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"-v?[0-9]+(\.[0-9]+){1,2}([-+][0-9A-Za-z.+-]+)?$").ok());
    let might = folder.contains('.') && declared != Some(folder);
    match might.then(|| SUFFIX.as_ref()?.find(folder)).flatten() {
        Some(found) => (&folder[..found.start()], Some(&found.as_str()[1..])),
        None => (folder, None),
    }
}

fn choose_name(declared: Option<&str>, folder: &str, notes: &mut Vec<String>) -> Option<Name> {
    if let Some(name) = declared.and_then(|name| name.trim().parse().ok()) {
        return Some(name);
    }
    let tidy = |text: &str| {
        let lower = text.to_lowercase();
        let words = lower.split(|c: char| !c.is_alphanumeric() && c != '_');
        words
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join("-")
            .parse()
            .ok()
    };
    let name: Option<Name> = folder
        .parse()
        .ok()
        .or_else(|| tidy(declared?))
        .or_else(|| tidy(folder));
    notes.push(match (declared, &name) {
        (Some(declared), Some(name)) => {
            format!("`{declared}` is no legal name, so `{name}` is used")
        }
        (None, Some(name)) => format!("there is no name, so the folder's, `{name}`, is used"),
        (_, None) => "neither the frontmatter nor the folder has a usable name".to_owned(),
    });
    name
}

fn choose_version(places: &[(&str, Option<String>)], notes: &mut Vec<String>) -> Option<Version> {
    let mut chosen: Option<(&str, Version)> = None;
    for (place, text) in places
        .iter()
        .filter_map(|(place, text)| Some((place, text.as_ref()?)))
    {
        match (Version::lenient(text), &chosen) {
            (Err(_), _) => notes.push(format!("`{text}` in {place} is not a version")),
            (Ok(version), None) => chosen = Some((place, version)),
            (Ok(other), Some((first, version))) if other != *version => {
                notes.push(format!(
                    "{first} says {version}, which is used, but {place} says {other}"
                ));
            }
            (Ok(_), Some(_)) => {}
        }
    }
    chosen.map(|(_, version)| version)
}

/// The first paragraph that is no heading, or failing that the first heading.
fn first_paragraph(body: &str) -> String {
    let lines = || body.lines().map(str::trim);
    let is_prose = |line: &&str| {
        line.contains(char::is_alphanumeric)
            && !["#", "```", "<!--", "name:"]
                .iter()
                .any(|mark| line.starts_with(mark))
    };
    let paragraph = lines()
        .skip_while(|line| !is_prose(line))
        .take_while(is_prose);
    let paragraph = paragraph.take(20).collect::<Vec<_>>().join(" ");
    let heading = lines()
        .find(|line| line.starts_with('#'))
        .unwrap_or_default();
    let text = if paragraph.is_empty() {
        heading.trim_start_matches(['#', ' '])
    } else {
        &paragraph
    };
    text.trim_start_matches("description:")
        .trim()
        .chars()
        .take(1024)
        .collect()
}
