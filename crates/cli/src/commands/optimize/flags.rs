//! The flags of `spirula opt`, and the options that they give.

use crate::args::{Args, Flag, Takes};
use crate::commands::{given, run, validate};
use crate::failure::{Failure, Result};
use crate::{input, parallel};
use spirula::{OptimizeOptions, Pass};
use std::num::NonZeroU32;
use std::path::Path;

const CONFIG: &str = "-Oconfig";

pub const FLAGS: &[Flag] = &[
    Flag::value("-o", "FILE", "Write the result to FILE; `-` is standard output."),
    Flag::value(
        "--out-dir",
        "FOLDER",
        "Write the results under FOLDER. Each INPUT may then be a folder, whose .spv files keep \
         their relative paths.",
    ),
    Flag::switch(
        "--pipeline",
        "With --out-dir, take the inputs for the stages of one graphics pipeline, in any order. \
         Outputs that the next stage does not read are removed, and constant and duplicate ones \
         move across. The results fit only each other.",
    ),
    parallel::JOBS,
    Flag::switch("--json", "With --out-dir, print the summary as JSON."),
    Flag::value(
        CONFIG,
        "FILE",
        "Insert the flags in FILE here. They are separated by white space, quotes keep a value \
         together, and `#` starts a comment.",
    ),
    Flag::switch("--preserve-spec-constants", "Keep unused specialization constants."),
    Flag::value(
        "--tune",
        "GPU",
        "Let -O also do what pays on one kind of GPU alone: `desktop` (AMD, NVIDIA) or `mobile` \
         (Adreno, Apple). It reorders matrix products, so declare a position `invariant` if two \
         shaders must agree on it.",
    ),
    Flag::value(
        "--max-registers",
        "N",
        "The register pressure that the loop transformations of -O and -Os stay under. The \
         default is 128.",
    ),
    Flag::value(
        "--loop-unroll-threshold",
        "N",
        "How many instructions -O may add for the Unroll hint of one loop. Past that, the loop \
         keeps its hint for the driver. The default is 1000.",
    ),
    Flag::value(
        "--loop-peeling-threshold",
        "N",
        "How many instructions peeling may copy for one condition. The default is 1000.",
    ),
    Flag::switch(
        "--validate-after-all",
        "Validate after each pass, and name one that breaks the module.",
    ),
    Flag::optional(
        "--explain",
        "json",
        "Print what was done to each loop and what was sunk, or what stood in the way.",
    ),
    Flag::switch(
        "--print-all",
        "Print the module to standard error before each pass and after the last.",
    ),
    Flag::switch("--time-report", "Print the time that each pass took to standard error."),
];

/// Those that only `--verify` gives a meaning, besides the shader's inputs.
pub const FOR_VERIFY: &[Flag] = &[run::SPEC, given::EFFORT];

/// Those that `specialize` takes too. Read with [`shared_options`].
pub const SHARED: &[Flag] = &[
    Flag::switch("--strict-floats", "Keep every float result bit for bit."),
    Flag::switch(
        "--overlapping-bindings",
        "Treat all buffers and images as overlapping in any way. By default, two may only be one \
         buffer or image that is used in place.",
    ),
    Flag::switch("--preserve-bindings", "Keep unused resources that have a binding."),
    Flag::switch("--preserve-interface", "Keep unused input and output variables."),
    validate::SKIP,
    Flag::switch(
        "--verify",
        "Compare input and result in the interpreter, and write nothing if they differ.",
    ),
];

/// The passes, each with the title of its group.
pub fn passes() -> Vec<(&'static str, Flag)> {
    let row = |pass: spirula::PassInfo| {
        let takes = pass.value.map_or(
            Takes::Nothing,
            if pass.value_required { Takes::Value } else { Takes::Optional },
        );
        (pass.subject, Flag { name: pass.flag, takes, help: pass.help })
    };
    Pass::all().map(row).collect()
}

/// Replaces each `-Oconfig` by the flags in its file.
pub fn expand_configs(args: &mut Args) -> Result {
    for given in std::mem::take(&mut args.flags) {
        let Some(path) = given.value.as_deref().filter(|_| given.name == CONFIG).map(Path::new)
        else {
            args.flags.push(given);
            continue;
        };
        let words = config_words(&input::read_text(path)?)
            .map_err(|cause| Failure::about(path.display(), cause))?;
        let inner = Args::parse(args.command, words.into_iter().map(Into::into));
        let inner = inner.map_err(|failure| failure.inside(path.display()))?;
        if inner.has(CONFIG) {
            return Err(Failure::about(path.display(), "a file of flags cannot use -Oconfig"));
        }
        args.flags.extend(inner.flags);
        args.operands.extend(inner.operands);
    }
    Ok(())
}

fn config_words(text: &str) -> std::result::Result<Vec<String>, String> {
    let mut words = Vec::new();
    for (index, line) in text.lines().flat_map(|line| line.split('\r')).enumerate() {
        let (mut word, mut quote) = (None::<String>, None);
        for letter in line.chars() {
            match letter {
                _ if quote == Some(letter) => quote = None,
                _ if quote.is_some() => word.get_or_insert_default().push(letter),
                '"' | '\'' => quote = Some(letter),
                '#' if word.is_none() => break,
                _ if letter.is_whitespace() => words.extend(word.take()),
                _ => word.get_or_insert_default().push(letter),
            }
        }
        if quote.is_some() {
            return Err(format!("a quote on line {} is not closed", index + 1));
        }
        words.extend(word);
    }
    Ok(words)
}

/// What [`SHARED`] and the validator's flags give.
pub fn shared_options(args: &Args) -> Result<OptimizeOptions> {
    let mut options = OptimizeOptions::default();
    options.target_env = args.target_env()?.unwrap_or_default();
    options.validator = validate::options(args)?;
    options.validate_input = !args.has(validate::SKIP.name);
    options.verify = args.has("--verify");
    options.strict_floats = args.has("--strict-floats");
    options.overlapping_bindings = args.has("--overlapping-bindings");
    options.preserve_bindings = args.has("--preserve-bindings");
    options.preserve_interface = args.has("--preserve-interface");
    Ok(options)
}

pub fn options(args: &Args) -> Result<OptimizeOptions> {
    let mut options = shared_options(args)?;
    for given in args.flags.iter().filter(|given| Pass::all().any(|pass| pass.flag == given.name)) {
        options.passes.push(given.joined()?.parse()?);
    }
    if !options.verify {
        args.refuse(FOR_VERIFY.iter().chain(given::FLAGS).map(|flag| flag.name), "needs --verify")?;
    }
    options.verifier = given::for_verify(args)?;
    options.validate_after_all = args.has("--validate-after-all");
    options.preserve_spec_constants = args.has("--preserve-spec-constants");
    options.tune = args.text("--tune")?.map(str::parse).transpose()?;
    options.explain = args.has("--explain");
    let least_bound = options.max_id_bound;
    for (flag, number) in [
        ("--max-id-bound", &mut options.max_id_bound),
        ("--max-registers", &mut options.max_registers),
        ("--loop-unroll-threshold", &mut options.loop_unroll_threshold),
        ("--loop-peeling-threshold", &mut options.loop_peeling_threshold),
    ] {
        *number = args.value(flag)?.map_or(*number, NonZeroU32::get);
    }
    if options.max_id_bound < least_bound {
        return Err(Failure::new(format!(
            "--max-id-bound must be at least {least_bound}, which every consumer takes"
        )));
    }
    Ok(options)
}
