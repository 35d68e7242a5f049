//! Which of a skill's files are its scripts: the code that an agent runs, as opposed to tests and
//! to samples that are meant for the user's own project.

use std::io;
use std::path::Path;

use skillpkg_index_format::limits;

use super::leave_out::{VENV_MARKER, by_name};
use crate::system::text::{decode, read_start};

/// How much of a script is read for its `#!` line. Linux reads 256 bytes, and macOS 512.
const SHEBANG_BYTES: u64 = 4096;

/// Code in a folder of one of these names is not the skill's to run.
const SAMPLE_FOLDERS: [&str; 20] = [
    "__tests__",
    "assets",
    "boilerplate",
    "demo",
    "demos",
    "docs",
    "evals",
    "example",
    "examples",
    "fixtures",
    "reference",
    "references",
    "samples",
    "snippets",
    "template",
    "templates",
    "test",
    "testdata",
    "tests",
    "vendor",
];

const SCRIPT_EXTENSIONS: [&str; 11] = [
    "py", "js", "mjs", "cjs", "ts", "sh", "bash", "ps1", "rb", "bat", "cmd",
];

/// Only in these is a file with no extension taken for a script.
const PROGRAM_FOLDERS: [&str; 2] = ["scripts", "bin"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Language {
    Python,
    /// JavaScript or TypeScript.
    Node,
    Shell,
}

pub(crate) struct Script {
    /// Its path in the skill, with `/`.
    pub path: String,
    pub language: Language,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Samples {
    Skip,
    Include,
}

/// A skill's files, without its tests and samples.
pub(crate) struct Listing {
    /// Sorted.
    pub files: Vec<String>,
    pub scripts: Vec<Script>,
    pub unreadable: Vec<Unreadable>,
}

/// A folder or file that may hide a script.
pub(crate) struct Unreadable {
    pub path: String,
    pub error: io::Error,
}

impl Listing {
    /// `top` are the names at the top of the skill in `skill`.
    pub(crate) fn of(skill: &Path, top: &[String]) -> Self {
        let (files, mut unreadable) = walk(skill, top, Samples::Skip);
        let mut scripts = Vec::new();
        for path in &files {
            let language = match language_of(skill, path) {
                Ok(Some(language)) => language,
                Ok(None) => continue,
                Err(error) => {
                    unreadable.push(Unreadable {
                        path: path.clone(),
                        error,
                    });
                    continue;
                }
            };
            if language != Language::Node || !is_in_other_package(path, &files) {
                let path = path.clone();
                scripts.push(Script { path, language });
            }
        }
        Self {
            files,
            scripts,
            unreadable,
        }
    }
}

/// The path of each file that the author wrote, samples and tests included.
pub(crate) fn all_files(skill: &Path, top: &[String]) -> Vec<String> {
    let (files, _unreadable) = walk(skill, top, Samples::Include);
    files
}

/// The sorted paths of the files, and the folders that could not be read. A link to a folder is
/// followed only at the top.
///
/// Every command looks for scripts, so that search stops once it has more files than a published
/// skill may, and its caller says so.
fn walk(skill: &Path, top: &[String], samples: Samples) -> (Vec<String>, Vec<Unreadable>) {
    let is_wanted = |name: &str| {
        let is_sample = SAMPLE_FOLDERS
            .iter()
            .any(|it| name.eq_ignore_ascii_case(it));
        !name.starts_with('.')
            && by_name(name, true).is_none()
            && (samples == Samples::Include || !is_sample)
    };
    let mut files = Vec::new();
    let mut folders = Vec::new();
    for name in top.iter().filter(|name| is_wanted(name)) {
        let is_document = name.ends_with(".md") || name.ends_with(".txt");
        if !is_document && skill.join(name).is_dir() {
            folders.push(name.clone());
        } else {
            files.push(name.clone());
        }
    }
    let mut unreadable = Vec::new();
    while let Some(folder) = folders.pop()
        && (samples == Samples::Include || files.len() <= limits::FILES)
    {
        let entries: Vec<_> =
            match std::fs::read_dir(skill.join(&folder)).and_then(Iterator::collect) {
                Ok(entries) => entries,
                Err(error) => {
                    unreadable.push(Unreadable {
                        path: folder,
                        error,
                    });
                    continue;
                }
            };
        if entries.iter().any(|entry| entry.file_name() == VENV_MARKER) {
            continue;
        }
        for entry in entries {
            let name = entry.file_name();
            let Some(name) = name.to_str().filter(|name| is_wanted(name)) else {
                continue;
            };
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push(format!("{folder}/{name}"));
            } else {
                files.push(format!("{folder}/{name}"));
            }
        }
    }
    files.sort();
    (files, unreadable)
}

/// The folder and the name of a path in a skill. The top folder is empty.
pub(crate) fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// The folders that hold a path, from its own up to the skill's top.
pub(crate) fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    let above = path.rmatch_indices('/').map(|(end, _)| &path[..end]);
    above.chain([""])
}

/// Whether it is named as a script of any language is.
pub(crate) fn has_script_extension(name: &str) -> bool {
    name.rsplit_once('.')
        .is_some_and(|(_, extension)| SCRIPT_EXTENSIONS.contains(&extension))
}

/// The language that a file's name shows.
pub(crate) fn language_by_name(path: &str) -> Option<Language> {
    match split(path).1.rsplit_once('.')?.1 {
        "py" => Some(Language::Python),
        "js" | "mjs" | "cjs" | "ts" | "mts" | "cts" => Some(Language::Node),
        "sh" | "bash" => Some(Language::Shell),
        _ => None,
    }
}

fn language_of(skill: &Path, path: &str) -> io::Result<Option<Language>> {
    let (folder, name) = split(path);
    let marks_of_no_script = [".test.", ".spec.", ".d.", ".config.", ".min."];
    if marks_of_no_script.iter().any(|mark| name.contains(mark)) {
        return Ok(None);
    }
    if name.contains('.') || !PROGRAM_FOLDERS.contains(&folder) {
        return Ok(language_by_name(name));
    }
    let file = skill.join(path);
    if !file.is_file() {
        return Ok(None);
    }
    let Some(shebang) = Shebang::parse(&read_start(&file, SHEBANG_BYTES)?) else {
        return Ok(None);
    };
    Ok(match shebang.program.as_str() {
        program if program.starts_with("python") || program == "uv" => Some(Language::Python),
        "node" | "tsx" => Some(Language::Node),
        "sh" | "bash" => Some(Language::Shell),
        _ => None,
    })
}

/// Whether a file belongs to a `package.json` that is deeper than those that are set up.
fn is_in_other_package(path: &str, sorted_files: &[String]) -> bool {
    let mut folders = folders_above(path).filter(|folder| !["", "scripts"].contains(folder));
    folders.any(|folder| {
        let package = format!("{folder}/package.json");
        sorted_files.binary_search(&package).is_ok()
    })
}

/// A `#!` line.
pub(crate) struct Shebang {
    /// The program's name, without `env` or a folder.
    pub program: String,
    pub flags: Vec<String>,
}

impl Shebang {
    /// A file that cannot be read has none. Starting it says why.
    pub(crate) fn of(file: &Path) -> Option<Self> {
        Self::parse(&read_start(file, SHEBANG_BYTES).ok()?)
    }

    fn parse(start: &[u8]) -> Option<Self> {
        let start = decode(start);
        let line = start.strip_prefix("#!")?.lines().next()?;
        let mut words = line
            .split_whitespace()
            .skip_while(|word| word.ends_with("/env") || *word == "-S");
        Some(Self {
            program: split(words.next()?).1.to_owned(),
            flags: words.map(str::to_owned).collect(),
        })
    }
}
