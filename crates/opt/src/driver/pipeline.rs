//! Optimizes the stages of one graphics pipeline together.
//!
//! Constants and duplicates travel from the first stage to the last, and what is unread from the
//! last to the first, so one sweep each way serves a chain of any length.

use super::{Driver, Error, finish};
use crate::passes::interface::across::{self, Values};
use crate::passes::interface::dead_outputs::hands_on_vertices;
use crate::{Options, Pass, Step};
use spirula_analysis::interface::Interface;
use spirula_ir::Module;
use spirula_spirv::{Capability, ExecutionModel};

/// A round frees the outputs that were only read back for those of the round before. Real shaders
/// need two.
const MAX_ROUNDS: usize = 8;

/// What became of the outputs of one stage. All are numbers of locations, and an array whose length
/// is a specialization constant counts as one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Handover {
    /// Those that it declared.
    pub locations_before: usize,
    /// Those that it still declares.
    pub locations_after: usize,
    /// Those for which the next stage got a constant, for all components or for some.
    pub constants: usize,
    /// Those for which the next stage reads an equal one.
    pub duplicates: usize,
}

pub struct JoinedStage {
    /// The input itself if nothing changed.
    pub words: Vec<u32>,
    /// `None` unless it hands vertices to another stage of the chain.
    pub handover: Option<Handover>,
    pub warnings: Vec<String>,
}

struct Stage<'a> {
    driver: Driver<'a>,
    handover: Option<Handover>,
    warnings: Vec<String>,
}

/// `inputs` are neighbours in the order in which they run, with one entry point each. `recipe` has
/// run on them, and runs again on those that change; without one, dead code is removed. An error
/// comes with the position of its stage.
pub fn join_stages(
    inputs: &[spirula_spirv::Module],
    recipe: Option<&Step>,
    options: &Options,
) -> Result<Vec<JoinedStage>, (usize, Error)> {
    let dead_code = Pass::find("--eliminate-dead-code-aggressive").map(|it| Step::new(it, None));
    let dead_code = dead_code.and_then(Result::ok).expect("the pass is in the table");
    let cleanup = recipe.unwrap_or(&dead_code);
    let (mut observers, mut stages) = (vec![(); inputs.len()], Vec::new());
    for (at, (input, observer)) in inputs.iter().zip(&mut observers).enumerate() {
        let module = Module::import(input).map_err(|error| (at, error.into()))?;
        let options = for_cleanup(&module, options);
        let mut driver = Driver::new(module, options, observer);
        if recipe.is_none() {
            driver.run(cleanup).map_err(|error| (at, error))?;
        }
        stages.push(Stage { driver, handover: None, warnings: Vec::new() });
    }
    let hands_on = |&at: &usize| {
        stages[at - 1]
            .driver
            .module
            .globals
            .entry_points
            .iter()
            .all(|it| hands_on_vertices(it.model))
    };
    let readers: Vec<usize> = (1..stages.len()).filter(hands_on).collect();
    for &at in &readers {
        let (earlier, later) = stages.split_at_mut(at);
        let result = later[0].take_from(&mut earlier[at - 1], cleanup);
        result.map_err(|error| (at, error))?;
    }
    for &at in readers.iter().rev() {
        let (earlier, later) = stages.split_at_mut(at);
        earlier[at - 1].write_only_for(&later[0], cleanup).map_err(|error| (at - 1, error))?;
    }
    let write = |(at, (mut stage, input)): (usize, (Stage, &spirula_spirv::Module))| {
        let words = match stage.driver.changes > 0 {
            true => finish(&mut stage.driver.module, &stage.driver.context),
            false => Ok(input.words().to_vec()),
        };
        let Stage { handover, warnings, .. } = stage;
        Ok(JoinedStage { words: words.map_err(|error| (at, error))?, handover, warnings })
    };
    stages.into_iter().zip(inputs).enumerate().map(write).collect()
}

/// A depth pass and a colour pass share a vertex shader and need the same positions from it. So
/// before the rasterizer, no float may depend on which outputs go.
fn for_cleanup(module: &Module, options: &Options) -> Options {
    let is_fragment =
        module.globals.entry_points.iter().all(|it| it.model == ExecutionModel::Fragment);
    Options {
        strict_floats: options.strict_floats || !is_fragment,
        explain: false,
        ..options.clone()
    }
}

impl Stage<'_> {
    fn take_from(&mut self, writer: &mut Stage, cleanup: &Step) -> Result<(), Error> {
        let written = &writer.driver.module;
        let declared = Interface::outputs(written).declared();
        let read = Interface::inputs(&self.driver.module).used(&self.driver.module);
        if let Some(location) = read.first_location_beyond(&declared)
            && !written.globals.has_capability(Capability::GeometryShaderPassthroughNV)
        {
            self.warnings
                .push(format!("it reads location {location}, which the stage before lacks"));
        }
        let values = Values::of(written, &writer.driver.context.options.legality(&written.globals));
        let mut handover =
            Handover { locations_before: declared.location_count(), ..Handover::default() };
        let before = self.driver.changes;
        self.driver.on_module("constant inputs", |module, context| {
            let taken = across::take_constants(module, &context.legality, &values);
            handover.constants = taken.location_count();
            Ok(())
        })?;
        self.driver.on_module("duplicate inputs", |module, context| {
            let merged = across::merge_duplicates(module, &context.legality, &values);
            handover.duplicates = merged.location_count();
            Ok(())
        })?;
        writer.handover = Some(handover);
        if self.driver.changes != before {
            self.driver.run(cleanup)?;
        }
        Ok(())
    }

    fn write_only_for(&mut self, reader: &Stage, cleanup: &Step) -> Result<(), Error> {
        let inputs = Interface::inputs(&reader.driver.module);
        let (read, declared) = (inputs.used(&reader.driver.module), inputs.declared());
        for _ in 0..MAX_ROUNDS {
            let before = self.driver.changes;
            self.driver.on_module("unread outputs", |module, context| {
                across::stop_writing(module, &context.legality, &read);
                across::remove_unread_outputs(module, context, &declared);
                Ok(())
            })?;
            if self.driver.changes == before {
                break;
            }
            self.driver.run(cleanup)?;
        }
        if let Some(handover) = &mut self.handover {
            handover.locations_after =
                Interface::outputs(&self.driver.module).declared().location_count();
        }
        Ok(())
    }
}
