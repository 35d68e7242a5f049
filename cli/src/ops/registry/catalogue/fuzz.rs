//! This folder's renderer, for the fuzz targets.

use std::sync::LazyLock;

use regex::Regex;

use super::addresses::Links;

const RELEASE_FOLDER: &str = "browse/a@1.0.0/";

static OUR_TAG: LazyLock<Regex> = LazyLock::new(|| {
    let names = "a|b|blockquote|br|code|del|div|em|h[2-6]|hr|li|mark|ol|p|pre|small|span|strong|\
                 table|tbody|td|th|thead|tr|ul";
    let attribute = r#" (class|href|id|start|tabindex)="[^"<>]*""#;
    Regex::new(&format!("<(/?)({names})(?:{attribute})*( /)?>")).unwrap()
});

/// Renders it as release notes, and as a file whose links can lead to others.
pub(crate) fn markdown(text: &str) {
    check(text, &super::markdown::notes(text).0);
    let links = Links::example(RELEASE_FOLDER, &["SKILL.md", "a/b.md"]);
    check(text, &super::markdown::file(text, "SKILL.md", &links).0);
}

/// Panics if `html` has markup that is not ours or not closed, or lacks one of the text's letters.
fn check(text: &str, html: &str) {
    let mut open = Vec::new();
    for tag in OUR_TAG.captures_iter(html) {
        if &tag[1] == "/" {
            assert_eq!(open.pop().as_deref(), Some(&tag[2]), "{text:?}");
        } else if !tag[0].ends_with("/>") {
            open.push(tag[2].to_owned());
        }
    }
    assert!(open.is_empty(), "{text:?}");
    let shown = OUR_TAG.replace_all(html, "");
    assert!(!shown.contains('<'), "{text:?}");
    for address in html.split("href=\"").skip(1) {
        assert!(
            address.starts_with('#')
                || super::html::is_web_address(address)
                || address.starts_with("index.html?q=")
                || address.starts_with(RELEASE_FOLDER),
            "{text:?}"
        );
    }
    // No markup or entity has this letter, and an address has it percent-encoded.
    if text.contains('ж') {
        assert!(html.contains('ж') || html.contains("%D0%B6"), "{text:?}");
    }
}

#[test]
fn any_mix_of_markup_is_shown_whole_and_closed() {
    let parts = [
        "\n",
        "\n",
        "\n\n",
        " ",
        "    ",
        "- ",
        "1. ",
        "> ",
        "# ",
        "*",
        "`",
        "```",
        "~~",
        "|",
        "|-|\n",
        "[",
        "]",
        "![",
        "](",
        ")",
        "(",
        "[a]",
        "[a]: ",
        "\"",
        "<i hidden>",
        "</i>",
        "<div hidden>",
        "</div>",
        "<!--",
        "-->",
        "<",
        ">",
        "\\",
        "a",
        "#a",
        "a/b.md",
        "../",
        "SKILL.md",
        "#L1",
        "https://a",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let mut text = Vec::from_iter((0..14).map(|_| parts[random.usize(..parts.len())]));
        text[random.usize(..14)] = "ж";
        markdown(&text.concat());
    }
}
