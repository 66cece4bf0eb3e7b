//! The stages of a graphics pipeline, optimized together.

mod order;
mod verify;

pub use spirula_opt::Handover;

use crate::error::contain_panic;
use crate::optimize::{self, LEGALIZE, failure, net, warning};
use crate::{Binary, Error, ErrorKind, OptimizeOptions, Optimized, Pass};
use spirula_spirv::Module;
use std::fmt;

/// The recipes that can run again on what is left of a stage.
const RECIPES: [&str; 2] = ["-O", "-Os"];

/// Passes whose result any later change would spoil.
const FINISHING: [&str; 3] = ["--compact-ids", "--canonicalize-ids", "--trim-capabilities"];

/// Passes that change one side of an interface, which then need not match the other.
const ONE_SIDED: [&str; 4] = [
    "--eliminate-dead-input-components-all-stages",
    "--eliminate-dead-output-components",
    "--remove-unused-outputs",
    "--split-interface-variables",
];

/// One stage of the result of [`optimize_pipeline`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PipelineStage {
    /// Such as `vertex` or `tessellation control`.
    pub name: &'static str,
    /// The module, with its warnings and remarks.
    pub optimized: Optimized,
    /// What became of its outputs; `None` for the last stage and for a task shader.
    pub handover: Option<Handover>,
}

/// Why [`optimize_pipeline`] failed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PipelineError {
    /// The index of the module that it is about, if it is about one.
    pub module: Option<usize>,
    /// What went wrong.
    pub error: Error,
}

impl PipelineError {
    fn about(module: usize) -> impl Fn(Error) -> PipelineError {
        move |error| PipelineError { module: Some(module), error }
    }
}

impl fmt::Display for PipelineError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.module.iter().try_for_each(|index| write!(f, "module {index}: "))?;
        self.error.fmt(f)
    }
}

impl std::error::Error for PipelineError {}

impl From<PipelineError> for Error {
    fn from(failure: PipelineError) -> Error {
        failure.error
    }
}

type Result<T> = std::result::Result<T, PipelineError>;

/// Optimizes neighbouring stages of one graphics pipeline together. Outputs that the next stage does
/// not read go, with the work behind them, and constant and duplicate outputs move across.
///
/// The modules have one entry point each, and may come in any order; the results come in the same.
/// They fit each other, and no longer any other stage. Built-ins, transform feedback and the outputs
/// of the last stage stay. With [`OptimizeOptions::verify`], the chain is also compared as a whole.
///
/// ```
/// # fn build(vertex: &[u8], fragment: &[u8]) -> Result<(), spirula::PipelineError> {
/// let options = spirula::OptimizeOptions::performance();
/// let stages = spirula::optimize_pipeline(&[vertex, fragment], &options)?;
/// let vertex = spirula::to_bytes(&stages[0].optimized.words);
/// # Ok(())
/// # }
/// ```
pub fn optimize_pipeline<B: Binary>(
    modules: &[B],
    options: &OptimizeOptions,
) -> Result<Vec<PipelineStage>> {
    let result = contain_panic(options.validate_input, || Ok(run(modules, options)));
    result.map_err(|error| PipelineError { module: None, error })?
}

fn run<B: Binary>(modules: &[B], options: &OptimizeOptions) -> Result<Vec<PipelineStage>> {
    if let Some(flag) = options.passes.iter().map(Pass::flag).find(|it| ONE_SIDED.contains(it)) {
        let message = format!(
            "{flag} does not go with a pipeline: it changes a stage without regard to its neighbours"
        );
        let error = Error::new(ErrorKind::BadOption, message);
        return Err(PipelineError { module: None, error });
    }
    let mut inputs = Vec::new();
    for (index, module) in modules.iter().enumerate() {
        inputs.push(module.to_words().map_err(PipelineError::about(index))?);
    }
    let chain = order::chain(&inputs)?;
    let (first, last) = options.passes.split_at(place_of_joining(&options.passes));
    let with = |passes: &[Pass]| OptimizeOptions { passes: passes.to_vec(), ..options.clone() };
    let mut stages = Vec::new();
    for link in &chain {
        let optimized = optimize::run(&inputs[link.module], &with(first), &mut ());
        let optimized = optimized.map_err(PipelineError::about(link.module))?;
        stages.push(PipelineStage { name: link.name, optimized, handover: None });
    }
    let recipe = first.iter().rfind(|pass| RECIPES.contains(&pass.flag()));
    join(&mut stages, recipe, &with(&[]))
        .map_err(|(position, error)| PipelineError::about(chain[position].module)(error))?;
    for (stage, link) in stages.iter_mut().zip(&chain).filter(|_| !last.is_empty()) {
        let later = optimize::run(&stage.optimized.words, &with(last), &mut ());
        let later = later.map_err(PipelineError::about(link.module))?;
        let so_far = &mut stage.optimized;
        so_far.words = later.words;
        so_far.warnings.extend(later.warnings);
        so_far.remarks = optimize::each_once(so_far.remarks.drain(..).chain(later.remarks));
        so_far.live_inputs = later.live_inputs.or(so_far.live_inputs.take());
    }
    let mut numbered: Vec<_> = chain.iter().map(|link| link.module).zip(stages).collect();
    numbered.sort_by_key(|(module, _)| *module);
    Ok(numbered.into_iter().map(|(_, stage)| stage).collect())
}

/// How many passes run before the stages are joined. Joining runs the last recipe again, which
/// could undo a pass that follows it.
fn place_of_joining(passes: &[Pass]) -> usize {
    let last = |is_chosen: fn(&str) -> bool| passes.iter().rposition(|pass| is_chosen(pass.flag()));
    let last = match last(|flag| RECIPES.contains(&flag)) {
        Some(_) => last(|flag| RECIPES.contains(&flag) || flag == LEGALIZE),
        None => last(|flag| !FINISHING.contains(&flag)),
    };
    last.map_or(0, |position| position + 1)
}

/// An error comes with the position of its stage.
fn join(
    stages: &mut [PipelineStage],
    recipe: Option<&Pass>,
    options: &OptimizeOptions,
) -> std::result::Result<(), (usize, Error)> {
    let mut modules = Vec::new();
    for (position, stage) in stages.iter().enumerate() {
        let module = Module::parse(&stage.optimized.words);
        modules.push(module.map_err(|error| (position, Error::malformed(error)))?);
    }
    let joined = spirula_opt::join_stages(&modules, recipe.map(|it| &it.0), &options.for_passes());
    let mut joined = joined.map_err(|(position, error)| (position, failure(error)))?;
    let pairs: Vec<[&[u32]; 2]> =
        modules.iter().zip(&joined).map(|(before, after)| [before.words(), &after.words]).collect();
    let changed = || pairs.iter().enumerate().filter(|(_, [before, after])| before != after);
    for (position, [_, after]) in changed().filter(|_| options.validate_input) {
        let cause = net::our_fault("joining the stages");
        net::validate_words(after, &options.for_validator())
            .map_err(|faults| (position, faults.caused(ErrorKind::Internal, cause)))?;
    }
    if options.verify && changed().next().is_some() {
        for (stage, doubt) in verify::compare(&pairs, options)?.into_iter().enumerate() {
            joined[stage].warnings.extend(doubt);
        }
    }
    for (stage, joined) in stages.iter_mut().zip(joined) {
        (stage.optimized.words, stage.handover) = (joined.words, joined.handover);
        stage.optimized.warnings.extend(joined.warnings.into_iter().map(warning));
    }
    Ok(())
}
