//! The decorations of an instruction, and the one table of what becomes of each when code changes.
//!
//! The edit functions of [`Function`] apply the table, so a pass names a decoration only to ask
//! about it, or where its job is to add or remove it.

use crate::{Function, Inst, Value};
use spirula_spirv::{Decoration, Op};

/// What one instruction that stands in for two, otherwise equal, has.
#[derive(Clone, Copy)]
enum Equality {
    /// It has the decoration if either had it: a caution, which is never wrong.
    Either,
    /// It has the decoration if both had it: a licence, which is never needed.
    Both,
    /// They are equal only if they agree.
    Agree,
}

/// What happens when an instruction is replaced, or given other operands.
#[derive(Clone, Copy)]
enum Replacement {
    /// The decoration goes to the value that stands in, and to new code that is made from the value.
    Follows,
    /// It stays on a rewritten instruction, and goes with a replaced one.
    Stays,
    /// It stays on a rewritten instruction only if each computation that is bypassed had it.
    Shared,
    /// It was a promise about the old operands.
    Lapses,
}

/// Which copies get the decoration.
#[derive(Clone, Copy)]
enum Copying {
    /// It describes the value, so a phi, a select or a part that carries the value gets it too.
    Value,
    /// It describes the operation, so only a copy of the whole instruction gets it.
    Operation,
}

/// Whether the instruction may run where it did not.
#[derive(Clone, Copy)]
enum Speculation {
    Free,
    /// The decoration promises something that may hold only behind the branches around it.
    Guarded,
}

#[derive(Clone, Copy)]
struct Rule(Equality, Replacement, Copying, Speculation);

/// The rule of each decoration. One that is not in [`BITS`] is in a list, which stays whole: it must
/// have [`Equality::Agree`], [`Replacement::Stays`] and [`Copying::Operation`].
#[rustfmt::skip]
const fn rule(kind: Decoration) -> Rule {
    use {Copying as C, Decoration as D, Equality::*, Replacement::*, Speculation::*};
    match kind {
        D::NonUniform                       => Rule(Either, Follows, C::Value,     Free),
        D::RelaxedPrecision                 => Rule(Both,   Shared,  C::Value,     Free),
        D::NoContraction                    => Rule(Either, Stays,   C::Operation, Free),
        D::NoSignedWrap | D::NoUnsignedWrap => Rule(Both,   Lapses,  C::Operation, Guarded),
        // These choose the result, or only describe it.
        D::FPRoundingMode | D::FPFastMathMode | D::FPMaxErrorDecorationINTEL
        | D::SaturatedConversion | D::SaturatedToLargestFloat8NormalConversionEXT
        | D::UserSemantic | D::UserTypeGOOGLE
                                            => Rule(Agree,  Stays,   C::Operation, Free),
        // `Uniform`, `Alignment` and `MaxByteOffset` are promises, and any other may be one.
        _                                   => Rule(Agree,  Stays,   C::Operation, Guarded),
    }
}

/// The common decorations, which are the low bits of a [`Decor`].
const BITS: [Decoration; 5] = [
    Decoration::RelaxedPrecision,
    Decoration::NoContraction,
    Decoration::NonUniform,
    Decoration::NoSignedWrap,
    Decoration::NoUnsignedWrap,
];
const ALL_BITS: u32 = (1 << BITS.len()) - 1;
/// Set if a decoration in the list is [`Speculation::Guarded`].
const GUARDED_LIST: u32 = 1 << BITS.len();
const LIST_SHIFT: usize = BITS.len() + 1;

/// The bits of the decorations whose rule matches a pattern.
macro_rules! bits_where {
    ($pattern:pat) => {
        const {
            let (mut bits, mut at) = (0, 0);
            while at < BITS.len() {
                bits |= (matches!(rule(BITS[at]), $pattern) as u32) << at;
                at += 1;
            }
            bits
        }
    };
}

const EITHER: u32 = bits_where!(Rule(Equality::Either, ..));
const BOTH: u32 = bits_where!(Rule(Equality::Both, ..));
const FOLLOWING: u32 = bits_where!(Rule(_, Replacement::Follows, ..));
const SHARED: u32 = bits_where!(Rule(_, Replacement::Shared, ..));
const LAPSING: u32 = bits_where!(Rule(_, Replacement::Lapses, ..));
const OF_VALUE: u32 = bits_where!(Rule(.., Copying::Value, _));
const GUARDED: u32 = bits_where!(Rule(.., Speculation::Guarded)) | GUARDED_LIST;

/// The decorations of an instruction: a bit for each common one, and the number of an interned list
/// of the others ([`crate::Globals::other_annotations`]). Equal values mean equal decorations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Decor(u32);

impl Decor {
    pub const NONE: Decor = Decor(0);
    pub const RELAXED_PRECISION: Decor = Decor(1);
    pub const NO_CONTRACTION: Decor = Decor(2);
    // Private, so that no pass can handle it in its own way.
    const NON_UNIFORM: Decor = Decor(4);

    /// The bit for a decoration, if it has one.
    pub fn flag(kind: Decoration) -> Option<Decor> {
        BITS.iter().position(|&it| it == kind).map(|at| Decor(1 << at))
    }

    /// Whether any of `flags` is set.
    #[inline]
    pub const fn has(self, flags: Decor) -> bool {
        self.0 & flags.0 & ALL_BITS != 0
    }

    /// With the bits of `flags` added.
    #[inline]
    pub const fn with(self, flags: Decor) -> Decor {
        Decor(self.0 | flags.0 & ALL_BITS)
    }

    #[inline]
    pub const fn without(self, flags: Decor) -> Decor {
        Decor(self.0 & !(flags.0 & ALL_BITS))
    }

    /// Whether the value may choose another descriptor in each invocation.
    #[inline]
    pub const fn is_non_uniform(self) -> bool {
        self.has(Decor::NON_UNIFORM)
    }

    /// Whether it has a decoration that is not a bit. That may change what the instruction computes,
    /// so nothing folds the instruction or looks through it.
    #[inline]
    pub const fn has_others(self) -> bool {
        self.list() != 0
    }

    /// The decorations for one instruction that stands in for two, otherwise equal; `None` if the
    /// decorations tell them apart.
    #[inline]
    pub fn merged(self, other: Decor) -> Option<Decor> {
        let (a, b) = (self.0, other.0);
        ((a ^ b) & !(EITHER | BOTH) == 0).then_some(Decor(a & b | (a | b) & EITHER))
    }

    /// Whether two instructions, otherwise equal, can take each other's place as they are: merging
    /// them would change nothing that a replacement does not carry over.
    #[inline]
    pub const fn is_interchangeable(self, other: Decor) -> bool {
        (self.0 ^ other.0) & !FOLLOWING == 0
    }

    /// With what a value takes over from one that it stands in for, or is made from.
    #[inline]
    pub const fn inheriting(self, from: Decor) -> Decor {
        Decor(self.0 | from.0 & FOLLOWING)
    }

    /// What stays when the instruction gets other operands.
    #[inline]
    pub const fn rewritten(self) -> Decor {
        Decor(self.0 & !LAPSING)
    }

    /// What an instruction has once it does the work of its operand too.
    #[inline]
    pub const fn bypassing(self, operand: Decor) -> Decor {
        Decor(self.0 & (operand.0 | !SHARED)).inheriting(operand)
    }

    /// Whether the instruction may run where it did not, as far as its decorations go.
    #[inline]
    pub const fn may_speculate(self) -> bool {
        self.0 & GUARDED == 0
    }

    /// The decorations that its bits stand for.
    pub fn flag_kinds(self) -> impl Iterator<Item = Decoration> {
        (0..).zip(BITS).filter(move |(at, _)| self.0 >> at & 1 != 0).map(|(_, kind)| kind)
    }

    pub(crate) const fn list(self) -> usize {
        (self.0 >> LIST_SHIFT) as usize
    }

    /// With the list of this number, which holds `kinds`.
    pub(crate) fn with_list(
        self,
        list: usize,
        mut kinds: impl Iterator<Item = Decoration>,
    ) -> Decor {
        let is_guarded = kinds.any(|kind| matches!(rule(kind).3, Speculation::Guarded));
        let guarded = if is_guarded { GUARDED_LIST } else { 0 };
        Decor(self.0 & ALL_BITS | guarded | (list as u32) << LIST_SHIFT)
    }
}

impl Function {
    /// The decorations of a local value; none for any other.
    #[inline]
    pub fn decor_of(&self, value: Value) -> Decor {
        value.local().map_or(Decor::NONE, |inst| self.decor(inst))
    }

    /// Says that `value` stands in for, or is made from, something with these decorations. The edit
    /// functions do so themselves wherever they see both.
    #[inline]
    pub fn inherit(&mut self, value: impl Into<Value>, from: Decor) {
        // A global is the same in all invocations, and only a result can be decorated.
        if from.0 & FOLLOWING != 0
            && let Some(inst) = value.into().local().filter(|&inst| self.ty(inst).is_some())
        {
            self.set_decor(inst, self.decor(inst).inheriting(from));
        }
    }

    /// What an instruction takes over from `operands`, which it is made from or bypasses.
    #[inline]
    pub(crate) fn inherit_from(&mut self, inst: Inst, operands: &[Value]) {
        let from = operands.iter().fold(Decor::NONE, |all, &it| all.inheriting(self.decor_of(it)));
        // A call may have no value, and its callee says what its result is made from.
        if self.op(inst) != Op::FunctionCall {
            self.inherit(inst, from);
        }
    }

    /// Says that a new instruction carries a value with these decorations, or a part of it.
    #[inline]
    pub fn carry(&mut self, inst: Inst, like: Decor) {
        self.set_decor(inst, Decor(self.decor(inst).0 | like.0 & OF_VALUE));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use spirula_spirv::Kind;

    fn bit(kind: Decoration) -> Decor {
        Decor::flag(kind).unwrap()
    }

    #[test]
    fn the_constants_are_the_bits_of_their_decorations() {
        assert_eq!(Decor::RELAXED_PRECISION, bit(Decoration::RelaxedPrecision));
        assert_eq!(Decor::NO_CONTRACTION, bit(Decoration::NoContraction));
        assert_eq!(Decor::NON_UNIFORM, bit(Decoration::NonUniform));
    }

    fn listed(number: usize, kind: Decoration) -> Decor {
        Decor::NONE.with_list(number, [kind].into_iter())
    }

    #[test]
    fn a_list_can_obey_the_rule_of_every_decoration_without_a_bit() {
        for kind in Kind::Decoration.enumerants().iter().map(|row| Decoration(row.value)) {
            let stays_whole = matches!(
                rule(kind),
                Rule(Equality::Agree, Replacement::Stays, Copying::Operation, _)
            );
            assert!(stays_whole || Decor::flag(kind).is_some(), "{kind}");
        }
    }

    #[test]
    fn merging_keeps_cautions_and_drops_licences() {
        let cautions = Decor::NON_UNIFORM.with(Decor::NO_CONTRACTION);
        let licences = Decor::RELAXED_PRECISION.with(bit(Decoration::NoSignedWrap));
        assert_eq!(cautions.merged(licences), Some(cautions));
        assert_eq!(licences.merged(licences), Some(licences));
        let [up, down] = [1, 2].map(|number| listed(number, Decoration::FPRoundingMode));
        assert_eq!(up.merged(up.with(licences)), Some(up));
        assert_eq!([up.merged(down), up.merged(Decor::NONE)], [None, None]);
    }

    #[test]
    fn promises_are_not_speculated() {
        for kind in [Decoration::Uniform, Decoration::UniformId, Decoration::Alignment] {
            assert!(!listed(1, kind).may_speculate(), "{kind}");
        }
        assert!(!bit(Decoration::NoUnsignedWrap).may_speculate());
        assert!(listed(1, Decoration::FPRoundingMode).with(Decor::NON_UNIFORM).may_speculate());
    }
}
