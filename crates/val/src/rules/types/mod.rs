//! Type declarations.

mod composite;
mod scalar;
mod shaped;

pub(crate) use scalar::literal;

use crate::prelude::*;
use crate::rules::{environment, limits};
use rustc_hash::{FxHashMap, FxHashSet};

/// The declarations so far that must not be repeated.
pub(crate) struct Declared<'a>(FxHashMap<(Op, &'a [u32]), Id>);

impl Declared<'_> {
    pub fn new(cx: &Cx) -> Self {
        Declared(FxHashMap::with_capacity_and_hasher(cx.types().len(), Default::default()))
    }
}

pub(crate) fn check<'a>(cx: &Cx<'a>, inst: Inst<'a>, declared: &mut Declared<'a>) -> Check {
    let (op, ty) = (inst.op(), cx.ty(inst.result_id()));
    let may_repeat = ty.is_array() || ty.is_struct() || ty.is_pointer();
    if !may_repeat
        && op != Op::TypeNodePayloadArrayAMDX
        && let Some(first) = declared.0.insert((op, inst.args()), ty.id())
        && !cx.has_extension("SPV_VALIDATOR_ignore_type_decl_unique")
    {
        bail!("{ty} repeats %{first}; only arrays, structs and pointers may be declared twice")
    }
    limits::declared_type(cx, ty)?;
    match op {
        Op::TypeInt => scalar::integer(cx, ty),
        Op::TypeFloat => scalar::float(cx, ty),
        Op::TypeVector | Op::TypeVectorIdEXT => composite::vector(cx, ty),
        Op::TypeMatrix => composite::matrix(ty),
        // spirv-val takes a value for the type of a payload.
        Op::TypeNodePayloadArrayAMDX if cx.type_of(ty.arg(0)).exists() && !cx.is_strict() => Ok(()),
        Op::TypeArray | Op::TypeRuntimeArray | Op::TypeNodePayloadArrayAMDX => {
            composite::array(cx, ty)
        }
        Op::TypeStruct => composite::structure(cx, ty),
        Op::TypePointer | Op::TypeUntypedPointerKHR => pointer(cx, ty),
        Op::TypeFunction => function(cx, ty),
        Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => shaped::matrix(cx, inst),
        Op::TypeTensorARM => shaped::tensor(cx, ty),
        Op::TypeTensorLayoutNV | Op::TypeTensorViewNV => shaped::tensor_addressing(cx, ty),
        Op::TypeBufferEXT => {
            ensure!(
                matches!(
                    StorageClass(ty.arg(0)),
                    StorageClass::Uniform | StorageClass::StorageBuffer
                ),
                "the storage class must be Uniform or StorageBuffer"
            );
            Ok(())
        }
        _ => Ok(()),
    }
}

fn pointer(cx: &Cx, ty: Ty) -> Check {
    use StorageClass as S;
    let class = ty.as_type_any_pointer().storage_class();
    environment::storage_class(cx, class)?;
    if !ty.is_untyped_pointer() {
        ensure!(
            ty.pointee().exists(),
            "the pointee %{} is not a type",
            ty.arg(view::TypePointer::POINTEE_TYPE)
        );
    } else if cx.is_vulkan() {
        let allowed = match class {
            S::StorageBuffer | S::PhysicalStorageBuffer | S::Uniform | S::PushConstant => true,
            S::Workgroup => cx.has(Capability::WorkgroupMemoryExplicitLayoutKHR),
            S::UniformConstant | S::Image => cx.has(Capability::DescriptorHeapEXT),
            _ => false,
        };
        ensure!(
            allowed,
            [standalone!("OpTypeUntypedPointerKHR-11417")]
            "an untyped pointer needs a storage class with an explicit layout, and with the \
            declared capabilities {class} has none"
        );
    }
    Ok(())
}

pub(crate) fn forward_pointer<'a>(cx: &Cx, inst: Inst<'a>, declared: &mut Declared<'a>) -> Check {
    let again = declared.0.insert((inst.op(), inst.args()), 0).is_some();
    let announced = inst.as_type_forward_pointer();
    let (id, class) = (announced.pointer_type(), announced.storage_class());
    ensure!(!again, "%{id} is announced twice");
    let pointer = cx.ty(id);
    ensure!(pointer.is_pointer(), "%{id} is not a pointer type");
    ensure!(
        cx.module.def_index(pointer.id()) > Some(inst.index()),
        "{pointer} is announced after its declaration"
    );
    ensure!(
        pointer.storage_class() == Some(class),
        "{pointer} has another storage class than {class}"
    );
    ensure!(
        pointer.is_untyped_pointer() || pointer.pointee().is_struct(),
        "a forward pointer must point to a struct"
    );
    ensure!(
        !cx.is_vulkan() || class == StorageClass::PhysicalStorageBuffer,
        [standalone!("OpTypeForwardPointer-04711")]
        "a forward pointer must have the storage class PhysicalStorageBuffer"
    );
    Ok(())
}

fn function(cx: &Cx, ty: Ty) -> Check {
    for (at, &id) in ty.args().iter().enumerate() {
        ensure!(cx.is_type(id), "%{id} is not a type");
        ensure!(at == 0 || !cx.ty(id).is_void(), "a parameter cannot have the void type");
    }
    Ok(())
}

/// Whether two types are the same but for the ids of their arrays and structs. `also` is asked
/// about each pair of those that differ.
pub(crate) fn match_logically(cx: &Cx, a: Ty, b: Ty, also: impl Fn(Ty, Ty) -> bool) -> bool {
    let mut seen = FxHashSet::default();
    let mut pairs = vec![(a, b)];
    while let Some((a, b)) = pairs.pop() {
        if a == b || !seen.insert((a.id(), b.id())) {
            continue;
        }
        let same_length = || {
            a.arg(view::TypeArray::LENGTH) == b.arg(view::TypeArray::LENGTH)
                || a.array_length().is_some_and(|n| b.array_length() == Some(n))
        };
        match (a.op(), b.op()) {
            (Op::TypeArray, Op::TypeArray) if same_length() => {
                pairs.push((a.element(), b.element()))
            }
            (Op::TypeStruct, Op::TypeStruct) if a.args().len() == b.args().len() => {
                pairs.extend(a.args().iter().zip(b.args()).map(|(&a, &b)| (cx.ty(a), cx.ty(b))));
            }
            _ => return false,
        }
        if !also(a, b) {
            return false;
        }
    }
    a.exists()
}
