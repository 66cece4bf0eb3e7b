//! The test-case reducer. Internal to spirula: no stable interface.
//!
//! Edits are made on a `draft`, a plain list of instructions, and not on the IR. A draft is written
//! back word for word, so a candidate differs from its parent only where it was edited, and a module
//! that breaks the rules can be reduced too. The IR comes in only when an optimizer pass is the edit.
//!
//! A `survey` indexes a draft. Each of the `reductions` lists the edits that it could make there, and
//! applies any subset of them through an `editor`. `repair` then mends what the edits broke and removes
//! what they left unused. The `search` chooses the subsets; its caller runs the test.

mod draft;
mod editor;
mod flow;
mod options;
mod reductions;
mod repair;
mod search;
mod size;
mod survey;

pub use options::{Error, Options};
pub use reductions::{apply_reduction, reduction_names};
pub use search::{Search, Stop};

/// What every reduction imports.
mod prelude {
    pub(crate) use crate::draft::{Arg, Inst};
    pub(crate) use crate::editor::Editor;
    pub(crate) use crate::flow::{Block, Flow};
    pub(crate) use crate::survey::Survey;
    pub(crate) use rustc_hash::{FxHashMap, FxHashSet};
    pub(crate) use spirula_spirv::{Id, Op, Views, view};
}
