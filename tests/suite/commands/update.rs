//! `skillpkg update`.

use crate::support::*;

#[test]
fn update_moves_what_is_named_within_its_range_and_latest_raises_the_range() {
    let user = User::with_registry();
    for name in ["a", "b"] {
        user.skill(name, "1.0.0").publish();
    }
    user.run("install a b").ok();
    for (name, version) in [("a", "1.1.0"), ("a", "2.0.0"), ("b", "1.1.0")] {
        user.skill(name, version).publish();
    }
    let behind = &user.json("outdated")["skills"][0];
    assert_eq!(
        [&behind["locked"], &behind["allowed"], &behind["newest"]],
        ["1.0.0", "1.1.0", "2.0.0"]
    );
    user.run("update a --dry-run")
        .ok()
        .says("Would update 1 skill");
    assert_eq!(user.installed(), "a-1.0.0 b-1.0.0");
    user.run("update a").ok().says(" ~ a 1.0.0 -> 1.1.0");
    assert_eq!(user.installed(), "a-1.1.0 b-1.0.0");
    user.run("update --latest").ok();
    assert_eq!(user.installed(), "a-2.0.0 b-1.1.0");
    assert!(
        user.read("skillpkg.toml")
            .ends_with("a = \"^2.0.0\"\nb = \"^1.0.0\"\n")
    );
    user.run("outdated").ok().says("up to date");
}

#[test]
fn a_name_comes_from_the_first_registry_and_update_never_changes_it() {
    let user = User::with_registry();
    user.run("registry init ../other.git").ok();
    user.run("registry add other ../other.git").ok();
    user.skill("both", "1.0.0").publish();
    user.skill("both", "1.5.0")
        .publish_with("--registry other")
        .ok();
    user.skill("late", "1.0.0")
        .publish_with("--registry other")
        .ok();
    user.run("install both late").ok();
    user.skill("late", "1.9.0").publish();
    user.run("update").ok();
    assert_eq!(user.installed(), "both-1.0.0 late-1.0.0");
    user.run("install both --registry other").ok();
    assert!(
        user.read("skillpkg.toml")
            .contains("both = { version = \"^1.5.0\", registry = \"other\" }")
    );
    user.run("registry remove other")
        .exits(1)
        .says("is still used by both, late");
}

#[test]
fn output() {
    snapshot("update", |transcript| {
        let user = pending_update();
        transcript.case("an unknown skill", &user, "update nothing", 1);
        transcript.case(
            "a dry run with the differences",
            &user,
            "update --dry-run --diff",
            0,
        );
        user.replace(".claude/skills/pdf/doc.md", "seven", "mine");
        transcript.case("an edit that conflicts", &user, "update", 1);
        transcript.case(
            "an edit that conflicts with force",
            &user,
            "update --force",
            0,
        );
        transcript.case("nothing to do", &user, "update", 0);
        user.write(".claude/skills/pdf/notes.md", "mine");
        user.skill("pdf", "2.0.0").publish();
        transcript.case(
            "past the range with an added file",
            &user,
            "update --latest",
            0,
        );
        user.run("revoke pdf@2.0.0 --reason leaks").ok();
        transcript.case("a revoked release with no successor", &user, "update", 3);
    });
}

#[test]
fn a_skill_with_many_revoked_releases_and_no_successor_goes_and_the_others_move() {
    let user = User::with_registry();
    user.skill("a", "1.0.0").publish();
    user.skill("b", "1.0.0").publish();
    user.run("install a b").ok();
    for minor in 1..6 {
        user.skill("a", &format!("1.{minor}.0")).publish();
    }
    for minor in 0..6 {
        user.run(&format!("revoke a@1.{minor}.0 --reason bad")).ok();
    }
    user.skill("b", "1.1.0").publish();
    user.run("update").exits(3);
    assert_eq!(user.installed(), "b-1.1.0");
    user.fails("update", "revoked");
}

#[test]
fn a_conflict_in_a_skill_whose_range_was_raised_holds_up_no_other() {
    let user = User::with_registry();
    user.skill("a", "1.0.0").file("doc.md", "old\n").publish();
    user.skill("b", "1.0.0").publish();
    user.run("install a b").ok();
    user.skill("a", "2.0.0").file("doc.md", "new\n").publish();
    user.skill("b", "1.1.0").publish();
    user.write(".skillpkg/skills/a-1.0.0/doc.md", "mine\n");
    user.replace("skillpkg.toml", "a = \"^1.0.0\"", "a = \"^2.0.0\"");
    let kept = || {
        (
            contents(user.path(".skillpkg/skills/a-1.0.0")),
            user.read("skillpkg.toml"),
        )
    };
    let before = kept();

    user.fails("update", "merge-conflict");
    assert_eq!(user.installed(), "a-1.0.0 b-1.1.0");
    assert_eq!(kept(), before);
    assert!(
        user.read("skillpkg.lock")
            .contains("\"b\"\nversion = \"1.1.0\"")
    );
}

#[test]
fn moving_to_the_release_that_has_your_edits_draws_no_warning() {
    let user = User::with_pdf();
    user.run("install pdf").ok();
    user.append(".skillpkg/skills/pdf-2.0.0/SKILL.md", "My edit.\n");
    user.write(".skillpkg/skills/pdf-2.0.0/added.md", "mine");
    user.run("publish ./.skillpkg/skills/pdf-2.0.0 --bump minor")
        .ok();
    let report = user.json("update");
    assert_eq!(user.installed(), "pdf-2.1.0");
    assert!(warnings(&report).is_empty(), "{report:#}");
    user.run("verify").ok();
}

#[test]
fn one_stuck_revocation_does_not_keep_another_that_has_a_fix() {
    let user = User::with_registry();
    for name in ["a", "b", "z"] {
        user.skill(name, "1.0.0").publish();
    }
    user.run("install a b z").ok();
    user.skill("a", "1.1.0").publish();
    user.skill("b", "1.0.1").needs("a: ~1.0").publish();
    user.run("revoke b@1.0.0 --reason bad").ok();
    user.run("revoke z@1.0.0 --reason bad").ok();
    user.run("update").exits(3).says("`z` 1.0.0 was revoked");
    assert_eq!(user.installed(), "a-1.0.0 b-1.0.1");
}

#[test]
fn a_new_dependency_that_is_blocked_holds_only_the_skill_that_needs_it() {
    let user = User::with_registry();
    for name in ["a", "b", "c"] {
        user.skill(name, "1.0.0").publish();
    }
    user.run("install a b").ok();
    user.skill("a", "1.1.0").needs("c: ^1").publish();
    user.skill("b", "1.1.0").publish();
    user.write(".skillpkg/skills/c-1.0.0/mine", "mine");
    user.fails("update", "occupied");
    assert_eq!(user.installed(), "a-1.0.0 b-1.1.0 c-1.0.0");
    assert_eq!(user.ls(".skillpkg/skills/c-1.0.0"), "mine");
}

#[test]
fn the_hint_for_a_withdrawn_release_goes_back_if_there_is_no_way_forward() {
    for (withdraw, exit) in [("revoke", 3), ("yank", 0)] {
        let user = User::with_registry();
        user.skill("a", "1.0.0").publish();
        user.skill("a", "1.1.0").publish();
        user.run("install a").ok();
        user.run(&format!("{withdraw} a@1.1.0 --reason bad")).ok();
        let report = user.run("install --json").exits(exit).json();
        user.run(&suggested_command(&report, "update")).ok();
        assert_eq!(user.installed(), "a-1.0.0");
    }
}
