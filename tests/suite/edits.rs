//! No update costs anyone an edit.

use std::collections::BTreeMap;

use crate::support::*;

#[test]
fn each_copy_keeps_its_own_edits_through_an_update_and_back_offline() {
    let user = pending_update();
    user.replace(".claude/skills/pdf/doc.md", "one", "mine");
    user.write(".claude/skills/pdf/.env", "A=1");
    user.write(".lemonclaw/skills/pdf-1.0.0/notes/own.md", "own");
    user.delete(".lemonclaw/skills/pdf-1.0.0/same.md");
    user.run("update").ok();
    assert_eq!(
        user.read(".claude/skills/pdf/doc.md"),
        TEXT.replace("one", "mine").replace("seven", "SEVEN")
    );
    assert_eq!(
        user.ls(".claude/skills/pdf"),
        ".env .skillpkg.json SKILL.md doc.md new.sh requirements.txt same.md"
    );
    assert_eq!(
        user.ls(".lemonclaw/skills/pdf-1.1.0"),
        ".skillpkg.json SKILL.md doc.md new.sh notes requirements.txt"
    );
    user.run("verify").exits(3).says("doc.md edited");
    user.delete("../team.git");
    user.run("install pdf@1.0.0 --offline").ok();
    assert_eq!(
        user.read(".claude/skills/pdf/doc.md"),
        TEXT.replace("one", "mine")
    );
    user.run("remove pdf").ok().says("Saved a backup");
    assert!(user.backed_up("mine") && user.backed_up("A=1") && user.backed_up("own"));
}

#[test]
fn if_one_copy_conflicts_all_stay_as_they_were_and_other_skills_go_on() {
    for (file, text) in [
        ("doc.md", TEXT.replace("seven", "mine")),
        ("gone.md", "mine".into()),
        ("new.sh", "mine".into()),
    ] {
        let user = pending_update();
        user.skill("other", "1.0.0").publish();
        user.run("install other").ok();
        user.skill("other", "1.1.0").publish();
        user.write(&format!(".claude/skills/pdf/{file}"), text);
        let copies = || {
            [".claude/skills/pdf", ".lemonclaw/skills/pdf-1.0.0"]
                .map(|folder| contents(user.path(folder)))
        };
        let before = copies();
        user.run("update --dry-run").exits(1).says(file);
        user.run("update")
            .exits(1)
            .says("cannot be merged")
            .says(file);
        user.run("install pdf@1.1.0").exits(1).says(file);
        assert_eq!(
            (copies(), user.ls(".lemonclaw/skills")),
            (before, "other-1.1.0 pdf-1.0.0".to_owned())
        );
        assert!(
            user.read("skillpkg.lock")
                .contains("\"pdf\"\nversion = \"1.0.0\"")
        );
        user.run("update pdf --force").ok().says("Saved a backup");
        user.run("verify").ok();
        assert!(user.backed_up("mine"));
    }
}

#[test]
fn a_restore_that_conflicts_or_lacks_its_base_leaves_folder_and_lockfile_alone() {
    let user = pending_update();
    let teammate = user.teammate();
    teammate.run("update").ok();
    let newer = teammate.read("skillpkg.lock");
    user.write("skillpkg.lock", &newer);
    user.replace(".claude/skills/pdf/doc.md", "seven", "mine");
    user.run("install").exits(1).says("doc.md");
    user.replace(".claude/skills/pdf/doc.md", "mine", "seven");
    user.replace(".claude/skills/pdf/doc.md", "one", "mine");
    user.delete("~/.cache/skillpkg");
    user.tamper("pdf", |lines| lines.lines().last().unwrap().to_owned());
    user.run("registry refresh --accept").ok();
    user.run("install")
        .exits(1)
        .says("the old release is not available");
    assert_eq!(
        (user.read("skillpkg.lock"), user.ls(".lemonclaw/skills")),
        (newer, "pdf-1.0.0".to_owned())
    );
}

type Files = BTreeMap<String, Vec<u8>>;

const ROOTS: [&str; 2] = [".claude/skills", ".lemonclaw/skills"];
const VERSIONS: [&str; 3] = ["1.0.0", "1.1.0", "1.2.0"];

/// A user who edits, updates, downgrades and removes `pdf` at random, and what must follow.
struct Editor<'a> {
    user: User,
    releases: &'a BTreeMap<&'static str, Files>,
    installed: Option<&'static str>,
    /// Each write leaves a line of its own.
    marks: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Outcome {
    Unchanged,
    Replaced,
    Merged,
    Conflict,
    Forced,
}

impl Editor<'_> {
    /// The files of each installed copy, without its receipt.
    fn copies(&self) -> Vec<Files> {
        let mut copies = Vec::new();
        for root in ROOTS {
            for folder in self.user.ls(root).split_whitespace() {
                let mut files = contents(self.user.path(root).join(folder));
                files.remove(".skillpkg.json");
                copies.push(files);
            }
        }
        copies
    }

    fn edit(&mut self, random: &mut fastrand::Rng) {
        if self.installed.is_none() {
            return;
        }
        let files = [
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
        let root = random.choice(ROOTS).unwrap();
        let folder = self.user.path(root).join(self.user.ls(root));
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
            if base == Some(mine) {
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
        if base.contains(&0) {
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

    /// Runs a command that asks for `version`, and checks its exit code and every file.
    fn change_version(&mut self, line: &str, version: &'static str, force: bool) -> Outcome {
        let (before, new) = (self.copies(), &self.releases[version]);
        let old = &self.releases[self.installed.unwrap_or(version)];
        let outcome = if force {
            self.user.run(&format!("{line} --force")).ok();
            for copy in self.copies() {
                let has_release = new
                    .iter()
                    .all(|(path, bytes)| copy.get(path) == Some(bytes));
                assert!(has_release, "`{line} --force` did not install {version}");
            }
            Outcome::Forced
        } else if before.iter().all(|copy| copy == old) {
            self.user.run(line).ok();
            assert_eq!(self.copies(), [new.clone(), new.clone()], "{line}");
            Outcome::Replaced
        } else {
            let merged: Option<Vec<Files>> = before
                .iter()
                .map(|copy| self.merged(copy, old, new))
                .collect();
            let Some(merged) = merged else {
                self.user.fails(line, "merge-conflict");
                assert_eq!(self.copies(), before, "{line}");
                return Outcome::Conflict;
            };
            self.user.run(line).ok();
            assert_eq!(self.copies(), merged, "{line}");
            Outcome::Merged
        };
        if self.installed.replace(version) == Some(version) {
            Outcome::Unchanged
        } else {
            outcome
        }
    }

    fn remove(&mut self) {
        if self.installed.take().is_some() {
            self.user.run("remove pdf").ok();
        } else {
            self.user.fails("remove pdf", "not-found");
        }
    }

    /// The expected version is installed and locked, and each mark is in a copy or a backup.
    fn check(&self) {
        let folders = ROOTS.map(|root| self.user.ls(root));
        let lockfile = self.user.read("skillpkg.lock");
        if let Some(version) = self.installed {
            assert_eq!(folders, ["pdf".to_owned(), format!("pdf-{version}")]);
            assert!(lockfile.contains(&format!("version = \"{version}\"")));
        } else {
            assert_eq!(folders, ["", ""]);
            assert!(!lockfile.contains("pdf"));
        }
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
                live.contains(mark) || self.user.backed_up(mark),
                "{mark} is lost"
            );
        }
    }
}

#[test]
fn no_sequence_of_edits_updates_downgrades_and_removals_loses_a_byte() {
    let origin = User::with_registry();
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
    origin
        .run("install pdf@1.0.0 -a claude-code,lemonclaw")
        .ok();

    let mut outcomes = Vec::new();
    for seed in 0..12 {
        let mut random = fastrand::Rng::with_seed(seed);
        let user = origin.teammate();
        user.run("install").ok();
        let mut editor = Editor {
            user,
            releases: &releases,
            installed: Some("1.0.0"),
            marks: Vec::new(),
        };
        for step in 0..25 {
            println!("seed {seed}, step {step}");
            let force = random.u8(..4) == 0;
            match random.u8(..10) {
                0..5 => editor.edit(&mut random),
                5 => editor.remove(),
                6 if editor.installed.is_some() => {
                    outcomes.push(editor.change_version("update --latest", "1.2.0", force));
                }
                _ => {
                    let version = random.choice(VERSIONS).unwrap();
                    let line = format!("install pdf@{version}");
                    outcomes.push(editor.change_version(&line, version, force));
                }
            }
            editor.check();
        }
    }
    for outcome in [
        Outcome::Replaced,
        Outcome::Merged,
        Outcome::Conflict,
        Outcome::Forced,
    ] {
        let count = outcomes.iter().filter(|seen| **seen == outcome).count();
        assert!(count >= 5, "{outcome:?} was tried only {count} times");
    }
}

#[test]
fn edits_and_their_permissions_follow_a_skill_to_another_root() {
    let user = User::new();
    user.run("install skillpkg").ok();
    user.append(".skillpkg/skills/skillpkg-1.1.0/SKILL.md", "mine");
    user.write(".skillpkg/skills/skillpkg-1.1.0/.env", "A=1");
    #[cfg(unix)]
    user.set_mode(".skillpkg/skills/skillpkg-1.1.0/SKILL.md", 0o600);
    user.write(".claude/settings.json", "{}");
    user.run("install --locked").exits(3).says("is modified");
    assert!(
        user.read(".claude/skills/skillpkg/SKILL.md")
            .ends_with("mine")
            && user.has(".claude/skills/skillpkg/.env")
    );
    #[cfg(unix)]
    assert_eq!(
        mode_of(user.path(".claude/skills/skillpkg/SKILL.md")),
        0o600
    );
    user.run("install -a codex")
        .ok()
        .says("claude-code no longer gets these skills");
}

#[cfg(target_os = "linux")]
#[test]
fn twin_names_own_modules_private_modes_and_executable_bits_all_survive() {
    let user = User::with_registry();
    let release = |version| {
        user.skill("x", version)
            .file("café/a.md", "")
            .file("é.md", "")
            .file("go", format!("#!/bin/sh\n{TEXT}{version}"))
            .publish()
    };
    release("1.0.0");
    user.run("install x -a claude-code").ok();
    release("1.1.0");
    user.write(".claude/skills/x/e\u{301}.md", "twin file");
    user.write(".claude/skills/x/cafe\u{301}/a.md", "twin folder");
    user.replace(".claude/skills/x/go", "one", "mine");
    user.set_mode(".claude/skills/x", 0o700);
    user.run("update --force --dry-run")
        .ok()
        .says("would be saved as a backup");
    user.run("update").ok();
    assert_eq!(
        [
            user.read(".claude/skills/x/e\u{301}.md"),
            user.read(".claude/skills/x/cafe\u{301}/a.md")
        ],
        ["twin file", "twin folder"]
    );
    assert!(
        is_executable(user.path(".claude/skills/x/go"))
            && user.read(".claude/skills/x/go").contains("mine")
    );
    assert_eq!(mode_of(user.path(".claude/skills/x")), 0o700);
    user.run("install --force").ok();
    user.write(".claude/skills/x/node_modules/own/a.js", "by hand");
    user.run("remove x").ok();
    assert!(user.backed_up("by hand"));
}

#[test]
fn each_file_that_conflicts_is_a_problem_of_its_own() {
    let user = User::with_registry();
    let release = |name, version| {
        user.skill(name, version)
            .file("one.md", version)
            .file("two.md", version)
            .publish();
    };
    release("a", "1.0.0");
    release("b", "1.0.0");
    user.run("install a b").ok();
    release("a", "1.1.0");
    release("b", "1.1.0");
    let edited = [("a", "one.md"), ("a", "two.md"), ("b", "one.md")];
    for (skill, file) in edited {
        user.write(&format!(".skillpkg/skills/{skill}-1.0.0/{file}"), "mine");
    }
    for line in ["update", "install a@1.1.0 b@1.1.0"] {
        let report = user.fails(line, "merge-conflict");
        let conflicts = problems(&report, "merge-conflict");
        assert_eq!(conflicts.len(), edited.len(), "{report:#}");
        for (skill, file) in edited {
            let is_named = conflicts.iter().any(|problem| {
                problem["skill"] == skill && problem["path"].as_str().unwrap().ends_with(file)
            });
            assert!(is_named, "{skill}'s {file} is not in {report:#}");
        }
        assert_eq!(user.installed(), "a-1.0.0 b-1.0.0");
    }
}

#[test]
fn a_copy_from_elsewhere_is_backed_up_where_the_state_has_no_contents() {
    let user = User::new();
    let other = user.in_project("other");
    user.skill("a", "1.0.0").at("a");
    other
        .skill("a", "1.0.0")
        .file("only-here", "Only here.")
        .at("a");
    for project in [&user, &other] {
        project.run("install ./a").ok();
    }
    // As the first release writes it.
    user.write(
        ".skillpkg/state.json",
        r#"{"format": 1, "agents": [], "roots": {"./.skillpkg/skills": ["a"]}}"#,
    );
    let copy = ".skillpkg/skills/a-1.0.0";
    user.delete(copy);
    std::fs::rename(other.path(copy), user.path(copy)).unwrap();
    user.run("install").ok();
    assert!(user.backed_up("Only here."));
}
