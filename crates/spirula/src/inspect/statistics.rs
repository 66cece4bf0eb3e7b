//! Sizes, trip counts and register pressure.

use crate::{Binary, Result};
use spirula_analysis::{Analyses, Costs, Evolution, Loop, Pressure};
use spirula_ir::{Function, Globals};
use spirula_opt::{Context, Options, loops, memory};

/// The figures of one function.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FunctionStatistics {
    /// Its name, or else its id.
    pub name: String,
    /// Without labels, merges and debug information.
    pub instructions: usize,
    /// Unreachable ones too.
    pub blocks: usize,
    /// The most 32-bit registers that are live at once.
    pub registers: u32,
    /// The same without what a GPU keeps once for a whole subgroup: booleans, uniform integers and
    /// uniform loads. `-O` goes by this.
    pub gpu_registers: u32,
    /// Outer before inner.
    pub loops: Vec<LoopStatistics>,
}

/// The figures of one loop, with those inside it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoopStatistics {
    /// The id of its header.
    pub header: u32,
    /// 1 for an outermost loop.
    pub depth: u32,
    /// The file and the line.
    pub source: Option<(String, u32)>,
    /// Counted as for a function.
    pub instructions: u32,
    /// Its peak pressure, with the values that only pass through it.
    pub registers: u32,
    /// How often its body runs, if that is always the same.
    pub trips: Option<u64>,
    /// How often its body runs at most.
    pub most_trips: Option<u64>,
}

/// The figures of each function that has a body. The module need not be valid. Registers are an
/// estimate, which may change between releases.
///
/// ```
/// # let spv = include_bytes!("../../../../examples/lights.spv");
/// let functions = spirula::statistics(spv)?;
/// assert!(functions.iter().any(|function| !function.loops.is_empty()));
/// # Ok::<(), spirula::Error>(())
/// ```
pub fn statistics(module: &(impl Binary + ?Sized)) -> Result<Vec<FunctionStatistics>> {
    super::inspect(module, |mut module, _| {
        let mut context = Context::new(&module, Options::default());
        let bodies = module.functions.iter_mut().filter(|f| f.has_body());
        bodies.map(|f| of_function(f, &mut module.globals, &mut context)).collect()
    })
}

fn of_function(f: &mut Function, g: &mut Globals, context: &mut Context) -> FunctionStatistics {
    let (instructions, blocks) = (f.size(), f.blocks().count());
    f.prune_unreachable(g);
    let nest = f.loops();
    let sizes = nest.sizes(f);
    // A front end keeps counters in variables, which any driver turns into values.
    memory::promote(f, g, context);
    let pressure = Pressure::new(f, g);
    let ev = Evolution::new(f, g, &context.legality, &nest);
    let of_loop = |id: Loop| {
        let (header, trips) = (nest.header(id), ev.trips(id));
        // The body of a loop that tests last runs once more than its back edge.
        let last = u64::from(trips.as_ref().is_some_and(|it| Some(it.test) == nest.latch(id)));
        LoopStatistics {
            header: f.block_input_id(header).unwrap_or(0),
            depth: nest.depth(id),
            source: loops::source_line(f, g, header),
            instructions: sizes[id],
            registers: pressure.of_loop(nest.blocks(id)).peak,
            trips: trips.as_ref().and_then(|trips| trips.constant()?.checked_add(last)),
            most_trips: trips.and_then(|trips| trips.most?.checked_add(last)),
        }
    };
    FunctionStatistics {
        name: loops::function_name(f, g),
        instructions,
        blocks,
        registers: pressure.peak(),
        gpu_registers: Costs::new(f, g, &context.legality).pressure(f, g).peak(),
        loops: nest.loops().map(of_loop).collect(),
    }
}
