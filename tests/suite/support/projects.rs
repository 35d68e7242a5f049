//! Projects that tests in several files start from.

use super::{Run, Server, User, program};

pub(crate) const TEXT: &str = "one\ntwo\nthree\nfour\nfive\nsix\nseven\n";

/// `pdf` 1.0.0 is installed for two agents, and 1.1.0 changes the last line of `doc.md`.
pub(crate) fn pending_update() -> User {
    let user = User::with_registry();
    let base = |version| {
        user.skill("pdf", version)
            .file("same.md", "same")
            .file("doc.md", TEXT)
    };
    base("1.0.0").file("gone.md", "old").publish();
    user.run("install pdf -a claude-code,lemonclaw").ok();
    base("1.1.0")
        .file("doc.md", TEXT.replace("seven", "SEVEN"))
        .file("new.sh", "#!/bin/sh\n")
        .file("requirements.txt", "httpx\n")
        .meta("requires: { env: [TOKEN] }")
        .publish();
    user
}

/// `pdf` 1.0.0 is installed and locked.
pub(crate) fn locked_project() -> User {
    let user = User::with_registry();
    user.skill("pdf", "1.0.0")
        .file("run.sh", "#!/bin/sh\n")
        .file("r/styles.md", "a\r\n")
        .file("r/styles/a.md", "b\n")
        .publish();
    user.run("install pdf").ok();
    user
}

/// `pdf` has 1.0.0 and 1.1.0, each with a script `go.sh`, and 1.1.0 is installed.
pub(crate) fn two_releases() -> User {
    let user = User::with_registry();
    for version in ["1.0.0", "1.1.0"] {
        user.skill("pdf", version)
            .file("go.sh", "echo ran")
            .publish();
    }
    user.run("install pdf@1").ok();
    user
}

/// Makes an SSH key beside the project, and gives its public line.
pub(crate) fn ssh_key(user: &User, name: &str) -> String {
    Run::of(user.command(program("ssh-keygen")).args([
        "-q",
        "-t",
        "ed25519",
        "-N",
        "",
        "-C",
        name,
        "-f",
        &format!("../{name}"),
    ]))
    .ok();
    user.read(&format!("../{name}.pub")).trim().to_owned()
}

/// `pdf` 2.0.0 is installed for Claude Code. It needs a package and a variable, and the user has
/// hand-made copies of it in two other roots.
pub(crate) fn shadowed_project() -> User {
    let user = User::with_registry();
    user.skill("pdf", "2.0.0")
        .meta("requires: { env: [PDF_KEY] }")
        .file("requirements.txt", "alpha\n")
        .publish();
    user.run("install pdf -a claude-code").ok();
    user.skill("pdf", "1.9.0").at("~/.claude/skills/pdf");
    user.skill("pdf", "").at("~/.agents/skills/pdf");
    user
}

/// `pdf` 1.0.0 is installed for Claude Code from a static site, which now has 1.1.0 too.
pub(crate) fn update_from_site() -> (User, Server) {
    let publisher = User::with_registry();
    let server = Server::files(publisher.outside("site"));
    let release = |version| {
        publisher
            .skill("pdf", version)
            .file("doc.md", TEXT)
            .publish();
        publisher.run("registry export team ../site").ok();
    };
    release("1.0.0");
    let user = publisher.on_machine("reader").in_project("reading");
    user.run(&format!("registry add team sparse+{}", server.url))
        .ok();
    user.run("install pdf -a claude-code").ok();
    release("1.1.0");
    (user, server)
}

/// Has `act` happen whenever an archive is asked for, before it is sent.
pub(crate) fn during_download(server: &Server, act: impl Fn() + Send + Sync + 'static) {
    server.inject(move |request| {
        if request.target.ends_with(".zip") {
            act();
        }
        None
    });
}

/// The bundle `frontend` of `css` and `lint`, and `review`, which needs `lint` too, are installed
/// for two agents.
pub(crate) fn bundled_project() -> User {
    let user = User::with_registry();
    user.skill("css", "1.0.0").file("doc.md", TEXT).publish();
    user.skill("lint", "1.0.0").publish();
    user.skill("review", "1.0.0").needs("lint: ^1").publish();
    user.skill("frontend", "1.0.0")
        .bundles("css: ^1, lint: ^1")
        .publish();
    user.run("install frontend review -a claude-code,codex")
        .ok();
    user
}
