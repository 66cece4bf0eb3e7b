//! Removes what stands outside functions, and debug information.

use super::{Edit, Reduction, edits_where, remove_each};
use crate::prelude::*;
use crate::repair::{Cleanup, is_declaration};
use spirula_spirv::{Decoration, ExecutionMode, ShaderDebug};

/// Names, lines, sources and non-semantic instructions.
pub static DEBUG_INFORMATION: Reduction = Reduction {
    cleanup: Cleanup::Declarations,
    guesses: true,
    tidies: true,
    ..Reduction::new("debug-information", find_debug, |editor, edits| {
        remove_each(editor, edits);
        edits.iter().for_each(|edit| remove_continuations(editor, edit.at));
    })
};

/// The source text, where the instruction that holds it must stay.
pub static EMBEDDED_SOURCE: Reduction =
    Reduction { guesses: true, ..Reduction::new("embedded-source", find_sources, cut_sources) };

pub static UNUSED_DECLARATIONS: Reduction = Reduction {
    guesses: true,
    tidies: true,
    ..Reduction::new(
        "unused-declarations",
        |survey| {
            edits_where(survey.globals(), |inst| {
                is_declaration(inst) && !survey.is_debug(inst) && survey.use_count(inst.id) == 0
            })
        },
        remove_each,
    )
};

/// The decorations and execution modes that a driver can do without.
pub static DECORATIONS: Reduction = Reduction {
    guesses: true,
    ..Reduction::new(
        "decorations",
        |survey| edits_where(survey.globals(), is_optional),
        remove_each,
    )
};

/// Capabilities and extensions.
pub static CAPABILITIES: Reduction = Reduction {
    guesses: true,
    tidies: true,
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

fn is_optional(inst: &Inst) -> bool {
    match inst.op {
        Op::ExecutionMode | Op::ExecutionModeId => {
            let mode = inst.as_execution_mode().mode();
            !matches!(mode, ExecutionMode::LocalSize | ExecutionMode::LocalSizeId)
        }
        Op::GroupDecorate | Op::GroupMemberDecorate => true,
        _ if inst.is_member_decoration() => {
            !describes_interface(inst.as_member_decorate().decoration())
        }
        _ => inst.is_decoration() && !describes_interface(inst.as_decorate().decoration()),
    }
}

/// Whether a decoration says where a value comes from or how it is laid out. Without it a module
/// may pass a validator and yet mean nothing to a driver, so it goes only with its target.
fn describes_interface(kind: Decoration) -> bool {
    use Decoration as D;
    matches!(kind, D::BuiltIn | D::Location | D::Component | D::Index | D::InputAttachmentIndex)
        || matches!(kind, D::DescriptorSet | D::Binding | D::Block | D::BufferBlock)
        || matches!(kind, D::Offset | D::OffsetIdEXT | D::ArrayStride | D::ArrayStrideIdEXT)
        || matches!(kind, D::MatrixStride | D::RowMajor | D::ColMajor)
}

/// A text in several instructions goes as a whole: with a piece missing, its lines would shift.
fn find_debug(survey: &Survey) -> Vec<Edit> {
    let mut follows_debug = false;
    edits_where(survey.insts(), |inst| {
        let is_debug = survey.is_debug(inst);
        !(std::mem::replace(&mut follows_debug, is_debug) && survey.is_continuation(inst))
            && is_debug
    })
}

fn remove_continuations(editor: &mut Editor, after: usize) {
    let base = editor.base;
    let rest = base.insts_in(after + 1..base.draft.insts.len());
    rest.take_while(|(_, inst)| base.is_continuation(inst)).for_each(|(at, _)| editor.remove(at));
}

/// `OpSource` and `DebugSource` both have their text from this argument on.
const TEXT_SLOT: usize = view::Source::SOURCE;

fn find_sources(survey: &Survey) -> Vec<Edit> {
    edits_where(survey.globals(), |inst| {
        let is_source = inst.op == Op::Source || survey.is_debug_op(inst, ShaderDebug::DebugSource);
        is_source && inst.args.len() > TEXT_SLOT
    })
}

fn cut_sources(editor: &mut Editor, edits: &[Edit]) {
    for edit in edits {
        editor[edit.at].args.truncate(TEXT_SLOT);
        remove_continuations(editor, edit.at);
    }
}
