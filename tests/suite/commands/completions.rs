//! `skillpkg completions`.

use crate::support::*;

#[test]
fn completions_and_the_man_page_come_from_the_binary() {
    let user = User::new();
    user.write(
        "completions",
        &user.run("completions bash").ok().prints("--locked").stdout,
    );
    Run::of(user.command("bash").args(["-n", "completions"])).ok();
    user.run("completions man")
        .ok()
        .prints(".TH skillpkg 1")
        .prints("SKILLPKG PUBLISH")
        .prints("SKILLPKG REGISTRY EXPORT");
}

#[test]
fn output() {
    snapshot("completions", |transcript| {
        let user = User::new();
        transcript.case("an unknown shell", &user, "completions tcsh", 2);
    });
}

/// The scripts repeat the help, which `docs/reference/commands.md` holds, so they have no snapshot.
#[test]
fn each_shell_has_a_script_and_json_has_it_as_text() {
    let user = User::new();
    for shell in ["bash", "elvish", "fish", "powershell", "zsh", "man"] {
        let script = user
            .run(&format!("completions {shell}"))
            .ok()
            .prints("outdated");
        let document = user.json(&format!("completions {shell}"));
        assert_eq!(
            document["text"].as_str().unwrap().trim_end(),
            as_on_unix(&script.stdout).trim_end()
        );
        assert!(document["messages"].is_array());
    }
}
