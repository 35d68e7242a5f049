//! `skillpkg remove`.

use serde_json::json;

use crate::support::*;

#[test]
fn dependencies_come_and_go_with_the_skills_that_need_them() {
    let user = User::with_registry();
    user.skill("pdf", "1.4.0").publish();
    user.skill("pdf", "2.0.0").publish();
    user.skill("review", "1.0.0").needs("pdf: ^1.4").publish();
    user.skill("notes", "1.0.0")
        .meta("openclaw: { requires: { skills: [pdf] } }")
        .publish();
    user.run("install review notes").ok();
    assert_eq!(user.installed(), "notes-1.0.0 pdf-1.4.0 review-1.0.0");
    user.run("remove pdf")
        .exits(1)
        .says("it is a dependency of `notes`, `review`");
    user.run("remove review --offline").ok();
    assert_eq!(user.installed(), "notes-1.0.0 pdf-1.4.0");
    user.run("rm notes").ok().says(" - pdf 1.4.0");
    assert_eq!(user.installed(), "");
}

#[test]
fn output() {
    snapshot("remove", |transcript| {
        let user = User::with_pdf();
        user.skill("review", "1.0.0").needs("pdf: ^2").publish();
        user.run("install review").ok();
        transcript.case("a dependency", &user, "remove pdf", 1);
        transcript.case("an unknown skill", &user, "remove nothing", 1);
        transcript.case("no name", &user, "remove", 2);
        user.append(".skillpkg/skills/review-1.0.0/SKILL.md", "mine");
        transcript.case("a dry run", &user, "remove review --dry-run", 0);
        transcript.case(
            "an edited skill and its dependency",
            &user,
            "remove review",
            0,
        );
    });
}

#[cfg(unix)]
#[test]
fn a_failure_to_tidy_up_afterwards_is_a_warning_in_the_report() {
    let user = User::with_pdf();
    user.run("install pdf").ok();
    user.append(".skillpkg/skills/pdf-2.0.0/SKILL.md", "my edit");
    user.write("../elsewhere/pdf/file", "not ours");
    user.link(".skillpkg/envs", user.outside("elsewhere"));

    let report = user.json("remove pdf");
    assert_eq!(report["changes"][0]["action"], "removed");
    let backup = report["backups"][0]["path"].as_str().unwrap();
    assert!(
        user.read(&format!("{backup}/SKILL.md"))
            .ends_with("my edit")
    );
    assert!(
        warnings(&report)
            .iter()
            .any(|warning| warning.to_string().contains("envs"))
    );
    assert_eq!(
        [user.installed(), user.read("../elsewhere/pdf/file")],
        ["", "not ours"]
    );
}

#[test]
fn a_copy_that_the_users_scope_made_with_root_stays_until_it_is_removed() {
    let user = User::with_pdf();
    let root = user.path(".claude/skills");
    user.run(&format!(
        "add -g pdf --registry ../team.git --root {}",
        root.display()
    ))
    .ok();
    let elsewhere = user.in_project("elsewhere");
    elsewhere.run("install -g").ok();
    assert_eq!(user.ls(".claude/skills"), "pdf");
    elsewhere.run("remove -g pdf").ok();
    assert_eq!(
        [
            user.ls(".claude/skills"),
            user.ls("~/.local/share/skillpkg/skills")
        ],
        ["", ""]
    );
}

#[test]
fn a_copy_outside_the_project_is_named_with_a_command_that_removes_it() {
    let user = User::with_pdf();
    user.run("install pdf --root ../outside").ok();
    user.run("install").ok();
    assert_eq!(user.ls("../outside"), "pdf-2.0.0");

    let report = user.json("remove pdf");
    assert_eq!([user.installed(), user.ls("../outside")], ["", "pdf-2.0.0"]);
    let command = suggested_command(&json!(warnings(&report)), "remove --root");
    user.run(&command).ok();
    assert_eq!(user.ls("../outside"), "");
}

#[test]
fn a_copy_that_was_in_a_given_root_already_is_not_pruned_later() {
    let user = User::with_registry();
    for name in ["a", "b"] {
        user.skill(name, "1.0.0").publish();
    }
    user.run("install a b").ok();
    user.write("sub/skillpkg.toml", "");
    user.run("-C sub install a b --root sk --registry ../../team.git")
        .ok();
    user.run("remove a --root sub/sk").ok();
    user.run("remove b").ok();
    assert_eq!(user.ls("sub/sk"), "b-1.0.0");
}

#[test]
fn a_dependency_that_stays_in_an_outside_root_is_named_too() {
    let user = User::with_registry();
    user.skill("base", "1.0.0").publish();
    user.skill("top", "1.0.0").needs("base: ^1").publish();
    user.run("install top --root ../outside").ok();
    let report = user.json("remove top");
    for name in ["base", "top"] {
        user.run(&suggested_command(&report, &format!(" {name}")))
            .ok();
    }
    assert_eq!(user.ls("../outside"), "");
}

#[test]
fn another_skill_that_cannot_be_downloaded_does_not_stop_a_removal() {
    let user = locked_project();
    user.skill("other", "1.0.0").publish();
    user.run("install other").ok();
    user.delete(".skillpkg/skills/pdf-1.0.0");
    user.delete("~/.cache/skillpkg");
    user.delete("../team.git");
    user.run("remove other")
        .ok()
        .says("warning: `pdf`: registry `team`: ");
    assert_eq!(user.installed(), "");
    let lockfile = user.read("skillpkg.lock");
    assert!(lockfile.contains("\"pdf\"") && !lockfile.contains("\"other\""));
    user.run("install").exits(1).says("registry `team`");
}
