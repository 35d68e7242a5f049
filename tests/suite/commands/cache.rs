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
fn pruning_keeps_what_the_lockfile_has_however_few_the_days() {
    let user = User::with_pdf();
    user.run("install pdf weekly-report").ok();
    user.run("remove weekly-report").ok();
    user.run("cache prune --days 0").ok().says("Freed");
    assert_eq!(user.ls("~/.cache/skillpkg/archives").split(' ').count(), 1);
    assert!(user.ls("~/.cache/skillpkg/archives").ends_with(".zip"));
}
