//! Removes what does not affect execution.

use crate::prelude::*;
use crate::tools::notes::{remove_dangling_descriptions, remove_notes};
use spirula_spirv::ExtSet;

/// Removes the imports of the sets that `doomed` picks, with all their instructions.
fn remove_sets(module: &mut Module, doomed: impl Fn(ExtSet) -> bool) {
    let g = &mut module.globals;
    let is_doomed = |g: &Globals, import: Value| g.ext_set(import).is_some_and(&doomed);
    let belongs = |&global: &Global| {
        is_doomed(g, global.into()) || g.ext_inst(global).is_some_and(|(set, _)| doomed(set))
    };
    let globals: Vec<Global> = g.iter().map(|at| at.0).filter(belongs).collect();
    if globals.is_empty() {
        return;
    }
    for f in &mut module.functions {
        f.remove_records(|import| is_doomed(g, import));
        remove_notes(f, |f, inst| is_doomed(g, f.as_ext_inst(inst).set()));
    }
    let gone: EntitySet<Global> = globals.iter().copied().collect();
    g.edit_locations(|location| {
        location.debug_line.take_if(|line| gone.contains(line[0]));
        location.scope.take_if(|scope| gone.contains(scope.scope));
    });
    globals.into_iter().for_each(|global| g.remove(global));
    remove_dangling_descriptions(module);
}

/// Removes the strings that no instruction has as an operand.
fn remove_unused_strings(module: &mut Module) {
    let g = &module.globals;
    let by_code = module.functions.iter().flat_map(|f| f.all_insts().flat_map(|inst| f.args(inst)));
    let by_globals = g.iter().flat_map(|(_, data)| data.references());
    let used: EntitySet<Global> =
        by_code.filter_map(|arg| arg.global()).chain(by_globals).collect();
    let is_unused =
        |&(global, data): &(Global, &GlobalData)| data.op == Op::String && !used.contains(global);
    let unused: Vec<Global> = g.iter().filter(is_unused).map(|at| at.0).collect();
    unused.iter().for_each(|&string| module.globals.remove(string));
}

pub fn strip_debug(module: &mut Module, _: &mut Context) -> Result<(), Refusal> {
    remove_sets(module, |set| set.is_debug_info() || set == ExtSet::GraphDebug);
    let g = &mut module.globals;
    g.edit_locations(|location| *location = Location::default());
    for global in g.iter().map(|at| at.0).collect::<Vec<_>>() {
        let data = &mut g[global];
        data.name = Span::EMPTY;
        data.member_names.clear();
    }
    g.directives.retain(|directive| directive.op.info().class != spirula_spirv::Class::Debug);
    module.functions.iter_mut().for_each(Function::clear_names);
    remove_unused_strings(module);
    Ok(())
}

fn is_reflection(annotation: &Annotation) -> bool {
    use Decoration as D;
    matches!(annotation.kind, D::UserSemantic | D::CounterBuffer | D::UserTypeGOOGLE)
}

pub fn strip_non_semantic(module: &mut Module, _: &mut Context) -> Result<(), Refusal> {
    remove_sets(module, ExtSet::is_non_semantic);
    let g = &mut module.globals;
    let mut has_strings = false;
    let mut strip = |annotations: &mut Vec<Annotation>| {
        annotations.retain(|annotation| !is_reflection(annotation));
        let is_string =
            |at: &Annotation| matches!(at.op, Op::DecorateString | Op::MemberDecorateString);
        has_strings |= annotations.iter().any(is_string);
    };
    for global in g.iter().map(|at| at.0).collect::<Vec<_>>() {
        strip(&mut g[global].annotations);
    }
    for f in &mut module.functions {
        for inst in f.all_insts().filter(|&inst| f.decor(inst).has_others()).collect::<Vec<_>>() {
            let mut annotations = g.decor_annotations(f.decor(inst)).collect();
            strip(&mut annotations);
            f.set_decor(inst, g.make_decor(annotations));
        }
    }
    let has_forward_references = g.iter().any(|(_, data)| data.op == Op::ExtInstWithForwardRefsKHR);
    g.extensions.retain(|extension| {
        let is_needless = match extension.as_str() {
            "SPV_KHR_non_semantic_info" | "SPV_GOOGLE_user_type" => true,
            "SPV_GOOGLE_hlsl_functionality1" | "SPV_GOOGLE_decorate_string" => !has_strings,
            "SPV_KHR_relaxed_extended_instruction" => !has_forward_references,
            _ => false,
        };
        !is_needless
    });
    Ok(())
}

/// Export does the renumbering.
pub fn compact_ids(module: &mut Module, _: &mut Context) -> Result<(), Refusal> {
    module.compact_ids = true;
    Ok(())
}
