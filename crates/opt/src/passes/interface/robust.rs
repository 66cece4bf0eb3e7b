//! Clamps every index into its array, matrix or vector.
//!
//! ```text
//! a[i]   =>   a[clamp(i, 0, length(a) - 1)]
//! ```

use crate::prelude::*;
use crate::tools::emit::Emit;
use crate::tools::global_pointers::{copy_to_uses, derives_pointer, in_order};
use crate::tools::variables::describe;
use spirula_analysis::{Address, Mark, Root};
use spirula_spirv::{AddressingModel, Capability, Glsl};

enum Length {
    Constant(u64),
    Variable(Value),
}

pub fn clamp_indices(module: &mut Module, _: &mut Context) -> Result<(), Refusal> {
    let g = &mut module.globals;
    if !g.is_structured() || g.addressing_model != AddressingModel::Logical {
        return Err(Refusal("only shaders with Logical addressing have known bounds".into()));
    }
    for f in &mut module.functions {
        bring_chains_to_users(f, g).ok_or_else(|| {
            let function = describe(g, f.global);
            Refusal(format!("the bounds of a variable pointer in {function} are unknown"))
        })?;
        for inst in in_order(f) {
            clamp_inst(&mut Emit::before(f, g, inst), inst).map_err(|what| {
                Refusal(format!("the bounds of {what} in {} are unknown", describe(g, f.global)))
            })?;
        }
    }
    Ok(())
}

/// Asking for the length of a runtime array accesses its buffer, which making a pointer does not. So
/// a chain into one is made again for each user in another block or past a call, behind the branches
/// and exits that keep its descriptor bound and its index uniform. One without users goes.
///
/// `None` if a select or a phi chooses such a chain: the buffer that is not chosen may be unbound.
fn bring_chains_to_users(f: &mut Function, g: &mut Globals) -> Option<()> {
    let (mut chains, mut is_listed) = (Vec::new(), EntitySet::default());
    // Instructions with the same number have no branch and no call between them.
    let (mut stretches, mut stretch) = (FxHashMap::default(), 0);
    for inst in in_order(f) {
        stretches.insert(inst, stretch);
        if f.op(inst) == Op::FunctionCall || f.op(inst).is_terminator() {
            stretch += 1;
        }
        if derives_pointer(f.op(inst)) {
            let base = f.arg(inst, 0);
            let whole = f.type_of(g, base).and_then(|ty| g.pointee(ty));
            if whole.is_some_and(|ty| g.traits(ty).has(Traits::RUNTIME_ARRAY))
                || base.local().is_some_and(|base| is_listed.contains(base))
            {
                is_listed.insert(inst);
                chains.push(inst);
            }
        }
    }
    // The last link of several goes first, and so draws the others after it.
    for chain in chains.into_iter().rev() {
        if !f.is_used(chain) {
            f.remove(chain);
            continue;
        }
        if f.users(chain).any(|user| matches!(f.op(user), Op::Select | Op::Phi)) {
            return None;
        }
        mark_like_accesses(f, g, chain);
        let is_far = |found: &Use| stretches.get(&found.user) != stretches.get(&chain);
        let far: Vec<Use> = f.uses(chain).filter(is_far).collect();
        copy_to_uses(f, chain, &far);
    }
    Some(())
}

/// Only the pointer that an access takes need be `NonUniform`, but the length is asked for at an
/// earlier link. The mark on a pointer that is passed on may be out of sight.
fn mark_like_accesses(f: &mut Function, g: &mut Globals, chain: Inst) {
    let passes_on = |found: Use| match f.op(found.user) {
        Op::Store => found.index == view::Store::OBJECT,
        op => matches!(op, Op::FunctionCall | Op::ReturnValue),
    };
    if g.has_capability(Capability::StorageBufferArrayNonUniformIndexing)
        && f.uses(chain).any(passes_on)
    {
        f.inherit(chain, g.make_decor([Annotation::new(None, Decoration::NonUniform, &[])]));
    }
    f.inherit(f.arg(chain, 0), f.decor(chain));
}

/// An error says what cannot be clamped.
fn clamp_inst(emit: &mut Emit, inst: Inst) -> Result<(), String> {
    let op = emit.f.op(inst);
    let operand = emit.f.args(inst).first().and_then(|&arg| emit.type_of(arg));
    let (ty, first) = match op {
        Op::AccessChain | Op::InBoundsAccessChain => (operand.and_then(|ty| emit.g.pointee(ty)), 1),
        Op::VectorExtractDynamic => (operand, 1),
        Op::VectorInsertDynamic => (operand, 2),
        _ if Mark::Indexes.is_on(op) => (None, 0),
        _ => return Ok(()),
    };
    let mut ty = ty.ok_or_else(|| format!("an {op}"))?;
    for position in first..emit.f.args(inst).len() {
        let index = emit.f.arg(inst, position);
        if emit.g[ty].op != Op::TypeStruct {
            let length = length(emit, ty, inst, position).ok_or("a runtime array")?;
            let clamped = clamp(emit, index, length).ok_or("an index that is not an integer")?;
            if clamped != index {
                emit.f.set_arg(inst, position, clamped);
            }
        }
        let member = emit.g.int_value(index).unwrap_or(0) as u32;
        ty = emit.g.member_type(ty, member).ok_or_else(|| format!("an {op}"))?;
    }
    Ok(())
}

/// The length of the `ty` that the operand at `position` indexes.
fn length(emit: &mut Emit, ty: Type, inst: Inst, position: usize) -> Option<Length> {
    let uint = emit.g.int_type(32, false);
    let length = match emit.g[ty].op {
        Op::TypeArray => emit.g[ty].as_type_array().length(),
        Op::TypeVectorIdEXT => emit.g[ty].as_type_vector_id().component_count(),
        Op::TypeRuntimeArray => runtime_length(emit, inst, position)?,
        Op::TypeCooperativeMatrixKHR => {
            emit.op(Op::CooperativeMatrixLengthKHR, uint, &[ty.operand()])
        }
        Op::TypeCooperativeMatrixNV => {
            emit.op(Op::CooperativeMatrixLengthNV, uint, &[ty.operand()])
        }
        _ => return Some(Length::Constant(emit.g.member_count(ty)?.into())),
    };
    Some(emit.g.int_value(length).map_or(Length::Variable(length), Length::Constant))
}

/// Asks the buffer around a runtime array for its length. An array of descriptors has none.
fn runtime_length(emit: &mut Emit, chain: Inst, position: usize) -> Option<Value> {
    let mut address = Address::of(emit.f, emit.g, chain.into());
    address.path.truncate(address.path.len() - (emit.f.args(chain).len() - position));
    // SPIR-V allows no `OpArrayLength` on a variable pointer.
    let varies = emit.g.has_capability(Capability::VariablePointersStorageBuffer);
    if varies && !matches!(address.root, Root::Global(_)) {
        return None;
    }
    let (&member, path) = address.path.split_last()?;
    let (g, root) = (&*emit.g, address.root.value());
    let step = |ty, &index| g.member_type(ty, g.int_value(index).unwrap_or(0) as u32);
    let buffer = path.iter().try_fold(g.pointee(emit.type_of(root)?)?, step)?;
    let member = g.int_value(member).filter(|_| g[buffer].op == Op::TypeStruct)? as u32;
    // Outside Vulkan an earlier member may be a runtime array too, but only the last has a length.
    if g.member_count(buffer)?.checked_sub(1) != Some(member) {
        return None;
    }
    let pointer = emit.chain(buffer, root, path);
    emit.f.inherit(pointer, emit.f.decor(chain));
    let uint = emit.g.int_type(32, false);
    Some(emit.op(Op::ArrayLength, uint, &[pointer, Value::Literal(member)]))
}

/// Indices count as signed, so the bound is at most the largest signed value of their width.
fn clamp(emit: &mut Emit, index: Value, length: Length) -> Option<Value> {
    let largest = |width: u32| (u64::MAX >> 1) >> (64 - width);
    let ty = emit.type_of(index)?;
    let width = emit.g.scalar_width(ty)?;
    // A driver may fold the clamp of an undefined value to an undefined value.
    if emit.g.is_undef(index) || emit.f.def(index, Op::Undef).is_some() {
        return Some(emit.g.scalar_constant(ty, 0));
    }
    match length {
        Length::Constant(length) => {
            let last = length.saturating_sub(1).min(largest(width));
            let bounds = [0, last].map(|bound| emit.g.scalar_constant(ty, bound));
            Some(match emit.g.signed_value(index) {
                Some(..0) => bounds[0],
                Some(known) if known as u64 > last => bounds[1],
                Some(_) => index,
                None => emit.glsl(Glsl::SClamp, ty, &[index, bounds[0], bounds[1]]),
            })
        }
        Length::Variable(length) => {
            let width = width.max(emit.g.scalar_width(emit.type_of(length)?)?);
            let ty = emit.g.int_type(width, false);
            let [zero, one, cap] = [0, 1, largest(width)].map(|n| emit.g.scalar_constant(ty, n));
            let length = emit.unsigned(length, width, Op::UConvert);
            // An empty array has no element in range; 0 is the nearest.
            let length = emit.glsl(Glsl::UClamp, ty, &[length, one, cap]);
            let last = emit.op(Op::ISub, ty, &[length, one]);
            let index = emit.unsigned(index, width, Op::SConvert);
            Some(emit.glsl(Glsl::SClamp, ty, &[index, zero, last]))
        }
    }
}
