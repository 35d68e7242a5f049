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
fn every_kind_of_new_code_is_highlighted() {
    let user = User::with_registry();
    let entry = |version: &str, hook: &str, body: &str| {
        format!(
            "---\nname: x\ndescription: d\nversion: {version}\nhooks:\n  Stop: {hook}\n---\n{body}"
        )
    };
    user.skill("x", "1.0.0")
        .file("SKILL.md", entry("1.0.0", "a", ""))
        .publish();
    user.skill("x", "1.1.0")
        .file(
            "SKILL.md",
            entry("1.1.0", "b", "```!\necho a\necho b\n```\n"),
        )
        .file("a.pl", "")
        .file("D.PY", "")
        .file("hooks/hooks.json", "{}")
        .file("npm-shrinkwrap.json", "{}")
        .file("scripts/pylock.toml", "")
        .file("dev-requirements.txt", "six")
        .publish();
    user.run("diff x@1.0.0 x@1.1.0")
        .ok()
        .prints("! new or changed hooks: SKILL.md")
        .prints("! new command that runs on load: echo a\\necho b\n")
        .prints("! new script: a.pl")
        .prints("! new script: D.PY")
        .prints("! added plugin settings: hooks/hooks.json")
        .prints("! added requirements: npm-shrinkwrap.json")
        .prints("! added requirements: scripts/pylock.toml")
        .prints("! new requirement in dev-requirements.txt: six");
}

#[test]
fn markdown_keeps_the_highlights_of_a_skill_whose_list_of_files_is_too_long() {
    let user = User::with_registry();
    user.skill("x", "1.0.0").publish();
    let mut skill = user.skill("x", "1.1.0").file("z.sh", "");
    for number in 0..700 {
        skill = skill.file(&format!("{}{number}.txt", "a".repeat(80)), "");
    }
    skill.publish();
    user.run("diff x@1.0.0 x@1.1.0 --format markdown")
        .ok()
        .prints("! new script: z.sh")
        .prints("parts of `x`.** Run the same command with `--verbose`");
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
