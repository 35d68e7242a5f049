//! Yanks, revocations, rewritten indexes, signatures and age.

use crate::support::*;

#[test]
fn a_rewritten_index_is_refused_until_accepted() {
    type Change = fn(String) -> String;
    let changes: [(Change, &str); 3] = [
        (
            |lines| lines.lines().last().unwrap().to_owned(),
            "`pdf` 1.0.0 is no longer listed",
        ),
        (
            |lines| lines.replacen("\"size\":", "\"size\":1", 1),
            "`pdf` 1.0.0 has a different `size`",
        ),
        (
            |lines| lines.replace("revoked", "active"),
            "`pdf` 1.0.0 was revoked, and no longer is",
        ),
    ];
    for (change, complaint) in changes {
        let user = two_releases();
        user.run("revoke pdf@1.0.0 --reason bad").ok();
        user.tamper("pdf", change);
        user.delete("~/.cache/skillpkg");
        for line in ["update", "search pdf", "registry refresh", "verify"] {
            user.run(line).exits(3).says(complaint);
        }
        user.teammate()
            .run("registry check")
            .exits(3)
            .says(complaint);
        user.run("registry refresh --accept").ok();
        user.run("update").ok();
    }
}

#[test]
fn squashed_history_with_the_same_lines_is_fine_and_a_forced_rollback_is_not() {
    let user = two_releases();
    let server = Server::git(user.outside(""));
    user.replace(
        "skillpkg.toml",
        "../team.git",
        &format!("{}/team.git", server.url),
    );
    user.run("update").ok();
    let older = user.git(user.registry(), "rev-parse skillpkg/index~");
    let squashed = user.git(
        user.registry(),
        "commit-tree -m squashed skillpkg/index^{tree}",
    );
    user.git(
        user.registry(),
        &format!("update-ref refs/heads/skillpkg/index {squashed}"),
    );
    user.run("update").ok();
    user.git(
        user.registry(),
        &format!("update-ref refs/heads/skillpkg/index {older}"),
    );
    user.run("update")
        .exits(3)
        .says("`pdf` 1.1.0 is no longer listed");
}

#[test]
fn with_signers_only_their_releases_are_locked_or_restored() {
    let user = two_releases();
    let (release, _) = (ssh_key(&user, "release"), ssh_key(&user, "stranger"));
    user.replace(
        "skillpkg.toml",
        "name = \"team\"",
        &format!("name = \"team\"\nsigners = [\"{release}\"]"),
    );
    user.teammate()
        .run("install")
        .exits(3)
        .says("is not signed");
    user.run("install").exits(3).says("is not signed");
    user.skill("pdf", "1.1.0")
        .file("go.sh", "echo ran")
        .publish_with("--sign ../release")
        .ok()
        .says("1 newly signed");
    user.teammate().run("install").ok();
    user.run("info pdf")
        .ok()
        .prints("release (a listed signer)");

    user.skill("pdf", "1.2.0")
        .publish_with("--sign ../stranger")
        .ok();
    user.run("update").exits(3).says("not a listed signer");
    let signatures = user.json("info pdf@1.1.0")["signatures"].to_string();
    user.tamper("pdf", |lines| {
        lines.replacen(
            "\"status\"",
            &format!("\"signatures\":{signatures},\"status\""),
            1,
        )
    });
    user.run("install pdf@1.0.0")
        .exits(3)
        .says("does not match it");
    assert!(user.read("skillpkg.lock").contains("1.1.0"));
    user.run("registry check")
        .exits(3)
        .says("1.0.0 has a signature that does not match")
        .says("1.2.0 is signed by");
}

#[cfg(unix)]
#[test]
fn a_signature_made_through_the_agent_is_one_that_ssh_keygen_accepts() {
    let user = User::with_registry();
    let public = ssh_key(&user, "release");
    let user = user.with("SSH_AUTH_SOCK", user.outside("agent"));
    let script = format!(
        "ssh-add -q ../release && rm ../release && {} publish ./pdf --sign ../release.pub",
        binary().display()
    );
    user.skill("pdf", "1.0.0").needs("skillpkg: ^1").at("pdf");
    Run::of(
        user.command(program("ssh-agent"))
            .args(["sh", "-c", &script]),
    )
    .ok();
    let info = user.json("info pdf");
    let field = |name: &str| info[name].as_str().unwrap();
    let message = format!(
        "skillpkg release 1\nname pdf\nversion 1.0.0\nsha256 {}\ntree {}\ndependency skillpkg ^1\n",
        field("sha256"),
        field("tree")
    );
    user.write("message", message);
    user.write("signature", info["signatures"][0].as_str().unwrap());
    user.write("allowed", format!("me {public}"));
    Run::of(user.command("sh").args([
        "-c",
        "ssh-keygen -Y verify -f allowed -I me -n skillpkg -s signature < message",
    ]))
    .ok();
}

#[test]
fn a_release_younger_than_the_minimum_age_waits() {
    let user = User::new();
    user.run("registry init ../team.git").ok();
    user.run("registry add team ../team.git --minimum-age 3d")
        .ok();
    let publisher = user.on_machine("publisher");
    for version in ["1.0.0", "1.1.0"] {
        publisher.skill("pdf", version).publish();
    }
    publisher
        .run("install pdf")
        .exits(1)
        .says("can be picked from 20");
    user.tamper("pdf", |lines| {
        lines.replacen("\"published\":\"20", "\"published\":\"19", 1)
    });
    user.run("install pdf")
        .ok()
        .says(" + pdf 1.0.0")
        .says("`pdf` 1.1.0 is younger than `minimum-age`");
}

#[test]
fn lines_from_a_newer_skillpkg_are_passed_over_and_kept() {
    let user = two_releases();
    let newer =
        "{\"v\":2,\"name\":\"pdf\",\"version\":\"1.5.0\",\"status\":\"active\",\"future\":[1]}\n";
    user.tamper("pdf", |lines| {
        lines.replace("\"status\"", "\"extra\":true,\"status\"") + newer
    });
    user.run("update").ok().says("1.5.0 needs a newer skillpkg");
    user.run("yank pdf@1.0.0").ok();
    user.skill("pdf", "1.5.0")
        .publish_with("--json")
        .fails("version-exists");
    user.skill("pdf", "1.2.0").publish();
    let index = user.git(user.registry(), "grep -h pdf skillpkg/index");
    assert!(index.contains(newer) && index.matches("\"extra\":true").count() == 2);
}

#[test]
fn a_revoked_copy_goes_even_if_the_lockfile_has_moved_on_and_its_edits_conflict() {
    let user = two_releases();
    user.replace(".skillpkg/skills/pdf-1.1.0/SKILL.md", "This is", "Mine is");
    user.run("revoke pdf@1.1.0 --reason bad").ok();
    let teammate = user.teammate();
    teammate.run("update").ok();
    user.write("skillpkg.lock", teammate.read("skillpkg.lock"));
    for line in ["run pdf go.sh", "verify", "doctor"] {
        user.run(line).exits(3).says("revoked");
    }
    user.run("install").ok().says("only in the backup");
    assert!(user.installed() == "pdf-1.0.0" && user.backed_up("Mine is"));
}

#[test]
fn a_revoked_release_with_no_successor_holds_up_neither_update_nor_remove() {
    let user = User::with_registry();
    for name in ["a", "b", "c"] {
        user.skill(name, "1.0.0").publish();
    }
    user.run("install a b").ok();
    user.run("revoke a@1.0.0 --reason bad").ok();
    user.skill("b", "1.1.0").publish();
    user.run("update").exits(3).says("`a` 1.0.0 was revoked");
    assert_eq!(user.installed(), "b-1.1.0");
    user.tamper("c", |_| String::new());
    user.run("remove a").ok().says("was rewritten");
}

#[test]
fn the_users_own_signers_bind_a_project_and_an_export() {
    let user = two_releases();
    user.run(&format!(
        "registry add -g mine ../team.git --signer '{}'",
        ssh_key(&user, "release")
    ))
    .ok();
    user.run("install").exits(3).says("is not signed");
    user.run("registry export team ../www")
        .ok()
        .says("left out for other installers");
    assert!(
        !user
            .read("../www/.well-known/agent-skills/index.json")
            .contains("pdf")
    );
}

#[test]
fn a_skill_whose_index_file_is_malformed_is_not_taken_to_be_safe() {
    for is_revoked in [true, false] {
        let user = two_releases();
        if is_revoked {
            user.on_machine("maintainer")
                .run("revoke pdf@1.1.0 --reason bad")
                .ok();
        }
        user.tamper("pdf", |lines| lines + "{not json\n");
        user.run("registry refresh").ok();
        user.run("run pdf go.sh").exits(1).never("ran\n");
        for line in ["run pdf go.sh", "setup pdf", "doctor"] {
            user.fails(line, "bad-registry");
        }
    }
}

/// The user demands signers for `address`. Each of `spellings` reaches the same unsigned `pdf`.
fn assert_signers_bind(origin: &User, address: &str, spellings: &[String]) {
    let strict = origin.on_machine("strict");
    let key = ssh_key(origin, "release");
    strict
        .run(&format!("registry add -g mine {address} --signer '{key}'"))
        .ok();
    for (index, spelling) in spellings.iter().enumerate() {
        let lenient = origin.in_project(&format!("lenient-{index}"));
        lenient
            .run(&format!("install pdf --registry {spelling}"))
            .ok();

        let typed = strict.in_project(&format!("typed-{index}"));
        typed.fails(
            &format!("install pdf --registry {spelling}"),
            "bad-signature",
        );
        let cloned = strict.in_project(&format!("cloned-{index}"));
        cloned.write(
            "skillpkg.toml",
            format!("[[registry]]\nname = 'team'\nurl = '{spelling}'\n[skills]\npdf = '2'\n"),
        );
        cloned.fails("install", "bad-signature");
        assert_eq!(
            [typed.installed(), cloned.installed()],
            ["", ""],
            "{spelling}"
        );
    }
}

#[test]
fn the_users_signers_bind_every_spelling_of_a_url() {
    let user = User::with_pdf();
    let url = Server::git(user.outside("")).url;
    let spellings =
        ["team.git/", "team", "/team.git", "%74eam.git"].map(|path| format!("{url}/{path}"));
    assert_signers_bind(&user, &format!("{url}/team.git"), &spellings);
}

#[test]
fn the_users_signers_bind_every_spelling_of_a_path() {
    let user = User::with_pdf();
    #[cfg(unix)]
    {
        user.link("../link.git", user.registry());
        user.link("../linked-folder", user.outside(""));
    }
    let spellings = [
        "../team.git/".to_owned(),
        "..//team.git".to_owned(),
        file_url(user.outside("%74eam.git")),
        #[cfg(unix)]
        "../link.git".to_owned(),
        #[cfg(unix)]
        "../linked-folder/team.git".to_owned(),
    ];
    assert_signers_bind(&user, "../team.git", &spellings);
}

/// A project that uses Claude Code, whose user has a `pdf` that another machine has revoked.
fn revoked_in_the_users_scope() -> User {
    let maintainer = User::with_pdf();
    let user = maintainer.on_machine("reader").in_project("reading");
    user.run("install -g pdf --registry ../team.git -a claude-code")
        .ok();
    user.run("install markdown-links -a claude-code").ok();
    maintainer.run("revoke pdf@2.0.0 --reason bad").ok();
    user
}

#[test]
fn doctor_in_a_project_finds_a_revoked_skill_of_the_users() {
    let report = revoked_in_the_users_scope().fails("doctor", "revoked");
    assert!(
        problems(&report, "revoked")
            .iter()
            .any(|problem| problem["skill"] == "pdf")
    );
}

#[test]
fn list_and_which_in_a_project_warn_of_a_revoked_skill_of_the_users() {
    let user = revoked_in_the_users_scope();
    user.run("registry refresh -g").ok();
    for line in ["list", "list -a claude-code", "which pdf"] {
        warning(&user.json(line), "revoked", "pdf");
    }
}

#[test]
fn a_fix_that_is_too_young_can_be_taken_with_the_hinted_command() {
    let maintainer = User::with_registry();
    maintainer.skill("pdf", "1.0.0").publish();
    maintainer.tamper("pdf", |line| {
        line.replace("\"published\":\"20", "\"published\":\"19")
    });
    let maintainer = maintainer.on_machine("maintainer");
    let user = maintainer.on_machine("reader").in_project("reading");
    user.run("registry add team ../team.git --minimum-age 3d")
        .ok();
    user.run("install pdf").ok();
    maintainer.skill("pdf", "1.0.1").publish();
    maintainer.run("revoke pdf@1.0.0 --reason bad").ok();

    let report = user.fails("update pdf", "revoked");
    let command = suggested_command(&report, "--minimum-age");
    assert_eq!(command, "update pdf --minimum-age 0");
    let hints = problems(&report, "revoked")[0]["hints"].to_string();
    assert!(hints.contains("3d") && hints.contains(&command), "{hints}");
    user.run(&command).ok();
    assert_eq!(user.installed(), "pdf-1.0.1");
    assert!(user.read("skillpkg.toml").contains("minimum-age = \"3d\""));
    user.teammate().run("install --locked").ok();
}

#[test]
fn a_revoked_copy_goes_even_if_a_hand_made_folder_blocks_its_successor() {
    let user = two_releases();
    user.run("revoke pdf@1.1.0 --reason bad").ok();
    let teammate = user.teammate();
    teammate.run("update").ok();
    user.write("skillpkg.lock", teammate.read("skillpkg.lock"));
    let folder = user
        .skill("pdf", "")
        .file("mine.md", "")
        .at(".skillpkg/skills/pdf-1.0.0");
    let hand_made = contents(&folder);

    user.fails("install", "occupied");
    assert_eq!(user.installed(), "pdf-1.0.0");
    assert_eq!(contents(&folder), hand_made);
    assert!(user.backed_up("This is pdf 1.1.0"));
}

#[test]
fn remove_does_not_pin_a_release_that_signers_refuse() {
    let user = User::with_pdf();
    user.run("install skillpkg").ok();
    let key = ssh_key(&user, "release");
    user.run(&format!(
        "registry add -g mine ../team.git --signer '{key}'"
    ))
    .ok();
    user.replace("skillpkg.toml", "[skills]\n", "[skills]\npdf = '*'\n");
    let lockfile = user.read("skillpkg.lock");
    user.fails("remove skillpkg", "bad-signature");
    assert_eq!(user.read("skillpkg.lock"), lockfile);
}

#[test]
fn signers_bind_a_registry_that_the_user_lists_twice() {
    let user = User::with_pdf().in_project("other");
    let key = ssh_key(&user, "release");
    user.run("registry add -g lax ../team.git").ok();
    user.run(&format!(
        "registry add -g strict ../team.git --signer '{key}'"
    ))
    .ok();
    user.fails("install pdf", "bad-signature");
    user.fails("install -g pdf", "bad-signature");
}

#[test]
fn a_receipt_that_cannot_be_read_is_not_taken_for_the_users_own_folder() {
    for (receipt, code) in [("{", "modified"), (r#"{"format": 3}"#, "newer-format")] {
        let user = two_releases();
        user.write(".skillpkg/skills/pdf-1.1.0/.skillpkg.json", receipt);
        for line in ["run pdf go.sh", "setup pdf", "doctor"] {
            user.fails(line, code);
        }
        warning(&user.json("list"), code, "pdf");
    }
}

#[test]
fn a_projects_copy_is_judged_by_that_project_from_anywhere() {
    let user = two_releases();
    user.run("revoke pdf@1.1.0 --reason bad").ok();
    let script = user.path(".skillpkg/skills/pdf-1.1.0/go.sh");
    let line = format!("run {}", script.display());
    user.in_project("other").fails(&line, "revoked");
    user.fails(&format!("-g {line}"), "revoked");
    warning(
        &user.json("list -g --root .skillpkg/skills"),
        "revoked",
        "pdf",
    );
}

#[test]
fn a_source_with_revoked_content_is_refused_by_install_as_by_run() {
    let user = User::with_registry();
    user.skill("a", "1.0.0")
        .file("go.sh", "echo ran")
        .at("source");
    user.run("publish ./source").ok();
    user.run("install ./source").ok();
    user.run("revoke a@1.0.0 --reason bad").ok();
    user.fails("run a go.sh", "revoked");
    user.tamper("a", |lines| lines + "{not json\n");
    user.run("registry refresh").ok();
    for line in ["run a go.sh", "install --locked"] {
        user.fails(line, "bad-registry");
    }
    user.tamper("a", |lines| lines.replace("{not json\n", ""));
    user.run("registry refresh").ok();
    user.fails("install --locked", "revoked");
    assert_eq!(user.installed(), "");
}

#[test]
fn a_revoked_copy_in_an_outside_root_is_named_with_a_command_that_replaces_it() {
    let user = two_releases();
    user.run("install --root ../outside").ok();
    user.run("revoke pdf@1.1.0 --reason bad").ok();
    let report = user.json("update");
    user.run(&suggested_command(&report, "--root")).ok();
    assert_eq!(user.ls("../outside"), "pdf-1.0.0");
}

#[test]
fn a_key_signs_however_a_ci_system_or_an_editor_saved_it() {
    let user = User::with_registry();
    let public = ssh_key(&user, "key");
    user.append("skillpkg.toml", &format!("signers = ['{public}']\n"));
    let key = user.read("../key");
    for (name, saved) in [
        ("bare", key.trim_end().to_owned()),
        ("windows", format!("\u{feff}{}", key.replace('\n', "\r\n"))),
    ] {
        user.write("../key", &saved);
        user.skill(name, "1.0.0").publish_with("--sign ../key").ok();
        user.run(&format!("install {name}")).ok();
        assert_eq!(user.read("../key"), saved);
    }
}

#[test]
fn a_release_that_another_registry_has_revoked_is_neither_installed_nor_picked() {
    let user = two_releases();
    user.run("registry init ../up.git").ok();
    user.run("registry add up ../up.git").ok();
    user.skill("pdf", "1.1.0")
        .file("go.sh", "echo ran")
        .publish_with("--registry up")
        .ok();
    user.run("revoke pdf@1.1.0 --registry up --reason bad").ok();
    let text = "`pdf` 1.1.0 was revoked in registry `up`: bad";
    for line in ["verify", "install"] {
        user.run(line)
            .exits(3)
            .says(text)
            .says("move to 1.0.0 with `skillpkg update pdf`");
    }
    assert_eq!(user.installed(), "");
    user.run("update pdf").ok();
    assert_eq!(user.installed(), "pdf-1.0.0");
    user.fails("install pdf@=1.1.0", "revoked");
}

#[test]
fn the_way_off_a_yanked_release_is_about_the_same_root() {
    let user = two_releases();
    user.run("yank pdf@1.1.0").ok();
    let document = user.json("install --root out");
    let command = suggested_command(&document, "update");
    assert_eq!(command, "update --root out pdf");
    user.run(&command).ok();
    assert_eq!(user.ls("out"), "pdf-1.0.0");
}

#[test]
fn a_bad_line_in_another_registry_is_a_warning_to_install_and_fails_verify() {
    let user = User::new();
    for name in ["own", "team"] {
        user.run(&format!("registry init ../{name}.git")).ok();
        user.run(&format!("registry add {name} ../{name}.git")).ok();
        user.skill("a", "1.0.0")
            .publish_with(&format!("--registry {name}"))
            .ok();
    }
    user.run("install a").ok();
    user.tamper("a", |text| text + "{\n");
    user.run("registry refresh").ok();
    user.run("install").ok().says("is malformed at line 2");
    user.run("update").ok();
    user.run("verify").exits(1).says("is malformed at line 2");
}

#[cfg(unix)]
#[test]
fn a_receipt_that_may_not_be_read_is_not_called_damaged() {
    let user = User::with_pdf();
    user.run("install pdf -a claude-code").ok();
    user.set_mode(".claude/skills/pdf/.skillpkg.json", 0o000);
    user.run_unprivileged("run pdf true")
        .exits(3)
        .says("fix the permissions of that file")
        .never("--force");
}
