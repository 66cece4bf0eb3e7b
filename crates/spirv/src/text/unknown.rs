//! Sets aside the instructions that the grammar lacks, so that the rest can be decoded.

use crate::binary::{HEADER_WORDS, string_from_words};
use crate::{ExtSet, Op};
use rustc_hash::FxHashMap;

/// `words` with each word of an unknown instruction replaced by an `OpNop`, which keeps all offsets.
/// Other faults are left for the decoder to report.
pub(super) fn blank_unknown(words: &[u32]) -> Vec<u32> {
    const NOP: u32 = 1 << 16 | Op::Nop as u32;
    let mut words = words.to_vec();
    let mut imports = FxHashMap::default();
    let mut offset = HEADER_WORDS;
    while let Some(&first) = words.get(offset) {
        let inst = words.get_mut(offset..offset + (first as usize >> 16));
        let Some(inst) = inst.filter(|inst| !inst.is_empty()) else { break };
        let known = match (Op::lookup(first & 0xffff).map(|info| info.op), &*inst) {
            (Some(Op::ExtInstImport), [_, id, name @ ..]) => {
                imports.insert(*id, ExtSet::from_name(&string_from_words(name)));
                true
            }
            (Some(Op::ExtInst | Op::ExtInstWithForwardRefsKHR), [_, _, _, set, number, ..]) => {
                let has =
                    |set: &ExtSet| set.is_non_semantic() || set.instruction(*number).is_some();
                imports.get(set).is_none_or(has)
            }
            (op, _) => op.is_some(),
        };
        if !known {
            inst.fill(NOP);
        }
        offset += inst.len();
    }
    words
}
