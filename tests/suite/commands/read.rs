//! `skillpkg read`.

use crate::support::*;
