//! Installing another skill under a name that is taken.

use crate::support::*;

const SETTINGS: &str = ".agents/skills/ui/.env";

/// `ui` is installed from `one/ui`, with settings and an edit. `two/ui` is another author's.
fn two_authors() -> (User, Server) {
    let (user, hub) = User::with_hub();
    for owner in ["one", "two"] {
        user.skill("ui", "")
            .file("from", owner)
            .at(&format!("../{owner}/ui"));
        user.commit(user.outside(&format!("{owner}/ui")));
    }
    user.run("add one/ui -a codex").ok();
    user.write(SETTINGS, "TOKEN=secret");
    user.write(".agents/skills/ui/mine.md", "my notes");
    (user, hub)
}

#[test]
fn another_authors_skill_replaces_and_gets_nothing_of_the_users() {
    let (user, _hub) = two_authors();
    let planned = user.json("add two/ui --dry-run");
    assert_eq!(
        planned["changes"][0]["replaced"]["from"],
        "https://github.com/one/ui"
    );
    user.run("add two/ui")
        .ok()
        .says("Replaced 1 skill")
        .says("from https://github.com/one/ui was replaced")
        .says("from https://github.com/two/ui");
    assert_eq!(user.ls(".agents/skills/ui"), ".skillpkg.json SKILL.md from");
    assert!(user.backed_up("TOKEN=secret") && user.backed_up("my notes"));
}

#[cfg(unix)]
#[test]
fn a_terminal_is_asked_first() {
    let (user, _hub) = two_authors();
    user.at_terminal("add two/ui", "n")
        .exits(130)
        .prints("one/ui would be replaced");
    assert_eq!(user.from("ui"), "one");
    user.at_terminal("add two/ui", "y").ok();
    assert_eq!(user.from("ui"), "two");
}

#[test]
fn so_it_is_for_an_edited_manifest_and_for_a_registry() {
    let (user, _hub) = two_authors();
    user.replace("skillpkg.toml", "one/ui", "two/ui");
    user.run("install").ok().says("was replaced");
    assert!(!user.has(SETTINGS));

    user.write(SETTINGS, "TOKEN=other");
    user.run("registry init ../team.git").ok();
    user.skill("ui", "1.0.0")
        .publish_with("--registry ../team.git")
        .ok();
    user.run("add ui --registry ../team.git")
        .ok()
        .says("from registry `team`");
    assert!(!user.has(SETTINGS) && user.backed_up("TOKEN=other"));
}

#[test]
fn the_same_skill_by_origin_or_content_keeps_the_users_files() {
    let (user, _hub) = two_authors();
    user.write("../one/ui/from", "one, later");
    user.commit(user.outside("one/ui"));
    user.run("add https://github.com/one/ui#main")
        .ok()
        .says("Updated");

    user.write("../one/ui/from", "one, mirrored");
    user.commit(user.outside("one/ui"));
    user.run("registry init ../team.git").ok();
    user.run("publish one/ui --bump patch --registry ../team.git")
        .ok();
    user.run("add ui --registry ../team.git")
        .ok()
        .says("Updated");

    user.run("add ../one/ui").ok().never("replaced");
    assert!(user.has(SETTINGS) && user.has(".agents/skills/ui/mine.md"));
}

#[test]
fn a_namesake_in_the_same_repository_is_another_skill_even_if_the_first_is_gone() {
    for is_gone in [false, true] {
        let (user, _hub) = User::with_hub();
        user.upstream(&[("ui", "sales/ui"), ("ui", "legal/ui")]);
        user.run("add o/r -s sales/ui -a codex").ok();
        user.write(SETTINGS, "TOKEN=secret");
        if is_gone {
            user.delete("../o/r/sales");
            user.upstream(&[]);
        }
        user.run("add o/r -s legal/ui").ok().says("was replaced");
        assert!(!user.has(SETTINGS) && user.backed_up("TOKEN=secret"));
    }
}

#[test]
fn an_archive_is_the_same_skill_only_in_another_version() {
    let user = User::new();
    let server = Server::files(user.outside("www"));
    for file in ["one-1.0.zip", "one-1.1.zip", "two.zip"] {
        let entry = format!("---\nname: ui\n---\n{file}");
        user.write(
            &format!("../www/files/{file}"),
            zip_of(&[("SKILL.md", entry)]),
        );
    }
    let add = |file: &str| user.run(&format!("add {}/files/{file} -a codex", server.url));
    add("one-1.0.zip").ok();
    user.write(SETTINGS, "TOKEN=secret");
    add("one-1.1.zip").ok().says("Updated");
    assert!(user.has(SETTINGS));
    add("two.zip").ok().says("was replaced");
    assert!(!user.has(SETTINGS));
}

#[test]
fn a_release_from_another_origin_replaces_though_an_older_one_had_the_same_content() {
    let (user, _hub) = two_authors();
    user.run("registry init ../team.git").ok();
    for owner in ["one", "two"] {
        user.run(&format!(
            "publish {owner}/ui --bump patch --registry ../team.git"
        ))
        .ok();
    }
    user.run("add ui --registry ../team.git")
        .ok()
        .says("was replaced");
    assert!(!user.has(SETTINGS));
}
