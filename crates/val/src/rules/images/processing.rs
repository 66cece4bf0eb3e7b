//! Qualcomm's image processing, whose textures are decorated and serve nothing else.

use super::Image;
use crate::operation::*;

pub(super) fn check(it: &Operation) -> Check {
    use Op::*;
    match it.op() {
        ImageSampleWeightedQCOM => require(it, 2, Decoration::WeightTextureQCOM, Part::Texture),
        ImageBlockMatchSSDQCOM
        | ImageBlockMatchSADQCOM
        | ImageBlockMatchGatherSSDQCOM
        | ImageBlockMatchGatherSADQCOM
        | ImageBlockMatchWindowSSDQCOM
        | ImageBlockMatchWindowSADQCOM => [0, 2].into_iter().try_for_each(|at| {
            if matches!(it.op(), ImageBlockMatchWindowSSDQCOM | ImageBlockMatchWindowSADQCOM) {
                require(it, at, Decoration::BlockMatchSamplerQCOM, Part::Sampler)?;
            }
            require(it, at, Decoration::BlockMatchTextureQCOM, Part::Texture)
        }),
        ImageBoxFilterQCOM => super::Image::with_sampler(it, 0)?.require_one_sample(it.op()),
        _ => Ok(()),
    }
}

/// An argument of `OpSampledImage`.
#[derive(Clone, Copy)]
enum Part {
    Texture,
    Sampler,
}

/// Whether a part of a sampled image is loaded from a variable, or an element, with a decoration.
fn comes_from(cx: &Cx, id: Id, part: Part, decoration: Decoration) -> bool {
    origin(cx, id, part).is_some_and(|id| {
        cx.is_decorated(id, decoration) || cx.is_decorated(cx.root(id), decoration)
    })
}

/// The pointer from which a part of a sampled image is loaded.
fn origin(cx: &Cx, id: Id, part: Part) -> Option<Id> {
    let mut def = cx.def(id)?;
    if def.op() == Op::SampledImage {
        def = cx.def(def.arg(part as usize))?;
    }
    (def.op() == Op::Load).then(|| def.as_load().pointer())
}

fn require(it: &Operation, at: usize, decoration: Decoration, part: Part) -> Check {
    // The operand types of these instructions are left to `--strict`.
    if it.ty(at).op() == Op::TypeSampledImage {
        Image::with_sampler(it, at)?.require_one_sample(it.op())?;
    }
    ensure!(
        comes_from(it.cx, it.arg(at), part, decoration),
        "{} must be loaded from a variable that is decorated with {decoration}",
        it.name(at)
    );
    Ok(())
}

pub(super) fn check_ordinary_use(it: &Operation) -> Check {
    use Capability as C;
    let cx = it.cx;
    let features =
        [C::TextureSampleWeightedQCOM, C::TextureBlockMatchQCOM, C::TextureBlockMatch2QCOM];
    if cx.has_any(&features) {
        for decoration in [Decoration::WeightTextureQCOM, Decoration::BlockMatchTextureQCOM] {
            ensure!(
                !comes_from(cx, it.arg(0), Part::Texture, decoration),
                "the texture is decorated with {decoration}, so {} cannot use it",
                it.op()
            );
        }
    }
    Ok(())
}
