//! Tarballs, `.skill` files and served files, which are known by their content.

use crate::support::*;

const ENTRY: &str = "---\nname: a\ndescription: d\n---\n";

/// Runs `body` with `tar` open for writing as `bad.tar.gz`, after a `SKILL.md` has been added.
fn python_tar(user: &User, body: &str) {
    let script = format!(
        "import io, tarfile\n\
         tar = tarfile.open('bad.tar.gz', 'w:gz', compresslevel=1)\n\
         def add(name, data=b'', **fields):\n \
             info = tarfile.TarInfo(name); info.size = len(data)\n \
             for key, value in fields.items(): setattr(info, key, value)\n \
             tar.addfile(info, io.BytesIO(data))\n\
         add('a/SKILL.md', b'text')\n{body}\ntar.close()"
    );
    Run::of(user.command(python()).args(["-c", &script])).ok();
}

#[test]
fn every_kind_of_archive_gives_the_tree_of_the_folder_as_a_file_or_by_any_address() {
    let user = User::new();
    let long = format!("ref/{}/说明.md", "long".repeat(30));
    let files = [
        ("SKILL.md", ENTRY),
        (&long, "x"),
        ("hard", ENTRY),
        ("soft", ENTRY),
    ];
    for (path, text) in &files[..2] {
        user.write(&format!("../a/{path}"), text);
    }
    std::fs::hard_link(user.outside("a/SKILL.md"), user.outside("a/hard")).unwrap();
    #[cfg(unix)]
    user.link("../a/soft", "SKILL.md");
    #[cfg(windows)]
    user.write("../a/soft", ENTRY);
    let tree = user.json("info ../a")["tree"].clone();
    user.write("a.skill", zip_of(&files));
    user.write("download", zip_of(&files));
    for line in [
        "-czf a.tar.gz -C .. a",
        "-czf a.tgz -C ../a .",
        "--format=pax -cf a.tar -C .. a",
    ] {
        Run::of(user.command(program("tar")).args(line.split(' '))).ok();
    }
    user.commit(user.outside("a"));
    user.git(
        user.outside("a"),
        "archive --prefix=r-main/ --format=tgz -o ../project/main HEAD",
    );

    let server = Server::files(user.project.clone());
    for file in ["a.skill", "download", "a.tar.gz", "a.tgz", "a.tar", "main"] {
        for place in ["../project", &server.url] {
            let user = user.in_project(&fastrand::u32(..).to_string());
            user.run(&format!("add {place}/{file}")).ok();
            assert!(
                user.read("skillpkg.lock").contains(tree.as_str().unwrap()),
                "{place}/{file}"
            );
            user.teammate().run("install --locked").ok();
        }
    }
    user.run("add a.skill").ok();
    user.run("check a.tgz").ok();
}

#[test]
fn a_served_entry_file_is_a_skill_and_any_other_file_is_named_as_none() {
    let user = User::new();
    let server = Server::files(user.outside("www"));
    user.write("../www/docs/skill.md", ENTRY);
    user.write("../www/README.md", "# Hello");
    user.write("../www/a.tgz", b"\xfd7zXZ\0");
    user.run(&format!("add {}/docs/skill.md", server.url)).ok();
    user.teammate().run("install --locked").ok();
    user.append("../www/docs/skill.md", "more");
    user.run("update").ok();
    user.run("read a").ok().prints("more");
    for file in ["README.md", "a.tgz"] {
        user.run(&format!("add {}/{file}", server.url))
            .exits(1)
            .says("is not a zip, a tarball or");
    }
}

#[test]
fn a_tarball_passes_the_same_rules_and_limits_as_a_zip() {
    let user = User::new();
    for (body, message) in [
        ("add('../evil')", "leads out of the tarball"),
        ("add('/etc/evil')", "leads out of the tarball"),
        ("add('a/SKILL.md')", "is used twice"),
        ("add('a/x'); add('a/X')", "same name on macOS"),
        ("add('a/aux.txt')", "aux.txt"),
        (
            "add('a/l', type=tarfile.SYMTYPE, linkname='/etc/passwd')",
            "`l` is a link",
        ),
        (
            "add('other'); add('a/l', type=tarfile.SYMTYPE, linkname='../other')",
            "`l` is a link",
        ),
        (
            "add('a/l', type=tarfile.SYMTYPE, linkname='..'); add('a/l/x')",
            "is used twice",
        ),
        (
            "add('a/l', type=tarfile.LNKTYPE, linkname='/etc/passwd')",
            "leads out of the tarball",
        ),
        ("add('a/pipe', type=tarfile.FIFOTYPE)", "a special file"),
        (
            "for n in range(10_001): add(f'a/{n}')",
            "limit of 10000 files",
        ),
        ("add('a/zeros', bytes(251 << 20))", "limit of 250 MiB"),
        ("add('zeros', bytes(300 << 20))", "limit of 250 MiB"),
        ("add('a/' + 'x' * (33 << 20))", "limit of 32 MiB"),
        (
            "add('big', bytes(9 << 20))\nfor n in range(30): add(f'{n}', type=tarfile.LNKTYPE, linkname='big')",
            "limit of 250 MiB",
        ),
        (
            "for n in range(9): add(f'{n}/' + 'x/' * 2000 + 'x')",
            "limit of 16 MiB",
        ),
    ] {
        python_tar(&user, body);
        user.run("add bad.tar.gz").exits(1).says(message);
        assert_eq!(user.ls(""), "bad.tar.gz");
    }
    python_tar(&user, "add('a/more', b'x' * 5000)");
    let whole = std::fs::read(user.path("bad.tar.gz")).unwrap();
    user.write("bad.tar.gz", &whole[..whole.len() - 4]);
    user.fails("add bad.tar.gz", "bad-archive");
    user.write("padded.tar.gz", [whole, vec![0; 1000]].concat());
    user.run("add padded.tar.gz").ok();
}

#[test]
fn a_served_entry_file_is_no_tarball_for_a_word_and_its_missing_files_are_named() {
    let user = User::new();
    let server = Server::files(user.outside("www"));
    // A tarball has `ustar` at byte 257.
    let text = format!("{ENTRY:x<256}mustard, as in [the recipe](references/recipe.md)");
    user.write("../www/SKILL.md", text);
    user.run(&format!("add {}/SKILL.md", server.url))
        .ok()
        .says("without the files that it links to: references/recipe.md");
}

#[test]
fn an_archive_that_is_too_large_has_the_way_round_named() {
    let user = User::new();
    user.write("all.zip", [&b"PK\x03\x04"[..], &vec![0; 51 << 20]].concat());
    let server = Server::files(user.project.clone());
    for place in [".", &server.url] {
        user.run(&format!("add {place}/all.zip"))
            .exits(1)
            .says("50 MiB")
            .says("unpack it and add the folder");
    }
}

#[test]
fn pack_under_another_name_leaves_out_its_last_zip() {
    let user = User::new();
    user.skill("b", "1.0.0").at(".");
    user.run("pack . --name c").ok();
    let first = contents(&user.project);
    user.run("pack . --name c")
        .ok()
        .says("left out c-1.0.0.zip");
    assert!(contents(&user.project) == first);
}

#[test]
fn a_hash_sign_in_a_folders_name_does_not_hide_the_archives_name() {
    let user = User::new();
    let entry = "---\nname: e\ndescription: About e.\n---\n";
    user.write("c#/e-2.0.0.zip", zip_of(&[("SKILL.md", entry)]));
    user.run("add ./c#/e-2.0.0.zip").ok();
    assert_eq!(user.installed(), "e-2.0.0");
}
