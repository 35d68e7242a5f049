//! Undeclared imports, `setup --infer` and `setup --check`.

use serde_json::json;

use super::shared_files;
use crate::support::*;

const SCRIPT: &str = "import subprocess, tabulate, acme\n\
                      try:\n    import tqdm\nexcept ImportError:\n    pass\n\
                      subprocess.run(['soffice'])\n";

fn with_forgetful_skill() -> (User, Server) {
    let (user, server) = User::with_tools(&["uv"]);
    for package in ["tabulate", "acme", "tqdm"] {
        user.wheel(package, "1.0");
    }
    user.skill("x", "1.0.0")
        .file("scripts/s.py", SCRIPT)
        .file("scripts/plain.py", "print('fine')")
        .file("usage.md", "```python\nimport pandas\n```\n")
        .publish();
    (user, server)
}

#[test]
fn every_command_names_undeclared_imports_and_the_fix() {
    let (user, server) = with_forgetful_skill();
    for line in ["install x", "setup", "setup x", "run x scripts/s.py"] {
        let exit = i32::from(line.starts_with("run"));
        let run = user
            .run(line)
            .exits(exit)
            .says("does not declare: acme, tabulate");
        run.says("`skillpkg setup --infer x`")
            .never("Nothing to set up");
    }
    user.run("run x scripts/plain.py").ok().never("declare");
    user.run("doctor")
        .ok()
        .prints("setup --infer x")
        .never("No problem");
    user.run("doctor --strict").exits(1);
    user.run("check .skillpkg/skills/x-1.0.0")
        .ok()
        .prints("scripts/s.py:1: warning");
    assert_eq!(
        user.json("list")["skills"][0]["undeclared"],
        json!([
            { "import": "acme", "package": null, "kind": "python", "optional": false },
            { "import": "tabulate", "package": "tabulate", "kind": "python", "optional": false },
            { "import": "tqdm", "package": "tqdm", "kind": "python", "optional": true },
        ])
    );
    assert!(server.requests().is_empty());

    user.write(".skillpkg/skills/x-1.0.0/scripts/s.py", "import numpy");
    user.run("list").ok().prints("undeclared imports: numpy;");
}

#[test]
fn a_name_is_never_guessed_from_an_import() {
    let (user, server) = with_forgetful_skill();
    user.run("install x").ok();
    user.run("setup --infer -y")
        .ok()
        .says("`acme` in scripts/s.py:1, and its package is not known");
    let manifest = user.read("skillpkg.toml");
    let entry = r#"x = { version = "^1.0.0", python = ["tabulate"], bins = ["soffice"] }"#;
    assert!(manifest.contains(entry), "{manifest}");
    let requests = server.requests();
    assert!(
        requests
            .iter()
            .all(|(it, _)| it.target.contains("tabulate"))
    );
    user.run("setup --check")
        .exits(1)
        .says("No module named 'acme'");

    user.replace("skillpkg.toml", "\"tabulate\"", "\"tabulate\", \"acme\"");
    user.run("setup --check").ok().says("Checked 2 imports");
}

#[test]
fn nothing_is_recorded_without_an_answer_or_when_a_package_cannot_be_installed() {
    let (user, _server) = with_forgetful_skill();
    user.run("install x").ok();
    let before = shared_files(&user);
    user.run("setup --infer")
        .exits(2)
        .prints("tabulate")
        .says("`x` imports a package that it does not declare: tabulate")
        .says("`-y`")
        .never("`skillpkg setup --infer");
    user.run("setup --infer --dry-run")
        .ok()
        .prints("+ tabulate");
    user.run("setup --infer -y --optional")
        .exits(1)
        .says("pandas was not found");
    assert_eq!(shared_files(&user), before);
    assert_eq!(user.json("list")["skills"][0]["environment"], json!(null));
}

#[test]
fn an_author_gets_the_skills_own_files() {
    let (user, server) = User::with_tools(&["uv", "node", "npm"]);
    user.wheel("alpha", "1.0");
    user.wheel("tabulate", "1.0");
    user.skill("x", "")
        .file("requirements.txt", "# mine\r\nalpha")
        .file("a.py", "import tabulate, os\nos.system('soffice x')")
        .file(
            "b.py",
            "# /// script\n# dependencies = ['alpha']\n# ///\nimport numpy",
        )
        .file("c.js", "require('docx')")
        .at("x");
    let before = contents(user.path("x"));
    user.run("setup --infer ./x -y").exits(1).says("404");
    assert_eq!(contents(user.path("x")), before);

    user.npm_package(&server, "docx", "1.0.0");
    #[cfg(unix)]
    {
        user.write("../settings.json", "{}");
        user.link("x/package.json", user.outside("settings.json"));
        user.fails("setup --infer ./x -y", "outside-project");
        assert_eq!(user.read("../settings.json"), "{}");
        user.delete("x/package.json");
    }

    let run = user.run("setup --infer ./x -y").ok();
    run.says("metadata.requires.bins").says("PEP 723 block");
    assert_eq!(
        user.read("x/requirements.txt"),
        "# mine\r\nalpha\r\ntabulate\r\n"
    );
    assert!(user.read("x/package.json").contains(r#""docx": "*""#));
    user.run("run ./x c.js").ok();
    assert!(!user.read("skillpkg.toml").contains("tabulate"));
}

#[test]
fn check_tries_each_name_and_suggests_the_releases_date() {
    let (user, server) = User::with_tools(&["uv", "node", "npm"]);
    user.wheel_of("alpha", "1.0", "old = 1");
    user.uploaded("alpha", "2020-01-01T00:00:00Z");
    user.wheel_of("alpha", "2.0", "new = 1");
    user.uploaded("alpha", "2999-01-01T00:00:00Z");
    user.npm_package(&server, "beta", "1.0.0");
    user.skill("x", "1.0.0")
        .file("requirements.txt", "alpha>=1")
        .file("s.py", "from alpha import old\nopen('ran', 'w')")
        .publish();
    user.skill("y", "1.0.0")
        .file("package.json", r#"{"dependencies": {"beta": "1"}}"#)
        .file("s.mjs", "import 'beta'; import 'beta/gone.js'")
        .publish();
    user.run("install x y").ok();
    let run = user.run("setup --check").exits(1).says("Checked 3 imports");
    run.says("s.py:1: ImportError: cannot import name 'old'")
        .says("gone.js")
        .says("`skillpkg setup --lock --as-of release x`");
    user.run("setup --lock --as-of release x --check").ok();
    assert!(!user.has("ran"));

    user.run("setup --lock --as-of 2999-01-01 x").ok();
    assert!(
        user.read("skillpkg-locks/x/requirements.txt")
            .contains("alpha==2.0")
    );
    user.run("setup --lock --as-of yesterday")
        .exits(2)
        .says("2026-07-01");
}

#[test]
fn output() {
    snapshot("setup_infer", |transcript| {
        let (user, _server) = with_forgetful_skill();
        transcript.case("install", &user, "install x", 0);
        transcript.case("a dry run", &user, "setup --infer --dry-run", 0);
        transcript.case("accepted and locked", &user, "setup --infer -y --lock", 0);
        transcript.case("the listing", &user, "list", 0);
        transcript.case("what is left", &user, "doctor --strict", 1);
    });
}

#[test]
fn a_source_folder_gets_its_own_files_whatever_the_manifest_adds_to_its_copies() {
    let (user, _server) = User::with_tools(&["uv"]);
    user.wheel("tabulate", "1.0");
    user.skill("x", "1.0.0")
        .file("s.py", "import tabulate")
        .at("x");
    user.run("install ./x").ok();
    user.run("setup --infer -y x").ok();
    assert!(!user.has("x/requirements.txt"));
    user.run("setup --infer -y ./x").ok();
    assert_eq!(user.read("x/requirements.txt"), "tabulate\n");
}

#[cfg(unix)]
#[test]
fn check_names_a_missing_node() {
    let (user, server) = User::with_tools(&["node", "npm"]);
    user.npm_package(&server, "beta", "1.0.0");
    user.skill("y", "1.0.0")
        .file("package.json", r#"{"dependencies": {"beta": "1"}}"#)
        .file("s.mjs", "import 'beta'")
        .publish();
    user.run("install y --setup").ok();
    user.delete("../bin/node");
    user.run("setup --check")
        .exits(1)
        .says("`node` is not on the PATH");
}
