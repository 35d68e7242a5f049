//! What a file of a skill is, by its path and its first bytes.

use skillpkg_registry::text::is_utf16;

use super::compare::merge::is_binary;
use super::file_set::File;
use super::scripts::{has_script_extension, split};

/// Beside those that [`has_script_extension`] knows.
const OTHER_SOURCES: &str = "applescript awk c cc cpp cs cts dart ex exs fish go groovy ipynb \
    java jl jsx kt lua mk mts nu php pl psm1 pyw r rs scala swift tcl tsx vbs zsh";
const COMPILED: &str = "class dll dylib exe jar node pyc pyd pyz scpt so wasm";
const BUILD_FILES: &str = "dockerfile gemfile justfile makefile rakefile";
/// How a script starts, and a program of Linux or macOS.
const PROGRAM_STARTS: [&[u8]; 3] = [b"#!", b"\x7fELF", b"\xcf\xfa\xed\xfe"];

const DOCUMENTS: &str = "css csv html json markdown md rst svg toml txt xml xsd yaml yml";

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|it| it.eq_ignore_ascii_case(word))
}

fn extension(path: &str) -> Option<&str> {
    Some(split(path).1.rsplit_once('.')?.1)
}

fn has_extension(path: &str, list: &str) -> bool {
    extension(path).is_some_and(|found| is_among(list, found))
}

fn is_source(path: &str) -> bool {
    has_script_extension(&split(path).1.to_lowercase())
        || has_extension(path, OTHER_SOURCES)
        || is_among(BUILD_FILES, split(path).1)
}

pub(super) fn is_code(path: &str, file: &File) -> bool {
    let (folder, name) = split(path);
    let is_among_programs = is_among("scripts bin", split(folder).1) && !name.starts_with('.');
    is_source(path)
        || has_extension(path, COMPILED)
        || PROGRAM_STARTS.iter().any(|start| file.bytes.starts_with(start))
        || (is_among_programs && !has_extension(path, DOCUMENTS))
        // Some repositories mark every file as executable.
        || (file.executable && extension(path).is_none())
}

pub(super) fn is_named_as_text(path: &str) -> bool {
    is_source(path) || has_extension(path, DOCUMENTS)
}

/// Whether it is worth searching. One NUL must not be enough to hide what a document says.
pub(super) fn is_text(path: &str, bytes: &[u8]) -> bool {
    !is_binary(bytes) || is_utf16(bytes) || is_named_as_text(path)
}

pub(crate) fn is_markdown(path: &str) -> bool {
    has_extension(path, "md markdown")
}

pub(super) fn is_requirements_file(path: &str) -> bool {
    path.ends_with(".txt") && split(path).1.contains("requirements")
}

/// Whether a shell or PowerShell runs it.
pub(super) fn is_shell_script(path: &str) -> bool {
    has_extension(path, "bash bat cmd fish ps1 psm1 sh zsh")
}

/// Whether an agent may load it as instructions with frontmatter: as the skill, as one inside it,
/// or as a plugin's command or subagent.
pub(super) fn is_loaded(path: &str) -> bool {
    let is_in_plugin = path.starts_with("agents/") || path.starts_with("commands/");
    is_among("skill.md", split(path).1) || (is_in_plugin && is_markdown(path))
}

/// In a plugin, agents start what these list.
pub(super) fn is_plugin_setting(path: &str) -> bool {
    is_among("hooks.json .mcp.json .lsp.json plugin.json", split(path).1)
}
