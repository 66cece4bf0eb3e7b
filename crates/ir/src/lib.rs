//! The mutable SSA form, with its import, export and verifier. Internal to spirula: no stable
//! interface.
//!
//! A [`Module`] is its [`Globals`] (everything outside function bodies) and its [`Function`]s.
//! Instructions keep SPIR-V's opcodes and operand order, with these differences:
//!
//! - Labels, branch targets and merge instructions are properties of a [`Block`]. Blocks have no
//!   order: export lays them out.
//! - A phi has one value per predecessor, in the order of [`Function::preds`].
//! - Names and decorations sit on their target. Decoration groups are expanded on import.
//! - Lines and scopes are a [`Loc`] on each instruction. `DebugValue` and `DebugDeclare` are
//!   *records*: they hold a place in a block, but no iterator shows them and they use nothing.
//! - Ids exist only to be written back. New values get theirs at export.
//!
//! Operands are read by name, through a [`view`].

mod annotation;
mod changes;
mod decor;
mod error;
mod export;
mod function;
mod globals;
mod import;
mod location;
mod module;
mod operands;
mod value;
mod verify;

pub use annotation::Annotation;
pub use decor::Decor;
pub use error::Error;
pub use function::{At, CloneMap, Declare, Function, Merge, Use};
pub use globals::{
    Constant, Directive, EntryPoint, GlobalData, Globals, Mode, Shape, Span, Traits,
};
pub use location::{Loc, Location, Scope};
pub use module::Module;
pub use operands::Operands;
pub use spirula_spirv::{Views, ViewsAt, view};
pub use value::{Args, Block, Global, Inst, Type, Types, Value};
