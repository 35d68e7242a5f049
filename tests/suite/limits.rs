//! Large inputs get the right answer or an error that names the limit, and odd places work.

use serde_json::{Value, json};

use crate::support::*;

const SKILL: &str = ".claude/skills/pdf";

#[test]
fn a_match_an_edit_and_a_merge_count_at_the_end_of_a_large_file() {
    let user = User::with_registry();
    let filler = format!("{}\n", "x".repeat(1023)).repeat(17 << 10);
    let release = |version| {
        let text = format!("{version}\n{filler}last line\n");
        user.skill("pdf", version).file("big.txt", text).publish();
    };
    release("1.0.0");
    user.run("install pdf -a claude-code").ok();
    user.run("grep 'last line'").ok().prints("big.txt:17410");
    user.replace(&format!("{SKILL}/big.txt"), "last line", "my line");
    user.run("diff").ok().prints("-last line\n+my line\n");
    release("1.1.0");
    user.run("update").ok();
    assert!(user.read(&format!("{SKILL}/big.txt")) == format!("1.1.0\n{filler}my line\n"));
}

#[test]
fn a_text_that_is_larger_than_any_release_is_named() {
    let user = pending_update();
    user.write(&format!("{SKILL}/doc.md"), "text\n".repeat(10_000));
    let path = user.path(&format!("{SKILL}/doc.md"));
    let file = std::fs::File::options().write(true).open(path).unwrap();
    file.set_len((250 << 20) + 1).unwrap();
    for (line, code) in [("grep text", 1), ("diff", 1), ("read pdf doc.md", 1)] {
        let run = user.run(line).exits(code);
        run.says("doc.md` is over the limit of 250 MiB");
    }
    user.run("update").exits(1).says("250 MiB for a merge");
}

#[cfg(unix)]
#[test]
fn diff_does_not_take_an_unreadable_file_for_deleted() {
    let user = pending_update();
    user.set_mode(&format!("{SKILL}/doc.md"), 0);
    let run = user.run_unprivileged("diff").exits(1).says("doc.md");
    run.never("removed").never("No differences");
}

#[test]
fn an_oversized_index_file_fails_only_its_skill() {
    let user = User::with_pdf();
    user.skill("huge", "1.0.0").publish();
    user.run("registry export team ../site").ok();
    let padding = "\n".repeat(16 << 20);
    user.tamper("huge", |text| text + &padding);
    let path = skillpkg_index_format::layout::index_path(&"huge".parse().unwrap());
    user.append(&format!("../site/{path}"), &padding);
    let server = Server::files(user.outside("site"));
    for registry in ["../team.git", &format!("sparse+{}", server.url)] {
        let user = user
            .on_machine(&format!("home-{}", registry.len()))
            .in_project(&format!("project-{}", registry.len()));
        user.run(&format!("registry add team {registry}")).ok();
        user.run("install huge")
            .exits(1)
            .says("the index file of `huge`")
            .says("over the limit of 16 MiB");
        user.run("install pdf").ok();
    }
}

#[test]
fn an_oversized_catalogue_is_named() {
    let (user, server) = update_from_site();
    server.inject(|request| {
        let is_catalogue = request.target.contains("catalog");
        is_catalogue.then(|| Reply::new(200, "X: y", "\n".repeat((256 << 20) + 1)))
    });
    user.run("search pdf").exits(1).says("256 MiB");
}

#[test]
fn an_oversized_discovery_index_is_named() {
    let (user, server) = update_from_site();
    let index = "../site/.well-known/agent-skills/index.json";
    user.write(index, " ".repeat((64 << 20) + 1));
    let run = user.run(&format!("install {}", server.url));
    run.exits(1).says("over the limit of 64 MiB");
}

/// Makes the index have these versions of a skill, each with these dependencies.
fn forge(user: &User, name: &str, versions: impl Iterator<Item = (String, Value)>) {
    user.skill(name, "0.0.1").publish();
    user.tamper(name, |text| {
        let mut line: Value = serde_json::from_str(&text).unwrap();
        let mut lines = String::new();
        for (version, dependencies) in versions {
            line["version"] = version.into();
            line["dependencies"] = dependencies;
            lines += &format!("{line}\n");
        }
        lines
    });
}

#[test]
fn thousands_of_versions_that_all_conflict_get_a_short_answer() {
    let user = User::with_pdf();
    let version = |number| {
        (
            format!("1.0.{number}"),
            json!({ "pdf": format!("=1.0.{number}") }),
        )
    };
    forge(&user, "many", (0..5000).map(version));
    let run = user.on_machine("other").run("install many pdf@2").exits(1);
    assert!(
        run.says("more requirements on `pdf`")
            .stderr
            .lines()
            .count()
            < 40
    );
}

#[test]
fn easy_conflicts_among_many_other_skills_stay_far_from_the_limit() {
    let user = User::with_pdf();
    user.skill("pdf", "1.0.0").at("first/pdf");
    let mut names = Vec::new();
    for number in 0..200 {
        names.push(format!("a{number}"));
    }
    for number in 0..15 {
        let (name, middle) = (format!("z{number}"), format!("m{number}"));
        let needs_new_pdf = user.skill(&middle, "1.0.0").needs("pdf: ^2");
        needs_new_pdf.at(&format!("second/{middle}"));
        let needs_middle = user.skill(&name, "2.0.0").needs(&format!("{middle}: ^1"));
        needs_middle.at(&format!("second/{name}"));
        names.push(name);
    }
    for name in &names {
        user.skill(name, "1.0.0").at(&format!("first/{name}"));
    }
    user.run("publish first").ok();
    user.run("publish second").ok();
    let line = format!("install --dry-run pdf@1 {}", names.join(" "));
    user.run(&line).ok().never("2.0.0");
}

#[test]
fn a_puzzle_of_versions_is_given_up_at_the_limit() {
    // Each of 10 pigeons needs one of 9 holes, and each hole has room for one.
    let user = User::with_registry();
    let pigeons: Vec<String> = (1..=10).map(|number| format!("pigeon{number}")).collect();
    for hole in 1..=9 {
        let version = |pigeon| (format!("{pigeon}.0.0"), json!({}));
        forge(&user, &format!("hole{hole}"), (1..=10).map(version));
    }
    for (number, pigeon) in (1..).zip(&pigeons) {
        let needs = |hole| json!({ format!("hole{hole}"): format!("={number}.0.0") });
        let version = |hole| (format!("{hole}.0.0"), needs(hole));
        forge(&user, pigeon, (1..=9).map(version));
    }
    user.on_machine("other")
        .run(&format!("install {}", pigeons.join(" ")))
        .exits(1)
        .says("gave up choosing versions at the limit of")
        .says("pigeon");
}

#[cfg(unix)]
#[test]
fn a_read_only_checkout_works_while_there_is_nothing_to_do() {
    let user = locked_project();
    user.delete(".skillpkg/lock");
    let chmod = |mode| Run::of(user.command("chmod").args(["-R", mode, "."])).ok();
    chmod("a-w");
    user.run_unprivileged("install --locked").ok();
    chmod("u+w");
    user.delete(".skillpkg/skills/pdf-1.0.0");
    chmod("a-w");
    let run = user.run_unprivileged("install --locked");
    chmod("u+w");
    run.exits(1).says("permissions");
}

#[test]
#[cfg(target_os = "linux")]
fn json_works_in_a_folder_whose_name_is_not_utf_8() {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    let mut user = User::new();
    user.project = user.project.join(OsStr::from_bytes(b"caf\xe9"));
    user.skill("pdf", "1.0.0").at("source");
    for line in [
        "install ./source",
        "list",
        "which pdf",
        "read pdf",
        "verify",
        "doctor",
        "pack source",
        "new other",
        "remove pdf",
    ] {
        user.json(line);
    }
}

#[test]
fn a_command_that_stores_nothing_works_without_a_cache() {
    let user = User::new();
    user.write("~/.cache", "");
    user.skill("pdf", "1.0.0").at("source");
    user.run("pack source").ok();
}

#[test]
fn a_first_install_that_fails_leaves_nothing() {
    let user = User::new();
    for line in ["install absent", "install ./absent", "install ./absent.zip"] {
        user.run(line).exits(1);
        assert_eq!(user.ls("."), "", "{line}");
    }
}

#[test]
fn an_oversized_index_file_hides_nothing_from_a_check_and_can_be_repaired() {
    let user = User::with_pdf();
    user.skill("huge", "1.0.0").publish();
    // A machine that has accepted nothing goes by the history alone.
    let check = |machine: &str| user.on_machine(machine).run("registry check");
    user.tamper("huge", |text| text + &"\n".repeat(16 << 20));
    user.tamper("pdf", |text| text + "{\n");
    check("first")
        .exits(1)
        .says("the index file of `huge`")
        .says("is malformed at line 2");
    user.tamper("pdf", |text| text.replace("{\n", ""));
    user.tamper("huge", |text| format!("{}\n", text.trim_end()));
    check("second").ok();

    user.tamper("pdf", |text| text + &"\n".repeat(16 << 20));
    user.tamper("pdf", |_| String::new());
    check("third")
        .exits(3)
        .says("`pdf` 2.0.0 is no longer listed");
}
