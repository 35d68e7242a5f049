//! A conflict is shown, left for the user outside the roots, and finished by `update --continue`.

use crate::support::*;

const COPY: &str = ".claude/skills/pdf/doc.md";
const MARKED: &str = ".skillpkg/conflicts/pdf/edits/doc.md";

/// The user has changed the line that 1.1.0 changes, and `update` has stopped at that.
fn stopped() -> User {
    let user = pending_update();
    user.replace(COPY, "seven", "mine");
    user.fails("update", "merge-conflict");
    user
}

fn settled() -> String {
    TEXT.replace("seven", "mine and SEVEN")
}

#[test]
fn output() {
    snapshot("conflicts", |t| {
        let user = pending_update();
        t.case("nothing to continue", &user, "update pdf --continue", 1);
        user.replace(COPY, "seven", "mine");
        t.case("a conflict", &user, "update", 1);
        t.case("not settled", &user, "update pdf --continue", 1);
        user.write(MARKED, settled());
        t.case("settled", &user, "update pdf --continue", 0);
    });
}

#[test]
fn the_old_version_stays_until_the_marked_copy_is_settled() {
    let user = pending_update();
    user.replace(COPY, "seven", "mine");
    let before = [".claude", ".lemonclaw"].map(|it| contents(user.path(it)));
    let lockfile = user.read("skillpkg.lock");
    user.fails("update --dry-run", "merge-conflict");
    assert!(!user.has(".skillpkg/conflicts"));
    user.fails("update", "merge-conflict");
    let marks = "<<<<<<< yours\nmine\n=======\nSEVEN\n>>>>>>> new release";
    assert_eq!(user.read(MARKED), TEXT.replace("seven", marks));

    user.replace(MARKED, "<<<<<<< yours\n", "");
    user.fails("update pdf --continue", "merge-conflict");
    user.write(MARKED, settled().replace('\n', "\r\n"));
    // Only `--continue` takes the user's file, and nothing else overwrites it.
    user.fails("update", "merge-conflict");
    user.run("install").ok();
    user.run("update pdf --continue --dry-run").ok();
    assert_eq!(
        [".claude", ".lemonclaw"].map(|it| contents(user.path(it))),
        before
    );
    assert_eq!(user.read("skillpkg.lock"), lockfile);

    user.skill("pdf", "1.2.0").publish();
    user.run("update --continue --offline").ok();
    assert_eq!(user.read(COPY), settled());
    assert_eq!(user.ls(".lemonclaw/skills"), "pdf-1.1.0");
    assert!(!user.has(".skillpkg/conflicts"));
    assert!(user.backed_up("six\nmine\n"));
}

#[test]
fn a_settlement_counts_only_for_the_sides_that_it_was_made_from() {
    let user = stopped();
    user.write(MARKED, settled());
    user.replace(COPY, "one", "later");
    user.run("update pdf --continue")
        .exits(1)
        .says("edits-2/doc.md");
    let both = TEXT.replace("one", "later");
    user.write(".skillpkg/conflicts/pdf/edits-2/doc.md", &both);
    user.run("update pdf --continue").ok();
    assert_eq!(user.read(COPY), both);
    assert!(user.backed_up("mine and SEVEN"));
}

#[test]
fn work_on_a_conflict_is_saved_when_the_update_goes_another_way() {
    for line in ["update --force", "remove pdf", "update"] {
        let user = stopped();
        user.write(MARKED, settled());
        user.skill("pdf", "1.2.0").file("doc.md", "other").publish();
        user.run(line).exits((line == "update").into());
        assert!(user.backed_up("mine and SEVEN"), "{line}");
        assert_eq!(user.has(MARKED), line == "update");
    }
}

#[test]
fn deletions_additions_and_binary_files_can_be_settled() {
    let user = User::with_registry();
    let release = |version: &str| {
        let skill = user.skill("pdf", version).file("changed.md", version);
        skill.file("logo", format!("\0{version}"))
    };
    release("1.0.0").file("gone.md", "old").publish();
    user.run("install pdf -a claude-code").ok();
    release("2.0.0").file("new.md", "theirs").publish();
    let copy = |file: &str| format!(".claude/skills/pdf/{file}");
    let marked = |file: &str| format!(".skillpkg/conflicts/pdf/edits/{file}");
    user.delete(&copy("changed.md"));
    for file in ["gone.md", "new.md"] {
        user.write(&copy(file), "mine");
    }
    user.write(&copy("logo"), "\0mine");
    let report = user.fails("install pdf@~2.0", "merge-conflict");
    assert_eq!(problems(&report, "merge-conflict").len(), 4);

    // Neither a file that both sides have nor the whole folder is deleted as a decision.
    user.delete(&marked(""));
    user.fails("update pdf --continue", "merge-conflict");
    user.delete(&marked("changed.md"));
    user.write(&marked("gone.md"), "kept");
    user.delete(&marked("new.md"));
    let report = user.fails("update pdf --continue", "merge-conflict");
    assert_eq!(problems(&report, "merge-conflict").len(), 2);

    user.write(&marked("new.md"), "both");
    let advice = user.read(&marked("logo"));
    user.write(&marked("logo"), advice.lines().nth(1).unwrap());
    user.fails("update pdf --continue", "merge-conflict");
    assert_eq!(user.read(&marked("logo.new")), "\x002.0.0");
    user.write(&marked("logo"), user.read(&marked("logo.yours")));
    user.run("update pdf --continue").ok();
    let files = ["gone.md", "new.md", "logo"].map(|file| user.read(&copy(file)));
    assert_eq!(files, ["kept", "both", "\0mine"]);
    assert!(!user.has(&copy("changed.md")));
    assert!(user.read("skillpkg.toml").contains(r#"pdf = "~2.0""#));
}

#[test]
fn a_conflict_with_a_teammates_update_is_settled_in_the_same_way() {
    let user = pending_update();
    let teammate = user.teammate();
    teammate.run("install").ok();
    teammate.replace(COPY, "seven", "mine");
    user.run("update").ok();
    teammate.pull(&user);
    teammate
        .run("install")
        .exits(1)
        .says("update pdf --continue");
    teammate.write(MARKED, settled());
    teammate.run("update pdf --continue").ok();
    assert_eq!(teammate.read(COPY), settled());
    assert_eq!(teammate.read("skillpkg.lock"), user.read("skillpkg.lock"));
}

#[test]
fn an_update_is_not_continued_once_the_lockfile_has_moved_on() {
    let user = stopped();
    user.write(MARKED, settled());
    let teammate = user.teammate();
    user.skill("pdf", "1.2.0").file("doc.md", TEXT).publish();
    teammate.run("update").ok();
    user.pull(&teammate);
    user.fails("update pdf --continue", "conflict");
    user.run("install").ok();
    assert!(user.backed_up("mine and SEVEN"));
}

#[test]
fn an_update_is_not_continued_past_a_range_that_was_set_since() {
    let user = stopped();
    user.write(MARKED, settled());
    user.replace("skillpkg.toml", "^1.0.0", "1.0.0");
    user.fails("update pdf --continue", "conflict");
    user.replace("skillpkg.toml", "1.0.0", "^1");
    user.fails("update pdf", "merge-conflict");
    user.run("update pdf --continue").ok();
    assert_eq!(user.read(COPY), settled());
}

#[test]
fn a_half_settled_copy_is_saved_if_a_revocation_ends_the_conflict() {
    let user = stopped();
    user.append(MARKED, "half done");
    user.run("revoke pdf@1.0.0 --reason bad").ok();
    user.run("update pdf --continue").ok();
    assert!(user.backed_up("half done"));
}
