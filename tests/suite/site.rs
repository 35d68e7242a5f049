//! Static sites: exporting one, and reading it through a server that misbehaves.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::support::*;

/// A registry's maintainer, a reader of its export under a sub-path, and the server between them.
fn exported() -> (User, User, Server) {
    let maintainer = User::with_registry();
    maintainer
        .skill("pdf", "1.0.0")
        .meta("tags: docs")
        .publish();
    maintainer
        .skill("review", "1.0.0")
        .needs("pdf: ^1")
        .publish();
    maintainer.run("registry export team ../www/sub").ok();
    let (server, reader) = (
        Server::files(maintainer.outside("www")),
        maintainer.on_machine("reader").in_project("reading"),
    );
    reader
        .run(&format!("registry add site sparse+{}/sub", server.url))
        .ok();
    (maintainer, reader, server)
}

#[test]
fn a_client_asks_once_for_each_skill_and_then_conditionally() {
    let (maintainer, reader, server) = exported();
    reader.run("install review").ok().says(" + pdf 1.0.0");
    let of_skills = || {
        server
            .requests()
            .into_iter()
            .filter(|(r, _)| r.target.contains("/skills/"))
            .map(|(_, status)| status)
            .collect::<Vec<_>>()
    };
    assert_eq!(of_skills(), [200, 200]);
    reader.run("update").ok();
    assert_eq!(of_skills(), [304, 304]);
    reader.run("search docs").ok().prints("pdf");
    server.inject(|request| {
        request
            .target
            .ends_with("catalog.jsonl")
            .then(|| Reply::new(200, "", "{\"name\":"))
    });
    reader.run("search docs").exits(1).says("malformed");
    server.inject(|_| None);
    reader.run("search docs --offline").ok().prints("pdf");
    maintainer.skill("pdf", "1.1.0").publish();
    maintainer.run("registry export team ../www/sub").ok();
    reader.run("update").ok().says("-> 1.1.0");
    reader.run("install skillpkg").ok();
    reader
        .skill("x", "1.0.0")
        .publish_with("")
        .exits(2)
        .says("read-only");
    reader
        .run(&format!(
            "install pdf --registry sparse+{}/wrong",
            server.url
        ))
        .exits(1)
        .says("is not a registry");
}

#[test]
fn a_later_export_writes_only_what_changed_and_drops_revoked_archives() {
    let (maintainer, reader, _server) = exported();
    reader.run("install pdf").ok();
    assert_eq!(
        maintainer.json("registry export team ../www/sub")["written"],
        0
    );
    maintainer.run("revoke pdf@1.0.0 --reason bad").ok();
    let report = maintainer.json("registry export team ../www/sub");
    // The archive, and the page of its one file.
    assert_eq!(report["removed"], 2);
    assert!(
        !maintainer
            .read("../www/sub/.well-known/agent-skills/index.json")
            .contains("\"pdf\"")
    );
    reader.run("verify").exits(3).says("revoked");
    maintainer.write("../home-page/index.html", "mine");
    maintainer
        .run("registry export team ../home-page")
        .exits(1)
        .says("that no export wrote");
}

#[test]
fn a_rewritten_site_is_refused_too() {
    let (maintainer, reader, _server) = exported();
    reader.run("install pdf").ok();
    maintainer.delete(&format!(
        "../www/sub/{}",
        skillpkg_index_format::layout::index_path(&"pdf".parse().unwrap())
    ));
    reader
        .run("update")
        .exits(3)
        .says("`pdf` 1.0.0 is no longer listed");
}

#[test]
fn skills_install_by_well_known_discovery_with_their_digests_checked() {
    let (maintainer, _, server) = exported();
    let user = maintainer.in_project("other");
    user.run(&format!("install {}/sub --skill review", server.url))
        .ok()
        .says(" + pdf");
    assert!(
        user.read("skillpkg.lock")
            .contains(&format!("site = \"{}/sub/\"", server.url))
    );
    user.teammate().run("install --locked").ok();
    server.inject(|request| {
        request
            .target
            .ends_with(".zip")
            .then(|| Reply::new(200, "", zip_of(&[("SKILL.md", "")])))
    });
    user.teammate()
        .run("install")
        .exits(3)
        .says("digest that the site lists");
}

#[test]
fn passing_faults_are_retried_and_lasting_ones_leave_no_damage() {
    let (_, reader, server) = exported();
    type Fault = fn() -> Reply;
    let faults: [(Fault, i32, &str); 5] = [
        (|| Reply::new(503, "", ""), 1, "answered 503"),
        (|| Reply::new(429, "Retry-After: 0", ""), 1, "answered 429"),
        (
            || Reply {
                cut: true,
                ..Reply::new(200, "", "{")
            },
            1,
            "was interrupted",
        ),
        (
            || Reply::new(200, "Content-Type: text/html", "<html>Sign in"),
            1,
            "login page",
        ),
        (
            || Reply::new(200, "", vec![b'x'; 100_000]),
            3,
            "bytes recorded",
        ),
    ];
    for (fault, code, message) in faults {
        server.inject(move |request| request.target.ends_with(".zip").then(fault));
        server.requests();
        reader.run("install pdf").exits(code).says(message);
        assert!(
            server.requests().len() <= 6
                && contents(reader.path("~/.cache/skillpkg/archives")).is_empty()
        );
    }
    server.inject(|request| {
        request
            .target
            .ends_with(".jsonl")
            .then(|| Reply::new(200, "", "{\"v\":1,"))
    });
    reader.run("install pdf").exits(1).says("malformed");
    let count = AtomicUsize::new(0);
    server.inject(move |request| {
        (request.target.ends_with(".zip") && count.fetch_add(1, Ordering::SeqCst) < 3)
            .then(|| Reply::new(500, "", ""))
    });
    reader.run("install pdf").ok();
}

#[test]
fn a_token_does_not_follow_a_redirect_to_another_host() {
    let (maintainer, reader, server) = exported();
    let other = Server::files(maintainer.outside("www"));
    let elsewhere = other.url.clone();
    server.inject(move |request| {
        Some(Reply::new(
            302,
            &format!("Location: {elsewhere}{}", request.target),
            "",
        ))
    });
    reader.write(
        "~/.config/skillpkg/skillpkg.toml",
        format!("[credentials]\n\"{}\" = \"TOKEN\"\n", &server.url[7..]),
    );
    reader.with("TOKEN", "secret").run("install pdf").ok();
    let (first, redirected) = (server.requests(), other.requests());
    assert!(!first.is_empty() && !redirected.is_empty());
    assert!(
        first
            .iter()
            .all(|(request, _)| request.headers["authorization"] == "Bearer secret")
    );
    assert!(
        redirected
            .iter()
            .all(|(request, _)| !request.headers.contains_key("authorization"))
    );
}

#[test]
fn a_registry_cannot_have_aws_keys_sent_to_an_endpoint_of_its_choosing() {
    let (maintainer, _, server) = exported();
    let store = format!(
        "{{\"format\":1,\"archives\":{{\"url\":\"s3://sub\",\"endpoint\":\"{}\"}}}}",
        server.url
    );
    maintainer.tamper("config.json", |_| store);
    server.requests();
    maintainer
        .with("AWS_ACCESS_KEY_ID", "KEY")
        .with("AWS_SECRET_ACCESS_KEY", "secret")
        .run("install pdf")
        .ok();
    let requests = server.requests();
    assert!(requests.len() == 1 && !requests[0].0.target.contains("KEY"));
}

#[test]
fn a_missing_archive_does_not_keep_a_revocation_off_the_site() {
    let (maintainer, reader, _server) = exported();
    reader.run("install pdf").ok();
    maintainer.skill("lost", "1.0.0").publish();
    let blob = maintainer.json("info lost")["blob"].clone();
    let (folder, file) = blob.as_str().unwrap().split_at(2);
    maintainer.run("revoke pdf@1.0.0 --reason bad").ok();
    maintainer.delete(&format!("../team.git/objects/{folder}/{file}"));
    maintainer
        .run("registry export team ../www/sub")
        .exits(1)
        .says("lost");
    reader.run("verify").exits(3).says("revoked");
    reader.fails("info lost", "not-found");
}

#[test]
fn an_invalid_index_file_does_not_keep_a_revocation_off_the_site() {
    let (maintainer, reader, _server) = exported();
    reader.run("install pdf").ok();
    maintainer.tamper("review", |text| text + "{\n");
    maintainer.run("revoke pdf@1.0.0 --reason bad").ok();
    maintainer
        .run("registry export team ../www/sub")
        .exits(1)
        .says("is malformed at line 2");
    reader.run("verify").exits(3).says("revoked");
    let offered = maintainer.read("../www/sub/.well-known/agent-skills/index.json");
    assert!(!offered.contains("\"pdf\"") && !offered.contains("\"review\""));
    reader
        .run("info review")
        .exits(1)
        .says("is malformed at line 2")
        .says("tell the registry's maintainer")
        .never("registry check");
}
