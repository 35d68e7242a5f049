//! Published archives, and zips as people make them.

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
    vec![packed().bytes, loose_zip()]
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
    let repacked = sources::fuzz::pack_zip(input);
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
