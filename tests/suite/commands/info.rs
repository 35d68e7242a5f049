//! `skillpkg info`.

use crate::support::*;
