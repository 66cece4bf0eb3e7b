//! Instructions that go through a sampler: samples and gathers.

use super::operands::{self, Use};
use super::{Image, check_coordinate, parameter, processing, result_texel};
use crate::operation::*;
use crate::rules::derivatives;

/// What an opcode's name says about it.
#[derive(Clone, Copy)]
pub(super) struct Form {
    kind: Use,
    sparse: bool,
    projects: bool,
    compares: bool,
}

impl Form {
    pub fn of(op: Op) -> Option<Form> {
        use Op::*;
        use Use::{ExplicitLod as E, Gather as G, ImplicitLod as I};
        let (kind, sparse, projects, compares) = match op {
            ImageSampleImplicitLod => (I, false, false, false),
            ImageSampleExplicitLod => (E, false, false, false),
            ImageSampleDrefImplicitLod => (I, false, false, true),
            ImageSampleDrefExplicitLod => (E, false, false, true),
            ImageSampleProjImplicitLod => (I, false, true, false),
            ImageSampleProjExplicitLod => (E, false, true, false),
            ImageSampleProjDrefImplicitLod => (I, false, true, true),
            ImageSampleProjDrefExplicitLod => (E, false, true, true),
            ImageGather | ImageGatherQCOM => (G, false, false, false),
            ImageDrefGather => (G, false, false, true),
            ImageSparseSampleImplicitLod => (I, true, false, false),
            ImageSparseSampleExplicitLod => (E, true, false, false),
            ImageSparseSampleDrefImplicitLod => (I, true, false, true),
            ImageSparseSampleDrefExplicitLod => (E, true, false, true),

            ImageSparseGather => (G, true, false, false),
            ImageSparseDrefGather => (G, true, false, true),
            _ => return None,
        };
        Some(Form { kind, sparse, projects, compares })
    }
}

pub(super) fn check(it: &Operation, form: Form) -> Check {
    let (cx, op, gathers) = (it.cx, it.op(), form.kind == Use::Gather);

    let shape = if form.compares && !gathers { NUMBER } else { NUMBERS.count(4) };
    let texel = result_texel(it, form.sparse, shape)?;
    let image = Image::with_sampler(it, 0)?;
    image.require_one_sample(op)?;
    image.check_texel(texel)?;
    ensure!(
        !(form.compares && image.sampled_type.is_void()),
        "a depth comparison needs an image with a sampled type"
    );
    if form.projects {
        ensure!(
            matches!(image.dim, Dim::Dim1D | Dim::Dim2D | Dim::Dim3D | Dim::Rect) && !image.arrayed,
            "a projection needs a 1D, 2D, 3D or Rect image that is not arrayed"
        );
    }
    let takes_integers = op == Op::ImageSampleExplicitLod
        || (op == Op::ImageSparseSampleExplicitLod && !cx.is_strict());
    let needed = image.plane_size() + u32::from(image.arrayed) + u32::from(form.projects);
    check_coordinate(it, parameter(cx, if takes_integers { NUMBERS } else { FLOATS }), needed)?;
    if form.compares {
        it.value("Dref", it.arg(view::ImageSampleDref::DREF), F32)?;
        ensure!(
            image.dim != Dim::Dim3D || !cx.is_vulkan(),
            [standalone!("OpImage-04777")] "a depth comparison cannot use a 3D image"
        );
    }
    let mut mask_at = 2 + usize::from(form.compares || gathers);
    if gathers {
        check_gather(it, image, form)?;
        mask_at += usize::from(op == Op::ImageGatherQCOM);
    }
    operands::check(it, image, form.kind, mask_at)?;
    processing::check_ordinary_use(it)?;
    if form.kind == Use::ImplicitLod { derivatives::available(cx, it.inst) } else { Ok(()) }
}

fn check_gather(it: &Operation, image: Image, form: Form) -> Check {
    ensure!(
        matches!(image.dim, Dim::Dim2D | Dim::Cube | Dim::Rect),
        "a gather needs a 2D, Cube or Rect image, not {}",
        image.dim
    );
    if !form.compares {
        it.operand(view::ImageGather::COMPONENT, I32)?;
        ensure!(
            !it.cx.is_vulkan() || it.cx.is_constant(it.arg(view::ImageGather::COMPONENT)),
            [standalone!("OpImageGather-04664")] "Component must come from a constant instruction"
        );
    }
    if it.op() != Op::ImageGatherQCOM {
        return Ok(());
    }
    it.operand(view::ImageGather::MODE, I32)?;
    match it.cx.int_constant(it.arg(view::ImageGather::MODE)).map(|mode| GatherModes(mode as u32)) {
        Some(GatherModes::Gather4x1QCOM) => it.needs(Capability::ImageGatherLinearQCOM, "the mode"),
        Some(mode) => {
            ensure!(mode.info().is_some(), "{mode} is not a gather mode");
            it.needs(Capability::ImageGatherExtendedModesQCOM, "the mode")
        }
        None => Ok(()),
    }
}
