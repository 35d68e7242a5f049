//! Looking at a skill before installing it.

use crate::support::*;

#[test]
fn info_and_read_take_any_source_and_install_nothing() {
    let (user, _hub) = User::with_hub();
    user.write("../o/r/skills/a/.env", "KEY=1");
    let commit = user.upstream(&[("a", "skills/a"), ("b", "skills/b")]);
    user.run("info o/r").ok().prints("b  About b.");
    user.run("info o/r@a")
        .ok()
        .prints("About a.")
        .prints(&commit)
        .prints("SKILL.md, from");
    assert_eq!(user.json("info ../o/r -s b")["files"][1]["path"], "from");
    user.run("read o/r -s a").ok().prints("This is a");
    user.run("read ../o/r/skills/b ./from")
        .ok()
        .prints("skills/b");
    user.run("read https://github.com/o/r/blob/main/skills/b/from")
        .ok()
        .prints("skills/b")
        .never("This is b");
    user.run("read o/r").exits(2).says("a, b");
    user.run("read o/r@a ../b/from")
        .exits(1)
        .says("outside the skill");
    user.run("read o/r@a .env")
        .exits(1)
        .says("it has SKILL.md, from");
    user.run("info pdf -s a").exits(2);
    user.run("info o/r --registry team").exits(2);
    assert_eq!(user.ls(""), "");

    user.run("add o/r@a").ok();
    assert_eq!(user.json("info a")["commit"], commit);
}

#[test]
fn read_takes_a_release_and_says_when_it_is_not_the_installed_copy() {
    let user = User::with_pdf();
    user.skill("pdf", "2.1.0").publish();
    user.run("read pdf")
        .ok()
        .prints("pdf 2.1.0")
        .says("not an installed copy");
    user.run("read pdf -a codex").exits(1);
    user.run("read pdf@3").exits(1).says("no version of `pdf`");
    assert_eq!(user.installed(), "");
    user.run("add pdf@2.0.0").ok();
    user.run("read pdf").ok().prints("pdf 2.0.0").never("note");
    user.run("revoke pdf@2.1.0 --reason bad").ok();
    user.run("read pdf@2.1.0")
        .ok()
        .prints("pdf 2.1.0")
        .says("revoked");
}

#[cfg(unix)]
#[test]
fn the_picker_shows_descriptions_and_filters_as_you_type() {
    let (user, _hub) = User::with_hub();
    user.upstream(&[("alpha", "alpha"), ("beta", "beta"), ("gamma", "gamma")]);
    user.at_terminal("add o/r", "GAM")
        .ok()
        .prints("[ ] beta   About beta.")
        .prints("1 of 3");
    assert_eq!(user.json("list")["skills"][0]["name"], "gamma");
    user.at_terminal("add o/r", "alp \x7f\x7f\x7f\t ")
        .ok()
        .prints("Installed 2 skills");
    user.at_terminal("add o/r", "nothing")
        .exits(2)
        .prints("no skill was chosen");
}
