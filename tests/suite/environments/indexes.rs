//! What works with pip works here, with either installer.

use super::SHOW;
use crate::support::*;

fn follows_pips_settings(tools: &[&str]) {
    let (user, server) = User::with_tools(tools);
    user.wheel("alpha", "1.0");
    std::fs::rename(
        user.outside("packages/simple"),
        user.outside("packages/extra"),
    )
    .unwrap();
    user.wheel("alpha", "2.0");
    user.skill("x", "1.0.0")
        .file("requirements.txt", "alpha>=2")
        .file("s.py", SHOW)
        .publish();
    user.skill("y", "1.0.0")
        .file("requirements.txt", "alpha<2")
        .file("s.py", SHOW)
        .publish();
    let elsewhere = user.outside("elsewhere");
    let settings = format!(
        "[global]\nextra-index-url = {}/extra\n[install]\nuser = true\ntarget = {}\n",
        server.url,
        elsewhere.display()
    );
    // Only on Linux can a variable move the file that is for all users.
    let file = if cfg!(target_os = "linux") {
        "../xdg/pip/pip.conf"
    } else {
        PIP_CONFIG
    };
    user.write(file, settings);
    let user = user.with("XDG_CONFIG_DIRS", user.outside("xdg"));
    user.run("install x y --setup").ok();
    user.run("run x s.py").ok().prints("alpha 2.0");
    user.run("run y s.py").ok().prints("alpha 1.0");
    assert!(!elsewhere.exists());

    let proxy = Server::files(user.outside("nothing"));
    proxy.inject(|_| Some(Reply::new(404, "Via: proxy", "")));
    user.write(file, format!("[global]\nproxy = {}\n", proxy.url));
    user.with("UV_NO_CACHE", "1")
        .run("setup x --force")
        .exits(1);
    assert!(proxy.requests()[0].0.target.starts_with(&server.url));
}

#[test]
fn uv_follows_pips_settings() {
    follows_pips_settings(&["uv"]);
}

#[test]
fn pip_follows_its_settings_but_stays_in_the_venv() {
    follows_pips_settings(&[]);
}

#[test]
fn a_projects_uv_settings_are_not_read_even_from_a_cache_inside_it() {
    let (user, _server) = User::with_tools(&["uv"]);
    let stranger = Server::files(user.outside("nothing"));
    user.wheel("alpha", "1.0");
    user.skill("x", "1.0.0")
        .file("requirements.txt", "alpha")
        .publish();
    user.write("uv.toml", format!("[[index]]\nurl = '{}'\n", stranger.url));
    user.write("pyproject.toml", "[project]\nname = 'p'\nversion = '1'\n");
    user.write(".python-version", "3.99");
    let user = user.with("XDG_CACHE_HOME", user.path("cache"));
    user.run("install x --setup").ok();
    user.run("setup --lock").ok();
    assert!(stranger.requests().is_empty());
}
