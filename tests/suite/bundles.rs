//! A bundle stands for a set of skills, and gets no folder.

use crate::support::*;

#[test]
fn output() {
    snapshot("bundles", |t| {
        let user = bundled_project();
        t.case("why", &user, "why lint", 0);
        t.case("why, for an unknown skill", &user, "why lnt", 1);
        t.case("listed", &user, "list --agent claude-code", 0);
        t.case("it has no folder", &user, "which frontend", 1);
    });
}

#[test]
fn everyone_gets_the_skills_of_the_bundle_as_it_changes() {
    let user = bundled_project();
    assert!(user.read("skillpkg.lock").contains("version = 2\n"));
    let teammate = user.teammate();
    teammate.run("install --locked").ok();
    assert_eq!(teammate.ls(".claude/skills"), "css lint review");
    teammate.run("verify").ok();
    teammate.run("list").ok().never("not installed");

    user.skill("html", "1.0.0").publish();
    user.skill("base", "1.0.0").bundles("html: ^1").publish();
    user.skill("frontend", "1.1.0")
        .bundles("base: ^1")
        .publish();
    teammate.run("update").ok();
    assert_eq!(teammate.ls(".claude/skills"), "html lint review");
    teammate.run("why html").ok().prints("frontend needs ^1");
    teammate.run("remove frontend").ok().never("warning");
    assert_eq!(teammate.ls(".claude/skills"), "lint review");
    assert!(teammate.read("skillpkg.lock").contains("version = 1\n"));

    user.run("revoke frontend@1.0.0 --reason harmful").ok();
    user.run("install").exits(3).says("harmful");
}

#[test]
fn the_template_is_a_bundle_that_can_be_installed_and_published() {
    let user = User::with_registry();
    user.run("new frontend --template bundle").ok();
    user.run("install ./frontend -a claude-code").ok();
    assert_eq!(user.ls(".claude/skills"), "markdown-links");
    user.run("publish frontend").ok();
    user.run("install frontend --registry team").ok();
    assert_eq!(user.ls(".claude/skills"), "markdown-links");
}

#[test]
fn the_index_alone_cannot_make_a_skill_a_bundle() {
    let user = User::with_pdf();
    user.tamper("pdf", |line| {
        line.replace(r#""published""#, r#""bundle":true,"published""#)
    });
    user.fails("install pdf", "digest-mismatch");
}

#[test]
fn a_bundle_from_an_older_publisher_gets_a_folder_and_a_warning() {
    let user = User::with_pdf();
    user.skill("set", "1.0.0").bundles("pdf: ^2").publish();
    user.tamper("set", |line| line.replace(r#""bundle":true,"#, ""));
    user.on_machine("reader")
        .run("install set")
        .ok()
        .says("older skillpkg");
    assert_eq!(user.installed(), "pdf-2.0.0 set-1.0.0");
}

#[test]
fn the_lockfile_alone_cannot_make_a_skill_a_bundle() {
    let user = locked_project();
    user.append("skillpkg.lock", "bundle = true\n");
    for line in ["install --locked", "verify"] {
        user.fails(line, "digest-mismatch");
    }
    assert_eq!(user.installed(), "pdf-1.0.0");
}
