//! Links as people paste them from each host.

use crate::support::*;

#[test]
fn each_hosts_link_gives_its_branch_and_folder() {
    let (user, _hub) = User::with_hub();
    let repository = user.outside("o/r");
    user.upstream(&[("a", "x/a"), ("b", "x/b"), ("a", ".well-known/skills/a")]);
    user.git(&repository, "checkout -qb fix/a");
    user.write("../o/r/x/a/from", "fixed");
    user.upstream(&[]);
    user.git(&repository, "tag v1.0.0");
    user.git(&repository, "checkout -q main");
    for place in ["g/sub/r", "g/sub/src", "org/project/_git/r"] {
        user.git(user.outside(""), &format!("clone -q --mirror o/r {place}"));
    }
    for (link, from) in [
        ("gitlab:g/sub/r@a", "x/a"),
        ("gitlab:g/sub/r/x/a#fix/a", "fixed"),
        ("o/r/x/a/SKILL.md", "x/a"),
        ("o/r/x/a@v1.0.0", "fixed"),
        ("o/r/x/a@1.0.0", "fixed"),
        ("https://gitlab.com/g/sub/src/-/tree/main/x/a", "x/a"),
        (
            "https://github.com/o/r/tree/main/.well-known/skills/a",
            ".well-known/skills/a",
        ),
        ("https://skills.sh/o/r/a", "x/a"),
        ("https://github.com/o/r/blob/fix/a/x/a/from", "fixed"),
        (
            "https://raw.githubusercontent.com/o/r/refs/heads/fix/a/x/a/SKILL.md",
            "fixed",
        ),
        ("https://gist.github.com/o/r#file-skill-md -s a", "x/a"),
        ("https://bitbucket.org/o/r/src/fix/a/x/a/", "fixed"),
        (
            "https://gitlab.com/g/sub/r/-/blob/main/x/a/SKILL.md?ref_type=heads",
            "x/a",
        ),
        (
            "https://org@dev.azure.com/org/project/_git/r?path=/x/a&version=GBfix/a",
            "fixed",
        ),
    ] {
        let user = user.in_project(&fastrand::u32(..).to_string());
        user.run(&format!("add {link}")).ok();
        assert_eq!(user.from("a"), from, "{link}");
        user.teammate().run("install --locked").ok();
    }
    user.run("add o/r@main").exits(1).says("type `o/r#main`");
    user.run("add https://github.com/o/r/tree/nope/x/a")
        .exits(1)
        .says("commit `nope`");
}

#[test]
fn an_address_that_serves_a_page_is_said_to_be_no_repository() {
    let user = User::new();
    let server = Server::files(user.outside(""));
    server.inject(|_| {
        Some(Reply::new(
            200,
            "Content-Type: text/html",
            "<html>\tSign in\n</html>\n",
        ))
    });
    for path in ["o/r", "o/r.git"] {
        user.run(&format!("add {}/{path}", server.url))
            .exits(1)
            .says("answered with a web page");
    }
}
