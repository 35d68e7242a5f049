//! What a registry or a zip can hold, and what must be refused.

use std::io::{Cursor, Write};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use skillpkg_index_format::archive::{self, Archive, Compression, Source};
use skillpkg_index_format::{Digest, IndexFile, Release};

use crate::support::*;

const ENTRY: (&str, &str) = ("SKILL.md", "---\nname: pdf\ndescription: d\n---\n");

fn with_link() -> Vec<u8> {
    let mut zip = zip::ZipWriter::new_append(Cursor::new(zip_of(&[ENTRY]))).unwrap();
    zip.add_symlink(
        "link",
        "/etc/passwd",
        zip::write::SimpleFileOptions::default(),
    )
    .unwrap();
    zip.finish().unwrap().into_inner()
}

fn patched(mut bytes: Vec<u8>, old: &[u8], new: &[u8]) -> Vec<u8> {
    while let Some(at) = bytes.windows(old.len()).position(|window| window == old) {
        bytes[at..at + old.len()].copy_from_slice(new);
    }
    bytes
}

fn bad_zips() -> Vec<(Vec<u8>, &'static str)> {
    let with = |path| zip_of(&[ENTRY, (path, "x")]);
    let long = zip_of(&[ENTRY, ("big", &"a".repeat(70_001))]);
    vec![
        (with("../escape"), "escape"),
        (with("/absolute"), "absolute"),
        (with("aux.txt"), "Windows"),
        (with("skill.MD"), "same name"),
        (
            patched(
                zip_of(&[ENTRY, ("twin1", "a"), ("twin2", "b")]),
                b"twin2",
                b"twin1",
            ),
            "not a valid zip",
        ),
        (
            patched(long, &70_001_u32.to_le_bytes(), &10_u32.to_le_bytes()),
            "header",
        ),
        (with_link(), "link"),
        (b"PK not a zip".to_vec(), "not a valid zip"),
    ]
}

/// Has the registry serve `bytes` as `pdf` 1.1.0, with a line that has their true digest.
fn plant(user: &User, bytes: &[u8], change: impl FnOnce(&mut serde_json::Value)) {
    user.write("../planted.zip", bytes);
    let blob = user.git(user.registry(), "hash-object -w ../planted.zip");
    user.tamper("pdf", |lines| {
        let first = lines.lines().next().unwrap();
        let mut line: serde_json::Value = serde_json::from_str(first).unwrap();
        (line["version"], line["blob"], line["size"]) =
            ("1.1.0".into(), blob.into(), bytes.len().into());
        line["sha256"] = Digest::of(bytes).to_string().into();
        change(&mut line);
        format!("{first}\n{line}\n")
    });
    user.run("registry refresh --accept").ok();
}

#[test]
fn a_bad_archive_does_not_stop_an_export_and_its_page_offers_nothing() {
    for (bytes, reason) in [
        (zip_of(&[("a", "")]), "no SKILL.md"),
        (zip_of(&[ENTRY]), "contents are not those recorded"),
    ] {
        let user = User::with_registry();
        user.skill("pdf", "1.0.0").publish();
        plant(&user, &bytes, |_| {});
        for _ in 0..2 {
            user.run("registry export team ../www").ok().says(reason);
        }
        let page = user.read("../www/browse/pdf.html");
        assert!(page.contains(reason) && page.contains("skillpkg install pdf@1.0.0"));
        assert_eq!(page.matches("skillpkg install").count(), 1);
    }
}

#[test]
fn a_bad_archive_in_a_registry_changes_nothing_even_with_force() {
    let user = User::with_registry();
    user.skill("pdf", "1.0.0").publish();
    user.run("install pdf").ok();
    user.run("pack .skillpkg/skills/pdf-1.0.0 -o ..").ok();
    let (before, valid) = (
        contents(&user.project),
        std::fs::read(user.outside("pdf-1.0.0.zip")).unwrap(),
    );
    let refused = |code, reason: &str| {
        user.run("update --force").exits(code).says(reason);
        assert_eq!(contents(&user.project), before, "{reason}");
    };
    let ours = [
        (zip_of(&[ENTRY, (".git/config", "")]), ".git"),
        (
            zip_of(&[ENTRY, (".skillpkg.json", "")]),
            "reserves that name",
        ),
        (zip_of(&[("a", "")]), "no SKILL.md"),
    ];
    for (bytes, reason) in bad_zips().into_iter().chain(ours) {
        plant(&user, &bytes, |_| {});
        refused(1, reason);
    }
    plant(&user, &zip_of(&[ENTRY]), |_| {});
    refused(3, "contents are not those recorded");
    refused(3, "`skillpkg registry check team` shows more");
    plant(&user, &valid, |line| {
        line["dependencies"] = serde_json::json!({"pdf": "*"})
    });
    refused(3, "dependencies are not those recorded");
    plant(&user, b"other bytes", |line| {
        line["sha256"] = "1".repeat(64).into()
    });
    refused(3, "sha256 is");
    plant(&user, b"cut", |line| line["size"] = 4.into());
    refused(3, "not the 4 bytes recorded");
    plant(&user, b"missing", |line| {
        line["blob"] = "1".repeat(40).into()
    });
    refused(1, "has no archive");
    assert!(!user.outside("escape").exists());
}

#[test]
fn a_bad_zip_that_someone_brings_is_refused() {
    let user = User::new();
    for (bytes, reason) in bad_zips() {
        user.write("pdf.zip", bytes);
        user.run("install pdf.zip").exits(1).says(reason);
        assert!(!user.has("skillpkg.toml") && !user.has(".skillpkg/skills"));
    }
}

#[test]
fn input_past_each_limit_is_refused_by_name_within_256_mib() {
    let user = User::new();
    let refused = |path: &str, limit: &str| {
        let mut command = user.skillpkg(&format!("install ./{path}"));
        // No other system can cap the memory so.
        if cfg!(target_os = "linux") {
            let capped = format!(
                "ulimit -d 262144; exec {} install ./{path}",
                binary().display()
            );
            command = user.command("sh");
            command.args(["-c", &capped]);
        }
        Run::of(&mut command).exits(1).says(limit);
    };
    let sparse = |path: &str, size| {
        std::fs::File::create(user.path(path))
            .unwrap()
            .set_len(size)
            .unwrap()
    };
    user.skill("large", "").at("large");
    sparse("large/data", 251 << 20);
    refused("large", "limit of 250 MiB");
    sparse("large.zip", 4 << 30);
    refused("large.zip", "limit of 50 MiB");
    let names: Vec<String> = (0..10_000).map(|index| format!("f{index}")).collect();
    user.write(
        "many.zip",
        zip_of(
            &names
                .iter()
                .map(|name| (name.as_str(), ""))
                .chain([ENTRY])
                .collect::<Vec<_>>(),
        ),
    );
    refused("many.zip", "limit of 10000 files");
    let mut bomb = zip::ZipWriter::new_append(Cursor::new(zip_of(&[("a", "")]))).unwrap();
    bomb.start_file("SKILL.md", zip::write::SimpleFileOptions::default())
        .unwrap();
    (0..240).for_each(|_| bomb.write_all(&[0; 1 << 20]).unwrap());
    user.write("bomb.zip", bomb.finish().unwrap().into_inner());
    refused("bomb.zip", "binary");
    user.skill("long", "").file(&"a".repeat(241), "").at("long");
    refused("long", "limit of 240 bytes");
    user.write("long.zip", zip_of(&[ENTRY, (&"a".repeat(4097), "")]));
    refused("long.zip", "limit of 4096 bytes");
    user.skill("wide", "")
        .meta(&format!("x: {}", "a".repeat(70_000)))
        .at("wide");
    refused("wide", "limit of 64 KiB");
    user.skill("deep", "")
        .meta(&format!("x: {}", "[".repeat(60_000)))
        .at("deep");
    refused("deep", "limit of 64 levels");
}

#[test]
fn a_damaged_or_deleted_cache_heals_itself() {
    let user = User::new();
    let server = Server::git(user.outside(""));
    user.run("registry init ../team.git").ok();
    user.run(&format!("registry add team {}/team.git", server.url))
        .ok();
    user.skill("pdf", "1.0.0").publish();
    user.run("install pdf skillpkg").ok();
    let damages: [fn(Vec<u8>) -> Vec<u8>; 3] = [
        |bytes| bytes.iter().map(|byte| byte ^ 1).collect(),
        |bytes| bytes[..bytes.len() / 2].to_vec(),
        |_| Vec::new(),
    ];
    for (round, damage) in damages.into_iter().enumerate() {
        user.run("search pdf").ok();
        for (path, bytes) in contents(user.path("~/.cache/skillpkg"))
            .into_iter()
            .filter(|(path, _)| round > 0 || !path.ends_with("HEAD"))
        {
            user.delete(&format!("~/.cache/skillpkg/{path}"));
            user.write(&format!("~/.cache/skillpkg/{path}"), damage(bytes));
        }
        user.delete(".skillpkg");
        user.run("install --locked").ok();
        user.run("verify").ok();
        user.run("search pdf").ok().prints("About pdf");
    }
    user.run("cache prune").ok().prints("archives  2");
    user.run("cache clean").ok().prints("archives  0");
    user.run("update").ok();
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn pack_then_unpack_is_the_identity_and_its_index_line_round_trips(
        mut files in prop::collection::btree_map("([a-c说]{1,2}/){0,2}[a-zé ]{0,5}\\.x", (prop::collection::vec(any::<u8>(), 0..300), any::<bool>()), 0..8),
        description in ".*",
    ) {
        files.insert("SKILL.md".into(), (Vec::new(), false));
        let sources: Vec<_> = files.iter().map(|(path, (bytes, executable))| Source { path: path.parse().unwrap(), size: bytes.len() as u64, executable: *executable }).collect();
        let packed = archive::pack(&sources, Compression::Deflate, |path| Ok(&files[path.as_str()].0[..])).unwrap();
        let mut archive = Archive::open(&packed.bytes).unwrap();
        prop_assert_eq!(&archive.files().unwrap(), &packed.files);
        for (path, (bytes, executable)) in &files {
            prop_assert_eq!(&archive.read(path).unwrap().unwrap(), bytes);
            prop_assert_eq!(packed.files[path.as_str()].executable, *executable || bytes.starts_with(b"#!/"));
        }
        let mut release = Release::new("pdf".parse().unwrap(), "1.0.0".parse().unwrap(), &packed, Default::default());
        release.description = description;
        let mut text = Vec::new();
        IndexFile::append(&mut text, &release).unwrap();
        prop_assert_eq!(IndexFile::parse(&release.name, &text).releases, [release]);
    }
}
