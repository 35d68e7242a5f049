//! `skillpkg grep`.

use crate::support::*;
