//! Removes what stands outside functions, and debug information.

use super::{Edit, Reduction, edits_where, remove_each};
use crate::prelude::*;
use crate::repair::{Cleanup, is_declaration};
use spirula_spirv::ShaderDebug;

/// Names, lines, sources and non-semantic instructions.
pub static DEBUG_INFORMATION: Reduction = Reduction {
    cleanup: Cleanup::Declarations,
    guesses: true,
    ..Reduction::new(
        "debug-information",
        |survey| edits_where(survey.insts(), |inst| survey.is_debug(inst)),
        remove_each,
    )
};

/// The source text, where the instruction that holds it must stay.
pub static EMBEDDED_SOURCE: Reduction =
    Reduction { guesses: true, ..Reduction::new("embedded-source", find_sources, cut_sources) };

pub static UNUSED_DECLARATIONS: Reduction = Reduction {
    guesses: true,
    ..Reduction::new(
        "unused-declarations",
        |survey| {
            let is_unused = |inst: &Inst| is_declaration(inst) && survey.use_count(inst.id) == 0;
            edits_where(survey.globals(), is_unused)
        },
        remove_each,
    )
};

/// Decorations and execution modes.
pub static DECORATIONS: Reduction = Reduction {
    guesses: true,
    ..Reduction::new(
        "decorations",
        |survey| {
            edits_where(survey.globals(), |inst| {
                inst.is_decoration()
                    || matches!(inst.op, Op::GroupDecorate | Op::GroupMemberDecorate)
                    || matches!(inst.op, Op::ExecutionMode | Op::ExecutionModeId)
            })
        },
        remove_each,
    )
};

/// Capabilities and extensions.
pub static CAPABILITIES: Reduction = Reduction {
    guesses: true,
    ..Reduction::new(
        "capabilities",
        |survey| edits_where(survey.globals(), |i| matches!(i.op, Op::Capability | Op::Extension)),
        remove_each,
    )
};

/// All that can be done to a module that does not match the grammar.
pub static UNDECODED_INSTRUCTIONS: Reduction = Reduction::new(
    "undecoded-instructions",
    |survey| edits_where(survey.insts(), Inst::is_opaque),
    remove_each,
);

/// `OpSource` and `DebugSource` both have their text from this argument on.
const TEXT_SLOT: usize = 3;

fn find_sources(survey: &Survey) -> Vec<Edit> {
    edits_where(survey.globals(), |inst| {
        let is_debug_source = survey.ext_set(inst).is_some_and(|set| set.is_debug_info())
            && inst.arg(1) == ShaderDebug::DebugSource.0;
        (inst.op == Op::Source || is_debug_source) && inst.args.len() > TEXT_SLOT
    })
}

fn cut_sources(editor: &mut Editor, edits: &[Edit]) {
    let base = editor.base;
    let continues = |inst: &Inst| {
        let is_debug_info = base.ext_set(inst).is_some_and(|set| set.is_debug_info());
        inst.op == Op::SourceContinued
            || (is_debug_info && inst.arg(1) == ShaderDebug::DebugSourceContinued.0)
    };
    for edit in edits {
        editor[edit.at].args.truncate(TEXT_SLOT);
        let rest = base.insts_in(edit.at + 1..base.draft.insts.len());
        rest.take_while(|(_, inst)| continues(inst)).for_each(|(at, _)| editor.remove(at));
    }
}
