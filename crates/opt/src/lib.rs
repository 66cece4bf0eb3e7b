//! Optimization passes and recipes. Internal to spirula: no stable interface.
//!
//! A pass is a plain function that reports whether it changed anything. Each folder is a subject and
//! lists its flags in `PASSES`; [`passes`] joins those lists into the one table. The driver owns
//! import, export and everything that happens between passes.

mod budget;
pub mod calls;
mod constant_operands;
mod context;
pub mod control;
mod driver;
mod emit;
pub mod interface;
mod long_chains;
pub mod loops;
pub mod memory;
pub mod module;
mod opaque;
mod pass;
pub mod readers;
mod recipes;
mod repair;
pub mod simplify;
pub mod ssa;
mod wide_phis;

pub use budget::Budget;
pub use context::{Context, Goal, Options, Remark};
pub use driver::{Driver, Error, Observer, Outcome, Progress, finish, optimize};
pub use pass::{Argument, FunctionPass, ModulePass, Pass, Refusal, Run, Step, passes};
pub use recipes::Template;

/// What every pass imports.
mod prelude {
    pub(crate) use crate::{Context, Refusal};
    pub(crate) use rustc_hash::{FxHashMap, FxHashSet};
    pub(crate) use smallvec::SmallVec;
    pub(crate) use spirula_graph::{EntitySet, SideMap};
    pub(crate) use spirula_ir::*;
    pub(crate) use spirula_spirv::{Decoration, Op, StorageClass};
}
