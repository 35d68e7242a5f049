//! The team guide's `console` blocks are what the program prints.

use crate::support::*;

fn publish_review(user: &User, version: &str, checklist: &str) {
    user.skill("review", version)
        .file("checklist.md", checklist)
        .publish();
}

fn patch_and_update(guide: &mut Guide, user: &User) {
    let first = "Run the tests.\nRead the diff.\nCheck the names.\nAsk for one approval.\n";
    publish_review(user, "1.0.0", first);
    user.run("install review -a claude-code").ok();
    user.replace(
        ".claude/skills/review/checklist.md",
        "one approval",
        "two approvals",
    );
    guide.follow_to(user, "cat patches/review.patch");

    let second = first.replace("the tests", "the tests and the linter");
    publish_review(user, "1.1.0", &second);
    guide.follow_to(user, "cat .claude/skills/review/checklist.md");

    publish_review(
        user,
        "1.2.0",
        &second.replace("one approval", "an owner's approval"),
    );
    guide.follow_to(user, "skillpkg update review");
    let settled = second.replace("one approval", "two approvals, one from an owner");
    user.write(".skillpkg/conflicts/review/patch/checklist.md", settled);
    guide.follow_to(user, "skillpkg update review --continue");
}

fn alias_and_bundle(guide: &mut Guide, user: &User) {
    user.skill("review", "0.3.0").at("../design/review");
    guide.follow_to(user, "skillpkg new frontend --template bundle");
    user.skill("css", "1.0.0").publish();
    user.skill("lint", "1.0.0").publish();
    let members = "css: \"^1\"\n      lint: \"^1\"";
    user.replace("frontend/SKILL.md", "markdown-links: \"^1\"", members);
    user.replace(
        "frontend/SKILL.md",
        "Say who should install this set of skills",
        "For web projects",
    );
    user.run("publish ./frontend").ok();
    user.delete("frontend");
    guide.follow_to(user, "skillpkg why lint");
}

fn choose_and_link(guide: &mut Guide, user: &User) {
    user.replace(
        "skillpkg.toml",
        "[\"claude-code\"]",
        "[\"claude-code\", \"codex\"]",
    );
    user.append("skillpkg.toml", "css = { agents = [\"codex\"] }\n");
    user.run("install").ok();
    user.skill("lint", "").at("../skills/lint");
    guide.follow_to(user, "skillpkg unlink lint");

    user.git(&user.project, "init -q");
    user.git(&user.project, "add skillpkg.toml skillpkg.lock patches");
    user.git(&user.project, "commit -qm skills");
    guide.follow_to(user, "git status --short");
    user.write(
        "skillpkg.toml",
        format!("gitignore = true\n{}", user.read("skillpkg.toml")),
    );
    guide.follow_to(user, "git status --short");
}

#[test]
fn the_docs_show_what_each_command_prints() {
    let mut guide = Guide::open("docs/team-guide.md");
    let user = User::new()
        .on_machine("home/you")
        .in_project("home/you/shop");
    user.run("registry init ../team.git").ok();
    user.run("registry add team ../team.git").ok();
    patch_and_update(&mut guide, &user);
    alias_and_bundle(&mut guide, &user);
    choose_and_link(&mut guide, &user);
    guide.finish();
}
