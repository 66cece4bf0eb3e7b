//! The entities of the IR, and operands.

use smallvec::SmallVec;
use spirula_graph::entity;

entity!(
    /// An instruction or parameter of one function, and its result.
    pub struct Inst, "v"
);
entity!(
    /// A basic block of one function.
    pub struct Block, "b"
);
entity!(
    /// A type, constant, module-scope variable, function, string, import or debug description.
    pub struct Global, "g"
);

/// A global that is a type.
pub type Type = Global;

/// A short list of operands.
pub type Args = SmallVec<[Value; 6]>;

/// An operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    Local(Inst),
    Global(Global),
    /// One word of a literal, an enumerant or a mask.
    Literal(u32),
}

impl Value {
    #[inline]
    pub fn local(self) -> Option<Inst> {
        if let Value::Local(inst) = self { Some(inst) } else { None }
    }

    #[inline]
    pub fn global(self) -> Option<Global> {
        if let Value::Global(global) = self { Some(global) } else { None }
    }

    #[inline]
    pub fn literal(self) -> Option<u32> {
        if let Value::Literal(word) = self { Some(word) } else { None }
    }

    /// The word of an operand that the grammar makes a literal; 0 for any other.
    #[inline]
    pub fn word(self) -> u32 {
        self.literal().unwrap_or(0)
    }
}

impl std::hash::Hash for Value {
    #[inline]
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        use spirula_graph::Entity;
        state.write_u64(match *self {
            Value::Local(inst) => inst.index() as u64,
            Value::Global(global) => global.index() as u64 | 1 << 32,
            Value::Literal(word) => u64::from(word) | 2 << 32,
        });
    }
}

impl From<Inst> for Value {
    #[inline]
    fn from(inst: Inst) -> Value {
        Value::Local(inst)
    }
}

impl From<Global> for Value {
    #[inline]
    fn from(global: Global) -> Value {
        Value::Global(global)
    }
}
