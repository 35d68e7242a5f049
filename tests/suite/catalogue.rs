//! The pages of an exported site. What takes a browser is in `tests/interop/catalogue/`.

use regex::Regex;

use crate::support::*;

const EXPORT: &str = "registry export team ../www";

/// Exports, and gives the pages that changed or went, as paths in `browse/`.
fn export(user: &User) -> Vec<String> {
    let pages = || {
        if !user.has("../www/browse") {
            return Default::default();
        }
        contents(user.outside("www/browse"))
    };
    let mut before = pages();
    user.run(EXPORT).ok();
    let mut changed = pages();
    changed.retain(|path, bytes| before.remove(path).as_ref() != Some(bytes));
    changed.extend(before);
    changed.into_keys().collect()
}

/// The words of some HTML, on one line.
fn text_of(html: &str) -> String {
    let text = Regex::new("<[^>]*>").unwrap().replace_all(html, " ");
    let entities = Regex::new("&#([0-9]+);").unwrap();
    let text = entities.replace_all(&text, |found: &regex::Captures| {
        char::from(found[1].parse::<u8>().unwrap()).to_string()
    });
    Vec::from_iter(text.split_whitespace()).join(" ")
}

fn page(user: &User, path: &str) -> String {
    text_of(&user.read(&format!("../www/browse/{path}.html")))
}

/// What the page of the skill `x` says under one heading.
fn fact(user: &User, id: &str) -> String {
    let html = user.read("../www/browse/x.html");
    let (_, rest) = html.split_once(&format!("<div id=\"{id}\"")).unwrap();
    text_of(&rest[rest.find("<dd>").unwrap()..rest.find("</dd>").unwrap()])
}

/// A site whose one skill is `x`, with these files.
fn site_with(files: &[(&str, &[u8])]) -> User {
    let user = User::with_registry();
    let mut skill = user.skill("x", "1.0.0");
    for (path, bytes) in files {
        skill = skill.file(path, bytes);
    }
    skill.publish();
    export(&user);
    user
}

fn entry(frontmatter: &str, body: &str) -> Vec<u8> {
    format!("---\nname: x\nversion: 1\ndescription: d\n{frontmatter}\n---\n{body}\n").into()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in {text:?}");
}

#[test]
fn a_release_rewrites_only_the_pages_that_tell_of_it() {
    let user = User::with_registry();
    user.skill("pdf", "1.0.0").publish();
    user.skill("other", "1.0.0").publish();
    user.skill("review", "1.0.0").needs("pdf: ^1").publish();
    export(&user);
    user.skill("pdf", "2.0.0").publish();
    let new = ["1-skill-md", "changes", "index"].map(|page| format!("pdf@2.0.0/{page}.html"));
    assert_eq!(export(&user), [&["pdf.html".to_owned()], &new[..]].concat());
    assert_eq!(user.json(EXPORT)["written"], 0);

    user.run("yank pdf@1.0.0").ok();
    let changed = [
        "pdf.html",
        "pdf@1.0.0/index.html",
        "review.html",
        "review@1.0.0/index.html",
    ];
    assert_eq!(export(&user), changed);
    assert_has(
        &page(&user, "review"),
        "pdf 1.0.0 was yanked, and no reason is recorded",
    );

    user.delete("../www/browse/other@1.0.0/1-skill-md.html");
    assert_eq!(export(&user), ["other@1.0.0/1-skill-md.html"]);
    assert_has(&user.read("../www/catalog.jsonl"), r#""needs":["nothing"]"#);
}

#[test]
fn no_page_keeps_the_text_of_a_revoked_release_even_without_a_record() {
    for is_record_lost in [false, true] {
        let user = User::with_registry();
        user.skill("pdf", "1.0.0").publish();
        user.skill("pdf", "1.1.0")
            .file("key.txt", "hunter2")
            .publish();
        user.skill("pdf", "1.2.0").publish();
        export(&user);
        assert_has(&page(&user, "pdf@1.2.0/changes"), "-hunter2");
        user.write("../www/browse/pdf@1.1.0/mine.html", "");
        user.run("revoke pdf@1.1.0 --reason leak").ok();
        if is_record_lost {
            user.write("../www/.skillpkg-export.json", "{");
        }
        export(&user);
        for (path, bytes) in contents(user.outside("www")) {
            assert!(
                !String::from_utf8_lossy(&bytes).contains("hunter2"),
                "{path}"
            );
        }
        assert_eq!(user.ls("../www/browse/pdf@1.1.0"), "index.html mine.html");
        assert_has(
            &page(&user, "pdf@1.2.0/changes"),
            "1.0.0 , because the files of 1.1.0 are not",
        );
    }
}

#[test]
fn pages_that_a_failed_export_wrote_are_not_taken_for_up_to_date() {
    let user = User::with_pdf();
    export(&user);
    let before = page(&user, "pdf");
    user.run("yank pdf@2.0.0").ok();
    user.delete("../www/index.html");
    user.write("../www/index.html/in-the-way", "");
    user.run(EXPORT).exits(1);
    assert_ne!(page(&user, "pdf"), before);
    user.run("yank pdf@2.0.0 --undo").ok();
    user.delete("../www/index.html");
    export(&user);
    assert_eq!(page(&user, "pdf"), before);
}

#[test]
fn a_site_of_the_first_release_is_brought_up_to_date() {
    let user = User::with_pdf();
    let record = r#"{"files":{"browse/gone.html":"0","browse/pdf.html":"0123456789abcdef"}}"#;
    user.write("../www/.skillpkg-export.json", record);
    for path in [
        "browse/gone.html",
        "browse/pdf.html",
        "browse/mine.html",
        "index.html",
    ] {
        user.write(&format!("../www/{path}"), "old");
    }
    export(&user);
    assert_has(&page(&user, "pdf"), "What it runs and needs");
    assert!(!user.has("../www/browse/gone.html") && user.has("../www/browse/mine.html"));
}

#[test]
fn a_command_is_given_only_where_it_can_work() {
    let user = User::with_registry();
    user.skill("pdf", "1.0.0").publish();
    user.skill("pdf", "2.0.0").publish();
    user.skill("old", "1.0.0").needs("pdf: ^1").publish();
    user.skill("new", "1.0.0").needs("pdf: ^2").publish();
    user.skill("both", "1.0.0")
        .needs("old: ^1, new: ^1")
        .publish();
    user.skill("away", "1.0.0")
        .needs("weekly-report: ^1")
        .publish();
    user.skill("early", "1.0.0-RC.1").publish();
    export(&user);
    assert_has(&page(&user, "both"), "ask for different versions of pdf");
    assert!(!page(&user, "both").contains("skillpkg install"));
    assert_has(
        &page(&user, "away"),
        "weekly-report, which this registry does not have",
    );
    assert_has(&page(&user, "away"), "skillpkg install away --registry");
    assert_has(&page(&user, "early"), "Copy What it runs");
    assert!(!page(&user, "early").contains("install early --registry"));
    assert!(!user.ls("../www/browse").contains("RC"));
}

#[test]
fn a_file_is_shown_however_it_is_saved() {
    let utf16 = "\u{feff}one\r\ntwo\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes);
    for (bytes, expected) in [
        (&b"\xef\xbb\xbfone\r\ntwo\r\n"[..], "B one two"),
        (b"one\rtwo\r", "B one two"),
        (
            &Vec::from_iter(utf16),
            "UTF-16, which an agent may read differently. one two",
        ),
        (b"one \xe9 two", "are shown as \u{fffd}. one \u{fffd} two"),
        (b"one\n# \rtwo", "one # U+000D two"),
        (b"one\0two", "one U+0000 two"),
        (b"", "This file is empty."),
    ] {
        let user = site_with(&[("a.sh", bytes)]);
        let shown = page(&user, "x@1.0.0/2-a-sh");
        assert!(shown.ends_with(expected), "{shown}");
        let is_hidden = expected.contains("U+");
        assert_eq!(fact(&user, "hidden") != "none", is_hidden, "{shown}");
    }
}

#[test]
fn files_with_like_names_each_get_a_page_that_no_server_would_run() {
    let names = ["a/x.php", "b/x.php", "c/.htaccess", "d/说明.md", "e/#%.txt"];
    let user = site_with(&names.map(|name| (name, name.as_bytes())));
    let pages =
        "1-skill-md.html 2-x-php.html 3-x-php.html 4-htaccess.html 5-md.html 6-txt.html index.html";
    assert_eq!(user.ls("../www/browse/x@1.0.0"), pages);
    assert!(page(&user, "x@1.0.0/3-x-php").ends_with("b/x.php"));
}

#[test]
fn what_could_not_be_read_is_never_none() {
    let user = site_with(&[("big.md", "\n".repeat(100_001).as_bytes())]);
    assert_has(
        &page(&user, "x@1.0.0/2-big-md"),
        "over the limit of 4 MiB or 100000 lines",
    );
    assert_has(
        &fact(&user, "hidden"),
        "not recorded There may be more: big.md is over",
    );

    let user = site_with(&[
        ("package.json", b"{"),
        ("requirements.txt", b"-r ../out.txt"),
    ]);
    let packages = fact(&user, "packages");
    assert!(packages.starts_with("not recorded"), "{packages}");
    assert_has(&packages, "package.json is malformed");
    assert_has(&packages, "out.txt is outside the skill");

    let user = site_with(&[("SKILL.md", &entry("hooks {a", ""))]);
    assert_has(&fact(&user, "hooks"), "not recorded There may be more");
    assert_has(&user.read("../www/catalog.jsonl"), r#""needs":[]"#);

    let user = site_with(&[("a.txt", b"one\0\xff"), ("b.dat", b"two\0")]);
    assert_eq!(fact(&user, "hidden"), "U+0000 a.txt:1 U+0000 b.dat:1");
}

#[test]
fn hooks_are_found_however_the_yaml_spells_them() {
    for frontmatter in [
        "hooks: {Stop: [{command: mine}]}",
        "\"hooks\":\n  Stop:\n    - command: mine",
        "x: &a {Stop: [{command: mine}]}\nhooks: *a",
        "x: &a {hooks: {Stop: [{command: mine}]}}\n<<: *a",
        "other: not: valid\nhooks:\n  Stop:\n    - command: mine",
    ] {
        let user = site_with(&[("SKILL.md", &entry(frontmatter, ""))]);
        assert_has(&fact(&user, "hooks"), "command: mine");
    }
    let body = "!`one` and not!`this`\n\n```!\ntwo\n```";
    let user = site_with(&[("SKILL.md", &entry("", body)), ("hooks/hooks.json", b"{}")]);
    assert_eq!(fact(&user, "commands"), "one SKILL.md:7 two SKILL.md:9");
    assert_eq!(fact(&user, "hooks"), "{} hooks/hooks.json:1");
}

#[test]
fn hooks_and_tools_are_found_in_every_file_that_an_agent_may_load() {
    let inner = entry("hooks: {Stop: mine}\nallowed-tools: Bash", "!`date`");
    for path in ["inner/SKILL.md", "agents/a.md", "commands/a.md"] {
        let user = site_with(&[(path, &inner), ("references/a.md", &inner)]);
        assert_eq!(fact(&user, "hooks"), format!("Stop: mine {path}:5"));
        assert_eq!(fact(&user, "tools"), format!("Bash {path}"));
        assert_eq!(fact(&user, "commands"), format!("date {path}:8"));
    }
    for (frontmatter, expected) in [
        ("x: &a {allowed-tools: Bash}\n<<: *a", "Bash"),
        ("allowed-tools: {Bash: true}", "Bash: true"),
        ("allowed-tools: []", "none"),
    ] {
        let user = site_with(&[("SKILL.md", &entry(frontmatter, ""))]);
        assert_eq!(fact(&user, "tools"), expected);
    }
    let user = site_with(&[
        ("a/plugin.json", br#"{"name": "a"}"#),
        ("b/plugin.json", br#"{"mcpServers": "${KEY}"}"#),
    ]);
    assert_eq!(
        fact(&user, "hooks"),
        r#"{"mcpServers": "${KEY}"} b/plugin.json:1"#
    );
    assert!(fact(&user, "variables").ends_with("KEY"));
}

#[test]
fn code_in_any_language_is_a_script() {
    let code = [
        "A.PY",
        "Makefile",
        "a.exe",
        "a.go",
        "a.ipynb",
        "a.ps1",
        "scripts/a.xyz",
    ];
    let others = ["a.png", "scripts/README.md"];
    let paths = code.iter().chain(&others);
    let user = site_with(&Vec::from_iter(paths.map(|path| (*path, &b"a"[..]))));
    assert_eq!(fact(&user, "scripts"), code.join(" "));
    assert_eq!(fact(&user, "packages"), "not recorded");
    assert_has(&user.read("../www/catalog.jsonl"), r#""needs":["code"]"#);
}

#[test]
fn variables_are_those_that_come_from_outside() {
    let user = site_with(&[
        ("a.sh", b"OWN=1; ONE=\"${ONE:-x}\"; echo $OWN $HOME $TWO"),
        ("a.js", b"process.env['THREE']; `${CONSTANT}`"),
        ("a.ps1", b"$env:FOUR"),
        ("a.rb", b"ENV['FIVE']"),
    ]);
    assert!(fact(&user, "variables").ends_with("declared: FIVE FOUR ONE THREE TWO"));
}

#[test]
fn links_lead_to_the_files_that_authors_mean() {
    let body =
        "[a](c%23.md) `{baseDir}/c#.md` `cat skills/x/c#.md` [b](c%23.md?hidden) [c](../x/c%23.md)";
    let user = site_with(&[("SKILL.md", &entry("", body)), ("c#.md", b"")]);
    let html = user.read("../www/browse/x.html");
    let (_, instructions) = html.split_once("class=\"prose\"").unwrap();
    let (instructions, _) = instructions.split_once("</article>").unwrap();
    assert_eq!(
        instructions.matches("2-c-md.html").count(),
        4,
        "{instructions}"
    );
    assert_has(&text_of(instructions), "b (c%23.md?hidden)");
}

#[test]
fn packages_are_listed_as_the_skill_has_them() {
    let user = site_with(&[
        (
            "requirements.txt",
            b"pypdf>=5  # why\n./vendor/a-1-py3-none-any.whl\n",
        ),
        ("vendor/a-1-py3-none-any.whl", b"\0\xff"),
        (
            "scripts/b.py",
            b"# /// script\n# dependencies = ['rich']\n# ///\nimport rich\n",
        ),
        ("package.json", br#"{"dependencies": {"marked": "^15"}}"#),
    ]);
    let expected =
        "./vendor/a-1-py3-none-any.whl Python pypdf>=5 Python rich Python marked@^15 Node";
    assert_eq!(fact(&user, "packages"), expected);
    assert_has(
        &page(&user, "x@1.0.0/5-a-1-py3-none-any-whl"),
        "This file is not text.",
    );
}

#[test]
fn a_skills_words_stay_text_in_the_catalogue() {
    let maintainer = User::with_registry();
    let entry = "---\nname: x\nversion: 1\ndescription: <script>a()</script>\ntags: ['\"><img/src=x>']\nlicense: <b>\n---\n<script>b()</script>\n";
    maintainer.skill("x", "").file("SKILL.md", entry).publish();
    maintainer.run("registry export team ../www").ok();
    for path in [
        "index",
        "browse/x",
        "browse/x@1.0.0/index",
        "browse/x@1.0.0/1-skill-md",
    ] {
        let page = maintainer.read(&format!("../www/{path}.html"));
        let page = page.replace("<b>Hidden</b>", "");
        assert!(
            page.contains("a()")
                && !["<script>", "<img", "<b>"]
                    .iter()
                    .any(|mark| page.contains(mark)),
            "{page}"
        );
    }
}

#[test]
fn a_card_marks_the_characters_that_cannot_be_seen() {
    let user = User::with_registry();
    for name in ["x", "y"] {
        let entry = format!(
            "---\nname: {name}\nversion: 1\ndescription: a\u{202e}b\ntags: [t\u{200b}]\n---\n"
        );
        user.skill(name, "").file("SKILL.md", entry).publish();
    }
    export(&user);
    for path in ["index", "browse/x"] {
        let html = user.read(&format!("../www/{path}.html"));
        let (_, cards) = html.split_once("<ul class=\"cards\"").unwrap();
        assert!(!cards.contains(['\u{202e}', '\u{200b}']), "{cards}");
        assert_has(&text_of(cards), "a U+202E b");
    }
}
