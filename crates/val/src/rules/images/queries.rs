//! Queries of an image's size, levels and format.

use super::{Image, USE_SAMPLED, check_coordinate, parameter};
use crate::operation::*;
use crate::rules::derivatives;

pub(super) fn check(it: &Operation) -> Check {
    let (image, op) = (Image::plain(it)?, it.op());
    let load = it.cx.def(it.arg(0)).filter(|def| def.op() == Op::Load);
    let class = load.and_then(|load| it.cx.type_of(load.as_load().pointer()).storage_class());
    ensure!(
        class != Some(StorageClass::TileAttachmentQCOM),
        [it.cx.vuid(standalone!("TileAttachmentQCOM-10697"))] "a tile attachment cannot be queried"
    );
    // A cube's size is that of a face.
    let extents = image.plane_size() - u32::from(image.dim == Dim::Cube);
    let size = INTS.count((extents + u32::from(image.arrayed)) as u8);
    match op {
        Op::ImageQuerySizeLod => {
            require_sampled_levels(it, image)?;
            image.require_one_sample(op)?;
            it.signature(size, &[ANY, I32])
        }
        Op::ImageQuerySize => {
            if !matches!(image.dim, Dim::Buffer | Dim::Rect) {
                ensure!(image.has_levels(), "a {} image has no size to query", image.dim);
                ensure!(
                    image.multisampled || image.sampled != USE_SAMPLED,
                    "this image has levels of detail: its size is queried with OpImageQuerySizeLod"
                );
            }
            it.returns(size)
        }
        Op::ImageQueryLevels => {
            require_sampled_levels(it, image)?;
            it.returns(INT)
        }
        Op::ImageQuerySamples => {
            ensure!(
                image.dim == Dim::Dim2D && image.multisampled,
                "{op} needs a multisampled 2D image"
            );
            it.returns(INT)
        }
        _ => {
            ensure!(image.dim != Dim::TileImageDataEXT, "{op} cannot use a tile image");
            it.returns(INT)
        }
    }
}

pub(super) fn check_lod(it: &Operation) -> Check {
    it.returns(FLOATS.count(2))?;
    let image = Image::with_sampler(it, 0)?;
    require_sampled_levels(it, image)?;
    check_coordinate(it, parameter(it.cx, FLOATS), image.plane_size())?;
    derivatives::available(it.cx, it.inst)
}

fn require_sampled_levels(it: &Operation, image: Image) -> Check {
    image.require_levels(it.op())?;
    ensure!(
        image.sampled == USE_SAMPLED || !it.cx.is_vulkan(),
        [standalone!("OpImageQuerySizeLod-04659")] "{} needs an image with Sampled 1", it.op()
    );
    Ok(())
}
