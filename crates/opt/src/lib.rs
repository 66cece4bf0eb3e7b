//! Optimization passes and recipes. Internal to spirula: no stable interface.
//!
//! There are three layers, and each imports only those below it.
//!
//! | Folder | Holds |
//! |---|---|
//! | `driver` | the table of passes, the recipes, and what happens between passes |
//! | `passes` | one folder for each subject; none imports another |
//! | `tools` | what a pass is told, and the editing tools that passes share |

mod driver;
mod passes;
mod tools;

pub use driver::pipeline::{Handover, JoinedStage, join_stages};
pub use driver::recipes::Template;
pub use driver::table::{Argument, FunctionPass, ModulePass, Pass, Run, Step, passes};
pub use driver::{Driver, Error, Observer, Outcome, Progress, finish, optimize};
pub use passes::{loops, memory, simplify};
pub use tools::budget::Budget;
pub use tools::context::{Context, Goal, Refusal, Remark};
pub use tools::live_inputs::LiveInputs;
pub use tools::options::{Options, Tune};

/// What every pass imports.
mod prelude {
    pub(crate) use crate::{Context, Refusal};
    pub(crate) use rustc_hash::{FxHashMap, FxHashSet};
    pub(crate) use smallvec::SmallVec;
    pub(crate) use spirula_analysis::Analyses;
    pub(crate) use spirula_graph::{EntitySet, SideMap};
    pub(crate) use spirula_ir::*;
    pub(crate) use spirula_spirv::{Decoration, Op, StorageClass};
    pub(crate) use std::sync::Arc;
}
