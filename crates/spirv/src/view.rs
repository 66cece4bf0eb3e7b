//! Operands by name, for every form in which the project holds an instruction.
//!
//! | To | Write |
//! |---|---|
//! | read an operand | `inst.as_store().object()`, or in a function of the IR `f.as_store(inst).object()` |
//! | set one | `f.set_arg(inst, view::Store::OBJECT, value)` |
//! | tell which one a use is | `found.index == view::Store::POINTER` |
//!
//! The caller knows the opcode: a build with assertions checks it, and any other compiles a view to
//! the plain indexing. To add a view, add a row to `xtask/src/grammar/views.rs`.

use crate::binary::string_from_words;
use crate::{Id, Inst, Op};

/// What a view reads. Positions count the words after the result type and the result id.
pub trait Instruction: Copy {
    /// An operand that is an id.
    type Value;
    /// An operand that names a type.
    type Type;
    /// Any number of operands.
    type List;
    /// Any number of operands that name types.
    type Types;

    fn opcode(self) -> Op;
    fn word_count(self) -> usize;
    /// A literal; 0 past the end.
    fn word_at(self, at: usize) -> u32;
    fn value_at(self, at: usize) -> Self::Value;
    fn type_at(self, at: usize) -> Self::Type;
    fn list_from(self, at: usize) -> Self::List;
    fn types_from(self, at: usize) -> Self::Types;
}

impl<'a> Instruction for Inst<'a> {
    type Value = Id;
    type Type = Id;
    type List = &'a [u32];
    type Types = &'a [Id];

    #[inline]
    fn opcode(self) -> Op {
        self.op()
    }

    #[inline]
    fn word_count(self) -> usize {
        self.args().len()
    }

    #[inline]
    fn word_at(self, at: usize) -> u32 {
        self.arg(at)
    }

    #[inline]
    fn value_at(self, at: usize) -> Id {
        self.arg(at)
    }

    #[inline]
    fn type_at(self, at: usize) -> Id {
        self.arg(at)
    }

    #[inline]
    fn list_from(self, at: usize) -> &'a [u32] {
        self.args().get(at..).unwrap_or_default()
    }

    #[inline]
    fn types_from(self, at: usize) -> &'a [Id] {
        self.list_from(at)
    }
}

fn string_at(inst: impl Instruction, at: usize) -> String {
    let words: Vec<u32> = (at..inst.word_count()).map(|at| inst.word_at(at)).collect();
    string_from_words(&words)
}

/// The method that reads one operand.
macro_rules! accessor {
    ($at:literal $name:ident value) => {
        accessor!($name(inst) -> I::Value { inst.value_at($at) });
    };
    ($at:literal $name:ident optional_value) => {
        accessor!($name(inst) -> Option<I::Value> {
            ($at < inst.word_count()).then(|| inst.value_at($at))
        });
    };
    ($at:literal $name:ident type) => {
        accessor!($name(inst) -> I::Type { inst.type_at($at) });
    };
    ($at:literal $name:ident optional_type) => {
        accessor!($name(inst) -> Option<I::Type> {
            ($at < inst.word_count()).then(|| inst.type_at($at))
        });
    };
    ($at:literal $name:ident word) => {
        accessor!($name(inst) -> u32 { inst.word_at($at) });
    };
    ($at:literal $name:ident enumerant $kind:ident) => {
        accessor!($name(inst) -> crate::$kind { crate::$kind(inst.word_at($at)) });
    };
    ($at:literal $name:ident optional_enumerant $kind:ident) => {
        accessor!($name(inst) -> Option<crate::$kind> {
            ($at < inst.word_count()).then(|| crate::$kind(inst.word_at($at)))
        });
    };
    ($at:literal $name:ident string) => {
        accessor!($name(inst) -> String { string_at(inst, $at) });
    };
    ($at:literal $name:ident list) => {
        accessor!($name(inst) -> I::List { inst.list_from($at) });
    };
    ($at:literal $name:ident types) => {
        accessor!($name(inst) -> I::Types { inst.types_from($at) });
    };
    ($name:ident($inst:ident) -> $result:ty { $body:expr }) => {
        #[inline]
        pub fn $name(self) -> $result {
            let $inst = self.0;
            $body
        }
    };
}

/// One view: its opcodes, and for each operand its position, its two names and how to read it.
macro_rules! view {
    ($view:ident: $([$($op:ident)*])*
     $($at:literal => $position:ident $name:ident: $reader:tt $($kind:ident)?,)*) => {
        #[derive(Clone, Copy)]
        pub struct $view<I>(I);

        impl $view<()> {
            pub const OPCODES: &'static [Op] = &[$($(Op::$op,)*)*];
            $(pub const $position: usize = $at;)*
        }

        impl<I: Instruction> $view<I> {
            #[inline]
            #[cfg_attr(debug_assertions, track_caller)]
            fn new(inst: I) -> Self {
                if cfg!(debug_assertions) {
                    check_opcode(inst.opcode(), $view::OPCODES, stringify!($view));
                }
                $view(inst)
            }

            $(accessor!($at $name $reader $($kind)?);)*
        }
    };
}

/// Not generic, so that there is one copy of it.
#[track_caller]
fn check_opcode(op: Op, opcodes: &[Op], view: &str) {
    assert!(opcodes.contains(&op), "a view of {view} does not fit {op}");
}

macro_rules! views {
    ($($method:ident: $view:ident,)*) => {
        /// The views of an instruction.
        #[allow(clippy::wrong_self_convention)] // An instruction is a handle, and `Copy`.
        pub trait Views: Instruction {
            $(#[inline]
            #[cfg_attr(debug_assertions, track_caller)]
            fn $method(self) -> $view<Self> {
                $view::new(self)
            })*
        }

        impl<I: Instruction> Views for I {}
    };
}

macro_rules! views_at {
    ($($method:ident: $view:ident,)*) => {
        /// The views of the instructions that something holds by key.
        pub trait ViewsAt {
            type Key;
            type Instruction<'a>: Instruction where Self: 'a;

            fn instruction(&self, key: Self::Key) -> Self::Instruction<'_>;

            $(#[inline]
            #[cfg_attr(debug_assertions, track_caller)]
            fn $method(&self, key: Self::Key) -> $view<Self::Instruction<'_>> {
                $view::new(self.instruction(key))
            })*
        }
    };
}

include!("grammar/generated/views.rs");
