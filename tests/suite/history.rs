//! A change to a registry never undoes someone's work or a revocation in silence.

use serde_json::Value;

use crate::support::*;

/// Publishes the folder `source`, whose `doc.md` has this text.
fn release(user: &User, text: &str, flags: &str) -> Run {
    user.skill("pdf", "").file("doc.md", text).at("source");
    user.run(&format!("publish source --bump patch {flags}"))
}

/// The lines of `pdf` in the index.
fn releases(user: &User) -> Vec<Value> {
    let path = skillpkg_index_format::layout::index_path(&"pdf".parse().unwrap());
    let text = user.git(user.registry(), &format!("show skillpkg/index:{path}"));
    let parse = |line| serde_json::from_str(line).unwrap();
    text.lines().map(parse).collect()
}

#[test]
fn revoked_content_is_refused_under_any_version_or_name() {
    let user = User::with_registry();
    release(&user, "bad", "").ok();
    user.run("revoke pdf@0.1.0 --reason harmful").ok();
    release(&user, "fixed", "").ok();
    release(&user, "bad", "")
        .exits(3)
        .says("same content as `pdf` 0.1.0, which was permanently revoked");
    user.fails("publish source --version 5.0.0 --force", "revoked");
    user.fails("publish source --version 5.0.0 --dry-run", "revoked");
    user.fails("publish source --version 1.0.0 --name other", "revoked");
    assert_eq!(releases(&user).len(), 2);

    user.run("registry init ../mirror.git").ok();
    user.run("registry add mirror ../mirror.git").ok();
    let line = "publish source --version 1.0.0 --registry mirror";
    user.fails(line, "revoked");
}

#[test]
fn a_revocation_covers_later_versions_of_that_content_and_names_earlier_ones() {
    let user = User::with_registry();
    release(&user, "bad", "").ok();
    for version in ["0.2.0", "0.3.0"] {
        user.run(&format!("publish source --version {version}"))
            .ok();
    }
    user.run("install pdf@0.3.0").ok();
    user.run("revoke pdf@0.2.0 --reason harmful")
        .ok()
        .says("the same content in 0.3.0, which is refused too")
        .says("the same content in 0.1.0, which came earlier");
    user.run("install").exits(3).says("harmful");
    user.teammate().run("install --locked").exits(3);
    user.run("install pdf@0.1.0").ok();
}

#[test]
fn an_installed_copy_does_not_undo_newer_releases() {
    let user = User::with_registry();
    release(&user, TEXT, "").ok();
    user.run("install pdf -a claude-code").ok();
    for word in ["SEVEN", "Seven"] {
        release(&user, &TEXT.replace("seven", word), "").ok();
    }
    user.replace(".claude/skills/pdf/doc.md", "one", "mine");
    let line = "publish .claude/skills/pdf --bump patch";
    user.run(line)
        .exits(1)
        .says("installed at 0.1.0, so publishing it would undo 0.1.1, 0.1.2")
        .says("`skillpkg update pdf --latest`");
    user.run(&format!("{line} --force --dry-run")).ok();
    let receipt = ".claude/skills/pdf/.skillpkg.json";
    let intact = user.read(receipt);
    user.write(receipt, "{");
    user.run(line).exits(1).says("might undo newer releases");
    user.write(receipt, intact);
    assert_eq!(releases(&user).len(), 3);

    user.run("update pdf --latest").ok();
    user.run(line).ok().says("0.1.3");
    let text = user.read(".claude/skills/pdf/doc.md");
    assert!(text.contains("mine") && text.contains("Seven"));
}

#[test]
fn going_back_to_earlier_content_is_said() {
    let user = User::with_registry();
    for text in ["first", "second"] {
        release(&user, text, "").ok().never("warning");
    }
    release(&user, "first", "")
        .ok()
        .says("has the content of 0.1.0 again, which undoes 0.1.1");
}

/// Makes `folder` a checkout of `remote` that has a skill `pdf`.
fn checkout_of(user: &User, folder: &str, remote: &str) {
    user.skill("pdf", "").file("doc.md", remote).at(folder);
    user.commit(user.path(folder));
    user.git(user.path(folder), &format!("remote add origin {remote}"));
}

#[test]
fn a_new_origin_is_asked_about_and_shown_to_those_who_update() {
    const CHANGE: &str = "https://git.example.com/them/s, not https://git.example.com/us/s";
    let user = User::with_registry();
    checkout_of(&user, "../ours", "https://git.example.com/us/s");
    checkout_of(&user, "../theirs", "https://git.example.com/them/s");
    user.run("publish ../ours --bump patch").ok();
    user.run("install pdf").ok();

    let line = "publish ../theirs --bump patch";
    #[cfg(unix)]
    {
        user.at_terminal(line, "n").exits(130).prints(CHANGE);
        assert_eq!(releases(&user).len(), 1);
    }
    user.run(&format!("{line} --dry-run")).ok().says(CHANGE);
    #[cfg(unix)]
    user.at_terminal(line, "y").ok();
    #[cfg(windows)]
    user.run(&format!("{line} --yes")).ok();

    user.run("diff pdf pdf@0.1.1")
        .ok()
        .prints(&format!("new origin: {CHANGE}"));
    user.run("update").ok().says(CHANGE);
}

#[test]
fn an_origin_names_a_commit_only_if_that_has_the_files() {
    let user = User::with_registry();
    checkout_of(&user, "../ours", "https://git.example.com/us/s");
    let has_commit = || {
        user.run("publish ../ours --bump patch").ok();
        let origin = &releases(&user).pop().unwrap()["origin"];
        assert_eq!(origin["url"], "https://git.example.com/us/s");
        origin["commit"].is_string()
    };
    assert!(has_commit());
    user.write("../ours/new.md", "added");
    assert!(!has_commit());
    user.commit(user.outside("ours"));
    user.write("../ours/new.md", "edited");
    assert!(!has_commit());
    user.delete("../ours/new.md");
    assert!(!has_commit());
    user.commit(user.outside("ours"));
    #[cfg(unix)]
    {
        user.set_mode("../ours/doc.md", 0o755);
        assert!(!has_commit());
    }
}

#[test]
fn a_checkout_that_lacks_the_latest_releases_commit_is_warned() {
    let user = User::with_registry();
    user.skill("pdf", "").at("../ours");
    user.commit(user.outside("ours"));
    user.git(user.outside(""), "clone -q ours behind");
    let publish = |folder: &str, file: &str| {
        user.write(&format!("../{folder}/{file}"), "");
        user.commit(user.outside(folder));
        user.run(&format!("publish ../{folder} --bump patch")).ok()
    };
    publish("ours", "a.md").never("warning");
    publish("ours", "b.md").never("warning");
    // CI's clones have no history to look in.
    user.write("../ours/c.md", "");
    user.commit(user.outside("ours"));
    let ours = user.outside("ours");
    let clone = format!("clone -q --depth 1 {} ci", file_url(&ours));
    user.git(user.outside(""), &clone);
    publish("ci", "d.md").never("warning");
    publish("behind", "e.md")
        .says("which is not in this branch, so publishing may undo its changes");
}

#[cfg(unix)]
#[test]
fn a_new_executable_bit_is_a_release() {
    let user = User::with_registry();
    release(&user, "text", "").ok();
    user.run("install pdf").ok();
    user.set_mode("source/doc.md", 0o755);
    user.run("publish source --version 0.1.0")
        .ok()
        .says("differs only in which files are executable");
    for _ in 0..2 {
        user.run("publish source --bump patch").ok();
        assert_eq!(releases(&user).len(), 2);
    }
    user.run("publish .skillpkg/skills/pdf-0.1.0 --bump patch")
        .exits(1)
        .says("would undo 0.1.1");
    user.run("update").ok();
    assert!(is_executable(
        user.path(".skillpkg/skills/pdf-0.1.1/doc.md")
    ));
}

#[test]
fn an_init_that_cannot_make_its_branch_fails_with_the_cause() {
    let user = User::new();
    let server = Server::git(user.outside(""));
    user.write("../taken/file", "");
    user.commit(user.outside("taken"));
    user.git(user.outside("taken"), "branch skillpkg");
    user.git(user.outside(""), "clone -q --bare taken taken.git");
    for address in ["../taken.git", &format!("{}/taken.git", server.url)] {
        let run = user.run(&format!("registry init {address}")).exits(1);
        run.says("`skillpkg`").never("already");
    }

    user.git(user.outside(""), "init -q --bare guarded.git");
    user.script("../guarded.git/hooks/update", "echo ask first >&2; exit 1");
    user.run(&format!("registry init {}/guarded.git", server.url))
        .exits(1)
        .says("ask first");
}

#[test]
fn a_checkout_of_another_user_is_not_published_without_its_tracked_files() {
    let user = User::with_registry();
    user.skill("pdf", "1.0.0")
        .file("data.log", "tracked")
        .at("../theirs");
    user.commit(user.outside("theirs"));
    user.write("../theirs/.gitignore", "*.log\n");
    // Only root can give a folder away. For others, git has this switch for its own tests.
    let mut publisher = user.with("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1");
    let mut chown = user.command("chown");
    if cfg!(unix) && Run::of(chown.args(["-R", "65534", "../theirs"])).code == Some(0) {
        publisher = user.clone();
    }
    let run = publisher.run("publish ../theirs").exits(1);
    run.says("git config --global --add safe.directory");

    let folder = user.outside("theirs");
    user.write("~/.gitconfig", format!("[safe]\ndirectory = {folder:?}\n"));
    publisher.run("publish ../theirs").ok();
    user.run("install pdf").ok();
    assert!(user.has(".skillpkg/skills/pdf-1.0.0/data.log"));
}

#[cfg(unix)]
#[test]
fn revoke_asks_at_a_terminal_and_names_the_dependants() {
    let user = User::with_pdf();
    user.skill("review", "1.3.0").needs("pdf: ^2").publish();
    let line = "revoke pdf@2.0.0 --reason bad";
    user.at_terminal(line, "")
        .exits(130)
        .prints("a dependency of `review` 1.3.0, and no other release fits")
        .prints("cannot be undone");
    assert_ne!(releases(&user)[0]["status"], "revoked");
    user.at_terminal(line, "y").ok();
    assert_eq!(releases(&user)[0]["status"], "revoked");
}

#[test]
fn yank_names_the_dependants_and_keeps_the_newest_reason() {
    let user = User::with_pdf();
    user.skill("pdf", "2.1.0").publish();
    user.skill("review", "1.3.0").needs("pdf: ^2").publish();
    user.run("yank pdf@2.0.0 --reason first")
        .ok()
        .says("`review` 1.3.0, and another release fits");
    for flags in ["--reason second", ""] {
        user.run(&format!("yank pdf@2.0.0 {flags}")).ok();
        assert_eq!(releases(&user)[0]["reason"], "second");
    }
}

#[test]
fn a_branch_that_a_worktree_has_checked_out_is_not_moved() {
    let user = User::with_pdf();
    for folder in ["look", "deleted"] {
        let add = format!("worktree add -q ../{folder} skillpkg/index");
        user.git(user.registry(), &add);
        user.run("yank pdf@2.0.0").exits(1).says(&format!(
            "{folder} has the registry's branch `skillpkg/index` checked out"
        ));
        assert_eq!(user.git(user.outside(folder), "status --short"), "");
        if folder == "look" {
            user.git(user.outside(folder), "switch -q --detach");
        } else {
            user.delete("../deleted");
        }
        user.run("yank pdf@2.0.0").ok();
        user.run("yank pdf@2.0.0 --undo").ok();
    }
}

#[test]
fn the_hint_for_one_rewritten_registry_accepts_no_other() {
    let user = User::with_pdf();
    user.git(user.outside(""), "clone -q --bare team.git 'my copy.git'");
    user.run("registry add copy '../my copy.git'").ok();
    user.run("registry refresh").ok();
    user.tamper("pdf", |_| String::new());
    user.git(user.registry(), "push -q '../my copy.git' skillpkg/index");
    let refusal = user.fails("registry refresh copy", "index-rewritten");
    user.run(&suggested_command(&refusal, "--accept")).ok();
    user.run("registry refresh copy").ok();
    user.fails("registry refresh team", "index-rewritten");
}

#[test]
fn hints_work_for_a_registry_that_is_not_configured() {
    let user = User::new();
    let flag = "--registry '../my skills.git'";
    user.git(user.outside(""), "init -q --bare 'my skills.git'");
    let refusal = user.fails(&format!("info pdf {flag}"), "bad-registry");
    user.run(&suggested_command(&refusal, "init")).ok();
    release(&user, "bad", flag).ok();
    let refusal = user.fails(&format!("yank pdf@9.0.0 {flag}"), "not-found");
    user.run(&suggested_command(&refusal, "info"))
        .ok()
        .prints("0.1.0");
    user.run(&format!("revoke pdf@0.1.0 --reason leak {flag}"))
        .ok();
    user.run(&format!("publish source --version 5.0.0 {flag}"))
        .exits(3)
        .says("the reason was \"leak\"");
}

#[test]
fn a_release_that_turns_into_a_bundle_is_a_rewrite() {
    let user = User::with_pdf();
    user.run("registry refresh team").ok();
    user.tamper("pdf", |line| line.replacen('{', "{\"bundle\":true,", 1));
    user.run("registry refresh team")
        .exits(3)
        .says("`pdf` 2.0.0 has a different `bundle`");
}
