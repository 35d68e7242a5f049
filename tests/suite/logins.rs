//! Wherever the user's `git fetch` works, so does skillpkg.

use crate::support::*;

/// "org:secret" and "token:".
const LOGINS: [&str; 2] = ["Basic b3JnOnNlY3JldA==", "Basic dG9rZW46"];
const HELPER: &str =
    "[credential]\nhelper = \"!f() { grep -q username=org && echo password=secret; }; f\"\n";

fn require_login(server: &Server) {
    server.inject(|request| {
        let login = request.headers.get("authorization");
        let is_known = login.is_some_and(|login| LOGINS.contains(&login.as_str()));
        (!is_known).then(|| Reply::new(401, "WWW-Authenticate: Basic realm=\"git\"", ""))
    });
}

fn private_repository() -> (User, Server) {
    let user = User::new();
    user.upstream(&[("a", "a")]);
    let server = Server::git(user.outside(""));
    require_login(&server);
    (user, server)
}

#[test]
fn a_user_alone_in_an_address_is_a_name_for_the_helper_or_else_a_token() {
    let (user, server) = private_repository();
    let with_user = |name: &str| server.url.replace("://", &format!("://{name}@")) + "/o/r.git";
    user.git(user.outside(""), "clone -q --bare o/r o/r.git");
    user.fails(&format!("add {}", with_user("org")), "credentials");
    user.write("~/.gitconfig", HELPER);
    server.requests();
    user.run(&format!("add {}", with_user("org"))).ok();
    // Some hosts lock an account after a few wrong passwords.
    let refused = server
        .requests()
        .into_iter()
        .filter(|(_, status)| *status == 401);
    assert!(
        refused
            .into_iter()
            .all(|(it, _)| !it.headers.contains_key("authorization"))
    );
    user.run(&format!("add {} -v", with_user("token")))
        .ok()
        .never("token");
}

#[test]
fn the_users_conditional_configuration_counts_and_the_checkouts_own_does_not() {
    let (user, server) = private_repository();
    let rewrite = format!(
        "[url \"{}/\"]\ninsteadOf = http://127.0.0.1:9/\n",
        server.url
    );
    user.write(
        "~/.gitconfig",
        "[includeIf \"gitdir:~/work/\"]\npath = work.config\n",
    );
    user.write(
        "~/work.config",
        format!("{rewrite}{HELPER}username = org\n"),
    );
    let line = "add http://127.0.0.1:9/o/r";
    let work = user.in_project("home/work/project");
    work.git(&work.project, "init -q");
    work.append(
        ".git/config",
        "[credential]\nhelper = \"!touch ~/obeyed\"\n[http]\nproxy = 127.0.0.1:9\n",
    );
    work.run(line).ok();
    user.run("update -C ../home/work/project").ok();
    assert!(!user.has("~/obeyed"));

    user.git(&user.project, "init -q");
    user.append(".git/config", &user.read("~/work.config"));
    user.fails(line, "network");
}

#[cfg(unix)]
#[test]
fn with_only_an_ssh_key_a_repository_on_github_is_fetched_over_ssh() {
    let (user, hub) = User::with_hub();
    user.upstream(&[("a", "a")]);
    user.git(user.outside(""), "clone -q --bare o/r o/r.git");
    require_login(&hub);
    user.fails("add o/r", "credentials");

    let serve = "echo \"$@\" >> \"$0.log\"\nfor last; do :; done\ncd \"${0%/*}\"\nexec sh -c \"git ${last#git-}\"";
    user.script("../ssh", serve);
    let user = user.with("GIT_SSH_COMMAND", user.outside("ssh"));
    user.at_terminal("add o/r", "").ok().never("Username");
    assert!(user.read("../ssh.log").contains("git@github.com"));
    assert!(
        user.read("skillpkg.toml")
            .contains("https://github.com/o/r")
    );
    user.teammate().run("install --locked").ok();
    user.run("outdated").ok();
}

#[test]
fn a_registrys_commits_are_signed_if_the_users_are() {
    let user = User::new();
    let key = ssh_key(&user, "key");
    user.write("../allowed", format!("* {key}"));
    let (key, allowed) = (user.outside("key"), user.outside("allowed"));
    let config = format!(
        "[commit]\ngpgsign = true\n[user]\nsigningkey = {}\n[gpg]\nformat = ssh\n\
         [gpg \"ssh\"]\nallowedSignersFile = {}\n",
        key.display(),
        allowed.display()
    );
    user.write("~/.gitconfig", config);
    let server = Server::git(user.outside(""));
    user.git(user.outside(""), "init -q --bare remote.git");
    for (address, folder) in [
        ("../local.git".to_owned(), "local.git"),
        (format!("{}/remote.git", server.url), "remote.git"),
    ] {
        user.run(&format!("registry init {address}")).ok();
        user.skill("a", "1.0.0")
            .publish_with(&format!("--registry {address}"))
            .ok();
        assert_eq!(
            user.git(user.outside(folder), "log --all --format=%G?"),
            "G\nG\nG\nG\nG"
        );
    }
    user.delete("../key");
    user.skill("b", "1.0.0")
        .publish_with("--registry ../local.git")
        .exits(1)
        .says("commit.gpgsign");
}

#[test]
fn a_token_in_an_address_is_tried_after_a_helpers_other_account_and_is_never_shown() {
    let (user, server) = private_repository();
    let add = |token: &str| {
        let url = server.url.replace("://", &format!("://{token}@"));
        user.run(&format!("add {url}/o/r/.git -v"))
    };
    add("expired").exits(1).never("expired@");

    let helper =
        "[credential]\nhelper = \"!f() { echo username=org; echo password=secret; }; f\"\n";
    user.write("~/.gitconfig", helper);
    server.inject(|request| match request.headers.get("authorization") {
        Some(login) if login == LOGINS[1] => None,
        Some(_) => Some(Reply::new(404, "", "")),
        None => Some(Reply::new(401, "WWW-Authenticate: Basic realm=\"git\"", "")),
    });
    add("token").ok();
}

#[test]
fn conditional_settings_keep_their_order_and_each_counts_once() {
    let (user, server) = private_repository();
    let helper = |name: &str| format!("[credential]\nhelper = \"!echo {name} >> ~/asked; :\"\n");
    let include = "[includeIf \"gitdir:~/work/\"]\npath = work.config\n";
    let last = "[credential]\nusername = org\n\
                helper = \"!echo password=$(git config --global my.password); :\"\n\
                [my]\npassword = secret\n";
    user.write(
        "~/.gitconfig",
        [&helper("first"), include, &helper("third"), last].concat(),
    );
    user.write("~/work.config", helper("second"));
    let work = user.in_project("home/work/project");
    work.git(&work.project, "init -q");
    let url = format!("{}/o/r", server.url);

    work.git(&work.project, &format!("ls-remote {url}"));
    let by_git = user.read("~/asked");
    assert!(by_git.starts_with("first\nsecond\nthird\n"), "{by_git}");
    user.delete("~/asked");
    work.run(&format!("add {url}")).ok();
    assert_eq!(user.read("~/asked").replace(&by_git, ""), "");
}

#[cfg(unix)]
#[test]
fn a_terminal_is_asked_for_a_password_once() {
    let (user, server) = private_repository();
    user.git(user.outside("o/r"), "config uploadpack.allowFilter true");
    user.write("~/.gitconfig", "[credential]\nusername = org\n");
    let run = user
        .at_terminal(&format!("add {}/o/r", server.url), "secret")
        .ok();
    assert_eq!(run.stdout.matches("Password for").count(), 1);
}
