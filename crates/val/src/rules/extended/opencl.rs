//! OpenCL.std.

use crate::operation::*;
use crate::rules::groups::size_type;
use OpenCl as O;
use StorageClass as C;

/// All but the last can be written.
const READABLE: &[C] =
    &[C::Generic, C::CrossWorkgroup, C::Workgroup, C::Function, C::UniformConstant];
const WRITABLE: &[C] = READABLE.split_at(4).0;
const HALF: Shape = FLOAT.bits(16);

pub(super) fn check(it: &Operation, op: OpenCl) -> Check {
    let uniform = |shape| it.signature(shape, &[RESULT; 3]);
    let exponents = INTS.bits(32).result_count();
    match op {
        O::fract | O::modf | O::sincos => with_output(it, RESULT),
        O::frexp | O::lgamma_r | O::remquo => with_output(it, exponents),
        O::ilogb => it.signature(INTS.bits(32), &[FLOATS.result_count()]),
        O::ldexp | O::pown | O::rootn => it.signature(FLOATS, &[RESULT, exponents]),
        O::nan => it.signature(FLOATS, &[INTS.like_result()]),
        // The other mathematical functions, and the common ones.
        _ if op <= O::sign => uniform(FLOATS),
        O::cross => {
            ensure!(matches!(it.result.count(), 3 | 4), "the result must have 3 or 4 components");
            uniform(FLOATS.vector())
        }
        O::distance | O::fast_distance | O::length | O::fast_length => {
            super::measure(it)?;
            require_geometric(it.ty(0))
        }
        O::normalize | O::fast_normalize => {
            uniform(FLOATS)?;
            require_geometric(it.result)
        }
        O::s_upsample | O::u_upsample => {
            it.signature(INTS.bits(16 | 32 | 64), &[INTS.result_count()])?;
            ensure!(
                it.ty(0).width() * 2 == it.result.width(),
                "hi must be half as wide as the result"
            );
            it.same_type(0, 1)
        }
        O::s_mad24 | O::u_mad24 | O::s_mul24 | O::u_mul24 => uniform(INTS.bits(32)),
        O::bitselect => uniform(NUMBERS),
        O::select => it.signature(NUMBERS, &[RESULT, RESULT, INTS.like_result()]),
        O::vloadn => load(it, NUMBERS.vector(), COMPONENT),
        O::vload_half => load(it, FLOAT, HALF),
        O::vload_halfn | O::vloada_halfn => load(it, FLOATS.vector(), HALF),
        O::vstoren => {
            store(it, NUMBERS.vector(), ANY)?;
            let (pointee, component) = (it.ty(2).pointee(), it.ty(0).scalar());
            ensure!(pointee == component || !pointee.exists(), "p must point to a {component}");
            Ok(())
        }
        O::vstore_half | O::vstore_half_r => store(it, FLOAT.bits(32 | 64), HALF),
        O::vstore_halfn | O::vstore_halfn_r | O::vstorea_halfn | O::vstorea_halfn_r => {
            store(it, FLOATS.vector().bits(32 | 64), HALF)
        }
        O::shuffle | O::shuffle2 => shuffle(it),
        O::printf => printf(it),
        O::prefetch => {
            it.signature(VOID, &[ANY, offset_type(it.cx)?])?;
            it.points_to(0, &[C::CrossWorkgroup], NUMBERS)
        }
        _ => uniform(INTS),
    }
}

/// A function that returns a second result through its last operand.
fn with_output(it: &Operation, output: Shape) -> Check {
    let last = it.args.len() - 1;
    it.signature(FLOATS, &[RESULT; 2][..last])?;
    it.points_to(last, WRITABLE, output)
}

fn require_geometric(ty: Ty) -> Check {
    ensure!(ty.count() <= 4, "a geometric function takes at most 4 components");
    Ok(())
}

fn offset_type(cx: &Cx) -> Check<Shape> {
    ensure!(cx.addressing != AddressingModel::Logical, "this function needs physical addressing");
    Ok(size_type(cx))
}

fn load(it: &Operation, result: Shape, pointee: Shape) -> Check {
    it.signature(result, &[offset_type(it.cx)?])?;
    it.points_to(1, READABLE, pointee)?;
    if let Some(&count) = it.args.get(2) {
        ensure!(may_have_count(it.result, count), "the result must have n = {count} components");
    }
    Ok(())
}

fn store(it: &Operation, data: Shape, pointee: Shape) -> Check {
    it.signature(VOID, &[data, offset_type(it.cx)?])?;
    it.points_to(2, WRITABLE, pointee)
}

fn shuffle(it: &Operation) -> Check {
    let mask = it.args.len() - 1;
    it.signature(NUMBERS.vector(), &[NUMBERS.vector()])?;
    it.same_type(0, mask - 1)?;
    it.operand(mask, INTS.like_result())?;
    ensure!(it.ty(0).scalar() == it.result.scalar(), "x must have the result's component type");
    for ty in [it.result, it.ty(0)] {
        ensure!(matches!(ty.count(), 2 | 4 | 8 | 16), "{ty} must have 2, 4, 8 or 16 components");
    }
    Ok(())
}

fn printf(it: &Operation) -> Check {
    it.returns(I32)?;
    let relaxed = it.cx.has_extension("SPV_EXT_relaxed_printf_string_address_space");
    let pointee = it.pointer(0, if relaxed { READABLE } else { &[C::UniformConstant] })?.pointee();
    if !pointee.exists() {
        return Ok(());
    }
    let character = if pointee.is_array() { pointee.element() } else { pointee };
    it.expect("a character of the format", character, INT.bits(8))
}
