//! `skillpkg search`.

use serde_json::json;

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

    let found = user.json("search receipts");
    assert_eq!(found["skills"][0]["resolves_to"], "other");
    assert_eq!(found["messages"], json!([]));
    user.run("install pdf bills").ok();
    assert_eq!(user.installed(), "bills-1.0.0 pdf-2.0.0");
}
