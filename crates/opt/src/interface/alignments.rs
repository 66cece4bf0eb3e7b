//! Keeps the `Aligned` operands of accesses true when struct members move.
//!
//! ```text
//! b @16;  load b Aligned 16   =>   b @4;  load b Aligned 4
//! ```

use super::pointers::in_order;
use crate::module::masks::Mask;
use crate::prelude::*;
use spirula_spirv::MemoryAccess;

/// By how many bytes each member of a struct has moved, if at all.
pub type Moves = FxHashMap<(Type, u32), u32>;

pub fn weaken_alignments(f: &mut Function, g: &Globals, moves: &Moves) {
    // For each pointer, the bits of all the distances that it has moved. The lowest of them is the
    // greatest alignment that it is sure to keep.
    let mut shifts: SideMap<Inst, u32> = SideMap::default();
    let shift_of = |shifts: &SideMap<Inst, u32>, arg: Value| arg.local().map_or(0, |it| shifts[it]);
    for inst in in_order(f) {
        let (op, args) = (f.op(inst), f.args(inst));
        if op != Op::Load && f.ty(inst).is_some_and(|ty| g.storage_class(ty).is_some()) {
            let own = shift_on_path(f, g, inst, moves).unwrap_or(0);
            shifts[inst] = args.iter().fold(own, |bits, &arg| bits | shift_of(&shifts, arg));
        }
        let (pointers, mut at) = match op {
            Op::Load => (1, 1),
            Op::Store => (1, 2),
            Op::CopyMemory => (2, 2),
            Op::CopyMemorySized => (2, 3),
            Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixLoadNV => (1, 3),
            Op::CooperativeMatrixStoreKHR | Op::CooperativeMatrixStoreNV => (1, 4),
            Op::CooperativeMatrixLoadTensorNV | Op::CooperativeMatrixStoreTensorNV => (1, 3),
            Op::CooperativeVectorLoadNV => (1, 2),
            Op::CooperativeVectorStoreNV => (1, 3),
            _ => continue,
        };
        for side in 0..pointers {
            let args = f.args(inst);
            let (mask, rest) = Mask::of_memory(args.get(at..).unwrap_or(&[]));
            // The one mask of a copy covers both of its pointers.
            let covered = if rest.is_empty() { side..pointers } else { side..side + 1 };
            let bits = args[covered].iter().fold(0, |bits, &arg| bits | shift_of(&shifts, arg));
            let next = args.len() - rest.len();
            if bits != 0 && mask.has(MemoryAccess::Aligned.0) {
                // No lower bit of the mask has a parameter.
                let alignment = args[at + 1].word().min(1 << bits.trailing_zeros());
                f.set_arg(inst, at + 1, Value::Literal(alignment));
            }
            at = next;
        }
    }
}

/// The bits of the distances that the members on an access chain's path have moved.
fn shift_on_path(f: &Function, g: &Globals, chain: Inst, moves: &Moves) -> Option<u32> {
    let pointee = || g.pointee(f.type_of(g, f.arg(chain, 0))?);
    let (mut ty, first) = match f.op(chain) {
        Op::AccessChain | Op::InBoundsAccessChain => (pointee()?, 1),
        Op::PtrAccessChain | Op::InBoundsPtrAccessChain => (pointee()?, 2),
        Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => {
            (f.arg(chain, 0).global()?, 2)
        }
        Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR => {
            (f.arg(chain, 0).global()?, 3)
        }
        _ => return None,
    };
    let mut bits = 0;
    for &index in &f.args(chain)[first..] {
        let member = g.int_value(index).unwrap_or(0) as u32;
        bits |= moves.get(&(ty, member)).unwrap_or(&0);
        ty = g.member_type(ty, member).unwrap_or(ty);
    }
    Some(bits)
}
