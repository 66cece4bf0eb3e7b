//! One decoration. A global has a list of them, and an instruction a [`crate::Decor`].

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
