//! Vulkan's rules on indexes and sizes that are not literal. spirv-val checks none of them.

use super::chains::step;
use crate::prelude::*;
use Capability as C;
use StorageClass as S;
use spirula_graph::EntitySet;

pub(crate) fn check_module(cx: &Cx, report: &mut Report) {
    if !cx.is_vulkan() {
        return;
    }
    // By instruction index: the types that hold an array sized by a specialization constant, and
    // the physical pointers into a row-major matrix.
    let (mut open, mut in_rows) = (EntitySet::<u32>::default(), EntitySet::<u32>::default());
    let is_in = |set: &EntitySet<u32>, id| {
        cx.module.def_index(id).is_some_and(|at| set.contains(at as u32))
    };
    for inst in cx.module.insts() {
        let ty = cx.ty(inst.result_id());
        if is_open(ty) || ty.members().chain([ty.element()]).any(|it| is_in(&open, it.id())) {
            open.insert(inst.index() as u32);
        }
        if let Some(variable) = Variable::new(cx, inst) {
            report.add(inst, open_arrays(variable, |ty| is_in(&open, ty.id())));
        }
        if let Some(chain) = Chain::new(cx, inst) {
            report.add(inst, descriptor_index(cx, &chain));
            if is_in(&in_rows, chain.base) || enters_rows(cx, &chain) {
                in_rows.insert(inst.index() as u32);
            }
        } else if cx.block_at(inst.index()).is_some() && inst.ext_inst().is_none() {
            let accessed = usize::from(matches!(inst.op(), Op::Load | Op::Store));
            if let Some(id) = inst.id_operands().skip(accessed).find(|&id| is_in(&in_rows, id)) {
                let vuid = standalone!("PhysicalStorageBuffer64-04709");
                let fault = fault!([vuid] "%{id} points into a RowMajor matrix, so it can only be accessed");
                report.push(fault.at(inst));
            }
        }
    }
}

fn is_open(ty: Ty) -> bool {
    ty.op() == Op::TypeArray && ty.array_length().is_none()
}

fn open_arrays(Variable { class, ty, .. }: Variable, holds_open: impl Fn(Ty) -> bool) -> Check {
    let inner = match class {
        S::Function | S::Private => return Ok(()),
        S::Workgroup if !ty.is_block() => return Ok(()),
        // These may have one more level of array, for the vertices.
        S::Input | S::Output if ty.element().is_array() => ty.element().element(),
        _ if ty.is_array() => ty.element(),
        _ => ty,
    };
    ensure!(
        !holds_open(inner),
        [standalone!("Function-04681")]
        "in {class}, an array sized by a specialization constant cannot be part of another type"
    );
    Ok(())
}

fn enters_rows(cx: &Cx, chain: &Chain) -> bool {
    let class = S::PhysicalStorageBuffer;
    let (mut ty, mut is_row_major) = (chain.base_type, false);
    cx.type_of(chain.base).storage_class() == Some(class)
        && chain.indexes.iter().any(|&index| {
            if let Some(member) = cx.int_constant(index).filter(|_| ty.is_struct()) {
                is_row_major =
                    cx.member_decoration(ty.id(), member as u32, Decoration::RowMajor).is_some();
            }
            let enters = is_row_major && ty.is_matrix();
            ty = step(cx, ty, index, class).unwrap_or(ty);
            enters
        })
}

fn descriptor_index(cx: &Cx, chain: &Chain) -> Check {
    let variable =
        Variable::with_id(cx, chain.base).filter(|it| it.ty.is_array() && !it.is_heap(cx));
    let index = chain.indexes.first().filter(|&&index| !cx.is_constant(index));
    let (Some(variable), Some(index)) = (variable, index) else { return Ok(()) };
    let resource = variable.resource();
    let image = if resource.op() == Op::TypeSampledImage {
        resource.as_type_sampled_image().image_type()
    } else {
        resource
    };
    macro_rules! row {
        ($capability:ident $number:literal) => {
            (
                C::$capability,
                concat!("VUID-StandaloneSpirv-", stringify!($capability), "-", $number),
            )
        };
    }
    let (dim, sampled) =
        (Dim(image.arg(view::TypeImage::DIM)), image.arg(view::TypeImage::SAMPLED));
    let (capability, vuid) = match (variable.class, image.op(), dim, sampled) {
        (S::Uniform, ..) if cx.is_decorated(resource.id(), Decoration::Block) => {
            row!(UniformBufferArrayDynamicIndexing "10127")
        }
        (S::Uniform | S::StorageBuffer, ..) => row!(StorageBufferArrayDynamicIndexing "10129"),
        (S::UniformConstant, Op::TypeImage, Dim::SubpassData, _) => {
            row!(InputAttachmentArrayDynamicIndexing "10131")
        }
        (S::UniformConstant, Op::TypeImage, Dim::Buffer, 1) => {
            row!(UniformTexelBufferArrayDynamicIndexing "10132")
        }
        (S::UniformConstant, Op::TypeImage, Dim::Buffer, _) => {
            row!(StorageTexelBufferArrayDynamicIndexing "10133")
        }
        (S::UniformConstant, Op::TypeImage, _, 2) => row!(StorageImageArrayDynamicIndexing "10130"),
        (S::UniformConstant, Op::TypeImage | Op::TypeSampler, ..) => {
            row!(SampledImageArrayDynamicIndexing "10128")
        }
        _ => return Ok(()),
    };
    ensure!(cx.has(capability), [vuid] "the index %{index} is not constant, which needs the capability {capability}");
    Ok(())
}
