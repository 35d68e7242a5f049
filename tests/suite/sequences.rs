//! Random sequences of edits and commands, against a model that merges with `git merge-file`.

use std::collections::BTreeMap;

use crate::support::*;

type Files = BTreeMap<String, Vec<u8>>;

const ROOTS: [&str; 2] = [".claude/skills", ".lemonclaw/skills"];
const VERSIONS: [&str; 3] = ["1.0.0", "1.1.0", "1.2.0"];

/// A user who changes `pdf` at random, and what must follow.
struct Editor {
    user: User,
    /// `pdf`, or an alias of it.
    name: &'static str,
    /// Each has that name in its frontmatter.
    releases: BTreeMap<&'static str, Files>,
    installed: Option<&'static str>,
    /// The installed release with the team's patch.
    patched: Files,
    is_disabled: bool,
    is_linked: bool,
    /// Each write leaves a line of its own.
    marks: Vec<String>,
    outcomes: Vec<Outcome>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Outcome {
    Replaced,
    Merged,
    Conflict,
    Settled,
    Forced,
    Patched,
    PatchCarried,
    PatchRemoved,
    ChangedWhileInactive,
}

impl Editor {
    /// The folder of each copy, in the order of the roots.
    fn folders(&self) -> Vec<String> {
        let mut roots = ROOTS.map(str::to_owned).to_vec();
        if self.is_inactive() {
            let keys = self.user.ls(".skillpkg/inactive");
            let inactive = |key| format!(".skillpkg/inactive/{key}");
            roots = keys.split_whitespace().map(inactive).collect();
        }
        let mut folders = Vec::new();
        for root in roots {
            let names = self.user.ls(&root);
            folders.extend(names.split_whitespace().map(|it| format!("{root}/{it}")));
        }
        // Only the second root has the version in a folder's name.
        folders.sort_by_key(|folder| !folder.ends_with(self.name));
        folders
    }

    fn is_inactive(&self) -> bool {
        self.is_disabled || self.is_linked
    }

    fn copies(&self) -> Vec<Files> {
        let folders = self.folders();
        folders.iter().map(|it| files_in(&self.user, it)).collect()
    }

    fn has_patch(&self) -> bool {
        self.installed
            .is_some_and(|version| self.patched != self.releases[version])
    }

    fn edit(&mut self, random: &mut fastrand::Rng) {
        let files = [
            "doc.md",
            "doc.md",
            "same.md",
            "only1",
            "only2/x",
            "only2",
            "added/deep.md",
            ".env",
            "blob",
            "out.log",
        ];
        let folder = self.user.path(&random.choice(self.folders()).unwrap());
        let file = folder.join(random.choice(files).unwrap());
        // `only2` is a file in one release and a folder in another.
        if file.is_dir() || file.parent().unwrap().is_file() {
            return;
        }
        let old = std::fs::read_to_string(&file).unwrap_or_default();
        let mark = format!("mark {}.", self.marks.len());
        let mut lines: Vec<&str> = old.lines().collect();
        lines.insert(random.usize(..=lines.len()), &mark);
        write(file, lines.join("\n") + "\n");
        self.marks.push(mark);
    }

    /// What a copy must hold after its edits are carried from `old` to `new`, or `None` if they
    /// conflict.
    fn merged(&self, copy: &Files, old: &Files, new: &Files) -> Option<Files> {
        let mut merged = new.clone();
        for (path, mine) in copy {
            let (base, theirs) = (old.get(path), new.get(path));
            if base == Some(mine) || theirs == Some(mine) {
                continue;
            }
            let is_inside = |inner: &str, outer: &str| inner.starts_with(&format!("{outer}/"));
            if new
                .keys()
                .any(|other| is_inside(other, path) || is_inside(path, other))
            {
                return None;
            }
            let bytes = if base == theirs {
                mine.clone()
            } else {
                self.git_merge(mine, base?, theirs?)?
            };
            merged.insert(path.clone(), bytes);
        }
        Some(merged)
    }

    /// Git's three-way merge, which refuses binary files.
    fn git_merge(&self, mine: &[u8], base: &[u8], theirs: &[u8]) -> Option<Vec<u8>> {
        if [mine, base, theirs].concat().contains(&0) {
            return None;
        }
        for (name, bytes) in [("~/mine", mine), ("~/base", base), ("~/theirs", theirs)] {
            self.user.write(name, bytes);
        }
        let mut git = self.user.command(program("git"));
        git.current_dir(&self.user.home)
            .args(["merge-file", "-p", "mine", "base", "theirs"]);
        let merge = Run::of(&mut git);
        if merge.stdout.contains("<<<<<<<") {
            return None;
        }
        Some(merge.ok().stdout.clone().into_bytes())
    }

    /// Runs a command that must carry each copy's edits over to `new`, and says whether it could.
    fn carry_edits(&self, line: &str, new: &Files) -> bool {
        let before = self.copies();
        let merged: Option<Vec<Files>> = before
            .iter()
            .map(|copy| self.merged(copy, &self.patched, new))
            .collect();
        let Some(merged) = merged else {
            self.user.fails(line, "merge-conflict");
            assert_eq!(self.copies(), before, "{line}");
            return false;
        };
        self.user.run(line).ok();
        assert_eq!(self.copies(), merged, "{line}");
        true
    }

    fn force(&self, line: &str, new: &Files) {
        self.user.run(&format!("{line} --force")).ok();
        for copy in self.copies() {
            let has_all = new
                .iter()
                .all(|(path, bytes)| copy.get(path) == Some(bytes));
            assert!(has_all, "`{line} --force` left other files");
        }
    }

    fn install_command(&self, version: &str) -> String {
        format!("install pdf@{version} --as {}", self.name)
    }

    fn install(&mut self, version: &'static str) {
        self.user.run(&self.install_command(version)).ok();
        self.installed = Some(version);
        self.patched = self.releases[version].clone();
        assert_eq!(self.copies(), [self.patched.clone(), self.patched.clone()]);
    }

    /// Runs a command that asks for `version`, and checks its exit code and every file.
    fn change_version(&mut self, line: &str, version: &'static str, force: bool) {
        let before = self.copies();
        let old = &self.releases[self.installed.unwrap()];
        let Some(new) = self.merged(&self.patched, old, &self.releases[version]) else {
            // No flag drops the team's patch.
            self.user.run(&format!("{line} --force")).exits(1);
            assert_eq!(self.copies(), before, "{line}");
            return self.settle(version);
        };
        let outcome = if force {
            self.force(line, &new);
            Outcome::Forced
        } else if !self.carry_edits(line, &new) {
            return self.settle(version);
        } else if before.iter().all(|copy| *copy == self.patched) {
            Outcome::Replaced
        } else {
            Outcome::Merged
        };
        if self.installed != Some(version) {
            self.outcomes.push(outcome);
            if self.has_patch() {
                self.outcomes.push(Outcome::PatchCarried);
            }
            if self.is_inactive() {
                self.outcomes.push(Outcome::ChangedWhileInactive);
            }
        }
        (self.installed, self.patched) = (Some(version), new);
    }

    /// Keeps both sides of each conflict, first of the patch and then of the edits. One between a
    /// file and a folder cannot be settled so, and then nothing may change.
    fn settle(&mut self, version: &'static str) {
        self.outcomes.push(Outcome::Conflict);
        let before = self.copies();
        let folder = format!(".skillpkg/conflicts/{}", self.name);
        for _ in 0..2 {
            for (path, bytes) in contents(self.user.path(&folder)) {
                let file = format!("{folder}/{path}");
                if self.user.has(&format!("{file}.yours")) {
                    self.user
                        .write(&file, self.user.read(&format!("{file}.yours")));
                } else {
                    let text = String::from_utf8(bytes).unwrap();
                    let lines = text.split_inclusive('\n');
                    let kept = lines.filter(|line| !line.starts_with(['<', '=', '>']));
                    self.user.write(&file, String::from_iter(kept));
                }
            }
            let mut command = self.user.skillpkg("update --continue");
            if command.output().unwrap().status.success() {
                let locked = self.user.read("skillpkg.lock");
                // The conflicts may be those of an earlier command.
                if locked.contains(&format!("version = \"{version}\"")) {
                    self.outcomes.push(Outcome::Settled);
                }
                let is_locked = |it: &&str| locked.contains(&format!("version = \"{it}\""));
                self.installed = VERSIONS.into_iter().find(is_locked);
                self.patched = self.of_teammate();
                return;
            }
            assert_eq!(self.copies(), before);
        }
    }

    /// Saves the edits of one copy.
    fn patch(&mut self, random: &mut fastrand::Rng) {
        let folder = random.choice(self.folders()).unwrap();
        let line = format!("patch {folder}");
        if self.is_linked {
            self.user.fails(&line, "conflict");
            return;
        }
        let mut new = files_in(&self.user, &folder);
        new.remove(".env");
        if new.contains_key(".gitignore") && !self.patched.contains_key("out.log") {
            new.remove("out.log");
        }
        if new == self.patched && !self.has_patch() {
            self.user.fails(&line, "not-found");
            return;
        }
        self.change_patch(&line, new, Outcome::Patched);
    }

    fn remove_patch(&mut self) {
        let line = format!("patch {} --remove", self.name);
        if self.has_patch() {
            let release = self.releases[self.installed.unwrap()].clone();
            self.change_patch(&line, release, Outcome::PatchRemoved);
        } else {
            self.user.fails(&line, "not-found");
        }
    }

    /// The patch changes even if a copy's edits conflict with that.
    fn change_patch(&mut self, line: &str, new: Files, outcome: Outcome) {
        if !self.carry_edits(line, &new) {
            self.force("install", &new);
        }
        self.patched = new;
        assert_eq!(self.of_teammate(), self.patched, "{line}");
        self.outcomes.push(outcome);
    }

    /// What the shared files give someone else, in each root.
    fn of_teammate(&self) -> Files {
        let teammate = self.user.teammate();
        teammate.run("install --locked").ok();
        let [first, second] =
            ROOTS.map(|root| files_in(&teammate, &format!("{root}/{}", teammate.ls(root))));
        assert_eq!(first, second);
        first
    }

    /// Runs a command that may change no copy and no shared file.
    fn switch(&mut self, line: &str, change: impl FnOnce(&mut Self)) {
        let shared = |user: &User| ["skillpkg.toml", "skillpkg.lock"].map(|it| user.read(it));
        let before = (self.copies(), shared(&self.user));
        self.user.run(line).ok();
        change(self);
        assert_eq!((self.copies(), shared(&self.user)), before, "{line}");
    }

    fn remove(&mut self) {
        self.user.run(&format!("remove {}", self.name)).ok();
        (self.installed, self.is_disabled, self.is_linked) = (None, false, false);
    }

    fn step(&mut self, random: &mut fastrand::Rng) {
        let (name, version) = (self.name, random.choice(VERSIONS).unwrap());
        if self.installed.is_none() {
            return self.install(version);
        }
        let force = random.u8(..4) == 0;
        match random.u8(..26) {
            0..10 => self.edit(random),
            10..13 => self.patch(random),
            13 => self.remove_patch(),
            14 => self.remove(),
            15 | 16 if self.is_disabled => {
                self.switch(&format!("enable {name}"), |it| it.is_disabled = false);
            }
            15 => self.switch(&format!("disable {name}"), |it| it.is_disabled = true),
            17 | 18 if self.is_linked => {
                self.switch(&format!("unlink {name}"), |it| it.is_linked = false);
            }
            17 => self.switch("link ../work", |it| it.is_linked = true),
            19 => self.change_version("update --latest", "1.2.0", force),
            _ => self.change_version(&self.install_command(version), version, force),
        }
    }

    /// The roots and the lockfile are as expected, and each mark is in a copy or a backup.
    fn check(&self) {
        let (name, folders) = (self.name, ROOTS.map(|root| self.user.ls(root)));
        let lockfile = self.user.read("skillpkg.lock");
        match self.installed {
            None => assert!(folders == ["", ""] && !lockfile.contains("pdf")),
            Some(_) if self.is_disabled => assert_eq!(folders, ["", ""]),
            Some(_) if self.is_linked => assert_eq!(folders, [name, name]),
            Some(version) => assert_eq!(folders, [name.to_owned(), format!("{name}-{version}")]),
        }
        if let Some(version) = self.installed {
            assert!(lockfile.contains(&format!("version = \"{version}\"")));
        }
        assert_eq!(self.user.has("patches"), self.has_patch());
        let live = self
            .copies()
            .into_iter()
            .flat_map(Files::into_values)
            .flatten()
            .collect();
        let live = String::from_utf8(live).unwrap();
        assert!(!live.contains("<<<<<<<"));
        for mark in &self.marks {
            assert!(
                live.contains(mark) || self.is_backed_up(mark),
                "{mark} is lost"
            );
        }
    }

    /// A backup of a patch has a binary file deflated, so git must apply it to show the mark.
    fn is_backed_up(&self, mark: &str) -> bool {
        if self.user.backed_up(mark) {
            return true;
        }
        let backups = self.user.path("~/.local/share/skillpkg/backups");
        let patches = contents(&backups).into_keys();
        patches.filter(|it| it.ends_with(".patch")).any(|patch| {
            VERSIONS.iter().any(|version| {
                self.user.write("~/blob", &self.releases[version]["blob"]);
                let mut git = self.user.command(program("git"));
                git.current_dir(&self.user.home)
                    .args(["apply", "--include=blob"])
                    .arg(backups.join(&patch));
                git.output().unwrap().status.success() && self.user.read("~/blob").contains(mark)
            })
        })
    }
}

/// The files of an installed copy, without its receipt.
fn files_in(user: &User, folder: &str) -> Files {
    let mut files = contents(user.path(folder));
    files.remove(".skillpkg.json");
    files
}

fn publish_releases(origin: &User) -> BTreeMap<&'static str, Files> {
    let release = |version, doc: &str| {
        origin
            .skill("pdf", version)
            .file("doc.md", doc)
            .file("same.md", TEXT)
            .file("blob", format!("\0{version}"))
    };
    let skills = [
        release("1.0.0", TEXT)
            .file("only1", TEXT)
            .file(".gitignore", "*.log"),
        release("1.1.0", &TEXT.replace("two", "2")).file("only2/x", TEXT),
        release("1.2.0", &TEXT.replace("six", "6"))
            .file("only2", TEXT)
            .file("out.log", ""),
    ];
    let mut releases = BTreeMap::new();
    for (version, skill) in VERSIONS.into_iter().zip(skills) {
        releases.insert(version, contents(skill.at(&format!("../{version}/pdf"))));
        origin.run(&format!("publish ../{version}/pdf")).ok();
    }
    releases
}

/// `SKILLPKG_SEQUENCES` asks for more of them.
#[test]
fn no_sequence_of_edits_patches_switches_updates_and_removals_loses_a_byte() {
    let count = std::env::var("SKILLPKG_SEQUENCES").map_or(12, |it| it.parse().unwrap());
    let mut outcomes = Vec::new();
    for seed in 0..count {
        let mut random = fastrand::Rng::with_seed(seed);
        let name = if seed % 2 == 0 { "pdf" } else { "doc" };
        let user = User::with_registry();
        let mut releases = publish_releases(&user);
        for files in releases.values_mut() {
            let entry = String::from_utf8(files["SKILL.md"].clone()).unwrap();
            let renamed = entry.replace("name: pdf", &format!("name: {name}"));
            files.insert("SKILL.md".to_owned(), renamed.into_bytes());
        }
        user.run(&format!(
            "install pdf@1.0.0 --as {name} -a claude-code,lemonclaw"
        ))
        .ok();
        let working_folder = user.skill(name, "").file(".env", "own").at("../work");
        let working_files = contents(&working_folder);
        let mut editor = Editor {
            user,
            name,
            installed: Some("1.0.0"),
            patched: releases["1.0.0"].clone(),
            releases,
            is_disabled: false,
            is_linked: false,
            marks: Vec::new(),
            outcomes: Vec::new(),
        };
        for step in 0..40 {
            println!("seed {seed}, step {step}");
            editor.step(&mut random);
            editor.check();
            assert_eq!(contents(&working_folder), working_files);
        }
        outcomes.extend(editor.outcomes);
    }
    for outcome in [
        Outcome::Replaced,
        Outcome::Merged,
        Outcome::Conflict,
        Outcome::Settled,
        Outcome::Forced,
        Outcome::Patched,
        Outcome::PatchCarried,
        Outcome::PatchRemoved,
        Outcome::ChangedWhileInactive,
    ] {
        let count = outcomes.iter().filter(|seen| **seen == outcome).count();
        assert!(count >= 5, "{outcome:?} was tried only {count} times");
    }
}
