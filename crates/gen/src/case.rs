//! A program with the passes to run on it, and what must hold afterwards.

use crate::{Choices, Program};
use spirula::{Binding, ErrorKind, OptimizeOptions, Pass, PassInfo, ValidateOptions, Verdict};

/// What most passes need before they find anything to do: values in place of variables.
const PREPARATIONS: [&[&str]; 4] = [
    &[],
    &["--ssa-rewrite"],
    &["--inline-entry-points-exhaustive", "--scalar-replacement", "--ssa-rewrite"],
    &[
        "--ssa-rewrite",
        "--simplify-instructions",
        "--eliminate-dead-code-aggressive",
        "--merge-blocks",
    ],
];

/// What the loops of [`Program::crowded`] are for.
const LOOP_PASSES: [&str; 12] = [
    "-O",
    "-Os",
    "--loop-fusion=100",
    "--loop-fusion=100",
    "--loop-fusion=100",
    "--loop-fission=1",
    "--loop-fission=1",
    "--loop-invariant-code-motion",
    "--code-sink",
    "--loop-peeling",
    "--loop-unswitch",
    "--loop-unroll-partial=2",
];

/// What the loops of [`Program::streaming`] are for.
const STREAM_PASSES: [&str; 9] = [
    "-O",
    "--loop-invariant-code-motion",
    "--loop-unroll-small",
    "--loop-unroll-and-jam",
    "--loop-reduce-division",
    "--loop-promote-stores",
    "--loop-reuse-loads",
    "--loop-decide-selects",
    "--split-masked-offsets",
];

/// The passes that move, copy or merge code, which is what [`Program::bindless`] is for.
const MOTION_PASSES: [&str; 12] = [
    "--if-conversion",
    "--loop-invariant-code-motion",
    "--code-sink",
    "--loop-peeling",
    "--loop-unswitch",
    "--loop-unroll-partial=2",
    "--loop-fusion=100",
    "--loop-fission=1",
    "--merge-blocks",
    "--merge-return",
    "--redundancy-elimination",
    "--combine-access-chains",
];

/// The passes and recipes that keep a module's meaning, and take no value but a number.
pub fn passes() -> impl Iterator<Item = PassInfo> {
    Pass::all()
        .filter(|pass| pass.keeps_meaning && (!pass.value_required || pass.value == Some("N")))
        // It changes nothing and refuses compute shaders, so it would waste each order that it is in.
        .filter(|pass| pass.flag != "--analyze-live-input")
}

/// The flag of a pass, with a value if it needs one.
pub fn flag(pass: PassInfo, choices: &mut Choices) -> String {
    match pass.value_required {
        true => format!("{}={}", pass.flag, choices.pick(&[2, 3, 5, 12, 100])),
        false => pass.flag.into(),
    }
}

/// A kind of program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Family {
    /// [`Program::random`]
    General,
    /// [`Program::bindless`]
    Bindless,
    /// [`Program::crowded`]
    Crowded,
    /// [`Program::streaming`]
    Streaming,
}

impl Family {
    pub fn program(self, choices: &mut Choices) -> Program {
        match self {
            Family::General => Program::random(choices),
            Family::Bindless => Program::bindless(choices),
            Family::Crowded => Program::crowded(choices),
            Family::Streaming => Program::streaming(choices),
        }
    }
}

/// How a case passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Checked {
    /// The result ran, and did what the program does.
    Compared,
    Unchanged,
    /// A pass does not take such a module.
    Refused,
    /// The result is valid, but the program cannot even be compared with itself.
    Inconclusive,
}

pub struct Case {
    pub program: Program,
    pub flags: Vec<String>,
    pub strict_floats: bool,
}

impl Case {
    /// A general or a bindless program, with up to eight random passes.
    pub fn random(choices: &mut Choices) -> Case {
        let family = choices.pick(&[Family::General, Family::Bindless]);
        Case::in_any_order(family, choices)
    }

    /// A random program, with up to eight random passes.
    pub fn in_any_order(family: Family, choices: &mut Choices) -> Case {
        let all: Vec<PassInfo> = passes().collect();
        let count = choices.between(1, 8);
        let flags = (0..count).map(|_| flag(choices.pick(&all), choices)).collect();
        Case::with_flags(family, flags, choices)
    }

    /// A random program, with a few of the passes that its family is most likely to catch out.
    pub fn aimed(family: Family, choices: &mut Choices) -> Case {
        let (all, most): (&[&str], _) = match family {
            Family::Crowded => (&LOOP_PASSES, 2),
            Family::Streaming => (&STREAM_PASSES, 4),
            Family::General | Family::Bindless => (&MOTION_PASSES, 4),
        };
        let last = (0..choices.between(1, most)).map(|_| choices.pick(all));
        let flags = ["--ssa-rewrite", "--simplify-instructions"].into_iter().chain(last);
        let flags = flags.map(String::from).collect();
        Case { flags, strict_floats: false, program: family.program(choices) }
    }

    /// A random program, with these flags after a random preparation.
    pub fn with_flags(family: Family, last: Vec<String>, choices: &mut Choices) -> Case {
        let preparation = choices.pick(&PREPARATIONS).iter();
        let flags = preparation.map(|&flag| flag.into()).chain(last).collect();
        Case { flags, strict_floats: choices.one_in(3), program: family.program(choices) }
    }

    /// The arguments of `spirula opt` that repeat the case.
    pub fn arguments(&self) -> String {
        let strict = if self.strict_floats { " --strict-floats" } else { "" };
        format!("--target-env {}{strict} {}", self.program.env, self.flags.join(" "))
    }

    /// Shell commands that show the failure, once the program is in the file `path`.
    pub fn replay(&self, path: &str) -> String {
        let name = |binding| match binding {
            Binding::Descriptor { set, binding } => format!("{set}.{binding}"),
            _ => "push".into(),
        };
        let alias = |&(a, b): &(Binding, Binding)| format!(" --alias {}={}", name(a), name(b));
        let aliases: String = self.program.aliases.iter().map(alias).collect();
        let strict = if self.strict_floats { " --strict-floats" } else { "" };
        format!(
            "spirula opt --verify --validate-after-all {} {path} -o out.spv && \
             spirula verify{strict}{aliases} {path} out.spv",
            self.arguments()
        )
    }

    /// The options that run the first `count` flags.
    fn options(&self, count: usize) -> spirula::Result<OptimizeOptions> {
        let mut options = OptimizeOptions::with_passes(&self.flags[..count])?;
        (options.target_env, options.strict_floats) = (self.program.env, self.strict_floats);
        Ok(options)
    }

    /// Whether the flag at `position` changes what the flags before it leave. A failure counts as a
    /// change, so that such a case is kept for [`Case::check`].
    pub fn acts(&self, position: usize) -> bool {
        let after = |count| {
            let mut options = self.options(count)?;
            options.validate_input = false;
            Ok(spirula::optimize(&self.program.words()?, &options)?.words)
        };
        let results: [spirula::Result<Vec<u32>>; 2] = [after(position), after(position + 1)];
        results[0] != results[1]
    }

    /// Succeeds if the passes give a valid module that does what the program does. The error names
    /// the pass at fault, unless only a run in place shows it.
    pub fn check(&self) -> Result<Checked, String> {
        let words = self.program.words().map_err(|error| error.to_string())?;
        let mut options = self.options(self.flags.len()).map_err(|error| error.to_string())?;
        let checked = match spirula::optimize(&words, &options) {
            Ok(optimized) => self.compare(&words, &optimized.words),
            Err(error) if error.kind() == ErrorKind::Unsupported => Ok(Checked::Refused),
            Err(error) => Err(error.to_string()),
        };
        (options.validate_after_all, options.verify) = (true, true);
        checked.map_err(|fault| {
            spirula::optimize(&words, &options).err().map_or(fault, |error| error.to_string())
        })
    }

    /// Judges what some optimizer made of the program's `words`.
    pub fn compare(&self, words: &[u32], optimized: &[u32]) -> Result<Checked, String> {
        if optimized == words {
            return Ok(Checked::Unchanged);
        }
        let validator = ValidateOptions::new(self.program.env);
        spirula::validate(optimized, &validator).map_err(|error| error.to_string())?;
        let mut options = self.program.verify_options();
        (options.seeds, options.strict_floats) = (4, self.strict_floats);
        let verdict =
            |after: &[u32]| spirula::verify(words, after, &options).map(|found| found.verdict);
        match verdict(optimized).map_err(|error| error.to_string())? {
            Verdict::Same => Ok(Checked::Compared),
            Verdict::Differs(difference) => Err(difference.to_string()),
            Verdict::Inconclusive(why) if verdict(words) == Ok(Verdict::Same) => Err(why),
            _ => Ok(Checked::Inconclusive),
        }
    }
}
