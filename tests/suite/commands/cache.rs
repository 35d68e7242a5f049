//! `skillpkg cache`.

use crate::support::*;

#[test]
fn output() {
    snapshot("cache", |transcript| {
        let user = locked_project();
        // Whether a file's status is cached depends on how long ago the file was written.
        user.write("~/.cache/skillpkg/status/any", "");
        user.delete("~/.cache/skillpkg/status");
        transcript.case("what is cached", &user, "cache", 0);
        transcript.case("nothing is old enough to prune", &user, "cache prune", 0);
        transcript.case("a dry run", &user, "cache prune --days 0 --dry-run", 0);
        transcript.case("clean", &user, "cache clean", 0);
        transcript.case(
            "days that are not a number",
            &user,
            "cache prune --days soon",
            2,
        );
    });
}

#[test]
fn pruning_with_no_days_removes_even_what_is_locked() {
    let user = User::with_pdf();
    user.run("install pdf").ok();
    user.run("cache prune --days 0 --dry-run")
        .ok()
        .says("Would free");
    user.run("cache prune --days 0").ok().says("Freed");
    assert_eq!(user.json("cache")["parts"][0]["entries"], 0);
}
