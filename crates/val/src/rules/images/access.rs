//! Instructions that address single texels.

use super::operands::{self, Use};
use super::{Image, USE_SAMPLED, USE_STORAGE, check_coordinate, result_texel};
use crate::operation::*;

const FRAGMENT: &[ExecutionModel] = &[ExecutionModel::Fragment];

pub(super) fn fetch(it: &Operation) -> Check {
    let texel = result_texel(it, it.op() == Op::ImageSparseFetch, NUMBERS.count(4))?;
    let image = Image::plain(it)?;
    image.check_texel(texel)?;
    ensure!(image.dim != Dim::Cube, "a fetch cannot use a Cube image");
    ensure!(image.sampled == USE_SAMPLED, "a fetch needs an image with Sampled 1");
    check_coordinate(it, INTS.bits(32), image.texel_size())?;
    operands::check(it, image, Use::Fetch, 2)
}

pub(super) fn read(it: &Operation) -> Check {
    let (cx, sparse) = (it.cx, it.op() == Op::ImageSparseRead);
    let texel = result_texel(it, sparse, NUMBERS)?;
    ensure!(
        !cx.is_vulkan() || may_have_count(texel, 4),
        [standalone!("Result-04780")] "the texel that is read must have 4 components"
    );
    let image = Image::plain(it)?;
    if cx.env.is_opencl() {
        let shape = if image.depth == 1 { FLOAT } else { NUMBERS.count(4) };
        it.expect("in OpenCL, the texel of this image", texel, shape)?;
    }
    check_storage_access(it, image, texel)?;
    if image.dim == Dim::SubpassData {
        ensure!(!sparse, "a sparse read cannot use a SubpassData image");
        only_in!(cx, it.inst, FRAGMENT, "reading a SubpassData image");
        ensure!(
            is_origin(cx, it.arg(view::ImageAccess::COORDINATE)),
            [cx.vuid(standalone!("SubpassData-04660"))]
            "a SubpassData image must be read at the constant coordinate (0, 0)"
        );
    } else if cx.is_vulkan() && image.format == ImageFormat::Unknown {
        it.needs(Capability::StorageImageReadWithoutFormat, "reading an image without a format")?;
    }
    operands::check(it, image, Use::Read, 2)
}

fn is_origin(cx: &Cx, id: Id) -> bool {
    cx.def(id).is_some_and(|def| match def.op() {
        Op::ConstantComposite | Op::ConstantCompositeReplicateEXT => {
            def.args().iter().all(|&part| cx.int_constant(part) == Some(0))
        }
        op => op == Op::ConstantNull,
    })
}

pub(super) fn write(it: &Operation) -> Check {
    let image = Image::plain(it)?;
    ensure!(image.dim != Dim::SubpassData, "a SubpassData image cannot be written");
    it.operand(2, NUMBERS)?;
    check_storage_access(it, image, it.ty(2))?;
    if it.cx.is_vulkan() && image.format == ImageFormat::Unknown {
        it.needs(Capability::StorageImageWriteWithoutFormat, "writing an image without a format")?;
    }
    ensure!(
        it.args.len() <= 3 || !it.cx.env.is_opencl() || it.cx.has(Capability::ImageMipmap),
        "in OpenCL, OpImageWrite takes no image operands"
    );
    operands::check(it, image, Use::Write, 3)
}

fn check_storage_access(it: &Operation, image: Image, texel: Ty) -> Check {
    ensure!(image.dim != Dim::TileImageDataEXT, "{} cannot use a tile image", it.op());
    ensure!(image.sampled != USE_SAMPLED, "{} needs an image with Sampled 0 or 2", it.op());
    image.check_texel(texel)?;
    for (applies, capability) in [
        (image.dim == Dim::Dim1D, Capability::Image1D),
        (image.dim == Dim::Rect, Capability::ImageRect),
        (image.dim == Dim::Buffer, Capability::ImageBuffer),
        (image.dim == Dim::Cube && image.arrayed, Capability::ImageCubeArray),
        (image.multisampled && image.arrayed, Capability::ImageMSArray),
    ] {
        if applies && image.sampled == USE_STORAGE {
            it.needs(capability, "access to a storage image of this kind")?;
        }
    }
    check_coordinate(it, NUMBERS.bits(32), image.texel_size())
}

pub(super) fn texel_pointer(it: &Operation) -> Check {
    use ImageFormat as F;
    let (cx, untyped) = (it.cx, it.op() == Op::UntypedImageTexelPointerEXT);
    ensure!(
        it.result.storage_class() == Some(StorageClass::Image),
        "the result type must be a pointer into the storage class Image"
    );
    // The untyped form starts with the image's type.
    let at = usize::from(untyped);
    let pointee = it.pointer(at, &[])?.pointee();
    let ty = if untyped { cx.ty(it.arg(0)) } else { pointee };
    it.expect("the type that Image points to", ty, of(Op::TypeImage))?;
    let (image, texel) = (Image::new(ty), it.result.pointee());
    let half_vector = cx.has(Capability::AtomicFloat16VectorNV)
        && match image.format {
            F::Rg16f => !texel.exists() || FLOATS.bits(16).count(2).holds(texel),
            F::Rgba16f => !texel.exists() || FLOATS.bits(16).count(4).holds(texel),
            _ => false,
        };
    ensure!(
        half_vector || !texel.exists() || texel == image.sampled_type,
        "the result must point to the image's sampled type, {}",
        image.sampled_type
    );
    let dim = image.dim;
    ensure!(
        !matches!(dim, Dim::SubpassData | Dim::TileImageDataEXT),
        "there are no pointers to the texels of a {dim} image"
    );
    ensure!(
        !image.arrayed || matches!(dim, Dim::Dim1D | Dim::Dim2D | Dim::Cube),
        "there are no pointers to the texels of an arrayed {dim} image"
    );
    it.operands(at + 1, &[INTS.count(image.texel_size() as u8), INT])?;
    ensure!(
        image.multisampled || cx.int_constant(it.arg(at + 2)) == Some(0),
        "Sample must be the constant 0, since the image is not multisampled"
    );
    let vuid = match untyped {
        true => standalone!("OpUntypedImageTexelPointerEXT-11416"),
        false => standalone!("OpImageTexelPointer-04658"),
    };
    let atomic = matches!(image.format, F::R64i | F::R64ui | F::R32f | F::R32i | F::R32ui);
    ensure!(
        atomic || half_vector || !cx.is_vulkan(),
        [vuid] "the image's format must be R64i, R64ui, R32f, R32i or R32ui, not {}", image.format
    );
    Ok(())
}

pub(super) fn read_attachment(it: &Operation) -> Check {
    only_in!(it.cx, it.inst, FRAGMENT, "{}", it.op());
    match it.op() {
        Op::DepthAttachmentReadEXT => it.signature(F32, &[I32]),
        Op::StencilAttachmentReadEXT => it.signature(I32, &[I32]),
        _ => {
            it.signature(NUMBERS, &[ANY, I32])?;
            let image = Image::plain(it)?;
            ensure!(image.dim == Dim::TileImageDataEXT, "Attachment must be a tile image");
            image.check_texel(it.result)
        }
    }
}
