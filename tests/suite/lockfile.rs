//! The same lockfile gives the same bytes, or a loud failure.

use serde_json::json;

use crate::support::*;

#[test]
fn a_teammate_gets_the_locked_bytes_after_a_newer_release_even_with_autocrlf() {
    let user = locked_project();
    user.skill("pdf", "1.1.0").publish();
    let teammate = user.teammate();
    teammate.write("~/.gitconfig", "[core]\nautocrlf = true\n");
    teammate.run("install --locked").ok();
    assert_eq!(
        contents(teammate.path(".skillpkg/skills")),
        contents(user.path(".skillpkg/skills"))
    );
    #[cfg(unix)]
    assert!(is_executable(
        teammate.path(".skillpkg/skills/pdf-1.0.0/run.sh")
    ));
}

#[test]
fn the_lockfile_changes_only_when_a_pin_does() {
    let user = locked_project();
    let before = user.read("skillpkg.lock");
    user.skill("other", "1.0.0").publish();
    for line in ["install", "install pdf", "update"] {
        user.run(line).ok().says("Nothing changed");
        assert_eq!(user.read("skillpkg.lock"), before);
    }
    assert!(!before.contains(user.outside("").to_str().unwrap()));
}

#[test]
fn a_digest_that_differs_from_the_registrys_is_never_accepted() {
    let user = locked_project();
    for field in ["sha256", "tree"] {
        let teammate = user.teammate();
        let line = user
            .read("skillpkg.lock")
            .lines()
            .find(|line| line.starts_with(field))
            .unwrap()
            .to_owned();
        teammate.replace(
            "skillpkg.lock",
            &line,
            &format!("{field} = \"{}\"", "0".repeat(64)),
        );
        for line in ["install", "install --force", "update"] {
            teammate
                .run(line)
                .exits(3)
                .says(&format!("a different `{field}`"));
        }
        assert_eq!(teammate.installed(), "");
    }
}

#[test]
fn an_edit_of_the_same_size_with_the_old_time_is_noticed() {
    let user = locked_project();
    let path = user.path(".skillpkg/skills/pdf-1.0.0/r/styles/a.md");
    // Windows remembers no folder as clean.
    while cfg!(unix) && contents(user.path("~/.cache/skillpkg/status")).is_empty() {
        user.run("install --locked").ok();
    }
    let time = std::fs::metadata(&path).unwrap().modified().unwrap();
    write(&path, "c\n");
    std::fs::File::options()
        .write(true)
        .open(&path)
        .unwrap()
        .set_modified(time)
        .unwrap();
    user.run("install --locked")
        .exits(3)
        .says("r/styles/a.md edited");
}

#[test]
fn a_project_can_be_moved_and_a_deleted_folder_is_restored_or_unpinned() {
    let user = locked_project();
    let moved = user.in_project("elsewhere");
    std::fs::remove_dir(&moved.project).unwrap();
    std::fs::rename(&user.project, &moved.project).unwrap();
    moved.run("verify").ok();
    moved.delete(".skillpkg/skills/pdf-1.0.0");
    moved.run("install").ok().says(" + pdf");
    moved.delete(".skillpkg/skills/pdf-1.0.0");
    moved.run("remove pdf").ok();
    assert!(!moved.read("skillpkg.lock").contains("pdf"));
}

/// `run`, `list` and `which` go on with the copy that there is, and say that it is not the locked one.
fn assert_warns_of_another_copy(user: &User) {
    user.run("run pdf go.sh")
        .ok()
        .prints("ran")
        .says("skillpkg install");
    for line in ["list", "which pdf"] {
        let report = user.json(line);
        let hints = warning(&report, "not-installed", "pdf")["hints"].to_string();
        assert!(hints.contains("skillpkg install"), "{hints}");
    }
    user.run("install").ok();
    user.run("run pdf go.sh").ok().never("skillpkg install");
}

#[test]
fn a_folder_that_is_behind_the_lockfile_is_used_with_a_warning() {
    let user = two_releases();
    let pulled = ["skillpkg.toml", "skillpkg.lock"].map(|file| (file, user.read(file)));
    user.run("install pdf@1.0.0").ok();
    for (file, text) in pulled {
        user.write(file, text);
    }
    assert_warns_of_another_copy(&user);
}

#[test]
fn a_hand_made_copy_in_place_of_a_locked_skill_is_used_with_a_warning() {
    let user = two_releases();
    user.delete(".skillpkg/skills/pdf-1.1.0");
    user.skill("pdf", "")
        .file("go.sh", "echo ran")
        .at("~/.claude/skills/pdf");
    assert_warns_of_another_copy(&user);
}

/// A project whose lockfile has fields from a later version, at its top and in the pin of `pdf`.
fn with_unknown_fields() -> User {
    let user = locked_project();
    user.replace(
        "skillpkg.lock",
        "version = 1\n",
        "version = 1\nfuture = \"top\"\n",
    );
    user.append(
        "skillpkg.lock",
        "extra = { list = [1, 2] }\n\n[later]\nkey = true\n",
    );
    user
}

#[track_caller]
fn assert_unknown_fields_are_kept(user: &User) {
    let text = user.read("skillpkg.lock");
    let lockfile: serde_json::Value = toml::from_str(&text).unwrap();
    assert_eq!(lockfile["future"], "top", "{text}");
    assert_eq!(lockfile["later"], json!({ "key": true }), "{text}");
    for pin in lockfile["skill"].as_array().unwrap() {
        let extra = if pin["name"] == "pdf" {
            json!({ "list": [1, 2] })
        } else {
            json!(null)
        };
        assert_eq!(pin["extra"], extra, "{text}");
    }
}

#[test]
fn unknown_fields_are_kept_through_every_change() {
    let user = with_unknown_fields();
    user.skill("zip", "1.0.0").publish();
    user.run("install zip").ok();
    assert_unknown_fields_are_kept(&user);
    for name in ["zip", "pdf"] {
        user.skill(name, "1.1.0").publish();
        user.run("update").ok();
        assert_unknown_fields_are_kept(&user);
    }
    user.run("remove zip").ok();
    assert_unknown_fields_are_kept(&user);
    assert_eq!(user.installed(), "pdf-1.1.0");
    user.run("install --locked").ok();
}

#[test]
fn unknown_fields_on_one_side_of_a_merge_are_kept() {
    let user = with_unknown_fields();
    let theirs = user.teammate();
    theirs.delete("skillpkg.lock");
    theirs.run("install skillpkg").ok();
    user.write("skillpkg.toml", theirs.read("skillpkg.toml"));
    let sides = [user.read("skillpkg.lock"), theirs.read("skillpkg.lock")];
    for [first, second] in [[&sides[0], &sides[1]], [&sides[1], &sides[0]]] {
        user.write(
            "skillpkg.lock",
            format!("<<<<<<< a\n{first}=======\n{second}>>>>>>> b\n"),
        );
        user.run("install --merge-lockfile").ok();
        assert_unknown_fields_are_kept(&user);
        assert_eq!(user.installed(), "pdf-1.0.0 skillpkg-1.1.0");
    }
}

#[test]
fn locked_names_the_skill_whose_pin_would_change() {
    let user = User::with_pdf();
    user.run("install pdf").ok();
    user.skill("docx", "1.0.0").publish();
    user.run("install docx --locked")
        .exits(1)
        .says("would change the lockfile for `docx`");
}
