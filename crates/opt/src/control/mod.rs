//! Branches, blocks and dead code.

use crate::Pass;

pub(crate) const PASSES: &[Pass] = &[];
