//! Published archives, and zips and tarballs as people make them.

use std::io::{Cursor, Write};

use skillpkg_index_format::archive::{self, Archive, Compression, Packed};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::Target;
use crate::sources;

pub(super) const TARGET: Target = Target {
    name: "archives",
    seeds,
    run,
};

fn seeds() -> Vec<Vec<u8>> {
    vec![packed().bytes, loose_zip(), tarball()]
}

fn tarball() -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    for path in ["a/SKILL.md", &format!("a/{}", "long".repeat(30))] {
        let mut header = tar::Header::new_gnu();
        header.set_size(1);
        header.set_mode(0o644);
        tar.append_data(&mut header, path, &b"x"[..]).unwrap();
    }
    for (kind, path, target) in [
        (tar::EntryType::Symlink, "a/soft", "SKILL.md"),
        (tar::EntryType::Link, "a/hard", "a/SKILL.md"),
    ] {
        let mut header = tar::Header::new_gnu();
        header.set_size(0);
        header.set_entry_type(kind);
        tar.append_link(&mut header, path, target).unwrap();
    }
    tar.into_inner().unwrap()
}

pub(super) fn packed() -> Packed {
    let source = |path: &str| archive::Source {
        path: path.parse().unwrap(),
        size: 12,
        executable: false,
    };
    let sources = ["SKILL.md", "a/é.py"].map(source);
    archive::pack(&sources, Compression::Deflate, |_| Ok(&b"#!/aaaaaaaaa"[..])).unwrap()
}

fn loose_zip() -> Vec<u8> {
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    zip.add_directory("a-1.0/", options).unwrap();
    for (path, text) in [
        ("a-1.0/SKILL.md", "---\nname: a\n---\n"),
        ("a-1.0/.skillignore", "*.log\n!b/\n"),
        ("a-1.0\\b\\c.log", "c"),
        ("__MACOSX/._a", ""),
    ] {
        zip.start_file(path, options).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.add_symlink("a-1.0/link", "b/../SKILL.md", options)
        .unwrap();
    zip.finish().unwrap().into_inner()
}

fn run(input: &[u8]) -> bool {
    let is_archive = published_archive(input);
    // Whatever can be packed can be installed.
    let repacked = sources::fuzz::pack_archive(input);
    for packed in &repacked {
        let mut archive = Archive::open(&packed.bytes).unwrap();
        assert_eq!(archive.files().unwrap(), packed.files);
    }
    is_archive || !repacked.is_empty()
}

fn published_archive(input: &[u8]) -> bool {
    let Ok(mut archive) = Archive::open(input) else {
        return false;
    };
    let paths: Vec<_> = archive.paths().collect();
    assert!(archive::check(&paths).is_empty());
    let has_head = archive.head().is_ok();
    let has_files = archive.files().is_ok();
    assert!(has_head || !has_files);
    has_files
}
