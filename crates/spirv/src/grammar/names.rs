//! Opcodes, operand kinds and enumerants by name.
//!
//! Each enumeration wraps its word, so any word converts, and each name is a constant that works in
//! patterns: `match StorageClass(word) { StorageClass::Function => .., _ => .. }`.

#![allow(non_upper_case_globals, non_camel_case_types, clippy::upper_case_acronyms)]

use super::Enumerant;
use std::fmt;

macro_rules! word_type {
    ($type:ident: $($name:ident = $value:expr,)*) => {
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $type(pub u32);

        impl $type {
            $(pub const $name: Self = Self($value);)*
        }

        impl fmt::Debug for $type {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                write_name(f, self.info(), self.0)
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                write_name(f, self.info(), self.0)
            }
        }
    };
}

macro_rules! value_enum {
    ($type:ident: $($rest:tt)*) => {
        word_type!($type: $($rest)*);

        impl $type {
            /// The grammar's row for this value.
            pub fn info(self) -> Option<&'static Enumerant> {
                Kind::$type.enumerant(self.0)
            }
        }
    };
}

macro_rules! bit_enum {
    ($type:ident: $($rest:tt)*) => {
        value_enum!($type: $($rest)*);

        impl $type {
            /// Whether every bit of `other` is set.
            pub const fn contains(self, other: Self) -> bool {
                self.0 & other.0 == other.0
            }

            /// Whether some bit of `other` is set.
            pub const fn intersects(self, other: Self) -> bool {
                self.0 & other.0 != 0
            }
        }

        impl std::ops::BitOr for $type {
            type Output = Self;

            fn bitor(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
        }
    };
}

macro_rules! ext_enum {
    ($type:ident: $($rest:tt)*) => {
        word_type!($type: $($rest)*);

        impl $type {
            /// The grammar's row for this extended instruction.
            pub fn info(self) -> Option<&'static Enumerant> {
                ExtSet::$type.instruction(self.0)
            }
        }
    };
}

fn write_name(f: &mut fmt::Formatter, info: Option<&Enumerant>, value: u32) -> fmt::Result {
    match info {
        Some(info) => f.write_str(info.name()),
        None => write!(f, "{value}"),
    }
}

include!("generated/names.rs");
