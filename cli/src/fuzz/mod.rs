//! Mutation fuzzing of the parsers that we wrote. Each test makes a few thousand seeded inputs, or
//! goes on for `SKILLPKG_FUZZ_SECONDS`.

use std::panic::{RefUnwindSafe, catch_unwind};
use std::time::Instant;

use skillpkg_index_format::archive::{self, Archive, Compression};
use skillpkg_index_format::{IndexFile, Release, SkillPath, Version};

use crate::ScopeKind;
use crate::installed::receipt::Receipt;
use crate::skill::packages::{NodePackage, PythonPackage, name_in};
use crate::skill::{Files, Skill};
use crate::sources::Spec;

const TOKENS: &str = "\n|\r\n|---\n|: |- |  |[|]|{|}|\"|'|\"\"\"|\\|&a |*a|#|@|/|..|://|%2e|é|e\u{301}|周|\u{feff}|\0|.zip|-1.2.3|99999999999999999999|>|,|(|)";

/// Calls `parse` on mutations of `seeds`. An input that it accepts may become a seed in turn.
#[expect(
    clippy::disallowed_methods,
    reason = "how long to go on is the tester's choice"
)]
fn fuzz(seeds: &[&[u8]], parse: impl Fn(&[u8]) -> bool + RefUnwindSafe) {
    let seconds: u64 =
        std::env::var("SKILLPKG_FUZZ_SECONDS").map_or(0, |text| text.parse().unwrap());
    let (mut random, start) = (fastrand::Rng::with_seed(seconds), Instant::now());
    let mut corpus: Vec<Vec<u8>> = seeds.iter().map(|seed| seed.to_vec()).collect();
    let tokens: Vec<&str> = TOKENS.split('|').chain(["|"]).collect();
    assert!(seeds.iter().all(|seed| parse(seed)));
    let mut count = 0_u64;
    while count < 3000 || start.elapsed().as_secs() < seconds {
        let mut input = corpus[random.usize(..corpus.len())].clone();
        for _ in 0..random.usize(1..4) {
            let (from, other) = (
                random.usize(..=input.len()),
                &corpus[random.usize(..corpus.len())],
            );
            let to = input.len().min(from + random.usize(..8));
            let (span, with) = match random.u8(..5) {
                0 => (from..to, Vec::new()),
                1 => (from..to, (from..to).map(|_| random.u8(..)).collect()),
                2 => (
                    from..to,
                    vec![random.choice([0, 1, 0x7f, 0xff]).unwrap(); to - from],
                ),
                3 => (from..from, tokens[random.usize(..tokens.len())].into()),
                _ => (
                    from..from,
                    other
                        .iter()
                        .skip(random.usize(..=other.len()))
                        .take(40)
                        .copied()
                        .collect(),
                ),
            };
            input.splice(span, with);
        }
        let accepted = catch_unwind(|| parse(&input))
            .unwrap_or_else(|_| panic!("on b\"{}\"", input.escape_ascii()));
        if accepted && input.len() < 2000 {
            corpus.push(input);
            if corpus.len() > 500 {
                corpus.swap_remove(random.usize(seeds.len()..corpus.len()));
            }
        }
        count += 1;
    }
    println!("{count} inputs");
}

fn packed() -> archive::Packed {
    let source = |path: &str| archive::Source {
        path: path.parse().unwrap(),
        size: 12,
        executable: false,
    };
    archive::pack(
        &["SKILL.md", "a/é.py"].map(source),
        Compression::Deflate,
        |_| Ok(&b"#!/aaaaaaaaa"[..]),
    )
    .unwrap()
}

#[test]
fn frontmatter_and_python_literals() {
    let seeds: [&[u8]; 3] = [
        b"---\nname: a\ndescription: Use when: asked\ntags: a, b(c, d)\nversion: 1.10\n---\n# T\n\nBody\n",
        b"---\ndescription: >\n  x\nmetadata: '{\"openclaw\": {\"requires\": {\"env\": [\"A\"], \"skills\": [\"b\"]}}}'\nx:\n- y\n---\n",
        b"SKILL = {'name': r'a', 'description': ('b' \"\\u00e9\"), 'f': lambda x: [x]}  # c\n",
    ];
    fuzz(&seeds, |bytes| {
        let folder = String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(12)..]);
        let skill = Skill::describe(&Files {
            folder: &folder,
            markdown: Some(bytes),
            python: Some(bytes),
            meta: Some(bytes),
        });
        assert!(skill.head.body_offset <= bytes.len());
        skill.broken.is_none()
    });
}

#[test]
fn specs_and_addresses() {
    let seeds: [&[u8]; 5] = [
        b"pdf@>=1.2 <2 || ^3.0.0-rc.1",
        b"o/r/a@b#c",
        b"https://u:p@h.example/g/r/-/tree/m/a/SKILL.md",
        b"git@h:o/r.git#v1",
        b"file:///a.zip",
    ];
    fuzz(&seeds, |bytes| {
        let text = String::from_utf8_lossy(bytes);
        let address = skillpkg_registry::Address::parse(&text, "/base".as_ref());
        assert!(
            address.is_err()
                || address
                    .is_ok_and(|at| !at.to_string().starts_with('-') && at.stem().len() <= 32)
        );
        Version::lenient(&text).is_ok() | Spec::parse(&text).is_ok()
    });
}

#[test]
fn paths() {
    fuzz(
        &[
            b"a/b.md",
            "说明/e\u{301} x.txt".as_bytes(),
            b"console/.github/com10",
        ],
        |bytes| {
            let Ok(path) = String::from_utf8_lossy(bytes).parse::<SkillPath>() else {
                return false;
            };
            let mut parts = std::path::Path::new(path.as_str()).components();
            assert!(
                parts.all(
                    |part| matches!(part, std::path::Component::Normal(name) if name != ".git")
                )
            );
            assert_eq!(path.as_str().parse(), Ok(path.clone()));
            true
        },
    );
}

#[test]
fn archives() {
    fuzz(&[&packed().bytes], |bytes| {
        Archive::open(bytes)
            .is_ok_and(|mut archive| archive.head().is_ok() & archive.files().is_ok())
    });
}

#[test]
fn index_lines() {
    let mut release = Release::new(
        "a".parse().unwrap(),
        Version::new(1, 0, 0),
        &packed(),
        Default::default(),
    );
    release
        .dependencies
        .insert("b".parse().unwrap(), "^1.2".parse().unwrap());
    release.signatures.push(
        "-----BEGIN SSH SIGNATURE-----\nU1NIU0lHAAAAAQ==\n-----END SSH SIGNATURE-----\n".to_owned(),
    );
    let mut seed = b"{\"v\":2,\"name\":\"a\",\"version\":\"2.0.0\"}".to_vec();
    IndexFile::append(&mut seed, &release).unwrap();
    fuzz(&[&seed], |bytes| {
        let (file, mut again) = (IndexFile::parse(&release.name, bytes), Vec::new());
        for found in &file.releases {
            assert!(
                skillpkg_index_format::signature::signers(found)
                    .iter()
                    .all(Option::is_none)
            );
            IndexFile::append(&mut again, found).unwrap();
        }
        assert_eq!(
            IndexFile::parse(&release.name, &again).releases,
            file.releases
        );
        IndexFile::amend(bytes, &release.version, |_| {});
        file.bad.is_empty() && !file.releases.is_empty()
    });
}

#[test]
fn receipts() {
    let receipt = Receipt::new(
        ScopeKind::Project,
        "a".parse().unwrap(),
        Version::new(1, 0, 0),
        packed().files,
    );
    fuzz(&[&receipt.to_bytes().unwrap()], |bytes| {
        let Ok(found) = Receipt::parse(bytes) else {
            return false;
        };
        assert_eq!(found.tree, receipt.tree);
        assert_eq!(Receipt::parse(&found.to_bytes().unwrap()).unwrap(), found);
        true
    });
}

#[test]
fn added_packages() {
    let seeds: [&[u8]; 3] = [
        b"Py_pdf[a, b] >=5.1,!=6.*; python_version < '3.12'",
        b"a @ https://x.example/a-1-py3-none-any.whl",
        b"@scope/docx@^9",
    ];
    fuzz(&seeds, |bytes| {
        let text = String::from_utf8_lossy(bytes);
        name_in(&text);
        let is_node = text.parse::<NodePackage>().is_ok();
        let is_python = text.parse::<PythonPackage>().is_ok();
        assert!(!(is_node || is_python) || !text.trim().contains('\n'));
        is_node || is_python
    });
}
