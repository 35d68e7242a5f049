//! Builders for the tests: a machine with an empty home, skills, registries and servers.

mod conditions;
mod contract;
mod diagnostics;
mod guide;
mod hub;
mod packages;
mod paths;
mod projects;
mod run;
mod server;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;
mod tools;
mod transcript;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, OnceLock};

pub(crate) use conditions::wait_until;
pub(crate) use diagnostics::{problems, suggested_command, warning, warnings};
pub(crate) use guide::Guide;
pub(crate) use packages::{python, zip_of};
pub(crate) use paths::{agents_folder, as_on_unix, file_url, native};
use paths::{real, with_slashes};
pub(crate) use projects::{
    TEXT, bundled_project, during_download, locked_project, pending_update, shadowed_project,
    ssh_key, two_releases, update_from_site,
};
pub(crate) use run::Run;
pub(crate) use server::{Reply, Server};
use skillpkg_index_format::layout;
pub(crate) use system::*;
pub(crate) use tools::program;
pub(crate) use transcript::snapshot;

/// The program under test: `SKILLPKG_BINARY`, or else a fresh build.
pub(crate) fn binary() -> &'static Path {
    static BINARY: OnceLock<PathBuf> = OnceLock::new();
    BINARY.get_or_init(|| {
        if let Some(path) = std::env::var_os("SKILLPKG_BINARY") {
            return real(path);
        }
        let mut cargo = Command::new(env!("CARGO"));
        // These would make build scripts run again; the targets are those of `cargo test`.
        for (name, _) in std::env::vars()
            .filter(|(name, _)| name.starts_with("CARGO_PKG") || name.starts_with("CARGO_MANIFEST"))
        {
            cargo.env_remove(name);
        }
        let built = cargo
            .args([
                "build",
                "--workspace",
                "--bins",
                "--tests",
                "--message-format=json",
            ])
            .current_dir(checkout());
        let built = Run::of(built).ok();
        let messages = built
            .stdout
            .lines()
            .map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
        let mut programs = messages.filter(|message| {
            message["target"]["name"] == "skillpkg" && message["profile"]["test"] == false
        });
        programs
            .find_map(|message| message["executable"].as_str().map(PathBuf::from))
            .unwrap()
    })
}

pub(crate) fn checkout() -> &'static Path {
    static CHECKOUT: OnceLock<PathBuf> = OnceLock::new();
    CHECKOUT.get_or_init(|| real(concat!(env!("CARGO_MANIFEST_DIR"), "/..")))
}

/// The text of the MIT licence.
pub(crate) fn mit_license() -> String {
    spdx::license_id("MIT").unwrap().text().to_owned()
}

pub(crate) fn write(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(path.as_ref().parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}

/// Every file and link under a folder, with its bytes or target.
pub(crate) fn contents(folder: impl AsRef<Path>) -> BTreeMap<String, Vec<u8>> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(folder)
        .into_iter()
        .flatten()
        .map(Result::unwrap)
    {
        let name = entry.file_name().into_string().unwrap();
        match entry.file_type().unwrap() {
            kind if kind.is_dir() => found.extend(
                contents(entry.path())
                    .into_iter()
                    .map(|(path, bytes)| (format!("{name}/{path}"), bytes)),
            ),
            kind if kind.is_symlink() => found.extend([(
                name,
                fs::read_link(entry.path())
                    .unwrap()
                    .into_os_string()
                    .into_encoded_bytes(),
            )]),
            _ => found.extend([(name, fs::read(entry.path()).unwrap())]),
        }
    }
    found
}

/// One user in one project. Clones share the temporary folder that holds everything.
#[derive(Clone)]
pub(crate) struct User {
    temp: Arc<tempfile::TempDir>,
    pub home: PathBuf,
    pub project: PathBuf,
    variables: BTreeMap<String, OsString>,
}

impl User {
    pub(crate) fn new() -> Self {
        let temp = Arc::new(tempfile::tempdir_in(real(std::env::temp_dir())).unwrap());
        let variables = BTreeMap::from([("PATH".to_owned(), tools::search_path())]);
        Self {
            home: PathBuf::new(),
            project: PathBuf::new(),
            temp,
            variables,
        }
        .on_machine("home")
        .in_project("project")
    }

    /// A user whose project has the registry `team`, at [`User::registry`].
    pub(crate) fn with_registry() -> Self {
        let user = Self::new();
        user.run("registry init ../team.git").ok();
        user.run("registry add team ../team.git").ok();
        user
    }

    /// A user whose registry has `pdf` 2.0.0.
    pub(crate) fn with_pdf() -> Self {
        let user = Self::with_registry();
        user.skill("pdf", "2.0.0").publish();
        user
    }

    pub(crate) fn on_machine(&self, home: &str) -> Self {
        fs::create_dir_all(self.outside(home)).unwrap();
        Self {
            home: self.outside(home),
            ..self.clone()
        }
    }

    pub(crate) fn in_project(&self, project: &str) -> Self {
        fs::create_dir_all(self.outside(project)).unwrap();
        Self {
            project: self.outside(project),
            ..self.clone()
        }
    }

    /// Someone with an empty home and only the project's shared files.
    pub(crate) fn teammate(&self) -> Self {
        let id = fastrand::u32(..);
        let other = self
            .on_machine(&format!("home-{id}"))
            .in_project(&format!("project-{id}"));
        other.pull(self);
        other
    }

    /// Takes the shared files of `other`, as `git pull` would.
    pub(crate) fn pull(&self, other: &Self) {
        for file in ["skillpkg.toml", "skillpkg.lock"] {
            self.write(file, other.read(file));
        }
        for folder in ["skillpkg-locks", "patches"] {
            if self.has(folder) {
                self.delete(folder);
            }
            for (path, bytes) in contents(other.path(folder)) {
                self.write(&format!("{folder}/{path}"), bytes);
            }
        }
    }

    pub(crate) fn with(&self, variable: &str, value: impl Into<OsString>) -> Self {
        let mut other = self.clone();
        other.variables.insert(variable.to_owned(), value.into());
        other
    }

    /// The same user, on a machine whose administrator has written these rules.
    pub(crate) fn with_machine_policy(&self, rules: &str) -> Self {
        write(
            self.outside("etc/skillpkg/policy.toml"),
            format!("[policy]\n{rules}\n"),
        );
        self.on_managed_machine()
    }

    /// The same user, on a machine whose policy is `../etc/skillpkg/policy.toml`.
    pub(crate) fn on_managed_machine(&self) -> Self {
        let folder = self.outside("etc");
        self.with("XDG_CONFIG_DIRS", &folder)
            .with("ProgramData", &folder)
    }

    /// A path beside the project and the home folder.
    pub(crate) fn outside(&self, path: &str) -> PathBuf {
        with_slashes(&self.temp.path().join(path))
    }

    pub(crate) fn registry(&self) -> PathBuf {
        self.outside("team.git")
    }

    /// A path in the project, or in the home folder if it starts with `~/`.
    pub(crate) fn path(&self, path: &str) -> PathBuf {
        with_slashes(&match path.strip_prefix("~/") {
            Some(rest) => self.home.join(rest),
            None => self.project.join(path),
        })
    }

    pub(crate) fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        write(self.path(path), bytes);
    }

    pub(crate) fn append(&self, path: &str, text: &str) {
        self.write(
            path,
            fs::read_to_string(self.path(path)).unwrap_or_default() + text,
        );
    }

    #[track_caller]
    pub(crate) fn replace(&self, path: &str, old: &str, new: &str) {
        assert!(self.read(path).contains(old), "{path} has no {old}");
        self.write(path, self.read(path).replace(old, new));
    }

    /// Adds `keys` to the entry of a skill that has the range `^1.0.0`.
    #[track_caller]
    pub(crate) fn set_keys(&self, name: &str, keys: &str) {
        let table = format!("{name} = {{ version = \"^1.0.0\", {keys} }}");
        self.replace("skillpkg.toml", &format!("{name} = \"^1.0.0\""), &table);
    }

    #[track_caller]
    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub(crate) fn has(&self, path: &str) -> bool {
        self.path(path).symlink_metadata().is_ok()
    }

    pub(crate) fn delete(&self, path: &str) {
        #[cfg(windows)]
        set_read_only(&self.path(path), false);
        fs::remove_dir_all(self.path(path))
            .or_else(|_| fs::remove_file(self.path(path)))
            .unwrap();
    }

    /// The names in a folder, sorted, with spaces between.
    pub(crate) fn ls(&self, path: &str) -> String {
        let names = fs::read_dir(self.path(path)).into_iter().flatten();
        let mut names: Vec<String> = names
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names.join(" ")
    }

    /// The names in the project's own root.
    pub(crate) fn installed(&self) -> String {
        self.ls(".skillpkg/skills")
    }

    /// Whether some backup holds a file with this text in it.
    pub(crate) fn backed_up(&self, text: &str) -> bool {
        contents(self.path("~/.local/share/skillpkg/backups"))
            .values()
            .any(|bytes| String::from_utf8_lossy(bytes).contains(text))
    }

    /// A program, started in the project with this user's variables and no others.
    pub(crate) fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        system::set_home(command.env_clear(), &self.home);
        command
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .envs(&self.variables);
        command.current_dir(&self.project).stdin(Stdio::null());
        command
    }

    /// skillpkg, with the words of `line`. Single quotes keep words together.
    pub(crate) fn skillpkg(&self, line: &str) -> Command {
        let mut command = self.command(binary());
        command.args(run::words(line));
        command
    }

    #[track_caller]
    pub(crate) fn run(&self, line: &str) -> Run {
        let run = Run::of(&mut self.skillpkg(line));
        paths::assert_no_mixed_slashes(&run.stdout);
        paths::assert_no_mixed_slashes(&run.stderr);
        run
    }

    #[track_caller]
    pub(crate) fn json(&self, line: &str) -> serde_json::Value {
        self.run(&format!("{line} --json")).ok().json()
    }

    /// Runs `line` with `--json`, asserts that it fails with this code, and gives the document.
    #[track_caller]
    pub(crate) fn fails(&self, line: &str, code: &str) -> serde_json::Value {
        self.run(&format!("--json {line}")).fails(code).json()
    }

    #[track_caller]
    pub(crate) fn git(&self, folder: impl AsRef<Path>, line: &str) -> String {
        let mut git = self.command(program("git"));
        git.args([
            "-c",
            "user.name=Test",
            "-c",
            "user.email=test@example.com",
            "-c",
            "init.defaultBranch=main",
            "-C",
        ]);
        Run::of(git.arg(folder.as_ref()).args(run::words(line)))
            .ok()
            .stdout
            .trim()
            .to_owned()
    }

    /// Commits all that is in a folder, making it a repository if need be.
    pub(crate) fn commit(&self, folder: impl AsRef<Path>) -> String {
        for line in ["init -q", "add -A", "commit -qm change"] {
            self.git(&folder, line);
        }
        self.git(&folder, "rev-parse HEAD")
    }

    /// Changes the registry's index behind skillpkg's back, by an ordinary commit.
    pub(crate) fn tamper(&self, name: &str, change: impl FnOnce(String) -> String) {
        let clone = self.outside(&format!("clone-{}", fastrand::u32(..)));
        self.git(
            self.outside(""),
            &format!("clone -q -b skillpkg/index team.git {}", clone.display()),
        );
        let file = clone.join(
            name.parse()
                .map_or(name.to_owned(), |name| layout::index_path(&name)),
        );
        write(&file, change(fs::read_to_string(&file).unwrap_or_default()));
        self.commit(&clone);
        self.git(&clone, "push -q origin HEAD");
    }

    /// A skill to write or publish. Its instructions say its version.
    pub(crate) fn skill(&self, name: &str, version: &str) -> Skill<'_> {
        let (name, version) = (name.to_owned(), version.to_owned());
        Skill {
            user: self,
            name,
            version,
            license: String::new(),
            metadata: String::new(),
            files: BTreeMap::new(),
        }
    }
}

pub(crate) struct Skill<'a> {
    user: &'a User,
    name: String,
    version: String,
    license: String,
    metadata: String,
    files: BTreeMap<String, Vec<u8>>,
}

impl Skill<'_> {
    pub(crate) fn file(mut self, path: &str, bytes: impl AsRef<[u8]>) -> Self {
        self.files.insert(path.to_owned(), bytes.as_ref().to_vec());
        self
    }

    pub(crate) fn license(mut self, words: &str) -> Self {
        self.license = format!("license: {words}\n");
        self
    }

    /// A line under `metadata:`.
    pub(crate) fn meta(mut self, line: &str) -> Self {
        self.metadata += &format!("  {line}\n");
        self
    }

    /// `dependencies` is a YAML mapping's inside, such as `pdf: ^1`.
    pub(crate) fn needs(self, dependencies: &str) -> Self {
        self.meta(&format!(
            "skillpkg: {{ dependencies: {{ {dependencies} }} }}"
        ))
    }

    /// Like [`Skill::needs`], and makes it a bundle.
    pub(crate) fn bundles(self, dependencies: &str) -> Self {
        self.meta(&format!(
            "skillpkg: {{ bundle: true, dependencies: {{ {dependencies} }} }}"
        ))
    }

    pub(crate) fn at(self, folder: &str) -> PathBuf {
        let Self {
            user,
            name,
            version,
            license,
            metadata,
            files,
        } = self;
        let field = if version.is_empty() {
            String::new()
        } else {
            format!("version: {version}\n")
        };
        let metadata = if metadata.is_empty() {
            metadata
        } else {
            format!("metadata:\n{metadata}")
        };
        let entry = format!(
            "---\nname: {name}\ndescription: About {name}.\n{field}{license}{metadata}---\n\nThis is {name} {version}.\n"
        );
        write(user.path(folder).join("SKILL.md"), entry);
        files
            .iter()
            .for_each(|(path, bytes)| write(user.path(folder).join(path), bytes));
        user.path(folder)
    }

    #[track_caller]
    pub(crate) fn publish(self) {
        self.publish_with("").ok();
    }

    pub(crate) fn publish_with(self, flags: &str) -> Run {
        let (user, folder) = (
            self.user,
            format!("../source-{}/{}", fastrand::u32(..), self.name),
        );
        self.at(&folder);
        user.run(&format!("publish {folder} {flags}"))
    }
}
