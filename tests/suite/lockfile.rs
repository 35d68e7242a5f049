//! The same lockfile gives the same bytes, or a loud failure.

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
                .says(&format!("another `{field}`"));
        }
        assert_eq!(teammate.installed(), "");
    }
}

#[test]
fn an_edit_of_the_same_size_with_the_old_time_is_noticed() {
    let user = locked_project();
    let path = user.path(".skillpkg/skills/pdf-1.0.0/r/styles/a.md");
    while contents(user.path("~/.cache/skillpkg/status")).is_empty() {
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
    std::fs::rename(&user.project, &moved.project).unwrap();
    moved.run("verify").ok();
    moved.delete(".skillpkg/skills/pdf-1.0.0");
    moved.run("install").ok().says(" + pdf");
    moved.delete(".skillpkg/skills/pdf-1.0.0");
    moved.run("remove pdf").ok();
    assert!(!moved.read("skillpkg.lock").contains("pdf"));
}
