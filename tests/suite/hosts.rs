//! Registries behind git's transports.

use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};

use skillpkg_index_format::layout::index_path;

use crate::support::*;

/// Makes the bare repository at `url` a registry, publishes there, and installs from it.
fn round_trip(user: &User, url: &str) {
    user.git(user.outside(""), "init -q --bare team.git");
    user.run(&format!("registry init {url}")).ok();
    user.run(&format!("registry add team {url}")).ok();
    for name in ["a", "b"] {
        user.skill(name, "1.0.0").publish();
    }
    user.run("install a b").ok();
    user.skill("a", "1.1.0").publish();
    user.run("update").ok();
    assert_eq!(user.installed(), "a-1.1.0 b-1.0.0");
    user.run("registry check").ok();
}

fn served() -> (User, Server) {
    let user = User::new();
    let server = Server::git(user.outside(""));
    round_trip(&user, &format!("{}/team.git", server.url));
    (user, server)
}

#[test]
fn a_registry_works_at_a_file_url() {
    let user = User::new();
    round_trip(&user, &file_url(user.registry()));
}

#[test]
fn a_registry_works_behind_git_daemon() {
    struct Daemon(std::process::Child);
    impl Drop for Daemon {
        fn drop(&mut self) {
            self.0.kill().and_then(|()| self.0.wait()).unwrap();
        }
    }
    let user = User::new();
    let port = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port();
    let mut daemon = user.command(format!("{}/git-daemon", user.git(".", "--exec-path")));
    daemon.args([
        "--export-all",
        "--enable=receive-pack",
        "--listen=127.0.0.1",
        "--log-destination=none",
        &format!("--port={port}"),
    ]);
    let mut daemon = Daemon(
        daemon
            .arg(format!("--base-path={}", user.outside("").display()))
            .spawn()
            .unwrap(),
    );
    while TcpStream::connect(("127.0.0.1", port)).is_err() {
        assert!(
            daemon.0.try_wait().unwrap().is_none(),
            "git daemon did not start"
        );
    }
    round_trip(&user, &format!("git://127.0.0.1:{port}/team.git"));
}

#[test]
fn an_ssh_address_is_used_as_git_would_and_a_server_that_refuses_blobs_sends_the_branch() {
    let user = User::new();
    // It stands where ssh would, and passes on no protocol version. The interop tests use OpenSSH.
    user.script("../ssh", "echo \"$@\" >> \"$0.log\"\nfor last; do :; done\nunset GIT_PROTOCOL\nexec sh -c \"git ${last#git-}\"");
    let user = user.with("GIT_SSH_COMMAND", user.outside("ssh"));
    round_trip(
        &user,
        &format!(
            "ssh://deploy@localhost:2222{}",
            &file_url(user.registry())["file://".len()..]
        ),
    );
    assert!(user.read("../ssh.log").contains("-p 2222 deploy@localhost"));
    user.teammate()
        .run("install")
        .ok()
        .says("would not serve single archives");
}

#[test]
fn only_the_archives_needed_are_fetched_in_one_request_and_then_none() {
    let (user, server) = served();
    let teammate = user.teammate();
    server.requests();
    teammate.run("install --locked").ok();
    let blob = user.git(user.registry(), "rev-parse skillpkg/archives~1^{tree}");
    let blob = user.git(user.registry(), &format!("ls-tree --object-only {blob}"));
    let asked = server
        .requests()
        .into_iter()
        .map(|(request, _)| String::from_utf8_lossy(&request.body).into_owned());
    let asked: Vec<String> = asked.filter(|body| body.contains(&blob)).collect();
    assert_eq!((asked.len(), asked[0].matches("want ").count()), (1, 2));
    teammate.delete(".skillpkg");
    teammate.run("install --locked").ok();
    assert_eq!(server.requests().len(), 0);
}

#[test]
fn a_restore_asks_for_news_after_an_hour_and_goes_on_if_it_cannot() {
    let (user, server) = served();
    user.on_machine("maintainer")
        .run("revoke b@1.0.0 --reason bad")
        .ok();
    user.run("install").ok();
    user.age_indexes();
    server.inject(|_| Some(Reply::new(404, "", "")));
    user.run("install")
        .ok()
        .says("could not check for revoked releases");
    user.run("update").exits(1).never("Nothing changed");
    user.run("install --offline").ok().never("warning");
    user.teammate()
        .run("install --offline")
        .exits(1)
        .says("offline");
    server.inject(|_| None);
    user.run("install").exits(3).says("revoked");
}

#[test]
fn credentials_are_gits_own_or_a_token_bound_to_the_host_and_are_never_recorded() {
    let (user, server) = served();
    // "me:secret" and "oauth2:secret".
    let accepted = ["Basic bWU6c2VjcmV0", "Basic b2F1dGgyOnNlY3JldA=="];
    server.inject(move |request| {
        let known = request
            .headers
            .get("authorization")
            .is_some_and(|login| accepted.contains(&login.as_str()));
        (!known).then(|| Reply::new(401, "WWW-Authenticate: Basic realm=\"git\"", ""))
    });
    user.teammate()
        .run("install")
        .exits(1)
        .says("did not accept your credentials")
        .says("could not read Username")
        .says("add a token for 127.0.0.1");

    let helped = user.teammate();
    helped.write(
        "~/.gitconfig",
        "[credential]\nhelper = \"!f() { echo username=me; echo password=secret; }; f\"\n",
    );
    helped.run("install").ok();

    let bound = user.teammate().with("TOKEN", "secret");
    let binding = format!("[credentials]\n\"{}\" = \"TOKEN\"\n", &server.url[7..]);
    bound.append("skillpkg.toml", &binding);
    bound.fails("install", "credentials");
    bound.write("~/.config/skillpkg/skillpkg.toml", binding);
    bound.run("install -v").ok().never("secret");
    bound.skill("c", "1.0.0").publish();
    bound
        .with("TOKEN", "wrong")
        .run("update")
        .exits(1)
        .says("did not accept your credentials")
        .says("check the token");

    let typed = user.on_machine("typed").in_project("typed-project");
    typed
        .run(&format!(
            "install a -v --registry {}/team.git",
            server.url.replace("://", "://me:secret@")
        ))
        .ok()
        .never("secret");
    let written = contents(&typed.project)
        .into_values()
        .chain(contents(&typed.home).into_values())
        .flatten();
    assert!(!String::from_utf8_lossy(&Vec::from_iter(written)).contains("secret"));
}

#[test]
fn instead_of_and_a_proxy_are_used_as_git_would_use_them() {
    let (user, server) = served();
    for setting in [
        format!("[url \"{}\"]\ninsteadOf = http://127.0.0.1:9\n", server.url),
        format!("[http]\nproxy = {}\n", server.url),
    ] {
        let teammate = user.teammate();
        teammate.replace("skillpkg.toml", &server.url, "http://127.0.0.1:9");
        teammate.write("~/.gitconfig", setting);
        teammate.run("install --locked").ok();
    }
}

#[test]
fn a_protected_branch_and_a_silent_server_each_get_their_own_message() {
    let (user, server) = served();
    user.script(
        "../team.git/hooks/pre-receive",
        "echo protected branch >&2\nexit 1",
    );
    user.skill("c", "1.0.0")
        .publish_with("")
        .exits(1)
        .says("refused the push")
        .says("protected branch");
    server.inject(|_| {
        std::thread::sleep(std::time::Duration::from_secs(20));
        Some(Reply::new(404, "", ""))
    });
    user.with("SKILLPKG_TIMEOUT", "1")
        .run("update")
        .exits(1)
        .says("was silent");
}

#[test]
fn run_from_a_git_hook_with_the_cache_inside_the_repository_leaves_it_untouched() {
    let (user, _server) = served();
    user.commit(&user.project);
    let (git, before) = (user.path(".git"), contents(user.path(".git")));
    let hook = user
        .with("GIT_DIR", &git)
        .with("GIT_WORK_TREE", &user.project)
        .with("GIT_INDEX_FILE", git.join("index"));
    let hook = hook
        .with("GIT_OBJECT_DIRECTORY", git.join("objects"))
        .with("XDG_CACHE_HOME", user.path("cache"));
    for (version, always) in [("2.0.0", "0"), ("3.0.0", "1")] {
        let hook = hook.with("SKILLPKG_ALWAYS_USE_GIT", always);
        hook.skill("a", version).publish();
        hook.run("update --latest").ok().says(version);
    }
    assert_eq!(contents(git), before);
}

#[test]
fn the_mirror_of_an_index_does_not_grow_without_bound() {
    let (user, _server) = served();
    let packs = format!(
        "~/.cache/skillpkg/mirrors/{}/objects/pack",
        user.ls("~/.cache/skillpkg/mirrors")
    );
    (0..200).for_each(|index| user.write(&format!("{packs}/old-{index}"), ""));
    user.run("registry refresh team").ok();
    assert!(user.ls(&packs).split(' ').count() < 5);
}

#[cfg(unix)]
#[test]
fn at_a_terminal_gits_prompt_is_visible() {
    use std::io::{BufRead, BufReader, Write};
    use std::process::Stdio;
    let (user, server) = served();
    server.inject(|request| {
        (!request.headers.contains_key("authorization"))
            .then(|| Reply::new(401, "WWW-Authenticate: Basic realm=\"git\"", ""))
    });
    let mut terminal = user.command(python());
    terminal
        .args([
            "-c",
            "import pty, sys; sys.exit(pty.spawn(sys.argv[1:]) > 0)",
        ])
        .arg(binary())
        .args(["registry", "refresh", "team"]);
    let mut child = terminal
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut keys, mut screen) = (
        child.stdin.take().unwrap(),
        BufReader::new(child.stdout.take().unwrap()),
    );
    for prompt in ["Username for", "Password for"] {
        let mut shown = Vec::new();
        while !String::from_utf8_lossy(&shown).contains(prompt) {
            assert!(
                screen.read_until(b':', &mut shown).unwrap() > 0,
                "no prompt: {}",
                shown.escape_ascii()
            );
        }
        keys.write_all(b"me\n").unwrap();
    }
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_missing_branch_is_not_found_whatever_words_its_name_has() {
    let user = User::new();
    user.skill("pdf", "1.0.0").at("../repo");
    user.commit(user.outside("repo"));
    let server = Server::git(user.outside(""));
    for address in [
        file_url(user.outside("repo")),
        format!("{}/repo/.git", server.url),
    ] {
        user.fails(&format!("install {address}#renew-certificate"), "not-found");
    }
}

#[test]
fn a_network_failure_keeps_the_mirror_whatever_words_the_address_has() {
    let user = User::new();
    let server = Server::git(user.outside(""));
    user.run("registry init ../object-skills.git").ok();
    user.run(&format!(
        "registry add team {}/object-skills.git",
        server.url
    ))
    .ok();
    user.run("registry refresh team").ok();
    let mirrors = "~/.cache/skillpkg/mirrors";
    let objects = user.path(mirrors).join(user.ls(mirrors)).join("objects");
    let before = contents(&objects);
    assert!(!before.is_empty());

    server.inject(|_| Some(Reply::new(503, "", "")));
    user.fails("registry refresh team", "network");
    assert!(
        contents(&objects) == before,
        "the mirror has lost its objects"
    );
}

#[test]
fn a_registry_works_with_sha_256_and_with_reftables() {
    for format in ["--object-format=sha256", "--ref-format=reftable"] {
        for is_served in [false, true] {
            let user = User::new();
            user.git(
                user.outside(""),
                &format!("init -q --bare {format} team.git"),
            );
            let server = Server::git(user.outside(""));
            let place = if is_served { &server.url } else { ".." };
            round_trip(&user, &format!("{place}/team.git"));
            user.teammate()
                .run("install --locked")
                .ok()
                .never("single archives");
            let with_git = user.teammate().with("SKILLPKG_ALWAYS_USE_GIT", "1");
            with_git
                .run("install --locked")
                .ok()
                .never("single archives");
        }
    }
}

#[test]
fn a_hosted_repository_with_no_branch_gets_a_warning_about_its_default() {
    let user = User::new();
    let server = Server::git(user.outside(""));
    user.git(user.outside(""), "init -q --bare empty.git");
    user.run(&format!("registry init {}/empty.git", server.url))
        .ok()
        .says("push a `main`");
    user.upstream(&[("a", "a")]);
    user.run(&format!("registry init {}/o/r", server.url))
        .ok()
        .never("warning");
}

#[test]
fn a_change_that_was_pushed_is_reported_though_the_server_then_fails() {
    for (line, report) in [
        ("revoke a@1.0.0 --reason leaks -y", "is now revoked"),
        ("deprecate b --reason old", "is now deprecated"),
    ] {
        let (user, server) = served();
        let was_pushed = AtomicBool::new(false);
        server.inject(move |request| {
            let is_push = request.method == "POST" && request.target.ends_with("receive-pack");
            let fails = was_pushed.fetch_or(is_push, Ordering::SeqCst);
            fails.then(|| Reply::new(403, "", ""))
        });
        user.run(line).ok().says(report).says("warning");
    }
}

#[test]
fn a_push_outlasts_a_slow_hook_and_one_that_is_too_large_is_named() {
    let (user, server) = served();
    let hasty = user.with("SKILLPKG_TIMEOUT", "2");
    user.script("../team.git/hooks/pre-receive", "sleep 7");
    hasty.skill("c", "1.0.0").publish();
    server.inject(|request| {
        let is_push = request.method == "POST" && request.target.ends_with("receive-pack");
        is_push.then(|| Reply::new(413, "", ""))
    });
    user.skill("d", "1.0.0")
        .publish_with("")
        .exits(1)
        .says("too large (HTTP 413)");
}

/// How many times a client has started git's protocol since the last call.
fn handshakes(server: &Server) -> usize {
    let requests = server.requests();
    requests.iter().filter(|(it, _)| it.method == "GET").count()
}

#[test]
fn archives_come_over_the_connection_of_the_index_or_else_over_a_new_one() {
    let (user, server) = served();
    server.requests();
    user.teammate().run("install --locked").ok();
    assert_eq!(handshakes(&server), 1);

    let blob = user.git(user.registry(), "ls-tree --object-only skillpkg/archives~1");
    let has_failed = AtomicBool::new(false);
    server.inject(move |request| {
        let is_for_archives = String::from_utf8_lossy(&request.body).contains(&blob);
        (is_for_archives && !has_failed.swap(true, Ordering::Relaxed))
            .then(|| Reply::new(502, "", ""))
    });
    let teammate = user.teammate();
    teammate.run("install --locked").ok().never("warning");
    assert_eq!(handshakes(&server), 2);
    assert_eq!(teammate.installed(), "a-1.1.0 b-1.0.0");
}

/// The kept connection would hold one more copy of it in memory.
#[test]
fn a_large_archive_comes_over_a_new_connection() {
    let (user, server) = served();
    let mut noise = vec![0; 17 << 20];
    fastrand::Rng::with_seed(1).fill(&mut noise);
    user.skill("large", "1.0.0").file("noise", noise).publish();
    server.requests();
    user.teammate().run("install large").ok();
    assert_eq!(handshakes(&server), 2);
}

/// The files of such an index are read ahead, apart from those that are large or in no pack.
#[test]
fn a_packed_index_of_over_a_thousand_files_is_read_whole() {
    const COPIES: usize = 1100;
    let user = User::with_pdf();
    let file = |name: &str| format!("../clone/{}", index_path(&name.parse().unwrap()));
    user.git(
        user.outside(""),
        "clone -q -b skillpkg/index team.git clone",
    );
    let line = user.read(&file("pdf"));
    let copy = |name: &str, padding: usize| {
        user.write(
            &file(name),
            line.replace("pdf", name) + &"\n".repeat(padding),
        );
    };
    for number in 0..COPIES {
        copy(&format!("copy-{number}"), 0);
    }
    copy("large", 1 << 20);
    copy("huge", 16 << 20);
    user.commit(user.outside("clone"));
    user.git(user.outside("clone"), "push -q origin HEAD");
    user.git(user.registry(), "repack -adq");
    user.on_machine("author").skill("loose", "1.0.0").publish();

    let server = Server::git(user.outside(""));
    for (machine, place) in [("near", ".."), ("far", &server.url)] {
        let reader = user.on_machine(machine);
        let flag = format!("--registry {place}/team.git");
        let found = reader.json(&format!("search --limit 2000 {flag}"));
        let mut rows = found["skills"].as_array().unwrap().iter();
        assert_eq!(rows.len(), COPIES + 3);
        assert!(rows.all(|row| {
            row["description"] == format!("About {}.", row["name"].as_str().unwrap())
        }));
        reader
            .run(&format!("info huge {flag}"))
            .exits(1)
            .says("over the limit of 16 MiB");
    }
}
