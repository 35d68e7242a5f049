//! `skillpkg completions`.

use crate::support::*;

#[test]
fn completions_and_the_man_page_come_from_the_binary() {
    let user = User::new();
    user.write("completions", &user.run("completions bash").ok().prints("--locked").stdout);
    Run::of(user.command("bash").args(["-n", "completions"])).ok();
    user.run("completions man").ok().prints(".TH skillpkg 1").prints("SKILLPKG PUBLISH");
}
