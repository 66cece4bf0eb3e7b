//! Memory and image operands: a mask, and then the parameters of each of its bits in order.

use crate::prelude::*;
use crate::tools::emit::Emit;
use spirula_spirv::Kind;
use std::collections::BTreeMap;

#[derive(Clone, Default)]
pub struct Mask {
    parameters: BTreeMap<u32, Args>,
}

impl Mask {
    /// Reads the mask at the start of `operands`, if there is one. Also returns what follows it.
    pub fn read(kind: Kind, operands: &[Value]) -> (Mask, &[Value]) {
        let mut mask = Mask::default();
        let Some((bits, mut rest)) = operands.split_first() else { return (mask, operands) };
        for bit in (0..32).map(|shift| 1 << shift).filter(|bit| bits.word() & bit != 0) {
            let count = kind.enumerant(bit).map_or(0, |info| info.operands().len());
            let own;
            (own, rest) = rest.split_at(count.min(rest.len()));
            mask.set(bit, own);
        }
        (mask, rest)
    }

    pub fn of_memory(operands: &[Value]) -> (Mask, &[Value]) {
        Mask::read(Kind::MemoryAccess, operands)
    }

    /// The masks for the target and the source of `OpCopyMemory`, whose one mask may serve both.
    pub fn of_copy(operands: &[Value]) -> [Mask; 2] {
        use spirula_spirv::MemoryAccess as Access;
        let (mut target, rest) = Mask::of_memory(operands);
        let mut source = if rest.is_empty() { target.clone() } else { Mask::of_memory(rest).0 };
        target.parameters.remove(&Access::MakePointerVisible.0);
        source.parameters.remove(&Access::MakePointerAvailable.0);
        [target, source]
    }

    pub fn has(&self, bit: u32) -> bool {
        self.parameters.contains_key(&bit)
    }

    /// Sets a bit unless it is set. Returns whether it is new.
    pub fn set(&mut self, bit: u32, parameters: &[Value]) -> bool {
        let is_new = !self.has(bit);
        self.parameters.entry(bit).or_insert_with(|| Args::from_slice(parameters));
        is_new
    }

    /// The mask and its parameters; nothing for an empty mask.
    pub fn operands(&self) -> Args {
        let bits = self.parameters.keys().copied().reduce(|bits, bit| bits | bit);
        let parameters = self.parameters.values().flatten().copied();
        bits.map(Value::Literal).into_iter().chain(parameters).collect()
    }
}

/// Turns an `OpCopyMemory` of a `ty` into a load and a store, each with its own mask.
pub fn split_copy(emit: &mut Emit, copy: Inst, ty: Type, [target, source]: [Mask; 2]) {
    let operands = emit.f.as_copy_memory(copy);
    let (to, from) = (operands.target(), operands.source());
    let value = emit.op(Op::Load, ty, &[&[from], &source.operands()[..]].concat());
    emit.f.rewrite(copy, Op::Store, &[&[to, value], &target.operands()[..]].concat());
}
