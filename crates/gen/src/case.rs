//! A program with the passes to run on it, and what must hold afterwards.

use crate::{Choices, Program};
use spirula::{
    ErrorKind, OptimizeOptions, Pass, PassInfo, ValidateOptions, Verdict, VerifyOptions,
};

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

/// The passes and recipes that keep a module's meaning, and take no value but a number.
pub fn passes() -> impl Iterator<Item = PassInfo> {
    Pass::all()
        .filter(|pass| pass.keeps_meaning && (!pass.value_required || pass.value == Some("N")))
}

/// The flag of a pass, with a value if it needs one.
pub fn flag(pass: PassInfo, choices: &mut Choices) -> String {
    match pass.value_required {
        true => format!("{}={}", pass.flag, choices.pick(&[2, 3, 5, 12, 100])),
        false => pass.flag.into(),
    }
}

pub struct Case {
    pub program: Program,
    pub flags: Vec<String>,
    pub strict_floats: bool,
}

impl Case {
    /// A random program, with up to eight random passes.
    pub fn random(choices: &mut Choices) -> Case {
        let all: Vec<PassInfo> = passes().collect();
        let count = choices.between(1, 8);
        let flags = (0..count).map(|_| flag(choices.pick(&all), choices)).collect();
        Case::with_flags(flags, choices)
    }

    /// A random program, with these flags after a random preparation.
    pub fn with_flags(last: Vec<String>, choices: &mut Choices) -> Case {
        let preparation = choices.pick(&PREPARATIONS).iter();
        let flags = preparation.map(|&flag| flag.into()).chain(last).collect();
        Case { flags, strict_floats: choices.one_in(3), program: Program::random(choices) }
    }

    /// The arguments of `spirula opt` that repeat the case.
    pub fn arguments(&self) -> String {
        let strict = if self.strict_floats { " --strict-floats" } else { "" };
        format!("--target-env {}{strict} {}", self.program.env, self.flags.join(" "))
    }

    /// Succeeds if the passes give a valid module that does what the program does. The error names
    /// the pass at fault.
    pub fn check(&self) -> Result<(), String> {
        let words = self.program.words().map_err(|error| error.to_string())?;
        let mut options =
            OptimizeOptions::with_passes(&self.flags).map_err(|error| error.to_string())?;
        (options.target_env, options.strict_floats) = (self.program.env, self.strict_floats);
        let Err(fault) = self.compare(&words, &options) else { return Ok(()) };
        (options.validate_after_all, options.verify) = (true, true);
        Err(spirula::optimize(&words, &options).err().map_or(fault, |error| error.to_string()))
    }

    fn compare(&self, words: &[u32], options: &OptimizeOptions) -> Result<(), String> {
        let optimized = match spirula::optimize(words, options) {
            Ok(optimized) => optimized.words,
            // A pass may refuse a module.
            Err(error) if error.kind() == ErrorKind::Unsupported => return Ok(()),
            Err(error) => return Err(error.to_string()),
        };
        if optimized == words {
            return Ok(());
        }
        let validator = ValidateOptions::new(self.program.env);
        spirula::validate(&optimized, &validator).map_err(|error| error.to_string())?;
        let mut options = VerifyOptions::default();
        (options.seeds, options.strict_floats) = (4, self.strict_floats);
        options.values_only = true;
        let verdict =
            |after: &[u32]| spirula::verify(words, after, &options).map(|found| found.verdict);
        match verdict(&optimized).map_err(|error| error.to_string())? {
            Verdict::Differs(difference) => Err(difference.to_string()),
            Verdict::Inconclusive(why) if verdict(words) == Ok(Verdict::Same) => Err(why),
            _ => Ok(()),
        }
    }
}
