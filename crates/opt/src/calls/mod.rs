//! Inlining, returns and dead functions.

use crate::Pass;

pub(crate) const PASSES: &[Pass] = &[];
