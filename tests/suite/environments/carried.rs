//! The packages that a mirror adds and locks, inside its releases.

use super::{SHOW, add_keys, shared_files};
use crate::support::*;

const PUBLISH: &str = "publish --from-lock --bump patch --registry ../acme.git";

/// A mirror that adds `alpha` to `x`, and `left` for its JavaScript.
fn mirror() -> (User, Server) {
    let (user, server) = User::with_tools(&["uv", "node", "npm"]);
    user.wheel("alpha", "1.0");
    user.npm_package(&server, "left", "1.0.0");
    let script = "console.log('left', require('left'));\n";
    user.skill("x", "1.0.0")
        .file("s.py", SHOW)
        .file("s.js", script)
        .publish();
    user.run("registry init ../acme.git").ok();
    user.run("install x").ok();
    add_keys(
        &user,
        "python = ['alpha'], node = ['left'], bins = ['no-such-program']",
    );
    user.run("install").ok();
    (user, server)
}

fn consumer(mirror: &User) -> User {
    let user = mirror.on_machine("other").in_project("consumer");
    user.run("install x --registry ../acme.git")
        .ok()
        .never("does not declare");
    user
}

#[test]
fn a_release_needs_only_setup_and_gets_the_mirrors_versions() {
    let (mirror, server) = mirror();
    mirror.run("setup --lock").ok();
    mirror.run(PUBLISH).ok();
    mirror.wheel("alpha", "2.0");
    mirror.npm_package(&server, "left", "1.1.0");
    let user = consumer(&mirror);
    let before = shared_files(&user);
    user.run("setup").ok();
    user.run("run x s.py").ok().prints("alpha 1.0");
    user.run("run x s.js").ok().prints("left 1.0.0");
    user.run("list").ok().prints("no-such-program");
    user.run("verify").ok();
    assert_eq!(shared_files(&user), before);

    let list = user.run("audit --format cyclonedx").ok();
    list.prints("pkg:pypi/alpha@1.0")
        .prints("pkg:npm/left@1.0.0");
}

#[test]
fn without_a_lock_a_release_has_the_added_packages() {
    let (mirror, _server) = mirror();
    mirror.run(PUBLISH).ok();
    mirror.wheel("alpha", "2.0");
    let user = consumer(&mirror);
    user.run("setup").ok();
    user.run("run x s.py").ok().prints("alpha 2.0");
}

#[test]
fn a_project_can_add_to_a_releases_lock_or_choose_anew() {
    let (mirror, _server) = mirror();
    mirror.run("setup --lock").ok();
    mirror.run(PUBLISH).ok();
    mirror.wheel("alpha", "2.0");
    mirror.wheel("beta", "1.0");
    let user = consumer(&mirror);
    add_keys(&user, "registry = 'acme', python = ['beta']");
    let failure = user.run("setup --json").exits(1).json();
    user.run(&suggested_command(&failure, "--lock")).ok();
    user.run("run x s.py").ok().prints("alpha 1.0");
    assert!(
        user.read("skillpkg-locks/x/requirements.txt")
            .contains("beta==1.0")
    );
    user.run("setup --lock --force").ok();
    user.run("run x s.py").ok().prints("alpha 2.0");
}

#[test]
fn a_lock_that_is_out_of_date_or_missing_is_not_released() {
    let (mirror, _server) = mirror();
    mirror.run("setup --lock").ok();
    mirror.replace("skillpkg.toml", "'alpha'", "'alpha<2'");
    let failure = mirror.fails(PUBLISH, "lockfile-outdated");
    mirror.run(&suggested_command(&failure, "--lock")).ok();
    mirror.run(&format!("{PUBLISH} --dry-run")).ok();
    mirror.delete("skillpkg-locks");
    mirror.fails(PUBLISH, "lockfile-outdated");
}

#[test]
fn a_skills_own_list_is_held_to_the_rules_of_a_requirements_file() {
    for text in [
        "python = ['--index-url http://127.0.0.1:9']",
        "pyhton = ['alpha']",
        "python = [",
    ] {
        let (user, _server) = User::with_tools(&["uv"]);
        user.skill("x", "1.0.0")
            .file("skillpkg-packages/added.toml", text)
            .publish();
        user.run("install x").ok();
        user.run("setup")
            .exits(1)
            .says("skillpkg-packages/added.toml");
    }
}
