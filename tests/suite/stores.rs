//! Static sites and object stores that do not answer as the plainest ones do.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use skillpkg_index_format::layout;

use crate::support::*;

/// A reader of a site that has `pdf` 2.0.0, and its maintainer.
fn exported() -> (User, User, Server) {
    let owner = User::with_pdf();
    owner.run("registry export team ../www").ok();
    let server = Server::files(owner.outside("www"));
    let reader = owner.on_machine("reader").in_project("reading");
    reader
        .run(&format!("registry add site sparse+{}", server.url))
        .ok();
    (reader, owner, server)
}

#[test]
fn a_host_that_does_not_answer_404_for_a_missing_file_is_named_as_the_cause() {
    let (reader, owner, server) = exported();
    assert!(owner.has("../www/404.html"));
    owner.write("../www/404.html", "ours");
    owner.run("registry export team ../www").ok();
    assert_eq!(owner.read("../www/404.html"), "ours");
    for (status, answer) in [(200, "answered a web page"), (403, "answered 403")] {
        let www = owner.outside("www");
        server.inject(move |request| {
            let is_missing = !www.join(&request.target[1..]).exists();
            is_missing.then(|| Reply::new(status, "Content-Type: text/html", "<html>"))
        });
        reader.run("add pdf").ok();
        reader
            .run("add weekly-report")
            .exits(1)
            .says(answer)
            .says("must answer 404");
    }
}

#[test]
fn a_stale_edge_is_asked_again_past_its_cache_before_the_index_counts_as_rewritten() {
    let (reader, owner, server) = exported();
    let file = format!("../www/{}", layout::index_path(&"pdf".parse().unwrap()));
    let stale = owner.read(&file);
    owner.skill("pdf", "2.1.0").publish();
    owner.run("registry export team ../www").ok();
    reader.run("info pdf").ok();
    let edge = stale.clone();
    server.inject(move |request| match request.target.rsplit('.').next() {
        Some("jsonl") => Some(Reply::new(200, "", &edge)),
        Some("zip") => Some(Reply::new(404, "", "")),
        _ => None,
    });
    reader.run("add pdf").ok().says("2.1.0");
    owner.write(&file, stale);
    reader.fails("update", "index-rewritten");
}

#[test]
fn a_compressed_reply_is_read_or_its_compression_is_named() {
    let (reader, owner, server) = exported();
    Run::of(owner.command(program("gzip")).args(["-rk", "../www"])).ok();
    let www = owner.outside("www");
    server.inject(move |request| {
        let bytes = std::fs::read(www.join(format!("{}.gz", &request.target[1..]))).ok()?;
        Some(Reply::new(200, "Content-Encoding: gzip", bytes))
    });
    reader.run("add pdf").ok();
    server.inject(|_| Some(Reply::new(200, "Content-Encoding: br", "?")));
    reader.run("update").exits(1).says("compressed with `br`");
}

#[test]
fn a_socks_proxy_is_used() {
    use std::io::{Read, Write, copy};
    use std::net::{TcpListener, TcpStream};

    let (reader, _owner, server) = exported();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let proxy = format!("socks5://{}", listener.local_addr().unwrap());
    let behind = server.url["http://".len()..].to_owned();
    std::thread::spawn(move || {
        for mut near in listener.incoming().flatten() {
            // A greeting with one method, and then a request for an IPv4 address.
            near.read_exact(&mut [0; 3]).unwrap();
            near.write_all(&[5, 0]).unwrap();
            near.read_exact(&mut [0; 10]).unwrap();
            near.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).unwrap();
            let mut far = TcpStream::connect(&behind).unwrap();
            let mut ends = (near.try_clone().unwrap(), far.try_clone().unwrap());
            std::thread::spawn(move || copy(&mut ends.0, &mut ends.1));
            std::thread::spawn(move || copy(&mut far, &mut near));
        }
    });
    reader.replace("skillpkg.toml", &server.url, "http://127.0.0.1:9");
    reader.with("ALL_PROXY", proxy).run("add pdf").ok();
}

fn refusal(status: u16, inside: &str) -> Reply {
    Reply::new(
        status,
        "",
        format!("<?xml version=\"1.0\"?><Error>{inside}</Error>"),
    )
}

/// A registry whose archives go to `store.test`. The server is the proxy for that host.
fn with_store() -> (User, Server) {
    let user = User::new();
    let store = Server::files(user.outside("objects"));
    let user = user
        .with("http_proxy", &store.url)
        .with("AWS_ENDPOINT_URL", "http://store.test")
        .with("AWS_ACCESS_KEY_ID", "KEY")
        .with("AWS_SECRET_ACCESS_KEY", "secret");
    user.run("registry init ../team.git --archives s3://bucket")
        .ok();
    user.run("registry add team ../team.git").ok();
    (user, store)
}

#[test]
fn a_store_is_asked_again_in_its_own_region_or_style() {
    let (user, store) = with_store();
    for (version, wanted, refused) in [
        (
            "1.0.0",
            "eu-west-1",
            "<Code>AuthorizationQueryParametersError</Code><Region>eu-west-1</Region>",
        ),
        (
            "1.1.0",
            "//bucket.store.test/archives/",
            "<Code>PathStyleDomainForbidden</Code>",
        ),
    ] {
        let (object, is_stored) = (user.outside(version), Arc::new(AtomicBool::new(false)));
        let seen = is_stored.clone();
        store.inject(move |request| {
            if !request.target.contains(wanted) {
                return Some(refusal(400, refused));
            }
            if request.method == "PUT" {
                write(&object, &request.body);
                seen.store(true, Ordering::Relaxed);
                return Some(Reply::new(200, "", ""));
            }
            Some(Reply::new(200, "", std::fs::read(&object).unwrap()))
        });
        user.skill("pdf", version).publish();
        assert!(is_stored.load(Ordering::Relaxed));
        user.run("add pdf").ok().says(version);
    }
}

#[test]
fn a_denied_upload_is_reported_and_never_tried_in_another_style() {
    let (user, store) = with_store();
    store.inject(|request| {
        Some(if request.target.contains("//bucket.store.test/") {
            Reply::new(200, "", "")
        } else if request.target.contains("eu-west-1") {
            refusal(403, "<Code>AccessDenied</Code>")
        } else {
            refusal(400, "<Code>Elsewhere</Code><Region>eu-west-1</Region>")
        })
    });
    let run = user.skill("pdf", "1.0.0").publish_with("");
    run.exits(1).says("AccessDenied");
}

#[test]
fn a_stores_own_reason_is_given() {
    let (user, store) = with_store();
    for (status, code, hint) in [
        (400, "ExpiredToken", "get a new AWS_SESSION_TOKEN"),
        (403, "RequestTimeTooSkewed", "clock"),
        (403, "InvalidAccessKeyId", "set AWS_ACCESS_KEY_ID"),
        (301, "PermanentRedirect", "endpoint and region"),
        (413, "EntityTooLarge", "limit on a request's size"),
    ] {
        let inside =
            format!("<Code>{code}</Code><Message>In its words.</Message><Token-0>secret</Token-0>");
        store.inject(move |_| Some(refusal(status, &inside)));
        let run = user.skill("pdf", "1.0.0").publish_with("").exits(1);
        run.says(&format!("{code}: In its words."))
            .says(hint)
            .never("try again")
            .never("secret");
    }
}

#[test]
fn a_publisher_who_loses_the_race_to_a_move_uploads_to_the_new_store() {
    let (user, store) = with_store();
    let (other, has_moved) = (user.on_machine("other"), AtomicBool::new(false));
    store.inject(move |_| {
        if !has_moved.swap(true, Ordering::Relaxed) {
            other.run("registry move-archives team s3://second").ok();
        }
        Some(Reply::new(200, "", ""))
    });
    user.skill("pdf", "1.0.0").publish();
    let bucket_of = |target: &str| target.split('/').nth(3).unwrap().to_owned();
    let requests = store.requests();
    let buckets = requests.iter().map(|(it, _)| bucket_of(&it.target));
    assert_eq!(Vec::from_iter(buckets), ["bucket", "second"]);
}

#[test]
fn archives_are_not_moved_without_those_of_a_line_that_cannot_be_read() {
    for (line, code) in [
        ("{", "bad-registry"),
        (r#"{"v":2,"name":"pdf","version":"3.0.0"}"#, "newer-format"),
    ] {
        let user = User::with_pdf();
        let store = Server::files(user.outside("objects"));
        store.inject(|_| Some(Reply::new(200, "", "")));
        user.tamper("pdf", |text| format!("{text}{line}\n"));
        user.with("AWS_ENDPOINT_URL", &store.url)
            .fails("registry move-archives team s3://bucket", code);
        let config = user.git(user.registry(), "show skillpkg/index:config.json");
        assert!(!config.contains("s3://"), "{config}");
    }
}

#[test]
fn a_check_goes_on_past_a_release_that_is_too_large_to_download() {
    let (user, store) = with_store();
    store.inject(|request| (request.method == "PUT").then(|| Reply::new(200, "", "")));
    for name in ["huge", "lost"] {
        user.skill(name, "1.0.0").publish();
    }
    user.tamper("huge", |text| text.replace("\"size\":", "\"size\":999999"));
    store.inject(|_| Some(Reply::new(404, "", "")));
    user.run("registry check")
        .exits(3)
        .says("`huge` 1.0.0 is over the limit of 50 MiB")
        .says("has no archive for `lost` 1.0.0");
}
