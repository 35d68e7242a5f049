//! `skillpkg search`.

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn search_ranks_names_first_and_copes_with_a_typo_and_chinese() {
    let user = User::with_registry();
    let entry = |name, about| format!("---\nname: {name}\nversion: 1\ndescription: {about}\n---\n");
    user.skill("slides", "")
        .file(
            "SKILL.md",
            entry("slides", "Makes a deck from a spreadsheet"),
        )
        .publish();
    user.skill("charts", "1.0.0")
        .meta("tags: spreadsheet")
        .publish();
    user.skill("zhou", "")
        .file("SKILL.md", entry("zhou", "根据提交记录生成每周的周报"))
        .publish();
    let found = |words: &str| {
        let hits = user.json(&format!("search {words} --registry team"));
        hits["skills"]
            .as_array()
            .unwrap()
            .iter()
            .map(|hit| hit["name"].as_str().unwrap())
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(found("spreadsheet"), "charts slides");
    user.skill("spreadsheet", "1.0.0").publish();
    assert_eq!(found("Spreadsheet"), "spreadsheet charts slides");
    assert_eq!(found("spraedsheet"), "spreadsheet charts slides");
    assert_eq!(
        [
            found("周报"),
            found("生成周报"),
            found("deck spreadsheet"),
            found("zzzz")
        ],
        ["zhou", "zhou", "slides", ""]
    );
}

/// The browser tests give the same table to the catalogue's page.
#[test]
fn each_query_of_the_table_finds_its_skills() {
    let table: Value = serde_json::from_str(include_str!("../../search-queries.json")).unwrap();
    let user = User::with_registry();
    for skill in table["skills"].as_array().unwrap() {
        let name = skill["name"].as_str().unwrap();
        user.write(
            &format!("../table/{name}/SKILL.md"),
            format!("---\n{skill}\n---\n"),
        );
    }
    user.run("publish ../table --version 1.0.0").ok();
    for row in table["queries"].as_array().unwrap() {
        let mut command = user.skillpkg("search --registry team --json");
        let found = Run::of(command.arg(row["query"].as_str().unwrap()))
            .ok()
            .json();
        let hits = found["skills"].as_array().unwrap();
        let mut names: Vec<&Value> = hits.iter().map(|hit| &hit["name"]).collect();
        if let Some(first) = row["first"].as_array() {
            names.truncate(first.len());
        }
        assert_eq!(
            json!(names),
            *row.get("all").unwrap_or(&row["first"]),
            "{row}"
        );
    }
}

#[test]
fn a_withdrawn_skill_is_no_hit_and_gets_a_note_with_the_reason() {
    let user = User::with_pdf();
    user.skill("pdf-old", "1.0.0").publish();
    user.skill("pdf-bad", "1.0.0").publish();
    user.run("yank pdf-old@1.0.0").ok();
    user.run("revoke pdf-bad@1.0.0 --reason leaks").ok();
    user.run("registry export team ../www").ok();
    assert_eq!(user.read("../www/catalog.jsonl").lines().count(), 1);
    let server = Server::files(user.outside("www"));
    let site = format!("sparse+{}", server.url);
    for registry in ["team", &site] {
        let line = format!("search pdf --registry {registry}");
        let run = user.run(&line).ok();
        run.says("1.0.0 was revoked: leaks")
            .says("`pdf-old` has no release left");
        assert_eq!(user.json(&line)["skills"].as_array().unwrap().len(), 1);
        user.run(&format!("search --registry {registry}"))
            .ok()
            .never("pdf-bad");
    }

    // An older export has no such list, and a host may refuse what it does not have.
    let line = format!("search pdf --registry {site}");
    user.delete("../www/catalog-withdrawn.jsonl");
    assert_eq!(user.json(&line)["messages"], json!([]));
    server.inject(|request| {
        request
            .target
            .contains("withdrawn")
            .then(|| Reply::new(403, "", ""))
    });
    user.run(&line)
        .ok()
        .prints("About pdf")
        .says("withdrawn skills were not searched");
}

#[test]
fn registries_are_ranked_together() {
    let user = User::with_registry();
    user.skill("charts", "1.0.0").meta("tags: report").publish();
    user.skill("weekly-report-old", "1.0.0").publish();
    let found = user.json("search weekly report");
    let first = &found["skills"][0];
    assert_eq!(
        [&first["name"], &first["registry"]],
        ["weekly-report", "builtin"]
    );
    assert_eq!(found["skills"][1]["name"], "weekly-report-old");
    assert_eq!(found["skills"][2], Value::Null);
}

#[test]
fn output() {
    snapshot("search", |transcript| {
        let user = User::with_pdf();
        user.skill("charts", "1.0.0")
            .meta("tags: [pdf, plots]")
            .publish();
        transcript.case("by name and by tag", &user, "search pdf", 0);
        transcript.case("no match", &user, "search zzzz", 0);
        transcript.case(
            "an unknown registry",
            &user,
            "search pdf --registry nothing",
            1,
        );
    });
}

#[test]
fn a_hit_says_which_registry_install_would_take_its_name_from() {
    let user = User::with_pdf();
    user.run("registry init ../other.git").ok();
    user.run("registry add other ../other.git").ok();
    user.skill("pdf", "3.0.0")
        .meta("tags: invoices")
        .publish_with("--registry other")
        .ok();
    user.skill("bills", "1.0.0")
        .meta("tags: receipts")
        .publish_with("--registry other")
        .ok();

    let found = user.json("search invoices");
    let hit = &found["skills"][0];
    assert_eq!(
        [&hit["name"], &hit["registry"], &hit["resolves_to"]],
        ["pdf", "other", "team"]
    );
    assert!(found["messages"].to_string().contains("team"), "{found:#}");
    user.run("search invoices --root out")
        .ok()
        .says("`skillpkg install --root out pdf --registry other`");

    let found = user.json("search receipts");
    assert_eq!(found["skills"][0]["resolves_to"], "other");
    assert_eq!(found["messages"], json!([]));
    user.run("install pdf bills").ok();
    assert_eq!(user.installed(), "bills-1.0.0 pdf-2.0.0");
}

#[test]
fn a_list_that_the_limit_cuts_says_so() {
    let user = User::new();
    user.run("search --limit 2").ok().says("only the first 2");
    user.run("search --limit 3").ok().never("only the first");
}
