//! The one rule for finding and choosing the skills of a source.

use crate::support::*;

fn published(user: &User, line: &str) -> Vec<String> {
    user.run("registry init ../team.git").ok();
    let report = user.json(&format!(
        "publish {line} --bump patch --registry ../team.git"
    ));
    let releases = report["releases"].as_array().unwrap().iter();
    releases
        .map(|it| it["name"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn a_skill_at_the_top_hides_no_other() {
    let (user, _hub) = User::with_hub();
    user.upstream(&[
        ("top", ""),
        ("a", "skills/a"),
        ("b", "b"),
        ("part", "references/part"),
    ]);
    assert_eq!(
        user.listed("o/r"),
        ["skills/a", "b", "https://github.com/o/r"]
    );
    user.run("add o/r").exits(2).says("a, b, top");
    user.run("add o/r -s a,part").ok();
    user.run("add o/r/SKILL.md").ok().says("+ top");
    user.append(
        "skillpkg.toml",
        "b = { git = \"https://github.com/o/r\" }\n",
    );
    user.run("install").ok();
    assert_eq!(user.from("b"), "b");
    user.teammate().run("install --locked").ok();
    assert_eq!(published(&user, "o/r"), ["a", "b", "top"]);
}

#[test]
fn a_skills_own_folder_means_that_skill_with_all_that_is_inside() {
    let (user, _hub) = User::with_hub();
    user.upstream(&[("a", "a"), ("part", "a/part"), ("inner", "a/skills/inner")]);
    for source in ["o/r/a", "../o/r/a"] {
        user.run(&format!("add {source}"))
            .ok()
            .says("holds other skills: inner");
        user.run("read a part/from").ok();
        user.run("which inner").exits(1);
    }
}

#[test]
fn a_whole_application_is_installed_with_a_warning_and_only_if_named_beside_real_skills() {
    let (user, _hub) = User::with_hub();
    (0..400).for_each(|n| user.write(&format!("../o/r/src/{n}.js"), "x".repeat(1000)));
    user.upstream(&[("app", "")]);
    user.run("add o/r")
        .ok()
        .says("warning: `app` has 402 files and 0.4 MB");
    user.upstream(&[("a", "skills/a")]);
    let other = user.in_project("other");
    other
        .run("add o/r -s '*'")
        .ok()
        .says("the whole repository")
        .never("+ app");
    other.run("add o/r --list").ok().prints("app");
    other.run("add o/r -s app").ok().says("+ app");
}

#[test]
fn samples_fixtures_and_translations_rank_last_for_every_command() {
    let (user, _hub) = User::with_hub();
    user.upstream(&[
        ("a", "examples/a"),
        ("a", "docs/zh-CN/skills/a"),
        ("a", "skills/a"),
        ("b", "tests/fixtures/b"),
        ("b", ".claude/skills/b"),
        ("demo", "examples/demo"),
    ]);
    assert_eq!(
        user.listed("o/r"),
        ["skills/a", ".claude/skills/b", "examples/demo"]
    );
    user.run("add o/r -s '*'")
        .ok()
        .says("`examples/demo` (a sample)");
    assert_eq!(
        [user.from("a"), user.from("b")],
        ["skills/a", ".claude/skills/b"]
    );
    user.run("add o/r -s demo").ok();
    for source in ["o/r", "../o/r"] {
        user.run(&format!("check {source}"))
            .ok()
            .says("Checked 2 skills");
        assert_eq!(published(&user, &format!("{source} -s a")), ["a"]);
        assert_eq!(
            user.json("info a --registry ../team.git")["origin"]["path"],
            "skills/a"
        );
    }
}

#[test]
fn one_agent_gets_its_own_build_and_several_get_the_marketplaces() {
    let (user, _hub) = User::with_hub();
    let marketplace =
        r#"{"plugins":[{"source":"./plugin"},{"source":{"source":"github","repo":"x/y"}}]}"#;
    user.write("../o/r/.claude-plugin/marketplace.json", marketplace);
    let folders = [".agents", ".claude", ".cursor", "plugin"].map(|it| format!("{it}/skills/a"));
    user.upstream(&folders.each_ref().map(|folder| ("a", folder.as_str())));
    for (agents, folder) in ["codex", "claude-code", "cursor", "claude-code,codex"]
        .iter()
        .zip(&folders)
    {
        let project = user.in_project(agents);
        project
            .run(&format!("add o/r -a {agents}"))
            .ok()
            .says("3 other copies")
            .says("x/y");
        assert_eq!(project.from("a"), *folder);
    }
    let project = user.in_project("cursor");
    project.run("add o/r -a codex").ok();
    assert_eq!(project.from("a"), ".cursor/skills/a");

    user.write("../o/r/.claude-plugin/marketplace.json", "{");
    user.upstream(&[]);
    user.run("add o/r --list")
        .ok()
        .says("marketplace.json was not used");
}

#[test]
fn what_is_empty_internal_or_stray_is_left_out_unless_named_and_hides_nothing() {
    let (user, _hub) = User::with_hub();
    user.write("../o/r/skill.py", "class Skill: pass\n");
    user.write(
        "../o/r/docs/skill.md",
        "---\ntitle: Skills\ndescription: A page.\n---\n",
    );
    user.write("../o/r/blank/SKILL.md", "\n");
    user.skill("secret", "")
        .meta("internal: true")
        .at("../o/r/skills/secret");
    user.upstream(&[("a", "docs/a")]);
    assert_eq!(user.listed("o/r"), ["docs/a"]);
    user.run("add o/r --list")
        .ok()
        .says("1 internal skill, 1 empty skill, 2 stray");
    user.run("add o/r --list -v")
        .ok()
        .prints("skills/secret, internal");
    user.run("add o/r").ok().says("Installed 1 skill");
    user.run("add o/r -s secret,blank")
        .ok()
        .says("Installed 2 skills");
    user.run("add o/r/skills")
        .exits(1)
        .says("has only `skills/secret` (internal)");
}

#[test]
fn two_skills_of_one_name_are_both_listed_and_each_can_be_chosen() {
    let (user, _hub) = User::with_hub();
    for folder in ["c++", "c#"] {
        user.write(&format!("../o/r/{folder}/SKILL.md"), folder);
        user.write(&format!("../o/r/{folder}/from"), folder);
    }
    let copies: Vec<String> = (0..30).map(|n| format!(".agent{n}/skills/brief")).collect();
    user.upstream(&Vec::from_iter(
        copies.iter().map(|it| ("brief", it.as_str())),
    ));
    user.upstream(&[
        ("brief", "sales/skills/brief"),
        ("brief", "legal/skills/brief"),
    ]);
    assert_eq!(
        user.listed("o/r"),
        ["legal/skills/brief", "sales/skills/brief", "c#", "c++"]
    );
    user.run("add o/r --list")
        .ok()
        .prints("(sales/skills/brief)")
        .says("30 other copies");
    let run = user
        .run("add o/r -s brief")
        .ok()
        .says("not from sales/skills/brief");
    assert!(run.stderr.lines().count() < 8, "{}", run.stderr);
    for (typed, name, folder) in [
        ("o/r -s sales/skills/brief", "brief", "sales/skills/brief"),
        ("o/r -s c++", "c", "c++"),
        ("o/r/c#", "c", "c#"),
    ] {
        user.run(&format!("add {typed}")).ok();
        assert_eq!(user.from(name), folder);
    }
    user.run("check ../o/r")
        .exits(1)
        .prints("has the name `brief` too");
}

#[test]
fn an_unusable_skill_or_a_lost_source_does_not_block_the_others() {
    let (user, _hub) = User::with_hub();
    user.write("../o/r/skills/binary/SKILL.md", b"\0\0");
    user.write("../o/r/skills/周报/SKILL.md", "text");
    user.skill("needy", "")
        .needs("binary: '*'")
        .at("../o/r/skills/needy");
    user.skill("lonely", "")
        .needs("nowhere: '*'")
        .at("../o/r/skills/lonely");
    user.upstream(&[("a", "skills/a"), ("b", "skills/b")]);
    let report = user.run("add o/r -s '*' --json").exits(1).json();
    assert_eq!(
        report["problems"].as_array().unwrap().len(),
        4,
        "{report:#}"
    );
    assert_eq!(report["locked"], 2);

    let other = user.in_project("other");
    other.run("add o/r -s binary").exits(1);
    other.run("add o/r -s a,typo").exits(1);
    assert_eq!(other.ls(""), "");
    other
        .run("add o/gone o/r/skills/a")
        .exits(1)
        .says("+ a")
        .says("o/gone");
}

#[test]
fn a_submodule_is_named_with_a_command_that_takes_its_skills() {
    let (user, _hub) = User::with_hub();
    user.skill("inner", "1.0.0").at("../o/sub/inner");
    let recorded = user.commit(user.outside("o/sub"));
    user.skill("inner", "2.0.0").at("../o/sub/inner");
    user.commit(user.outside("o/sub"));
    user.write(
        "../o/r/.gitmodules",
        "[submodule \"s\"]\npath = skills/sub\nurl = ../sub\n",
    );
    user.upstream(&[("a", "skills/a")]);
    let repository = user.outside("o/r");
    user.git(
        &repository,
        &format!("update-index --add --cacheinfo 160000,{recorded},skills/sub"),
    );
    user.git(&repository, "commit -qm submodule");
    user.run("add o/r -s a").ok().never("submodule");
    user.run("add o/r --list")
        .ok()
        .says("`skills/sub` is a submodule");
    user.run("add o/r/skills/sub/inner")
        .exits(1)
        .says("is a submodule");
    let failure = user.fails("add o/r -s inner", "not-found");
    user.run(&suggested_command(&failure, "o/sub"))
        .ok()
        .says("inner 1.0.0");
}

#[test]
fn what_a_skill_refers_to_outside_its_folder_is_named() {
    let (user, _hub) = User::with_hub();
    user.write("../o/r/references/x.md", "");
    user.upstream(&[("a", "skills/a"), ("bee", "skills/b")]);
    let text = "[x](../../references/x.md), `../b/SKILL.md` and [gone](../c/SKILL.md)";
    user.append("../o/r/skills/a/SKILL.md", text);
    user.upstream(&[]);
    for (project, source) in [("git", "o/r -s a"), ("folder", "../o/r/skills/a")] {
        let user = user.in_project(project);
        let report = user.json(&format!("add {source} -a codex"));
        let said = report["messages"].to_string();
        assert!(
            said.contains("not installed: ../../references/x.md, ../c/SKILL.md"),
            "{said}"
        );
        user.run(&suggested_command(&report, "skills/b"))
            .ok()
            .says("+ bee");
    }
}

#[test]
fn clawhubs_ignore_file_counts_for_a_release_and_leaves_pins_as_they_were() {
    let (user, _hub) = User::with_hub();
    user.write("../o/r/.clawhubignore", "\u{feff}reports/\r\n");
    user.write("../o/r/reports/private.md", "private");
    user.upstream(&[("a", "")]);
    for source in ["o/r", "../o/r"] {
        let report = user.json(&format!("pack {source} --version 1.0.0 --dry-run"));
        assert!(
            report["archives"][0]["left_out"]
                .to_string()
                .contains("reports/"),
            "{report:#}"
        );
    }
    user.run("add o/r").ok();
    user.run("read a reports/private.md").ok();
}

#[test]
fn the_output_for_a_hundred_skills_fits_on_a_screen_and_json_has_it_all() {
    let (user, _hub) = User::with_hub();
    for n in 0..100 {
        user.write(
            &format!("../o/r/skills/s{n}/SKILL.md"),
            "No frontmatter, and a [link](../../x.md).",
        );
    }
    user.upstream(&[]);
    user.run("registry init ../team.git").ok();
    for line in [
        "add o/r -s '*'",
        "publish o/r --bump patch --registry ../team.git",
    ] {
        let run = user
            .run(line)
            .ok()
            .says("and 92 more")
            .says("more of that kind");
        assert!(run.stderr.lines().count() < 20, "{}", run.stderr);
    }
    assert_eq!(
        warnings(&user.in_project("json").json("add o/r -s '*'")).len(),
        100
    );
    user.in_project("verbose")
        .run("add o/r -s '*' -v")
        .ok()
        .says(" + s99")
        .never("more of that kind");
}

#[test]
fn a_fixture_is_not_taken_for_a_dependency() {
    let user = User::with_pdf();
    user.skill("a", "1.0.0")
        .needs("pdf: '*'")
        .at("../o/r/skills/a");
    user.skill("pdf", "9.0.0").at("../o/r/tests/fixtures/pdf");
    user.run("add ../o/r -s a").ok();
    assert_eq!(user.installed(), "a-1.0.0 pdf-2.0.0");
}

#[test]
fn an_application_does_not_hide_its_own_skill_of_the_same_name() {
    let (user, _hub) = User::with_hub();
    for number in 0..400 {
        user.write(&format!("../o/r/src/{number}.js"), "");
    }
    user.upstream(&[("tool", ""), ("tool", ".claude/skills/tool")]);
    user.run("add o/r -s tool").ok();
    assert_eq!(user.from("tool"), ".claude/skills/tool");
}

#[test]
fn check_takes_the_skill_that_is_named() {
    let user = User::new();
    user.upstream(&[("a", "skills/a"), ("sample", "examples/sample")]);
    let report = user.json("check ../o/r -s sample");
    let skills = report["skills"].as_array().unwrap();
    assert_eq!((skills.len(), &skills[0]["name"]), (1, &"sample".into()));
}

#[test]
fn a_repository_of_archives_names_them() {
    let (user, _hub) = User::with_hub();
    user.write("../o/r/dist/a.skill", zip_of(&[("SKILL.md", "text")]));
    user.upstream(&[]);
    user.run("add o/r")
        .exits(1)
        .says("there is no skill")
        .says("dist/a.skill");
}

#[cfg(unix)]
#[test]
fn a_link_to_the_entry_file_is_no_build_for_an_agent() {
    let (user, _hub) = User::with_hub();
    user.link(
        "../o/r/.gemini/skills/a/SKILL.md",
        "../../../team/skills/a/SKILL.md",
    );
    user.upstream(&[("a", "team/skills/a")]);
    for (project, source) in [("git", "o/r"), ("folder", "../o/r")] {
        let user = user.in_project(project);
        user.run(&format!("add {source} -s a -a gemini-cli")).ok();
        assert_eq!(user.from("a"), "team/skills/a");
    }
}

#[test]
fn neither_of_two_namesakes_stands_for_the_other() {
    let (user, _hub) = User::with_hub();
    user.upstream(&[("a", "legal/a"), ("a", "sales/a"), ("b", "b")]);
    user.run("add o/r -s legal/a,sales/a")
        .exits(2)
        .says("only one can be installed as `a`: legal/a, sales/a");
    user.run("add o/r -s sales/a").ok();
    assert!(user.json("info o/r -s legal/a")["locked"].is_null());
    assert!(user.json("info o/r -s sales/a")["locked"].is_string());

    user.run("registry init ../team.git").ok();
    user.run("publish ../o/r --bump patch --keep-going --registry ../team.git")
        .exits(1)
        .says("Published 1 release")
        .says("+ b");
}

#[test]
fn a_hundred_skills_without_versions_are_refused_in_a_few_lines() {
    let user = User::with_registry();
    for number in 0..100 {
        user.skill(&format!("s{number}"), "")
            .at(&format!("all/s{number}"));
    }
    for flags in ["", "--keep-going"] {
        let run = user
            .run(&format!("publish all {flags}"))
            .exits(1)
            .says("98 more with the same fix")
            .says("--bump");
        assert!(run.stderr.lines().count() < 10, "{}", run.stderr);
    }
    let run = user.run("publish all --verbose").exits(1);
    assert_eq!(run.stderr.matches("it has no version").count(), 100);
}

#[test]
fn a_skill_whose_dependency_is_unusable_brings_in_none_of_its_others() {
    let user = User::new();
    user.write("../s/a_b/SKILL.md", b"\0\0");
    user.skill("x", "1.0.0")
        .needs("a-b: '*', good: '*'")
        .at("../s/x");
    user.skill("y", "1.0.0").needs("needed: '*'").at("../s/y");
    for name in ["good", "needed"] {
        user.skill(name, "1.0.0").at(&format!("../s/{name}"));
    }
    user.run("add ../s -s x,y")
        .exits(1)
        .says("`x` needs `a-b`, which cannot be installed")
        .never(".skillignore");
    assert_eq!(user.installed(), "needed-1.0.0 y-1.0.0");
}
