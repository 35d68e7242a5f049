//! `skillpkg outdated`.

use crate::support::*;
