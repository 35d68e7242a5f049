//! `skillpkg which`.

use crate::support::*;

#[test]
fn in_one_root_the_higher_version_wins_and_a_root_may_be_a_skill() {
    let user = User::new();
    user.skill("pdf", "1.9.0").at("a/pdf-1.9.0");
    user.skill("pdf", "1.10.0").at("a/pdf-1.10.0");
    user.skill("solo", "").at("b");
    user.run("which pdf --root a").ok().prints("pdf-1.10.0");
    user.run("which solo --root b").ok().prints("project/b\n");
    user.run("install skillpkg --root b")
        .exits(1)
        .says("is a skill");
}

#[test]
fn output() {
    snapshot("which", |transcript| {
        let user = shadowed_project();
        transcript.case("a copy that shadows others", &user, "which pdf", 0);
        transcript.case(
            "as an agent sees it",
            &user,
            "which pdf --agent claude-code",
            0,
        );
        transcript.case("an unknown skill", &user, "which pfd", 1);
    });
}
