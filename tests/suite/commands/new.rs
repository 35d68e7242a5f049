//! `skillpkg new`.

use crate::support::*;

#[test]
fn every_template_passes_check_and_its_script_runs() {
    let (user, _server) = User::with_tools(&["node"]);
    for template in ["plain", "python", "node"] {
        user.run(&format!("new my-{template} --template {template}"))
            .ok();
        assert_eq!(
            user.run(&format!("check my-{template} --strict"))
                .ok()
                .stdout,
            ""
        );
    }
    user.run("new my_tool -t agent-code").ok();
    assert_eq!(user.run("check my_tool").ok().stdout, "");
    user.run("run my-python/scripts/main.py you")
        .ok()
        .prints("Hello, you!");
    user.run("run my-node/scripts/main.mjs you")
        .ok()
        .prints("Hello, you!");
    user.run("new my-plain").exits(1).says("already exists");
}

#[test]
fn output() {
    snapshot("new", |transcript| {
        let user = User::new();
        transcript.case("a plain skill", &user, "new notes", 0);
        transcript.case("from a template", &user, "new report --template python", 0);
        transcript.case("a folder that exists", &user, "new notes", 1);
        transcript.case("a bad name", &user, "new 'My Skill'", 2);
    });
}
