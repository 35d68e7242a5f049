//! `skillpkg grep`.

use crate::support::*;

#[test]
fn output() {
    snapshot("grep", |transcript| {
        let user = locked_project();
        transcript.case("matches", &user, "grep -i 'this is'", 0);
        transcript.case("no match", &user, "grep absent", 1);
        transcript.case("an unknown skill", &user, "grep a nothing", 1);
        transcript.case("a bad pattern", &user, "grep (", 2);
    });
}
