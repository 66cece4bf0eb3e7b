//! One run of one module, with its outputs by name.

use crate::compile::{MAX_KERNEL_INVOCATIONS, Source, compile, entry_points, spec_constants};
use crate::error::{Result, Stop};
use crate::events::Field;
use crate::inputs::{Dispatch, Inputs};
use crate::machine::{Settings, execute};
use crate::names::Names;
use crate::outcome::{Outcome, Place};
use crate::program::{Port, PortKey, Program};
use crate::{Binding, Error, Number, RunOptions};
use spirula_spirv::Module;
use spirula_spirv::text::counted;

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
        let names: Vec<_> = entries.iter().map(|entry| entry.string_arg(2)).collect();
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
    let inputs = given_inputs(&program, &names, options)?;
    let mut settings = Settings { print: true, ..Settings::new(options.seed, limits) };
    match options.groups {
        Some(_) if !program.stage.has_workgroups() => {
            return Err(Stop::bad_option(
                "only a compute, task or mesh shader or a kernel has workgroups",
            ));
        }
        Some(end) if end.contains(&0) => {
            return Err(Stop::bad_option("there are no workgroups to run"));
        }
        Some(end) => settings.dispatch = Dispatch { first: [0; 3], end },
        None => {}
    }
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

fn given_inputs<'a>(
    program: &'a Program,
    names: &Names,
    options: &'a RunOptions,
) -> Result<Inputs<'a>> {
    let mut inputs = Inputs::new(program, options.seed)?;
    if let Some(size) = options.workgroup_size {
        let invocations = size.iter().fold(1u64, |all, &side| all.saturating_mul(side.into()));
        if program.workgroup_size.is_some() {
            return Err(Stop::bad_option(
                "only a kernel that does not fix its workgroup size takes one",
            ));
        } else if !(1..=MAX_KERNEL_INVOCATIONS).contains(&invocations) {
            return Err(Stop::bad_option(format_args!(
                "a workgroup has 1 to {MAX_KERNEL_INVOCATIONS} invocations"
            )));
        }
        inputs.kernel_size = size;
    }
    for (binding, bytes) in &options.buffers {
        inputs.give_buffer(*binding, bytes)?;
    }
    for &(first, second) in &options.aliases {
        inputs.alias(first, second)?;
    }
    for (name, values) in &options.inputs {
        let matches = |port: &&Port| {
            names.of(port.variable.id) == Some(name)
                || matches!(port.key, PortKey::Location { location, .. } if name.parse() == Ok(location))
        };
        let unknown = || Stop::bad_option(format_args!("the entry point reads no input {name:?}"));
        let variable = program.inputs.iter().find(matches).ok_or_else(unknown)?.variable;
        let each = program.types[variable.ty].slots as usize;
        if values.is_empty() || values.len() % each != 0 {
            return Err(Stop::bad_option(format_args!(
                "the input {name:?} takes {} per invocation",
                counted(each, "value")
            )));
        }
        for port in program.inputs.iter().filter(|port| port.variable.id == variable.id) {
            let (ty, signed) = (program.types[port.ty].scalar, program.types.is_signed(port.ty));
            let mut own = values.iter().skip((port.slot - variable.slot) as usize).step_by(each);
            if let Some(value) = own.find(|value| !value.fits(ty, signed)) {
                return Err(Stop::bad_option(format_args!(
                    "{value} does not fit the type of the input {name:?}"
                )));
            }
        }
        inputs.given_ports.insert(variable.id, values);
    }
    Ok(inputs)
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
