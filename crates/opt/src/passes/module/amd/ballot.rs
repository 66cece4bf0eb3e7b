//! The extended instructions of `SPV_AMD_shader_ballot`, from the pseudo-code in that extension.

use crate::prelude::*;
use crate::tools::emit::Emit;
use spirula_spirv::{AmdBallot, Capability, GroupOperation, Scope};

/// How many low bits of an invocation's index give its place in a group of 4, and in one of 32.
const QUAD_BITS: u32 = 2;
const WORD_BITS: u32 = 5;

/// `None` if the operands are not as the extension has them.
pub(super) fn replace(
    emit: &mut Emit,
    which: AmdBallot,
    ty: Type,
    args: &[Value],
) -> Option<Value> {
    emit.g.add_capability(Capability::GroupNonUniformBallot);
    let (uint, bool) = (emit.g.int_type(32, false), emit.g.bool_type());
    match (which, args) {
        (AmdBallot::MbcntAMD, &[mask]) => {
            let ballot = widen_to_ballot(emit, mask)?;
            Some(bits_below(emit, ballot))
        }
        (AmdBallot::WriteInvocationAMD, &[kept, written, index]) => {
            let own = own_index(emit);
            let is_chosen = emit.op(Op::IEqual, bool, &[own, index]);
            Some(select(emit, ty, is_chosen, written, kept))
        }
        (AmdBallot::SwizzleInvocationsAMD, &[data, offsets]) => {
            let offsets = unsigned_vector(emit, offsets, 4)?;
            Some(swizzle(emit, ty, data, QUAD_BITS, |emit, place| {
                emit.op(Op::VectorExtractDynamic, uint, &[offsets, place])
            }))
        }
        (AmdBallot::SwizzleInvocationsMaskedAMD, &[data, masks]) => {
            let masks = unsigned_vector(emit, masks, 3)?;
            let [keep, set, flip] = [0, 1, 2].map(|at| emit.extract(uint, masks, at));
            Some(swizzle(emit, ty, data, WORD_BITS, |emit, place| {
                let place = emit.op(Op::BitwiseAnd, uint, &[place, keep]);
                let place = emit.op(Op::BitwiseOr, uint, &[place, set]);
                emit.op(Op::BitwiseXor, uint, &[place, flip])
            }))
        }
        _ => None,
    }
}

/// Both swizzles cut the subgroup into groups of `2^bits` invocations. Each invocation gets the `data`
/// of the place in its own group that `choose` makes of its own place, or zero if nothing runs there.
fn swizzle(
    emit: &mut Emit,
    ty: Type,
    data: Value,
    bits: u32,
    choose: impl FnOnce(&mut Emit, Value) -> Value,
) -> Value {
    emit.g.add_capability(Capability::GroupNonUniformShuffle);
    let uint = emit.g.int_type(32, false);
    let [zero, bits, scope] = [0, bits, Scope::Subgroup.0].map(|it| emit.g.u32_constant(it));
    let own = own_index(emit);
    let place = emit.op(Op::BitFieldUExtract, uint, &[own, zero, bits]);
    let chosen = choose(emit, place);
    let source = emit.op(Op::BitFieldInsert, uint, &[own, chosen, zero, bits]);
    // A shuffle is undefined unless its source runs, so in that case each asks itself.
    let runs = is_active(emit, source);
    let asked = emit.op(Op::Select, uint, &[runs, source, own]);
    let theirs = emit.op(Op::GroupNonUniformShuffle, ty, &[scope, data, asked]);
    let nothing = emit.g.null_constant(ty);
    select(emit, ty, runs, theirs, nothing)
}

/// Whether the invocation with this index runs. In a subgroup of 8 or 16, a swizzle can name one past
/// the end. `OpGroupNonUniformBallotBitExtract` is undefined there, but the ballot's own bit is zero.
fn is_active(emit: &mut Emit, index: Value) -> Value {
    let (uint, bool) = (emit.g.int_type(32, false), emit.g.bool_type());
    let [zero, one, word_bits, scope] =
        [0, 1, WORD_BITS, Scope::Subgroup.0].map(|it| emit.g.u32_constant(it));
    let (uvec4, yes) = (ballot_type(emit.g), emit.g.bool_constant(true));
    let ballot = emit.op(Op::GroupNonUniformBallot, uvec4, &[scope, yes]);
    let which_word = emit.op(Op::ShiftRightLogical, uint, &[index, word_bits]);
    let which_bit = emit.op(Op::BitFieldUExtract, uint, &[index, zero, word_bits]);
    let word = emit.op(Op::VectorExtractDynamic, uint, &[ballot, which_word]);
    let bit = emit.op(Op::BitFieldUExtract, uint, &[word, which_bit, one]);
    emit.op(Op::IEqual, bool, &[bit, one])
}

fn ballot_type(g: &mut Globals) -> Type {
    let uint = g.int_type(32, false);
    g.vector_type(uint, 4)
}

/// `vector` with unsigned components; `None` unless it has `count` integers of 32 bits.
fn unsigned_vector(emit: &mut Emit, vector: Value, count: u32) -> Option<Value> {
    let (component, found) = emit.g.components(emit.type_of(vector)?);
    match emit.g.shape(component) {
        Shape::Int { width: 32, signed: false } if found == count => Some(vector),
        Shape::Int { width: 32, signed: true } if found == count => {
            let uint = emit.g.int_type(32, false);
            let unsigned = emit.g.vector_type(uint, count);
            Some(emit.op(Op::Bitcast, unsigned, &[vector]))
        }
        _ => None,
    }
}

/// A mask of 32 bits, as the extension has it, or of 64, as glslang writes it.
fn widen_to_ballot(emit: &mut Emit, mask: Value) -> Option<Value> {
    let (uint, zero) = (emit.g.int_type(32, false), emit.g.u32_constant(0));
    let ty = emit.type_of(mask)?;
    let words = emit.g.scalar_width(ty)?.div_ceil(32);
    let low_type = emit.g.vector_type(uint, words);
    let low = if ty == low_type { mask } else { emit.op(Op::Bitcast, low_type, &[mask]) };
    let mut parts = vec![low];
    parts.extend((words..4).map(|_| zero));
    let uvec4 = ballot_type(emit.g);
    Some(emit.op(Op::CompositeConstruct, uvec4, &parts))
}

/// Counting the bits below an invocation in a full mask gives its index, with no new built-in.
fn own_index(emit: &mut Emit) -> Value {
    let uvec4 = ballot_type(emit.g);
    let everyone = emit.g.splat_constant(uvec4, u32::MAX.into());
    bits_below(emit, everyone)
}

/// The number of bits of a ballot that belong to invocations before this one.
fn bits_below(emit: &mut Emit, ballot: Value) -> Value {
    let (uint, scope) = (emit.g.int_type(32, false), emit.g.u32_constant(Scope::Subgroup.0));
    let scan = Value::Literal(GroupOperation::ExclusiveScan.0);
    emit.op(Op::GroupNonUniformBallotBitCount, uint, &[scope, scan, ballot])
}

/// Selects a scalar or a vector by one condition, in any version of SPIR-V.
fn select(emit: &mut Emit, ty: Type, mut condition: Value, a: Value, b: Value) -> Value {
    let (bool, count) = (emit.g.bool_type(), emit.g.components(ty).1);
    if count > 1 {
        let conditions = emit.g.vector_type(bool, count);
        condition = emit.op(Op::CompositeConstruct, conditions, &vec![condition; count as usize]);
    }
    emit.op(Op::Select, ty, &[condition, a, b])
}
