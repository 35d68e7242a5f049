//! `skillpkg agents`.

use crate::support::*;
