//! `skillpkg remove`.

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
        .says("`notes`, `review` needs it");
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
