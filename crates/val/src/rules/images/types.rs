//! `OpTypeImage` and `OpTypeSampledImage`.

use super::{Image, USE_SAMPLED, USE_STORAGE, USE_UNKNOWN};
use crate::operation::*;

pub(crate) fn check_image_type(cx: &Cx, inst: Inst) -> Check {
    let it = operation!(cx, inst);
    for (at, most) in [(2, 2), (3, 1), (4, 1), (5, 2)] {
        ensure!(it.arg(at) <= most, "{} can be at most {most}, not {}", it.name(at), it.arg(at));
    }
    let image = Image::new(cx.ty(inst.result_id()));
    let (texel, dim) = (image.sampled_type, image.dim);
    if cx.is_vulkan() {
        check_for_vulkan(cx, image)?;
    } else if cx.env.is_opencl() {
        check_for_opencl(image, it.args.len() > 7)?;
    }
    ensure!(texel.is_void() || texel.is_number(), "Sampled Type must be void or a scalar number");
    if matches!(dim, Dim::SubpassData | Dim::TileImageDataEXT) {
        ensure!(image.sampled == USE_STORAGE, "a {dim} image must have Sampled 2");
        ensure!(image.format == ImageFormat::Unknown, "a {dim} image must have the format Unknown");
    } else if image.multisampled && image.sampled == USE_STORAGE {
        it.needs(Capability::StorageImageMultisample, "a multisampled storage image")?;
    }
    ensure!(
        dim != Dim::TileImageDataEXT || !(texel.is_void() || image.depth != 0 || image.arrayed),
        "a {dim} image must have a Sampled Type, and Depth and Arrayed 0"
    );
    Ok(())
}

fn check_for_vulkan(cx: &Cx, image: Image) -> Check {
    let texel = image.sampled_type;
    ensure!(
        INT.bits(32 | 64).holds(texel) || super::parameter(cx, FLOAT).holds(texel),
        [standalone!("OpTypeImage-04656")]
        "Sampled Type must be a 32-bit float or a 32- or 64-bit integer, not {texel}"
    );
    ensure!(
        image.sampled != USE_UNKNOWN,
        [standalone!("OpTypeImage-04657")] "Sampled must be 1 or 2"
    );
    ensure!(
        !(image.dim == Dim::SubpassData && image.arrayed),
        [standalone!("OpTypeImage-06214")] "a SubpassData image cannot be arrayed"
    );
    ensure!(image.dim != Dim::Rect, [standalone!("OpTypeImage-09638")] "Dim cannot be Rect");
    if let Some(shape) = format_shape(image.format) {
        ensure!(
            shape.holds(texel),
            [standalone!("Image-04965")]
            "with the format {}, Sampled Type must be {shape}", image.format
        );
    }
    Ok(())
}

/// The sampled type that Vulkan pairs with a format. Signedness is a matter of each access.
fn format_shape(format: ImageFormat) -> Option<Shape> {
    match format {
        ImageFormat::Unknown => None,
        ImageFormat::R64i | ImageFormat::R64ui => Some(INT.bits(64)),
        _ if format_is_signed(format).is_some() => Some(I32),
        _ => Some(FLOAT),
    }
}

/// None unless the format holds integers.
pub(super) fn format_is_signed(format: ImageFormat) -> Option<bool> {
    use ImageFormat as F;
    let signed = (F::Rgba32i..=F::R8i).contains(&format) || format == F::R64i;
    (signed || (F::Rgba32ui..=F::R64ui).contains(&format)).then_some(signed)
}

fn check_for_opencl(image: Image, has_access_qualifier: bool) -> Check {
    ensure!(image.sampled_type.is_void(), "in OpenCL, Sampled Type must be void");
    ensure!(
        !image.arrayed || matches!(image.dim, Dim::Dim1D | Dim::Dim2D),
        "in OpenCL, only a 1D or 2D image can be arrayed"
    );
    ensure!(!image.multisampled, "in OpenCL, MS must be 0");
    ensure!(image.sampled == USE_UNKNOWN, "in OpenCL, Sampled must be 0");
    ensure!(has_access_qualifier, "in OpenCL, an image needs an access qualifier");
    Ok(())
}

pub(crate) fn check_sampled_image_type(cx: &Cx, inst: Inst) -> Check {
    let ty = cx.ty(inst.arg(0));
    ensure!(ty.op() == Op::TypeImage, "%{} is not an OpTypeImage", inst.arg(0));
    let image = Image::new(ty);
    let vuid = if cx.is_vulkan() { standalone!("OpTypeSampledImage-06671") } else { "" };
    ensure!(image.sampled <= USE_SAMPLED, [vuid] "{ty} has Sampled 2, so it cannot be sampled");
    ensure!(
        image.dim != Dim::Buffer || !cx.is_version_from(6),
        "from SPIR-V 1.6 a Buffer image cannot be sampled"
    );
    Ok(())
}
