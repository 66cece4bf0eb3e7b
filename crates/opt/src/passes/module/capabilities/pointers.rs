//! The capabilities that allow more to be done with logical pointers.

use crate::prelude::{Decoration, FxHashMap, FxHashSet, Op, SmallVec, StorageClass};
use spirula_spirv::{Capability as C, Id, Inst, Module, Views, view};

/// The storage class of a pointer type, unless it is an address: those are ordinary values.
fn logical_class(ty: Option<Inst>) -> Option<StorageClass> {
    let is_pointer = |ty: &Inst| matches!(ty.op(), Op::TypePointer | Op::TypeUntypedPointerKHR);
    let class = ty.filter(is_pointer)?.as_type_any_pointer().storage_class();
    (class != StorageClass::PhysicalStorageBuffer).then_some(class)
}

/// The capability for each pointer that `inst` treats as a value, or lets be stored.
pub(super) fn variable_pointers(inst: Inst) -> impl Iterator<Item = C> {
    let module = inst.module();
    let mut classes: SmallVec<[StorageClass; 2]> = SmallVec::new();
    let own = logical_class(module.def(inst.type_id()));
    let named = inst.id_operands().filter_map(|ty| logical_class(module.def(ty)));
    match inst.op() {
        Op::TypePointer | Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray => {
            classes.extend(named);
        }
        // No other pointer into a storage buffer can be passed.
        Op::TypeFunction => {
            classes.extend(logical_class(module.def(inst.as_type_function().return_type())));
            classes.extend(named.filter(|&class| class == StorageClass::StorageBuffer));
        }
        Op::FunctionCall => {
            let is_declaration =
                |def: &Inst| matches!(def.op(), Op::Variable | Op::FunctionParameter);
            let parts = inst
                .id_operands()
                .filter_map(|id| module.def(id))
                .filter(|def| !is_declaration(def));
            let passed = parts.filter_map(|def| logical_class(module.def(def.type_id())));
            // An element of an array of images or samplers can always be passed.
            classes.extend(passed.filter(|&class| class != StorageClass::UniformConstant));
        }
        Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => {
            classes.extend(logical_class(module.type_of(inst.arg(0))));
        }
        Op::Variable
        | Op::UntypedVariableKHR
        | Op::FunctionParameter
        | Op::CopyObject
        | Op::AccessChain
        | Op::InBoundsAccessChain
        | Op::UntypedAccessChainKHR
        | Op::UntypedInBoundsAccessChainKHR
        | Op::ImageTexelPointer => {}
        _ => classes.extend(own),
    }
    classes.into_iter().map(|class| match class {
        StorageClass::StorageBuffer => C::VariablePointersStorageBuffer,
        _ => C::VariablePointers,
    })
}

/// Whether pointers into two storage buffers may meet in a choice or a comparison. The weaker
/// capability confines each variable pointer to one buffer.
pub(super) fn mixes_buffers(module: &Module) -> bool {
    let is_in_buffer = |inst: &Inst| {
        logical_class(module.def(inst.type_id())) == Some(StorageClass::StorageBuffer)
    };
    let is_block = |ty: Option<Inst>| ty.is_some_and(|ty| ty.op() == Op::TypeStruct);
    // The buffer of each pointer, if it is known. That of a choice is a guess, checked below.
    let mut buffers: FxHashMap<Id, Id> = FxHashMap::default();
    for inst in module.insts().filter(is_in_buffer) {
        let own = inst.result_id();
        let buffer = match inst.op() {
            Op::Variable => {
                let content = module
                    .def(inst.type_id())
                    .and_then(|ty| module.def(ty.arg(view::TypePointer::POINTEE_TYPE)));
                is_block(content).then_some(own)
            }
            Op::UntypedVariableKHR => {
                is_block(module.def(inst.arg(view::UntypedVariable::DATA_TYPE))).then_some(own)
            }
            // What was stored or is returned may point anywhere.
            Op::Load | Op::FunctionCall | Op::CompositeExtract => return true,
            _ => inst.id_operands().find_map(|id| buffers.get(&id).copied()),
        };
        buffers.extend(buffer.map(|buffer| (own, buffer)));
    }
    let joins = |inst: &Inst| {
        matches!(inst.op(), Op::Select | Op::Phi | Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff)
    };
    module.insts().filter(joins).any(|inst| {
        let pointers = inst.id_operands().filter_map(|id| module.def(id)).filter(is_in_buffer);
        let mut first = None;
        pointers.filter(|def| def.op() != Op::ConstantNull).any(|def| {
            buffers.get(&def.result_id()).is_none_or(|it| it != *first.get_or_insert(it))
        })
    })
}

/// Whether a `Workgroup` pointer is untyped, or has or leads to anything that is laid out.
pub(super) fn has_workgroup_layout(module: &Module) -> bool {
    use Decoration as D;
    let is_layout =
        |kind| matches!(kind, D::Block | D::Offset | D::ArrayStride | D::MatrixStride | D::Aliased);
    let mut laid_out: FxHashSet<Id> = FxHashSet::default();
    module.insts().any(|inst| {
        match inst.op() {
            Op::Decorate if is_layout(inst.as_decorate().decoration()) => {
                _ = laid_out.insert(inst.as_decorate().target())
            }
            Op::MemberDecorate if is_layout(inst.as_member_decorate().decoration()) => {
                _ = laid_out.insert(inst.as_member_decorate().structure_type())
            }
            Op::TypeUntypedPointerKHR => _ = laid_out.insert(inst.result_id()),
            op if op.is_type() && inst.id_operands().any(|part| laid_out.contains(&part)) => {
                laid_out.insert(inst.result_id());
            }
            _ => {}
        }
        logical_class(Some(inst)) == Some(StorageClass::Workgroup)
            && laid_out.contains(&inst.result_id())
    })
}
