//! `skillpkg registry`.

use crate::support::*;

#[test]
fn init_adds_two_branches_and_touches_no_other() {
    let user = User::new();
    user.write("README.md", "ours");
    let head = user.commit(&user.project);
    user.run("registry init .").ok().says("is now a registry");
    user.run("registry init .").ok().says("already");
    user.skill("pdf", "1.0.0").publish_with("--registry .").ok();
    assert_eq!(
        user.git(".", "branch --format=%(refname:short)"),
        "main\nskillpkg/archives\nskillpkg/index"
    );
    assert_eq!(
        (user.git(".", "rev-parse HEAD"), user.git(".", "status --short")),
        (head, String::new())
    );
    assert_eq!(user.git(".", "ls-tree --name-only skillpkg/archives"), "README.md");
    user.git(".", "fsck --strict");
    user.write("../full/file", "");
    user.run("registry init ../full").exits(1).says("name a git repository, or a new folder");
}

#[test]
fn registry_check_finds_bad_lines_lost_archives_and_unmet_dependencies() {
    let user = two_releases();
    user.skill("review", "1.0.0").needs("pdf: ~1.1").publish();
    user.run("registry check").ok().says("3 releases of 2 skills: 0 problems");
    user.run("yank pdf@1.1.0").ok();
    user.tamper("broken", |_| "{not json\n".into());
    user.tamper("skills/00/misplaced.jsonl", |_| "{}".into());
    user.git(user.registry(), "branch -D skillpkg/archives");
    let found = user
        .run("registry check")
        .exits(1)
        .says("needs `pdf` ~1.1")
        .says("broken.jsonl is malformed at line 1");
    found.says("misplaced.jsonl is not where").says("not reachable");
    user.run("install broken").exits(1).says("malformed");
}
