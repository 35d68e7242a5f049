//! What users have stored keeps opening, and what is too new is left alone.
//!
//! The files under `tests/fixtures/` are as skillpkg wrote them, and never change.

use crate::support::*;

/// The fixture's project, beside its registry and the repository of its git source.
fn stored() -> User {
    let (user, fixtures) = (User::new(), checkout().join("tests/fixtures/format-1"));
    user.git(
        user.outside(""),
        &format!(
            "clone -q --bare {} team.git",
            fixtures.join("team.bundle").display()
        ),
    );
    for (path, bytes) in contents(fixtures.join("project")) {
        user.write(&path, bytes);
    }
    user
}

#[test]
fn the_first_formats_open_whole_and_unchanged() {
    let user = stored();
    let before = ["skillpkg.toml", "skillpkg.lock"].map(|file| user.read(file));
    user.run("registry check").ok().says("4 releases");
    user.run("verify").ok().says("5 of 5");
    user.run("install --locked").ok().says("Nothing changed");
    let installed = contents(user.path("installed"));
    user.delete("installed");
    user.run("install --locked").ok();
    assert_eq!(contents(user.path("installed")), installed);
    user.run("info pdf")
        .ok()
        .prints("1.2.0 (revoked: leaks), 1.1.0 (yanked), 1.0.0")
        .prints("a listed signer");
    user.run("update").ok();
    assert_eq!(
        ["skillpkg.toml", "skillpkg.lock"].map(|file| user.read(file)),
        before
    );
    user.skill("pdf", "1.3.0").publish();
}

#[test]
fn the_builtin_releases_keep_their_bytes() {
    let user = User::new();
    for file in ["skillpkg.toml", "skillpkg.lock"] {
        user.write(
            file,
            std::fs::read(checkout().join("tests/fixtures/builtin").join(file)).unwrap(),
        );
    }
    user.run("install --locked").ok().says("Installed 3 skills");
}

#[test]
fn a_newer_format_gets_upgrade_skillpkg_and_is_not_touched() {
    for (file, old, new) in [
        (
            "skillpkg.lock",
            "version = 1\n",
            "version = 3\nskill2 = 1\n",
        ),
        (
            "installed/pdf-1.0.0/.skillpkg.json",
            "\"format\": 1",
            "\"format\": 3",
        ),
    ] {
        let user = stored();
        user.replace(file, old, new);
        let before = (contents(user.path("installed")), user.read("skillpkg.lock"));
        user.run("install --force")
            .exits(1)
            .says("upgrade skillpkg");
        assert_eq!(
            (contents(user.path("installed")), user.read("skillpkg.lock")),
            before
        );
    }
    let user = stored();
    user.tamper("config.json", |_| "{\"format\": 2}".into());
    let tips = user.git(user.registry(), "show-ref");
    user.run("update").exits(1).says("upgrade skillpkg");
    user.skill("pdf", "1.3.0")
        .publish_with("")
        .exits(1)
        .says("upgrade skillpkg");
    assert_eq!(user.git(user.registry(), "show-ref"), tips);
}

#[test]
fn a_project_that_uses_nothing_new_is_written_byte_for_byte_as_released() {
    let user = stored();
    let written = || {
        (
            contents(user.path("installed")),
            user.read("skillpkg.toml"),
            user.read("skillpkg.lock"),
        )
    };
    let released = written();
    user.run("remove draft hello_world").ok();
    user.delete("installed");
    user.delete("skillpkg.lock");
    user.run("install ./draft").ok();
    user.run("install ./hello_world-1.0.0.zip").ok();
    assert_eq!(written(), released);
}

#[test]
fn added_packages_and_package_locks_stay_current() {
    let user = User::new();
    let files = contents(checkout().join("tests/fixtures/format-2"));
    for (path, bytes) in &files {
        user.write(path, bytes);
    }
    user.run("install --locked").ok().says("Installed 2 skills");
    user.run("install").ok();
    assert_eq!(
        user.json("which weekly-report")["environment"]["state"],
        "absent"
    );
    assert_eq!(user.json("setup --lock --dry-run").get("locked"), None);
    for (path, bytes) in files {
        assert_eq!(user.read(&path).into_bytes(), bytes);
    }
}

#[test]
fn patches_aliases_bundles_and_choices_stay_current() {
    let user = User::new();
    let files = contents(checkout().join("tests/fixtures/format-2-patches"));
    for (path, bytes) in &files {
        user.write(path, bytes);
    }
    user.write(".skillpkg/choices.toml", user.read("choices.toml"));
    user.run("install --locked").ok().says("Nothing changed");
    assert_eq!(user.json("list")["off"][0]["name"], "extra");
    user.delete("installed");
    user.run("install").ok();
    for (path, bytes) in files {
        assert_eq!(user.read(&path).into_bytes(), bytes, "{path}");
    }
}

#[test]
fn a_mirrors_packages_notes_and_deprecations_stay_current() {
    let user = User::new();
    let bundle = checkout().join("tests/fixtures/format-2-mirror/team.bundle");
    let clone = format!("clone -q --bare {} team.git", bundle.display());
    user.git(user.outside(""), &clone);
    let installed = user.run("install skillpkg weekly-report --registry ../team.git");
    installed
        .ok()
        .says("deprecated, use `weekly-report`: merged");
    assert_eq!(
        user.json("info weekly-report")["notes"],
        "Has its packages."
    );
    user.run("setup --dry-run").ok();
    assert_eq!(
        user.json("which weekly-report")["environment"]["state"],
        "absent"
    );
    let list = user.run("audit --format cyclonedx").ok();
    list.prints("pkg:pypi/six@").prints("pkg:npm/ms@");
}
