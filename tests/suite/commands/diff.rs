//! `skillpkg diff`.

use crate::support::*;

#[test]
fn diff_shows_edits_and_what_a_release_changes_with_the_risks_first() {
    let user = pending_update();
    user.run("diff pdf").ok().says("No differences");
    user.replace(".claude/skills/pdf/doc.md", "one", "mine\u{200b}");
    user.run("diff pdf").ok().prints("-one\n+mine\\u{200b}\n");
    let head = "pdf 1.0.0 -> 1.1.0\n  ! new script: new.sh\n  ! new requirement in requirements.txt: httpx\n  ! new variable: TOKEN\n";
    user.write("old.lock", user.read("skillpkg.lock"));
    for line in [
        "diff pdf@1.0.0 pdf@1.1.0",
        "diff pdf@1.1",
        "update --diff",
        "diff --from old.lock",
    ] {
        assert!(
            user.run(line)
                .ok()
                .prints("+SEVEN")
                .prints("removed gone.md")
                .stdout
                .starts_with(head),
            "{line}"
        );
    }
}

#[test]
fn diff_shows_text_that_is_not_utf8_and_variables_that_scripts_read() {
    let user = User::with_registry();
    user.skill("x", "1.0.0").publish();
    user.skill("x", "1.1.0")
        .file("a.py", b"# caf\xe9\nos.environ['AWS_SECRET']\n")
        .publish();
    user.run("diff x@1.0.0 x@1.1.0")
        .ok()
        .prints("+# caf\\xe9")
        .prints("new variable: AWS_SECRET");
}

#[test]
fn output() {
    snapshot("diff", |transcript| {
        let user = pending_update();
        transcript.case("no edits", &user, "diff pdf", 0);
        user.replace(".claude/skills/pdf/doc.md", "one", "mine");
        user.write(".claude/skills/pdf/image.png", [0, 1, 2]);
        transcript.case("edits", &user, "diff pdf", 0);
        transcript.case("two releases", &user, "diff pdf@1.0.0 pdf@1.1.0", 0);
        user.write("old.lock", "version = 1\n");
        transcript.case("an older lockfile", &user, "diff --from old.lock", 0);
        transcript.case("an unknown skill", &user, "diff nothing", 1);
        transcript.case("an unknown version", &user, "diff pdf@9.0.0", 1);
    });
}
