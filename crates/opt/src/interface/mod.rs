//! Passes that edit interfaces and resources.

use crate::Pass;

pub(crate) const PASSES: &[Pass] = &[];
