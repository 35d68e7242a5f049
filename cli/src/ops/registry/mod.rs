//! The `registry` commands.

pub(crate) mod catalogue;
mod configure;
mod maintain;

pub use configure::{Entry, NewRegistry, RegistryList, add, list, refresh, remove};
pub use maintain::{
    CheckReport, Format, Marketplace, Moved, check, end_marketplace, export, init,
    keep_marketplace, move_archives, object_store,
};
use serde::Serialize;
pub use skillpkg_registry::Exported;

/// What `init`, `add` or `remove` did.
#[derive(Serialize)]
pub struct Changed {
    pub name: Option<String>,
    pub url: String,
    pub changed: bool,
}
