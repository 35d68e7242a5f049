//! `gitignore = true` keeps git ignoring exactly the folders that skillpkg manages.

use crate::support::*;

fn opt_in(user: &User) {
    let manifest = user.read("skillpkg.toml");
    user.write("skillpkg.toml", format!("gitignore = true\n{manifest}"));
}

fn untracked(user: &User) -> String {
    user.git(&user.project, "ls-files --others --exclude-standard")
        .replace('\n', " ")
}

#[test]
fn git_ignores_what_is_managed_and_nothing_else_for_as_long_as_that_is_asked_for() {
    let user = pending_update();
    user.git(&user.project, "init -q");
    user.write(".git/info/exclude", "# mine\r\n/scratch");
    user.skill("pdf-notes", "").at(".claude/skills/pdf-notes");
    user.skill("pdf", "").at("../work/pdf");
    user.run("install").ok();
    assert!(untracked(&user).contains(".claude/skills/pdf/"));

    opt_in(&user);
    let expected = ".claude/skills/pdf-notes/SKILL.md skillpkg.lock skillpkg.toml";
    for line in [
        "install",
        "update",
        "install -a codex",
        "link ../work/pdf",
        "unlink pdf",
        "disable pdf",
    ] {
        user.run(line).ok();
        assert_eq!(untracked(&user), expected, "{line}");
    }
    assert_eq!(user.read(".git/info/exclude"), "# mine\r\n/scratch\n");
    user.run("enable pdf").ok();
    assert_eq!(user.ls(".claude/skills"), "pdf pdf-notes");
    user.replace("skillpkg.toml", "gitignore = true", "");
    user.run("install").ok();
    assert_eq!(user.read(".git/info/exclude"), "# mine\r\n/scratch\n");
}

#[test]
fn projects_and_worktrees_of_one_repository_each_keep_their_own_list() {
    let top = User::new();
    let projects = ["project/apps/[a]", "project/b"].map(|folder| top.in_project(folder));
    for project in &projects {
        project.write("skillpkg.toml", "gitignore = true\n");
    }
    top.commit(&top.project);
    top.git(&top.project, "worktree add -q ../other");
    let worktree = top.in_project("other/b");
    for (user, skill) in projects
        .iter()
        .zip(["skillpkg", "markdown-links"])
        .chain([(&worktree, "weekly-report")])
    {
        user.run(&format!("install {skill} -a claude-code")).ok();
    }
    assert_eq!(untracked(&top), "apps/[a]/skillpkg.lock b/skillpkg.lock");
    assert_eq!(untracked(&worktree), "skillpkg.lock");

    top.delete("../other");
    projects[1].run("install").ok();
    assert!(!top.read(".git/info/exclude").contains("weekly-report"));
}

#[test]
fn folders_that_git_tracks_already_are_named() {
    let user = pending_update();
    user.commit(&user.project);
    opt_in(&user);
    user.run("install")
        .ok()
        .says("git rm -r --cached ./.claude/skills/pdf");
}

#[cfg(unix)]
#[test]
fn the_list_is_not_written_through_a_link() {
    let user = pending_update();
    user.git(&user.project, "init -q");
    user.delete(".git/info");
    user.write("../elsewhere/exclude", "theirs");
    user.link(".git/info", "../../elsewhere");
    opt_in(&user);
    user.run("install").ok().says("`gitignore` has no effect");
    assert_eq!(user.read("../elsewhere/exclude"), "theirs");
}
