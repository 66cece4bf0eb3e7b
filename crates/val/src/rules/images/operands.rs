//! The optional image operands: a mask, then the parameters of its bits.

use super::{Image, parameter, types};
use crate::operation::*;
use crate::rules::scopes;
use ImageOperands as O;

/// How an instruction uses its image.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    ImplicitLod,
    ExplicitLod,
    Gather,
    Fetch,
    Read,
    Write,
}

const OFFSETS: O = O(O::ConstOffset.0 | O::Offset.0 | O::ConstOffsets.0 | O::Offsets.0);

pub(super) fn check(it: &Operation, image: Image, kind: Use, mask_at: usize) -> Check {
    let mask = O(it.arg(mask_at));
    ensure!(
        !image.multisampled || mask.contains(O::Sample),
        "a multisampled image needs the image operand Sample"
    );
    ensure!(!mask.contains(O::Lod | O::Grad), "the image operands Lod and Grad exclude each other");
    ensure!((mask.0 & OFFSETS.0).count_ones() <= 1, "there can be only one kind of offset");
    let (mut bits, mut at) = (mask.0, mask_at + 1);
    while bits != 0 {
        let bit = O(bits & bits.wrapping_neg());
        ensure!(
            is_allowed(it, bit, mask, kind),
            "{} cannot take the image operand {bit}{}",
            it.op(),
            if bit == O::MinLod { " without Grad" } else { "" }
        );
        at += check_bit(it, image, kind, bit, mask, at)?;
        bits &= bits - 1;
    }
    check_signedness(it, image, mask)
}

fn is_allowed(it: &Operation, bit: O, mask: O, kind: Use) -> bool {
    let cx = it.cx;
    match (bit, kind) {
        (O::Bias | O::Lod, Use::Gather) => {
            cx.has(Capability::ImageGatherBiasLodAMD)
                && matches!(it.op(), Op::ImageGather | Op::ImageSparseGather)
        }
        (O::Lod, Use::Read | Use::Write) => {
            cx.has_any(&[Capability::ImageReadWriteLodAMD, Capability::ImageMipmap])
        }
        (O::Bias, _) => kind == Use::ImplicitLod,
        (O::Lod, _) => kind != Use::ImplicitLod,
        (O::Grad, _) => kind == Use::ExplicitLod,
        (O::ConstOffset, _) => !cx.env.is_opencl(),
        (O::ConstOffsets, _) => kind == Use::Gather,
        (O::Sample, _) => matches!(kind, Use::Fetch | Use::Read | Use::Write),
        (O::MinLod, _) => kind == Use::ImplicitLod || mask.contains(O::Grad),
        (O::MakeTexelAvailable, _) => kind == Use::Write,
        (O::MakeTexelVisible, _) => kind == Use::Read,
        _ => true,
    }
}

/// Returns how many parameters the bit has, from argument `at` on.
fn check_bit(it: &Operation, image: Image, kind: Use, bit: O, mask: O, at: usize) -> Check<usize> {
    let (cx, id, plane) = (it.cx, it.arg(at), image.plane_size() as u8);
    if matches!(bit, O::Bias | O::Lod | O::MinLod) {
        image.require_levels(bit)?;
        image.require_one_sample(bit)?;
    }
    ensure!(
        !(OFFSETS.contains(bit) && bit != O::Offsets && image.dim == Dim::Cube),
        "{bit} cannot be used with a Cube image"
    );
    strict!(
        cx,
        !(OFFSETS.contains(bit) && cx.is_vulkan()) || image.sampled == super::USE_SAMPLED,
        [standalone!("Offset-04865")] "{bit} needs an image with Sampled 1"
    );
    match bit {
        O::Bias => it.value("Bias", id, parameter(cx, FLOAT))?,
        O::MinLod => it.value("MinLod", id, parameter(cx, FLOAT))?,
        O::Lod if matches!(kind, Use::ExplicitLod | Use::Gather) => {
            it.value("Lod", id, parameter(cx, FLOAT))?;
        }
        O::Lod => it.value("Lod", id, I32)?,
        O::Grad => {
            it.value("dx of Grad", id, parameter(cx, FLOATS).count(plane))?;
            it.value("dy of Grad", it.arg(at + 1), parameter(cx, FLOATS).count(plane))?;
            return Ok(2);
        }
        O::ConstOffset => it.value("ConstOffset", id, I32.count(plane).constant())?,
        O::Offset => {
            it.value("Offset", id, I32.count(plane))?;
            let options = cx.options;
            let anywhere = options.allow_offset_texture_operand || options.before_hlsl_legalization;
            ensure!(
                kind == Use::Gather || anywhere || !cx.is_vulkan(),
                ["VUID-RuntimeSpirv-Offset-10213"]
                "only a gather can take Offset, unless --allow-offset-texture-operand is given"
            );
        }
        O::ConstOffsets => it.value("ConstOffsets", id, I32.count(2).array_of(4).constant())?,
        O::Offsets => {}
        O::Sample => {
            ensure!(image.multisampled, "the image operand Sample needs a multisampled image");
            it.value("Sample", id, I32)?;
        }
        O::MakeTexelAvailable | O::MakeTexelVisible => {
            ensure!(mask.contains(O::NonPrivateTexel), "{bit} also needs NonPrivateTexel");
            scopes::memory_scope(cx, it.inst, id)?;
        }
        _ => return Ok(0),
    }
    Ok(1)
}

/// An access is signed or unsigned by its mask, or else by the sampled type.
fn check_signedness(it: &Operation, image: Image, mask: O) -> Check {
    let extends = mask.intersects(O::SignExtend | O::ZeroExtend);
    ensure!(!extends || !it.result.is_floats(), "only a texel of integers can be extended");
    ensure!(
        !(mask.contains(O::ZeroExtend) && it.result.is_signed()),
        "a texel that is read with ZeroExtend cannot be of a signed type"
    );
    if let Some(format) = types::format_is_signed(image.format).filter(|_| it.cx.is_vulkan()) {
        let access =
            if extends { mask.contains(O::SignExtend) } else { image.sampled_type.is_signed() };
        ensure!(
            access == format,
            [standalone!("Image-04965")]
            "the access is {}, unlike the format {}",
            if access { "signed" } else { "unsigned" },
            image.format
        );
    }
    Ok(())
}
