use skillpkg_index_format::{Digest, IndexFile, history};

use super::*;

fn release(name: &str) -> Release {
    let line = serde_json::json!({
        "v": 1, "name": name, "version": "1.2.0", "size": 1,
        "sha256": Digest::of(""), "tree": Digest::of(""), "published": "2026-01-01T00:00:00Z",
    });
    serde_json::from_value(line).unwrap()
}

fn team() -> Address {
    Address::local("team.git".as_ref())
}

fn wrong_digest(from: &Address) -> Error {
    crate::cache::verify(&Digest::of("a"), b"b", Some(from)).unwrap_err()
}

/// The error for an index that has dropped a release of each of `names`.
fn rewritten(names: &[&str]) -> Error {
    let mut rewrites = Vec::new();
    for name in names {
        let mut old = IndexFile::default();
        old.releases.push(release(name));
        rewrites.extend(history::rewrites(
            &old.releases[0].name,
            &old,
            &IndexFile::default(),
        ));
    }
    let address = team();
    IndexError::Rewritten { address, rewrites }.into()
}

#[test]
fn an_error_can_be_cloned_and_cross_threads() {
    fn check<T: std::error::Error + Clone + Send + Sync + 'static>() {}
    check::<Error>();
}

#[test]
fn an_error_names_the_release_that_was_being_handled() {
    let error = wrong_digest(&team());
    assert_eq!(error.skill(), None);
    let error = error.in_release(&release("pdf"));
    assert_eq!(error.skill().unwrap().as_str(), "pdf");
    assert_eq!(error.kind(), ErrorKind::DigestMismatch);
    let (expected, found) = (Digest::of("a"), Digest::of("b"));
    assert_eq!(
        error.to_string(),
        format!("`pdf` 1.2.0: the archive's sha256 is {found}, but should be {expected}")
    );
}

#[test]
fn an_audit_does_not_suggest_an_audit() {
    let error = wrong_digest(&team());
    assert_eq!(error.hints().len(), 1);
    assert!(error.found_by_audit().hints().is_empty());
    assert_eq!(rewritten(&["pdf"]).found_by_audit().hints().len(), 1);
}

#[test]
fn a_rewritten_index_lists_a_bounded_number_of_releases() {
    let one = rewritten(&["pdf"]);
    assert_eq!(
        one.to_string(),
        "the index of team.git was rewritten: `pdf` 1.2.0 is no longer listed"
    );
    assert_eq!(one.skill().unwrap().as_str(), "pdf");
    assert_eq!(rewritten(&["pdf", "review"]).skill(), None);
    let many = rewritten(&["pdf"; 25]).to_string();
    assert_eq!(many.lines().count(), 22);
    assert_eq!(many.lines().last(), Some("  25 in all"));
}

#[test]
fn a_check_is_suggested_for_the_registry_at_fault_unless_that_is_a_site() {
    assert_eq!(
        wrong_digest(&team()).hints(),
        ["tell the registry's maintainer; `skillpkg registry check team.git` shows more"]
    );
    let site = Address::parse("sparse+https://example.com", "/".as_ref()).unwrap();
    assert_eq!(
        wrong_digest(&site).hints(),
        ["tell the registry's maintainer"]
    );
}

#[test]
fn a_long_banner_does_not_hide_why_git_failed() {
    let stderr = "remote: Welcome\n".repeat(20) + "fatal: no space left\n";
    let error = GitError::Failed {
        address: team(),
        credentials: None,
        cause: GitCause::Unknown,
        output: crate::git::output::explanation("", &stderr),
    };
    let text = error.to_string();
    let lines = Vec::from_iter(text.lines());
    assert_eq!(lines[0], "team.git could not be used, because git failed");
    assert_eq!(lines[1], "  (9 earlier lines are not shown)");
    assert_eq!(lines[13..], ["  fatal: no space left"]);
}

#[test]
fn the_hint_for_a_refused_login_goes_by_what_was_sent() {
    let mut client = crate::Client::for_tests("unused".as_ref());
    client.settings.tokens.insert("a.test".into(), "t".into());
    for (address, start) in [
        (
            "https://a.test",
            "check the token that [credentials] names for a.test",
        ),
        ("https://b.test:8443", "add a token for b.test:8443 under"),
        ("http://a.test", "use the `https://` address"),
        ("http://b.test", "use the `https://` address"),
        (
            "https://me:secret@a.test",
            "check the user and the password",
        ),
    ] {
        let address = Address::parse(address, "/".as_ref()).unwrap();
        let sent = client.credentials_for(address.http_url().unwrap(), address.login.as_ref());
        assert!(sent.hint().starts_with(start), "{address}: {sent:?}");
    }
}
