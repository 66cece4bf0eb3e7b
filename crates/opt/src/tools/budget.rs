//! The one budget of a run, which every pass asks before it copies code or nests it deeper.
//!
//! Nothing is paid back when code is deleted, since its memory stays in use. `docs/limits.md` has
//! the figures.

use super::options::Options;
use crate::prelude::*;

/// Copies may add up to this many instructions, plus [`GROWTH_FACTOR`] times the input's. At about
/// 200 bytes each, a small input then stays near 100 MB.
const GROWTH_ALLOWANCE: u64 = 500_000;
const GROWTH_FACTOR: u64 = 20;

/// Operands for each of those instructions. Real code has under 3, so only wide instructions run out.
const OPERANDS_EACH: u64 = 8;

/// The ids set aside for each: its own, and one for what other passes make of it, such as a phi.
const IDS_EACH: u64 = 2;
/// With debug information, any instruction may also need a `DebugScope` and a `DebugLine`.
const DEBUG_IDS_EACH: u64 = 2;

/// An instruction has at most 65,535 words, of which the opcode, the type and the result take three.
pub const MAX_OPERANDS: usize = 0xffff - 3;
pub const MAX_PHI_INPUTS: usize = MAX_OPERANDS / 2;

/// An amount of code. Labels and debug records count as instructions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bulk {
    pub instructions: u64,
    pub operands: u64,
}

impl Bulk {
    /// Takes time in the size of the blocks.
    pub fn of(f: &Function, blocks: impl IntoIterator<Item = Block>) -> Bulk {
        let mut bulk = Bulk::default();
        for block in blocks {
            bulk.instructions += 1;
            bulk.operands += f.succs(block).len() as u64;
            for operands in f.operand_counts(block) {
                bulk.instructions += 1;
                bulk.operands += operands as u64;
            }
        }
        bulk
    }

    /// Instructions of ordinary length.
    pub fn plain(instructions: u64) -> Bulk {
        Bulk { instructions, operands: instructions.saturating_mul(3) }
    }

    pub fn times(self, copies: u64) -> Bulk {
        Bulk {
            instructions: self.instructions.saturating_mul(copies),
            operands: self.operands.saturating_mul(copies),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Budget {
    left: Bulk,
    max_nesting: u32,
    max_local_variables: usize,
}

impl Budget {
    /// What a pass says when [`Budget::spend`] has refused it.
    pub const SPENT: &str = "the module has grown as much as its budget allows";

    /// For a module that was just imported.
    pub fn new(module: &Module, options: &Options) -> Budget {
        let g = &module.globals;
        let size = module.functions.iter().map(|f| (f.inst_limit() + f.block_limit()) as u64).sum();
        let has_debug_ids =
            g.iter().any(|(at, _)| g.ext_set(at.into()).is_some_and(|set| set.is_debug_info()));
        let debug_ids = if has_debug_ids { DEBUG_IDS_EACH } else { 0 };
        // Export closes the gaps between ids if it has to.
        let used_ids = u64::min(module.id_bound.into(), g.limit() as u64 + size * (1 + debug_ids));
        let free_ids = u64::from(options.max_id_bound).saturating_sub(used_ids);
        let instructions = u64::min(
            GROWTH_ALLOWANCE + u64::saturating_mul(size, GROWTH_FACTOR),
            free_ids / (IDS_EACH + debug_ids),
        );
        Budget {
            left: Bulk { instructions, operands: instructions * OPERANDS_EACH },
            max_nesting: options.max_nesting,
            max_local_variables: options.max_local_variables as usize,
        }
    }

    /// Takes `bulk` out of the budget, if that much is left. Ask last, when nothing else can refuse.
    #[must_use]
    pub fn spend(&mut self, bulk: Bulk) -> bool {
        let instructions = self.left.instructions.checked_sub(bulk.instructions);
        let left = instructions.zip(self.left.operands.checked_sub(bulk.operands));
        let Some((instructions, operands)) = left else { return false };
        self.left = Bulk { instructions, operands };
        true
    }

    /// How many instructions are left.
    pub fn instructions(&self) -> u64 {
        self.left.instructions
    }

    /// Whether a block may lie in this many constructs.
    pub fn allows_depth(&self, depth: u32) -> bool {
        depth <= self.max_nesting
    }

    /// Whether a function may have this many variables.
    pub fn allows_variables(&self, count: usize) -> bool {
        count <= self.max_local_variables
    }
}
