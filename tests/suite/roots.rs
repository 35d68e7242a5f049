//! Roots: layouts, shadowing, and folders that are the user's.

use crate::support::*;

#[test]
fn skills_go_to_the_first_named_root_and_leave_a_root_that_is_no_longer_used() {
    let user = User::with_pdf();
    let manifest = user.read("skillpkg.toml");
    user.write("skillpkg.toml", format!("roots = [\"tools/skills\", \"more\"]\n{manifest}"));
    user.run("install pdf").ok();
    assert_eq!([user.ls("tools/skills"), user.ls("more"), user.installed()], ["pdf-2.0.0", "", ""]);
    user.replace(
        "skillpkg.toml",
        "\"tools/skills\"",
        "{ path = \"tools/skills\", layout = \"plain\" }",
    );
    user.write("tools/skills/pdf-2.0.0/.env", "A=1");
    user.run("install").ok();
    assert_eq!([user.ls("tools/skills"), user.read("tools/skills/pdf/.env")], ["pdf", "A=1"]);
    user.replace("skillpkg.toml", "roots =", "#");
    user.run("install").ok().says("Saved a backup");
    assert_eq!([user.ls("tools/skills"), user.installed()], ["", "pdf-2.0.0"]);
    assert!(user.backed_up("A=1"));
}

#[test]
fn root_stands_in_for_all_others_for_one_run_and_prunes_nothing() {
    let user = User::with_pdf();
    user.run("install pdf").ok();
    user.skill("pdf", "1.0.0").at("../low/pdf");
    user.run("install --root ../high --root ../low").ok().says("shadows");
    assert_eq!([user.ls("../high"), user.installed()], ["pdf-2.0.0"; 2]);
    user.run("which pdf --root ../low --root ../high").ok().prints("low/pdf\n");
    user.run("install --root .claude/skills").ok();
    assert_eq!(user.ls(".claude/skills"), "pdf");
    user.run("remove pdf --root ../high").ok();
    assert_eq!(user.ls("../high"), "");
}

#[test]
fn list_shows_the_winner_and_what_it_shadows_hand_made_skills_included() {
    let user = User::with_pdf();
    user.skill("pdf", "1.9.0").at("~/.claude/skills/old");
    user.skill("pdf", "2.0.0").at("~/.agents/skills/pdf");
    user.run("install pdf")
        .ok()
        .says(".skillpkg/skills/pdf-2.0.0 (2.0.0) shadows ~/.claude/skills/old (1.9.0)")
        .never(".agents");
    let list = user.json("list");
    let (skill, shadows) = (&list["skills"][0], &list["skills"][0]["shadows"]);
    assert_eq!(
        (&skill["name"], &skill["version"], &skill["managed"]),
        (&"pdf".into(), &"2.0.0".into(), &true.into())
    );
    assert_eq!(
        (&shadows[0]["version"], &shadows[0]["identical"], &shadows[1]["identical"]),
        (&"1.9.0".into(), &false.into(), &true.into())
    );
    assert!(list["roots"].as_array().unwrap().iter().any(|root| root["exists"] == false));
    let which = user.run("which pdf").ok().says("shadows");
    assert_eq!(which.stdout.trim(), user.path(".skillpkg/skills/pdf-2.0.0").to_str().unwrap());
}

#[test]
fn in_one_root_the_higher_version_wins_and_a_root_may_be_a_skill() {
    let user = User::new();
    user.skill("pdf", "1.9.0").at("a/pdf-1.9.0");
    user.skill("pdf", "1.10.0").at("a/pdf-1.10.0");
    user.skill("solo", "").at("b");
    user.run("which pdf --root a").ok().prints("pdf-1.10.0");
    user.run("which solo --root b").ok().prints("project/b\n");
    user.run("install skillpkg --root b").exits(1).says("is a skill");
}

#[test]
fn a_user_root_that_is_a_link_works_and_does_not_shadow_itself() {
    let user = User::new();
    user.write("~/dotfiles/skills/.keep", "");
    user.link("~/.claude/skills", user.path("~/dotfiles/skills"));
    user.link("~/.agents/skills", user.path("~/dotfiles/skills"));
    user.write("~/dotfiles/skillpkg.toml", "");
    user.link("~/.config/skillpkg/skillpkg.toml", user.path("~/dotfiles/skillpkg.toml"));
    user.run("install -g skillpkg -a claude-code,codex").ok().never("shadows");
    assert_eq!(user.json("list")["skills"][0]["shadows"], serde_json::json!([]));
    assert!(
        user.path("~/.claude/skills").is_symlink()
            && user.read("~/dotfiles/skillpkg.toml").contains("skillpkg =")
    );
}

#[test]
fn a_hand_made_folder_is_replaced_only_by_force_and_after_a_backup() {
    let user = User::with_pdf();
    user.skill("pdf", "").file("notes.md", "by hand").at(".claude/skills/pdf");
    let before = contents(user.path(".claude"));
    user.run("install pdf").exits(1).says("is in the way").says("--force");
    assert_eq!((contents(user.path(".claude")), user.has("skillpkg.lock")), (before, false));
    user.run("install pdf --force").ok().says("Saved a backup");
    assert!(user.backed_up("by hand") && !user.has(".claude/skills/pdf/notes.md"));
}

#[test]
fn no_command_deletes_a_hand_made_folder_that_replaced_a_managed_one_or_a_renamed_copy() {
    let user = User::with_pdf();
    user.run("install pdf -a claude-code").ok();
    std::fs::rename(user.path(".claude/skills/pdf"), user.path(".claude/skills/my-pdf")).unwrap();
    user.skill("pdf", "").at(".claude/skills/pdf");
    user.skill("pdf", "2.1.0").publish();
    let before = contents(user.path(".claude"));
    for (line, code) in [
        ("install", 1),
        ("update", 1),
        ("verify", 3),
        ("remove pdf --force", 0),
        ("install --force", 0),
    ] {
        user.run(line).exits(code);
        assert_eq!(contents(user.path(".claude")), before, "{line}");
    }
}

#[test]
fn what_is_broken_in_a_root_is_a_note() {
    let user = User::new();
    user.write(".claude/skills/binary/SKILL.md", [0, 1, 2, 255]);
    user.write(
        ".claude/skills/huge/SKILL.md",
        format!("---\nname: huge\nx: {}\n---\n", "[".repeat(3_000_000)),
    );
    user.write(".claude/skills/pipe/x", "");
    Run::of(user.command("mkfifo").arg(".claude/skills/pipe/SKILL.md")).ok();
    user.link(".claude/skills/loop", "loop");
    user.link(".claude/skills/dead", "nowhere");
    user.write(".agents/skills", "a file");
    let list = user
        .run("list")
        .ok()
        .prints("binary, not text")
        .prints("not a regular file")
        .prints("`loop` cannot be read");
    list.prints("`dead` is a dead link").prints("it cannot be read").says("3 skills");
    user.run("grep x").ok();
}

#[test]
fn read_and_grep_stay_inside_the_winning_copy() {
    let user = User::new();
    user.skill("pdf", "2.0.0")
        .file("ref/a.md", "one\nneedle\n")
        .file("node_modules/x/y.js", "needle")
        .file(".env", "needle")
        .at(".agents/skills/pdf");
    user.skill("pdf", "1.0.0").file("old.md", "needle").at("~/.agents/skills/pdf");
    user.write("secret", "needle");
    user.link(".agents/skills/pdf/link", "../../../secret");
    user.run("read pdf").ok().prints("This is pdf 2.0.0");
    assert_eq!(user.run("read pdf ref/a.md").ok().stdout, "one\nneedle\n");
    for file in ["../../../secret", "link", "/etc/passwd", ".env", "old.md"] {
        user.run(&format!("read pdf {file}")).exits(1).never("needle");
    }
    assert_eq!(user.run("grep -i NEED.E").ok().stdout, "pdf/ref/a.md:2: needle\n");
    user.run("grep absent pdf").exits(1);
    user.run("grep (").exits(2).says("regular expression");
}

#[test]
fn a_project_does_not_prune_the_skills_of_a_project_inside_it() {
    let user = User::new();
    user.in_project("project/sub").run("install skillpkg -a claude-code").ok();
    user.write(
        "skillpkg.toml",
        "roots = [{ path = \"sub/.claude/skills\", layout = \"plain\" }]\n",
    );
    user.run("install weekly-report").ok();
    user.run("remove weekly-report").ok();
    assert_eq!(user.ls("sub/.claude/skills"), "skillpkg");
}
