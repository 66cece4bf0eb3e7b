//! Remembers where the operands of recent instructions lie, so that like ones need no decoding.
//!
//! A module has few layouts. Instructions with the same one share a run of the operand table, which
//! so stays small as well.

use super::module::{RawInst, RawOperand};
use super::string_word_count;
use crate::{Kind, Op};

/// Enough for the layouts that a shader uses often. One that is displaced is decoded again.
const SLOTS: usize = 256;

/// What decides a layout: the first word, and what [`Decider`] names or else zeros.
pub(super) type Key = [u32; 3];

/// What decides an instruction's layout, besides its first word.
#[derive(Clone, Copy)]
enum Decider {
    Nothing,
    /// The word at this offset: an enumerant, a mask, or the type of a number.
    Word(u8),
    /// The length of the string at this offset.
    String(u8),
    /// The set, and the instruction's number there.
    Extended,
}

/// By opcode. Instructions with a higher one are rare, or have only ids.
static DECIDERS: [Decider; 256] = {
    let mut table = [Decider::Nothing; 256];
    table[Op::ExtInst as usize] = Decider::Extended;
    table[Op::Name as usize] = Decider::String(2);
    table[Op::MemberName as usize] = Decider::String(3);
    table[Op::Constant as usize] = Decider::Word(1);
    table[Op::Decorate as usize] = Decider::Word(2);
    table[Op::TypePointer as usize] = Decider::Word(2);
    table[Op::SelectionMerge as usize] = Decider::Word(2);
    table[Op::LoopMerge as usize] = Decider::Word(3);
    table[Op::Variable as usize] = Decider::Word(3);
    table[Op::MemberDecorate as usize] = Decider::Word(3);
    table[Op::Function as usize] = Decider::Word(3);
    table[Op::Store as usize] = Decider::Word(3);
    table[Op::Load as usize] = Decider::Word(4);
    table[Op::ImageSampleExplicitLod as usize] = Decider::Word(5);
    table[Op::ImageFetch as usize] = Decider::Word(5);
    table
};

impl Decider {
    #[inline]
    fn of(opcode: u16) -> Decider {
        DECIDERS.get(usize::from(opcode)).copied().unwrap_or(Decider::Nothing)
    }

    /// Whether the key says all about the operand at `offset` that the layout depends on.
    fn covers(self, offset: u16) -> bool {
        match self {
            Decider::Nothing => false,
            Decider::Word(at) | Decider::String(at) => offset == u16::from(at),
            Decider::Extended => offset == 4,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Layout {
    key: Key,
    /// A bit for each word that is an id.
    ids: u32,
    /// An instruction that has this layout, by its index.
    pub example: u32,
}

pub(super) struct Layouts([Layout; SLOTS]);

impl Layouts {
    pub fn new() -> Layouts {
        // No instruction starts with a zero, since that counts no words.
        Layouts([Layout { key: [0; 3], ids: 0, example: 0 }; SLOTS])
    }

    /// `words` is one instruction.
    #[inline]
    pub fn key(words: &[u32]) -> Key {
        let word = |at: u8| words.get(usize::from(at)).copied().unwrap_or(0);
        match Decider::of(words[0] as u16) {
            Decider::Nothing => [words[0], 0, 0],
            Decider::Word(at) => [words[0], word(at), 0],
            Decider::String(at) => {
                let length = words.get(usize::from(at)..).and_then(string_word_count);
                [words[0], length.unwrap_or(0) as u32, 0]
            }
            Decider::Extended => [words[0], word(3), word(4)],
        }
    }

    #[inline]
    fn slot([first, second, third]: Key) -> usize {
        // 2^32 divided by the golden ratio spreads neighbouring numbers well.
        let hash = (first ^ second << 8 ^ third << 20).wrapping_mul(0x9e37_79b9);
        (hash >> (32 - SLOTS.ilog2())) as usize
    }

    /// The layout of `words`, if it is known and none of their ids is 0.
    #[inline]
    pub fn find(&self, key: Key, words: &[u32]) -> Option<&Layout> {
        let layout = Some(&self.0[Self::slot(key)]).filter(|layout| layout.key == key)?;
        let mut ids = layout.ids;
        while ids != 0 {
            if words[ids.trailing_zeros() as usize] == 0 {
                return None;
            }
            ids &= ids - 1;
        }
        Some(layout)
    }

    /// Remembers the layout of the instruction at `index`, unless other words than its key's have had
    /// a say in it.
    #[inline]
    pub fn learn(&mut self, key: Key, index: usize, inst: &RawInst, operands: &[RawOperand]) {
        // An import must be recorded each time, and a switch has literals as wide as its selector.
        if u32::from(inst.word_count) > u32::BITS
            || matches!(inst.op, Op::ExtInstImport | Op::Switch)
        {
            return;
        }
        let mut ids = (1 << inst.prefix) - 2;
        for operand in operands {
            let is_decided =
                || inst.op == Op::Constant || Decider::of(inst.op as u16).covers(operand.offset);
            if operand.kind.is_id() {
                ids |= 1 << operand.offset;
            } else if operand.kind != Kind::LiteralInteger && !is_decided() {
                return;
            }
        }
        self.0[Self::slot(key)] = Layout { key, ids, example: index as u32 };
    }
}

#[cfg(test)]
mod tests {
    use crate::binary::ParseErrorKind;
    use crate::{Kind, Module, Op};

    fn module(insts: &[(Op, &[u32])]) -> Vec<u32> {
        let mut words = vec![0x0723_0203, 0x0001_0000, 0, 100, 0];
        for (op, args) in insts {
            words.push((args.len() as u32 + 1) << 16 | *op as u32);
            words.extend(*args);
        }
        words
    }

    fn fault(insts: &[(Op, &[u32])]) -> ParseErrorKind {
        Module::parse(&module(insts)).unwrap_err().kind
    }

    #[test]
    fn the_second_instruction_of_a_kind_is_checked_like_the_first() {
        let sum = (Op::IAdd, &[1, 2, 3, 4][..]);
        for zero in 0..4 {
            let mut args = [1, 5, 3, 4];
            args[zero] = 0;
            assert_eq!(fault(&[sum, (Op::IAdd, &args)]), ParseErrorKind::ZeroId);
        }
        assert_eq!(fault(&[sum, sum]), ParseErrorKind::Redefined(2));
        // A built-in that exists, and then one that does not.
        let built_ins = [(Op::Decorate, &[1, 11, 0][..]), (Op::Decorate, &[2, 11, 999])];
        assert_eq!(fault(&built_ins), ParseErrorKind::UnknownEnumerant(Kind::BuiltIn, 999));
        let constants = [
            (Op::TypeInt, &[1, 32, 0][..]),
            (Op::TypeInt, &[2, 64, 0]),
            (Op::Constant, &[1, 3, 7]),
            (Op::Constant, &[2, 4, 7]),
        ];
        let too_short = ParseErrorKind::MissingOperand(Kind::LiteralContextDependentNumber);
        assert_eq!(fault(&constants), too_short);
        // Names of one length, of which the second ends early or not at all.
        let name = (Op::Name, &[1, 0x6161_6161, 0][..]);
        assert_eq!(fault(&[name, (Op::Name, &[2, 0x61, 0])]), ParseErrorKind::ExtraOperands);
        let endless = (Op::Name, &[2, 0x6161_6161, 0x6161_6161][..]);
        assert_eq!(fault(&[name, endless]), ParseErrorKind::UnterminatedString);
        // Aligned takes a literal, which may be 0. MakePointerAvailable takes an id, which may not.
        let stores = [(Op::Store, &[1, 2, 2, 0][..]), (Op::Store, &[1, 2, 8, 0])];
        assert_eq!(fault(&stores), ParseErrorKind::ZeroId);
    }

    #[test]
    fn instructions_of_one_length_keep_their_own_operands() {
        // Location, BuiltIn and Location again.
        let words = module(&[
            (Op::Decorate, &[1, 30, 0]),
            (Op::Decorate, &[2, 11, 0]),
            (Op::Decorate, &[3, 30, 5]),
        ]);
        let module = Module::parse(&words).unwrap();
        let last =
            module.insts().map(|inst| inst.operand(2).map(|it| (it.kind, it.word())).unwrap());
        let expected = [(Kind::LiteralInteger, 0), (Kind::BuiltIn, 0), (Kind::LiteralInteger, 5)];
        assert_eq!(last.collect::<Vec<_>>(), expected);
    }
}
