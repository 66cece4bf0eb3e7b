//! Passes over the globals of a whole module.

use crate::Pass;

pub(crate) const PASSES: &[Pass] = &[];
