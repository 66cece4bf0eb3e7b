//! Variables, loads and stores.

use crate::Pass;

pub(crate) const PASSES: &[Pass] = &[];
