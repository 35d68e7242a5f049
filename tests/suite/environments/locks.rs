//! Package locks.

use super::{SHOW, add_keys, shared_files};
use crate::support::*;

const PINS: &str = "skillpkg-locks/x/requirements.txt";

fn release(user: &User, version: &str, requirements: &str) {
    user.skill("x", version)
        .file("requirements.txt", requirements)
        .file("s.py", SHOW)
        .publish();
}

fn locked() -> (User, Server) {
    let (user, server) = User::with_tools(&["uv"]);
    user.wheel("alpha", "1.0");
    release(&user, "1.0.0", "alpha");
    user.run("install x").ok();
    user.run("setup --lock")
        .ok()
        .says("Locked the packages of x");
    user.wheel("alpha", "2.0");
    (user, server)
}

#[test]
fn a_teammate_gets_the_same_versions_with_uv_or_pip() {
    let (user, server) = User::with_tools(&["uv", "node", "npm"]);
    user.wheel("alpha", "1.0");
    user.wheel("vendored", "1.0");
    user.npm_package(&server, "beta", "1.0.0");
    let wheel = "vendored-1.0-py3-none-any.whl";
    let bytes = std::fs::read(user.outside(&format!("packages/simple/vendored/{wheel}"))).unwrap();
    user.skill("x", "1.0.0")
        .file("requirements.txt", format!("alpha\n./wheels/{wheel}"))
        .file(&format!("wheels/{wheel}"), bytes)
        .file("s.py", format!("import vendored\n{SHOW}"))
        .file(
            "tools/a/own.py",
            format!("# /// script\n# dependencies = ['alpha']\n# ///\n{SHOW}"),
        )
        .file("s.js", "console.log('beta', require('beta'))")
        .publish();
    user.run("install x").ok();
    add_keys(&user, r#"node = ["beta"]"#);
    user.run("setup --lock").ok();
    let before = shared_files(&user);
    for (path, bytes) in contents(user.path("skillpkg-locks")) {
        let text = String::from_utf8(bytes).unwrap();
        assert!(
            !text.contains("127.0.0.1") && !text.contains("file:"),
            "{path}: {text}"
        );
        assert!(
            text.contains("sha256") || path.ends_with("package.json"),
            "{path}: {text}"
        );
    }

    user.wheel("alpha", "2.0");
    user.npm_package(&server, "beta", "2.0.0");
    user.run("setup --lock").ok().says("Nothing to set up");
    for has_uv in [true, false] {
        if !has_uv {
            user.remove_uv();
        }
        let teammate = user.teammate();
        teammate.run("install --locked --setup").ok();
        teammate.run("run x s.py").ok().prints("alpha 1.0");
        teammate
            .run("run x tools/a/own.py")
            .ok()
            .prints("alpha 1.0");
        teammate.run("run x s.js").ok().prints("beta 1.0.0");
        assert_eq!(shared_files(&teammate), before);
    }
    user.run("setup --lock --force").exits(1).says("needs `uv`");
    assert_eq!(shared_files(&user), before);
}

#[test]
fn an_update_relocks_what_changed_and_moves_nothing_else() {
    let (user, _server) = locked();
    user.wheel("gamma", "1.0");
    release(&user, "1.1.0", "alpha\ngamma");
    user.run("update").ok().says("package lock is out of date");
    let outdated = user.teammate();
    outdated
        .run("install --locked --setup")
        .exits(1)
        .says("`skillpkg setup --lock x`");
    outdated.run("setup").exits(1);
    outdated.run("run x s.py").exits(1).says("out of date");
    assert_eq!(shared_files(&outdated), shared_files(&user));

    user.run("update --setup").ok();
    let pins = user.read(PINS);
    assert!(
        pins.contains("alpha==1.0") && pins.contains("gamma==1.0"),
        "{pins}"
    );
    user.run("setup --lock --force").ok();
    user.run("run x s.py").ok().prints("alpha 2.0");
    user.run("remove x").ok();
    assert!(!user.has("skillpkg-locks"));
    assert!(user.read("skillpkg.lock").contains("\nversion = 1\n"));
}

#[test]
fn a_failure_leaves_the_files_and_the_environment_as_they_were() {
    let (user, server) = locked();
    let before = shared_files(&user);
    server.inject(|_| Some(Reply::new(503, "Retry-After: 0", "down")));
    let impatient = user.with("UV_HTTP_RETRIES", "0").with("UV_NO_CACHE", "1");
    impatient
        .run("setup --lock --force")
        .exits(1)
        .says("503")
        .never("override");
    assert_eq!(shared_files(&user), before);
    user.run("run x s.py").ok().prints("alpha 1.0");
}

#[test]
fn a_lock_that_was_damaged_or_lost_is_never_installed_in_silence() {
    let (user, _server) = locked();
    let pins = user.read(PINS);
    let header = pins.split("alpha==").next().unwrap();
    let conflicted = format!("<<<<<<< a\n{pins}=======\n{pins}>>>>>>> b\n");
    let moved = pins.replace("==1.0", "==2.0");
    for text in [header, &format!("{header}alpha\n"), &conflicted, &moved, ""] {
        let teammate = user.teammate();
        teammate.write(PINS, text);
        teammate
            .run("install --locked --setup")
            .exits(1)
            .says("out of date");
    }
    let teammate = user.teammate();
    teammate.write(PINS, format!("\u{feff}{}", pins.replace('\n', "\r\n")));
    teammate.run("install --locked --setup").ok();
    user.wheel_of("alpha", "1.0", "swapped = True");
    let other = user.teammate();
    other
        .run("install --locked --setup")
        .exits(1)
        .says("another file");

    teammate.delete("skillpkg-locks");
    teammate
        .run("install --locked --setup")
        .exits(1)
        .says("skillpkg-locks/x is missing");
    teammate.run("install").ok().says("no longer locked");
    teammate.run("setup").ok();
}

#[test]
fn locking_warns_of_each_system_that_a_pin_has_no_wheel_for() {
    let (user, _server) = User::with_tools(&["uv"]);
    let unix = "manylinux2014_x86_64.manylinux2014_aarch64.macosx_11_0_arm64";
    user.wheel_for("alpha", unix);
    user.wheel_for("gamma", &format!("{unix}.macosx_11_0_x86_64"));
    user.wheel_for("delta", "win_amd64");
    release(
        &user,
        "1.0.0",
        "alpha\ngamma\ndelta; sys_platform == 'win32'",
    );
    user.run("install x").ok();
    user.run("setup --lock")
        // The setup that follows needs those wheels.
        .exits(if cfg!(windows) { 1 } else { 0 })
        .says("`alpha` has no wheel for macOS on Intel, Windows")
        .says("`gamma` has no wheel for Windows")
        .never("delta");
}

#[cfg(unix)]
#[test]
fn a_link_among_the_locks_is_never_followed() {
    let (user, _server) = User::with_tools(&["uv"]);
    user.wheel("alpha", "1.0");
    release(&user, "1.0.0", "alpha");
    user.write("web/x/requirements.txt", "mine");
    for (link, target) in [("skillpkg-locks", "web"), ("skillpkg-locks/x", "web/x")] {
        user.link(link, user.path(target));
        user.run("install x --setup").ok();
        user.fails("setup --lock", "occupied");
        user.run("run x s.py").ok();
        user.run("remove x").ok();
        assert_eq!(user.read("web/x/requirements.txt"), "mine");
        std::fs::remove_file(user.path(link)).unwrap();
    }
}

#[test]
fn another_projects_copy_is_not_locked_in_this_one() {
    let (user, _server) = locked();
    let before = shared_files(&user);
    let other = user.teammate();
    other.run("install").ok();
    let copy = other.path(".skillpkg/skills/x-1.0.0");
    user.fails(&format!("setup --lock --force {}", copy.display()), "usage");
    assert_eq!(shared_files(&user), before);
}

#[test]
fn relocking_after_a_merge_conflict_keeps_the_versions_of_both_sides() {
    let (user, server) = User::with_tools(&["uv", "node", "npm"]);
    let offer = |version| {
        for name in ["alpha", "ours", "theirs"] {
            user.wheel(name, version);
            user.npm_package(&server, name, version);
        }
    };
    offer("1.0.0");
    release(&user, "1.0.0", "alpha");
    user.run("install x").ok();
    let lock = |names: &str| {
        add_keys(
            &user,
            &format!("python = [{names}], node = ['alpha', {names}]"),
        );
        user.run("setup --lock").ok().never("moved");
        contents(user.path("skillpkg-locks/x"))
    };
    let sides = [lock("'ours'"), lock(""), lock("'theirs'")];
    offer("2.0.0");
    for file in sides[0].keys() {
        for (name, side) in ["../ours", "../base", "../theirs"].iter().zip(&sides) {
            user.write(name, &side[file]);
        }
        let mut merge = user.command(program("git"));
        let merged = Run::of(merge.args(["merge-file", "-p", "../ours", "../base", "../theirs"]));
        user.write(&format!("skillpkg-locks/x/{file}"), merged.stdout);
    }
    assert!(user.read(PINS).contains("<<<<<<<"));
    for (file, bytes) in lock("'ours', 'theirs'") {
        let text = String::from_utf8(bytes).unwrap();
        assert!(
            !text.contains("2.0.0") && !text.contains("<<<"),
            "{file}: {text}"
        );
    }
    user.run("setup --lock --force")
        .ok()
        .says("theirs 1.0.0 -> 2.0.0");
}
