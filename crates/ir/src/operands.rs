//! Gives the IR's instructions and globals the [named views](spirula_spirv::view) of the grammar.

use crate::{Function, GlobalData, Inst, Type, Types, Value};
use spirula_spirv::view::Instruction;
use spirula_spirv::{Op, ViewsAt};

/// What a view of an instruction in a function reads.
#[derive(Clone, Copy)]
pub struct Operands<'a> {
    op: Op,
    args: &'a [Value],
}

impl ViewsAt for Function {
    type Key = Inst;
    type Instruction<'a> = Operands<'a>;

    #[inline]
    fn instruction(&self, inst: Inst) -> Operands<'_> {
        Operands { op: self.op(inst), args: self.args(inst) }
    }
}

/// Both forms have the fields `op` and `args`.
macro_rules! instruction {
    ($form:ty) => {
        impl<'a> Instruction for $form {
            type Value = Value;
            /// `None` only in an invalid module.
            type Type = Option<Type>;
            type List = &'a [Value];
            type Types = Types<'a>;

            #[inline]
            fn opcode(self) -> Op {
                self.op
            }

            #[inline]
            fn word_count(self) -> usize {
                self.args.len()
            }

            #[inline]
            fn word_at(self, at: usize) -> u32 {
                self.args.get(at).map_or(0, |arg| arg.word())
            }

            #[inline]
            fn value_at(self, at: usize) -> Value {
                self.args[at]
            }

            #[inline]
            fn type_at(self, at: usize) -> Option<Type> {
                self.args[at].global().map(Type)
            }

            #[inline]
            fn list_from(self, at: usize) -> &'a [Value] {
                self.args.get(at..).unwrap_or_default()
            }

            #[inline]
            fn types_from(self, at: usize) -> Types<'a> {
                Types(self.list_from(at))
            }
        }
    };
}

instruction!(Operands<'a>);
instruction!(&'a GlobalData);
