//! What someone changes while a command runs is not lost.

use std::process::{Child, Stdio};

use crate::support::*;

const SKILL: &str = ".claude/skills/pdf";

#[test]
fn a_shared_file_that_is_edited_during_a_download_is_left_as_it_is() {
    for file in ["skillpkg.toml", "skillpkg.lock"] {
        let (user, server) = update_from_site();
        let editor = user.clone();
        during_download(&server, move || editor.append(file, "# my line\n"));
        user.run("update")
            .exits(1)
            .says(&format!("{file} was changed while this command ran"));
        assert!(user.read(file).ends_with("# my line\n"));
        assert!(user.read(&format!("{SKILL}/SKILL.md")).contains("1.0.0"));
        user.run("update").ok().says("1.1.0");
    }
}

#[test]
fn what_appears_in_a_skill_during_a_download_is_in_a_backup_that_is_named() {
    for file in [
        "doc.md",
        "notes.md",
        "node_modules/mine/index.js",
        "__pycache__/notes.txt",
    ] {
        let (user, server) = update_from_site();
        let editor = user.clone();
        during_download(&server, move || {
            editor.write(&format!("{SKILL}/{file}"), "my work");
        });
        user.run("update")
            .ok()
            .says("that change is only in ~/.local/share/skillpkg/backups");
        assert!(user.backed_up("my work"), "{file}");
    }
}

#[test]
fn a_users_file_among_bytecode_is_kept() {
    let (user, _server) = update_from_site();
    let file = format!("{SKILL}/__pycache__/notes.txt");
    user.write(&file, "my work");
    user.run("update").ok();
    assert_eq!(user.read(&file), "my work");
    user.run("remove pdf").ok().says("Saved a backup");
    assert!(user.backed_up("my work"));
}

/// Starts a command, and returns once it says that it is waiting for a lock.
fn start_waiting(user: &User, line: &str) -> Child {
    let log = std::fs::File::create(user.outside("waiting.log")).unwrap();
    let mut command = user.skillpkg(line);
    let child = command.stdout(Stdio::null()).stderr(log).spawn().unwrap();
    wait_until(|| user.read("../waiting.log").contains("waiting for another"));
    child
}

/// Starts `update`, and returns once it is in its download. That goes on when `../go` exists.
fn start_update(user: &User, server: &Server) -> Child {
    let gate = user.clone();
    during_download(server, move || {
        gate.write("../downloading", "");
        wait_until(|| gate.has("../go"));
    });
    let child = user.skillpkg("update").stderr(Stdio::null()).spawn();
    wait_until(|| user.has("../downloading"));
    child.unwrap()
}

#[test]
fn the_cache_is_not_cleaned_under_a_command_that_uses_it() {
    let (user, server) = update_from_site();
    let mut update = start_update(&user, &server);
    let mut clean = start_waiting(&user, "cache clean");
    user.write("../go", "");
    assert!(update.wait().unwrap().success() && clean.wait().unwrap().success());
    user.run("verify").ok();
}

#[test]
fn a_setup_that_waited_for_an_update_builds_the_new_release() {
    let (user, _packages) = User::with_tools(&["uv"]);
    let server = Server::files(user.outside("site"));
    let release = |version, package: &str| {
        user.wheel(package, "1.0");
        user.skill("pdf", version)
            .file("requirements.txt", package)
            .file("s.py", format!("import {package}"))
            .publish();
        user.run("registry export team ../site").ok();
    };
    release("1.0.0", "alpha");
    let reader = user.on_machine("reader").in_project("reading");
    reader
        .run(&format!("registry add team sparse+{}", server.url))
        .ok();
    reader.run("install pdf").ok();
    release("1.1.0", "beta");

    let mut update = start_update(&reader, &server);
    let mut setup = start_waiting(&reader, "setup");
    reader.write("../go", "");
    assert!(update.wait().unwrap().success() && setup.wait().unwrap().success());
    reader.run("run pdf s.py").ok();
}

#[test]
fn an_edit_of_the_manifest_during_a_setup_is_kept() {
    let (user, _server) = User::with_tools(&[]);
    user.wheel("tabulate", "1.0");
    user.skill("pdf", "1.0.0")
        .file("s.py", "import tabulate")
        .publish();
    user.run("install pdf").ok();
    let (manifest, uv) = (user.path("skillpkg.toml"), program("uv"));
    let script = format!("echo '# my line' >> {manifest:?}\nexec {uv:?} \"$@\"");
    user.with_program("uv", &script)
        .run("setup --infer -y")
        .ok();
    let text = user.read("skillpkg.toml");
    assert!(text.contains("tabulate") && text.ends_with("# my line\n"));
}
