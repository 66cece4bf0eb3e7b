//! What code costs on a GPU: work, registers and occupancy. `docs/gpu.md` has the calibration.
//!
//! These are estimates, for choosing between legal forms. They never make a move legal.

mod occupancy;
mod work;

pub use occupancy::occupancy_step;
pub use work::{is_move, work};

use crate::uniformity::is_common_memory;
use crate::{Address, Effect, Legality, Pressure, Uniformity, registers};
use spirula_graph::Entity;
use spirula_ir::{Function, Globals, Inst, Traits, Value, ViewsAt};
use spirula_spirv::{Op, StorageClass};

/// How far the operands of an instruction that is newer than the snapshot are followed. A chain of
/// `&&` becomes one select for each term.
const MAX_NEW_DEPTH: u32 = 4;

/// Knows which values a GPU computes once for all invocations. Making one walks the whole function,
/// so ask only where [`work`] and [`registers`], which take every value to vary, leave a doubt.
#[derive(Clone, Debug)]
pub struct Costs {
    uniformity: Uniformity,
    inst_limit: usize,
}

impl Costs {
    pub fn new(f: &Function, g: &Globals, legality: &Legality) -> Costs {
        let uniformity = Uniformity::from_sources(f, legality, |inst| varies(f, g, legality, inst));
        Costs { uniformity, inst_limit: f.inst_limit() }
    }

    /// Whether a driver will probably find the value to be the same throughout a subgroup. A branch
    /// on such a value is a jump, and only the arm that it takes runs.
    #[inline]
    pub fn is_uniform(&self, f: &Function, value: Value) -> bool {
        self.is_uniform_within(f, value, MAX_NEW_DEPTH)
    }

    #[inline]
    fn is_uniform_within(&self, f: &Function, value: Value, depth: u32) -> bool {
        match value {
            Value::Local(inst) if inst.index() < self.inst_limit => {
                self.uniformity.is_defined_uniformly(inst)
            }
            Value::Local(inst) => self.is_new_and_uniform(f, inst, depth),
            _ => true,
        }
    }

    #[cold]
    fn is_new_and_uniform(&self, f: &Function, inst: Inst, depth: u32) -> bool {
        depth > 0
            && !matches!(f.op(inst), Op::Phi | Op::Load)
            && f.args(inst).iter().all(|&arg| self.is_uniform_within(f, arg, depth - 1))
    }

    /// Whether it runs on the unit that serves a whole subgroup, and keeps its result there. On most
    /// GPUs that unit loads and moves anything, but has no float arithmetic.
    #[inline]
    fn is_scalar(&self, f: &Function, g: &Globals, inst: Inst) -> bool {
        let is_float = || f.ty(inst).is_some_and(|ty| g.traits(ty).has(Traits::FLOAT));
        let computes = || !is_move(f.op(inst)) && !matches!(f.op(inst), Op::Load | Op::Select);
        self.is_uniform(f, inst.into()) && !(is_float() && computes())
    }

    /// The registers of each invocation that the result takes. Booleans are masks of a subgroup.
    #[inline]
    pub fn registers(&self, f: &Function, g: &Globals, inst: Inst) -> u32 {
        let is_mask = f.ty(inst).is_some_and(|ty| {
            !g.traits(ty).has(Traits::FLOAT) && g[g.components(ty).0].op == Op::TypeBool
        });
        if is_mask || self.is_scalar(f, g, inst) { 0 } else { registers(f, g, inst) }
    }

    /// As [`work`], but one instruction for what the scalar unit does alongside the others.
    pub fn work(&self, f: &Function, g: &Globals, inst: Inst) -> u32 {
        let varying = work(f, g, inst);
        if self.is_scalar(f, g, inst) { varying.min(1) } else { varying }
    }

    /// The pressure in [`Costs::registers`].
    pub fn pressure(&self, f: &Function, g: &Globals) -> Pressure {
        Pressure::weighted(f, |inst| self.registers(f, g, inst))
    }
}

/// Whether the result differs within a subgroup although the operands do not. Unlike a proof of
/// uniformity, this takes one address to give one value even in memory that changes, as drivers do.
fn varies(f: &Function, g: &Globals, legality: &Legality, inst: Inst) -> bool {
    match legality.effect(f, g, inst) {
        Effect::Pure | Effect::Partial | Effect::Phi | Effect::Terminator => false,
        Effect::Load => {
            let address = Address::of(f, g, f.as_load(inst).pointer());
            !matches!(address.class, StorageClass::Workgroup | StorageClass::PhysicalStorageBuffer)
                && !is_common_memory(g, &address)
        }
        _ => true,
    }
}
