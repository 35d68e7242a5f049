//! Release notes, and reviewing an update in a pull request.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use crate::support::*;

const CHANGELOG: &str = "# Changes\r\n\r\n## 1.2.0\r\n\r\n- Reads forms. \r- Is faster.\r\n\r\n## 1.0.0\r\n\r\nFirst.\r\n";

/// `pdf` 1.0.0 is locked and committed, and two later releases have notes.
fn project() -> User {
    let user = locked_project();
    user.commit(&user.project);
    user.skill("pdf", "1.1.0")
        .file("CHANGELOG.md", "## 1.1.0\nNot this.\n")
        .publish_with("--notes '- Reads tables.'")
        .ok();
    user.skill("pdf", "1.2.0")
        .file("CHANGELOG.md", CHANGELOG)
        .publish();
    user
}

#[test]
fn notes_are_typed_or_are_the_releases_section_of_its_changelog() {
    let user = project();
    user.skill("pdf", "1.3.0")
        .file("CHANGELOG.md", CHANGELOG)
        .publish();
    let notes = |version| user.json(&format!("info pdf@{version}"))["notes"].clone();
    assert_eq!(notes("1.1.0"), "- Reads tables.");
    assert_eq!(notes("1.2.0"), "- Reads forms.\n- Is faster.");
    assert!(notes("1.3.0").is_null());
}

#[test]
fn long_notes_are_never_cut_in_silence() {
    let (user, long) = (User::with_registry(), "é".repeat(4097));
    user.skill("pdf", "1.0.0")
        .publish_with(&format!("--notes {long}"))
        .exits(2)
        .says("4096");
    let skill = user
        .skill("pdf", "1.0.0")
        .file("CHANGELOG.md", format!("## 1.0.0\n{long}"));
    skill
        .publish_with("")
        .ok()
        .says("only the first 4096 characters");
    assert!(
        user.json("info pdf")["notes"]
            .as_str()
            .unwrap()
            .ends_with("é…")
    );
}

#[test]
fn a_line_with_other_uses_of_the_new_fields_is_still_read() {
    let user = User::with_pdf();
    let fields = r#"{"notes":[1],"deprecated":true,"spdx":{},"#;
    user.tamper("pdf", |text| text.replacen('{', fields, 1));
    user.run("install pdf").ok().never("deprecated");
}

#[test]
fn in_markdown_a_skills_text_stays_text() {
    let user = locked_project();
    user.commit(&user.project);
    let text = "```\n````\n@team ![x](https://example.com/x)\r~~~\n<!-- hidden\u{202e}\n</details>";
    let skill = user.skill("pdf", "1.1.0").file("`@team`.md", text);
    skill
        .file("CHANGELOG.md", format!("## 1.1.0\n{text}"))
        .publish();
    user.run("update").ok();
    let page = user.run("diff --from HEAD --format markdown").ok();
    let page = page.prints("@team ![x]").prints("\\u{202e}");
    let mut is_in_block = false;
    for event in Parser::new(&page.stdout) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => is_in_block = true,
            Event::End(TagEnd::CodeBlock) => is_in_block = false,
            Event::Start(Tag::Heading { .. }) | Event::End(TagEnd::Heading(_)) => {}
            Event::Code(name) => assert_eq!(&*name, "pdf"),
            other => assert!(is_in_block, "{other:?}"),
        }
    }
}

#[test]
fn markdown_fits_a_pull_request_and_says_what_it_left_out() {
    let user = locked_project();
    user.commit(&user.project);
    user.skill("pdf", "1.1.0")
        .file("big.md", "line\n".repeat(20_000))
        .publish();
    user.run("update").ok();
    let page = user.run("diff --from HEAD --format markdown").ok();
    assert!(page.stdout.len() < 65_536);
    page.prints("added big.md")
        .prints("Too long to show here: 1 part");
    let whole = user.run("diff --from HEAD --format markdown -v").ok();
    assert_eq!(whole.stdout.matches("+line\n").count(), 20_000);
}

#[test]
fn a_ref_is_read_for_a_project_in_a_subfolder_and_from_before_it_had_a_lockfile() {
    let top = User::with_pdf();
    top.commit(&top.project);
    let user = top.in_project("project/web");
    user.write("skillpkg.toml", "");
    user.run("install pdf --registry ../../team.git").ok();
    user.run("diff --from main")
        .ok()
        .prints("pdf: added SKILL.md");
    top.commit(&top.project);
    user.run("diff --from main").ok().says("No differences");
    user.fails("diff --from=--all", "io");
}

#[test]
fn a_file_with_a_refs_name_cannot_hide_the_changes() {
    let user = project();
    user.write("main", user.read("skillpkg.lock"));
    user.run("update").ok();
    user.run("diff --from main").ok().prints("1.0.0 -> 1.2.0");
    user.write("main", user.read("skillpkg.lock"));
    user.fails("diff --from main", "usage");
    user.run("diff --from main~0").ok().prints("1.0.0 -> 1.2.0");
    user.run("diff --from ./main").ok().says("No differences");
}

#[test]
fn a_mistyped_name_is_not_a_skill_without_differences() {
    let user = two_releases();
    user.write("../old.lock", user.read("skillpkg.lock"));
    user.run("diff pfd --from ../old.lock")
        .exits(1)
        .says("did you mean `pdf`");
    user.run("remove pdf").ok();
    user.run("diff pdf --from ../old.lock").ok().prints("pdf");
}

#[test]
fn a_file_does_not_stand_in_for_a_ref_whose_lockfile_cannot_be_read() {
    let user = two_releases();
    let lockfile = user.read("skillpkg.lock");
    user.write("skillpkg.lock", "not a lockfile");
    user.commit(user.path(""));
    user.git(user.path(""), "tag base");
    user.write("skillpkg.lock", &lockfile);
    user.write("base", &lockfile);
    user.fails("diff --from base", "bad-lockfile");
    user.run("diff --from ./base").ok();
}

#[test]
fn output() {
    snapshot("notes", |transcript| {
        let user = project();
        transcript.case("info", &user, "info pdf", 0);
        transcript.case("outdated", &user, "outdated --exit-code", 1);
        transcript.case("update", &user, "update", 0);
        transcript.case("up to date", &user, "outdated --exit-code", 0);
        transcript.case("a ref", &user, "diff --from main", 0);
        transcript.case("an unknown ref", &user, "diff --from mian", 1);
    });
}

#[test]
fn info_shows_the_invisible_characters_of_notes() {
    let user = User::with_pdf();
    user.skill("pdf", "3.0.0")
        .publish_with("--notes 'Is\u{200b}safe.'")
        .ok();
    user.run("info pdf@3.0.0").ok().prints(r"Is\u{200b}safe.");
}
