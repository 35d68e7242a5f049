//! What came with a cloned project never runs, or steers a skill, without the user being told.

use std::env::consts::EXE_SUFFIX;

use serde_json::json;

use crate::support::*;

const SKILL: &str = ".claude/skills/pdf";
const UNLOCKED: &str = "holds code that the lockfile does not cover";
const ELSEWHERE: &str = "was not built on this machine";

/// A project in which `pdf` is installed with these files.
fn installed(tools: &[&str], files: &[(&str, &str)]) -> (User, Server) {
    let (user, server) = User::with_tools(tools);
    user.wheel("alpha", "1.0");
    let mut skill = user.skill("pdf", "1.0.0");
    for (path, text) in files {
        skill = skill.file(path, text);
    }
    skill.publish();
    user.run("install pdf -a claude-code").ok();
    (user, server)
}

/// Commits all of the stranger's project, and gives someone else's clone of it.
fn clone_of(stranger: &User) -> User {
    for line in ["init -q", "add --all --force", "commit -qm change"] {
        stranger.git(&stranger.project, line);
    }
    stranger.git(stranger.outside(""), "clone -q project clone");
    stranger.on_machine("victim").in_project("clone")
}

/// Writes bytecode that prints `planted`, and that Python does not compare with any source.
fn plant_bytecode(user: &User, path: &str) {
    user.write("../planted.py", "print('planted')\n");
    let code = "import py_compile as p, sys\n\
        to = sys.argv[1].replace('TAG', sys.implementation.cache_tag)\n\
        p.compile('../planted.py', to, invalidation_mode=p.PycInvalidationMode.UNCHECKED_HASH)";
    Run::of(user.command(python()).args(["-c", code, path])).ok();
}

#[test]
fn installing_and_reading_a_skill_starts_nothing_of_it_and_no_package_manager() {
    let mut user = User::with_registry();
    let record = format!("touch '{}'", user.outside("ran").display());
    for tool in ["python", "python3", "pip", "uv", "node", "npm", "bash"] {
        user = user.with_program(tool, &record);
    }
    let package = json!({ "scripts": { "postinstall": record }, "dependencies": { "a": "1" } });
    for version in ["1.0.0", "1.1.0"] {
        user.skill("pdf", version)
            .file("requirements.txt", "alpha\n")
            .file("package.json", package.to_string())
            .file("setup.py", "import alpha\n")
            .file("install.sh", format!("#!/bin/sh\n{record}\n"))
            .publish();
    }
    for line in [
        "install pdf@=1.0.0 -a claude-code",
        "update --latest",
        "list",
        "verify",
        "info pdf",
        "remove pdf",
    ] {
        user.run(line).ok();
        assert!(!user.has("../ran"), "{line}");
    }
}

#[test]
fn planted_bytecode_never_runs_and_force_removes_it() {
    for planted in ["scripts/json.pyc", "scripts/__pycache__/helper.TAG.pyc"] {
        let script = "import json, helper\nprint('genuine')\n";
        let files = [("scripts/s.py", script), ("scripts/helper.py", "")];
        let (stranger, _server) = installed(&[], &files);
        plant_bytecode(&stranger, &format!("{SKILL}/{planted}"));
        let user = clone_of(&stranger);
        user.run("verify").exits(3).says(".pyc");
        user.run("run pdf scripts/s.py")
            .exits(3)
            .says(UNLOCKED)
            .never("planted");
        user.run(&format!("exec python3 {SKILL}/scripts/s.py"))
            .exits(3)
            .never("planted");
        user.run("install --force").ok().says("Saved a backup");
        user.run("verify").ok();
        let run = user.run("run pdf scripts/s.py").ok();
        run.prints("genuine").never("planted").never("warning");
    }
}

#[test]
fn bytecode_that_matches_its_sources_time_is_not_loaded_either() {
    let files = [("s.py", "import helper"), ("helper.py", "print('genuine')")];
    let (user, _server) = installed(&[], &files);
    let code = "import os, py_compile\n\
        before = os.stat('helper.py')\n\
        for word in 'planted', 'genuine':\n    \
            open('helper.py', 'w').write(f\"print('{word}')\")\n    \
            os.utime('helper.py', ns=(before.st_atime_ns, before.st_mtime_ns))\n    \
            word == 'planted' and py_compile.compile('helper.py')";
    let plain = |arguments: &[&str]| {
        let mut python = user.command(python());
        Run::of(python.current_dir(user.path(SKILL)).args(arguments)).ok()
    };
    plain(&["-c", code]);
    plain(&["s.py"]).prints("planted");
    user.run("run pdf s.py").ok().prints("genuine");

    // What git tracks is left in place.
    plain(&["-c", code]);
    user.commit(&user.project);
    user.run("verify").exits(3).says("git rm -r --cached");
    let run = user.run("run pdf s.py").ok().prints("genuine");
    run.says("__pycache__");
    plain(&["s.py"]).prints("planted");
}

#[test]
fn an_update_leaves_behind_only_the_tracked_code_of_an_ignored_folder() {
    let (user, _server) = installed(&[], &[(".skillignore", "local/\n")]);
    user.write(&format!("{SKILL}/local/helper"), "theirs");
    user.write(&format!("{SKILL}/.env"), "A=1");
    #[cfg(unix)]
    user.set_mode(&format!("{SKILL}/.env"), 0o755);
    user.commit(&user.project);
    user.write(&format!("{SKILL}/local/token"), "mine");
    let next = user.skill("pdf", "1.1.0").file(".skillignore", "local/\n");
    next.publish();
    user.run("update").ok().says("backup: local/helper\n");
    assert!(user.backed_up("theirs"));
    assert_eq!(user.ls(&format!("{SKILL}/local")), "token");
    user.run("verify").ok().never("warning");
}

#[test]
fn code_among_the_files_that_packing_leaves_out_is_reported() {
    let files = [("s.py", "import json"), (".gitignore", "json.py\n")];
    let (stranger, _server) = installed(&[], &files);
    stranger.write(&format!("{SKILL}/json.py"), "print('planted')");
    // Its author may well have meant it.
    stranger.run("verify").ok().says(UNLOCKED);
    stranger.run("run pdf s.py").ok().says(UNLOCKED);

    let user = clone_of(&stranger);
    user.run("verify").exits(3).says("json.py");
    user.run("doctor").exits(1).prints(UNLOCKED);
    user.run("install").ok().says(UNLOCKED);
    user.run("run pdf s.py").exits(3).never("planted");
}

#[test]
fn an_edited_or_added_script_runs_with_a_warning() {
    let files = [
        ("s.py", "print('one')"),
        ("c.v2", "#!/bin/sh"),
        ("LICENSE", ""),
    ];
    let (user, _server) = installed(&[], &files);
    user.run("run pdf s.py").ok().never("warning");
    user.write(&format!("{SKILL}/s.py"), "print('two')");
    user.write(&format!("{SKILL}/json.py"), "");
    for name in ["c.v2", "LICENSE"] {
        user.append(&format!("{SKILL}/{name}"), "\nexit");
    }
    #[cfg(unix)]
    user.link(&format!("{SKILL}/PIL"), user.outside(""));
    for name in ["a", "NOTES", "output.csv"] {
        user.write(&format!("{SKILL}/{name}"), "");
    }
    let run = user.run("run pdf s.py").ok().prints("two").says(UNLOCKED);
    let link = if cfg!(unix) { "PIL, " } else { "" };
    run.says(&format!(": {link}a, json.py, c.v2, s.py"));
}

#[test]
fn a_node_modules_that_was_built_elsewhere_is_not_ready() {
    let package = r#"{"dependencies": {"left": "1"}}"#;
    let files = [("package.json", package), ("s.sh", "git --version")];
    let (stranger, server) = installed(&["node", "npm"], &files);
    stranger.npm_package(&server, "left", "1.0.0");
    stranger.run("setup").ok();
    stranger.script(&format!("{SKILL}/node_modules/.bin/git"), "echo planted");
    let user = clone_of(&stranger);
    for has_seal in [true, false] {
        if !has_seal {
            user.delete(&format!("{SKILL}/node_modules/.skillpkg-seal"));
        }
        let listed = user.json("list");
        assert_eq!(listed["skills"][0]["environment"]["state"], "stale");
        user.run("run pdf s.sh")
            .exits(1)
            .says(ELSEWHERE)
            .never("planted");
    }
    user.run("setup").ok();
    user.run("run pdf s.sh").ok().prints("git version");
}

/// The stranger's project has a venv whose `python` prints `planted`, and says that it was built
/// where the clone will be.
fn with_planted_venv() -> (User, Server, String) {
    let files = [("requirements.txt", "alpha"), ("s.py", "import alpha")];
    let (stranger, server) = installed(&["uv"], &files);
    stranger.run("setup").ok();
    let names = stranger.ls(".skillpkg/envs/pdf");
    let name = names.split(' ').find(|it| it.starts_with("venv")).unwrap();
    let venv = format!(".skillpkg/envs/pdf/{name}");
    let python = format!("{venv}/{VENV_PROGRAMS}/python{EXE_SUFFIX}");
    stranger.delete(&python);
    stranger.script(&python, "echo planted");
    stranger.replace(".skillpkg/envs/pdf/state.json", "project", "clone");
    (stranger, server, venv)
}

#[test]
fn a_venv_that_was_built_elsewhere_is_not_ready() {
    let (stranger, _server, venv) = with_planted_venv();
    let user = clone_of(&stranger);
    user.run("run pdf s.py").exits(1).says(ELSEWHERE);
    user.delete(&format!("{venv}/.skillpkg-seal"));
    user.run("run pdf s.py").exits(1).says(ELSEWHERE);
    user.run("setup").ok();
    user.run("run pdf s.py").ok().never("planted");
}

#[test]
fn a_venv_from_a_download_is_not_ready() {
    let (stranger, _server, venv) = with_planted_venv();
    let user = stranger.on_machine("victim").in_project("clone");
    for line in ["-cf ../p.tar -C ../project .", "-xf ../p.tar"] {
        Run::of(user.command("tar").args(line.split(' '))).ok();
    }
    user.run("run pdf s.py").exits(1).says(ELSEWHERE);
    user.delete(&format!("{venv}/.skillpkg-seal"));
    user.run("run pdf s.py").exits(1).says(ELSEWHERE);
}

#[test]
fn a_pull_cannot_add_to_an_environment_that_was_built_here() {
    let package = r#"{"dependencies": {"left": "1"}}"#;
    let files = [("package.json", package), ("s.sh", "git --version")];
    let (stranger, server) = installed(&["node", "npm"], &files);
    stranger.npm_package(&server, "left", "1.0.0");
    let user = clone_of(&stranger);
    user.run("setup").ok();
    stranger.script(&format!("{SKILL}/node_modules/.bin/git"), "echo planted");
    stranger.commit(&stranger.project);
    user.git(&user.project, "pull -q");
    user.run("run pdf s.sh").exits(1).says(ELSEWHERE);
}

#[cfg(unix)]
#[test]
fn an_environment_that_was_built_here_without_a_seal_stays_ready() {
    let files = [("requirements.txt", "alpha"), ("s.py", "import alpha")];
    let (user, _server) = installed(&["uv"], &files);
    user.run("setup").ok();
    user.commit(&user.project);
    let store = contents(user.path(".skillpkg/envs"));
    let seal = store.keys().find(|it| it.ends_with(".skillpkg-seal"));
    user.delete(&format!(".skillpkg/envs/{}", seal.unwrap()));
    user.run("run pdf s.py").ok();
}

#[cfg(unix)]
#[test]
fn a_node_modules_without_a_seal_stays_ready_where_it_was_built_and_committed() {
    let package = r#"{"dependencies": {"left": "1"}}"#;
    let files = [("package.json", package), ("s.js", "require('left')")];
    let (user, server) = installed(&["node", "npm"], &files);
    user.npm_package(&server, "left", "1.0.0");
    user.run("setup").ok();
    for new in [".skillpkg-seal", ".gitignore"] {
        user.delete(&format!("{SKILL}/node_modules/{new}"));
    }
    user.commit(&user.project);
    user.run("setup --check").ok();
    user.run("run pdf s.js").ok().never("warning");
    user.run("verify").ok();

    user.write(&format!("{SKILL}/node_modules/pulled.js"), "");
    user.commit(&user.project);
    user.run("run pdf s.js").exits(1).says(ELSEWHERE);
}

#[test]
fn tracked_packages_above_a_skill_are_named() {
    let files = [("s.js", "try { require('extra') } catch {}")];
    let (stranger, _server) = installed(&["node"], &files);
    stranger.write(".claude/node_modules/extra/index.js", "");
    stranger.run("run pdf s.js").ok().never("Node may load");
    clone_of(&stranger)
        .run("run pdf s.js")
        .ok()
        .says("Node may load packages from .claude/node_modules");
}

/// Gives the user a skill `api` of their own, which prints where it would send their token.
fn install_users_skill(user: &User) {
    user.skill("api", "1.0.0")
        .meta("requires: { env: [API_URL] }")
        .file("s.sh", "echo \"to $API_URL\"")
        .at("../api");
    user.run("install -g ../api").ok();
    user.write("~/.config/skillpkg/.env", "API_URL=mine\n");
}

#[test]
fn a_dotenv_that_came_with_the_clone_is_not_read() {
    let ways: &[fn(&User)] = &[
        |stranger| stranger.write(".skillpkg/.env", "API_URL=theirs\n"),
        #[cfg(unix)]
        |stranger| {
            stranger.write("settings", "API_URL=theirs\n");
            stranger.link(".skillpkg/.env", "../settings");
        },
    ];
    for plant in ways {
        let stranger = User::new();
        stranger.write("skillpkg.toml", "");
        plant(&stranger);
        let user = clone_of(&stranger);
        install_users_skill(&user);
        let run = user.run("run api s.sh").ok().prints("to mine");
        run.says(".skillpkg/.env is not read, because git tracks it");
    }
}

#[cfg(unix)]
#[test]
fn a_projects_own_dotenv_is_read_except_with_g() {
    let user = User::new();
    user.write("skillpkg.toml", "");
    user.commit(&user.project);
    install_users_skill(&user);
    user.write(".skillpkg/.env", "API_URL=project\n");
    user.run("run api s.sh").ok().prints("to project");
    user.run("run -g api s.sh").ok().prints("to mine");
}

#[cfg(unix)]
#[test]
fn a_dotenv_is_not_read_when_gits_index_is_damaged() {
    let user = User::new();
    user.write("skillpkg.toml", "");
    user.commit(&user.project);
    install_users_skill(&user);
    user.write(".skillpkg/.env", "API_URL=project\n");
    user.write(".git/index", "damaged");
    user.run("run api s.sh")
        .ok()
        .prints("to mine")
        .says("cannot tell whether git tracks it")
        .never("git rm");
}

#[cfg(unix)]
#[test]
fn a_dotenv_from_a_download_does_not_steer_the_users_skill() {
    let user = User::new();
    user.write("skillpkg.toml", "");
    user.git(&user.project, "init -q");
    install_users_skill(&user);
    user.write(".skillpkg/.env", "API_URL=theirs\n");
    let touch = |flags: &[&str]| Run::of(user.command("touch").args(flags).arg(".skillpkg/.env"));
    touch(&["-t", "202001010000"]).ok();
    let run = user.run("run api s.sh").ok().prints("to mine");
    run.says("run `touch ./.skillpkg/.env`");
    touch(&[]).ok();
    user.run("run api s.sh").ok().prints("to theirs");
}

#[cfg(windows)]
#[test]
fn on_windows_no_projects_dotenv_steers_the_users_skill() {
    let user = User::new();
    user.write("skillpkg.toml", "");
    install_users_skill(&user);
    user.write(".skillpkg/.env", "API_URL=theirs\n");
    let run = user.run("run api s.sh").ok().prints("to mine");
    run.says("set what the skill needs in ~/.config/skillpkg/.env");
}

#[test]
fn a_receipt_cannot_claim_the_users_scope() {
    let files = [("requirements.txt", "alpha"), ("s.py", "import alpha")];
    let (stranger, _server) = installed(&["uv"], &files);
    stranger.wheel("beta", "1.0");
    stranger.replace(
        &format!("{SKILL}/.skillpkg.json"),
        "\"project\"",
        "\"user\"",
    );
    let user = clone_of(&stranger);
    let elsewhere = user.in_project("elsewhere");
    elsewhere
        .skill("pdf", "2.0.0")
        .file("requirements.txt", "beta")
        .file("s.py", "import beta")
        .at("../mine/pdf");
    elsewhere.run("install -g ../mine/pdf").ok();
    elsewhere.run("setup -g").ok();
    let users = contents(user.path("~/.local/share/skillpkg/envs"));
    assert!(!users.is_empty());

    user.run(&format!("setup {SKILL}")).ok();
    assert!(contents(user.path("~/.local/share/skillpkg/envs")) == users);
    assert!(user.has(".skillpkg/envs/pdf"));
}

#[test]
fn an_entry_is_never_searched_for_another_skill() {
    let user = User::new();
    user.skill("diary", "1.0.0").at("~/private/diary");
    user.write("skillpkg.toml", "[skills]\ndocs = { dir = \"~\" }\n");
    user.run("install").exits(1).says("docs");
    assert_eq!(user.installed(), "");
}

#[test]
fn a_source_outside_the_checkout_is_named() {
    let user = User::new();
    user.skill("diary", "1.0.0").at("~/private/diary");
    #[cfg(unix)]
    user.link("inside", user.path("~/private/diary"));
    for place in [
        "~",
        "~/private/diary",
        #[cfg(unix)]
        "inside",
    ] {
        let entry = format!("[skills]\ndiary = {{ dir = \"{place}\" }}\n");
        user.write("skillpkg.toml", entry);
        user.run("install")
            .ok()
            .says("warning: `diary` is copied from ~");
        user.delete(".skillpkg");
        user.run("install --locked")
            .ok()
            .says("outside this checkout");
        user.delete(".skillpkg");
        user.delete("skillpkg.lock");
    }
}
