//! `skillpkg read`.

use crate::support::*;

#[test]
fn a_malformed_range_is_not_taken_for_a_name() {
    let user = two_releases();
    user.fails("read pdf@^^1", "usage");
    user.fails("read 'My Skill'", "not-found");
}

#[test]
fn output() {
    snapshot("read", |transcript| {
        let user = User::new();
        user.skill("pdf", "1.0.0")
            .file("ref/a.md", "one\n")
            .file("image.png", b"\xff\n")
            .at(".claude/skills/pdf");
        transcript.case("the instructions", &user, "read pdf", 0);
        transcript.case("another file", &user, "read pdf ref/a.md", 0);
        transcript.case("a file that is not text", &user, "read pdf image.png", 0);
        transcript.case("an unknown file", &user, "read pdf gone.md", 1);
        transcript.case("an unknown skill", &user, "read nothing", 1);
    });
}
