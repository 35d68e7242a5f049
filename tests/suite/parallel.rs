//! Many commands at once.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::*;

fn at_once(commands: impl IntoIterator<Item = (User, String)>) {
    let start = |(user, line): (User, String)| {
        user.skillpkg(&line)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    for child in commands.into_iter().map(start).collect::<Vec<_>>() {
        Run::from(child.wait_with_output().unwrap()).ok();
    }
}

fn with_skills() -> (User, Server) {
    let user = User::new();
    let server = Server::git(user.outside(""));
    user.run("registry init ../team.git").ok();
    user.run(&format!("registry add -g team {}/team.git", server.url))
        .ok();
    for index in 0..10 {
        user.skill(&format!("s{index}"), "1.0.0")
            .at(&format!("../skills/s{index}"));
    }
    user.run("publish ../skills").ok();
    (user, server)
}

#[test]
fn sixteen_mixed_commands_on_one_project_lose_no_entry() {
    let (user, _server) = with_skills();
    user.run("install s8 s9").ok();
    let others = [
        "remove s8",
        "remove s9",
        "update",
        "install",
        "verify",
        "list",
        "search s1",
        "registry refresh",
    ];
    at_once(
        (0..8)
            .map(|index| format!("install s{index}"))
            .chain(others.map(String::from))
            .map(|line| (user.clone(), line)),
    );
    assert_eq!(
        user.installed(),
        (0..8)
            .map(|index| format!("s{index}-1.0.0"))
            .collect::<Vec<_>>()
            .join(" ")
    );
    user.run("install --locked").ok().says("checked 8 skills");
}

#[test]
fn sixteen_projects_share_one_empty_cache() {
    let (user, _server) = with_skills();
    user.delete("~/.cache");
    user.delete("~/.local");
    let projects: Vec<User> = (0..16)
        .map(|index| user.in_project(&format!("project-{index}")))
        .collect();
    at_once(projects.iter().zip(0..).map(|(user, index)| {
        (
            user.clone(),
            format!("install s0 s{} skillpkg", 1 + index % 9),
        )
    }));
    for user in projects {
        user.run("verify").ok().says("3 of 3");
    }
}

#[test]
fn a_command_that_waits_says_so() {
    let user = User::new();
    user.run("install skillpkg").ok();
    let lock = std::fs::File::open(user.path(".skillpkg/lock")).unwrap();
    lock.lock().unwrap();
    let mut child = user
        .skillpkg("remove skillpkg")
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(
        lines
            .next()
            .unwrap()
            .unwrap()
            .contains("waiting for another skillpkg")
    );
    drop(lock);
    assert!(child.wait().unwrap().success() && user.installed().is_empty());
}
