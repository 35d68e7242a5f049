use crate::support::*;

#[test]
fn edits_are_not_blamed_when_their_release_is_not_available() {
    let user = User::new();
    user.skill("own", "1.0.0").at("../own");
    user.run("install ../own -a claude-code").ok();
    user.write(".claude/skills/own/mine.md", "mine");
    let teammate = user.teammate();
    user.skill("own", "1.1.0").at("../own");
    teammate.run("update").ok();
    user.pull(&teammate);
    user.run("cache clean").ok();
    user.run("patch own")
        .exits(1)
        .says("was installed from is not available");
}

#[test]
fn output() {
    snapshot("patch", |t| {
        let user = pending_update();
        t.case("no edits", &user, "patch pdf", 1);
        t.case("no patch", &user, "patch pdf --remove", 1);
        user.replace(".claude/skills/pdf/doc.md", "one", "ours");
        user.write(".lemonclaw/skills/pdf-1.0.0/notes.md", "mine\n");
        t.case("copies that differ", &user, "patch pdf", 1);
        t.case("a dry run", &user, "patch .claude/skills/pdf --dry-run", 0);
        t.case("saved", &user, "patch .claude/skills/pdf", 0);
        t.case("carried forward", &user, "update", 0);
        let patch = user.read("patches/pdf.patch");
        user.replace("patches/pdf.patch", "@@ -1", "@ -1");
        t.case("damaged", &user, "install", 1);
        user.write("patches/pdf.patch", patch.replace("two", "other"));
        t.case("does not apply", &user, "install", 1);
        t.case("not as locked", &user, "install --locked", 1);
        user.write("patches/pdf.patch", patch);
        let text = TEXT.replace("one", "theirs");
        user.skill("pdf", "1.2.0").file("doc.md", text).publish();
        t.case("a conflict", &user, "update", 1);
        t.case("removed", &user, "patch pdf --remove", 0);
    });
}
