//! Loop transformations.

use crate::Pass;

pub(crate) const PASSES: &[Pass] = &[];
