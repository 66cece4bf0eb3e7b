//! Paths that version 0.1 exports. Each has a documented counterpart at the root of the crate, apart
//! from `counted` and `NO_MAGIC`, which are only wording.

pub use crate::{
    FunctionStatistics, LoopStatistics, control_flow_graph, disassemble_to_bytes, is_binary,
    printable, resolve_constants, statistics,
};
pub use spirula_opt::{Observer, Progress};
pub use spirula_spirv::binary::NO_MAGIC;
pub use spirula_spirv::text::counted;

use crate::{OptimizeOptions, Optimized, Result};

pub fn optimize_observed(
    words: &[u32],
    options: &OptimizeOptions,
    observer: &mut dyn Observer,
) -> Result<Optimized> {
    let run = || crate::optimize::run(words, options, observer);
    crate::error::contain_panic(options.validate_input, run)
}

pub fn states_version(text: &str) -> bool {
    crate::stated_version(text).is_some()
}
