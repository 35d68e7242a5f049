//! `skillpkg new`.

use crate::support::*;

const PLACEHOLDER: &str = "the description is still the text from the template";

#[test]
fn every_template_passes_check_once_described_and_its_script_runs() {
    let (user, _server) = User::with_tools(&["node"]);
    for template in ["plain", "python", "node"] {
        user.run(&format!("new my-{template} --template {template}"))
            .ok();
        user.run(&format!("check my-{template} --strict"))
            .exits(1)
            .prints(PLACEHOLDER);
        user.replace(&format!("my-{template}/SKILL.md"), "Say what", "Tell what");
        assert_eq!(
            user.run(&format!("check my-{template} --strict"))
                .ok()
                .stdout,
            ""
        );
    }
    user.run("new my_tool -t agent-code").ok();
    user.run("check my_tool").ok().prints(PLACEHOLDER);
    user.replace("my_tool/skill.md", "Say what", "Tell what");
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
fn publishing_a_templates_description_is_a_warning() {
    let user = User::with_registry();
    for template in ["plain", "python", "node", "agent-code", "bundle"] {
        user.run(&format!("new my-{template} -t {template}")).ok();
        user.run(&format!("publish ./my-{template} --dry-run"))
            .ok()
            .says(&format!("`my-{template}` is still the template's"));
    }
    user.replace("my-plain/SKILL.md", "Say what", "Tell what");
    user.run("publish ./my-plain").ok().never("template");
}

#[test]
fn a_name_that_looks_like_a_number_is_written_as_text() {
    let user = User::new();
    user.run("new 123 -t agent-code").ok();
    assert!(user.read("123/skill.md").contains("name: \"123\"\n"));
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
