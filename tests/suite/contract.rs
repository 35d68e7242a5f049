//! The released command line keeps working. Its JSON and exit codes are checked with the
//! snapshots, by `support/contract.rs`.

use crate::support::*;

fn released() -> toml::Table {
    let file = checkout().join("tests/fixtures/format-1/commands.toml");
    std::fs::read_to_string(file).unwrap().parse().unwrap()
}

fn strings(list: Option<&toml::Value>) -> Vec<&str> {
    let Some(list) = list else { return Vec::new() };
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item.as_str().unwrap())
        .collect()
}

/// `flag` is written like `-a, --agent=x`. Arguments are read in order, so `--help` is reached
/// only if the flag before it is accepted.
fn assert_accepted(user: &User, command: &str, flag: &str) {
    let (names, value) = flag.split_once('=').unwrap_or((flag, ""));
    let quoted = if value.is_empty() {
        String::new()
    } else {
        format!("'{value}'")
    };
    for name in names.split(", ") {
        let help = user.run(&format!("{command} {name} {quoted} --help")).ok();
        if names.contains(',') {
            help.prints(names);
        }
    }
    // A switch has not come to need a value, nor an option ceased to take one.
    let long = names.rsplit(' ').next().unwrap();
    if value.is_empty() {
        user.run(&format!("{command} {long}=x --help")).exits(2);
    } else {
        user.run(&format!("{command} '{long}={value}' --help")).ok();
    }
}

#[test]
fn every_released_command_keeps_its_aliases_and_flags() {
    let (user, released) = (User::new(), released());
    for (command, entry) in released["commands"].as_table().unwrap() {
        println!("{command}");
        let help = user.run(&format!("{command} --help")).ok();
        user.run(&format!("{command} --no-such-flag --help"))
            .exits(2);
        let parent = command.rsplit_once(' ').map_or("", |(parent, _)| parent);
        for alias in strings(entry.get("aliases")) {
            assert_eq!(
                user.run(&format!("{parent} {alias} --help")).ok().stdout,
                help.stdout
            );
        }
        for flag in strings(entry.get("flags")) {
            assert_accepted(&user, command, flag);
        }
    }
}

#[test]
fn every_released_global_flag_goes_before_or_after_any_command() {
    let (user, released) = (User::new(), released());
    let (mut short, mut long) = (String::new(), String::new());
    for flag in strings(released.get("global")) {
        assert_accepted(&user, "", flag);
        let (first, last) = flag.split_once(", ").unwrap_or((flag, flag));
        short += &format!(" {first}");
        long += &format!(" {last}");
    }
    for command in released["commands"].as_table().unwrap().keys() {
        for flags in [&short, &long] {
            user.run(&format!("{command} {flags}"))
                .ok()
                .prints(&format!("skillpkg {command}"));
        }
    }
}

#[test]
fn help_and_version_answer() {
    let user = User::new();
    for line in ["-V", "--version"] {
        assert!(user.run(line).ok().stdout.starts_with("skillpkg "));
    }
    for line in ["help install", "registry help add", "cache help prune"] {
        user.run(line).ok().prints("Usage: skillpkg");
    }
}

#[test]
fn no_scenario_with_a_record_has_left_the_suite() {
    let sources = contents(checkout().join("tests/suite"))
        .into_values()
        .flatten()
        .collect();
    let sources = String::from_utf8(sources).unwrap();
    let records = contents(checkout().join("tests/fixtures/format-1/contract"));
    assert!(!records.is_empty());
    for file in records.keys() {
        let scenario = file.strip_suffix(".txt").unwrap();
        assert!(
            sources.contains(&format!("snapshot({scenario:?}")),
            "nothing plays {scenario}"
        );
    }
}
