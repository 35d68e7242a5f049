//! A folder in a git checkout has the same tree however git wrote it out on this machine.

use crate::support::*;

const OWN: &str = ".skillpkg/skills/own-1.0.0";

/// A committed project with a `dir` source, and a clone of it as Git for Windows makes one.
fn with_clone(attributes: &str) -> (User, User) {
    let author = User::with_registry();
    author
        .skill("own", "1.0.0")
        .file("run.sh", "#!/bin/sh\necho hi\n")
        .file("long.json", format!("[{}0]\n", "0,".repeat(9000)))
        .file("committed-so.txt", "a\r\nb\r\n")
        .file("image.png", b"\x89PNG\r\n\x1a\n\0")
        .file("raw.csv", "a\r\nb\n")
        .file("go.bat", "@echo off\r\n")
        .at("skills/own");
    author.write(".gitattributes", "*.bat text eol=crlf\n*.csv -text\n");
    author.commit(&author.project);
    let rules = format!("{attributes}\n{}", author.read(".gitattributes"));
    author.write(".gitattributes", rules);
    author.run("install ./skills/own").ok();
    author.commit(&author.project);

    let teammate = author.on_machine("windows").in_project("clone");
    teammate.write("~/.gitconfig", "[core]\nautocrlf = true\n");
    teammate.git(teammate.outside(""), "clone -q project clone");
    assert!(teammate.read("skills/own/run.sh").contains("\r\n"));
    (author, teammate)
}

#[test]
fn with_autocrlf_a_committed_folder_restores_and_publishes_as_on_linux() {
    for attributes in ["", "* text=auto", "*.sh text"] {
        let (author, teammate) = with_clone(attributes);
        teammate.run("install --locked").ok();
        assert!(contents(teammate.path(OWN)) == contents(author.path(OWN)));
        teammate.run("install").ok();
        assert_eq!(teammate.git(&teammate.project, "status --short"), "");
        teammate.run("publish skills/own").ok();
        let again = author.json("publish skills/own");
        assert_eq!(again["releases"][0]["outcome"], "unchanged", "{again}");
    }
}

#[test]
fn what_is_edited_or_added_with_crlf_is_locked_as_it_will_be_committed() {
    let (author, teammate) = with_clone("");
    for file in ["run.sh", "new.md", "committed-so.txt", "go.bat", "raw.csv"] {
        teammate.append(&format!("skills/own/{file}"), "more\r\n");
    }
    teammate.run("install").ok();
    teammate.commit(&teammate.project);
    author.git(&author.project, "pull -q ../clone main");
    author.run("install --locked").ok();
    assert_eq!(author.read(&format!("{OWN}/new.md")), "more\n");
}

#[test]
fn only_git_can_say_that_crlf_is_not_meant() {
    let (author, teammate) = with_clone("");
    // An editor's own git made the checkout, and its settings are not the user's.
    teammate.delete("~/.gitconfig");
    teammate.run("install --locked").ok();

    author.write("skills/own/run.sh", "#!/bin/sh\r\necho hi\r\n");
    author.run("install").ok();
    assert!(author.read(&format!("{OWN}/run.sh")).contains("\r\n"));
}

#[test]
fn what_git_will_not_convert_keeps_its_crlf() {
    let user = User::new();
    user.write("~/.gitconfig", "[core]\nautocrlf = true\n");
    let is_kept = |folder: &str, file: &str| {
        user.skill("own", "").file(file, "a\r\n").at(folder);
        user.run(&format!("read ./{folder} {file}")).ok().stdout == "a\r\n"
    };
    user.write("mounted/.git", "gitdir: ../gone\n");
    assert!(is_kept("mounted/own", "a.txt"));
    user.delete("mounted");
    user.git(&user.project, "init -q");
    user.write(".gitignore", "vendor/\n");
    user.write(".gitattributes", "*.old -crlf\n");
    assert!(is_kept("vendor/own", "a.txt") && is_kept("skills/own", "a.old"));
    assert!(!is_kept("skills/own", "a.txt"));
}

#[cfg(windows)]
#[test]
fn on_windows_the_checkout_says_what_is_a_link_and_what_is_executable() {
    let user = User::new();
    let skill = user.skill("own", "1.0.0").file("tool", "no shebang");
    let skill = skill.file("alias.md", "SKILL.md");
    skill.file("shared", "../../shared").at("skills/own");
    user.write("shared/a.md", "shared");
    user.commit(&user.project);
    user.git(&user.project, "config core.symlinks false");
    for (mode, file) in [
        ("100755", "tool"),
        ("120000", "alias.md"),
        ("120000", "shared"),
    ] {
        let path = format!("skills/own/{file}");
        let id = user.git(&user.project, &format!("hash-object {path}"));
        let line = format!("update-index --cacheinfo {mode},{id},{path}");
        user.git(&user.project, &line);
    }
    user.git(&user.project, "commit -qm modes");
    let zip_of = |source: &str| {
        user.run(&format!("pack {source}")).ok();
        let zip = std::fs::read(user.path("own-1.0.0.zip")).unwrap();
        user.delete("own-1.0.0.zip");
        zip
    };
    assert!(zip_of("./skills/own") == zip_of(&file_url(&user.project)));
    user.run("install ./skills/own").ok();
    assert_eq!(user.read(&format!("{OWN}/shared/a.md")), "shared");
}
