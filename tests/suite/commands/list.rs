//! `skillpkg list`.

use crate::support::*;

#[test]
fn list_shows_the_winner_and_what_it_shadows_hand_made_skills_included() {
    let user = User::with_pdf();
    user.skill("pdf", "1.9.0").at("~/.claude/skills/old");
    user.skill("pdf", "2.0.0").at("~/.agents/skills/pdf");
    user.run("install pdf")
        .ok()
        .says(".skillpkg/skills/pdf-2.0.0 (2.0.0) shadows ~/.claude/skills/old (1.9.0)")
        .never(".agents");
    let list = user.json("list");
    let (skill, shadows) = (&list["skills"][0], &list["skills"][0]["shadows"]);
    assert_eq!(
        (&skill["name"], &skill["version"], &skill["managed"]),
        (&"pdf".into(), &"2.0.0".into(), &true.into())
    );
    assert_eq!(
        (
            &shadows[0]["version"],
            &shadows[0]["identical"],
            &shadows[1]["identical"]
        ),
        (&"1.9.0".into(), &false.into(), &true.into())
    );
    assert!(
        list["roots"]
            .as_array()
            .unwrap()
            .iter()
            .any(|root| root["exists"] == false)
    );
    let which = user.run("which pdf").ok().says("shadows");
    assert_eq!(
        as_on_unix(which.stdout.trim()),
        user.path(".skillpkg/skills/pdf-2.0.0").to_str().unwrap()
    );
}

#[test]
fn a_second_agents_copy_is_identical_until_it_is_edited() {
    let user = User::with_pdf();
    user.run("install pdf -a claude-code,codex").ok();
    user.run("install").ok();
    let is_identical = || user.json("list")["skills"][0]["shadows"][0]["identical"].clone();
    assert_eq!(is_identical(), true);
    user.replace(".claude/skills/pdf/SKILL.md", "2.0.0", "2.0.1");
    assert_eq!(is_identical(), false);
    user.replace(".agents/skills/pdf/SKILL.md", "2.0.0", "2.0.1");
    assert_eq!(is_identical(), true);
}

#[test]
fn what_is_broken_in_a_root_is_a_note() {
    let user = User::new();
    user.write(".claude/skills/binary/SKILL.md", [0, 1, 2, 255]);
    user.write(
        ".claude/skills/huge/SKILL.md",
        format!("---\nname: huge\nx: {}\n---\n", "[".repeat(3_000_000)),
    );
    user.write(".agents/skills", "a file");
    let list = user.run("list").ok().prints("binary, not text");
    list.prints("it cannot be read").says("2 skills");
    #[cfg(unix)]
    {
        user.write(".claude/skills/pipe/x", "");
        Run::of(user.command("mkfifo").arg(".claude/skills/pipe/SKILL.md")).ok();
        user.link(".claude/skills/loop", "loop");
        user.link(".claude/skills/dead", "nowhere");
        let list = user.run("list").ok().prints("not a regular file");
        list.prints("`loop` cannot be read")
            .prints("`dead` is a dead link")
            .says("3 skills");
    }
    user.run("grep x").ok();
}

#[test]
fn output() {
    snapshot("list", |transcript| {
        let user = shadowed_project();
        transcript.case(
            "nothing installed",
            &user.on_machine("new").in_project("empty"),
            "list",
            0,
        );
        user.write(".claude/skills/binary/SKILL.md", [0, 1, 2, 255]);
        #[cfg(unix)]
        {
            user.link(".claude/skills/dead", "nowhere");
            transcript.case("shadows and notes", &user, "list", 0);
            transcript.case("as an agent sees it", &user, "list --agent claude-code", 0);
        }
        #[cfg(windows)]
        transcript.leave_out(&["shadows and notes", "as an agent sees it"]);
        transcript.case("an unknown agent", &user, "list --agent claude", 2);
    });
}
