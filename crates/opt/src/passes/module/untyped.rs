//! Makes the pointers into explicitly laid out memory untyped.
//!
//! ```text
//! p = AccessChain float* buffer 0   =>   p = UntypedAccessChainKHR void* Buffer buffer 0
//! ```

use crate::prelude::*;
use crate::tools::emit::Emit;
use crate::tools::masks::{Mask, split_copy};
use crate::tools::variables::{self, describe};
use spirula_analysis::Mark;
use spirula_spirv::{Capability, Class, CooperativeMatrixLayout};

pub fn convert_to_untyped(module: &mut Module, context: &mut Context) -> Result<(), Refusal> {
    let g = &mut module.globals;
    // An earlier pass may have left a chain too long, and only a typed one can be cut.
    for f in &mut module.functions {
        crate::tools::long_chains::cut_for_untyped(f, g);
    }
    let mut replacements = untyped_pointer_types(g);
    if replacements.is_empty() {
        return Ok(());
    }
    let lacks_offsets = |&ty: &Type| {
        g[ty].op == Op::TypeStruct
            && !g[ty].args.is_empty()
            && g.member_decoration(ty, 0, Decoration::Offset).is_none()
    };
    let without_layout =
        replacements.keys().filter_map(|&ty| g.pointee(ty)).filter(lacks_offsets).min();
    if let Some(ty) = without_layout.filter(|_| context.options.env.is_vulkan()) {
        return Err(Refusal(format!(
            "the struct {} has no explicit layout",
            describe(g, ty.global())
        )));
    }
    for f in &mut module.functions {
        for inst in f.all_insts().collect::<Vec<_>>() {
            convert_inst(&mut Emit::before(f, g, inst), inst, &replacements).ok_or_else(|| {
                let (op, function) = (f.op(inst), describe(g, f.global));
                Refusal(format!("an {op} in {function} needs the type that its pointer points to"))
            })?;
        }
    }
    for global in variables::all(g) {
        let Some(ty) = g[global].ty.filter(|ty| replacements.contains_key(ty)) else { continue };
        if let Some(content) = g.pointee(ty).filter(|_| g[global].op == Op::Variable) {
            g[global].op = Op::UntypedVariableKHR;
            g[global].args.insert(view::UntypedVariable::DATA_TYPE, content.operand());
        } else if g[global].op == Op::SpecConstantOp {
            return Err(Refusal("a specialization constant computes a typed pointer".into()));
        }
    }
    merge_equal_signatures(g, &mut replacements);
    g.add_capability(Capability::UntypedPointersKHR);
    g.add_extension("SPV_KHR_untyped_pointers");
    replacements.keys().for_each(|&typed| g.remove(typed));
    let replacements: FxHashMap<Global, Global> =
        replacements.into_iter().map(|(old, new)| (old.global(), new.global())).collect();
    module.replace_globals(|global| *replacements.get(&global).unwrap_or(&global));
    Ok(())
}

/// The untyped pointer type for each typed one that goes. Decorations keep them apart.
fn untyped_pointer_types(g: &mut Globals) -> FxHashMap<Type, Type> {
    use StorageClass as S;
    let is_block = |ty| g.has_decoration(ty, Decoration::Block);
    let is_shared = |&variable: &Global| g.variable_class(variable) == Some(S::Workgroup);
    let lays_out_workgroup = g.has_capability(Capability::WorkgroupMemoryExplicitLayoutKHR)
        && variables::all(g)
            .into_iter()
            .filter(is_shared)
            .filter_map(|at| variables::content(g, at))
            .all(is_block);
    let stays_typed = classes_that_stay_typed(g);
    let (mut replacements, mut decorated) = (FxHashMap::default(), FxHashMap::default());
    for typed in g.types().map(|(ty, _)| ty).collect::<Vec<_>>() {
        let Shape::Pointer { class, pointee: Some(_) } = g.shape(typed) else { continue };
        let is_laid_out = match class {
            S::StorageBuffer | S::Uniform | S::PushConstant | S::PhysicalStorageBuffer => true,
            _ => class == S::Workgroup && lays_out_workgroup,
        };
        if !is_laid_out || stays_typed.contains(&class) {
            continue;
        }
        let args = [Value::Literal(class.0)];
        let annotations = g[typed].annotations.clone();
        let untyped = *decorated.entry((class, annotations.clone())).or_insert_with(|| {
            let plain = g.find_type(Op::TypeUntypedPointerKHR, &args);
            plain.filter(|_| annotations.is_empty()).unwrap_or_else(|| {
                let mut data = GlobalData::new(Op::TypeUntypedPointerKHR, None, &args);
                data.annotations = annotations;
                g.add_type(data)
            })
        });
        replacements.insert(typed, untyped);
    }
    replacements
}

/// The storage classes whose layout rules would tighten with untyped pointers, or whose layouts
/// would be lost.
fn classes_that_stay_typed(g: &Globals) -> FxHashSet<StorageClass> {
    use StorageClass as S;
    let is_block = |ty| {
        g.has_decoration(ty, Decoration::Block) || g.has_decoration(ty, Decoration::BufferBlock)
    };
    let (mut has_buffer_block, mut points_into_block) = (false, false);
    let (mut has_strided_address, mut holds_address_loosely) = (false, false);
    for (ty, _) in g.types() {
        let Shape::Pointer { class, pointee: Some(pointee) } = g.shape(ty) else { continue };
        let inner = g.without_arrays(pointee);
        match class {
            S::Uniform => {
                has_buffer_block |= g.has_decoration(inner, Decoration::BufferBlock);
                points_into_block |= !is_block(inner)
                    && (inner != pointee || matches!(g[inner].op, Op::TypeStruct | Op::TypeMatrix));
            }
            S::PhysicalStorageBuffer => {
                has_strided_address |= g.has_decoration(ty, Decoration::ArrayStride)
            }
            S::StorageBuffer | S::PushConstant | S::ShaderRecordBufferKHR => {}
            _ => holds_address_loosely |= g.traits(pointee).has(Traits::ADDRESS),
        }
    }
    let mut classes = FxHashSet::default();
    // Without its type, a pointer to a part of a `BufferBlock` gets the layout of a uniform buffer.
    classes.extend((has_buffer_block && points_into_block).then_some(S::Uniform));
    // The stride of an untyped pointer counts as a layout, which a local variable must not have.
    classes
        .extend((has_strided_address && holds_address_loosely).then_some(S::PhysicalStorageBuffer));
    classes.extend(classes_of_matrix_parameters(g));
    classes
}

/// Only an unbroken sequence of access chains gives an untyped pointer a matrix's layout, and a call
/// breaks it. A column needs no layout unless it lies across rows.
fn classes_of_matrix_parameters(g: &Globals) -> impl Iterator<Item = StorageClass> + '_ {
    let has_rows =
        g.iter().any(|(ty, _)| g[ty].annotations.iter().any(|it| it.kind == Decoration::RowMajor));
    let signatures = g.types().filter(|(_, data)| data.op == Op::TypeFunction);
    signatures.flat_map(|(ty, _)| g.part_types(ty)).filter_map(move |part| {
        let Shape::Pointer { class, pointee: Some(pointee) } = g.shape(part) else {
            return None;
        };
        let needs_layout = g[g.without_arrays(pointee)].op == Op::TypeMatrix
            || (has_rows && g[pointee].op == Op::TypeVector);
        // An address of a matrix cannot be passed.
        (needs_layout && class != StorageClass::PhysicalStorageBuffer).then_some(class)
    })
}

/// Function types must be unique, and some differ only in the pointer types that go.
fn merge_equal_signatures(g: &Globals, replacements: &mut FxHashMap<Type, Type>) {
    let mut known: FxHashMap<Vec<Type>, Type> = FxHashMap::default();
    for (ty, _) in g.types().filter(|(_, data)| data.op == Op::TypeFunction) {
        let parts =
            g.part_types(ty).map(|part| *replacements.get(&part).unwrap_or(&part)).collect();
        let first = *known.entry(parts).or_insert(ty);
        replacements.extend((first != ty).then_some((ty, first)));
    }
}

/// Restates an instruction that takes a type from its pointer; `None` if that cannot be done.
fn convert_inst(emit: &mut Emit, inst: Inst, going: &FxHashMap<Type, Type>) -> Option<()> {
    let args = Args::from_slice(emit.f.args(inst));
    // A bitcast must change the type.
    let converted = |ty: Option<Type>| ty.map(|ty| *going.get(&ty).unwrap_or(&ty));
    if emit.f.op(inst) == Op::Bitcast
        && emit.f.ty(inst) != emit.type_of(args[0])
        && converted(emit.f.ty(inst)) == converted(emit.type_of(args[0]))
    {
        emit.f.rewrite(inst, Op::CopyObject, &args);
        return Some(());
    }
    let pointee =
        |&arg: &Value| emit.g.pointee(emit.type_of(arg).filter(|ty| going.contains_key(ty))?);
    let is_call = emit.f.op(inst) == Op::FunctionCall;
    let Some(pointee) = args.iter().find_map(pointee).filter(|_| !is_call) else { return Some(()) };
    let op = match emit.f.op(inst) {
        Op::AccessChain => Op::UntypedAccessChainKHR,
        Op::InBoundsAccessChain => Op::UntypedInBoundsAccessChainKHR,
        Op::PtrAccessChain => Op::UntypedPtrAccessChainKHR,
        Op::InBoundsPtrAccessChain => Op::UntypedInBoundsPtrAccessChainKHR,
        Op::ArrayLength => Op::UntypedArrayLengthKHR,
        Op::CopyMemory => {
            split_copy(
                emit,
                inst,
                pointee,
                Mask::of_copy(&args[view::CopyMemory::MEMORY_ACCESS..]),
            );
            return Some(());
        }
        // Only an unbroken sequence of access chains gives an untyped pointer a matrix's layout.
        Op::CopyObject if may_be_matrix_or_column(emit.g, pointee) => {
            emit.f.replace(inst, args[0]);
            return Some(());
        }
        // A rounding mode is allowed only for a store through a pointer to 16-bit floats.
        Op::Store if is_rounded(emit.f, emit.g, args[view::Store::OBJECT]) => return None,
        Op::CooperativeMatrixLoadKHR => {
            return stride_in_bytes(emit, inst, view::CooperativeMatrixLoad::STRIDE, pointee);
        }
        Op::CooperativeMatrixStoreKHR => {
            return stride_in_bytes(emit, inst, view::CooperativeMatrixStore::STRIDE, pointee);
        }
        op if ignores_pointee(op) => return Some(()),
        _ => return None,
    };
    emit.f.rewrite(inst, op, &[&[pointee.operand()], &args[..]].concat());
    Some(())
}

fn may_be_matrix_or_column(g: &Globals, ty: Type) -> bool {
    matches!(g[g.without_arrays(ty)].op, Op::TypeMatrix | Op::TypeVector)
}

fn is_rounded(f: &Function, g: &Globals, value: Value) -> bool {
    value.local().is_some_and(|def| g.decor_has(f.decor(def), Decoration::FPRoundingMode))
}

fn ignores_pointee(op: Op) -> bool {
    use Op::*;
    matches!(op.info().class, Class::Atomic | Class::Composite | Class::Conversion)
        || matches!(op, Load | Store | CopyMemorySized | Variable | Phi | Select | ReturnValue)
        || matches!(op, PtrEqual | PtrNotEqual)
        || Mark::Untyped.is_on(op)
}

/// The stride of a cooperative matrix counts elements of a typed pointer, and bytes of an untyped one.
/// In the interleaved layouts it counts blocks, and stays.
fn stride_in_bytes(emit: &mut Emit, inst: Inst, position: usize, pointee: Type) -> Option<()> {
    use CooperativeMatrixLayout as Layout;
    let Some(&stride) = emit.f.args(inst).get(position) else { return Some(()) };
    match emit.g.int_value(emit.f.arg(inst, position - 1)).map(|layout| Layout(layout as u32)) {
        Some(Layout::RowBlockedInterleavedARM | Layout::ColumnBlockedInterleavedARM) => {
            return Some(());
        }
        // Specialization may yet choose one of those.
        None if emit.g.has_capability(Capability::CooperativeMatrixLayoutsARM) => return None,
        _ => {}
    }
    let (component, count) = emit.g.components(pointee);
    let ty = emit.type_of(stride)?;
    let size = emit.g.scalar_constant(ty, (emit.g.scalar_width(component)? / 8 * count).into());
    let bytes = emit.op(Op::IMul, ty, &[stride, size]);
    emit.f.set_arg(inst, position, bytes);
    Some(())
}
