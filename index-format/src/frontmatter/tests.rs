use super::*;

fn parse(text: &str) -> Frontmatter {
    Frontmatter::parse(text.as_bytes()).unwrap()
}

fn with(yaml: &str) -> Frontmatter {
    parse(&format!("---\nname: a\n{yaml}\n---\nbody\n"))
}

#[test]
fn editors_marks_do_not_change_the_values() {
    let clean = "---\nname: a\ndescription: >\n  one\n  two\n---\nbody\n\n---\nmore: text\n";
    for text in [
        clean.to_owned(),
        clean.replace('\n', "\r\n"),
        format!("\u{feff}{clean}"),
        format!("\n\n{clean}"),
        format!("<!-- made by\na tool -->\n{clean}"),
        format!("# a comment\n{clean}"),
    ] {
        let found = parse(&text);
        assert_eq!(found.name.as_deref(), Some("a"), "{text:?}");
        assert_eq!(found.description.as_deref(), Some("one two\n"), "{text:?}");
        assert!(text[found.body_offset..].starts_with("body"));
    }
}

#[test]
fn a_rule_under_a_heading_is_no_frontmatter() {
    assert_eq!(
        parse("# Title\n\n---\n\nSome prose.\n\n---\n").quirks,
        [Quirk::Missing]
    );
    assert_eq!(
        parse("---\nname: a\n\nSome prose.\n").quirks,
        [Quirk::Unclosed]
    );
}

#[test]
fn numbers_keep_their_spelling() {
    let found = with(
        "version: 1.10\nmetadata:\n  version: 2\n  skillpkg:\n    dependencies:\n      pdf: 1.20",
    );
    assert_eq!(found.version.as_deref(), Some("1.10"));
    assert_eq!(found.metadata_version.as_deref(), Some("2"));
    assert_eq!(
        found
            .dependencies
            .unwrap()
            .values()
            .next()
            .unwrap()
            .to_string(),
        "1.20"
    );
}

#[test]
fn a_bad_value_is_taken_as_text_and_costs_no_other() {
    for (yaml, expected) in [
        ("description: Use when: asked", "Use when: asked"),
        (
            "description: Use when: asked\n  or told",
            "Use when: asked or told",
        ),
        ("description: \"Say \"hi\" first\"", "Say \"hi\" first"),
        ("description: [beta] Makes slides", "[beta] Makes slides"),
        ("description: `x` does: y\nand more", "`x` does: y and more"),
    ] {
        let found = with(&format!("{yaml}\nversion: 1.10"));
        assert_eq!(found.description.as_deref(), Some(expected));
        assert_eq!(found.version.as_deref(), Some("1.10"));
        assert_eq!(found.quirks, [Quirk::Repaired { line: 3 }]);
    }
    let nested = with("metadata:\n  note: see: this\n  version: 3");
    assert_eq!(nested.metadata_version.as_deref(), Some("3"));
    assert_eq!(nested.quirks, [Quirk::Repaired { line: 4 }]);
}

#[test]
fn lists_may_be_one_string() {
    assert_eq!(with("tags: a, b c").tags, ["a", "b c"]);
    assert_eq!(with("tags: [a, 2]").tags, ["a", "2"]);
    let tools = with("allowed-tools: Read Bash(git add:*, git log) Grep").allowed_tools;
    assert_eq!(tools, ["Read", "Bash(git add:*, git log)", "Grep"]);
}

#[test]
fn requirements_are_read_in_every_spelling() {
    let json = r#"{"requires": {"env": "A B", "bins": ["x"], "anyBins": ["y"], "skills": ["s"]}, "os": ["linux"], "primaryEnv": "C"}"#;
    let mut spellings = vec![format!("metadata: {json}"), format!("metadata: '{json}'")];
    for key in ["openclaw", "clawdbot", "moltbot", "clawdis"] {
        spellings.push(format!("metadata:\n  {key}: {json}"));
        spellings.push(format!("metadata: '{{\"{key}\": {json}}}'"));
    }
    for yaml in spellings {
        let found = with(&yaml);
        let Requires {
            env,
            bins,
            any_bins,
            os,
        } = found.requires;
        assert_eq!(
            [env, bins, any_bins, os].concat(),
            ["A", "B", "C", "x", "y", "linux"],
            "{yaml}"
        );
        assert_eq!(found.dependencies.unwrap().len(), 1);
    }
    let other = with("dependencies: [numpy]\nrequires:\n  env: [A]");
    assert!(other.requires.is_empty() && other.dependencies.unwrap().is_empty());
}

#[test]
fn input_past_a_limit_is_refused() {
    let error = |yaml: String| Frontmatter::parse(format!("---\n{yaml}\n---\n").as_bytes()).err();
    assert_eq!(
        error(format!("a: {}", "[".repeat(60_000))),
        Some(Error::TooDeep)
    );
    assert_eq!(
        error(format!("a: {}", "[\"]\",".repeat(10_000))),
        Some(Error::TooManyBrackets)
    );
    assert_eq!(
        error(format!("a:\n {}x", "- ".repeat(70))),
        Some(Error::TooDeep)
    );
    assert_eq!(
        error(format!("a:\n {}x", "- ".repeat(9000))),
        Some(Error::TooDeep)
    );
    assert_eq!(
        error(format!("a: {}", "x".repeat(70_000))),
        Some(Error::TooLarge)
    );
    assert_eq!(
        Frontmatter::parse(b"\xff\xfe-\0-\0").err(),
        Some(Error::Utf16)
    );
}

#[test]
fn aliases_that_multiply_the_text_are_named_and_cost_only_their_key() {
    let (items, aliases) = ("x,".repeat(300), "*a,".repeat(300));
    let found = with(&format!(
        "many:\n  a: &a [{items}]\n  b: [{aliases}]\nversion: 2"
    ));
    assert_eq!(found.quirks[0], Quirk::TooManyAliases);
    assert_eq!(found.version.as_deref(), Some("2"));
}

#[test]
fn frontmatter_that_is_not_found_has_its_cause() {
    let long = "x".repeat(HEAD_BYTES as usize);
    for (text, cause) in [
        ("---\rversion: 1\r---\rText\r", Quirk::BareCr),
        ("---\nversion: 1\r---\r\n", Quirk::BareCr),
        ("Text\rmore\r", Quirk::Missing),
        ("---\r\nversion: 1\r\n", Quirk::Unclosed),
        (
            &format!("---\nversion: 1\na: {long}\n---\n"),
            Quirk::PastHead,
        ),
        (
            &format!("<!-- {long} -->\n---\nversion: 1\n---\n"),
            Quirk::PastHead,
        ),
        (&long, Quirk::Missing),
    ] {
        let found = Frontmatter::parse(text.as_bytes()).unwrap();
        assert_eq!((found.quirks, found.version), (vec![cause], None));
    }
}

#[test]
fn broken_json_in_metadata_is_a_quirk() {
    for (yaml, key) in [
        (r#"metadata: '{"skillpkg": {"bundle": true}'"#, "metadata"),
        ("metadata:\n  skillpkg: '{\"bundle\": true'", "skillpkg"),
    ] {
        let found = with(yaml);
        assert_eq!(found.quirks, [Quirk::BrokenJson { key }]);
        assert!(!found.bundle);
    }
}
