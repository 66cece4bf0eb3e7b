//! What a caller can choose.

use crate::{Binding, Number, Overrides};

/// The seeds that are compared by default. Asking for more raises the effort in proportion, and
/// asking for fewer shortens the search.
pub const USUAL_SEEDS: u32 = 8;

/// What ends a runaway shader.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RunLimits {
    /// For one run. A step is about one instruction of one subgroup.
    pub steps: u64,
    /// For the registers, and again for the buffers and images that a run touches.
    pub memory_bytes: u64,
}

impl Default for RunLimits {
    fn default() -> RunLimits {
        RunLimits { steps: 30_000_000, memory_bytes: 1 << 30 }
    }
}

/// The options of `run`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RunOptions {
    /// The entry point's name; needed if there are several.
    pub entry: Option<String>,
    /// Makes up every input that is not given below.
    pub seed: u64,
    /// The workgroups to dispatch. By default, one that the seed picks.
    pub groups: Option<[u32; 3]>,
    /// The size of a workgroup, for a kernel that does not fix it. By default, the seed picks it.
    pub workgroup_size: Option<[u32; 3]>,
    /// Values by `SpecId`.
    pub spec_constants: Vec<(u32, Number)>,
    /// The bytes of buffers.
    pub buffers: Vec<(Binding, Vec<u8>)>,
    /// The scalars of stage inputs, by variable name or location: those of the first invocation,
    /// then of the second, repeated as needed.
    pub inputs: Vec<(String, Vec<Number>)>,
    /// Pairs of bindings that are one buffer, as in a dispatch in place.
    pub aliases: Vec<(Binding, Binding)>,
    /// What ends a runaway shader.
    pub limits: RunLimits,
}

/// The options of `verify`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct VerifyOptions {
    /// The entry point's name; by default, all of them.
    pub entry: Option<String>,
    /// The first seed to try; the others follow it.
    pub first_seed: u64,
    /// How many seeds to compare on. Dropped ones are replaced. If more than one is asked for, a
    /// search for inputs that reach and show more of the first module follows.
    pub seeds: u32,
    /// About how many steps the comparison may take; that of a full subgroup counts for several. The
    /// default takes about two seconds. It grows in proportion with more than eight seeds, and does
    /// not bound a single seed, or a run under a limit of steps that is above the default.
    pub effort: u64,
    /// Search only for unreached blocks, and for no longer than the seeds took. This is for callers
    /// that compare thousands of small modules.
    pub quick: bool,
    /// Compare floats bit for bit, and accept no rounding as an explanation.
    pub strict_floats: bool,
    /// Start the storage buffers that are not read-only as zeros, as most test harnesses do.
    pub clear_outputs: bool,
    /// Compare only what the modules write. Otherwise it is also a difference if the second uses a
    /// descriptor that the first does not, or has an operand that must be uniform and is not.
    pub values_only: bool,
    /// Pairs of bindings that are one buffer, as in a dispatch in place.
    pub aliases: Vec<(Binding, Binding)>,
    /// The workgroups to dispatch. By default, one that the seed or the search picks.
    pub groups: Option<[u32; 3]>,
    /// The size of a workgroup, for a kernel that does not fix it. By default, the seed picks it.
    pub workgroup_size: Option<[u32; 3]>,
    /// The bytes of buffers.
    pub buffers: Vec<(Binding, Vec<u8>)>,
    /// The scalars of stage inputs, as in [`RunOptions::inputs`].
    pub inputs: Vec<(String, Vec<Number>)>,
    /// Those of a difference, to see it again. Places that a module lacks are skipped.
    pub overrides: Overrides,
    /// Values by `SpecId`, for whichever module has that constant. The other constants that both
    /// modules have vary with the seed, and the rest keep their defaults.
    pub spec_constants: Vec<(u32, Number)>,
    /// What ends a runaway shader.
    pub limits: RunLimits,
}

/// As text, in which a NaN equals itself. That lets the options of the optimizer hold these.
impl PartialEq for VerifyOptions {
    fn eq(&self, other: &VerifyOptions) -> bool {
        format!("{self:?}") == format!("{other:?}")
    }
}

impl Eq for VerifyOptions {}

impl Default for VerifyOptions {
    fn default() -> VerifyOptions {
        VerifyOptions {
            entry: None,
            first_seed: 0,
            seeds: USUAL_SEEDS,
            effort: 40_000_000,
            quick: false,
            strict_floats: false,
            clear_outputs: false,
            values_only: false,
            aliases: Vec::new(),
            groups: None,
            workgroup_size: None,
            buffers: Vec::new(),
            inputs: Vec::new(),
            overrides: Overrides::default(),
            spec_constants: Vec::new(),
            limits: RunLimits::default(),
        }
    }
}
