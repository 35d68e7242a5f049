//! What a skill's files say it is: its name, version and description, with every guess noted.

pub(crate) mod alias;
pub(crate) mod changelog;
pub(crate) mod compare;
mod errors;
pub(crate) mod file_set;
pub(crate) mod hidden;
pub(crate) mod imports;
pub(crate) mod inventory;
pub(crate) mod invisible;
mod kinds;
pub(crate) mod leave_out;
pub(crate) mod license;
mod lines;
pub(crate) mod lints;
mod notes;
pub(crate) mod packages;
pub(crate) mod patch;
pub(crate) mod python;
pub(crate) mod references;
pub(crate) mod scripts;
pub(crate) mod secrets;
mod variables;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use skillpkg_index_format::archive::entry_file;
use skillpkg_index_format::frontmatter::{self, Frontmatter, Quirk};
use skillpkg_index_format::{Name, Version};

pub(crate) use notes::SkillNote;

use self::notes::{StatedVersion, VersionPlace};
use crate::system::text::{MAX_BYTES, decode};

/// How much of each of [`Files`] to read. The last byte shows that a file is over the limit.
pub(crate) const READ_BYTES: u64 = MAX_BYTES + 1;

/// How much of a first paragraph stands in for a description.
const PARAGRAPH_LINES: usize = 20;
const PARAGRAPH_CHARACTERS: usize = 1024;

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

impl<'a> SkillFolder<'a> {
    /// The name of its `SKILL.md`, however that is spelled. A skill of Agent Code's may have none.
    fn markdown_entry(self) -> Option<&'a str> {
        entry_file(self.files.iter().map(String::as_str)).filter(|it| *it != "skill.py")
    }
}

/// The names at the top of a skill that has these files, sorted.
fn top_names<'a>(paths: impl Iterator<Item = &'a str>) -> Vec<String> {
    let names: BTreeSet<&str> = paths.filter_map(|path| path.split('/').next()).collect();
    names.into_iter().map(str::to_owned).collect()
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
    pub notes: Vec<SkillNote>,
}

impl Skill {
    pub(crate) fn describe(files: &Files) -> Self {
        let mut notes = Vec::new();
        let (head, broken, body) = match files.markdown.map(|it| (it, Frontmatter::parse(it))) {
            Some((bytes, Ok(head))) => {
                note_guesses(bytes, &head, &mut notes);
                let body = bytes.get(head.body_offset..).unwrap_or_default();
                (head, None, body)
            }
            Some((_, Err(error))) => {
                notes.push(SkillNote::Broken(error.clone()));
                (Frontmatter::default(), Some(error), &[][..])
            }
            None => (Frontmatter::default(), None, &[][..]),
        };
        let python = files
            .python
            .map(|it| within_limit("skill.py", it, &mut notes));
        let meta = files
            .meta
            .map(|it| within_limit("_meta.json", it, &mut notes));
        let dict = python.and_then(|source| python::assigned(&decode(source), "SKILL"));
        let from_python = |key| Some(dict.as_ref()?.get(key)?.as_str()?.to_owned());

        let declared = head.name.clone().or_else(|| from_python("name"));
        let (stem, suffix) = split_folder(files.folder, declared.as_deref());
        let name = choose_name(declared.as_deref(), stem, &mut notes);

        let places = [
            (VersionPlace::Frontmatter, head.version.clone()),
            (VersionPlace::Metadata, head.metadata_version.clone()),
            (VersionPlace::MetaJson, meta.and_then(meta_version)),
            (VersionPlace::FolderName, suffix.map(str::to_owned)),
            (VersionPlace::Python, from_python("version")),
        ];
        let version = choose_version(places, &mut notes);

        let stated = head.description.clone();
        let stated = stated.filter(|text| !text.trim().is_empty());
        let description = match stated.or_else(|| from_python("description")) {
            Some(description) => description,
            None => {
                notes.push(SkillNote::NoDescription);
                first_paragraph(&decode(body))
            }
        };
        Self {
            name,
            version,
            description: description.trim().to_owned(),
            head,
            broken,
            notes,
        }
    }

    /// Whether it has this name, which may be one that is not valid.
    pub(crate) fn is_named(&self, name: &str) -> bool {
        match name.parse::<Name>() {
            Ok(name) => self.name == Some(name),
            Err(_) => self.head.name.as_deref().map(str::trim) == Some(name),
        }
    }

    /// The fault in its frontmatter that keeps it from being packed, if it has one.
    pub(crate) fn frontmatter_error(&self) -> Option<&frontmatter::Error> {
        let in_dependencies = self.head.dependencies.as_ref().err();
        self.broken.as_ref().or(in_dependencies)
    }
}

/// All of a file, or only its head and a note if it is over the limit.
fn within_limit<'a>(file: &'static str, bytes: &'a [u8], notes: &mut Vec<SkillNote>) -> &'a [u8] {
    if bytes.len() as u64 <= MAX_BYTES {
        return bytes;
    }
    notes.push(SkillNote::TooLarge { file });
    &bytes[..frontmatter::HEAD_BYTES as usize]
}

fn note_guesses(markdown: &[u8], head: &Frontmatter, notes: &mut Vec<SkillNote>) {
    for quirk in &head.quirks {
        // These two are read as the clean file is. Only some agents mind them.
        if !matches!(quirk, Quirk::ByteOrderMark | Quirk::Preamble) {
            notes.push(SkillNote::Quirk(*quirk));
        }
    }
    // Only the file's start was read. A character that is cut off there has no `error_len`.
    if str::from_utf8(markdown).is_err_and(|error| error.error_len().is_some()) {
        notes.push(SkillNote::NotUtf8);
    }
}

fn meta_version(meta_json: &[u8]) -> Option<String> {
    let meta: serde_json::Value = serde_json::from_str(&decode(meta_json)).ok()?;
    match meta.get("version").or(meta.pointer("/latest/version"))? {
        serde_json::Value::String(text) => Some(text.clone()),
        other => Some(other.to_string()),
    }
}

/// Splits `pdf-1.2.0`. A lone number, as in `erc-8004`, is part of the name, and so is anything
/// that the frontmatter's name has too.
fn split_folder<'a>(folder: &'a str, declared: Option<&str>) -> (&'a str, Option<&'a str>) {
    static SUFFIX: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"-v?[0-9]+(\.[0-9]+){1,2}([-+][0-9A-Za-z.+-]+)?$")
            .expect("the pattern is a constant")
    });
    if folder.contains('.')
        && declared != Some(folder)
        && let Some(found) = SUFFIX.find(folder)
    {
        return (&folder[..found.start()], Some(&found.as_str()[1..]));
    }
    (folder, None)
}

/// The first that is valid of: the declared name, the folder's, and each of them made into a name.
fn choose_name(declared: Option<&str>, folder: &str, notes: &mut Vec<SkillNote>) -> Option<Name> {
    if let Some(name) = declared.and_then(|name| name.trim().parse().ok()) {
        return Some(name);
    }
    let name = (folder.parse().ok())
        .or_else(|| declared.and_then(name_from_words))
        .or_else(|| name_from_words(folder));
    notes.push(match (declared, name.clone()) {
        (Some(declared), Some(used)) => SkillNote::InvalidName {
            declared: declared.to_owned(),
            used,
        },
        (None, Some(used)) => SkillNote::NoName { used },
        (_, None) => SkillNote::NoUsableName,
    });
    name
}

/// `pdf-tools` for "PDF Tools".
fn name_from_words(text: &str) -> Option<Name> {
    let lower = text.to_lowercase();
    let words = lower.split(|c: char| !c.is_alphanumeric() && c != '_');
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    words.join("-").parse().ok()
}

/// The first valid version. Each other place that says something else gets a note.
fn choose_version(
    places: impl IntoIterator<Item = (VersionPlace, Option<String>)>,
    notes: &mut Vec<SkillNote>,
) -> Option<Version> {
    let mut chosen: Option<StatedVersion> = None;
    for (place, text) in places {
        let Some(text) = text else { continue };
        let Ok(version) = Version::lenient(&text) else {
            notes.push(SkillNote::InvalidVersion { place, text });
            continue;
        };
        let stated = StatedVersion { place, version };
        match &chosen {
            None => chosen = Some(stated),
            Some(used) if used.version == stated.version => {}
            Some(used) => notes.push(SkillNote::VersionsDiffer {
                used: used.clone(),
                other: stated,
            }),
        }
    }
    chosen.map(|stated| stated.version)
}

/// The first paragraph that is no heading, or failing that the first heading.
fn first_paragraph(body: &str) -> String {
    let lines = || body.lines().map(str::trim);
    let paragraph: Vec<&str> = lines()
        .skip_while(|line| !is_prose(line))
        .take_while(|line| is_prose(line))
        .take(PARAGRAPH_LINES)
        .collect();
    let mut text = paragraph.join(" ");
    if text.is_empty()
        && let Some(heading) = lines().find(|line| line.starts_with('#'))
    {
        text = heading.trim_start_matches(['#', ' ']).to_owned();
    }
    let text = text.trim_start_matches("description:").trim();
    text.chars().take(PARAGRAPH_CHARACTERS).collect()
}

fn is_prose(line: &str) -> bool {
    let marks = ["#", "```", "<!--", "name:"];
    line.contains(char::is_alphanumeric) && !marks.iter().any(|mark| line.starts_with(mark))
}
