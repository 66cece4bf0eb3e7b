//! Decorations: a list on each global, and a compact set on each instruction.

use crate::Value;
use smallvec::SmallVec;
use spirula_spirv::{Decoration, Op};

/// One decoration with its operands.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Annotation {
    /// The struct member that it applies to.
    pub member: Option<u32>,
    pub kind: Decoration,
    pub args: SmallVec<[Value; 2]>,
    /// The instruction that declares it: `OpDecorate`, `OpMemberDecorate`, `OpDecorateId`, ...
    pub op: Op,
}

impl Annotation {
    /// A decoration with literal operands, on a whole target or on one member.
    pub fn new(member: Option<u32>, kind: Decoration, literals: &[u32]) -> Annotation {
        let op = if member.is_some() { Op::MemberDecorate } else { Op::Decorate };
        Annotation {
            member,
            kind,
            args: literals.iter().map(|&word| Value::Literal(word)).collect(),
            op,
        }
    }

    /// The same decoration for another member, or for a whole target.
    pub fn for_member(&self, member: Option<u32>) -> Annotation {
        let op = match (self.op, member.is_some()) {
            (Op::DecorateString | Op::MemberDecorateString, true) => Op::MemberDecorateString,
            (Op::DecorateString | Op::MemberDecorateString, false) => Op::DecorateString,
            (Op::DecorateId | Op::MemberDecorateIdEXT, true) => Op::MemberDecorateIdEXT,
            (Op::DecorateId | Op::MemberDecorateIdEXT, false) => Op::DecorateId,
            (_, true) => Op::MemberDecorate,
            (_, false) => Op::Decorate,
        };
        Annotation { member, op, ..self.clone() }
    }

    /// Its first operand, if that is a literal.
    pub fn literal(&self) -> Option<u32> {
        self.args.first()?.literal()
    }
}

/// The decorations of an instruction: a bit for each common one, and the number of an interned list
/// of the others ([`crate::Globals::other_annotations`]). Equal values mean equal decorations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Decor(u32);

impl Decor {
    pub const NONE: Decor = Decor(0);
    pub const RELAXED_PRECISION: Decor = Decor(1);
    pub const NO_CONTRACTION: Decor = Decor(2);
    pub const NON_UNIFORM: Decor = Decor(4);
    pub const NO_SIGNED_WRAP: Decor = Decor(8);
    pub const NO_UNSIGNED_WRAP: Decor = Decor(16);
    /// Every decoration that is a bit.
    pub const FLAGS: Decor = Decor(31);

    const FLAG_BITS: u32 = 5;
    const KINDS: [(Decor, Decoration); 5] = [
        (Decor::RELAXED_PRECISION, Decoration::RelaxedPrecision),
        (Decor::NO_CONTRACTION, Decoration::NoContraction),
        (Decor::NON_UNIFORM, Decoration::NonUniform),
        (Decor::NO_SIGNED_WRAP, Decoration::NoSignedWrap),
        (Decor::NO_UNSIGNED_WRAP, Decoration::NoUnsignedWrap),
    ];

    /// The bit for a decoration, if it has one.
    pub fn flag(kind: Decoration) -> Option<Decor> {
        Self::KINDS.iter().find(|row| row.1 == kind).map(|row| row.0)
    }

    /// Whether any of `flags` is set.
    #[inline]
    pub const fn has(self, flags: Decor) -> bool {
        self.0 & flags.0 & Self::FLAGS.0 != 0
    }

    /// With the bits of `flags` added.
    #[inline]
    pub const fn with(self, flags: Decor) -> Decor {
        Decor(self.0 | flags.0 & Self::FLAGS.0)
    }

    #[inline]
    pub const fn without(self, flags: Decor) -> Decor {
        Decor(self.0 & !(flags.0 & Self::FLAGS.0))
    }

    /// Only those of its bits that `flags` has, and no other decoration.
    #[inline]
    pub const fn only(self, flags: Decor) -> Decor {
        Decor(self.0 & flags.0 & Self::FLAGS.0)
    }

    /// Whether it has a decoration that is not a bit.
    #[inline]
    pub const fn has_others(self) -> bool {
        self.list() != 0
    }

    /// The decorations that its bits stand for.
    pub fn flag_kinds(self) -> impl Iterator<Item = Decoration> {
        Self::KINDS.into_iter().filter(move |row| self.has(row.0)).map(|row| row.1)
    }

    pub(crate) const fn list(self) -> usize {
        (self.0 >> Self::FLAG_BITS) as usize
    }

    pub(crate) fn with_list(self, list: usize) -> Decor {
        Decor(self.0 & Self::FLAGS.0 | (list as u32) << Self::FLAG_BITS)
    }
}
