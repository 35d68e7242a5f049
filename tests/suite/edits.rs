//! No update costs anyone an edit.

use std::collections::BTreeSet;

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
    assert_eq!(user.read(".claude/skills/pdf/doc.md"), TEXT.replace("one", "mine"));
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
        user.run("update").exits(1).says("cannot be merged").says(file);
        user.run("install pdf@1.1.0").exits(1).says(file);
        assert_eq!(
            (copies(), user.ls(".lemonclaw/skills")),
            (before, "other-1.1.0 pdf-1.0.0".to_owned())
        );
        assert!(user.read("skillpkg.lock").contains("\"pdf\"\nversion = \"1.0.0\""));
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
    user.run("install").exits(1).says("the old release cannot be had");
    assert_eq!(
        (user.read("skillpkg.lock"), user.ls(".lemonclaw/skills")),
        (newer, "pdf-1.0.0".to_owned())
    );
}

/// Each write leaves a mark of its own. Whatever happens next, every mark that the user has not
/// overwritten is in an installed copy or a backup.
#[test]
fn no_sequence_of_edits_updates_downgrades_and_removals_loses_a_byte() {
    let origin = User::with_registry();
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
    let release = |version, doc: &str| {
        origin
            .skill("pdf", version)
            .file("doc.md", doc)
            .file("same.md", TEXT)
            .file("blob", format!("\0{version}"))
    };
    release("1.0.0", TEXT).file("only1", TEXT).file(".gitignore", "*.log").publish();
    release("1.1.0", &TEXT.replace("two", "2")).file("only2/x", TEXT).publish();
    release("1.2.0", &TEXT.replace("six", "6")).file("only2", TEXT).file("out.log", "").publish();
    origin.run("install pdf@1.0.0 -a claude-code,lemonclaw").ok();
    for seed in 0..12 {
        let (user, mut random, mut marks) =
            (origin.teammate(), fastrand::Rng::with_seed(seed), BTreeSet::new());
        user.run("install").ok();
        for step in 0..25 {
            let force = if random.u8(..4) == 0 { "--force" } else { "" };
            match random.u8(..10) {
                0..5 => {
                    let root = random.choice([".claude/skills", ".lemonclaw/skills"]).unwrap();
                    let file =
                        user.path(root).join(user.ls(root)).join(random.choice(files).unwrap());
                    let old = String::from_utf8(std::fs::read(&file).unwrap_or_default()).unwrap();
                    let (mark, mut lines) =
                        (format!("mark {step}."), old.lines().collect::<Vec<_>>());
                    lines.insert(random.usize(..=lines.len()), &mark);
                    let writable = !user.ls(root).is_empty()
                        && std::fs::create_dir_all(file.parent().unwrap()).is_ok();
                    if writable && std::fs::write(&file, lines.join("\n") + "\n").is_ok() {
                        marks.insert(mark);
                    }
                }
                5..8 => drop(user.run(&format!("install pdf@1.{}.0 {force}", random.u8(..3)))),
                8 => drop(user.run(&format!("update --latest {force}"))),
                _ => drop(user.run("remove pdf")),
            }
            let live = [".claude", ".lemonclaw"].map(|folder| {
                contents(user.path(folder)).into_values().flatten().collect::<Vec<u8>>()
            });
            let live = String::from_utf8(live.concat()).unwrap();
            assert!(!live.contains("<<<<<<<"), "seed {seed}, step {step}");
            for mark in &marks {
                assert!(
                    live.contains(mark) || user.backed_up(mark),
                    "seed {seed}, step {step}: {mark} is lost"
                );
            }
        }
    }
}

#[test]
fn edits_and_their_permissions_follow_a_skill_to_another_root() {
    use std::os::unix::fs::PermissionsExt;
    let user = User::new();
    user.run("install skillpkg").ok();
    user.append(".skillpkg/skills/skillpkg-1.0.0/SKILL.md", "mine");
    user.write(".skillpkg/skills/skillpkg-1.0.0/.env", "A=1");
    std::fs::set_permissions(
        user.path(".skillpkg/skills/skillpkg-1.0.0/SKILL.md"),
        std::fs::Permissions::from_mode(0o600),
    )
    .unwrap();
    user.write(".claude/settings.json", "{}");
    user.run("install --locked").exits(3).says("is modified");
    assert!(
        user.read(".claude/skills/skillpkg/SKILL.md").ends_with("mine")
            && user.has(".claude/skills/skillpkg/.env")
    );
    assert_eq!(
        user.path(".claude/skills/skillpkg/SKILL.md").metadata().unwrap().permissions().mode()
            & 0o777,
        0o600
    );
    user.run("install -a codex").ok().says("claude-code no longer gets these skills");
}

#[test]
fn twin_names_own_modules_private_modes_and_executable_bits_all_survive() {
    use std::os::unix::fs::PermissionsExt;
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
    std::fs::set_permissions(user.path(".claude/skills/x"), std::fs::Permissions::from_mode(0o700))
        .unwrap();
    user.run("update --force --dry-run").ok().says("would be saved as a backup");
    user.run("update").ok();
    assert_eq!(
        [user.read(".claude/skills/x/e\u{301}.md"), user.read(".claude/skills/x/cafe\u{301}/a.md")],
        ["twin file", "twin folder"]
    );
    assert!(
        is_executable(user.path(".claude/skills/x/go"))
            && user.read(".claude/skills/x/go").contains("mine")
    );
    assert_eq!(
        user.path(".claude/skills/x").metadata().unwrap().permissions().mode() & 0o777,
        0o700
    );
    user.run("install --force").ok();
    user.write(".claude/skills/x/node_modules/own/a.js", "by hand");
    user.run("remove x").ok();
    assert!(user.backed_up("by hand"));
}
