//! Keeps the `Aligned` operands of accesses true when struct members move.
//!
//! ```text
//! b @16;  load b Aligned 16   =>   b @4;  load b Aligned 4
//! ```

use crate::prelude::*;
use crate::tools::global_pointers::in_order;
use crate::tools::masks::Mask;
use spirula_spirv::MemoryAccess;

/// By how many bytes each member of a struct has moved, if at all.
pub type Moves = FxHashMap<(Type, u32), u32>;

/// For each pointer, the bits of all the distances that it may have moved. The lowest of them is the
/// greatest alignment that it is sure to keep.
type Shifts = SideMap<Inst, u32>;

pub fn weaken_alignments(functions: &mut [Function], g: &Globals, moves: &Moves) {
    let passed_on = functions.iter().fold(0, |bits, f| bits | shifts_passed_on(f, g, moves));
    let scalars = largest_scalars(g);
    for f in functions {
        weaken_accesses(f, g, &shifts(f, g, moves, passed_on), &scalars);
    }
}

fn shift_of(shifts: &Shifts, pointer: Value) -> u32 {
    pointer.local().map_or(0, |it| shifts[it])
}

/// A pointer that comes from no access chain in sight gets the bits of `unknown`.
fn shifts(f: &Function, g: &Globals, moves: &Moves, unknown: u32) -> Shifts {
    let mut shifts = Shifts::default();
    for inst in f.params().iter().copied().chain(in_order(f)) {
        if f.ty(inst).is_some_and(|ty| g.storage_class(ty).is_some()) {
            let own = shift_on_path(f, g, inst, moves).unwrap_or(unknown);
            let operands = if f.op(inst) == Op::Load { &[] } else { f.args(inst) };
            shifts[inst] = operands.iter().fold(own, |bits, &arg| bits | shift_of(&shifts, arg));
        }
    }
    shifts
}

/// The bits of the pointers that are used as values, and so may turn up anywhere.
fn shifts_passed_on(f: &Function, g: &Globals, moves: &Moves) -> u32 {
    let shifts = shifts(f, g, moves, 0);
    let values = f.all_insts().flat_map(|inst| match f.op(inst) {
        Op::Store => &f.args(inst)[view::Store::OBJECT..],
        Op::FunctionCall | Op::ReturnValue | Op::Phi | Op::ConvertPtrToU | Op::Bitcast => {
            f.args(inst)
        }
        Op::CompositeConstruct | Op::CompositeConstructReplicateEXT | Op::CompositeInsert => {
            f.args(inst)
        }
        _ => &[],
    });
    values.fold(0, |bits, &value| bits | shift_of(&shifts, value))
}

/// The size in bytes of each type's largest scalar. Every layout aligns to it, and no access may
/// claim less.
fn largest_scalars(g: &Globals) -> SideMap<Type, u32> {
    let mut sizes: SideMap<Type, u32> = SideMap::default();
    for (ty, _) in g.types() {
        sizes[ty] = match g.shape(ty) {
            Shape::Int { width, .. } | Shape::Float { width } => width / 8,
            Shape::Pointer { .. } => 8,
            _ => {
                // A pointer may be declared after the struct that holds it.
                let size = |part| if g.storage_class(part).is_some() { 8 } else { sizes[part] };
                g.part_types(ty).map(size).max().unwrap_or(0)
            }
        };
    }
    sizes
}

/// The type that an access moves, if it shows.
fn accessed_type(f: &Function, g: &Globals, access: Inst) -> Option<Type> {
    let pointee = |at| g.pointee(f.type_of(g, f.arg(access, at))?);
    pointee(view::Access::POINTER).or_else(|| match f.op(access) {
        Op::Store => f.type_of(g, f.as_store(access).object()),
        Op::CopyMemory => pointee(view::CopyMemory::SOURCE),
        _ => f.ty(access),
    })
}

fn weaken_accesses(f: &mut Function, g: &Globals, shifts: &Shifts, scalars: &SideMap<Type, u32>) {
    for inst in in_order(f) {
        let (pointers, mut at) = match f.op(inst) {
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
            let bits = args[covered].iter().fold(0, |bits, &arg| bits | shift_of(shifts, arg));
            let next = args.len() - rest.len();
            if bits != 0 && mask.has(MemoryAccess::Aligned.0) {
                let least = accessed_type(f, g, inst).map_or(0, |ty| scalars[ty]);
                // No lower bit of the mask has a parameter.
                let alignment = args[at + 1].word().min(least.max(1 << bits.trailing_zeros()));
                f.set_arg(inst, at + 1, Value::Literal(alignment));
            }
            at = next;
        }
    }
}

/// The bits of the distances that the members on an access chain's path have moved.
fn shift_on_path(f: &Function, g: &Globals, chain: Inst, moves: &Moves) -> Option<u32> {
    let pointee = || g.pointee(f.type_of(g, f.as_chain(chain).base())?);
    let (mut ty, first) = match f.op(chain) {
        Op::AccessChain | Op::InBoundsAccessChain => (pointee()?, view::AccessChain::INDEXES),
        Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
            (pointee()?, view::PtrAccessChain::INDEXES)
        }
        Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => {
            (f.as_untyped_chain(chain).base_type()?, view::UntypedAccessChain::INDEXES)
        }
        Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR => {
            (f.as_untyped_chain(chain).base_type()?, view::UntypedPtrAccessChain::INDEXES)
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
