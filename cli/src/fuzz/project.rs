//! The manifest with each edit to it, and the lockfile with or without a merge conflict.

use std::path::Path;

use skillpkg_index_format::Name;

use super::{Scratch, Target, texts};
use crate::project::lockfile::Lockfile;
use crate::project::manifest::{Manifest, PatchPath, RegistryEntry, Requirement, Source};
use crate::skill::packages::Added;
use crate::system::Result;

pub(super) const TARGET: Target = Target {
    name: "project",
    seeds,
    run,
};

const MANIFEST: &str = r#"agents = ["x"]
roots = ["a", { path = "b", layout = "plain" }]

# The team's.
[[registry]]
name = "team"
url = "../r"
minimum-age = "3d"

[skills]
# First.
a = "^1" # Why.
b_c = { git = "o/r", ref = "v1", python = ["x>=1"] }
d.node = ["y@2"]
f = { version = "1", skill = "a", patch = "./p/f.diff", agents = ["x"], enabled = false }

[skills.e]
version = "1"
registry = "team"
"#;

const INLINE_MANIFEST: &str = r#"skills = { a = { dir = "a", bins = ["x"], patch = "a.patch" }, b = {} }
gitignore = true
registry = [{ name = "r", url = "u" }]
mirrors.pypi = "u"
[[agent]]
id = "mine"
project = ".mine"
"#;

fn seeds() -> Vec<Vec<u8>> {
    let digest = "0".repeat(64);
    let pin = |version: &str, from: &str| {
        format!("[[skill]]\nname = \"a\"\nversion = \"{version}\"\ntree = \"{digest}\"\n{from}\n")
    };
    let release = pin(
        "1.0.0",
        &format!("registry = \"r\"\nsha256 = \"{digest}\"\nsize = 1\npackage-lock = true"),
    );
    let git = pin(
        "2.0.0",
        &format!("git = \"u\"\ncommit = \"{digest}\"\ndependencies = {{ b = \"^1\" }}"),
    );
    let changed = format!("skill = 'A b'\npatch-sha256 = '{digest}'\ninstalled-tree = '{digest}'");
    texts(&[
        MANIFEST,
        INLINE_MANIFEST,
        &format!("version = 2\nlater = [1, 2026-01-02]\n{release}note.x = 'y'\n"),
        &format!("version = 2\n{git}bundle = true\n{changed}\n"),
        &format!("version = 1\n<<<<<<< a\n{release}||||||| b\n=======\n{git}>>>>>>> c\n"),
    ])
}

fn run(input: &[u8]) -> bool {
    let scratch = Scratch::new();
    let is_manifest = manifest(&scratch.write("skillpkg.toml", input));
    let is_lockfile = lockfile(&scratch, input);
    is_manifest || is_lockfile
}

type Edit = fn(&mut Manifest, &Name) -> Result<()>;

/// Each is made to the manifest as it was read, and is about its first skill.
const EDITS: [Edit; 10] = [
    |manifest, name| {
        let (range, registry) = ("^9".parse().unwrap(), None);
        manifest.set_skills(&[(name.clone(), Requirement::Release { range, registry })])
    },
    |manifest, name| {
        let location = "a \"b\"".to_owned();
        let source = Requirement::Source(Source::Dir { location });
        manifest.set_skills(&[(name.clone(), source.clone()), (new_name(), source)])
    },
    |manifest, name| {
        let mut added = Added::default();
        added.python.push("x>=1".parse().unwrap());
        manifest.add_packages(name, &added)
    },
    |manifest, name| {
        if !manifest.has_extras(name) || manifest.settings.aliases.contains_key(name) {
            return Ok(());
        }
        manifest.keep_only_extras(name)
    },
    |manifest, name| manifest.set_patch(name, &PatchPath::default_for(name)),
    |manifest, name| manifest.remove_patch(name),
    |manifest, name| manifest.remove_skills(&[name]),
    |manifest, _| manifest.add_agent("new"),
    |manifest, _| {
        if manifest.registries.iter().any(|entry| entry.name == "new") {
            return Ok(());
        }
        manifest.add_registry(RegistryEntry::new("new", "u"))
    },
    |manifest, _| {
        if manifest.registries.is_empty() {
            return Ok(());
        }
        manifest.remove_registry(0)
    },
];

fn new_name() -> Name {
    "new".parse().unwrap()
}

/// An edit may be refused. If it is not, the file must then say what the command went on with.
fn manifest(path: &Path) -> bool {
    let Ok(original) = Manifest::load(path) else {
        return false;
    };
    let name = original.skills.keys().next().cloned();
    let name = name.unwrap_or_else(new_name);
    let bytes = std::fs::read(path).unwrap();
    for edit in EDITS {
        let mut edited = original.clone();
        if edit(&mut edited, &name).is_err() {
            continue;
        }
        edited.save().unwrap();
        let saved = Manifest::load(path).unwrap();
        assert_eq!(saved.skills, edited.skills);
        assert_eq!(saved.added, edited.added);
        assert_eq!(saved.settings, edited.settings);
        assert_eq!(saved.agents, edited.agents);
        assert_eq!(registry_names(&saved), registry_names(&edited));
        std::fs::write(path, &bytes).unwrap();
    }
    true
}

fn registry_names(manifest: &Manifest) -> Vec<&String> {
    manifest.registries.iter().map(|it| &it.name).collect()
}

/// What is written of a lockfile that could be read has the same pins.
fn lockfile(scratch: &Scratch, input: &[u8]) -> bool {
    let path = scratch.write("skillpkg.lock", input);
    let plain = Lockfile::load(&path);
    let Ok((merged, others)) = Lockfile::load_conflicted(&path) else {
        return plain.is_ok();
    };
    for (name, other) in &others {
        assert!(merged.pins[name].version >= other.version);
    }
    // A package lock for each skill is a change, unless the file had just those.
    let package_locks = merged.pins.keys().cloned().collect();
    let manifest = Manifest::load(&scratch.path().join("none.toml")).unwrap();
    let pending = merged.prepare(&merged.pins, &manifest, package_locks);
    if let Some(pending) = pending.unwrap() {
        pending.commit().unwrap();
        assert_eq!(Lockfile::load(&path).unwrap().pins, merged.pins);
    }
    true
}
