//! Removes from a stage what the next one does not read. Built-ins and captured outputs stay.

use crate::passes::interface::dead_outputs::{self, Demand, has_own_outputs, is_plain_store};
use crate::prelude::*;
use crate::tools::global_pointers::derives_pointer;
use crate::tools::variables;
use spirula_analysis::interface::{Access, AccessKind, Footprint, Interface, Slot, StageVariable};
use spirula_analysis::{Address, Legality};
use spirula_spirv::Version;

/// Cuts the outputs that are not in `read` off from their work, which is then dead code.
pub fn stop_writing(module: &mut Module, legality: &Legality, read: &Footprint) {
    let (outputs, mut read) = (Interface::outputs(module), read.clone());
    let slots = outputs.variables.iter().flat_map(|output| &output.leaves).map(|leaf| leaf.slot);
    slots.filter(|slot| matches!(slot, Slot::BuiltIn(_))).for_each(|slot| read.add(slot));
    let demand = Demand::new(module, &outputs, read);
    demand.remove_stores(module, legality);
    let mut privates = FxHashMap::default();
    for (output, accesses) in outputs.variables.iter().zip(outputs.accesses_by_variable()) {
        if is_only_read_back(module, legality, &demand, output, &accesses) {
            privates.insert(output.global, private_twin(&mut module.globals, output));
            continue;
        }
        for access in accesses {
            zero_unread_parts(module, legality, &demand, output, access);
        }
    }
    for f in module.functions.iter_mut().filter(|_| !privates.is_empty()) {
        use_privates(f, &mut module.globals, &privates);
    }
}

/// Removes the outputs that are not written any more. Vulkan wants one for each input that the next
/// stage has `declared`, read or not.
pub fn remove_unread_outputs(module: &mut Module, context: &Context, declared: &Footprint) {
    dead_outputs::remove_unnamed(module, context, |output| {
        !output.leaves.iter().any(|leaf| declared.meets(leaf.slot))
    })
}

/// Whether the shader uses an output as a mere variable, and a `Private` one could take its place.
/// The type of a block cannot be that of such a variable.
fn is_only_read_back(
    module: &Module,
    legality: &Legality,
    demand: &Demand,
    output: &StageVariable,
    accesses: &[&Access],
) -> bool {
    let g = &module.globals;
    let is_plain =
        |ty| legality.is_plain_data(g, ty) && g[g.without_arrays(ty)].op != Op::TypeStruct;
    has_own_outputs(output.stage)
        && !output.escapes
        && output.content.is_some_and(is_plain)
        && !output.leaves.iter().any(|leaf| demand.leaves_stage(leaf))
        && accesses.iter().any(|access| access.kind == AccessKind::Load)
        && accesses.iter().all(|access| matches!(access.kind, AccessKind::Load | AccessKind::Store))
}

fn private_twin(g: &mut Globals, output: &StageVariable) -> Global {
    let mut data = g[output.global].clone();
    data.args[view::Variable::STORAGE_CLASS] = Value::Literal(StorageClass::Private.0);
    data.annotations.retain(|annotation| annotation.kind == Decoration::RelaxedPrecision);
    let private = g.add(data);
    output.content.into_iter().for_each(|content| variables::set_content(g, private, content));
    if g.version >= Version::new(1, 4) {
        g.entry_points.iter_mut().for_each(|entry| entry.interface.push(private));
    }
    private
}

/// Gives all uses of some outputs to their twins.
fn use_privates(f: &mut Function, g: &mut Globals, privates: &FxHashMap<Global, Global>) {
    let is_derived = |&inst: &Inst| {
        let root = || Address::of(f, g, inst.into()).root.value().global();
        derives_pointer(f.op(inst)) && root().is_some_and(|root| privates.contains_key(&root))
    };
    for inst in f.all_insts().filter(is_derived).collect::<Vec<_>>() {
        if let Some(pointee) = f.ty(inst).and_then(|ty| g.pointee(ty)) {
            f.set_type(inst, g.pointer_type(StorageClass::Private, pointee));
        }
    }
    f.replace_global_uses(|global| privates.get(&global).map(|&private| private.into()));
}

/// `out = vec4(uv, a, b)` becomes `out = vec4(uv, 0, 0)`, where that leaves `a` and `b` unused.
fn zero_unread_parts(
    module: &mut Module,
    legality: &Legality,
    demand: &Demand,
    output: &StageVariable,
    access: &Access,
) {
    if module.functions[access.function].is_removed(access.inst)
        || !is_plain_store(module, legality, access)
    {
        return;
    }
    let (f, g) = (&mut module.functions[access.function], &mut module.globals);
    let construct = f.def(f.as_store(access.inst).object(), Op::CompositeConstruct);
    let Some(construct) = construct.filter(|&inst| f.single_use(inst).is_some()) else {
        return;
    };
    let is_vector = f.ty(construct).is_some_and(|ty| g[ty].op == Op::TypeVector);
    let is_needed = |index| {
        let mut indices = access.indices.clone();
        indices.push(Some(index));
        output.leaves_under(&indices).any(|(_, leaf)| demand.needs(leaf))
    };
    let mut start = 0;
    for (operand, part) in Args::from_slice(f.args(construct)).into_iter().enumerate() {
        let Some(ty) = f.type_of(g, part) else { break };
        let end = start + if is_vector { g.components(ty).1 } else { 1 };
        let would_die = part.local().is_some_and(|inst| f.single_use(inst).is_some());
        if would_die && legality.is_plain_data(g, ty) && !(start..end).any(is_needed) {
            f.set_arg(construct, operand, g.null_constant(ty));
        }
        start = end;
    }
}
