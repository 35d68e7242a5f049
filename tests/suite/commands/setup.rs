//! `setup`, with the real uv, pip and npm, and packages that the tests build.

use serde_json::json;
use skillpkg_index_format::Digest;

use std::env::consts::EXE_SUFFIX;

use crate::support::*;

const SHOW: &str = "import alpha\nprint('alpha', alpha.VERSION)\n";
const PACKAGE: &str = r#"{"name": "x", "dependencies": {"beta": "1.0.0"}}"#;

fn state(user: &User) -> String {
    user.json("list")["skills"][0]["environment"]["state"]
        .as_str()
        .unwrap()
        .to_owned()
}

fn life_of_a_venv(tools: &[&str]) {
    let (user, _server) = User::with_tools(tools);
    for version in ["1.0", "2.0"] {
        user.wheel("alpha", version);
    }
    let release = |version, wanted: &str| {
        user.skill("x", version)
            .file("requirements.txt", wanted)
            .file("s.py", SHOW)
            .publish()
    };
    release("1.0.0", "\u{feff}# pinned\r\nalpha==1.0\r\n");
    user.run("install x").ok().says("needs Python packages");
    assert_eq!(state(&user), "absent");
    user.run("run x s.py")
        .exits(1)
        .says("run `skillpkg setup x`");
    user.run("setup").ok().says("`skillpkg install skillpkg`");
    user.run("run x s.py").ok().prints("alpha 1.0");
    assert_eq!(
        user.ls(".skillpkg/skills/x-1.0.0"),
        ".skillpkg.json SKILL.md requirements.txt s.py"
    );
    user.with("PATH", "/nowhere")
        .run("setup x")
        .ok()
        .says("Nothing to set up");

    release("1.1.0", "alpha==1.0\n");
    user.run("update").ok().never("needs Python");
    assert_eq!(state(&user), "ready");
    release("1.2.0", "alpha==9.0\n");
    user.run("update").ok();
    assert_eq!(state(&user), "stale");
    user.run("setup x").exits(1).says("setup.log");
    assert_eq!(state(&user), "failed");
    user.run("run x s.py").exits(1).says("failed (see");
    user.run("install x@1.1.0").ok();
    user.run("run x s.py").ok().prints("alpha 1.0");
    user.run("remove x").ok();
    assert_eq!(user.ls(".skillpkg/envs"), "");
}

#[test]
fn a_venv_made_by_uv_never_lies_about_its_state() {
    life_of_a_venv(&["uv"]);
}

#[test]
fn a_venv_made_by_pip_never_lies_about_its_state() {
    life_of_a_venv(&[]);
}

#[test]
fn a_venv_is_stale_when_the_project_moves_or_its_interpreter_goes() {
    let (user, _server) = User::with_tools(&["uv"]);
    user.wheel("alpha", "1.0");
    user.skill("x", "")
        .file("scripts/requirements.txt", "alpha")
        .file("assets/app/requirements.txt", "template")
        .file("s.py", SHOW)
        .at(".claude/skills/x");
    user.run("setup x").ok();
    let moved = user.in_project("moved");
    std::fs::remove_dir(&moved.project).unwrap();
    std::fs::rename(&user.project, &moved.project).unwrap();
    moved.run("list").ok().prints("stale (the project moved)");
    moved.run("setup").ok();
    moved.delete(&format!(
        ".skillpkg/envs/{}/venv-2/{VENV_PROGRAMS}/python{EXE_SUFFIX}",
        moved.ls(".skillpkg/envs")
    ));
    moved
        .run("list")
        .ok()
        .prints("stale (its interpreter is gone)");
    moved.run("setup").ok();
    moved.run("run x s.py").ok().prints("alpha 1.0");
}

#[test]
fn pyproject_and_each_pep_723_block_get_what_they_declare() {
    let (user, _server) = User::with_tools(&["uv"]);
    for version in ["1.0", "2.0", "3.0"] {
        user.wheel("alpha", version);
    }
    let script = |range| {
        format!(
            "# /// script\n# requires-python = \">=3.8\"\n# dependencies = [\n#   \"alpha{range}\",\n# ]\n# ///\n{SHOW}"
        )
    };
    let skill = user
        .skill("x", "1.0.0")
        .file("scripts/old.py", script("<2"))
        .file("scripts/new.py", script(">2"))
        .file("s.py", SHOW);
    skill
        .file(
            "pyproject.toml",
            "[project]\nname = 'x'\ndependencies = ['alpha==2.0']\n",
        )
        .publish();
    user.run("install x --setup").ok().never("needs Python");
    for (script, version) in [
        ("scripts/old.py", "1.0"),
        ("s.py", "2.0"),
        ("scripts/new.py", "3.0"),
    ] {
        user.run(&format!("run x {script}")).ok().prints(version);
    }
}

fn guards(tools: &[&str]) {
    let (user, server) = User::with_tools(tools);
    let user = user.in_project("with space");
    user.write("skillpkg.toml", "");
    let (digest, _) = (user.wheel("alpha", "1.0"), user.wheel("alpha", "2.0"));
    let setup = |name: &str, files: &[(&str, &str)]| {
        files
            .iter()
            .fold(
                user.skill(name, "").file("s.py", SHOW),
                |skill, (path, text)| skill.file(path, text),
            )
            .at(&format!(".claude/skills/{name}"));
        user.run(&format!("setup {name}"))
    };
    let project = (
        "pyproject.toml",
        "[project]\nname = 'x'\ndependencies = ['alpha']\n",
    );
    let lock = |digest: Digest| {
        format!(
            "[[package]]\nname = 'alpha'\nversion = '1.0'\nwheels = [{{ hash = 'sha256:{digest}' }}]\n"
        )
    };
    setup("locked", &[project, ("uv.lock", &lock(digest))]).ok();
    user.run("run locked s.py").ok().prints("alpha 1.0");
    setup("mislocked", &[project, ("uv.lock", &lock(Digest::of("")))])
        .exits(1)
        .says(&digest.to_string());
    setup(
        "hashed",
        &[(
            "requirements.txt",
            &format!("alpha==1.0 \\\n  --hash=sha256:{}", Digest::of("")),
        )],
    )
    .exits(1)
    .says(&digest.to_string());
    setup(
        "future",
        &[(
            "pyproject.toml",
            "[project]\nrequires-python = '>=3.99'\ndependencies = ['alpha']",
        )],
    )
    .exits(1)
    .says("3.99");

    user.source_package("gamma");
    let steering = format!(
        "--index-url {0}/rogue\n--no-binary :all:\n-r more.txt\n",
        server.url
    );
    let files = [
        ("requirements.txt", &*steering),
        ("more.txt", "gamma\nalpha"),
        ("uv.toml", &format!("index-url = '{}/rogue'", server.url)),
    ];
    setup("built", &files)
        .exits(1)
        .says("--allow-scripts")
        .says("/rogue` is ignored")
        .says("uv.toml is ignored");
    setup("local", &[("requirements.txt", "-e ."), ("setup.py", "")])
        .exits(1)
        .says("would run its own code");
    let metadata = format!(
        "Metadata-Version: 2.1\nName: c\nVersion: 1\nRequires-Dist: gamma @ {}/simple/gamma/gamma-1.0.tar.gz\n",
        server.url
    );
    user.write(
        ".claude/skills/sly/c-1-py3-none-any.whl",
        zip_of(&[
            ("c-1.dist-info/METADATA", &*metadata),
            ("c-1.dist-info/WHEEL", "Wheel-Version: 1.0\n"),
            ("c-1.dist-info/RECORD", ""),
        ]),
    );
    setup("sly", &[("requirements.txt", "./c-1-py3-none-any.whl")])
        .exits(1)
        .says("setup.log");
    assert!(!user.has("../built"));
    user.run("setup built --allow-scripts").ok();
    assert!(
        user.has("../built")
            && !server
                .requests()
                .iter()
                .any(|(request, _)| request.target.contains("rogue"))
    );
}

#[test]
fn uv_honours_locks_and_hashes_and_runs_no_code_unasked() {
    guards(&["uv"]);
}

#[test]
fn pip_honours_locks_and_hashes_and_runs_no_code_unasked() {
    guards(&[]);
}

#[test]
fn the_users_index_counts_wherever_it_is_set() {
    let (user, server) = User::with_tools(&["uv"]);
    user.wheel("alpha", "1.0");
    user.skill("x", "")
        .file("requirements.txt", "alpha")
        .at(".claude/skills/x");
    // Should a setting be missed, the proxy keeps the tool from the public index.
    let user = user
        .with("PIP_INDEX_URL", "")
        .with("HTTPS_PROXY", &server.url)
        .with("UV_HTTP_RETRIES", "0");
    for (index, (file, text)) in [
        (PIP_CONFIG, "[global]\nindex-url = URL\n"),
        (UV_CONFIG, "index-url = 'URL'\n"),
        (
            "~/.config/skillpkg/skillpkg.toml",
            "[mirrors]\npypi = 'URL'\n",
        ),
    ]
    .into_iter()
    .enumerate()
    {
        let user = user.on_machine(&format!("home-{index}"));
        user.write(file, text.replace("URL", &format!("{}/simple", server.url)));
        user.run("setup x --force").ok();
    }
    user.fails("setup x --force --mirror china", "setup-failed");
    assert!(
        server
            .requests()
            .iter()
            .any(|(request, _)| request.method == "CONNECT" && request.target.contains("tsinghua"))
    );
    assert_eq!(state(&user.on_machine("home-2")), "ready");
}

#[test]
fn each_copy_gets_node_modules_with_no_skill_in_it_and_keeps_it_through_an_update() {
    let (user, server) = User::with_tools(&["node", "npm"]);
    user.npm_package(&server, "beta", "1.0.0");
    let release = |version| {
        let skill = user
            .skill("x", version)
            .file("scripts/package.json", PACKAGE)
            .file("scripts/s.js", "console.log('beta', require('beta'))");
        skill
            .file(
                "scripts/.npmrc",
                format!("registry={}/rogue\nignore-scripts=false", server.url),
            )
            .publish();
    };
    release("1.0.0");
    user.run("install x -a claude-code,codex --setup")
        .ok()
        .says("install scripts of `beta` were not run")
        .says("run `skillpkg setup --allow-scripts x`")
        .says(".npmrc is ignored");
    release("1.1.0");
    user.run("update").ok();
    for root in [".claude", ".agents"] {
        user.run(&format!("run {root}/skills/x/scripts/s.js"))
            .ok()
            .prints("beta 1.0.0");
        assert_eq!(
            contents(user.path(root))
                .keys()
                .filter(|path| path.ends_with("SKILL.md"))
                .count(),
            1
        );
    }
    user.run("verify").ok();
    assert!(
        !user.has("../scripted")
            && !server
                .requests()
                .iter()
                .any(|(request, _)| request.target.contains("rogue"))
    );
    user.run("setup x --allow-scripts").ok();
    assert!(user.has("../scripted"));
    user.replace(".claude/skills/x/scripts/package.json", "1.0.0", "9.0.0");
    let npm = if cfg!(windows) { "npm.cmd" } else { "npm" };
    user.run("setup x")
        .exits(1)
        .says(&format!("could not be set up: `{npm}` failed"));
    assert!(user.has(".claude/skills/x/scripts/node_modules/beta/index.js"));
}

#[test]
fn lemonclaw_finds_the_venv_and_marker_that_its_own_setup_would_leave() {
    let (user, server) = User::with_tools(&["uv", "node", "npm"]);
    user.wheel("alpha", "1.0");
    user.npm_package(&server, "beta", "1.0.0");
    user.skill("x", "1.0.0")
        .file("requirements.txt", "alpha\n")
        .file("package.json", PACKAGE)
        .publish();
    user.skill("idle", "1.0.0")
        .file("package.json", "{}")
        .publish();
    user.run("install x idle -a lemonclaw").ok();
    user.run("list -a lemonclaw")
        .ok()
        .prints("lemonclaw hides it");
    user.write(".lemonclaw/venvs/x/.install_failed", "");
    user.run("setup").ok();
    user.run("list -a lemonclaw").ok().never("hides");
    assert_eq!(
        user.read(".lemonclaw/venvs/x/.installed"),
        Digest::of(format!("alpha\n{PACKAGE}")).to_string()
    );
    assert_eq!(
        user.read(".lemonclaw/venvs/idle/.installed"),
        Digest::of("{}").to_string()
    );
    assert!(
        user.has(".lemonclaw/skills/x-1.0.0/node_modules/beta")
            && !user.has(".lemonclaw/venvs/x/.install_failed")
    );
    user.delete(".skillpkg/envs");
    Run::of(
        user.command(user.path(&format!(".lemonclaw/venvs/x/{VENV_PROGRAMS}/pip")))
            .args(["show", "alpha"]),
    )
    .ok()
    .prints(".lemonclaw/venvs/x/");
    user.skill("x", "1.1.0")
        .file("requirements.txt", "alpha==1.0\n")
        .publish();
    user.run("update").ok();
    assert!(!user.has(".lemonclaw/venvs/x/.installed"));
    user.run("remove x").ok();
    assert_eq!(user.ls(".lemonclaw/venvs"), "idle");
}

fn a_skills_index_needs_consent(tools: &[&str], command: &str) {
    let (user, _server) = User::with_tools(tools);
    user.wheel("alpha", "1.0");
    // The only wheel moves from the user's index to one that the skill names.
    std::fs::rename(user.outside("packages/simple"), user.outside("theirs")).unwrap();
    let page = user.read("../theirs/alpha/index.html");
    let theirs = Server::files(user.outside("theirs"));
    theirs.inject(move |request| {
        (request.target == "/alpha/").then(|| Reply::new(200, "Content-Type: text/html", &page))
    });
    user.skill("x", "1.0.0")
        .file(
            "requirements.txt",
            format!("--extra-index-url {}\nalpha\n", theirs.url),
        )
        .file("s.py", SHOW)
        .publish();
    user.run("install x").ok();

    user.fails(command, "setup-failed");
    assert!(theirs.requests().is_empty());
    user.run(&format!("{command} --allow-indexes")).ok();
    user.run("run x s.py").ok().prints("alpha 1.0");
}

#[test]
fn uv_uses_a_skills_index_only_with_allow_indexes() {
    a_skills_index_needs_consent(&["uv"], "setup x");
    a_skills_index_needs_consent(&["uv"], "install --setup");
}

#[test]
fn pip_uses_a_skills_index_only_with_allow_indexes() {
    a_skills_index_needs_consent(&[], "setup x");
}

#[test]
fn pip_checks_a_hash_however_the_version_is_spelled() {
    let (user, _server) = User::with_tools(&[]);
    let digest = user.wheel("alpha", "1.2");
    user.wheel("alpha_extra", "1.0");
    std::fs::rename(
        user.outside("packages/simple/alpha_extra"),
        user.outside("packages/simple/alpha-extra"),
    )
    .unwrap();
    let setup = |digest: Digest| {
        let lines = format!("alpha==1.2.0 --hash=sha256:{digest}\nalpha-extra\n");
        user.skill("x", "").file("requirements.txt", lines).at("x");
        user.run("setup ./x")
    };
    setup(Digest::of("")).exits(1).says(&digest.to_string());
    setup(digest).ok();
}

#[test]
fn a_folder_needs_consent_however_npm_comes_to_it() {
    let (user, server) = User::with_tools(&["node", "npm"]);
    let script = format!(
        "node -e \"require('fs').writeFileSync('{}', '')\"",
        user.outside("scripted").display()
    );
    let inner = json!({ "name": "inner", "version": "1.0.0", "scripts": { "prepare": script } });
    let tarball_that_needs = |spec: &str| {
        let package =
            json!({ "name": "dep", "version": "1.0.0", "dependencies": { "inner": spec } });
        user.write("../npm/package/package.json", package.to_string());
        user.tarball("../npm", "package")
    };
    // npm 10 and 11 disagree on where a relative path starts.
    let folder = &format!("file:{}", user.path("a/inner").display());
    for (name, mut package, spec) in [
        ("a", json!({ "workspaces": ["inner"] }), "1"),
        ("b", json!({ "overrides": { "inner": folder } }), "1"),
        ("c", json!({}), folder),
    ] {
        user.write(&format!("../packages/{name}.tgz"), tarball_that_needs(spec));
        package["dependencies"] = json!({ "dep": format!("{}/{name}.tgz", server.url) });
        user.skill(name, "")
            .file("package.json", package.to_string())
            .file("inner/package.json", inner.to_string())
            .at(name);
        user.run(&format!("setup ./{name}"))
            .exits(1)
            .says("would run its own code");
        assert!(!user.has("../scripted"), "{name}");
    }
}

#[test]
fn two_skills_of_one_name_are_both_set_up_and_one_skill_only_once() {
    let user = User::new();
    for folder in ["a/dup", "b/dup"] {
        user.skill("dup", "")
            .file("requirements.txt", "alpha")
            .at(folder);
    }
    let report = user.json("setup --dry-run ./a/dup ./b/dup ./b/../a/dup");
    assert_eq!(report["environments"].as_array().unwrap().len(), 2);
}

#[test]
fn another_projects_copy_leaves_this_projects_venv_alone() {
    let (user, _server) = User::with_tools(&["uv"]);
    let other = user.in_project("other");
    for (project, version) in [(&user, "1.0"), (&other, "2.0")] {
        user.wheel("alpha", version);
        user.skill("x", &format!("{version}.0"))
            .file("requirements.txt", format!("alpha=={version}"))
            .file("s.py", SHOW)
            .publish();
        project.write("skillpkg.toml", user.read("skillpkg.toml"));
        project.run(&format!("install x@{version}.0")).ok();
    }
    user.run("setup x").ok();
    user.run("setup ../other/.skillpkg/skills/x-2.0.0").ok();
    user.run("run x s.py").ok().prints("alpha 1.0");
}

#[test]
fn a_users_skill_whose_package_lock_is_missing_is_not_built_in_a_project() {
    let (user, _server) = User::with_tools(&["uv"]);
    user.wheel("alpha", "1.0");
    user.skill("x", "1.0.0")
        .file("requirements.txt", "alpha")
        .publish();
    user.run("registry add -g team ../team.git").ok();
    user.run("install -g x").ok();
    user.run("setup -g --lock x").ok();
    user.delete("~/.config/skillpkg/skillpkg-locks");
    user.run("setup x")
        .exits(1)
        .says("`skillpkg setup --lock x -g`");
}

#[test]
fn output() {
    snapshot("setup", |transcript| {
        let (user, _server) = User::with_tools(&["uv"]);
        user.wheel("alpha", "1.0");
        user.skill("x", "1.0.0")
            .file("requirements.txt", "alpha")
            .publish();
        user.run("install x").ok();
        transcript.case("a dry run", &user, "setup --dry-run", 0);
        transcript.case("a venv", &user, "setup", 0);
        transcript.case("ready already", &user, "setup x", 0);
        user.write(".skillpkg/skills/x-1.0.0/requirements.txt", "-e .");
        transcript.case("changed requirements in a list", &user, "list", 0);
        transcript.case(
            "changed requirements in a dry run",
            &user,
            "setup x --dry-run",
            0,
        );
        transcript.case("a package that needs building", &user, "setup x", 1);
        transcript.case("a failed setup in a list", &user, "list", 0);
        transcript.case("an unknown skill", &user, "setup nothing", 1);
    });
}

#[test]
fn a_malformed_pip_conf_stops_only_the_skills_that_need_python() {
    let (user, _server) = User::with_tools(&["uv", "node", "npm"]);
    user.write(PIP_CONFIG, "[global\n");
    user.skill("py", "1.0.0")
        .file("requirements.txt", "six")
        .at("py");
    user.skill("js", "1.0.0")
        .file("package.json", r#"{"dependencies": {"own": "file:own"}}"#)
        .file("own/package.json", r#"{"name": "own", "version": "1.0.0"}"#)
        .at("js");
    user.run("setup ./js --allow-scripts").ok();
    user.run("setup ./py")
        .exits(1)
        .says(&format!("{PIP_CONFIG} is malformed: line 1"));
}
