//! Says after which passes an observer can afford to look at the whole module.
//!
//! Writing the module after each pass on each function would take quadratic time. So such a pass is a
//! checkpoint only once the passes since the last one have covered a fair share of the code.

use spirula_ir::{Function, Module};

/// The code may be this many times as large as what the passes have covered. Every pass on a function
/// that has a quarter of it is a checkpoint.
const SHARE: usize = 4;

/// A function counts as at least this many instructions, so that a small module has every checkpoint.
const SMALLEST_FUNCTION: usize = 64;

#[derive(Default)]
pub(super) struct Checkpoints {
    /// Whether the module has changed since the last checkpoint.
    pub is_pending: bool,
    /// The instructions that passes must still cover.
    distance: usize,
}

impl Checkpoints {
    /// Whether the pass that has just run is one. `covered` is the size of its function, if it has one.
    pub fn after_pass(&mut self, module: &Module, changed: bool, covered: Option<usize>) -> bool {
        self.distance = match covered {
            Some(size) if changed => self.distance.saturating_sub(size.max(SMALLEST_FUNCTION)),
            Some(_) => self.distance,
            None => 0,
        };
        self.is_pending |= changed;
        if !self.is_pending || self.distance > 0 {
            return false;
        }
        self.is_pending = false;
        self.distance = module.functions.iter().map(Function::size).sum::<usize>() / SHARE;
        true
    }
}
