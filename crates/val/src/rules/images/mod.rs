//! Images: their types, sampling, reading and writing, and queries.

mod access;
mod operands;
mod processing;
mod queries;
mod sampling;
mod types;

pub(crate) use types::{check_image_type, check_sampled_image_type};

use crate::operation::*;

/// The operands of an `OpTypeImage`.
#[derive(Clone, Copy)]
struct Image<'a> {
    sampled_type: Ty<'a>,
    dim: Dim,
    depth: u32,
    arrayed: bool,
    multisampled: bool,
    sampled: u32,
    format: ImageFormat,
}

/// Values of the `Sampled` operand.
const USE_UNKNOWN: u32 = 0;
const USE_SAMPLED: u32 = 1;
const USE_STORAGE: u32 = 2;

impl<'a> Image<'a> {
    fn new(ty: Ty<'a>) -> Self {
        // By position: a faulty `OpTypeSampledImage` may name any type.
        use view::TypeImage as At;
        Image {
            sampled_type: ty.arg_ty(At::SAMPLED_TYPE),
            dim: Dim(ty.arg(At::DIM)),
            depth: ty.arg(At::DEPTH),
            arrayed: ty.arg(At::ARRAYED) != 0,
            multisampled: ty.arg(At::MULTISAMPLED) != 0,
            sampled: ty.arg(At::SAMPLED),
            format: ImageFormat(ty.arg(At::IMAGE_FORMAT)),
        }
    }

    /// The image in an instruction's first operand.
    fn plain(it: &Operation<'a>) -> Check<Self> {
        it.operand(0, of(Op::TypeImage))?;
        Ok(Image::new(it.ty(0)))
    }

    /// The image in the sampled image in an instruction's operand.
    fn with_sampler(it: &Operation<'a>, at: usize) -> Check<Self> {
        it.operand(at, of(Op::TypeSampledImage))?;
        Ok(Image::new(it.ty(at).as_type_sampled_image().image_type()))
    }

    /// The coordinates of a position in one layer; for a cube, of a direction.
    fn plane_size(self) -> u32 {
        match self.dim {
            Dim::Dim1D | Dim::Buffer => 1,
            Dim::Dim3D | Dim::Cube => 3,
            _ => 2,
        }
    }

    /// The coordinates of a texel. A cube's face and layer are one coordinate.
    fn texel_size(self) -> u32 {
        self.plane_size() + u32::from(self.arrayed && self.dim != Dim::Cube)
    }

    fn has_levels(self) -> bool {
        matches!(self.dim, Dim::Dim1D | Dim::Dim2D | Dim::Dim3D | Dim::Cube)
    }

    fn require_levels(self, what: impl std::fmt::Display) -> Check {
        ensure!(self.has_levels(), "{what} needs a 1D, 2D, 3D or Cube image, not {}", self.dim);
        Ok(())
    }

    fn require_one_sample(self, what: impl std::fmt::Display) -> Check {
        ensure!(!self.multisampled, "{what} cannot be used with a multisampled image");
        Ok(())
    }

    /// Texels have the image's sampled type, unless that is void.
    fn check_texel(self, texel: Ty) -> Check {
        ensure!(
            self.sampled_type.is_void() || texel.scalar() == self.sampled_type,
            "the texel's components are {}, but the image's sampled type is {}",
            texel.scalar(),
            self.sampled_type
        );
        Ok(())
    }
}

/// The floats that coordinates and other parameters of sampling are made of.
fn parameter(cx: &Cx, floats: Shape) -> Shape {
    floats.bits(if cx.has(Capability::Float16ImageAMD) { 16 | 32 } else { 32 })
}

/// Checks the second operand. Unused components may follow the `needed` ones.
fn check_coordinate(it: &Operation, shape: Shape, needed: u32) -> Check {
    it.operand(1, shape)?;
    let given = it.ty(1).count();
    ensure!(
        given >= needed || given == 0,
        "Coordinate needs at least {needed} components, but has {given}"
    );
    Ok(())
}

/// The texel that an instruction returns, which a sparse one pairs with a residency code.
fn result_texel<'a>(it: &Operation<'a>, sparse: bool, shape: Shape) -> Check<Ty<'a>> {
    if !sparse {
        it.returns(shape)?;
        return Ok(it.result);
    }
    ensure!(
        it.result.members().len() == 2 && it.result.arg_ty(0).is_int(),
        "the result type must be a struct of an integer residency code and a texel"
    );
    it.expect("the result's second member", it.result.arg_ty(1), shape)?;
    Ok(it.result.arg_ty(1))
}

pub(crate) fn check(cx: &Cx, inst: Inst) -> Check {
    use Op::*;
    let it = operation!(cx, inst);
    if let Some(form) = sampling::Form::of(it.op()) {
        return sampling::check(&it, form);
    }
    match it.op() {
        SampledImage => combine(&it),
        Op::Image => {
            it.signature(of(TypeImage), &[of(TypeSampledImage)])?;
            ensure!(
                it.ty(0).as_type_sampled_image().image_type() == it.result,
                "the result must be the operand's image type"
            );
            Ok(())
        }
        ImageFetch | ImageSparseFetch => access::fetch(&it),
        ImageRead | ImageSparseRead => access::read(&it),
        ImageWrite => access::write(&it),
        ImageTexelPointer | UntypedImageTexelPointerEXT => access::texel_pointer(&it),
        ColorAttachmentReadEXT | DepthAttachmentReadEXT | StencilAttachmentReadEXT => {
            access::read_attachment(&it)
        }
        ImageSparseTexelsResident => it.signature(BOOL, &[INT]),
        ImageQueryFormat | ImageQueryOrder | ImageQuerySizeLod | ImageQuerySize
        | ImageQueryLevels | ImageQuerySamples => queries::check(&it),
        ImageQueryLod => queries::check_lod(&it),
        _ => processing::check(&it),
    }
}

fn combine(it: &Operation) -> Check {
    it.signature(of(Op::TypeSampledImage), &[of(Op::TypeImage), of(Op::TypeSampler)])?;
    let (given, declared) =
        (it.ty(view::SampledImage::IMAGE), it.result.as_type_sampled_image().image_type());
    let depth = view::TypeImage::DEPTH;
    ensure!(
        given.args().len() == declared.args().len()
            && (0..given.args().len()).all(|at| at == depth || given.arg(at) == declared.arg(at)),
        "the image type {given} may differ from the result's, {declared}, only in Depth"
    );
    Ok(())
}

/// A use of the result of an `OpSampledImage`, or of a loaded image or sampler. Drivers need not
/// materialize these.
pub(crate) fn check_consumer(cx: &Cx, user: Inst, combined: Inst) -> Check {
    let (op, id) = (user.op(), combined.result_id());
    if user.ext_inst().is_some() {
        return Ok(());
    }
    if combined.op() != Op::SampledImage {
        let home = cx.block_at(combined.index());
        let is_free = cx.options.before_hlsl_legalization || cx.has(Capability::BindlessTextureNV);
        strict!(
            cx,
            is_free || home == cx.block_at(user.index()),
            "the image or sampler %{id} can be used only in its own block"
        );
        return Ok(());
    }
    ensure!(
        (op.info().class == Class::Image
            && !(Op::ConvertHandleToImageINTEL..=Op::ConvertHandleToSampledImageINTEL)
                .contains(&op))
            || op == Op::CopyObject
            || (cx.has(Capability::BindlessTextureNV)
                && matches!(op, Op::Store | Op::ConvertSampledImageToUNV)),
        "{op} cannot take %{id}, the result of an OpSampledImage"
    );
    ensure!(
        cx.block_at(user.index()) == cx.block_at(combined.index()),
        "%{id}, the result of an OpSampledImage, can be used only in its own block"
    );
    Ok(())
}
