//! What to run, and under which settings.

use super::{LEGALIZE, Pass, Tune};
use crate::{Result, TargetEnv, ValidateOptions, VerifyOptions};
use spirula_opt::Step;

/// The options of [`optimize`](crate::optimize). The default runs no pass.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OptimizeOptions {
    /// They run in order, and may repeat.
    pub passes: Vec<Pass>,
    /// The environment that the module is for.
    pub target_env: TargetEnv,
    /// Whether to validate the input and the result. On by default; an invalid module may give any
    /// result.
    pub validate_input: bool,
    /// Whether to validate after every pass, and name the one that broke the module.
    pub validate_after_all: bool,
    /// The options for all validation. Their environment is replaced by `target_env`.
    pub validator: ValidateOptions,
    /// Whether to compare input and result in the interpreter. A difference is an error that names
    /// the pass at fault, and a comparison that is inconclusive gives a warning.
    pub verify: bool,
    /// The inputs and the effort for that comparison. Its floats are strict also if `strict_floats`
    /// is set.
    pub verifier: VerifyOptions,
    /// Keep every float result bit for bit.
    pub strict_floats: bool,
    /// Treat all buffers and images as overlapping in any way, even those that are `Restrict`.
    pub overlapping_bindings: bool,
    /// Keep unused resources that have a binding.
    pub preserve_bindings: bool,
    /// Keep unused input and output variables.
    pub preserve_interface: bool,
    /// Keep unused specialization constants.
    pub preserve_spec_constants: bool,
    /// Keep the import of `GLSL.std.450` even if nothing uses it, as spirv-opt does.
    pub preserve_glsl_import: bool,
    /// The largest id bound of the input and the result.
    pub max_id_bound: u32,
    /// The kind of GPU that `-O` optimizes for. By default it does only what no kind loses by.
    pub tune: Option<Tune>,
    /// The register pressure that the recipes' loop transformations stay under.
    pub max_registers: u32,
    /// How many instructions peeling may add for one loop.
    pub loop_peeling_threshold: u32,
    /// How many instructions `-O` may add for the `Unroll` hint of one loop. Past that, the loop keeps
    /// its hint for the driver.
    pub loop_unroll_threshold: u32,
    /// Whether to fill [`Optimized::remarks`](crate::Optimized::remarks).
    pub explain: bool,
}

impl Default for OptimizeOptions {
    fn default() -> Self {
        let inner = spirula_opt::Options::default();
        OptimizeOptions {
            passes: Vec::new(),
            target_env: TargetEnv(inner.env),
            validate_input: true,
            validate_after_all: false,
            validator: ValidateOptions::default(),
            verify: false,
            verifier: VerifyOptions::default(),
            strict_floats: inner.strict_floats,
            overlapping_bindings: inner.overlapping_bindings,
            preserve_bindings: inner.preserve_bindings,
            preserve_interface: inner.preserve_interface,
            preserve_spec_constants: inner.preserve_spec_constants,
            preserve_glsl_import: inner.preserve_glsl_import,
            max_id_bound: inner.max_id_bound,
            tune: None,
            max_registers: inner.max_registers,
            loop_peeling_threshold: inner.loop_peeling_threshold,
            loop_unroll_threshold: inner.loop_unroll_threshold,
            explain: inner.explain,
        }
    }
}

impl OptimizeOptions {
    /// The default options with these passes, each written as its flag.
    pub fn with_passes(flags: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let passes = flags.into_iter().map(|flag| flag.as_ref().parse()).collect::<Result<_>>()?;
        Ok(OptimizeOptions { passes, ..Self::default() })
    }

    /// The default options with `-O`.
    pub fn performance() -> Self {
        OptimizeOptions { passes: vec![Pass::performance()], ..Self::default() }
    }

    /// The default options with `-Os`.
    pub fn size() -> Self {
        OptimizeOptions { passes: vec![Pass::size()], ..Self::default() }
    }

    pub(crate) fn for_passes(&self) -> spirula_opt::Options {
        let limits = self.validator.to_internal().limits;
        spirula_opt::Options {
            max_nesting: limits.control_flow_nesting_depth,
            max_local_variables: limits.local_variables,
            max_global_variables: limits.global_variables,
            env: self.target_env.0,
            strict_floats: self.strict_floats,
            overlapping_bindings: self.overlapping_bindings,
            preserve_bindings: self.preserve_bindings,
            preserve_interface: self.preserve_interface,
            preserve_spec_constants: self.preserve_spec_constants,
            preserve_glsl_import: self.preserve_glsl_import,
            max_id_bound: self.max_id_bound,
            tune: self.tune.map(Tune::to_internal),
            max_registers: self.max_registers,
            loop_peeling_threshold: self.loop_peeling_threshold,
            loop_unroll_threshold: self.loop_unroll_threshold,
            explain: self.explain,
            input_is_valid: self.validate_input,
        }
    }

    /// Legalization takes modules that break some rules, so it relaxes them.
    pub(crate) fn for_validator(&self) -> spirula_val::Options {
        let mut inner = self.validator.to_internal();
        inner.env = self.target_env.0;
        inner.limits.id_bound = inner.limits.id_bound.max(self.max_id_bound);
        inner.will_be_legalized = self.passes.iter().any(|pass| pass.0.pass().flag == LEGALIZE);
        inner.before_hlsl_legalization |= inner.will_be_legalized;
        inner
    }

    /// For the module after `steps`: once it is legalized, those rules hold again.
    pub(crate) fn for_result_of(&self, steps: &[Step]) -> spirula_val::Options {
        let mut inner = self.for_validator();
        if steps.iter().any(|step| step.pass().flag == LEGALIZE) {
            (inner.will_be_legalized, inner.before_hlsl_legalization) = (false, false);
        }
        inner
    }
}
