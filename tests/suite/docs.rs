//! The docs say what the program does. `UPDATE_DOCS=1` rewrites the parts that are made from it.

use std::fmt::Write;

use crate::support::*;

const MARK: &str = "<!-- The rest of this page is made from the program, by the tests. -->\n";

fn keep_in_step(page: &str, generated: &str) {
    let path = checkout().join(page);
    let old = std::fs::read_to_string(&path).unwrap();
    let new = format!("{}{MARK}{generated}", old.split(MARK).next().unwrap());
    if std::env::var_os("UPDATE_DOCS").is_some() {
        write(path, new);
    } else {
        assert!(
            old == new,
            "{page} is out of date: run `UPDATE_DOCS=1 cargo test --workspace docs`"
        );
    }
}

fn describe(user: &User, command: &str, page: &mut String) {
    let help = user.run(&format!("{command} --help")).ok().stdout.clone();
    let sections = help
        .trim()
        .split("\n\n")
        .filter(|section| command.is_empty() || !section.starts_with("Global options:"));
    let text = sections.collect::<Vec<_>>().join("\n\n");
    let lines: Vec<&str> = text.lines().map(str::trim_end).collect();
    write!(
        page,
        "\n## skillpkg{command}\n\n```text\n{}\n```\n",
        lines.join("\n")
    )
    .unwrap();
    let listed = help
        .split("\n\n")
        .filter_map(|section| section.strip_prefix("Commands:"))
        .flat_map(str::lines);
    for name in listed
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name))
    {
        describe(user, &format!("{command} {name}"), page);
    }
}

#[test]
fn the_command_reference_is_the_help() {
    let mut page = String::new();
    describe(&User::new(), "", &mut page);
    keep_in_step("docs/commands.md", &page);
}

#[test]
fn the_agent_table_is_the_data() {
    let mut page = "\n| agent | project root | user root | reads, highest first | layout | identity | two of a name | checked |\n".to_owned();
    page += "|---|---|---|---|---|---|---|---|\n";
    let cell = |value: &serde_json::Value| {
        value
            .as_str()
            .map_or("none".to_owned(), |text| format!("`{text}`"))
    };
    for agent in User::new().json("agents")["agents"].as_array().unwrap() {
        let [id, project, user] = ["id", "project", "user"].map(|key| cell(&agent[key]));
        let [layout, identity, rule] =
            ["layout", "identity", "duplicates"].map(|key| agent[key].as_str().unwrap());
        let roots: Vec<String> = agent["roots"]
            .as_array()
            .unwrap()
            .iter()
            .map(cell)
            .collect();
        let identity = if rule == "unknown" { rule } else { identity };
        let checked = if agent["checked"] == true {
            "yes"
        } else {
            "no"
        };
        writeln!(
            page,
            "| {id} | {project} | {user} | {} | {layout} | {identity} | {rule} | {checked} |",
            roots.join(", ")
        )
        .unwrap();
    }
    keep_in_step("docs/agents.md", &page);
}

#[test]
fn the_readmes_commands_work_as_shown() {
    let (user, _server) = User::with_tools(&["uv"]);
    user.delete("skillpkg.toml");
    // The real package needs a network, so the index offers one with the function that is used.
    user.wheel_of(
        "tabulate",
        "0.9.0",
        "def tabulate(rows, **options):\n    return rows\n",
    );
    user.write("notes.txt", "one\n");
    user.commit(&user.project);
    let readme = std::fs::read_to_string(checkout().join("README.md")).unwrap();
    let lines = readme.lines().filter_map(|line| {
        line.strip_prefix("skillpkg ")
            .or(line.strip_prefix("cargo run --release -- "))
    });
    let printed: Vec<String> = lines
        .map(|line| {
            user.run(line.split(" #").next().unwrap())
                .ok()
                .stdout
                .clone()
        })
        .collect();
    assert!(
        printed.len() > 8
            && printed
                .iter()
                .any(|text| text.contains("1 commit by 1 author, touching"))
    );
}

/// Some of them run only on Linux.
#[cfg(target_os = "linux")]
#[test]
fn each_security_promise_names_tests_that_exist() {
    let page = std::fs::read_to_string(checkout().join("docs/security.md")).unwrap();
    let rows = |heading: &str| {
        let section = page.split("\n## ").find(|it| it.starts_with(heading));
        let lines = section.unwrap().lines().skip_while(|it| *it != "|---|---|");
        let cells = lines.filter_map(|line| line.strip_prefix("| ")?.split_once(" | "));
        cells.collect::<Vec<_>>()
    };
    let suite = std::process::Command::new(std::env::current_exe().unwrap())
        .arg("--list")
        .output();
    let suite = String::from_utf8(suite.unwrap().stdout).unwrap();
    let (promises, tests) = (rows("What is promised"), rows("The tests"));
    assert!(!promises.is_empty());
    for (promise, _) in promises {
        assert!(tests.iter().any(|row| row.0 == promise), "{promise}");
    }
    for (_, names) in tests {
        for name in names.split('`').skip(1).step_by(2) {
            assert!(suite.contains(&format!("{name}: test")), "{name}");
        }
    }
}
