//! What a load may sink past, beyond what [`Legality::may_write`] allows.

use super::{Effect, Legality};
use spirula_ir::{Function, Globals, Inst, Value, ViewsAt};
use spirula_spirv::{Decoration, MemorySemantics, Op, StorageClass};

impl Legality {
    /// Whether it loads a built-in input without saying that it is volatile. If that can change at
    /// all, only [`Legality::may_change_built_ins`] does it.
    pub fn loads_built_in(&self, f: &Function, g: &Globals, inst: Inst) -> bool {
        let (Op::Load, &[Value::Global(variable)]) = (f.op(inst), f.args(inst)) else {
            return false;
        };
        g.variable_class(variable) == Some(StorageClass::Input)
            && g.has_decoration(variable, Decoration::BuiltIn)
            && !g.has_decoration(variable, Decoration::Volatile)
    }

    /// Whether it may demote the invocation, call a shader or report an intersection.
    pub fn may_change_built_ins(&self, f: &Function, g: &Globals, inst: Inst) -> bool {
        matches!(self.effect(f, g, inst), Effect::Unknown | Effect::Call)
    }

    /// Whether it is an atomic load that a plain load may move past: it writes nothing, and orders
    /// nothing unless its semantics have both an order and a storage class.
    pub fn is_unordered_atomic_load(&self, f: &Function, g: &Globals, inst: Inst) -> bool {
        use MemorySemantics as S;
        let orders = S::Acquire | S::AcquireRelease | S::SequentiallyConsistent;
        let is_unordered = |bits: S| !bits.intersects(orders) || orders.contains(bits);
        f.op(inst) == Op::AtomicLoad
            && g.int_value(f.as_atomic(inst).semantics())
                .is_some_and(|bits| is_unordered(S(bits as u32)))
    }
}
