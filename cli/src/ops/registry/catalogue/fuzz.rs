//! This folder's renderer, for the fuzz targets.

use regex::Regex;

/// Panics if a page would have markup that is not ours, or would lack one of the text's letters.
pub(crate) fn markdown(text: &str) {
    let html = super::markdown::notes(text).0;
    let ours = Regex::new(
        r#"</?(a|b|blockquote|br /|code|del|div|em|h[2-6]|hr /|li|mark|ol|p|pre|small|span|strong|table|tbody|td|th|thead|tr|ul)( (class|href|start|tabindex)="[^"<>]*")*>"#,
    );
    let shown = ours.unwrap().replace_all(&html, "");
    assert!(!shown.contains('<'), "{html}");
    for address in html.split("href=\"").skip(1) {
        assert!(
            address.starts_with('#')
                || super::html::is_web_address(address)
                || address.starts_with("index.html?q=")
        );
    }
    // No markup or entity has this letter, and an address has it percent-encoded.
    if text.contains('ж') {
        assert!(html.contains('ж') || html.contains("%D0%B6"), "{html}");
    }
}
