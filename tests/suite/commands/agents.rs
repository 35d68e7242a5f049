//! `skillpkg agents`.

use crate::support::*;

#[test]
fn output() {
    snapshot("agents", |transcript| {
        let user = User::new();
        transcript.case("the table", &user, "agents", 0);
        transcript.case("an argument", &user, "agents codex", 2);
    });
}
