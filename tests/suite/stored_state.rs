//! What the released version kept in `.skillpkg/` and in the user's folders keeps its meaning.
//!
//! `tests/fixtures/format-1/machine.toml` has the files as it wrote them, and never changes.

use serde_json::json;
use skillpkg_index_format::Digest;

use crate::support::*;

/// One registry, as a path, over git's HTTP and as a static site. Each has its accepted index.
const REGISTRIES: [&str; 3] = ["team", "hosted", "site"];

/// The fixture's machine, with its registry and the servers for it, and an empty cache.
fn stored_machine() -> User {
    let (user, _packages) = User::with_tools(&["node"]);
    user.delete("../team.git");
    user.delete("../home");
    let fixtures = checkout().join("tests/fixtures/format-1");
    let bundle = fixtures.join("team.bundle");
    user.git(
        user.outside(""),
        &format!("clone -q --bare {} team.git", bundle.display()),
    );
    export_site(&user);

    let git = Server::git(user.outside("")).url;
    let web = Server::files(user.outside("")).url;
    // An accepted index is in a folder that is named for its address.
    let id = |address: String| Digest::of(address).to_string()[..16].to_owned();
    let placeholders = [
        ("@LOCAL_ID@", id(native(user.registry().to_str().unwrap()))),
        ("@HOSTED_ID@", id(format!("{git}/team.git"))),
        ("@SITE_ID@", id(format!("sparse+{web}/site/"))),
        (
            "@TOP@",
            user.project.parent().unwrap().display().to_string(),
        ),
        ("@GIT_SERVER@", git),
        ("@WEB_SERVER@", web),
    ];
    let fill = |text: &str| {
        let mut text = text.to_owned();
        for (placeholder, value) in &placeholders {
            text = text.replace(placeholder, value);
        }
        text
    };
    let files = std::fs::read_to_string(fixtures.join("machine.toml")).unwrap();
    for (path, text) in files.parse::<toml::Table>().unwrap() {
        write(user.outside(&fill(&path)), fill(text.as_str().unwrap()));
    }
    user
}

fn export_site(user: &User) {
    let id = fastrand::u32(..);
    let maintainer = user
        .on_machine(&format!("maintainer-{id}"))
        .in_project("keeping");
    maintainer.run("registry export ../team.git ../site").ok();
}

/// Makes the venvs that each `state.json` names. A venv only works on the machine that made it, so
/// the fixture cannot hold them.
#[cfg(unix)]
fn fill_venvs(user: &User, envs: &str) {
    for skill in user.ls(envs).split(' ') {
        let state = user.read(&format!("{envs}/{skill}/state.json"));
        let state: serde_json::Value = serde_json::from_str(&state).unwrap();
        for number in state["venvs"].as_object().unwrap().values() {
            let venv = format!("{envs}/{skill}/venv-{number}");
            let mut create = user.command(python());
            Run::of(
                create
                    .args(["-m", "venv", "--without-pip"])
                    .arg(user.path(&venv)),
            )
            .ok();
            let version = user.ls(&format!("{venv}/lib"));
            user.write(
                &format!("{venv}/lib/{version}/site-packages/alpha.py"),
                "VERSION = '1.0'",
            );
        }
    }
}

#[test]
fn both_scopes_open_whole_and_need_no_change() {
    let user = stored_machine();
    let kept = || {
        let folders = [
            ".skillpkg/skills",
            "~/.config/skillpkg",
            "~/.local/share/skillpkg/skills",
        ];
        let files = [
            "skillpkg.toml",
            "skillpkg.lock",
            ".skillpkg/.env",
            ".skillpkg/.gitignore",
        ];
        (
            folders.map(|folder| contents(user.path(folder))),
            files.map(|file| user.read(file)),
        )
    };
    let before = kept();
    for (scope, count) in [("", 2), ("-g", 3)] {
        let report = user.json(&format!("install --locked {scope}"));
        assert_eq!(
            (&report["changes"], &report["locked"]),
            (&json!([]), &json!(count))
        );
        let verified = user.json(&format!("verify {scope}"));
        assert_eq!(verified["skills"].as_array().unwrap().len(), count);
    }
    assert_eq!(kept(), before);

    user.run("remove -g review").ok();
    assert_eq!(user.ls("~/.local/share/skillpkg/skills"), "personal-1.0.0");
}

/// They have no seal, which only Unix can do without. That release could not run on Windows.
#[cfg(unix)]
#[test]
fn environments_that_were_built_stay_ready_and_get_their_variables() {
    let user = stored_machine();
    fill_venvs(&user, ".skillpkg/envs");
    fill_venvs(&user, "~/.local/share/skillpkg/envs");
    user.run("install").ok();
    for name in ["tools", "hand-made", "personal"] {
        assert_eq!(
            user.json(&format!("which {name}"))["environment"]["state"],
            "ready",
            "{name}"
        );
        user.run(&format!("run {name} main.py"))
            .ok()
            .prints("alpha 1.0");
        // The index has no packages and there is no npm, so building anything would fail.
        assert_eq!(
            user.json(&format!("setup {name}"))["environments"][0]["built"],
            false
        );
    }
    user.run("run tools keys.sh").ok().prints("project user");
    user.run("run tools block.py").ok().prints("alpha 1.0");
    user.run("run tools main.js").ok().prints("beta 1.0.0");
}

#[test]
fn a_checkout_remembers_its_agent_and_the_roots_that_it_wrote_to() {
    let user = stored_machine().in_project("checkout");
    assert_eq!(user.json("install")["changes"], json!([]));
    user.delete(".agents");
    user.run("install").ok();
    assert_eq!([user.ls(".agents/skills"), user.installed()], ["pdf", ""]);

    let user = stored_machine().in_project("checkout");
    user.run("install --forget-agent codex -a claude-code").ok();
    assert_eq!(
        [user.ls(".agents/skills"), user.ls(".claude/skills")],
        ["", "pdf"]
    );
}

#[test]
fn an_accepted_revocation_is_remembered_offline() {
    let user = stored_machine().in_project("new");
    user.run("registry add team ../team.git").ok();
    user.delete("../team.git");
    user.delete("../site");
    for registry in REGISTRIES {
        let info = user.json(&format!("info pdf@1.2.0 --offline --registry {registry}"));
        assert_eq!([&info["status"], &info["reason"]], ["revoked", "leaks"]);
        user.fails(
            &format!("install pdf@1.2.0 --offline --registry {registry}"),
            "revoked",
        );
    }
}

#[test]
fn a_rewrite_of_an_accepted_index_is_noticed() {
    let user = stored_machine();
    user.tamper("pdf", |lines| lines.replace("revoked", "active"));
    export_site(&user);
    for registry in REGISTRIES {
        let line = format!("info pdf@1.2.0 --registry {registry}");
        user.fails(&line, "index-rewritten");
        user.run(&format!("registry refresh {registry} --accept"))
            .ok();
        assert_eq!(user.json(&line)["status"], "active");
    }
}

#[test]
fn a_backup_outlives_every_command_that_deletes() {
    let user = stored_machine();
    let backups = "~/.local/share/skillpkg/backups";
    let backup = user.path(backups).join(user.ls(backups));
    let before = contents(&backup);
    assert!(user.backed_up("An edit that only the backup has."));
    for line in [
        "install --force",
        "remove pdf",
        "cache prune --days 0",
        "cache clean",
    ] {
        user.run(line).ok();
    }
    assert_eq!(contents(&backup), before);
}
