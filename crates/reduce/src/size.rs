//! The measure that every accepted candidate lowers, so that the search ends.

use crate::draft::{Draft, Inst};
use rustc_hash::FxHashMap;
use spirula_spirv::{Id, Op};

/// Compared field by field. Declarations come late, because a simpler operand may need a new one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Size {
    /// Instructions other than types and constants.
    code: usize,
    loops: usize,
    edges: usize,
    /// Over all uses of local values, how many values the function has defined up to that one.
    depth: usize,
    members: usize,
    pub instructions: usize,
    words: usize,
}

impl Size {
    pub fn of(draft: &Draft, words: usize) -> Size {
        let mut size = Size { instructions: draft.insts.len(), words, ..Size::default() };
        for inst in &draft.insts {
            let is_declaration = inst.op.is_type() || inst.op.is_constant() || inst.op == Op::Undef;
            size.code += usize::from(!is_declaration);
            match inst.op {
                Op::LoopMerge => size.loops += 1,
                Op::TypeStruct => size.members += inst.args.len(),
                _ if inst.doubled_target().is_some() => size.edges += 1,
                _ => size.edges += inst.targets().count(),
            }
        }
        size.depth = draft.functions().into_iter().map(|range| depth(&draft.insts[range])).sum();
        size
    }
}

fn depth(function: &[Inst]) -> usize {
    let values = function.iter().skip(1).filter(|inst| inst.ty != 0);
    let ranks: FxHashMap<Id, usize> = values.map(|inst| inst.id).zip(1..).collect();
    function.iter().flat_map(Inst::ids).filter_map(|(_, id)| ranks.get(&id)).sum()
}
