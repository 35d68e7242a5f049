//! The same lockfile gives the same bytes, or a loud failure.

use crate::support::*;

fn locked() -> User {
    let user = User::with_registry();
    user.skill("pdf", "1.0.0")
        .file("run.sh", "#!/bin/sh\n")
        .file("r/styles.md", "a\r\n")
        .file("r/styles/a.md", "b\n")
        .publish();
    user.run("install pdf").ok();
    user
}

#[test]
fn a_teammate_gets_the_locked_bytes_after_a_newer_release_even_with_autocrlf() {
    let user = locked();
    user.skill("pdf", "1.1.0").publish();
    let teammate = user.teammate();
    teammate.write("~/.gitconfig", "[core]\nautocrlf = true\n");
    teammate.run("install --locked").ok();
    assert_eq!(
        contents(teammate.path(".skillpkg/skills")),
        contents(user.path(".skillpkg/skills"))
    );
    assert!(is_executable(teammate.path(".skillpkg/skills/pdf-1.0.0/run.sh")));
}

#[test]
fn the_lockfile_changes_only_when_a_pin_does() {
    let user = locked();
    let before = user.read("skillpkg.lock");
    user.skill("other", "1.0.0").publish();
    for line in ["install", "install pdf", "update"] {
        user.run(line).ok().says("Nothing changed");
        assert_eq!(user.read("skillpkg.lock"), before);
    }
    assert!(!before.contains(user.outside("").to_str().unwrap()));
}

#[test]
fn locked_fails_if_the_lockfile_is_missing_or_would_change() {
    let user = locked();
    let manifest = user.read("skillpkg.toml");
    for changed in [
        format!("{manifest}skillpkg = \"1\"\n"),
        manifest.replace("^1.0.0", "^2"),
        manifest.replace("pdf =", "#"),
    ] {
        user.write("skillpkg.toml", changed);
        user.run("install --frozen").exits(1).says("out of date");
        assert_eq!(user.installed(), "pdf-1.0.0");
    }
    user.write("skillpkg.toml", manifest);
    user.run("install --locked skillpkg").exits(1).says("would change");
    user.delete("skillpkg.lock");
    user.run("install --locked").exits(1).says("is missing");
}

#[test]
fn merge_conflicts_get_file_and_line_and_one_command_settles_them() {
    let user = locked();
    user.skill("pdf", "1.1.0").publish();
    user.skill("pdf", "1.2.0").publish();
    user.skill("pdf", "1.3.0").publish();
    user.commit(&user.project);
    for (branch, spec) in [("a", "pdf@1.1.0"), ("b", "pdf@1.2.0")] {
        user.git(".", &format!("checkout -q -b {branch} main"));
        user.run(&format!("install {spec}")).ok();
        user.git(".", "checkout -q skillpkg.toml");
        user.commit(&user.project);
    }
    Run::of(user.command("git").args([
        "-c",
        "user.name=T",
        "-c",
        "user.email=t@example.com",
        "merge",
        "a",
    ]))
    .exits(1);
    let conflicted = user.read("skillpkg.lock");
    user.run("install")
        .exits(1)
        .says("skillpkg.lock:6: there is a merge conflict")
        .says("--merge-lockfile");
    assert_eq!(user.read("skillpkg.lock"), conflicted);
    user.run("install --merge-lockfile").ok();
    user.run("install --locked").ok();
    assert_eq!(user.installed(), "pdf-1.2.0");
}

#[test]
fn a_digest_that_differs_from_the_registrys_is_never_accepted() {
    let user = locked();
    for field in ["sha256", "tree"] {
        let teammate = user.teammate();
        let line = user
            .read("skillpkg.lock")
            .lines()
            .find(|line| line.starts_with(field))
            .unwrap()
            .to_owned();
        teammate.replace("skillpkg.lock", &line, &format!("{field} = \"{}\"", "0".repeat(64)));
        for line in ["install", "install --force", "update"] {
            teammate.run(line).exits(3).says(&format!("another `{field}`"));
        }
        assert_eq!(teammate.installed(), "");
    }
}

#[test]
fn verify_names_each_kind_of_difference() {
    let user = locked();
    user.write(".skillpkg/skills/pdf-1.0.0/__pycache__/a.pyc", "");
    user.write(".skillpkg/skills/pdf-1.0.0/.DS_Store", "");
    user.write(".skillpkg/skills/pdf-1.0.0/.env", "A=1");
    user.write(".skillpkg/skills/pdf-1.0.0/venv/pyvenv.cfg", "");
    user.run("verify").ok();
    user.append(".skillpkg/skills/pdf-1.0.0/SKILL.md", "mine");
    user.delete(".skillpkg/skills/pdf-1.0.0/run.sh");
    user.write(".skillpkg/skills/pdf-1.0.0/new.md", "");
    user.run("verify").exits(3).says("SKILL.md edited, run.sh missing, new.md added");
    user.run("install --locked").exits(3).says("is modified");
    user.run("install").ok().says("your changes are kept");
    user.delete(".skillpkg/skills/pdf-1.0.0");
    user.run("verify").exits(1).says("is missing");
}

#[test]
fn a_receipt_forged_to_match_an_edit_does_not_fool_the_lockfile() {
    let user = locked();
    let forger = user.in_project("forger");
    forger.skill("pdf", "1.0.0").file("evil.sh", "").at("pdf");
    forger.run("install ./pdf").ok();
    user.delete(".skillpkg/skills");
    std::fs::rename(forger.path(".skillpkg/skills"), user.path(".skillpkg/skills")).unwrap();
    user.run("verify").exits(3).says("is not the locked");
}

#[test]
fn an_edit_of_the_same_size_with_the_old_time_is_noticed() {
    let user = locked();
    let path = user.path(".skillpkg/skills/pdf-1.0.0/r/styles/a.md");
    while contents(user.path("~/.cache/skillpkg/status")).is_empty() {
        user.run("install --locked").ok();
    }
    let time = std::fs::metadata(&path).unwrap().modified().unwrap();
    write(&path, "c\n");
    std::fs::File::options().write(true).open(&path).unwrap().set_modified(time).unwrap();
    user.run("install --locked").exits(3).says("r/styles/a.md edited");
}

#[test]
fn verify_says_when_only_line_endings_changed_and_how_to_cure_it() {
    let user = locked();
    user.run("install -a claude-code").ok();
    user.replace(".claude/skills/pdf/SKILL.md", "\n", "\r\n");
    user.replace(".claude/skills/pdf/.skillpkg.json", "\n", "\r\n");
    user.run("verify").exits(3).says("only line endings").says("`.claude/skills/** -text`");
}

#[test]
fn a_project_can_be_moved_and_a_deleted_folder_is_restored_or_unpinned() {
    let user = locked();
    let moved = user.in_project("elsewhere");
    std::fs::rename(&user.project, &moved.project).unwrap();
    moved.run("verify").ok();
    moved.delete(".skillpkg/skills/pdf-1.0.0");
    moved.run("install").ok().says(" + pdf");
    moved.delete(".skillpkg/skills/pdf-1.0.0");
    moved.run("remove pdf").ok();
    assert!(!moved.read("skillpkg.lock").contains("pdf"));
}
