//! Removes the globals that nothing needs, by marking from the code and the module's header.
//!
//! Debug information keeps its own types and constants alive, but never a variable or a function.

use crate::prelude::*;
use crate::tools::variables::initializes_shared_blocks;
use spirula_analysis::interface::acts_by_being_listed;
use spirula_spirv::{BuiltIn, ShaderDebug};

/// Which of the dead globals go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    All,
    Constants,
    Variables,
}

pub fn remove_dead_globals(module: &mut Module, context: &mut Context) -> Result<(), Refusal> {
    remove_dead(module, context, Kind::All);
    Ok(())
}

pub fn remove_dead(module: &mut Module, context: &Context, kind: Kind) {
    let g = &module.globals;
    let may_go = |global: Global, data: &GlobalData| match kind {
        _ if g.is_on_demand(global) => true,
        Kind::Constants if !data.op.is_constant() && data.op != Op::Undef => false,
        Kind::Variables if g.variable_class(global).is_none() => false,
        _ => is_optional(g, global, context),
    };
    let mut marker = Marker { g, live: EntitySet::sized(g.limit()), work: Vec::new() };
    g.iter().filter(|&(global, data)| !may_go(global, data)).for_each(|at| marker.mark(at.0));
    marker.mark_header(context.options.preserve_interface || kind != Kind::All);
    let mut locations = EntitySet::default();
    module.functions.iter().for_each(|f| marker.mark_code(f, &mut locations));
    marker.spread();
    let live = marker.live;
    // What a pass interned and nothing uses is not written anyway, but may name what goes.
    let dead: Vec<Global> = g.iter().map(|at| at.0).filter(|&at| !live.contains(at)).collect();
    dead.into_iter().for_each(|global| module.globals.remove(global));
}

/// Whether a global may go if nothing refers to it.
fn is_optional(g: &Globals, global: Global, context: &Context) -> bool {
    let data = &g[global];
    let is_kept = |annotation: &Annotation| match annotation.kind {
        Decoration::LinkageAttributes => true,
        Decoration::Binding | Decoration::DescriptorSet => context.options.preserve_bindings,
        Decoration::SpecId => context.options.preserve_spec_constants,
        Decoration::BuiltIn => {
            data.op.is_constant() && annotation.literal() == Some(BuiltIn::WorkgroupSize.0)
        }
        _ => false,
    };
    let by_kind = match data.op {
        Op::Variable | Op::UntypedVariableKHR => is_optional_variable(g, global),
        Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {
            g.debug_kind(global).is_some_and(is_description)
        }
        Op::ExtInstImport => {
            !context.options.preserve_glsl_import || g.string(global) != "GLSL.std.450"
        }
        Op::String | Op::Undef => true,
        op => op.is_type() || op.is_constant(),
    };
    by_kind && !data.trailing && !data.annotations.iter().any(is_kept)
}

/// Other stages see outputs and payloads even if this one never touches them.
fn is_optional_variable(g: &Globals, variable: Global) -> bool {
    use StorageClass as S;
    match g.variable_class(variable) {
        Some(S::Input) => !acts_by_being_listed(g, variable),
        Some(S::Workgroup) => !initializes_shared_blocks(g, variable),
        Some(S::Private | S::CrossWorkgroup | S::AtomicCounter) => true,
        Some(S::UniformConstant | S::Uniform | S::StorageBuffer | S::PushConstant) => true,
        _ => false,
    }
}

/// Whether a debug instruction means something only to those that refer to it.
fn is_description(kind: ShaderDebug) -> bool {
    use ShaderDebug as D;
    (D::DebugTypeBasic.0..=D::DebugTypeTemplateParameterPack.0).contains(&kind.0)
        || matches!(
            kind,
            D::DebugInfoNone
                | D::DebugTypeMatrix
                | D::DebugFunction
                | D::DebugLexicalBlock
                | D::DebugInlinedAt
                | D::DebugLocalVariable
                | D::DebugOperation
                | D::DebugExpression
        )
}

struct Marker<'a> {
    g: &'a Globals,
    live: EntitySet<Global>,
    work: Vec<Global>,
}

impl Marker<'_> {
    #[inline]
    fn mark(&mut self, global: Global) {
        if self.live.insert(global) {
            self.work.push(global);
        }
    }

    #[inline]
    fn mark_all(&mut self, values: &[Value]) {
        values.iter().filter_map(|value| value.global()).for_each(|global| self.mark(global));
    }

    fn mark_for_debugger(&mut self, global: Global) {
        if self.g.variable_class(global).is_none() && self.g[global].op != Op::Function {
            self.mark(global);
        }
    }

    fn mark_header(&mut self, with_interface: bool) {
        let g = self.g;
        for entry in &g.entry_points {
            let interface = entry.interface.iter().copied().filter(|_| with_interface);
            interface.chain(entry.condition).for_each(|global| self.mark(global));
        }
        g.modes.iter().for_each(|mode| self.mark_all(&mode.args));
        g.directives.iter().for_each(|directive| self.mark_all(&directive.args));
    }

    #[inline]
    fn mark_location(&mut self, loc: Loc, seen: &mut EntitySet<Loc>) {
        if loc != Loc::NONE && seen.insert(loc) {
            self.g.location(loc).globals().for_each(|global| self.mark(global));
        }
    }

    fn mark_code(&mut self, f: &Function, locations: &mut EntitySet<Loc>) {
        for inst in f.all_insts() {
            f.ty(inst).into_iter().for_each(|ty| self.mark(ty.global()));
            self.mark_all(f.args(inst));
            self.mark_location(f.loc(inst), locations);
            for annotation in self.g.other_annotations(f.decor(inst)) {
                self.mark_all(&annotation.args);
            }
        }
        for (operands, loc) in f.record_operands() {
            operands.filter_map(Value::global).for_each(|global| self.mark_for_debugger(global));
            self.mark_location(loc, locations);
        }
    }

    fn spread(&mut self) {
        let g = self.g;
        while let Some(global) = self.work.pop() {
            if g.is_removed(global) {
                continue;
            }
            let data = &g[global];
            match g.debug_kind(global) {
                Some(_) => data.references().for_each(|used| self.mark_for_debugger(used)),
                None => data.references().for_each(|used| self.mark(used)),
            }
            g.location(data.loc).line.into_iter().for_each(|line| self.mark(line.0));
        }
    }
}
