//! What `verify` returns.

use crate::{Binding, Number, Overrides, VerifyOptions};
use std::fmt;

/// A verdict rests on little if it has reached less than this share of the blocks. Optimizers
/// remove the code that constants disable, so a tenth or two are often out of any input's reach.
const ENOUGH_BLOCKS: f64 = 0.7;

/// Or if it has compared fewer values than this, without having seen every block.
const ENOUGH_VALUES: u64 = 16;

/// How many of the largest unreached regions are named.
pub const NAMED_REGIONS: usize = 3;

/// Whether two modules behaved alike.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Verdict {
    /// No difference was found. That is evidence, not proof.
    Same,
    /// The second module did something that the first does not allow.
    Differs(Difference),
    /// Nothing could be compared, for this reason.
    Inconclusive(String),
}

/// The first difference that was found.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Difference {
    /// The entry point's name.
    pub entry: String,
    /// With the constants and the overrides, all that is needed to see it again.
    pub seed: u64,
    /// The specialization constants that did not have their defaults, by `SpecId`.
    pub spec_constants: Vec<(u32, Number)>,
    /// The inputs that the search chose in place of the seed's.
    pub overrides: Overrides,
    /// What differs, such as `color[2] of invocation 1`.
    pub output: String,
    /// Its value in the first module, as text.
    pub before: String,
    /// Its value in the second module, as text.
    pub after: String,
}

impl Difference {
    /// `options`, narrowed to the one run that shows this difference.
    pub fn replay(&self, options: &VerifyOptions) -> VerifyOptions {
        VerifyOptions {
            entry: Some(self.entry.clone()),
            first_seed: self.seed,
            seeds: 1,
            spec_constants: self.spec_constants.clone(),
            overrides: self.overrides.clone(),
            ..options.clone()
        }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Difference { output, before, after, seed, .. } = self;
        let chosen = if self.overrides.is_empty() { "" } else { ", with chosen inputs" };
        write!(f, "{output}: {before} before, {after} after (seed {seed}{chosen})")
    }
}

/// Code of the first module that lies behind one branch that no run took, with what only it calls.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unreached {
    /// How many blocks it has.
    pub blocks: u32,
    /// How many instructions, without labels, merges and debug instructions.
    pub instructions: u32,
    /// The index in the module of the instruction that it starts with.
    pub first_instruction: u32,
    /// The name of the function that it starts in, if that has one.
    pub function: Option<String>,
    /// The file and the line that it starts at, if the module has them.
    pub source: Option<(String, u32)>,
}

impl fmt::Display for Unreached {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} from ", spirula_spirv::text::counted(self.blocks, "block"))?;
        match &self.source {
            Some((file, line)) => write!(f, "{file}:{line}")?,
            None => write!(f, "instruction {}", self.first_instruction)?,
        }
        self.function.iter().try_for_each(|function| write!(f, " in {function}"))
    }
}

/// What a user could give to take a comparison further. It is displayed as the program's flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Help {
    /// The contents of a buffer.
    Buffer(Binding),
    /// The values of the stage input at a location, or of the kernel's argument at a position.
    Input(u32),
    /// The value of the specialization constant with this `SpecId`.
    Constant(u32),
    /// The workgroups to dispatch.
    Groups,
    /// More steps.
    Effort,
}

impl fmt::Display for Help {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Help::Buffer(Binding::Descriptor { set, binding }) => {
                write!(f, "--buffer {set}.{binding}=FILE")
            }
            Help::Buffer(_) => f.write_str("--buffer push=FILE"),
            Help::Input(location) => write!(f, "--input {location}=V,V,..."),
            Help::Constant(id) => write!(f, "--spec {id}=VALUE"),
            Help::Groups => f.write_str("--groups X,Y,Z"),
            Help::Effort => f.write_str("a higher --effort"),
        }
    }
}

/// The result of `verify`. The counts are over all entry points, and over the inputs that were compared.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verification {
    /// The result.
    pub verdict: Verdict,
    /// Inputs on which both modules ran: the seeds, and those that the search found.
    pub seeds_compared: u32,
    /// Seeds on which the first module is undefined or runs away.
    pub seeds_dropped: u32,
    /// Compared inputs with differences that rounding or a data race explains.
    pub seeds_explained: u32,
    /// Scalars that the first module gave a defined value.
    pub values_compared: u64,
    /// Instructions, without labels, merges and debug instructions.
    pub executed_before: u64,
    /// The same for the second module.
    pub executed_after: u64,
    /// The first module's blocks that ran.
    pub blocks_reached: u32,
    /// The first module's blocks that have a path from an entry point.
    pub blocks: u32,
    /// The largest regions that no compared run reached, largest first.
    pub unreached: Vec<Unreached>,
    /// What would most likely help to reach them, or to get a verdict.
    pub help: Vec<Help>,
    /// Entry points whose runs all ended without writing, as a fragment that is discarded does.
    pub(crate) entries_without_output: u32,
}

impl Verification {
    /// Whether the verdict is [`Verdict::Same`] though much of the first module was never seen.
    pub fn rests_on_little(&self) -> bool {
        let is_partial = self.blocks_reached < self.blocks;
        let saw_little = self.values_compared < ENOUGH_VALUES || self.entries_without_output > 0;
        self.verdict == Verdict::Same
            && (f64::from(self.blocks_reached) < ENOUGH_BLOCKS * f64::from(self.blocks)
                || is_partial && saw_little)
    }

    /// If the verdict is inconclusive or rests on little: what was not reached and what would help,
    /// a sentence each.
    pub fn advice(&self) -> Vec<String> {
        if !self.rests_on_little() && !matches!(self.verdict, Verdict::Inconclusive(_)) {
            return Vec::new();
        }
        let regions = self.unreached.iter().map(|region| format!("not reached: {region}"));
        let flags = Vec::from_iter(self.help.iter().map(Help::to_string));
        let help = (!flags.is_empty()).then(|| format!("what may help: {}", flags.join(", ")));
        regions.chain(help).collect()
    }

    pub(crate) fn add_unreached(&mut self, regions: Vec<Unreached>) {
        self.unreached.extend(regions);
        self.unreached.sort_by_key(|region| std::cmp::Reverse(region.instructions));
        self.unreached.truncate(NAMED_REGIONS);
    }

    pub(crate) fn new() -> Verification {
        Verification {
            verdict: Verdict::Same,
            seeds_compared: 0,
            seeds_dropped: 0,
            seeds_explained: 0,
            values_compared: 0,
            executed_before: 0,
            executed_after: 0,
            blocks_reached: 0,
            blocks: 0,
            unreached: Vec::new(),
            help: Vec::new(),
            entries_without_output: 0,
        }
    }
}
