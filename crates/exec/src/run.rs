//! One run of one module, with its outputs by name.

use crate::compile::{Source, compile, entry_name, entry_points, spec_constants};
use crate::error::{Result, Stop};
use crate::inputs::Inputs;
use crate::machine::{Settings, execute};
use crate::names::Names;
use crate::outcome::{Outcome, Place};
use crate::program::Field;
use crate::{Binding, Error, Number, RunOptions};
use spirula_spirv::Module;

/// One scalar that a shader wrote.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Output {
    /// As the source would spell it, such as `lights[2].color[0]`.
    pub name: String,
    /// The invocation, for an event or a stage output of its own.
    pub invocation: Option<usize>,
    /// `None` if it is undefined.
    pub value: Option<Number>,
}

/// What a run left behind.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Run {
    /// The stage outputs and events of each invocation, then what was written to buffers and images.
    pub outputs: Vec<Output>,
    /// The final bytes of the buffers that the options gave, in their order. Undefined bytes are 0.
    pub buffers: Vec<Vec<u8>>,
    /// The lines of DebugPrintf and of OpenCL's `printf`.
    pub printed: Vec<String>,
    /// The operands that must be uniform and were not, each with its instruction: descriptor
    /// indices without `NonUniform`, indices into the push constants and values decorated `Uniform`.
    pub warnings: Vec<String>,
    /// Instructions over all invocations, without labels, merges and debug instructions.
    pub executed: u64,
}

/// Runs an entry point once.
pub fn run(words: &[u32], options: &RunOptions) -> Result<Run, Error> {
    let module = Module::parse(words)?;
    run_module(&module, options).map_err(|stop| stop.describe(&module))
}

fn run_module(module: &Module, options: &RunOptions) -> Result<Run> {
    let entries = entry_points(module, options.entry.as_deref())?;
    let [entry] = entries[..] else {
        let names: Vec<_> = entries.iter().map(|&entry| entry_name(entry)).collect();
        return Err(Stop::bad_option(format_args!("choose one of the entry points {names:?}")));
    };
    let declared = spec_constants(module);
    if let Some((id, _)) = options.spec_constants.iter().find(|(id, _)| !declared.contains_key(id))
    {
        return Err(Stop::bad_option(format_args!("no specialization constant has the id {id}")));
    }
    let (spec_constants, limits) = (&options.spec_constants[..], options.limits);
    let program = compile(Source { module, entry, spec_constants, limits, jitter: false })?;
    let names = Names::new(module);
    let inputs = Inputs::given(&program, |id| names.of(id), options, options.seed)?;
    let dispatch = inputs.dispatch(&program, options.groups)?;
    let mut settings = Settings { dispatch, print: true, ..Settings::new(options.seed, limits) };
    let outcome = execute(&program, &inputs, &mut settings)?;
    let output = |place| {
        let (name, value) = (names.place(&outcome, place), outcome.number(place));
        Output { name, invocation: place.invocation(), value }
    };
    let shown = |&place: &Place| match place {
        Place::Discarded { invocation } => outcome.invocations[invocation].discarded,
        Place::Event { invocation, number, field: Field::Happened, .. } => {
            let event = &outcome.invocations[invocation].events[number];
            event.operands.is_empty() && event.outputs.is_empty()
        }
        // Arrays of vertices and primitives are seldom filled.
        Place::Shared { .. } => outcome.value(place).is_some(),
        Place::EventCount { .. } => false,
        _ => true,
    };
    let outputs = outcome.places().into_iter().filter(shown).map(output).collect();
    let buffers =
        options.buffers.iter().map(|(binding, bytes)| contents(&outcome, *binding, bytes.len()));
    let buffers = buffers.collect::<Result<_>>()?;
    let warnings = outcome.hazards.divergences().map(|hazard| hazard.stop().describe(module));
    let warnings = warnings.map(|error| error.message).collect();
    Ok(Run { outputs, buffers, warnings, printed: outcome.printed, executed: outcome.executed })
}

/// The first bytes of a buffer; of the storage buffer, if a uniform buffer has the same binding.
fn contents(outcome: &Outcome, binding: Binding, length: usize) -> Result<Vec<u8>> {
    let buffers =
        outcome.program.resources.iter().filter(|resource| resource.is_buffer_at(binding));
    let resource = buffers.max_by_key(|resource| resource.class).ok_or_else(Stop::malformed)?;
    let start = outcome.inputs.address_of(resource)?;
    let word =
        |at: usize| (outcome.memory.peek(start + at as u64, 4).unwrap_or(0) as u32).to_le_bytes();
    Ok((0..length).step_by(4).flat_map(word).take(length).collect())
}
