//! `skillpkg deprecate`.

use crate::support::*;

const DEPRECATE: &str = "deprecate pdf --use documents --reason 'merged into documents'";

fn project() -> User {
    let user = two_releases();
    user.skill("documents", "1.0.0").publish();
    user
}

#[test]
fn a_deprecated_skill_still_installs_and_its_successor_is_named() {
    let user = project();
    user.skill("review", "1.0.0").needs("pdf: 1.0.0").publish();
    user.run(DEPRECATE).ok();
    user.run("registry export team ../site").ok();
    let site = Server::files(user.outside("site"));
    for (name, url) in [
        ("git", "../team.git"),
        ("site", &format!("sparse+{}", site.url)),
    ] {
        let other = user.on_machine(name).in_project(&format!("{name}-project"));
        other.run(&format!("registry add team {url}")).ok();
        other
            .run("install review")
            .ok()
            .says("`pdf` is deprecated, use `documents`");
        assert_eq!(other.installed(), "pdf-1.0.0 review-1.0.0");
        for line in ["outdated", "search pdf", "audit", "info pdf@1.0.0"] {
            other.run(line).ok().prints("deprecated, use `documents`");
        }
        other.run("verify").ok();
    }
    user.run("registry check").ok();
}

#[test]
fn it_outlasts_later_releases_and_yanks_and_breaks_no_signature() {
    let user = User::with_registry();
    let key = ssh_key(&user, "key");
    user.append("skillpkg.toml", &format!("signers = ['{key}']\n"));
    user.skill("pdf", "1.0.0")
        .publish_with("--sign ../key")
        .ok();
    user.run("install pdf").ok();
    user.run("deprecate pdf --reason old").ok();
    user.run("verify").ok().says("deprecated: old");
    user.skill("pdf", "1.1.0")
        .publish_with("--sign ../key")
        .ok()
        .says("still deprecated");
    user.run("yank pdf@1.0.0").ok();
    user.run("update").ok().says("deprecated: old");
    user.run("deprecate pdf --reason older").ok();
    user.run("deprecate pdf --undo").ok();
    user.run("outdated --exit-code").ok().never("deprecated");
}

#[test]
fn the_hint_after_publishing_is_about_the_registry_that_was_published_to() {
    let user = User::with_pdf();
    let other = "--registry ../other.git";
    user.run("registry init ../other.git").ok();
    user.skill("pdf", "1.0.0").publish_with(other).ok();
    user.run(&format!("deprecate pdf --reason old {other}"))
        .ok();
    let published = user
        .skill("pdf", "1.1.0")
        .publish_with(&format!("{other} --json"));
    let undo = suggested_command(&published.ok().json(), "--undo");
    assert_eq!(user.json(&undo)["changed"], true);
}

#[test]
fn output() {
    snapshot("deprecate", |transcript| {
        let user = project();
        transcript.case("a dry run", &user, &format!("{DEPRECATE} --dry-run"), 0);
        transcript.case("a skill", &user, DEPRECATE, 0);
        transcript.case("the same again", &user, DEPRECATE, 0);
        transcript.case("install", &user, "install", 0);
        transcript.case("outdated", &user, "outdated", 0);
        transcript.case("search", &user, "search pdf", 0);
        transcript.case(
            "a circle",
            &user,
            "deprecate documents --use pdf --reason x",
            1,
        );
        transcript.case("undo", &user, "deprecate pdf --undo", 0);
        transcript.case("an unknown skill", &user, "deprecate pfd --reason x", 1);
        transcript.case(
            "an unknown successor",
            &user,
            "deprecate pdf --use docs --reason x",
            1,
        );
        transcript.case("no reason", &user, "deprecate pdf", 2);
    });
}
