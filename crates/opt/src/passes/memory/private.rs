//! Moves `Private` variables into the functions that use them, and drops writes that nothing reads.

use crate::prelude::*;
use crate::tools::pointers::{all_uses, derives, is_direct};
use spirula_analysis::CallGraph;

/// How the functions use one module-scope variable.
#[derive(Clone, Default)]
struct Usage {
    /// The position of each function that names it, once.
    functions: SmallVec<[u32; 2]>,
    /// Its address goes somewhere other than into a load, a store or an access chain.
    escapes: bool,
    is_read: bool,
}

/// The usage of each variable of the storage classes that `wanted` picks.
fn usages(module: &Module, wanted: impl Fn(StorageClass) -> bool) -> Vec<(Global, Usage)> {
    let g = &module.globals;
    let is_wanted = |&(global, data): &(Global, &GlobalData)| {
        data.op == Op::Variable
            && g.variable_class(global).is_some_and(&wanted)
            && !g.has_decoration(global, Decoration::LinkageAttributes)
    };
    let mut usages: Vec<_> =
        g.iter().filter(is_wanted).map(|at| (at.0, Usage::default())).collect();
    if usages.is_empty() {
        return usages;
    }
    let mut numbers: SideMap<Global, Option<u32>> = SideMap::sized(g.limit());
    usages.iter().zip(0..).for_each(|(usage, number)| numbers[usage.0] = Some(number));
    for (global, data) in g.iter().filter(|(_, data)| !data.args.is_empty()) {
        for number in data.references().filter_map(|used| numbers[used]) {
            let usage = &mut usages[number as usize].1;
            usage.escapes |= g.debug_kind(global).is_none();
        }
    }
    for (f, position) in module.functions.iter().zip(0..) {
        for user in f.all_insts() {
            for (index, arg) in f.args(user).iter().enumerate() {
                let Some(number) = arg.global().and_then(|global| numbers[global]) else {
                    continue;
                };
                let usage = &mut usages[number as usize].1;
                if usage.functions.last() != Some(&position) {
                    usage.functions.push(position);
                }
                let mut note = |found: Use| {
                    usage.escapes |= !is_direct(f, found);
                    usage.is_read |= !derives(f, found) && f.op(found.user) != Op::Store;
                    true
                };
                note(Use { user, index });
                if derives(f, Use { user, index }) {
                    all_uses(f, user, note);
                }
            }
        }
    }
    usages
}

/// The functions that run at most once in an invocation, each with the entry point that it runs in.
fn run_once(module: &Module) -> SideMap<u32, Option<u32>> {
    let graph = CallGraph::new(module);
    let mut sites: SideMap<u32, u32> = SideMap::default();
    graph.calls.edges().for_each(|(_, callee)| sites[callee] += 1);
    let is_exported = |position: u32| {
        let global = module.functions[position as usize].global;
        module.globals.has_decoration(global, Decoration::LinkageAttributes)
    };
    let entries = module.globals.entry_points.iter().filter_map(|at| graph.positions[at.function]);
    let mut stack: Vec<(u32, u32)> =
        entries.filter(|&at| sites[at] == 0).map(|at| (at, at)).collect();
    let mut once: SideMap<u32, Option<u32>> = SideMap::default();
    while let Some((position, entry)) = stack.pop() {
        if is_exported(position) || once[position].replace(entry).is_some() {
            continue;
        }
        let f = &module.functions[position as usize];
        if graph.calls.successors(position).is_empty() || !module.globals.is_structured() {
            continue;
        }
        let constructs = f.constructs();
        for (call, callee) in CallGraph::sites(f) {
            let block = f.block_of(call);
            let repeats = f.is_loop_header(block) || constructs.enclosing_loop(block).is_some();
            let callee = graph.positions[callee].filter(|&at| sites[at] == 1 && !repeats);
            stack.extend(callee.map(|callee| (callee, entry)));
        }
    }
    once
}

/// A variable keeps its value between calls, so it moves only into functions that run once, and
/// into only one for each entry point.
pub fn private_to_local(module: &mut Module, _: &mut Context) -> Result<(), Refusal> {
    let mut usages = usages(module, |class| class == StorageClass::Private);
    usages.retain(|(_, usage)| !usage.escapes && !usage.functions.is_empty());
    if usages.is_empty() {
        return Ok(());
    }
    let once = run_once(module);
    usages.retain(|(_, usage)| {
        let mut entries = FxHashSet::default();
        usage.functions.iter().all(|&at| once[at].is_some_and(|entry| entries.insert(entry)))
    });
    let mut moves: Vec<(u32, Global)> = Vec::new();
    for (variable, usage) in &usages {
        moves.extend(usage.functions.iter().map(|&position| (position, *variable)));
    }
    moves.sort_unstable();
    let g = &mut module.globals;
    let moved: EntitySet<Global> = usages.iter().map(|at| at.0).collect();
    let mut descriptions: FxHashMap<Global, Vec<Global>> = FxHashMap::default();
    for description in g.iter().map(|at| at.0).collect::<Vec<_>>() {
        if let Some(variable) = g.described_variable(description).filter(|&at| moved.contains(at)) {
            g.describe_as_local(description);
            descriptions.entry(variable).or_default().push(description);
        }
    }
    for group in moves.chunk_by(|a, b| a.0 == b.0) {
        let f = &mut module.functions[group[0].0 as usize];
        localize(f, &mut module.globals, group.iter().map(|at| at.1), &descriptions);
    }
    usages.iter().for_each(|&(variable, _)| module.globals.remove(variable));
    Ok(())
}

fn localize(
    f: &mut Function,
    g: &mut Globals,
    variables: impl Iterator<Item = Global>,
    descriptions: &FxHashMap<Global, Vec<Global>>,
) {
    let mut locals: SideMap<Global, Option<Inst>> = SideMap::default();
    let mut made = Vec::new();
    for variable in variables {
        let Some(ty) = g[variable].ty.and_then(|pointer| g.pointee(pointer)) else { continue };
        let local = f.insert_variable(g, ty);
        if let Some(initial) = g[variable].as_variable().initializer() {
            f.set_initializer(local, initial);
        }
        f.set_decor(local, g.make_decor(g[variable].annotations.clone()));
        f.set_name(local, g[variable].name);
        for &description in descriptions.get(&variable).into_iter().flatten() {
            f.declare(g, description, local);
        }
        locals[variable] = Some(local);
        made.push(local);
    }
    f.replace_global_uses(|global| locals[global].map(Value::Local));
    let mut pointers = Vec::new();
    for local in made {
        all_uses(f, local, |found| {
            pointers.extend(derives(f, found).then_some(found.user));
            true
        });
    }
    for pointer in pointers {
        let source = f.arg(pointer, 0);
        let ty = match f.op(pointer) {
            Op::CopyObject => f.type_of(g, source),
            _ => (f.ty(pointer).and_then(|ty| g.pointee(ty)))
                .map(|pointee| g.pointer_type(StorageClass::Function, pointee)),
        };
        ty.into_iter().for_each(|ty| f.set_type(pointer, ty));
    }
}

/// Removes the stores to `Private` and `Workgroup` variables that no function reads.
pub fn remove_unread_stores(module: &mut Module, context: &mut Context) {
    let g = &module.globals;
    let usages =
        usages(module, |class| matches!(class, StorageClass::Private | StorageClass::Workgroup));
    // Workgroup blocks all lie over the same memory.
    let overlaps = |variable: Global| {
        let ty = g[variable].ty.and_then(|pointer| g.pointee(pointer));
        g.has_decoration(variable, Decoration::Aliased)
            || ty.is_some_and(|ty| g.has_decoration(g.without_arrays(ty), Decoration::Block))
    };
    let (mut unread, mut functions) = (EntitySet::default(), EntitySet::default());
    for (variable, usage) in usages {
        if !usage.escapes && !usage.is_read && !overlaps(variable) {
            unread.insert(variable);
            usage.functions.into_iter().for_each(|position| _ = functions.insert(position));
        }
    }
    for position in functions.iter() {
        let f = &mut module.functions[position as usize];
        let is_unread = |&inst: &Inst| {
            f.op(inst) == Op::Store
                && (spirula_analysis::Address::of(f, g, f.as_store(inst).pointer())
                    .root
                    .value()
                    .global())
                .is_some_and(|variable| unread.contains(variable))
                && context.legality.is_plain_access(f, g, inst)
        };
        let stores: Vec<Inst> = f.all_insts().filter(is_unread).collect();
        stores.into_iter().for_each(|store| f.remove(store));
    }
}
