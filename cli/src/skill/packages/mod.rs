//! The packages that a skill declares, at its top or in `scripts/`. Files deeper down are
//! templates, and are left alone.

pub(crate) mod requirements_file;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use skillpkg_index_format::Digest;

use self::requirements_file::Requirements;
pub(crate) use crate::system::legacy::read_text;
use crate::system::text::read_start;

const FILE_BYTES: u64 = 16 << 20;
/// How far into a script its PEP 723 block is looked for.
const SCRIPT_BYTES: u64 = 32 << 10;
const LOCKS: [&str; 3] = ["uv.lock", "pylock.toml", "poetry.lock"];

#[derive(Default)]
pub(crate) struct Declared {
    pub python: Vec<PythonNeed>,
    pub node: Vec<NodeNeed>,
}

/// What goes into one venv.
#[derive(Default)]
pub(crate) struct PythonNeed {
    /// The scripts whose own PEP 723 block this is. With none, it serves all other scripts.
    pub scripts: Vec<PathBuf>,
    pub requires_python: Option<String>,
    pub requirements: Requirements,
    pub digest: String,
}

pub(crate) struct NodeNeed {
    /// The folder of its `package.json`, in the skill.
    pub folder: &'static str,
    pub package: serde_json::Value,
    /// The name of the lockfile beside it.
    pub lock: Option<&'static str>,
    pub digest: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Project {
    requires_python: Option<String>,
    dependencies: Vec<String>,
    dynamic: Vec<String>,
    project: Option<Box<Project>>,
    tool: BTreeMap<String, toml::Value>,
}

impl PythonNeed {
    /// Takes in a `pyproject.toml` or a PEP 723 block.
    fn add_toml(&mut self, skill: &Path, file: &Path, text: &str) {
        let name = file
            .strip_prefix(skill)
            .unwrap_or(file)
            .display()
            .to_string();
        let top: Project = toml::from_str(text).unwrap_or_else(|error| {
            self.requirements
                .faults
                .push(format!("{name} is malformed: {}", error.message()));
            Project::default()
        });
        let uv = top.tool.get("uv").and_then(toml::Value::as_table);
        let keys = uv.into_iter().flat_map(|uv| uv.keys());
        for key in keys.filter(|key| {
            key.contains("index") || ["sources", "find-links"].contains(&key.as_str())
        }) {
            self.requirements
                .ignored
                .push(format!("`tool.uv.{key}` in {name}"));
        }
        let poetry = top
            .tool
            .get("poetry")
            .and_then(|poetry| poetry.get("dependencies"));
        let dynamic = top
            .project
            .as_ref()
            .is_some_and(|project| project.dynamic.iter().any(|key| key == "dependencies"));
        if ((poetry.is_some() && top.project.is_none()) || dynamic)
            && self.requirements.lines.is_empty()
        {
            self.requirements.faults.push(format!("{name} does not list its packages under `project.dependencies`, and no requirements.txt does"));
        }
        let project = top.project.as_deref().unwrap_or(&top);
        if let Some(range) = &project.requires_python {
            self.requires_python = Some(
                self.requires_python
                    .iter()
                    .chain([range])
                    .cloned()
                    .collect::<Vec<_>>()
                    .join(","),
            );
        }
        for line in &project.dependencies {
            requirements_file::add_line(&mut self.requirements, skill, file, line);
        }
    }

    fn seal(mut self) -> Option<Self> {
        let Requirements {
            lines,
            constraints,
            faults,
            ..
        } = &self.requirements;
        let idle = lines.is_empty() && faults.is_empty() && self.requires_python.is_none();
        let text = format!(
            "{:?}\n{}",
            self.requires_python,
            self.requirements.identity()
        );
        self.digest = Digest::of(format!("{text}\n{constraints:?}{faults:?}")).to_string();
        (!idle).then_some(self)
    }
}

impl Declared {
    /// `files` are the names at the skill's top.
    pub(crate) fn in_folder(skill: &Path, files: &[String]) -> Self {
        let (mut declared, mut main) = (Self::default(), PythonNeed::default());
        let inner = files
            .iter()
            .any(|name| name == "scripts")
            .then(|| std::fs::read_dir(skill.join("scripts")));
        let inner = inner.into_iter().flatten().flatten().flatten();
        let mut inner: Vec<String> = inner
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect();
        inner.sort();
        for (folder, names) in [("", files), ("scripts", &inner)] {
            let has = |name: &&str| names.iter().any(|found| found == name);
            let path = |name: &str| skill.join(folder).join(name);
            let read = |name: &str| {
                has(&name)
                    .then(|| read_text(&path(name), FILE_BYTES))
                    .flatten()
            };
            if has(&"requirements.txt") {
                requirements_file::add_file(
                    &mut main.requirements,
                    skill,
                    &path("requirements.txt"),
                    false,
                    0,
                );
            }
            if let Some(text) = read("pyproject.toml") {
                main.add_toml(skill, &path("pyproject.toml"), &text);
            }
            if let Some(lock) = LOCKS.into_iter().find_map(read) {
                requirements_file::add_lock(&mut main.requirements, &lock);
            }
            if has(&"uv.toml") {
                main.requirements
                    .ignored
                    .push(Path::new(folder).join("uv.toml").display().to_string());
            }
            for name in names.iter().filter(|name| {
                name.ends_with(".py") || (folder == "scripts" && !name.contains('.'))
            }) {
                let Some(block) = read_text(&path(name), SCRIPT_BYTES)
                    .as_deref()
                    .and_then(script_block)
                else {
                    continue;
                };
                let mut need = PythonNeed {
                    scripts: vec![Path::new(folder).join(name)],
                    ..PythonNeed::default()
                };
                need.add_toml(skill, &path(name), &block);
                if let Some(lock) = read(&format!("{name}.lock")) {
                    requirements_file::add_lock(&mut need.requirements, &lock);
                }
                let Some(need) = need.seal() else { continue };
                match declared
                    .python
                    .iter_mut()
                    .find(|same| same.digest == need.digest)
                {
                    Some(same) => same.scripts.extend(need.scripts),
                    None => declared.python.push(need),
                }
            }
            if let Some(text) = read("package.json") {
                let package: serde_json::Value = serde_json::from_str(&text).unwrap_or_default();
                let lock = ["npm-shrinkwrap.json", "package-lock.json"]
                    .into_iter()
                    .find(has);
                declared.node.extend(NodeNeed::new(
                    skill,
                    folder,
                    package,
                    lock,
                    lock.and_then(read),
                ));
            }
        }
        declared.python.extend(main.seal());
        declared
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.python.is_empty() && self.node.is_empty()
    }

    pub(crate) fn digest(&self) -> String {
        let python = self.python.iter().map(|need| need.digest.as_str());
        Digest::of(
            python
                .chain(self.node.iter().map(|need| need.digest.as_str()))
                .collect::<String>(),
        )
        .to_string()
    }

    pub(crate) fn kinds(&self) -> &'static str {
        match (self.python.is_empty(), self.node.is_empty()) {
            (false, false) => "Python and Node",
            (true, false) => "Node",
            _ => "Python",
        }
    }

    /// The venv for a script: its own, or else the skill's.
    pub(crate) fn python_for(&self, script: &Path) -> Option<&PythonNeed> {
        let own = self
            .python
            .iter()
            .find(|need| need.scripts.iter().any(|known| known == script));
        own.or_else(|| self.python.iter().find(|need| need.scripts.is_empty()))
    }
}

impl NodeNeed {
    fn new(
        skill: &Path,
        folder: &'static str,
        package: serde_json::Value,
        lock: Option<&'static str>,
        locked: Option<String>,
    ) -> Option<Self> {
        let kinds = [
            "dependencies",
            "optionalDependencies",
            "peerDependencies",
            "overrides",
        ];
        let wanted = kinds.map(|kind| {
            package
                .get(kind)
                .filter(|list| list.as_object().is_some_and(|list| !list.is_empty()))
        });
        // A file that is no JSON is set up, and fails there with npm's own account of it.
        if wanted[..3].iter().all(Option::is_none) && !package.is_null() {
            return None;
        }
        // The skill's own version is in both files, and is no reason to build again.
        let mut locked: serde_json::Value = locked
            .and_then(|text| serde_json::from_str(&text).ok())
            .unwrap_or_default();
        for top in ["", "/packages/"] {
            locked
                .pointer_mut(top)
                .and_then(|top| top.as_object_mut())
                .map(|top| top.shift_remove("version"));
        }
        let specs = wanted
            .iter()
            .flatten()
            .filter_map(|list| list.as_object())
            .flat_map(|list| list.values());
        let tarballs = specs.filter_map(|spec| spec.as_str()?.strip_prefix("file:"));
        let tarballs: Vec<Digest> = tarballs
            .filter_map(|path| read_start(&skill.join(folder).join(path), 64 << 20).ok())
            .map(Digest::of)
            .collect();
        let digest =
            Digest::of(serde_json::json!([wanted, locked, tarballs]).to_string()).to_string();
        Some(Self {
            folder,
            package,
            lock,
            digest,
        })
    }
}

pub(crate) fn has_script_block(script: &Path) -> bool {
    read_text(script, SCRIPT_BYTES)
        .as_deref()
        .and_then(script_block)
        .is_some()
}

/// The TOML in a script's `# /// script` comment.
pub(crate) fn script_block(source: &str) -> Option<String> {
    source.contains("# /// script").then_some(())?;
    let lines = source
        .lines()
        .map(str::trim_end)
        .skip_while(|line| *line != "# /// script")
        .skip(1);
    let comment: Vec<&str> = lines
        .map_while(|line| line.strip_prefix("# ").or((line == "#").then_some("")))
        .collect();
    Some(comment[..comment.iter().rposition(|line| *line == "///")?].join("\n"))
}
