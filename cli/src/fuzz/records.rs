//! What programs write: index lines, the accepted index, receipts, a site's index, a marketplace,
//! the search cache and other tools' lockfiles.

use skillpkg_index_format::{IndexFile, Release, Version, history, signature};

use super::archives::packed;
use super::{Target, texts};
use crate::installed::receipt::Receipt;
use crate::ops::import::apm_lock::ApmLock;
use crate::ops::import::name_of;
use crate::ops::import::skills_lock::SkillsLock;
use crate::sources;
use crate::system::ScopeKind;

pub(super) const TARGET: Target = Target {
    name: "records",
    seeds,
    run,
};

const SIGNATURE: &str =
    "-----BEGIN SSH SIGNATURE-----\nU1NIU0lHAAAAAQ==\n-----END SSH SIGNATURE-----\n";

fn seeds() -> Vec<Vec<u8>> {
    let (name, version) = ("a".parse().unwrap(), Version::new(1, 0, 0));
    let mut release = Release::new(name, version, &packed(), Default::default());
    release.dependencies = [("b".parse().unwrap(), "^1.2".parse().unwrap())].into();
    release.signatures.push(SIGNATURE.to_owned());
    let mut index = br#"{"v":2,"name":"a","version":"2.0.0"}"#.to_vec();
    IndexFile::append(&mut index, &release).unwrap();
    let receipt = Receipt::new(
        ScopeKind::Project,
        release.name,
        release.version,
        packed().files,
    );

    let mut seeds = texts(&[
        "a 2 stamp\n{}b-c 0 W/\"x y\"\n",
        r#"{"format":1,"refreshed":"2026-01-02T03:04:05Z","shards":{"00":"a"},"asked":{}}"#,
        r#"{"skills":[{"name":"a","type":"skill-md","url":"../a/SKILL.md","digest":"sha256:0"}]}"#,
        r#"{"skills":{"A b":{"source":"o/r","sourceType":"github","ref":"v","skillPath":"a\\S.md"},
            "c":{"sourceUrl":"h.example/.well-known/x","sourceType":"well-known"}}}"#,
        r#"{"metadata":{"pluginRoot":"p"},"plugins":[{"source":"./a","skills":["../b"]}]}"#,
        "dependencies:\n- repo_url: o/p/r\n  host: dev.azure.com\n  resolved_commit: abc\n",
    ]);
    let mut patched = serde_json::to_value(&receipt).unwrap();
    patched["format"] = 2.into();
    patched["installed_tree"] = patched["tree"].clone();
    patched["skill"] = "A b".into();
    patched["patch"] = "diff --git a/f b/f\n".into();
    seeds.extend([
        index,
        receipt.to_bytes().unwrap(),
        patched.to_string().into_bytes(),
    ]);
    seeds
}

fn run(input: &[u8]) -> bool {
    let accepted = [
        index_file(input),
        receipt(input),
        skills_lock(input),
        apm_lock(input),
        sources::fuzz::site_or_marketplace(input),
        skillpkg_registry::fuzz::shard(input),
        skillpkg_registry::fuzz::config(input),
        skillpkg_registry::fuzz::search(&String::from_utf8_lossy(input)),
    ];
    accepted.contains(&true)
}

fn index_file(input: &[u8]) -> bool {
    let name = "a".parse().unwrap();
    let file = IndexFile::parse(&name, input);
    let mut again = Vec::new();
    for release in &file.releases {
        assert!(signature::signers(release).iter().all(Option::is_none));
        IndexFile::append(&mut again, release).unwrap();
    }
    assert_eq!(IndexFile::parse(&name, &again).releases, file.releases);
    assert!(history::rewrites(&name, &file, &file).is_empty());
    let amended = IndexFile::amend(input, &Version::new(1, 0, 0), |_| {});
    let amended = IndexFile::parse(&name, &amended).releases;
    assert!(file.releases.iter().all(|it| amended.contains(it)));
    file.bad.is_empty() && !file.releases.is_empty()
}

fn receipt(input: &[u8]) -> bool {
    let Ok(receipt) = Receipt::parse(input) else {
        return false;
    };
    assert_eq!(receipt.tree_on_disk(), receipt.files.tree());
    let again = Receipt::parse(&receipt.to_bytes().unwrap());
    assert_eq!(again.unwrap(), receipt);
    true
}

fn skills_lock(input: &[u8]) -> bool {
    let Ok(lock) = serde_json::from_slice::<SkillsLock>(input) else {
        return false;
    };
    let mut has_skill = false;
    for (key, entry) in &lock.skills {
        let (name, source) = (name_of(key), entry.source());
        has_skill |= name.is_ok() && source.is_ok();
    }
    has_skill
}

fn apm_lock(input: &[u8]) -> bool {
    let lock = ApmLock::parse(&String::from_utf8_lossy(input));
    lock.is_ok_and(|lock| lock.dependencies.iter().any(|it| it.source().is_ok()))
}
