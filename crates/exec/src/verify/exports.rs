//! The functions that a Kernel module exports. They run like kernels, with their results as outputs.
//!
//! Compilers export each kernel's body and make its entry point a call of that. Once the call is
//! inlined there are two copies, and no entry point runs the exported one.

use crate::compile::{entry_name, globals};
use rustc_hash::{FxHashMap, FxHashSet};
use spirula_spirv::{Capability, Decoration, Id, Inst, LinkageType, Module, Op, Views};

/// Each is decoded with all of the module's declarations, so a large library would take minutes.
pub const MAX_EXPORTS: usize = 64;

/// The decorations that export a function with this name, or any.
fn exports<'a>(module: &'a Module<'a>, name: Option<&str>) -> Vec<Inst<'a>> {
    let is_kernel = |inst: Inst| inst.op() == Op::Capability && inst.arg(0) == Capability::Kernel.0;
    if !globals(module).any(is_kernel) {
        return Vec::new();
    }
    let is_export = |inst: &Inst| {
        inst.op() == Op::Decorate
            && inst.as_decorate().decoration() == Decoration::LinkageAttributes
            && inst.args().last() != Some(&LinkageType::Import.0)
            && module.def(inst.as_decorate().target()).is_some_and(|def| def.op() == Op::Function)
            && name.is_none_or(|name| entry_name(*inst) == name)
    };
    globals(module).filter(is_export).collect()
}

/// The functions that an entry point calls, however indirectly.
fn called(module: &Module) -> FxHashSet<Id> {
    let entries = globals(module).filter(|inst| inst.op() == Op::EntryPoint);
    let mut open: Vec<Id> = entries.map(|entry| entry.as_entry_point().function()).collect();
    let mut found = FxHashSet::default();
    while let Some(function) = open.pop() {
        let Some(start) = module.def_index(function).filter(|_| found.insert(function)) else {
            continue;
        };
        let rest = (start + 1..module.inst_count()).map(|index| module.inst(index));
        let body = rest.take_while(|inst| !matches!(inst.op(), Op::FunctionEnd | Op::Function));
        open.extend(
            body.filter(|inst| inst.op() == Op::FunctionCall)
                .map(|call| call.as_function_call().function()),
        );
    }
    found
}

/// What both modules export under one name, unless an entry point of the second runs it anyway.
pub fn in_both<'a>(modules: [&'a Module<'a>; 2], name: Option<&str>) -> Vec<[Inst<'a>; 2]> {
    let [before, after] = modules.map(|module| exports(module, name));
    if after.is_empty() {
        return Vec::new();
    }
    let called = called(modules[1]);
    let uncalled =
        after.into_iter().filter(|export| !called.contains(&export.as_decorate().target()));
    let by_name: FxHashMap<_, _> = uncalled.map(|export| (entry_name(export), export)).collect();
    before.into_iter().filter_map(|own| Some([own, *by_name.get(&entry_name(own))?])).collect()
}
