//! Views of a module for people: its control-flow graph and its statistics.

mod graph;
mod statistics;

pub use graph::control_flow_graph;
pub use statistics::{FunctionStatistics, LoopStatistics, statistics};

use crate::error::contain_panic;
use crate::optimize::failure;
use crate::{Binary, Error, Result};
use spirula_ir::Module;
use spirula_spirv::text::Names;

/// Imports a module without validating it, since a broken one is the one that people look at.
fn inspect<T>(
    module: &(impl Binary + ?Sized),
    view: impl FnOnce(Module, &Names) -> T,
) -> Result<T> {
    contain_panic(false, || {
        let words = module.to_words()?;
        let source = spirula_spirv::Module::parse(&words).map_err(Error::malformed)?;
        let module = Module::import(&source).map_err(|error| failure(error.into()))?;
        Ok(view(module, &Names::new(&source)))
    })
}
