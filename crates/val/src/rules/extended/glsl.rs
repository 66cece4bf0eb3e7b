//! GLSL.std.450.

use crate::operation::*;
use Glsl as G;

pub(super) fn check(it: &Operation, op: Glsl) -> Check {
    let uniform = |shape| it.signature(shape, &[RESULT; 3]);
    match op {
        G::Round
        | G::RoundEven
        | G::Trunc
        | G::FAbs
        | G::FSign
        | G::Floor
        | G::Ceil
        | G::Fract
        | G::Sqrt
        | G::InverseSqrt
        | G::FMin
        | G::FMax
        | G::FClamp
        | G::FMix
        | G::Step
        | G::SmoothStep
        | G::Fma
        | G::Normalize
        | G::FaceForward
        | G::Reflect
        | G::NMin
        | G::NMax
        | G::NClamp => uniform(FLOATS),
        // Angles, trigonometry, powers and logarithms.
        _ if (G::Radians..=G::Log2).contains(&op) => uniform(FLOATS.bits(16 | 32)),
        G::SAbs
        | G::SSign
        | G::UMin
        | G::SMin
        | G::UMax
        | G::SMax
        | G::UClamp
        | G::SClamp
        | G::FindILsb => it.signature(INTS, &[INTS.like_result(); 3]),
        G::FindSMsb | G::FindUMsb => it.signature(INTS.bits(32), &[INTS.like_result()]),
        G::Cross => uniform(FLOATS.count(3)),
        G::Refract => it.signature(FLOATS, &[RESULT, RESULT, FLOAT]),
        G::Length | G::Distance => super::measure(it),
        G::Determinant => {
            it.operand(0, FLOAT_MATRIX)?;
            ensure!(it.ty(0).scalar() == it.result, "the result must be a component of the matrix");
            require_square(it.ty(0))
        }
        G::MatrixInverse => {
            uniform(FLOAT_MATRIX)?;
            require_square(it.result)
        }
        G::Modf => {
            it.signature(FLOATS, &[RESULT])?;
            it.points_to(1, &[], RESULT)
        }
        G::Frexp => {
            it.signature(FLOATS, &[RESULT])?;
            it.points_to(1, &[], exponents(it.cx).result_count())
        }
        G::ModfStruct | G::FrexpStruct => split(it, op),
        G::Ldexp => it.signature(FLOATS, &[RESULT, INTS.result_count()]),
        G::PackSnorm4x8 | G::PackUnorm4x8 => it.signature(I32, &[F32.count(4)]),
        G::PackSnorm2x16 | G::PackUnorm2x16 | G::PackHalf2x16 => it.signature(I32, &[F32.count(2)]),
        G::PackDouble2x32 => it.signature(FLOAT.bits(64), &[I32.count(2)]),
        G::UnpackSnorm4x8 | G::UnpackUnorm4x8 => it.signature(F32.count(4), &[I32]),
        G::UnpackSnorm2x16 | G::UnpackUnorm2x16 | G::UnpackHalf2x16 => {
            it.signature(F32.count(2), &[I32])
        }
        G::UnpackDouble2x32 => it.signature(I32.count(2), &[FLOAT.bits(64)]),
        G::InterpolateAtCentroid | G::InterpolateAtSample => interpolate(it, op, I32),
        G::InterpolateAtOffset => interpolate(it, op, interpolants(it.cx).count(2)),
        _ => bail!("{op} is reserved, and cannot be used"),
    }
}

fn require_square(matrix: Ty) -> Check {
    ensure!(matrix.count() == matrix.element().count(), "the matrix {matrix} must be square");
    Ok(())
}

fn exponents(cx: &Cx) -> Shape {
    INTS.bits(if cx.has_extension("SPV_AMD_gpu_shader_int16") { 16 | 32 } else { 32 })
}

fn interpolants(cx: &Cx) -> Shape {
    FLOATS.bits(if cx.has_extension("SPV_AMD_gpu_shader_half_float") { 16 | 32 } else { 32 })
}

/// The forms of `Modf` and `Frexp` that return both parts.
fn split(it: &Operation, op: Glsl) -> Check {
    it.operand(0, FLOATS)?;
    let (value, first, second) = (it.ty(0), it.result.arg_ty(0), it.result.arg_ty(1));
    ensure!(
        it.result.members().len() == 2 && first == value,
        "the result type must be a struct of two members, the first of the operand's type"
    );
    if op == G::ModfStruct {
        ensure!(second == value, "the result's second member must be of the operand's type");
        return Ok(());
    }
    ensure!(same_count(first, second), "the result's members differ in component count");
    it.expect("the result's second member", second, exponents(it.cx))
}

fn interpolate(it: &Operation, op: Glsl, position: Shape) -> Check {
    let cx = it.cx;

    it.signature(interpolants(cx), &[ANY, position])?;
    // HLSL front ends pass the loaded value; legalization puts the pointer in its place.
    if cx.options.will_be_legalized {
        return Ok(());
    }
    let load = cx.def(it.arg(0)).filter(|def| def.op() == Op::Load);
    let pointer = match load.filter(|_| cx.options.before_hlsl_legalization) {
        Some(load) => cx.type_of(load.as_load().pointer()),
        None => it.ty(0),
    };
    ensure!(
        pointer.storage_class() == Some(StorageClass::Input),
        "the interpolant must be a pointer into the storage class Input"
    );
    it.expect("what the interpolant points to", pointer.pointee(), RESULT)?;
    only_in!(cx, it.inst, &[ExecutionModel::Fragment], "{op}");
    Ok(())
}
