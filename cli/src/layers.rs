//! Keeps the library's folders in their order. `docs/architecture.md` says what each is for.

use std::path::Path;

use regex::Regex;

use crate::agents::Agents;

/// A folder may import only from those after it.
const LAYERS: [&str; 10] = [
    "ops",
    "sync",
    "environments",
    "trust",
    "installed",
    "sources",
    "project",
    "agents",
    "skill",
    "system",
];

struct SourceFile {
    /// The module's path from the crate's top.
    module: Vec<String>,
    /// Its text without comments.
    code: String,
}

/// Every file of the library that is in a folder.
fn source_files() -> Vec<SourceFile> {
    let top = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut files = Vec::new();
    for entry in ignore::WalkBuilder::new(&top)
        .standard_filters(false)
        .build()
    {
        let path = entry.unwrap().into_path();
        let inside = path.strip_prefix(&top).unwrap().with_extension("");
        let is_above_all = inside.starts_with("bin") || inside.starts_with("fuzz");
        if !path.is_file() || is_above_all || inside.iter().count() == 1 {
            continue;
        }
        let parts = inside.iter().map(|part| part.to_str().unwrap().to_owned());
        let text = std::fs::read_to_string(&path).unwrap();
        let lines = text
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"));
        files.push(SourceFile {
            module: parts.filter(|part| part != "mod").collect(),
            code: lines.collect::<Vec<_>>().join("\n"),
        });
    }
    assert!(files.len() > LAYERS.len());
    files
}

impl SourceFile {
    /// Each path that starts with `crate` or `super`, from the crate's top. A group in braces is
    /// one path for each name in it.
    fn imports(&self) -> Vec<Vec<String>> {
        let paths = Regex::new(r"\b(crate::|(?:super::)+)((?:\w+::)*)(\w+|\{[^;]*)").unwrap();
        let inner_group = Regex::new(r"::\{[^{}]*\}").unwrap();
        let mut imports = Vec::new();
        for found in paths.captures_iter(&self.code) {
            let (_, [start, middle, end]) = found.extract();
            let kept = match start.matches("super").count() {
                0 => 0,
                steps => self.module.len().saturating_sub(steps),
            };
            let mut names = end.to_owned();
            while inner_group.is_match(&names) {
                names = inner_group.replace_all(&names, "").into_owned();
            }
            for name in names.trim_matches(['{', '}']).split(',') {
                let rest = middle.split("::").chain(name.trim().split("::"));
                let mut import = self.module[..kept].to_vec();
                import.extend(rest.filter(|part| !part.is_empty()).map(str::to_owned));
                imports.push(import);
            }
        }
        imports.retain(|import| !import.is_empty());
        imports
    }
}

/// The imports that go upwards. One of `lib.rs`'s own names counts too, since it hides its folder.
fn upward_imports(file: &SourceFile) -> Vec<Vec<String>> {
    let rank = |folder: &str| LAYERS.iter().position(|layer| *layer == folder);
    let own = rank(&file.module[0]).expect("each folder has its place in LAYERS");
    let mut imports = file.imports();
    imports.retain(|import| rank(&import[0]).is_none_or(|other| other < own));
    imports
}

#[test]
fn a_folder_imports_only_from_those_below_it() {
    for file in source_files() {
        let upward = upward_imports(&file);
        assert!(upward.is_empty(), "{:?} imports {upward:?}", file.module);
    }
}

#[test]
fn each_way_to_import_from_above_is_seen() {
    for (code, is_upward) in [
        ("use crate::sync::plan;", true),
        ("use crate::{system::Result,\n ops};", true),
        ("super::super::ops::list()", true),
        ("use crate::{system::{Result, Code}, ops};", true),
        ("use crate::Context;", true),
        ("use crate::{system::{Result, Code}, skill};", false),
        ("use super::verdict::judge;", false),
    ] {
        let file = SourceFile {
            module: vec!["trust".to_owned(), "copies".to_owned()],
            code: code.to_owned(),
        };
        assert_eq!(!upward_imports(&file).is_empty(), is_upward, "{code}");
    }
}

#[test]
fn no_operation_imports_another() {
    let files = source_files();
    let in_ops = || files.iter().filter(|file| file.module[0] == "ops");
    let mut operations: Vec<&String> = in_ops().filter_map(|file| file.module.get(1)).collect();
    operations.retain(|name| *name != "errors");
    for file in in_ops().filter(|file| file.module.len() > 1) {
        for import in file.imports() {
            if let [folder, name, ..] = &import[..]
                && folder == "ops"
                && operations.contains(&name)
            {
                assert_eq!(
                    *name, file.module[1],
                    "{:?} imports {import:?}",
                    file.module
                );
            }
        }
    }
}

/// The agents' table says where each agent keeps its files on each system, and may name them.
#[test]
fn no_code_outside_platform_asks_which_system_it_is_on() {
    let asks =
        Regex::new(r"cfg(!|_attr)?\(.*\b(unix|windows|target_)|::os::|consts::OS|\bSYSTEM\b");
    let asks = asks.unwrap();
    let top = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let mut sources = ignore::WalkBuilder::new(top.join("cli/src"));
    sources
        .add(top.join("registry/src"))
        .add(top.join("index-format/src"));
    let allowed = [
        "registry/src/platform",
        "cli/src/agents/folders.rs",
        "cli/src/layers.rs",
    ];
    for entry in sources.standard_filters(false).build() {
        let path = entry.unwrap().into_path();
        if path.is_file() && !allowed.iter().any(|it| path.starts_with(top.join(it))) {
            let text = std::fs::read_to_string(&path).unwrap();
            let (code, _tests) = text.split_once("mod tests {").unwrap_or((&text, ""));
            assert!(!asks.is_match(code), "{}", path.display());
        }
    }
}

#[test]
fn no_code_outside_agents_goes_by_an_agents_id() {
    let agents = Agents::new(&[]);
    for file in source_files() {
        for agent in agents.all() {
            let is_named = file.code.contains(&format!("\"{}\"", agent.id));
            let is_allowed = file.module[0] == "agents";
            assert!(
                is_allowed || !is_named,
                "{:?} names {}",
                file.module,
                agent.id
            );
        }
    }
}
