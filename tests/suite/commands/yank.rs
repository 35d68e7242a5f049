//! `skillpkg yank`.

use crate::support::*;

#[test]
fn a_yanked_release_is_not_picked_anew_but_restores_with_a_warning() {
    let user = two_releases();
    user.run("yank pdf@1.1.0 --reason 'drops tables'").ok();
    user.teammate()
        .run("install --locked")
        .ok()
        .says("was yanked: drops tables");
    user.run("outdated").ok().prints("yanked: drops tables");
    user.run("update").ok().says("1.1.0 -> 1.0.0");
    user.run("install pdf@1.1.0").exits(1).says("was yanked");
    user.run("yank pdf@1.1.0 --undo").ok();
    user.run("update").ok().says("1.0.0 -> 1.1.0");
    user.run("yank pdf@7.0.0")
        .exits(1)
        .says("has no `pdf` 7.0.0");
}

#[test]
fn output() {
    snapshot("yank", |transcript| {
        let user = two_releases();
        transcript.case("a dry run", &user, "yank pdf@1.1.0 --dry-run", 0);
        transcript.case(
            "a release",
            &user,
            "yank pdf@1.1.0 --reason 'drops tables'",
            0,
        );
        transcript.case(
            "the same again",
            &user,
            "yank pdf@1.1.0 --reason 'drops tables'",
            0,
        );
        transcript.case("undo", &user, "yank pdf@1.1.0 --undo", 0);
        transcript.case("an unknown version", &user, "yank pdf@9.0.0", 1);
        transcript.case("no version", &user, "yank pdf", 2);
    });
}
