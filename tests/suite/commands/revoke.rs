//! `skillpkg revoke`.

use crate::support::*;

#[test]
fn a_revoked_release_is_refused_everywhere_even_when_locked_and_cached() {
    let user = two_releases();
    user.on_machine("maintainer")
        .run("revoke pdf@1.1.0 --reason 'steals keys'")
        .ok();
    for line in [
        "verify",
        "run pdf go.sh",
        "run .skillpkg/skills/pdf-1.1.0/go.sh",
        "setup pdf",
        "install --offline",
        "install --force",
        "run pdf go.sh",
    ] {
        user.run(line)
            .exits(3)
            .says("was revoked: steals keys")
            .never("ran\n");
    }
    user.run("doctor").exits(3).prints("steals keys");
    assert!(user.installed().is_empty() && user.backed_up("This is pdf 1.1.0"));
    user.run("yank pdf@1.1.0 --undo")
        .exits(3)
        .says("permanently revoked");
    user.run("update").ok();
    assert_eq!(user.installed(), "pdf-1.0.0");
    user.run("install pdf@1.1.0").exits(3).says("steals keys");
}

#[test]
fn a_dry_run_is_refused_where_the_real_one_is() {
    let user = two_releases();
    user.run("revoke pdf@1.0.0 --reason leaks").ok();
    for flag in ["--dry-run", ""] {
        user.run(&format!("revoke skillpkg@1.1.0 --reason x {flag}"))
            .exits(2)
            .says("read-only");
        user.fails(&format!("revoke pdf@9.0.0 --reason x {flag}"), "not-found");
        user.fails(&format!("yank pdf@1.0.0 {flag}"), "revoked");
    }
}

#[test]
fn output() {
    snapshot("revoke", |transcript| {
        let user = two_releases();
        transcript.case("no reason", &user, "revoke pdf@1.1.0", 2);
        transcript.case(
            "a dry run",
            &user,
            "revoke pdf@1.1.0 --reason leaks --dry-run",
            0,
        );
        transcript.case("a release", &user, "revoke pdf@1.1.0 --reason leaks", 0);
        transcript.case(
            "the same again",
            &user,
            "revoke pdf@1.1.0 --reason leaks",
            0,
        );
        transcript.case(
            "an unknown version",
            &user,
            "revoke pdf@9.0.0 --reason leaks",
            1,
        );
    });
}
