//! The entities of the IR, and operands.

use smallvec::SmallVec;
use spirula_graph::{Entity, entity};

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

/// A global that is a type. It is no [`Value`], so it cannot stand in for one by accident: it
/// becomes an operand through [`Type::operand`], and a global becomes a type through the check of
/// [`Globals::as_type`](crate::Globals::as_type).
///
/// ```compile_fail,E0277
/// fn mix_up(f: &mut spirula_ir::Function, inst: spirula_ir::Inst) {
///     f.replace(inst, f.ty(inst).unwrap());
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Type(pub(crate) Global);

impl Type {
    #[inline]
    pub fn global(self) -> Global {
        self.0
    }

    /// As the operand of another type, or of an instruction that names a type.
    #[inline]
    pub fn operand(self) -> Value {
        Value::Global(self.0)
    }
}

impl From<Type> for Global {
    #[inline]
    fn from(ty: Type) -> Global {
        ty.0
    }
}

impl Entity for Type {
    #[inline]
    fn new(index: usize) -> Type {
        Type(Global::new(index))
    }

    #[inline]
    fn index(self) -> usize {
        self.0.index()
    }
}

/// The members of a struct, or the parameters of a function type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Types<'a>(pub(crate) &'a [Value]);

impl<'a> Types<'a> {
    #[inline]
    pub fn len(self) -> usize {
        self.0.len()
    }

    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn get(self, index: usize) -> Option<Type> {
        self.0.get(index)?.global().map(Type)
    }

    #[inline]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = Type> + Clone + 'a {
        self.0.iter().filter_map(|operand| operand.global().map(Type))
    }
}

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
