//! Roots: layouts, shadowing, and folders that are the user's.

use crate::support::*;

#[test]
fn skills_go_to_the_first_named_root_and_leave_a_root_that_is_no_longer_used() {
    let user = User::with_pdf();
    let manifest = user.read("skillpkg.toml");
    user.write(
        "skillpkg.toml",
        format!("roots = [\"tools/skills\", \"more\"]\n{manifest}"),
    );
    user.run("install pdf").ok();
    assert_eq!(
        [user.ls("tools/skills"), user.ls("more"), user.installed()],
        ["pdf-2.0.0", "", ""]
    );
    user.replace(
        "skillpkg.toml",
        "\"tools/skills\"",
        "{ path = \"tools/skills\", layout = \"plain\" }",
    );
    user.write("tools/skills/pdf-2.0.0/.env", "A=1");
    user.run("install").ok();
    assert_eq!(
        [user.ls("tools/skills"), user.read("tools/skills/pdf/.env")],
        ["pdf", "A=1"]
    );
    user.replace("skillpkg.toml", "roots =", "#");
    user.run("install").ok().says("Saved a backup");
    assert_eq!(
        [user.ls("tools/skills"), user.installed()],
        ["", "pdf-2.0.0"]
    );
    assert!(user.backed_up("A=1"));
}

#[cfg(unix)]
#[test]
fn a_user_root_that_is_a_link_works_and_does_not_shadow_itself() {
    let user = User::new();
    user.write("~/dotfiles/skills/.keep", "");
    user.link("~/.claude/skills", user.path("~/dotfiles/skills"));
    user.link("~/.agents/skills", user.path("~/dotfiles/skills"));
    user.write("~/dotfiles/skillpkg.toml", "");
    user.link(
        "~/.config/skillpkg/skillpkg.toml",
        user.path("~/dotfiles/skillpkg.toml"),
    );
    user.run("install -g skillpkg -a claude-code,codex")
        .ok()
        .never("shadows");
    assert_eq!(
        user.json("list")["skills"][0]["shadows"],
        serde_json::json!([])
    );
    assert!(
        user.path("~/.claude/skills").is_symlink()
            && user.read("~/dotfiles/skillpkg.toml").contains("skillpkg =")
    );
}

#[test]
fn a_hand_made_folder_is_replaced_only_by_force_and_after_a_backup() {
    let user = User::with_pdf();
    user.skill("pdf", "")
        .file("notes.md", "by hand")
        .at(".claude/skills/pdf");
    let before = contents(user.path(".claude"));
    user.run("install pdf")
        .exits(1)
        .says("is in the way")
        .says("--force");
    assert_eq!(
        (contents(user.path(".claude")), user.has("skillpkg.lock")),
        (before, false)
    );
    user.run("install pdf --force").ok().says("Saved a backup");
    assert!(user.backed_up("by hand") && !user.has(".claude/skills/pdf/notes.md"));
}

#[test]
fn no_command_deletes_a_hand_made_folder_that_replaced_a_managed_one_or_a_renamed_copy() {
    let user = User::with_pdf();
    user.run("install pdf -a claude-code").ok();
    std::fs::rename(
        user.path(".claude/skills/pdf"),
        user.path(".claude/skills/my-pdf"),
    )
    .unwrap();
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
fn read_and_grep_stay_inside_the_winning_copy() {
    let user = User::new();
    user.skill("pdf", "2.0.0")
        .file("ref/a.md", "one\nneedle\n")
        .file("node_modules/x/y.js", "needle")
        .file(".env", "needle")
        .at(".agents/skills/pdf");
    user.skill("pdf", "1.0.0")
        .file("old.md", "needle")
        .at("~/.agents/skills/pdf");
    user.write("secret", "needle");
    #[cfg(unix)]
    user.link(".agents/skills/pdf/link", "../../../secret");
    user.run("read pdf").ok().prints("This is pdf 2.0.0");
    assert_eq!(user.run("read pdf ref/a.md").ok().stdout, "one\nneedle\n");
    for file in ["../../../secret", "link", "/etc/passwd", ".env", "old.md"] {
        user.run(&format!("read pdf {file}"))
            .exits(1)
            .never("needle");
    }
    assert_eq!(
        user.run("grep -i NEED.E").ok().stdout,
        "pdf/ref/a.md:2: needle\n"
    );
    user.run("grep absent pdf").exits(1);
    user.run("grep (").exits(2).says("regular expression");
}

#[test]
fn a_project_does_not_prune_the_skills_of_a_project_inside_it() {
    let user = User::new();
    user.in_project("project/sub")
        .run("install skillpkg -a claude-code")
        .ok();
    user.write(
        "skillpkg.toml",
        "roots = [{ path = \"sub/.claude/skills\", layout = \"plain\" }]\n",
    );
    user.run("install weekly-report").ok();
    user.run("remove weekly-report").ok();
    assert_eq!(user.ls("sub/.claude/skills"), "skillpkg");
}

/// Installs a skill in another project, and copies its folder into this one's `.claude/skills`.
fn copy_in(user: &User, name: &str) {
    let other = user.in_project("other");
    other
        .skill(name, "1.0.0")
        .file("notes.md", "from the other project")
        .at(name);
    other.run(&format!("install ./{name} -a claude-code")).ok();
    for (path, bytes) in contents(other.path(".claude")) {
        user.write(&format!(".claude/{path}"), bytes);
    }
}

#[track_caller]
fn assert_install_backs_up_the_copy(user: &User) {
    let report = user.json("install");
    let Some(backup) = report["backups"][0]["path"].as_str() else {
        panic!("there is no backup in {report:#}");
    };
    assert_eq!(
        user.read(&format!("{backup}/notes.md")),
        "from the other project"
    );
    assert_eq!(user.ls(".claude/skills"), "pdf");
    user.run("verify").ok();
}

#[test]
fn a_folder_that_another_project_installed_is_backed_up_before_it_is_pruned() {
    let user = User::with_pdf();
    user.run("install pdf -a claude-code").ok();
    copy_in(&user, "notes");
    assert_install_backs_up_the_copy(&user);
}

#[test]
fn a_folder_that_another_project_installed_is_backed_up_even_in_the_place_of_ours() {
    let user = User::with_pdf();
    user.run("install pdf -a claude-code").ok();
    user.delete(".claude/skills/pdf");
    copy_in(&user, "pdf");
    assert_install_backs_up_the_copy(&user);
}

#[test]
fn a_clean_copy_of_our_own_is_updated_and_removed_with_no_backup() {
    let user = User::with_pdf();
    user.run("install pdf -a claude-code,lemonclaw").ok();
    user.skill("pdf", "2.1.0").publish();
    for (line, action) in [("update", "updated"), ("remove pdf", "removed")] {
        let report = user.json(line);
        assert_eq!(report["changes"][0]["action"], action);
        assert_eq!(report["backups"], serde_json::json!([]));
    }
    assert_eq!(user.ls("~/.local/share/skillpkg/backups"), "");
}

#[cfg(unix)]
#[test]
fn a_root_that_leads_out_of_the_project_is_refused_with_where_it_leads() {
    let user = User::new();
    user.write("~/elsewhere/.keep", "");
    user.link(".claude", user.path("~/elsewhere"));
    user.run("install skillpkg -a claude-code")
        .exits(1)
        .says("cannot install into .claude/skills: it leads to ~/elsewhere/skills");
}
