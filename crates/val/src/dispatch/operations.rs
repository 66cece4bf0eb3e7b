//! The families that check operations on values.

use crate::prelude::*;

/// Every instruction that is not about the module's structure, control flow or memory.
#[inline]
pub(super) fn check(_cx: &Cx, _inst: Inst) -> Check {
    Ok(())
}

/// Rules that span the module.
pub(super) fn check_module(_cx: &Cx, _report: &mut Report) {}
