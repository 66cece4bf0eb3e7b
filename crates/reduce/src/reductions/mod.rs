//! The reductions, and the order in which the search tries them.

mod blocks;
mod branches;
mod constructs;
mod declarations;
mod functions;
mod instructions;
mod members;
mod operands;
mod passes;

use crate::Options;
use crate::draft::Draft;
use crate::prelude::*;
use crate::repair::{self, Cleanup};
use spirula_spirv::ParseError;
use std::sync::Arc;

/// Coarse first.
pub static REDUCTIONS: &[&Reduction] = &[
    &declarations::DEBUG_INFORMATION,
    &declarations::EMBEDDED_SOURCE,
    &functions::ENTRY_POINTS,
    &functions::FUNCTIONS,
    &functions::BODIES,
    &constructs::CONSTRUCT_TO_BLOCK,
    &branches::SWITCH_CASES,
    &blocks::UNREACHABLE_BLOCKS,
    &instructions::CALLS,
    &instructions::STORES,
    &instructions::UNUSED_INSTRUCTIONS,
    &instructions::INSTRUCTIONS,
    &constructs::LOOP_TO_SELECTION,
    &branches::TAKE_BRANCH,
    &blocks::MERGE_BLOCKS,
    &declarations::UNUSED_DECLARATIONS,
    &functions::PARAMETERS,
    &functions::RESULTS,
    &passes::INLINING,
    &passes::PROMOTION,
    &instructions::BYPASS,
    &passes::FOLDING,
    &passes::FLATTENING,
    &members::STRUCT_MEMBERS,
    &declarations::DECORATIONS,
    &declarations::CAPABILITIES,
    &branches::EQUAL_TARGETS,
    &branches::SELECTION_MERGES,
    &branches::PLAIN_BRANCH,
    &operands::OPERAND_TO_CONSTANT,
    &operands::OPERAND_TO_UNDEF,
    &operands::OPERAND_TO_DOMINATING_ID,
    &operands::SHARED_CONSTANTS,
    &declarations::UNDECODED_INSTRUCTIONS,
];

/// One place where a reduction applies. What `slot` and `with` mean is up to the reduction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edit {
    /// The position of the instruction that it is about.
    pub at: usize,
    pub slot: usize,
    pub with: Id,
}

impl Edit {
    fn at(at: usize) -> Edit {
        Edit { at, slot: 0, with: 0 }
    }
}

/// An edit for each of these instructions that `wanted` picks.
fn edits_where<'a>(
    insts: impl Iterator<Item = (usize, &'a Inst)>,
    mut wanted: impl FnMut(&Inst) -> bool,
) -> Vec<Edit> {
    insts.filter(|(_, inst)| wanted(inst)).map(|(at, _)| Edit::at(at)).collect()
}

fn remove_each(editor: &mut Editor, edits: &[Edit]) {
    edits.iter().for_each(|edit| editor.remove(edit.at));
}

pub struct Reduction {
    pub name: &'static str,
    find: fn(&Survey) -> Vec<Edit>,
    /// Takes any subset of what `find` gave, sorted.
    apply: fn(&mut Editor, &[Edit]),
    pub cleanup: Cleanup,
    /// Whether an edit in a function changes nothing outside it.
    is_local: bool,
    /// Whether it leaves to the validator which edits are legal. Others keep a valid module valid.
    pub guesses: bool,
    /// Whether its edits keep what the module does, so that a test seldom minds them.
    pub tidies: bool,
}

impl Reduction {
    const fn new(
        name: &'static str,
        find: fn(&Survey) -> Vec<Edit>,
        apply: fn(&mut Editor, &[Edit]),
    ) -> Reduction {
        Reduction {
            name,
            find,
            apply,
            cleanup: Cleanup::Code,
            is_local: true,
            guesses: false,
            tidies: false,
        }
    }

    /// The edits that it could make, within the target function if there is one.
    pub fn edits(&self, survey: &Survey) -> Vec<Edit> {
        let Some(target) = survey.options.target_function else { return (self.find)(survey) };
        let Some(target) = survey.function(target).filter(|_| self.is_local) else {
            return Vec::new();
        };
        (self.find)(survey).into_iter().filter(|edit| target.insts.contains(&edit.at)).collect()
    }

    pub fn candidate(&self, survey: &Survey, mut edits: Vec<Edit>, cleanup: Cleanup) -> Draft {
        let mut editor = Editor::new(survey);
        edits.sort_unstable();
        (self.apply)(&mut editor, &edits);
        repair::finish(editor, cleanup)
    }
}

pub fn reduction_names() -> impl Iterator<Item = &'static str> {
    REDUCTIONS.iter().map(|reduction| reduction.name)
}

/// For tests: makes all the edits of one reduction, or those that `choose` picks by their number,
/// without asking the validator or the interpreter.
///
/// # Panics
/// If there is no reduction of this name.
pub fn apply_reduction(
    words: &[u32],
    name: &str,
    options: &Options,
    choose: impl Fn(usize) -> bool,
) -> Result<Vec<u32>, ParseError> {
    let reduction =
        REDUCTIONS.iter().find(|reduction| reduction.name == name).expect("a reduction");
    let survey = Survey::new(Arc::new(Draft::read(words)?), Arc::new(options.clone()));
    let edits = reduction.edits(&survey).into_iter().enumerate();
    let chosen = edits.filter(|&(number, _)| choose(number)).map(|(_, edit)| edit).collect();
    Ok(reduction.candidate(&survey, chosen, reduction.cleanup).words())
}
