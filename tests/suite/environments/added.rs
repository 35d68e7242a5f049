//! `python`, `node` and `bins` in the manifest.

use super::{SHOW, add_keys};
use crate::support::*;

fn overrides_a_pin_that_cannot_be_met(tools: &[&str]) {
    let (user, _server) = User::with_tools(tools);
    user.wheel("alpha", "1.0");
    let gamma = user.wheel("gamma", "1.0");
    let wrong = "0".repeat(64);
    let pins = format!("alpha==9.0 --hash=sha256:{wrong}\ngamma==1.0 --hash=sha256:{gamma}\n");
    user.skill("x", "1.0.0")
        .file("requirements.txt", pins)
        .file("s.py", SHOW)
        .publish();
    user.run("install x --setup").exits(1).says("python = [");
    user.run("doctor")
        .exits(1)
        .prints("alpha==9.0")
        .prints("python = [");

    add_keys(&user, r#"python = ["Alpha<2"], bins = ["no-such-program"]"#);
    user.run("setup").ok().says("program no-such-program");
    user.run("run x s.py").ok().prints("alpha 1.0");
    user.run("run x python -c 'import gamma'").ok();
    user.run("verify").ok();
    assert!(user.read("skillpkg.lock").contains("\nversion = 2\n"));
}

#[test]
fn uv_takes_the_manifests_pin_over_the_skills() {
    overrides_a_pin_that_cannot_be_met(&["uv"]);
}

#[test]
fn pip_takes_the_manifests_pin_over_the_skills() {
    overrides_a_pin_that_cannot_be_met(&[]);
}

#[test]
fn node_packages_replace_the_skills_and_leave_its_files_alone() {
    let (user, server) = User::with_tools(&["node", "npm"]);
    for version in ["1.0.0", "2.0.0"] {
        user.npm_package(&server, "beta", version);
    }
    user.skill("x", "1.0.0")
        .file("scripts/package.json", r#"{"dependencies": {"beta": "9"}}"#)
        .file("scripts/s.js", "console.log(require('beta'))")
        .publish();
    user.run("install x --setup").exits(1).says("node = [");
    add_keys(&user, r#"node = ["beta@^1"]"#);
    user.run("setup").ok();
    user.run("run x scripts/s.js").ok().prints("1.0.0");
    user.run("install --locked").ok();
}

#[test]
fn the_keys_survive_every_edit_and_can_be_set_on_a_dependency() {
    let user = User::with_registry();
    user.skill("x", "1.0.0").publish();
    user.skill("top", "1.0.0").needs("x: '*'").publish();
    user.run("install top x").ok();
    let plain_lockfile = user.read("skillpkg.lock");
    add_keys(&user, r#"bins = ["soffice"]"#);
    user.skill("x", "2.0.0").publish();
    for line in ["update --latest", "install x@1.0.0", "remove x", "install"] {
        user.run(line).ok();
        assert!(
            user.read("skillpkg.toml").contains(r#"bins = ["soffice"]"#),
            "{line}"
        );
    }
    assert!(
        user.read("skillpkg.toml")
            .contains(r#"x = { bins = ["soffice"] }"#)
    );
    assert_eq!(
        user.read("skillpkg.lock"),
        plain_lockfile.replace("version = 1\n", "version = 2\n")
    );
    user.run("remove top").ok();
    assert_eq!(user.installed(), "");
    assert!(!user.read("skillpkg.toml").contains("soffice"));
    assert!(user.read("skillpkg.lock").contains("\nversion = 1\n"));
}

#[test]
fn a_value_that_is_no_requirement_is_refused_with_its_line() {
    let user = User::with_registry();
    user.skill("x", "1.0.0").publish();
    user.run("install x").ok();
    for (keys, reason) in [
        (
            r#"python = ["--index-url=https://x.example"]"#,
            "is not a Python requirement",
        ),
        (
            r#"python = ["alpha\n--pre"]"#,
            "is not a Python requirement",
        ),
        (r#"python = ["alpha=>1"]"#, "is not a Python requirement"),
        (r#"python = ["alpha-"]"#, "is not a Python requirement"),
        (r#"node = ["--registry=x"]"#, "is not an npm package"),
        (r#"bins = ["../run"]"#, "is not a program's name"),
    ] {
        add_keys(&user, keys);
        user.run("setup")
            .exits(1)
            .says("skillpkg.toml:")
            .says(reason);
    }
}

#[test]
fn a_users_skill_has_the_users_packages_in_any_project() {
    let (user, _server) = User::with_tools(&["uv"]);
    user.wheel("tabulate", "1.0");
    let folder = user
        .skill("x", "1.0.0")
        .file("s.py", "import tabulate")
        .at("../x");
    user.run(&format!("install -g {}", folder.display())).ok();
    user.run("list").ok().prints("skillpkg setup --infer x -g");
    user.run("setup --infer x -y")
        .exits(2)
        .says("setup -g --infer x");
    user.run("setup --infer x -g -y --lock").ok();
    assert!(user.has("~/.config/skillpkg/skillpkg-locks/x/requirements.txt"));
    user.run("run x s.py").ok();
}

#[test]
fn lemonclaws_venv_follows_the_manifest() {
    let (user, _server) = User::with_tools(&["uv"]);
    for version in ["1.0", "2.0"] {
        user.wheel("alpha", version);
    }
    user.skill("x", "1.0.0").file("s.py", SHOW).publish();
    user.run("install x -a lemonclaw").ok();
    for version in ["1.0", "2.0"] {
        add_keys(&user, &format!(r#"python = ["alpha=={version}"]"#));
        user.run("setup").ok();
        let mut python =
            user.command(user.path(&format!(".lemonclaw/venvs/x/{VENV_PROGRAMS}/python")));
        Run::of(python.args(["-c", SHOW])).ok().prints(version);
    }
    user.run("setup").ok().says("Nothing to set up");
}
