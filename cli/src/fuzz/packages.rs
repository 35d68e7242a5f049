//! The files in which a skill declares packages, and package locks.

use std::path::Path;

use super::{Scratch, Target, texts};
use crate::skill::packages::{Added, Declared, PackageLock, PythonNeed, ScriptBlocks};

pub(super) const TARGET: Target = Target {
    name: "packages",
    seeds,
    run,
};

/// The input is read as each of these skills, in which every file holds it.
const SKILLS: [&[&str]; 4] = [
    &["requirements.txt", "uv.lock"],
    &["pyproject.toml", "a.py"],
    &["pylock.toml"],
    &["package.json", "package-lock.json"],
];

const UV_LOCK: &str = r#"[[package]]
name = "a"
version = "1.0"
source = { registry = "u" }
resolution-markers = ["os_name == 'nt'"]
wheels = [{ hash = "sha256:aa" }]
[[package]]
name = "a"
version = "2.0"
markers = { main = "os_name != 'nt'" }
"#;

const PYLOCK: &str = r#"[[packages]]
name = "a"
marker = "os_name == 'nt'"
vcs = { type = "git", url = "https://h.example/a", commit-id = "1", subdirectory = "s" }
[[packages]]
name = "b"
archive = { path = "b-1-py3-none-any.whl", hashes = { sha256 = "aa" } }
"#;

fn seeds() -> Vec<Vec<u8>> {
    texts(&[
        "# c\na[x]==1 \\\n --hash=sha256:aa # c\n-r more.txt\n-c more.txt\n-e .\n--pre\n",
        "-i https://h.example\n./b-1-py3-none-any.whl[x]\ngit+https://h.example/c@v#egg=c\n",
        "[project]\nrequires-python = '>=3.9'\ndependencies = ['a[x]>=1']\n[tool.uv]\nsources = {}\n",
        "#!/bin/python\n# /// script\n# dependencies = [\n#   'a',\n# ]\n#\n# ///\n",
        r#"{"dependencies": {"a": "^1", "b": "file:more.txt"}, "overrides": {"a": "2"},
            "packages": {"": {"version": "1"}, "node_modules/a": {"version": "1.0.0"}}}"#,
        "# input: 00\n# python: >=3.10\na==1 --hash=sha256:aa\n",
        UV_LOCK,
        PYLOCK,
    ])
}

fn run(input: &[u8]) -> bool {
    let scratch = Scratch::new();
    scratch.write("more.txt", b"more>=1\n");
    scratch.write("b-1-py3-none-any.whl", b"wheel");
    let mut added = Added::default();
    added.python.push("a>=2".parse().unwrap());
    added.node.push("a@2".parse().unwrap());

    let mut has_packages = false;
    for files in SKILLS {
        for file in files {
            scratch.write(file, input);
        }
        let files: Vec<String> = files.iter().map(|file| (*file).to_owned()).collect();
        let read =
            |added: &Added| Declared::read(scratch.path(), &files, &ScriptBlocks::new(), added);
        let (own, changed) = (read(&Added::default()), read(&added));
        for need in own.python.iter().chain(&changed.python) {
            assert_names_only_packages(need);
            has_packages |= !need.requirements.constraints.is_empty();
        }
        has_packages |= own
            .python
            .iter()
            .any(|it| !it.requirements.lines.is_empty());
        has_packages |= own.node.iter().any(|it| it.package.is_object());
        if files[0] == "package.json" {
            package_lock(scratch.path(), &changed, &String::from_utf8_lossy(input));
        }
    }
    has_packages
}

/// Nothing that the installer is handed may be an option, or break into two lines.
fn assert_names_only_packages(need: &PythonNeed) {
    let lines = need.requirements.lines.iter().map(|line| &line.text);
    for line in lines.chain(&need.requirements.constraints) {
        assert!(
            !line.contains(|c: char| c.is_control() && c != '\t'),
            "{line:?}"
        );
        assert!(!line.contains(['\u{2028}', '\u{2029}']), "{line:?}");
        assert!(!line.contains("${"), "{line:?}");
        for word in line.split_whitespace() {
            assert!(
                !word.starts_with('-') || word.starts_with("--hash"),
                "{line:?}"
            );
        }
    }
}

/// Reads `text` as each file of a lock, and as each side of a conflict in one.
fn package_lock(skill: &Path, declared: &Declared, text: &str) {
    let mut lock = PackageLock::default();
    for file in ["requirements.txt", "package.json", "package-lock.json"] {
        lock.files.insert(file.to_owned(), text.to_owned());
        let sides = [text.to_owned(), "{}".to_owned()];
        lock.conflicts.insert(file.to_owned(), sides);
    }
    lock.versions();
    // No input can know the digest that would make it up to date.
    assert!(lock.current_part(skill, declared).files.is_empty());
    for need in &declared.python {
        lock.set_python(need, "3.10", text);
        if let Some(pinned) = lock.pin_python(skill, need) {
            assert_names_only_packages(&pinned);
            assert!(pinned.requirements.without_hash().is_empty());
        }
    }
    for need in &declared.node {
        if let Ok(Some(pins)) = lock.node_pins(need) {
            lock.set_node(need, &pins);
        }
    }
}
