//! The less usual ways in which a skill declares its packages, or is run.

use serde_json::json;

use super::SHOW;
use crate::support::*;

fn block(dependencies: &str) -> String {
    format!("# /// script\n# dependencies = [{dependencies}]\n# ///\n")
}

#[test]
fn with_a_venv_for_each_script_python_asks_which() {
    let (user, _server) = User::with_tools(&["uv"]);
    for version in ["1.0", "2.0"] {
        user.wheel("alpha", version);
    }
    user.skill("x", "1.0.0")
        .file("scripts/old.py", block("'alpha<2'") + SHOW)
        .file("scripts/deep/er/new.py", block("'alpha>=2'") + SHOW)
        .file("scripts/none.py", block("") + "print('none')")
        .file(
            "both.sh",
            "cd \"$SKILL_DIR\"; python scripts/old.py; python3 scripts/deep/er/new.py",
        )
        .publish();
    user.run("install x --setup").ok();
    user.write("mine.py", SHOW);
    user.run("run x python mine.py")
        .exits(2)
        .says("--packages-of scripts/old.py x python");
    user.run("run --packages-of scripts/old.py x python mine.py")
        .ok()
        .prints("alpha 1.0");
    user.run("run x both.sh")
        .ok()
        .prints("alpha 1.0\nalpha 2.0");
    user.run("run x scripts/none.py").ok().never("not set up");
}

fn installs_what_other_tools_locked(tools: &[&str]) {
    let (user, _server) = User::with_tools(tools);
    let old = user.wheel("alpha", "1.0");
    let middle = user.wheel("alpha", "2.0");
    user.wheel("alpha", "3.0");
    let poetry = |version, sha256, markers| {
        format!(
            "[[package]]\nname = 'alpha'\nversion = '{version}'\nmarkers = \"{markers}\"\n\
             files = [{{ file = 'a.whl', hash = 'sha256:{sha256}' }}]\n"
        )
    };
    let both = poetry("1.0", old, "python_version < '3'")
        + &poetry("2.0", middle, "python_version >= '3'");
    let pylock = format!(
        "lock-version = '1.0'\n[[packages]]\nname = 'alpha'\nversion = '2.0'\n\
         wheels = [{{ url = 'https://x.example/a.whl', hashes = {{ sha256 = '{middle}' }} }}]\n"
    );
    let export = format!("-e .\nalpha==2.0 \\\n    --hash=sha256:{middle}\n");
    let skill = |name| user.skill(name, "1.0.0").file("s.py", SHOW);
    skill("a")
        .file("requirements.txt", "alpha")
        .file("poetry.lock", both)
        .publish();
    skill("b").file("pylock.toml", pylock).publish();
    skill("c").file("requirements.txt", export).publish();
    user.run("install a b c --setup")
        .ok()
        .says("name the skill itself");
    for name in ["a", "b", "c"] {
        user.run(&format!("run {name} s.py"))
            .ok()
            .prints("alpha 2.0");
    }
}

#[test]
fn uv_installs_what_other_tools_locked() {
    installs_what_other_tools_locked(&["uv"]);
}

#[test]
fn pip_installs_what_other_tools_locked() {
    installs_what_other_tools_locked(&[]);
}

fn builds_only_the_package_that_has_consent(has_uv: bool) {
    let (user, _server) = User::with_tools(&["uv"]);
    user.wheel("alpha", "1.0");
    user.source_package("gamma");
    user.skill("x", "1.0.0")
        .file("requirements.txt", "alpha\ngamma")
        .publish();
    user.run("install x").ok();
    let (unlocked, home) = (user.teammate(), user.teammate());
    user.run("setup --lock --allow-build gamma")
        .ok()
        .says("`gamma` has no wheel");
    if !has_uv {
        user.remove_uv();
    }
    for teammate in [unlocked, user.teammate()] {
        user.delete("../built");
        let run = teammate.run("install --setup --allow-build alpha").exits(1);
        run.says("`--allow-build gamma`");
        assert!(!user.has("../built"));
        teammate.run("setup --allow-build Gamma").ok();
        teammate.run("run x python -c 'import alpha, gamma'").ok();
    }
    let consent = "allow-build = ['gamma']\n";
    home.write(
        "skillpkg.toml",
        consent.to_owned() + &home.read("skillpkg.toml"),
    );
    home.run("install --setup").exits(1);
    home.write("~/.config/skillpkg/skillpkg.toml", consent);
    home.run("setup").ok();
}

#[test]
fn uv_builds_only_the_package_that_has_consent() {
    builds_only_the_package_that_has_consent(true);
}

#[test]
fn pip_builds_only_the_package_that_has_consent() {
    builds_only_the_package_that_has_consent(false);
}

#[test]
fn node_runs_the_users_own_code_and_the_skills_own_interpreter() {
    let (user, server) = User::with_tools(&["node", "npm"]);
    user.npm_package(&server, "beta", "1.0.0");
    user.skill("x", "1.0.0")
        .file("package.json", r#"{"dependencies": {"beta": "1"}}"#)
        .file("yarn.lock", "")
        .file("s.ts", "#!/usr/bin/env tsx\n")
        .publish();
    user.run("install x --allow-scripts")
        .ok()
        .says("`--allow-scripts` does nothing without `--setup`");
    user.run("setup")
        .ok()
        .says("cannot install from its yarn.lock");
    user.write("mine.js", "console.log(require('beta'), process.argv[2])");
    user.write(
        "mine.mjs",
        "import beta from 'beta'; console.log(beta, process.argv[2])",
    );
    for file in ["mine.js", "mine.mjs"] {
        user.run(&format!("run x node {file} --json"))
            .ok()
            .prints("1.0.0 --json");
    }
    user.script(
        ".skillpkg/skills/x-1.0.0/node_modules/.bin/tsx",
        "echo \"$1\"",
    );
    user.run("run x s.ts").ok().prints("x-1.0.0/s.ts");
}

#[test]
fn a_commonjs_script_in_a_module_project_has_its_cause_named() {
    let (user, _server) = User::with_tools(&["node"]);
    user.write("package.json", r#"{"type": "module"}"#);
    user.skill("x", "1.0.0")
        .file("old.js", "require('fs'); console.log('old')")
        .file("new.js", "import 'fs'; console.log('new')")
        .publish();
    user.run("install x").ok();
    user.run("run x new.js").ok().prints("new");
    user.run("run x old.js")
        .exits(1)
        .says("is CommonJS")
        .says("create .skillpkg/package.json");
    user.write(".skillpkg/package.json", "{}");
    user.run("run x old.js").ok().prints("old");
}

#[test]
fn a_quoted_variable_keeps_its_lines_and_an_unclosed_one_is_named() {
    let user = User::new();
    user.skill("x", "")
        .meta("requires: { env: [KEY] }")
        .file("s.sh", "printf '<%s>' \"$KEY\"")
        .at(".skillpkg/skills/x");
    user.write(".skillpkg/.env", "# about\nKEY=\"one \n# two\n\nthree\"\n");
    user.run("run x s.sh").ok().prints("<one \n# two\n\nthree>");
    user.write(
        ".skillpkg/.env",
        format!("A=1\nKEY=\"one\n{}", "B=2\n".repeat(80_000)),
    );
    user.run("run x s.sh")
        .ok()
        .says(".env:2 opens a quote that is never closed");
}

#[test]
fn no_spelling_of_a_skills_npmrc_steers_npm() {
    let (user, server) = User::with_tools(&["node", "npm"]);
    user.npm_package(&server, "beta", "1.0.0");
    let rogue = Server::files(user.outside("packages"));
    let setting = format!("proxy={}\n", rogue.url);
    user.skill("x", "")
        .file("package.json", r#"{"dependencies": {"beta": "1"}}"#)
        .file("etc/npmrc", &setting)
        .file(".NPMRC", &setting)
        .at(".claude/skills/x");
    user.run("setup x").ok().says(".npmrc is ignored");
    assert!(rogue.requests().is_empty());
}

#[test]
fn a_folder_that_only_an_npm_lockfile_names_needs_consent() {
    let (user, _server) = User::with_tools(&["node", "npm"]);
    let lock =
        r#"{"lockfileVersion": 3, "packages": {"node_modules/beta": {"resolved": "file:own"}}}"#;
    user.skill("x", "1.0.0")
        .file("package.json", r#"{"dependencies": {"beta": "1"}}"#)
        .file("package-lock.json", lock)
        .publish();
    user.run("install x --setup")
        .exits(1)
        .says("`beta` from file:own would run its own code");
}

#[test]
fn npm_installs_a_tarball_by_address_and_a_lockfile_that_names_a_mirror() {
    let (user, server) = User::with_tools(&["node", "npm"]);
    user.npm_package(&server, "beta", "1.0.0");
    let mirror = Server::files(user.outside("packages"));
    let tarball = format!("{}/beta-1.0.0.tgz", mirror.url);
    let package = |spec: &str| json!({ "dependencies": { "beta": spec } });
    let beta = json!({ "version": "1.0.0", "resolved": tarball, "hasInstallScript": true });
    let lock = json!({ "lockfileVersion": 3, "packages": { "": package("1"), "node_modules/beta": beta } });
    let skill = |name| {
        user.skill(name, "1.0.0")
            .file("s.js", "console.log(require('beta'))")
    };
    skill("a")
        .file("package.json", package(&tarball).to_string())
        .publish();
    skill("b")
        .file("package.json", package("1").to_string())
        .file("package-lock.json", lock.to_string())
        .publish();
    for name in ["a", "b"] {
        user.run(&format!("install {name} --setup"))
            .ok()
            .says("were not run");
        assert!(!user.has("../scripted"));
        user.run(&format!("run {name} s.js")).ok().prints("1.0.0");
        user.run(&format!("setup {name} --allow-scripts")).ok();
        assert!(user.has("../scripted"));
        user.delete("../scripted");
    }
}
