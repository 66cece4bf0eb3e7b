//! What a pass is told, and what it may tell the user.

use crate::{Budget, Refusal};
use spirula_analysis::Legality;
use spirula_ir::{Globals, Module};
use spirula_spirv::{TargetEnv, Version};

/// Settings that hold for all passes of a run.
#[derive(Clone, Debug)]
pub struct Options {
    pub env: TargetEnv,
    pub strict_floats: bool,
    pub overlapping_bindings: bool,
    pub preserve_bindings: bool,
    pub preserve_interface: bool,
    pub preserve_spec_constants: bool,
    pub max_id_bound: u32,
    /// The validator's limits on the depth of control flow, and on the variables of a function.
    pub max_nesting: u32,
    pub max_local_variables: u32,
    /// The register pressure that the loop passes of the recipes stay under.
    pub max_registers: u32,
    /// How many instructions peeling may add for one loop.
    pub loop_peeling_threshold: u32,
    /// Whether to collect [`Remark`]s.
    pub explain: bool,
    /// If not, the invariants of the IR, on which every pass relies, are checked after import.
    pub input_is_valid: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            env: TargetEnv::DEFAULT,
            strict_floats: false,
            overlapping_bindings: false,
            preserve_bindings: false,
            preserve_interface: false,
            preserve_spec_constants: false,
            max_id_bound: spirula_spirv::DEFAULT_MAX_ID_BOUND,
            max_nesting: 1023,
            max_local_variables: 524_287,
            max_registers: 128,
            loop_peeling_threshold: 1000,
            explain: false,
            input_is_valid: true,
        }
    }
}

impl Options {
    /// What these options allow in a module, with nothing known about its calls.
    pub fn legality(&self, globals: &Globals) -> Legality {
        let legality = Legality::new(globals, self.strict_floats);
        if self.overlapping_bindings {
            legality.with_overlapping_bindings(globals)
        } else {
            legality
        }
    }
}

/// What the running recipe is after. A pass on its own has [`Goal::Speed`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    Speed,
    /// Nothing may grow the module.
    Size,
    /// The module may be illegal HLSL output; make it valid first.
    Legalize,
}

/// What was done to a loop, or what stood in the way.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    /// The transformation, such as `fusion`.
    pub pass: &'static str,
    /// The function's name, or its id.
    pub function: String,
    /// The id of the loop's header in the input.
    pub header: Option<u32>,
    /// The source file and line.
    pub source: Option<(String, u32)>,
    pub applied: bool,
    pub message: String,
}

#[derive(Clone, Debug)]
pub struct Context {
    pub options: Options,
    pub goal: Goal,
    pub budget: Budget,
    /// Current during a function pass. A module pass gets one for the module as it found it.
    pub legality: Legality,
    /// The value given with the running flag, already checked by its [`crate::Argument`].
    pub argument: Option<String>,
    pub remarks: Vec<Remark>,
    pub warnings: Vec<String>,
}

impl Context {
    pub fn new(module: &Module, options: Options) -> Context {
        let legality = options.legality(&module.globals);
        Context {
            budget: Budget::new(module, &options),
            options,
            goal: Goal::Speed,
            legality,
            argument: None,
            remarks: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// The running flag's value as a number.
    pub fn number(&self) -> Option<u32> {
        self.argument.as_ref()?.parse().ok()
    }

    /// Raises the module's version to what `feature` needs, if the target environment has that.
    pub fn require_version(
        &self,
        g: &mut Globals,
        version: Version,
        feature: &str,
    ) -> Result<(), Refusal> {
        let env = self.options.env;
        if g.version < version && env.version < version {
            return Err(Refusal(format!(
                "{feature} needs SPIR-V {version}, which {} lacks",
                env.name
            )));
        }
        g.version = g.version.max(version);
        Ok(())
    }

    /// Adds a warning, unless it was given already.
    pub fn warn(&mut self, message: String) {
        if !self.warnings.contains(&message) {
            self.warnings.push(message);
        }
    }
}
