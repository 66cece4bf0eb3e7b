//! The recipes: sequences of passes.

use crate::Pass;

pub(crate) const PASSES: &[Pass] = &[];
