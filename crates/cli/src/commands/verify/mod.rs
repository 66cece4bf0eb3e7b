//! `spirula verify`

mod folders;

use super::run::{SHARED_FLAGS, limits, spec_values};
use super::{Command, given, validate};
use crate::args::{self, Args, Flag};
use crate::failure::Result;
use crate::json::{self, or_error};
use crate::system::quoted;
use crate::wording::counted;
use crate::{output, parallel};
use serde_json::{Value, json};
use spirula::{
    Difference, Number, Overrides, SpecKey, Unreached, Verdict, Verification, VerifyOptions,
    printable, resolve_constants,
};
use std::path::Path;
use std::process::ExitCode;

pub static COMMAND: Command = Command {
    usage: "[OPTIONS] BEFORE AFTER",
    about: "Runs both modules in the interpreter on the same inputs, which it makes up and steers \
            into code that has not run, and compares what they write. This is testing, not proof.\n\
            If BEFORE and AFTER are folders, their .spv files are compared by relative path.\n\
            The exit status is 0 if they are the same, 1 if they differ, and 2 if one is invalid or \
            they could not be compared.",
    flags: &[
        &[
            Flag::value("--entry", "NAME", "Compare only this entry point."),
            Flag::value("--seed", "N", "The first seed. The default is 0."),
            Flag::value(
                "--seeds",
                "N",
                "Compare on N seeds, and then on what the search finds. The default is 8. With 1 \
                 there is no search.",
            ),
            given::EFFORT,
            Flag::switch("--strict-floats", "Compare floats bit for bit."),
            Flag::switch(
                "--values-only",
                "Compare only what is written, and not which descriptors are used or whether their \
                 indices are uniform.",
            ),
            Flag::value(
                "--set",
                "PLACE=BITS,...",
                "Put these in place of made-up inputs, where the module has them. The replay of a \
                 difference has this flag.",
            ),
            parallel::JOBS,
        ],
        given::FLAGS,
        SHARED_FLAGS,
        validate::FLAGS,
    ],
    failure_status: 2,
    ..Command::new("verify", "Test whether two modules behave alike", |args| {
        or_error(&args, run(&args))
    })
};

impl args::Value for Overrides {
    fn read(text: &str) -> std::result::Result<Overrides, String> {
        text.parse()
    }
}

/// How to compare each pair of modules, and how to report on it.
struct Comparison<'a> {
    args: &'a Args,
    options: VerifyOptions,
    constants: Vec<(SpecKey<'a>, Number)>,
}

fn run(args: &Args) -> Result<ExitCode> {
    let [before, after] = &args.operands[..] else {
        return Err(args.usage_error("expected two modules, BEFORE and AFTER"));
    };
    let mut options = given::for_verify(args)?;
    options.entry = args.text("--entry")?.map(str::to_owned);
    options.first_seed = args.value("--seed")?.unwrap_or(options.first_seed);
    options.seeds = args.value("--seeds")?.unwrap_or(options.seeds);
    options.overrides = args.value("--set")?.unwrap_or_default();
    options.strict_floats = args.has("--strict-floats");
    options.values_only = args.has("--values-only");
    options.limits = limits(args)?;
    let comparison = Comparison { args, options, constants: spec_values(args)? };
    let paths = [before, after].map(Path::new);
    match paths.map(Path::is_dir) {
        [true, true] => return folders::run(&comparison, paths),
        [false, false] => args.refuse([parallel::JOBS.name], "needs two folders")?,
        _ => return Err(args.usage_error("expected two modules or two folders")),
    }
    let found = comparison.of(paths)?;
    output::print(&match args.has("--json") {
        true => json::line(&Value::from_iter(comparison.json(&found, paths))),
        false => comparison.text(&found, paths),
    })?;
    Ok(word_and_status(&found).1.into())
}

fn word_and_status(found: &Verification) -> (&'static str, u8) {
    match found.verdict {
        Verdict::Same => ("same", 0),
        Verdict::Differs(_) => ("differs", 1),
        _ => ("inconclusive", 2),
    }
}

impl Comparison<'_> {
    fn of(&self, paths: [&Path; 2]) -> Result<Verification> {
        let read = |path| validate::read_valid(self.args, path).map(|input| input.words);
        let (before, after, mut options) = (read(paths[0])?, read(paths[1])?, self.options.clone());
        options.spec_constants = resolve_constants(&[&before, &after], &self.constants)?;
        Ok(spirula::verify(&before, &after, &options)?)
    }

    /// Whole lines.
    fn text(&self, found: &Verification, paths: [&Path; 2]) -> String {
        let word = word_and_status(found).0;
        let mut lines = match &found.verdict {
            Verdict::Differs(difference) => vec![
                format!("{word}: {difference}"),
                format!("replay: {}", self.replay(difference, paths)),
            ],
            Verdict::Inconclusive(why) => vec![format!("{word}: {why}")],
            _ => vec![format!("{word}: {}", summary(found))],
        };
        lines.extend(found.rests_on_little().then(|| "this rests on little evidence".into()));
        lines.extend(found.advice());
        lines.iter().map(|line| format!("{}\n", printable(line))).collect()
    }

    /// The command that shows only this difference again.
    fn replay(&self, difference: &Difference, paths: [&Path; 2]) -> String {
        let Difference { entry, seed, spec_constants, overrides, .. } = difference;
        let mut text = format!("spirula verify --entry {} --seed {seed} --seeds 1", quoted(entry));
        text.extend(spec_constants.iter().map(|(id, value)| format!(" --spec {id}={value}")));
        text.extend((!overrides.is_empty()).then(|| format!(" --set {overrides}")));
        let replaced =
            ["--entry", "--seed", "--seeds", "--spec", "--set", "--effort", "--json", "--jobs"];
        let kept = self.args.flags.iter().filter(|given| !replaced.contains(&given.name));
        text.extend(kept.filter_map(|given| Some(format!(" {}", quoted(&given.joined().ok()?)))));
        text.extend(paths.map(|path| format!(" {}", quoted(&path.to_string_lossy()))));
        text
    }

    fn json(&self, found: &Verification, paths: [&Path; 2]) -> Vec<(&'static str, Value)> {
        let mut fields = vec![
            ("verdict", Value::from(word_and_status(found).0)),
            ("executed_before", found.executed_before.into()),
            ("executed_after", found.executed_after.into()),
            ("seeds_compared", found.seeds_compared.into()),
            ("seeds_dropped", found.seeds_dropped.into()),
            ("seeds_explained", found.seeds_explained.into()),
            ("values_compared", found.values_compared.into()),
            ("blocks_reached", found.blocks_reached.into()),
            ("blocks", found.blocks.into()),
            ("rests_on_little", found.rests_on_little().into()),
            ("unreached", Value::from_iter(found.unreached.iter().map(json_region))),
            ("help", Value::from_iter(found.help.iter().map(ToString::to_string))),
        ];
        match &found.verdict {
            Verdict::Inconclusive(why) => fields.push(("reason", json!(why))),
            Verdict::Differs(difference) => {
                let constants = difference.spec_constants.iter();
                let constants = constants.map(|&(id, value)| (id.to_string(), json::number(value)));
                fields.extend([
                    ("entry", json!(difference.entry)),
                    ("seed", difference.seed.into()),
                    ("spec_constants", constants.collect()),
                    ("set", difference.overrides.to_string().into()),
                    ("output", json!(difference.output)),
                    ("before", json!(difference.before)),
                    ("after", json!(difference.after)),
                    ("replay", self.replay(difference, paths).into()),
                ]);
            }
            _ => {}
        }
        fields
    }
}

fn json_region(region: &Unreached) -> Value {
    json!({
        "blocks": region.blocks,
        "instructions": region.instructions,
        "first_instruction": region.first_instruction,
        "function": region.function,
        "file": region.source.as_ref().map(|source| &source.0),
        "line": region.source.as_ref().map(|source| source.1),
    })
}

fn summary(found: &Verification) -> String {
    let mut text = format!(
        "{} on {}",
        counted(found.values_compared, "value"),
        counted(found.seeds_compared, "input")
    );
    if found.seeds_dropped > 0 {
        text +=
            &format!(" ({} dropped as undefined or endless)", counted(found.seeds_dropped, "seed"));
    }
    if found.seeds_explained > 0 {
        text += &format!(
            ", {} with differences that rounding or a race explains",
            found.seeds_explained
        );
    }
    let (reached, blocks) = (found.blocks_reached, found.blocks);
    text + &format!(
        "; {reached} of {} reached ({:.0}%); {} executed before, {} after",
        counted(blocks, "block"),
        100.0 * f64::from(reached) / f64::from(blocks),
        counted(found.executed_before, "instruction"),
        found.executed_after
    )
}
