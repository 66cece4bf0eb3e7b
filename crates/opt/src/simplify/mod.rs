//! Folding, algebraic rules and value numbering.

use crate::Pass;

pub(crate) const PASSES: &[Pass] = &[];
