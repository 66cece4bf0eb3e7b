//! Puts the modules of a pipeline in the order in which they run.

use super::{PipelineError, Result};
use crate::{Error, ErrorKind};
use spirula_spirv::{ExecutionModel as M, Module, Op};
use std::borrow::Cow;

/// The graphics stages in their order, each with its name and the stages that may follow it.
const STAGES: [(M, &str, &[M]); 9] = [
    (M::Vertex, "vertex", &[M::TessellationControl, M::Geometry, M::Fragment]),
    (M::TessellationControl, "tessellation control", &[M::TessellationEvaluation]),
    (M::TessellationEvaluation, "tessellation evaluation", &[M::Geometry, M::Fragment]),
    (M::Geometry, "geometry", &[M::Fragment]),
    (M::TaskEXT, "task", &[M::MeshEXT]),
    (M::TaskNV, "NV task", &[M::MeshNV]),
    (M::MeshEXT, "mesh", &[M::Fragment]),
    (M::MeshNV, "NV mesh", &[M::Fragment]),
    (M::Fragment, "fragment", &[]),
];

pub(super) struct Link {
    /// Its index among the modules as they were given.
    pub module: usize,
    pub name: &'static str,
    /// Its row of [`STAGES`].
    rank: usize,
}

fn no_chain(module: Option<usize>, message: String) -> PipelineError {
    PipelineError { module, error: Error::new(ErrorKind::BadOption, message) }
}

pub(super) fn chain(modules: &[Cow<[u32]>]) -> Result<Vec<Link>> {
    let links = modules.iter().enumerate().map(|(index, words)| link(index, words));
    let mut links = links.collect::<Result<Vec<Link>>>()?;
    if links.is_empty() {
        return Err(no_chain(None, "a pipeline needs at least one stage".into()));
    }
    links.sort_by_key(|link| link.rank);
    for (first, next) in links.iter().zip(&links[1..]) {
        let message = match STAGES[first.rank].2.contains(&STAGES[next.rank].0) {
            true => continue,
            false if first.rank == next.rank => {
                format!("it is a second {} shader, and a pipeline has only one", next.name)
            }
            false => format!(
                "the stages are no chain: a {} shader cannot come right after a {} shader",
                next.name, first.name
            ),
        };
        return Err(no_chain(Some(next.module), message));
    }
    Ok(links)
}

fn link(index: usize, words: &[u32]) -> Result<Link> {
    let module = Module::parse(words).map_err(Error::malformed);
    let module = module.map_err(PipelineError::about(index))?;
    let entries = module.insts().filter(|inst| inst.op() == Op::EntryPoint);
    let message = match entries.map(|entry| M(entry.arg(0))).collect::<Vec<_>>()[..] {
        [model] => match STAGES.iter().position(|stage| stage.0 == model) {
            Some(rank) => return Ok(Link { module: index, name: STAGES[rank].1, rank }),
            None => {
                format!("its entry point is a {model}, which is no stage of a graphics pipeline")
            }
        },
        ref all => {
            format!("it has {} entry points, and a stage of a pipeline needs one", all.len())
        }
    };
    Err(no_chain(Some(index), message))
}
