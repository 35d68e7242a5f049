//! This crate's private parsers, for the fuzz targets of the `skillpkg` crate. Each function
//! panics if its parser is wrong, and otherwise says whether it accepted the input.
//!
//! It is always compiled, because another crate's tests cannot see this one's `cfg(test)`.

use crate::Address;
use crate::accepted::{RawRecord, State, parse_config};
use crate::git::GitCause;
use crate::git::output::{self, queries};
use crate::store_refusal::Refusal;

/// A shard of the accepted index.
pub fn shard(bytes: &[u8]) -> bool {
    let mut rest = bytes;
    while !rest.is_empty() {
        let before = rest.len();
        if RawRecord::take(&mut rest).is_none() {
            return false;
        }
        assert!(rest.len() < before && bytes.ends_with(rest));
    }
    true
}

/// A registry's `config.json`, and the accepted index's `state.json`.
pub fn config(bytes: &[u8]) -> bool {
    let is_state = serde_json::from_slice::<State>(bytes).is_ok();
    parse_config(&Address::builtin(), Some(bytes)).is_ok() || is_state
}

/// A part of the search cache, and a query.
pub fn search(text: &str) -> bool {
    crate::search::fuzz(text)
}

/// What git printed on either stream, a `.gitmodules`, and an object store's refusal.
pub fn git_output(text: &str) -> bool {
    for line in output::explanation(text, text) {
        assert!(!line.contains('\n') && text.contains(&line));
    }
    assert!(text.starts_with(&queries::position(text).commit));
    assert!(queries::files(text).keys().all(|path| !path.contains('\0')));
    queries::refuses_owner(text);
    assert!(queries::refs(text).keys().all(|name| text.contains(name)));
    assert!(
        queries::settings(text)
            .iter()
            .all(|it| text.contains(&it.key))
    );
    crate::submodule_addresses(text);
    assert!(text.contains(&Refusal::parse(text, None).code));
    let cause = output::diagnose(text, text);
    // A server's own words are never taken for git's.
    let relayed = format!("remote: > {}", text.replace(['\n', '\r'], " "));
    assert_eq!(output::diagnose("", &relayed), GitCause::Unknown);
    queries::identity(text).is_some() || cause != GitCause::Unknown
}
