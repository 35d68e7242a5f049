//! Users' environments are recorded under these digests. If one changes, every environment of
//! that kind is built again, so the values here are never updated. The faults' are the exception:
//! nothing is built from them, so they may be reworded.

use super::{Added, Declared};

const SCRIPT: &str =
    "# /// script\n# requires-python = \">=3.9\"\n# dependencies = [\"rich\"]\n# ///\n";
const PYPROJECT: &str =
    "[project]\nrequires-python = \">=3.10\"\ndependencies = [\"httpx>=0.27\"]\n";
const PACKAGE_JSON: &str = r#"{"version": "1.0.0", "dependencies": {"b": "^2", "a": "file:a.tgz"},
    "peerDependencies": {}, "overrides": {"c": "3"}}"#;

const UV_LOCK: &str = r#"
[[package]]
name = "httpx"
version = "0.27.0"
source = { registry = "https://index.example/simple" }
sdist = { hash = "sha256:cc" }
wheels = [{ hash = "sha256:aa" }, { hash = "sha256:bb" }]

[[package]]
name = "numpy"
version = "1.26.0"
resolution-markers = ["python_version < '3.11'", "os_name == 'nt'"]

[[package]]
name = "numpy"
version = "2.0.0"

[[package]]
name = "own"
version = "0.1.0"
source = { virtual = "." }
"#;

const PYLOCK: &str = r#"
[[packages]]
name = "httpx"
version = "0.27.0"
marker = "os_name == 'posix'"
wheels = [{ hashes = { sha256 = "aa" } }]
"#;

const POETRY_LOCK: &str = r#"
[[package]]
name = "httpx"
version = "0.27.0"
files = [{ hash = "sha256:dd" }]
source = { type = "legacy" }
"#;

/// `expected` is the start of the digest that the first release gives.
#[track_caller]
fn assert_digest(files: &[(&str, &str)], expected: &str) {
    let skill = tempfile::tempdir().unwrap();
    let mut top = Vec::new();
    for (name, text) in files {
        let path = skill.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
        top.push(name.split('/').next().unwrap().to_owned());
    }
    top.sort();
    top.dedup();
    let digest = Declared::read(
        skill.path(),
        &top,
        &super::ScriptBlocks::new(),
        &Added::default(),
    )
    .digest();
    assert_eq!(&digest[..16], expected);
}

#[test]
fn the_digest_of_requirements_files_is_stable() {
    let requirements = "\u{feff}# about\r\npypdf >= 5  # why\r\npillow==10 \\\n  --hash=sha256:aa\n\
                        -r more.txt\n-c limits.txt\n-i https://index.example\n--pre\n\
                        -e ./own\nown @ file:own-1-py3-none-any.whl\n\
                        far @ https://files.example/far.whl ; os_name == 'nt'\n";
    let files = [
        ("requirements.txt", requirements),
        ("more.txt", "six\x0cattrs"),
        ("limits.txt", "six<2\nfar @ https://files.example/far.whl\n"),
        ("own/setup.py", ""),
        ("own-1-py3-none-any.whl", "wheel"),
        ("scripts/requirements.txt", "lxml\n"),
    ];
    assert_digest(&files, "79396030d2c84c98");
}

#[test]
fn the_digest_of_a_project_and_its_lockfile_is_stable() {
    let project = ("pyproject.toml", PYPROJECT);
    assert_digest(
        &[project, ("scripts/pyproject.toml", PYPROJECT)],
        "074c27a03f9fd325",
    );
    assert_digest(
        &[project, ("uv.lock", UV_LOCK), ("poetry.lock", POETRY_LOCK)],
        "9355814c07fd37a4",
    );
    assert_digest(&[project, ("pylock.toml", PYLOCK)], "1c636a0251b4d9c0");
    assert_digest(&[project, ("poetry.lock", POETRY_LOCK)], "18c26ccf463ae1c8");
}

#[test]
fn the_digest_of_scripts_is_stable() {
    let files = [
        ("a.py", SCRIPT),
        ("scripts/same", SCRIPT),
        ("scripts/locked.py", SCRIPT),
        ("scripts/locked.py.lock", UV_LOCK),
        ("scripts/plain.py", "print()"),
        ("requirements.txt", "six"),
    ];
    assert_digest(&files, "bc691add140dde89");
}

#[test]
fn the_digest_of_each_fault_is_stable() {
    let requirements = "-r missing.txt\nsix --no-binary\n${NAME}\n./missing.whl\n";
    assert_digest(&[("requirements.txt", requirements)], "75d7bcd412cb37c0");
    assert_digest(
        &[("pyproject.toml", "[project]\ndynamic = [\"dependencies\"]")],
        "5f15eb77d5350c4c",
    );
    assert_digest(
        &[
            ("pyproject.toml", "project = 1"),
            ("uv.lock", "package = 1"),
        ],
        "4ea755913b3f214f",
    );
}

#[test]
fn the_digest_of_node_packages_is_stable() {
    let lock =
        r#"{"version": "1.0.0", "packages": {"": {"version": "1.0.0", "name": "x"}, "b": {}}}"#;
    let files = [
        ("package.json", PACKAGE_JSON),
        ("package-lock.json", lock),
        ("a.tgz", "tar"),
    ];
    assert_digest(&files, "9459a54495bb4921");
    assert_digest(
        &[
            ("scripts/package.json", PACKAGE_JSON),
            ("requirements.txt", "six"),
        ],
        "e1ea56adfab3826a",
    );
    assert_digest(&[("package.json", "{")], "90f0314984eeb19f");
    assert_digest(
        &[("package.json", r#"{"overrides": {"c": "3"}}"#)],
        "e3b0c44298fc1c14",
    );
}

#[test]
fn an_override_keeps_the_extras_of_the_line_that_it_replaces() {
    let skill = tempfile::tempdir().unwrap();
    std::fs::write(skill.path().join("requirements.txt"), "a_b[x]==1\nc[x]").unwrap();
    let added = Added {
        python: vec!["A.b >=2".parse().unwrap(), "c[y]".parse().unwrap()],
        ..Added::default()
    };
    let files = ["requirements.txt".to_owned()];
    let declared = Declared::read(skill.path(), &files, &super::ScriptBlocks::new(), &added);
    let lines = declared.python[0].requirements.lines.iter();
    assert_eq!(
        Vec::from_iter(lines.map(|line| &line.text)),
        ["A.b[x] >=2", "c[y]"]
    );
}

#[test]
fn all_of_a_large_wheel_or_tarball_counts() {
    for (list, text, package) in [
        ("requirements.txt", "./a.whl", "a.whl"),
        ("package.json", PACKAGE_JSON, "a.tgz"),
    ] {
        let skill = tempfile::tempdir().unwrap();
        std::fs::write(skill.path().join(list), text).unwrap();
        let file = std::fs::File::create(skill.path().join(package)).unwrap();
        let digest_at = |size: u64| {
            file.set_len(size).unwrap();
            let (files, blocks) = ([list.to_owned()], super::ScriptBlocks::new());
            Declared::read(skill.path(), &files, &blocks, &Added::default()).digest()
        };
        assert_ne!(digest_at(65 << 20), digest_at((65 << 20) + 1));
    }
}

#[test]
fn a_later_file_may_list_the_packages_that_a_pyproject_does_not() {
    let skill = tempfile::tempdir().unwrap();
    let pyproject = "[project]\ndynamic = ['dependencies']";
    std::fs::write(skill.path().join("pyproject.toml"), pyproject).unwrap();
    std::fs::create_dir(skill.path().join("scripts")).unwrap();
    let faults = || {
        let files = ["pyproject.toml", "scripts"].map(str::to_owned);
        let blocks = super::ScriptBlocks::new();
        let declared = Declared::read(skill.path(), &files, &blocks, &Added::default());
        declared.python[0].requirements.faults.len()
    };
    assert_eq!(faults(), 1);
    std::fs::write(skill.path().join("scripts/requirements.txt"), "six").unwrap();
    assert_eq!(faults(), 0);
}
