//! No update costs anyone an edit.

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
