//! Integer and float types, and their literals.

use crate::prelude::*;
use crate::rules::capabilities::{STORAGE_8, STORAGE_16};
use Capability as C;

pub(super) fn integer(cx: &Cx, ty: Ty) -> Check {
    let width = ty.width();
    ensure!(width > 0, "an integer type cannot have 0 bits");
    let (capability, is_storable) = match width {
        4 => (Some(C::Int4TypeINTEL), false),
        8 => (Some(C::Int8), cx.has_any(STORAGE_8)),
        16 => (Some(C::Int16), cx.has_any(STORAGE_16)),
        32 => (None, true),
        64 => (Some(C::Int64), false),
        _ => (Some(C::ArbitraryPrecisionIntegersALTERA), false),
    };
    if let Some(capability) = capability.filter(|_| !is_storable) {
        ensure!(
            cx.has_any(&[capability, C::ArbitraryPrecisionIntegersALTERA]),
            "an integer type of {width} bits needs the capability {capability}"
        );
    }
    // spirv-val checks the signedness of this width only.
    if width != 32 && !cx.is_strict() {
        return Ok(());
    }
    let signedness = ty.as_type_int().signedness();
    ensure!(signedness <= 1, "the signedness must be 0 or 1, not {signedness}");
    ensure!(
        ty.is_unsigned() || !cx.has(C::Kernel),
        "with the capability Kernel, the signedness must be 0"
    );
    Ok(())
}

pub(super) fn float(cx: &Cx, ty: Ty) -> Check {
    let width = ty.width();
    if let Some(encoding) = ty.encoding() {
        let expected = match encoding {
            FPEncoding::BFloat16KHR => 16,
            FPEncoding::Float6E2M3EXT | FPEncoding::Float6E3M2EXT => 6,
            FPEncoding::Float4E2M1EXT => 4,
            _ => 8,
        };
        ensure!(width == expected, "the encoding {encoding} has {expected} bits, not {width}");
        return Ok(());
    }
    match width {
        16 => ensure!(
            cx.has_any(&[C::Float16, C::Float16Buffer])
                || cx.has_any(STORAGE_16)
                || cx.has_extension("SPV_AMD_gpu_shader_half_float")
                || cx.has_extension("SPV_AMD_gpu_shader_half_float_fetch"),
            "a float type of 16 bits needs the capability Float16, Float16Buffer or one for 16-bit storage"
        ),
        32 => {}
        64 => ensure!(cx.has(C::Float64), "a float type of 64 bits needs the capability Float64"),
        _ => bail!("a float type without an encoding has 16, 32 or 64 bits, not {width}"),
    }
    Ok(())
}

/// The unused bits of a literal's last word are zero, or for a signed integer copies of the sign.
pub(crate) fn literal(ty: Ty, words: &[u32]) -> Check {
    let (Some(&last), unused @ 1..) = (words.last(), (32 - ty.width() % 32) % 32) else {
        return Ok(());
    };
    let low = last << unused;
    let extended = if ty.is_signed() { (low as i32 >> unused) as u32 } else { low >> unused };
    ensure!(
        last == extended,
        "the unused high bits of the literal must make it {extended:#x}, not {last:#x}"
    );
    Ok(())
}
