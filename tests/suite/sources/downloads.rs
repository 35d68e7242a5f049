//! How much of a repository is downloaded, by skillpkg's own fetching and by git's.

use crate::support::*;

const NOISE_BYTES: usize = 400_000;

fn noise(bytes: usize) -> Vec<u8> {
    std::iter::repeat_with(|| fastrand::u8(..))
        .take(bytes)
        .collect()
}

/// A user of each kind of fetching, and a repository with a small skill `a` among large files.
fn each_way(init: &str, test: impl Fn(&User, &Server, &str)) {
    for always_git in ["0", "1"] {
        let user = User::new().with("SKILLPKG_ALWAYS_USE_GIT", always_git);
        user.write("../o/r/large.bin", noise(NOISE_BYTES));
        user.write("../o/r/skills/b/large.bin", noise(NOISE_BYTES));
        user.git(user.outside("o/r"), &format!("init -q {init}"));
        user.git(user.outside("o/r"), "config uploadpack.allowFilter true");
        user.upstream(&[("a", "skills/a"), ("b", "skills/b"), ("c", "skills/c")]);
        let text: String = std::iter::repeat_with(fastrand::alphanumeric)
            .take(NOISE_BYTES)
            .collect();
        user.append("../o/r/skills/c/SKILL.md", &text);
        user.upstream(&[]);
        let server = Server::git(user.outside(""));
        test(&user, &server, &format!("{}/o/r", server.url));
    }
}

fn fetches(server: &Server) -> usize {
    let requests = server.requests();
    let wants = |body: &[u8]| String::from_utf8_lossy(body).contains("want ");
    requests.iter().filter(|(it, _)| wants(&it.body)).count()
}

#[test]
fn only_the_chosen_skill_is_downloaded_and_news_is_only_a_ref() {
    for init in ["", "--object-format=sha256"] {
        each_way(init, |user, server, url| {
            user.run(&format!("add {url} -s a")).ok();
            assert_eq!(fetches(server), 2, "the folders, then the files");
            user.teammate().run("install --locked").ok();
            user.run(&format!("read {url} -s b from"))
                .ok()
                .prints("skills/b");
            assert!(server.bytes_sent() < 30_000);
            server.requests();
            user.run("outdated").ok();
            user.teammate().run("update").ok();
            assert_eq!(fetches(server), 2, "only the teammate's restore");

            user.write("../o/r/large.bin", noise(NOISE_BYTES));
            user.upstream(&[]);
            user.run("update").ok().says("Nothing changed");
            server.requests();
            user.run("outdated").ok();
            assert_eq!(fetches(server), 0);

            user.write("../o/r/skills/a/from", "new");
            user.upstream(&[]);
            user.run("update").ok().says("Updated");
            assert!(server.bytes_sent() < 40_000);
        });
    }
}

#[test]
fn many_skills_of_one_repository_take_no_more_requests_than_one() {
    each_way("", |user, server, url| {
        let names: Vec<String> = (0..40).map(|n| format!("s{n}")).collect();
        user.upstream(&Vec::from_iter(
            names.iter().map(|it| (it.as_str(), it.as_str())),
        ));
        user.run(&format!("add {url} -s '*'")).ok();
        user.teammate().run("install --locked").ok();
        names
            .iter()
            .for_each(|it| user.write(&format!("../o/r/{it}/from"), "new"));
        user.upstream(&[]);
        user.run("update").ok().says("Updated 40");
        assert!(server.requests().len() < 30);
    });
}

#[test]
fn a_server_that_refuses_filters_in_any_way_still_works() {
    each_way("", |user, server, url| {
        let works = || {
            let user = user.in_project(&fastrand::u32(..).to_string());
            user.run(&format!("add {url} -s a")).ok();
            user.teammate().run("install --locked").ok();
            user.run("outdated").ok();
        };
        server.inject(|request| {
            let has_filter = String::from_utf8_lossy(&request.body).contains("filter ");
            has_filter.then(|| Reply::new(400, "", ""))
        });
        works();
        server.inject(|_| None);
        for setting in ["uploadpackfilter.allow", "uploadpack.allowFilter"] {
            user.git(user.outside("o/r"), &format!("config {setting} false"));
            works();
        }
    });
}

#[test]
fn a_server_with_only_the_old_protocol_or_only_files_still_works() {
    each_way("", |user, _server, _url| {
        let old = Server::old_git(user.outside(""));
        user.git(user.outside("o/r"), "update-server-info");
        let dumb = Server::files(user.outside(""));
        for url in [format!("{}/o/r", old.url), format!("{}/o/r/.git", dumb.url)] {
            let user = user.in_project(&fastrand::u32(..).to_string());
            user.run(&format!("add {url} -s a")).ok();
            user.teammate().run("install --locked").ok();
            user.run("outdated").ok();
        }
    });
}

#[test]
fn a_download_that_fails_half_way_is_an_error_and_never_a_skill_with_fewer_files() {
    each_way("", |user, server, url| {
        let blob = user.git(user.outside("o/r"), "rev-parse HEAD:skills/b/large.bin");
        server.inject(move |request| {
            let body = String::from_utf8_lossy(&request.body);
            let is_whole = body.contains("deepen") && !body.contains("filter ");
            (body.contains(&blob) || is_whole).then(|| Reply::new(403, "", ""))
        });
        user.run(&format!("add {url} -s b")).exits(1);
        assert_eq!(user.ls(""), "");
    });
}
