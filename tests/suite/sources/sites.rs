//! Sites with well-known discovery, as its specification describes them.

use serde_json::{Value, json};
use skillpkg_index_format::Digest;

use crate::support::*;

const SCHEMA: &str = "https://schemas.agentskills.io/discovery/0.2.0/schema.json";
const FOLDER: &str = "../www/.well-known/agent-skills";

fn entry(user: &User, name: &str, kind: &str, file: &str) -> Value {
    let bytes = std::fs::read(user.path(FOLDER).join(file)).unwrap();
    json!({ "name": name, "type": kind, "url": file, "digest": format!("sha256:{}", Digest::of(bytes)) })
}

/// It has `a` as a tarball, `b` as a lone file, and two entries of a later kind.
fn site() -> (User, Server) {
    let user = User::new();
    user.skill("b", "2.0.0").at(&format!("{FOLDER}/b"));
    user.skill("a", "1.0.0").file("x.md", "x").at("../a");
    let archive = format!("{FOLDER}/a.tar.gz");
    Run::of(
        user.command(program("tar"))
            .args(["-czf", &archive, "-C", "../a", "."]),
    )
    .ok();
    let skills = [
        entry(&user, "a", "archive", "a.tar.gz"),
        entry(&user, "b", "skill-md", "b/SKILL.md"),
        entry(&user, "c", "hologram", "b/SKILL.md"),
        json!({ "name": "d", "type": "oci", "image": "x" }),
    ];
    let index = json!({ "$schema": SCHEMA, "skills": skills, "later": true });
    user.write(&format!("{FOLDER}/index.json"), index.to_string());
    let server = Server::files(user.outside("www"));
    (user, server)
}

#[test]
fn a_tarball_is_read_and_an_entry_of_an_unknown_type_is_skipped() {
    let (user, server) = site();
    user.run(&format!("add {} -s '*'", server.url))
        .ok()
        .says("unknown type `hologram`")
        .says("`d`");
    assert_eq!(user.installed(), "a-1.0.0 b-2.0.0");
    user.teammate().run("install --locked").ok();
    let other = user.in_project("other");
    other
        .run(&format!(
            "add {}/.well-known/agent-skills/b/SKILL.md",
            server.url
        ))
        .ok();
    assert_eq!(other.installed(), "b-2.0.0");
}

#[test]
fn an_entry_that_is_not_what_the_site_lists_blocks_no_other() {
    let (user, server) = site();
    user.append(&format!("{FOLDER}/b/SKILL.md"), "changed");
    user.run(&format!("add {} -s '*'", server.url))
        .exits(3)
        .says("`b` does not have the digest");
    assert_eq!(user.installed(), "a-1.0.0");
}

#[test]
fn an_unknown_schema_is_not_read_but_what_is_locked_still_restores() {
    let (user, server) = site();
    user.run(&format!("add {} -s a", server.url)).ok();
    user.replace(&format!("{FOLDER}/index.json"), "0.2.0", "9.0.0");
    user.run(&format!("add {} -s b", server.url))
        .exits(1)
        .says("9.0.0");
    user.teammate().run("install --locked").ok();
}

#[test]
fn addresses_are_relative_to_where_a_redirect_led() {
    let (user, cdn) = site();
    let front = Server::files(user.outside("empty"));
    let location = format!("Location: {}/.well-known/agent-skills/index.json", cdn.url);
    front.inject(move |it| {
        it.target
            .ends_with("index.json")
            .then(|| Reply::new(302, &location, ""))
    });
    user.run(&format!("add {} -s a", front.url)).ok();
    assert!(user.read("skillpkg.toml").contains(&front.url));
}

#[test]
fn the_older_index_lists_each_skills_files() {
    let user = User::new();
    let folder = "../www/docs/.well-known/skills";
    user.skill("a", "1.0.0")
        .file("ref/x.svg", "<svg/>")
        .at(&format!("{folder}/a"));
    let skills = json!([
        { "name": "a", "files": ["SKILL.md", "ref/x.svg"] },
        { "name": "evil", "files": ["SKILL.md", "../a/SKILL.md"] },
    ]);
    user.write(&format!("{folder}/evil/SKILL.md"), "text");
    user.write(
        &format!("{folder}/index.json"),
        json!({ "skills": skills }).to_string(),
    );
    let server = Server::files(user.outside("www"));
    user.run(&format!("add {}/docs -s a", server.url)).ok();
    assert_eq!(user.read(".skillpkg/skills/a-1.0.0/ref/x.svg"), "<svg/>");
    user.teammate().run("install --locked").ok();
    user.run(&format!("add {}/docs -s evil", server.url))
        .exits(1)
        .says("leads out");
}

#[test]
fn another_skill_under_an_entrys_name_is_not_an_update() {
    let (user, server) = site();
    user.run(&format!("add {} -s b", server.url)).ok();
    user.skill("other", "3.0.0").at(&format!("{FOLDER}/b"));
    let index =
        json!({ "$schema": SCHEMA, "skills": [entry(&user, "b", "skill-md", "b/SKILL.md")] });
    user.write(&format!("{FOLDER}/index.json"), index.to_string());
    user.run("update").exits(1).says("`other`");
    assert_eq!(user.installed(), "b-2.0.0");
}

#[test]
fn a_tarball_that_arrives_inflated_has_its_cause_named() {
    let (user, server) = site();
    let archive = format!("{FOLDER}/a.tar.gz");
    Run::of(
        user.command(program("tar"))
            .args(["-cf", &archive, "-C", "../a", "."]),
    )
    .ok();
    user.run(&format!("add {} -s a", server.url))
        .exits(3)
        .says("Content-Encoding: gzip");
}

#[test]
fn a_failed_download_is_not_taken_for_a_skill_that_is_gone() {
    let (user, server) = site();
    let skills = [
        entry(&user, "a", "archive", "a.tar.gz"),
        entry(&user, "b-tools", "skill-md", "b/SKILL.md"),
    ];
    let index = json!({ "$schema": SCHEMA, "skills": skills });
    user.write(&format!("{FOLDER}/index.json"), index.to_string());
    user.run(&format!("add {} -s b", server.url)).ok();
    user.append(&format!("{FOLDER}/b/SKILL.md"), "changed");
    for (user, line) in [(user.teammate(), "install"), (user, "update")] {
        user.run(line)
            .exits(3)
            .says("b/SKILL.md: `b-tools` does not have the digest")
            .never("has no skill");
    }
}

#[test]
fn an_entry_is_downloaded_once_in_a_run() {
    let (user, server) = site();
    let skill = user.skill("b", "2.0.0").needs("a: ^1");
    skill.at(&format!("{FOLDER}/b"));
    let skills = [
        entry(&user, "a-tools", "archive", "a.tar.gz"),
        entry(&user, "b", "skill-md", "b/SKILL.md"),
    ];
    let index = json!({ "$schema": SCHEMA, "skills": skills });
    user.write(&format!("{FOLDER}/index.json"), index.to_string());
    user.run(&format!("add {} -s b", server.url)).ok();
    assert_eq!(user.installed(), "a-1.0.0 b-2.0.0");
    let requests = server.requests();
    let of_b = requests
        .iter()
        .filter(|(it, _)| it.target.ends_with("b/SKILL.md"));
    assert_eq!(of_b.count(), 1);
}
