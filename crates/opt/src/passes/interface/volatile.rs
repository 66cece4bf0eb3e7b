//! Marks as volatile the built-ins that can change while an invocation runs.

use crate::prelude::*;
use crate::tools::global_pointers::in_order;
use crate::tools::masks::Mask;
use crate::tools::variables::{StaticUses, content};
use spirula_analysis::Address;
use spirula_spirv::{BuiltIn, ExecutionModel, MemoryAccess, MemoryModel, Version};

/// A ray tracing invocation may resume in another subgroup after a shader call, and a fragment
/// invocation may be demoted.
fn can_change(built_in: BuiltIn, model: ExecutionModel, version: Version) -> bool {
    use {BuiltIn as B, ExecutionModel as M};
    match built_in {
        B::SMIDNV
        | B::WarpIDNV
        | B::SubgroupSize
        | B::SubgroupLocalInvocationId
        | B::SubgroupEqMask
        | B::SubgroupGeMask
        | B::SubgroupGtMask
        | B::SubgroupLeMask
        | B::SubgroupLtMask => matches!(
            model,
            M::RayGenerationKHR
                | M::ClosestHitKHR
                | M::MissKHR
                | M::IntersectionKHR
                | M::CallableKHR
        ),
        B::RayTmaxKHR => model == M::IntersectionKHR,
        B::HelperInvocation => model == M::Fragment && version >= Version::new(1, 6),
        _ => false,
    }
}

pub fn spread_volatile(module: &mut Module, _: &mut Context) -> Result<(), Refusal> {
    let uses = StaticUses::new(module);
    let g = &mut module.globals;
    for entry in g.entry_points.clone() {
        // A block with one such member is volatile as a whole.
        let changes = |&variable: &Global| {
            let declared = content(g, variable).map(Type::global).into_iter().chain([variable]);
            let annotations = declared.flat_map(|global| &g[global].annotations);
            annotations
                .filter(|annotation| annotation.kind == Decoration::BuiltIn)
                .filter_map(Annotation::literal)
                .any(|built_in| can_change(BuiltIn(built_in), entry.model, g.version))
        };
        let variables: Vec<Global> = entry.interface.iter().copied().filter(changes).collect();
        if g.memory_model != MemoryModel::Vulkan {
            for variable in variables {
                g.set_decoration(variable, Decoration::Volatile, &[]);
            }
        } else if !variables.is_empty() {
            let reached = uses.of(entry.function);
            for f in module.functions.iter_mut().filter(|f| reached.contains(f.global)) {
                mark_loads(f, g, &variables);
            }
        }
    }
    Ok(())
}

/// The Vulkan memory model has an operand on each load and copy in place of the decoration.
fn mark_loads(f: &mut Function, g: &Globals, variables: &[Global]) {
    for inst in in_order(f) {
        let args = f.args(inst);
        // A copy's last mask is the one that covers its source.
        let last_mask = |first: usize| match Mask::of_memory(&args[first..]).1.len() {
            0 => first,
            second => args.len() - second,
        };
        let (pointer, mask_at) = match f.op(inst) {
            Op::Load => (f.as_load(inst).pointer(), view::Load::MEMORY_ACCESS),
            Op::CopyMemory => {
                (f.as_copy_memory(inst).source(), last_mask(view::CopyMemory::MEMORY_ACCESS))
            }
            Op::CopyMemorySized => (
                f.as_copy_memory_sized(inst).source(),
                last_mask(view::CopyMemorySized::MEMORY_ACCESS),
            ),
            _ => continue,
        };
        let root = Address::of(f, g, pointer).root.value().global();
        let (mut mask, _) = Mask::of_memory(&args[mask_at..]);
        if root.is_some_and(|root| variables.contains(&root))
            && mask.set(MemoryAccess::Volatile.0, &[])
        {
            let args = [&args[..mask_at], &mask.operands()[..]].concat();
            f.set_args(inst, &args);
        }
    }
}
