//! Regrouping bits, and the packing instructions of GLSL.std.450.

use crate::value::unless;
use crate::{Fault, Scalar, Scalars, Type};
use spirula_spirv::Glsl;

/// The bits of `from` as components of type `to`, low bits first.
pub fn bitcast(to: Type, from: &[Scalar]) -> Result<Scalars, Fault> {
    let (mut result, mut pending, mut count) = (Scalars::new(), 0u128, 0);
    for value in from {
        pending |= u128::from(value.bits) << count;
        count += value.ty.width();
        while count >= to.width() {
            result.push(Scalar::new(to, pending as u64));
            pending >>= to.width();
            count -= to.width();
        }
    }
    if count == 0 { Ok(result) } else { Err(Fault::NotHandled) }
}

pub fn eval(op: Glsl, a: &[Scalar]) -> Result<Scalars, Fault> {
    let convert = |to, values: &[Scalar]| -> Scalars {
        values.iter().map(|value| Scalar::from_f64(to, value.to_f64())).collect()
    };
    match op {
        Glsl::PackSnorm4x8 => pack_normalized(Type::I8, true, a),
        Glsl::PackUnorm4x8 => pack_normalized(Type::I8, false, a),
        Glsl::PackSnorm2x16 => pack_normalized(Type::I16, true, a),
        Glsl::PackUnorm2x16 => pack_normalized(Type::I16, false, a),
        Glsl::PackHalf2x16 => bitcast(Type::I32, &convert(Type::F16, a)),
        Glsl::PackDouble2x32 => {
            let packed = bitcast(Type::F64, a)?;
            unless(packed.iter().any(|value| !value.to_f64().is_finite()), packed)
        }
        Glsl::UnpackSnorm4x8 => unpack_normalized(Type::I8, true, a),
        Glsl::UnpackUnorm4x8 => unpack_normalized(Type::I8, false, a),
        Glsl::UnpackSnorm2x16 => unpack_normalized(Type::I16, true, a),
        Glsl::UnpackUnorm2x16 => unpack_normalized(Type::I16, false, a),
        Glsl::UnpackHalf2x16 => Ok(convert(Type::F32, &bitcast(Type::F16, a)?)),
        Glsl::UnpackDouble2x32 => bitcast(Type::I32, a),
        _ => Err(Fault::NotHandled),
    }
}

/// The integer that stands for 1.0.
fn scale(part: Type, signed: bool) -> f64 {
    (part.mask() >> u32::from(signed)) as f64
}

fn pack_normalized(part: Type, signed: bool, a: &[Scalar]) -> Result<Scalars, Fault> {
    let parts = a.iter().map(|value| {
        let clamped = value.to_f64().clamp(if signed { -1.0 } else { 0.0 }, 1.0);
        let fixed = libm::rint(clamped * scale(part, signed)) as i64;
        unless(clamped.is_nan(), Scalar::new(part, fixed as u64))
    });
    bitcast(Type::I32, &parts.collect::<Result<Scalars, _>>()?)
}

fn unpack_normalized(part: Type, signed: bool, a: &[Scalar]) -> Result<Scalars, Fault> {
    let unpack = |value: &Scalar| {
        let fixed = if signed { value.signed() as f64 } else { value.bits as f64 };
        Scalar::from_f64(Type::F32, (fixed / scale(part, signed)).max(-1.0))
    };
    Ok(bitcast(part, a)?.iter().map(unpack).collect())
}
