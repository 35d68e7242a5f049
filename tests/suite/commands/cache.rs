//! `skillpkg cache`.

use crate::support::*;
