//! The values and rules of a skillpkg registry.
//!
//! Everything here is a function of its arguments: there is no disk, network, clock or
//! environment. A program that reads or audits a registry gets the same answers from this crate
//! as skillpkg does.
//!
//! ```
//! use skillpkg_index_format::{Name, Range, Version, layout};
//!
//! let name: Name = "weekly-report".parse()?;
//! assert!(layout::index_path(&name).ends_with("/weekly-report.jsonl"));
//!
//! let range: Range = ">=1 <2".parse()?;
//! assert!(range.matches(&"1.4.0".parse::<Version>()?));
//! # Ok::<(), skillpkg_index_format::InvalidValue>(())
//! ```

#![warn(missing_docs)]

pub mod archive;
mod digest;
mod files;
pub mod frontmatter;
pub mod history;
mod index_file;
pub mod layout;
pub mod limits;
mod name;
mod path;
mod range;
mod release;
pub mod signature;
mod value;
mod version;

pub use digest::Digest;
pub use files::{FileList, FileRecord};
pub use index_file::{BadLine, IndexFile, NewerRelease};
pub use name::Name;
pub use path::{RECEIPT_FILE, SkillPath};
pub use range::Range;
pub use release::{Dependencies, Deprecation, Origin, Release, Requires, Status};
pub use value::InvalidValue;
pub use version::Version;
