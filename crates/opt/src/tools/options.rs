//! The settings of a run.

use spirula_analysis::Legality;
use spirula_ir::Globals;
use spirula_spirv::TargetEnv;

/// A kind of GPU. Without one, `-O` does only what neither kind loses by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tune {
    Desktop,
    Mobile,
}

/// Settings that hold for all passes of a run.
#[derive(Clone, Debug)]
pub struct Options {
    pub env: TargetEnv,
    pub strict_floats: bool,
    pub overlapping_bindings: bool,
    pub preserve_bindings: bool,
    pub preserve_interface: bool,
    pub preserve_spec_constants: bool,
    pub preserve_glsl_import: bool,
    pub max_id_bound: u32,
    /// The validator's limits on the depth of control flow, and on the variables of a function and of
    /// the module.
    pub max_nesting: u32,
    pub max_local_variables: u32,
    pub max_global_variables: u32,
    pub tune: Option<Tune>,
    /// The register pressure that the loop passes of the recipes stay under.
    pub max_registers: u32,
    /// How many instructions peeling may add for one loop.
    pub loop_peeling_threshold: u32,
    /// How many instructions `-O` may add for the `Unroll` hint of one loop.
    pub loop_unroll_threshold: u32,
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
            preserve_glsl_import: false,
            max_id_bound: spirula_spirv::DEFAULT_MAX_ID_BOUND,
            max_nesting: 1023,
            max_local_variables: 524_287,
            max_global_variables: 65_535,
            tune: None,
            max_registers: 128,
            loop_peeling_threshold: 1000,
            loop_unroll_threshold: 1000,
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
