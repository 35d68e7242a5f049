//! How large a skill may be. Packing, unpacking and registry checks all apply these.

/// Bytes in an archive.
pub const ZIPPED_BYTES: u64 = 50 << 20;
/// Bytes in all of a skill's files together.
pub const UNPACKED_BYTES: u64 = 250 << 20;
/// Files in a skill.
pub const FILES: usize = 10_000;
/// Bytes in one path.
pub const PATH_BYTES: usize = 240;
/// Bytes of frontmatter.
pub const FRONTMATTER_BYTES: usize = 64 << 10;
/// Levels of nesting in frontmatter.
pub const FRONTMATTER_DEPTH: usize = 64;
