//! A team's patch gives everyone the same bytes, and is carried into each update.

use std::collections::BTreeMap;

use crate::support::*;

const COPY: &str = ".claude/skills/pdf";
const DOC: &str = ".claude/skills/pdf/doc.md";
const PATCH: &str = "patches/pdf.patch";

/// The team has changed the first line of `doc.md`, and 1.1.0 changes the last.
fn patched() -> User {
    let user = pending_update();
    user.replace(DOC, "one", "ours");
    user.run("patch pdf").ok();
    user
}

fn files(user: &User, folder: &str) -> BTreeMap<String, Vec<u8>> {
    let mut files = contents(user.path(folder));
    files.remove(".skillpkg.json");
    files
}

fn release(user: &User, version: &str, doc: &str) {
    user.skill("pdf", version).file("doc.md", doc).publish();
}

#[test]
fn a_patch_has_every_kind_of_change_and_git_applies_it() {
    let user = User::with_registry();
    let published = user
        .skill("pdf", "1.0.0")
        .file("doc.md", TEXT)
        .file("gone.md", "no line end")
        .file("logo.png", "\0old")
        .file("old.png", "\0gone")
        .file("dos.txt", "a\r\nb\r\n")
        .file("tool", "echo\n")
        .file(".gitignore", "*.log\n")
        .at("../published");
    user.run("publish ../published").ok();
    user.run("install pdf -a claude-code,lemonclaw").ok();
    let copy = |file: &str| format!("{COPY}/{file}");
    user.replace(DOC, "four", "");
    user.write(
        &copy("logo.png"),
        Vec::from_iter((0..5000).map(|it| (it * it % 251) as u8)),
    );
    user.write(&copy("dos.txt"), "a\r\nB\r\n");
    user.write(&copy("latin.txt"), b"caf\xe9\n");
    user.write(&copy("说明/a b.md"), "new");
    user.write(&copy("empty"), "");
    user.write(&copy("run.sh"), "#!/bin/sh\n");
    user.delete(&copy("gone.md"));
    user.delete(&copy("old.png"));
    #[cfg(unix)]
    user.set_mode(&copy("tool"), 0o755);
    let expected = files(&user, COPY);
    for file in [".env", "out.log", "node_modules/x/index.js", ".git/config"] {
        user.write(&copy(file), "private");
    }
    user.run("patch pdf").ok().says("*.patch -text");
    assert!(!user.read(PATCH).contains("private"));
    assert_eq!(user.read(&copy(".env")), "private");

    user.git(&published, &format!("apply {}", user.path(PATCH).display()));
    let teammate = user.teammate();
    teammate.run("install --locked").ok();
    for (user, folder) in [
        (&user, "../published"),
        (&user, ".lemonclaw/skills/pdf-1.0.0"),
        (&teammate, COPY),
    ] {
        assert_eq!(files(user, folder), expected, "{folder}");
        #[cfg(unix)]
        for file in ["tool", "run.sh"] {
            assert!(is_executable(user.path(folder).join(file)), "{folder}");
        }
    }
    for user in [&user, &teammate] {
        user.run("verify").ok();
        user.run("diff").ok().says("No differences");
    }
    assert!(user.read("skillpkg.lock").contains("version = 2\n"));
}

#[test]
fn a_patch_that_git_has_made_can_be_used() {
    let user = User::with_registry();
    let skill = user.skill("pdf", "1.0.0").file("doc.md", TEXT);
    let folder = skill.file("old.md", "moved\n").at("../pdf");
    user.run("publish ../pdf").ok();
    user.commit(&folder);
    user.git(&folder, "mv old.md new.md");
    user.replace("../pdf/doc.md", "four", "4");
    user.write("../pdf/说明 a.md", "x");
    user.write("../pdf/logo", "\0");
    user.git(&folder, "add -A");
    user.git(
        &folder,
        "diff --cached --binary --output ../project/our.diff",
    );
    user.append(
        "skillpkg.toml",
        "[skills]\npdf = { version = '1', patch = './our.diff' }\n",
    );
    user.run("install -a claude-code").ok();
    user.delete("../pdf/.git");
    assert_eq!(files(&user, COPY), files(&user, "../pdf"));
}

#[test]
fn personal_edits_stay_on_top_of_the_patch_as_it_changes() {
    let user = patched();
    let teammate = user.teammate();
    teammate.run("install").ok();
    teammate.replace(DOC, "five", "mine");
    teammate.run("diff").ok().prints("+mine").never("+ours");

    user.replace(DOC, "ours", "ours again");
    user.run("patch pdf").ok();
    user.run("update").ok();
    teammate.pull(&user);
    // The old patch is the base of the merge, and neither its file nor a cache has it now.
    teammate.delete("~/.cache");
    teammate.run("install").ok();
    let team = TEXT.replace("one", "ours again").replace("seven", "SEVEN");
    assert_eq!(teammate.read(DOC), team.replace("five", "mine"));
    assert_eq!(teammate.read(".lemonclaw/skills/pdf-1.1.0/doc.md"), team);
    teammate.fails("verify", "modified");
    teammate.run("install --force").ok();
    assert_eq!(teammate.read(DOC), team);
}

#[test]
fn saving_edits_from_an_older_copy_does_not_undo_a_teammates_change() {
    let user = patched();
    let teammate = user.teammate();
    teammate.run("install").ok();
    user.replace(DOC, "three", "3");
    user.run("patch pdf").ok();
    teammate.pull(&user);
    teammate.replace(DOC, "three", "drei");
    teammate.fails("patch pdf", "merge-conflict");
    teammate.replace(DOC, "drei\nfour\nfive", "three\nfour\n5");
    teammate.run("patch pdf").ok();
    assert_eq!(teammate.read(DOC), "ours\ntwo\n3\nfour\n5\nsix\nseven\n");
    teammate.run("verify").ok();
}

#[test]
fn an_update_rewrites_the_patch_until_upstream_has_all_of_it() {
    let user = pending_update();
    let manifest = user.read("skillpkg.toml");
    user.replace(DOC, "one", "ours");
    user.replace(DOC, "five", "5");
    user.run("patch pdf").ok();
    user.write(PATCH, format!("Why we need it.\n\n{}", user.read(PATCH)));
    user.run("install").ok();

    let ours = TEXT.replace("one", "ours");
    release(&user, "1.2.0", &ours);
    let before = contents(&user.project);
    user.run("update --dry-run").ok().says("would be rewritten");
    assert_eq!(contents(&user.project), before);
    user.run("update").ok().says("was rewritten");
    let patch = user.read(PATCH);
    assert!(
        patch.starts_with("Why we need it.\n") && patch.contains("+5") && !patch.contains("+ours")
    );
    user.teammate().run("install --locked").ok();

    release(&user, "1.3.0", &ours.replace("five", "5"));
    user.run("update")
        .ok()
        .says("upstream has adopted the patch");
    assert!(!user.has("patches") && user.backed_up("Why we need it."));
    assert_eq!(user.read("skillpkg.toml"), manifest);
    assert!(user.read("skillpkg.lock").contains("version = 1\n"));
    assert!(
        user.read(&format!("{COPY}/.skillpkg.json"))
            .contains(r#""format": 1"#)
    );
}

#[test]
fn a_conflict_in_the_patch_and_then_one_in_personal_edits_are_settled_in_turn() {
    let user = patched();
    user.skill("other", "1.0.0").publish();
    user.run("install other").ok();
    user.skill("other", "1.1.0").publish();
    release(
        &user,
        "1.2.0",
        &TEXT.replace("one", "1").replace("seven", "7"),
    );
    user.replace(DOC, "seven", "mine");
    let patch = user.read(PATCH);
    for line in ["update", "update pdf --force --dry-run", "update --force"] {
        user.fails(line, "merge-conflict");
    }
    assert!(user.read(DOC).contains("mine"));
    assert_eq!(user.ls(".lemonclaw/skills"), "other-1.1.0 pdf-1.0.0");

    let team = TEXT.replace("one", "ours 1").replace("seven", "7");
    user.write(".skillpkg/conflicts/pdf/patch/doc.md", &team);
    user.run("update pdf --continue")
        .exits(1)
        .says("edits/doc.md");
    assert_eq!(user.read(PATCH), patch);
    user.write(
        ".skillpkg/conflicts/pdf/edits/doc.md",
        team.replace('7', "my 7"),
    );
    user.run("update pdf --continue").ok();
    assert_eq!(user.read(DOC), team.replace('7', "my 7"));

    let teammate = user.teammate();
    teammate.run("install --locked").ok();
    assert_eq!(teammate.read(DOC), team);
}

#[test]
fn a_patch_that_cannot_be_used_changes_nothing() {
    let user = patched();
    let patch = user.read(PATCH);
    let adding = |path: &str| {
        format!("diff --git a/{path} b/{path}\n--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+x\n")
    };
    for bad in [
        String::new(),
        patch[..patch.len() - 4].to_owned(),
        patch.replace("two", "other"),
        patch.clone() + &adding("../../../outside"),
        patch.clone() + &adding(".env"),
    ] {
        user.write(PATCH, &bad);
        let teammate = user.teammate();
        let before = contents(&user.project);
        for user in [&user, &teammate] {
            user.fails("install", "bad-patch");
            user.run("install --locked").exits(1);
        }
        user.run("verify").exits(1);
        user.fails("patch pdf", "bad-patch");
        assert_eq!(contents(&user.project), before, "{bad}");
        assert!(!teammate.has(".claude"));
    }
    user.delete(PATCH);
    user.run("install").exits(1).says("is missing");
    user.run("patch pdf --remove").ok();
    assert_eq!(user.read(DOC), TEXT);
}

#[test]
fn the_lockfile_pins_the_patch_and_what_comes_of_it() {
    let user = patched();
    let teammate = user.teammate();
    teammate.write(PATCH, user.read(PATCH).replace('\n', "\r\n"));
    teammate.run("install --locked").ok();
    teammate.write(PATCH, user.read(PATCH).replace("+ours", "+evil"));
    for line in ["install --locked", "verify"] {
        teammate.fails(line, "lockfile-outdated");
    }
    teammate.run("install").ok();
    assert!(teammate.read(DOC).starts_with("evil"));
    teammate.write("old.lock", user.read("skillpkg.lock"));
    teammate
        .run("diff --from old.lock")
        .ok()
        .prints("its patch is changed");

    let installed_tree = |user: &User| {
        let lockfile = user.read("skillpkg.lock");
        lockfile.lines().next_back().unwrap().to_owned()
    };
    let forged = teammate.teammate();
    forged.replace(
        "skillpkg.lock",
        &installed_tree(&teammate),
        &installed_tree(&user),
    );
    forged.fails("install --locked", "lockfile-outdated");
    assert!(!forged.has(COPY));
}

#[test]
fn one_persons_patch_and_anothers_update_can_be_merged_by_git() {
    let user = pending_update();
    user.write(".gitignore", ".claude\n.lemonclaw\n");
    let start = user.commit(&user.project);
    user.run("update").ok();
    let updated = user.commit(&user.project);
    user.git(&user.project, &format!("checkout -q {start}"));
    user.run("install").ok();
    user.replace(DOC, "one", "ours");
    user.run("patch pdf").ok();
    user.commit(&user.project);
    user.git(&user.project, &format!("merge -q --no-edit {updated}"));

    for person in [user.teammate(), user] {
        person.fails("verify", "digest-mismatch");
        person.delete("~/.cache");
        person.run("install").ok();
        assert_eq!(
            person.read(DOC),
            TEXT.replace("one", "ours").replace("seven", "SEVEN")
        );
        person.run("verify").ok();
    }
}

#[test]
fn a_committed_copy_is_not_trusted_because_the_lockfile_agrees_with_it() {
    let user = patched();
    let honest = (user.read(PATCH), user.read("skillpkg.lock"));
    user.replace(DOC, "two", "evil");
    user.run("patch pdf").ok();
    // All is as for the evil patch, but for the patch itself and its digest.
    let evil = (user.read(PATCH), user.read("skillpkg.lock"));
    let digest = |lock: &str| lock.lines().nth_back(1).unwrap().to_owned();
    user.write(PATCH, &honest.0);
    user.replace("skillpkg.lock", &digest(&evil.1), &digest(&honest.1));
    for copy in [COPY, ".lemonclaw/skills/pdf-1.0.0"] {
        let [old, new] = [&evil.0, &honest.0].map(|it| serde_json::json!(it).to_string());
        user.replace(&format!("{copy}/.skillpkg.json"), &old, &new);
    }
    for line in ["verify", "install --locked"] {
        user.delete("~/.cache");
        user.fails(line, "digest-mismatch");
    }
    user.run("install").ok();
    assert!(!user.read(DOC).contains("evil"));
}

#[test]
fn what_is_given_up_of_a_patch_in_a_conflict_is_in_a_backup() {
    for has_more in [false, true] {
        let user = pending_update();
        user.replace(DOC, "seven", "not committed");
        if has_more {
            user.write(&format!("{COPY}/more.md"), "more");
        }
        user.run("patch pdf").ok();
        user.fails("update", "merge-conflict");
        user.write(
            ".skillpkg/conflicts/pdf/patch/doc.md",
            TEXT.replace("seven", "SEVEN"),
        );
        user.run("update --continue").ok().never("adopted");
        assert_eq!(user.has(PATCH), has_more);
        assert!(user.backed_up("not committed"));
    }
}

#[test]
fn a_skill_is_not_left_without_its_patch_when_enabled_or_used_in_place() {
    let user = patched();
    let teammate = user.teammate();
    teammate.run("disable pdf").ok();
    user.run("patch pdf --remove").ok();
    teammate.write("skillpkg.lock", user.read("skillpkg.lock"));
    teammate.fails("enable pdf", "lockfile-outdated");
    assert!(!teammate.has(COPY));

    user.skill("own", "1.0.0")
        .file("doc.md", TEXT)
        .at(".claude/skills/own");
    user.run("install ./.claude/skills/own").ok();
    user.replace(".lemonclaw/skills/own-1.0.0/doc.md", "one", "ours");
    user.fails("patch own", "occupied");
}

#[test]
fn a_patch_cannot_rename_its_skill() {
    let user = pending_update();
    user.replace(&format!("{COPY}/SKILL.md"), "name: pdf", "name: other");
    user.run("patch pdf").exits(1).says("install --as");
    assert!(!user.has(PATCH));
}

#[cfg(unix)]
#[test]
fn a_patch_is_not_written_through_a_link() {
    let user = pending_update();
    user.replace(DOC, "one", "ours");
    user.write("patches/README.md", "");
    user.link(PATCH, "../.envrc");
    user.fails("patch pdf", "bad-patch");
    assert!(!user.has(".envrc"));
}

#[test]
fn a_conflict_with_a_teammates_patch_is_not_blamed_on_a_release() {
    let user = pending_update();
    let teammate = user.teammate();
    teammate.run("install").ok();
    teammate.replace(DOC, "one", "mine");
    user.replace(DOC, "one", "ours");
    user.run("patch pdf").ok();
    teammate.pull(&user);
    let run = teammate.run("install").exits(1);
    run.says("a change to the patch of `pdf`: the team's version changes");
}

#[test]
fn a_patched_release_is_still_checked_and_can_be_revoked() {
    let user = patched();
    let key = ssh_key(&user, "release");
    let strict = user.teammate();
    strict.replace(
        "skillpkg.toml",
        "url =",
        &format!("signers = [{key:?}]\nurl ="),
    );
    strict.fails("install --locked", "bad-signature");

    user.run("revoke pdf@1.0.0 --reason harmful").ok();
    for line in ["verify", "run pdf doc.md", "install"] {
        user.run(line).exits(3).says("harmful");
    }
    assert!(!user.has(COPY));
    user.run("update").ok();
    assert_eq!(
        user.read(DOC),
        TEXT.replace("one", "ours").replace("seven", "SEVEN")
    );
}

#[test]
fn a_dependency_can_be_patched_and_a_patch_goes_to_a_backup_with_its_skill() {
    let user = User::with_registry();
    release(&user, "1.0.0", TEXT);
    user.skill("review", "1.0.0").needs("pdf: ^1").publish();
    user.run("install review -a claude-code").ok();
    user.replace(DOC, "one", "ours");
    user.run("patch pdf").ok();
    let entry = r#"pdf = { patch = "patches/pdf.patch" }"#;
    assert!(user.read("skillpkg.toml").contains(entry));
    user.run("install pdf").ok();
    user.run("remove pdf").ok();
    assert!(user.read("skillpkg.toml").contains(entry));
    assert!(user.read(DOC).starts_with("ours"));

    user.run("remove review").ok();
    assert!(!user.has("patches") && !user.read("skillpkg.toml").contains("pdf"));
    assert!(user.backed_up("+ours"));
}

#[test]
fn a_skill_from_git_is_patched_and_another_of_its_name_is_not() {
    let user = User::new();
    for (repository, text) in [("up", TEXT), ("other", "else")] {
        let skill = user.skill("pdf", "").file("doc.md", text);
        skill.at(&format!("../{repository}/skills/pdf"));
        user.commit(user.outside(repository));
    }
    let add = |repository| format!("add {} -a claude-code", file_url(user.outside(repository)));
    user.run(&add("up")).ok();
    // An editor on Windows has saved it.
    user.write(
        DOC,
        format!(
            "\u{feff}{}",
            TEXT.replace("one", "ours").replace('\n', "\r\n")
        ),
    );
    user.run("patch pdf").ok();
    user.run("verify").ok();
    user.replace("../up/skills/pdf/doc.md", "seven", "7");
    user.commit(user.outside("up"));
    let teammate = user.teammate();
    teammate.run("update").ok();
    assert_eq!(
        teammate.read(DOC),
        TEXT.replace("one", "ours").replace("seven", "7")
    );
    teammate
        .run(&add("other"))
        .exits(1)
        .says("made for another skill");
}

#[test]
fn what_a_patch_cannot_hold_is_named() {
    let user = patched();
    user.replace(
        &format!("{COPY}/SKILL.md"),
        "version:",
        "metadata: { skillpkg: { dependencies: { x: '1' } } }\nversion:",
    );
    user.run("patch pdf").exits(1).says("dependencies");
    user.run("install --force").ok();

    user.write(&format!("{COPY}/.skillignore"), "notes.md\n");
    user.write(&format!("{COPY}/notes.md"), "private");
    user.append(DOC, &format!("ghp_{}\n", "aB3dE6gH9jK2".repeat(3)));
    #[cfg(unix)]
    user.link(&format!("{COPY}/link"), ".env");
    user.write(&format!("{COPY}/.env"), "private");
    user.run("patch pdf")
        .ok()
        .says("notes.md")
        .says("GitHub token");
    assert!(!user.read(PATCH).contains("private"));
    assert_eq!(user.read(&format!("{COPY}/notes.md")), "private");
}

#[test]
fn a_manifest_cannot_have_just_any_file_written() {
    let user = pending_update();
    user.replace(DOC, "one", "ours");
    user.write(PATCH, "someone's");
    user.fails("patch pdf", "occupied");
    let manifest = user.read("skillpkg.toml");
    let with_patch = |path: &str| {
        let entry = format!("{{ version = '1', patch = '{path}' }}");
        user.write("skillpkg.toml", manifest.replace(r#""^1.0.0""#, &entry));
    };
    for path in ["../x.patch", "/tmp/x.patch", ".git/x.patch", ".envrc"] {
        with_patch(path);
        user.fails("patch pdf", "bad-manifest");
    }
    #[cfg(unix)]
    {
        user.link("up", "..");
        with_patch("up/x.patch");
        user.fails("patch pdf", "outside-project");
    }
    with_patch("ours/pdf.diff");
    user.run("patch pdf").ok();
    assert!(user.read("ours/pdf.diff").contains("+ours"));
}

#[test]
fn a_conflict_that_stops_another_command_says_how_to_resolve_it() {
    let user = pending_update();
    user.run("install skillpkg").ok();
    user.replace(".claude/skills/pdf/doc.md", "seven", "mine");
    user.run("patch pdf").ok();
    user.run("update --dry-run")
        .exits(1)
        .says("without `--dry-run`");
    user.replace(
        "skillpkg.toml",
        "version = \"^1.0.0\"",
        "version = \"^1.1.0\"",
    );
    let document = user.fails("remove skillpkg", "merge-conflict");
    user.fails(&suggested_command(&document, "update"), "merge-conflict");
    assert!(user.has(".skillpkg/conflicts/pdf/patch/doc.md"));
}
