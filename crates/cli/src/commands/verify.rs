//! `spirula verify`

use super::run::{SHARED_FLAGS, aliases, json_number, limits, spec_values};
use super::{Command, validate};
use crate::args::{Args, Flag};
use crate::failure::Result;
use crate::json::{Json, or_error};
use crate::output;
use spirula::internal::{counted, printable, resolve_constants};
use spirula::{Difference, Verdict, Verification, VerifyOptions};
use std::path::Path;
use std::process::ExitCode;

pub static COMMAND: Command = Command {
    usage: "[OPTIONS] BEFORE AFTER",
    about: "Runs both modules in the interpreter on the same made-up inputs, and compares what they \
            write. This is testing, not proof.\n\
            The exit status is 0 if they are the same, 1 if they differ, and 2 if one is invalid or \
            they could not be compared.",
    flags: &[
        &[
            Flag::value("--entry", "NAME", "Compare only this entry point."),
            Flag::value("--seed", "N", "The first seed. The default is 0."),
            Flag::value("--seeds", "N", "Compare on N seeds. The default is 8."),
            Flag::switch("--strict-floats", "Compare floats bit for bit."),
            Flag::switch(
                "--values-only",
                "Compare only what is written, and not which descriptors are used or whether their \
                 indices are uniform.",
            ),
        ],
        SHARED_FLAGS,
        validate::FLAGS,
    ],
    failure_status: 2,
    ..Command::new("verify", "Test whether two modules behave alike", |args| {
        or_error(&args, run(&args))
    })
};

fn run(args: &Args) -> Result<ExitCode> {
    let [before, after] = &args.operands[..] else {
        return Err(args.usage_error("expected two modules, BEFORE and AFTER"));
    };
    let mut options = VerifyOptions::default();
    options.entry = args.text("--entry")?.map(str::to_owned);
    options.first_seed = args.value("--seed")?.unwrap_or(options.first_seed);
    options.seeds = args.value("--seeds")?.unwrap_or(options.seeds);
    options.strict_floats = args.has("--strict-floats");
    options.values_only = args.has("--values-only");
    options.aliases = aliases(args)?;
    options.limits = limits(args)?;
    let read = |path| validate::read_valid(args, Path::new(path));
    let (values, before, after) = (spec_values(args)?, read(before)?.words, read(after)?.words);
    options.spec_constants = resolve_constants(&[&before, &after], &values)?;
    let found = spirula::verify(&before, &after, &options)?;
    let (word, status) = match found.verdict {
        Verdict::Same => ("same", 0),
        Verdict::Differs(_) => ("differs", 1),
        _ => ("inconclusive", 2),
    };
    output::print(&match &found.verdict {
        _ if args.has("--json") => format!("{}\n", json(args, word, &found)),
        Verdict::Differs(difference) => {
            let (what, replay) = (difference.to_string(), replay(args, difference));
            format!("{word}: {}\nreplay: {}\n", printable(&what), printable(&replay))
        }
        Verdict::Inconclusive(why) => format!("{word}: {}\n", printable(why)),
        _ => format!("{word}: {}\n", summary(&found)),
    })?;
    Ok(status.into())
}

fn summary(found: &Verification) -> String {
    let mut text = format!(
        "{} on {}",
        counted(found.values_compared, "value"),
        counted(found.seeds_compared, "seed")
    );
    if found.seeds_dropped > 0 {
        text += &format!(" ({} more dropped as undefined or endless)", found.seeds_dropped);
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

/// A word as a POSIX shell takes it.
fn quoted(word: &str) -> String {
    match word.chars().all(|letter| letter.is_alphanumeric() || "_-./=+".contains(letter)) {
        true if !word.is_empty() => word.to_owned(),
        _ => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

/// The command that shows only this difference again.
fn replay(args: &Args, difference: &Difference) -> String {
    let mut text = format!(
        "spirula verify --entry {} --seed {} --seeds 1",
        quoted(&difference.entry),
        difference.seed
    );
    text.extend(
        difference.spec_constants.iter().map(|(id, value)| format!(" --spec {id}={value}")),
    );
    let replaced = ["--entry", "--seed", "--seeds", "--spec", "--json"];
    let kept = args.flags.iter().filter(|given| !replaced.contains(&given.name));
    text.extend(kept.filter_map(|given| Some(format!(" {}", quoted(&given.joined().ok()?)))));
    text.extend(args.operands.iter().map(|path| format!(" {}", quoted(&path.to_string_lossy()))));
    text
}

fn json(args: &Args, word: &str, found: &Verification) -> Json {
    let mut fields = vec![
        ("verdict", Json::from(word)),
        ("executed_before", found.executed_before.into()),
        ("executed_after", found.executed_after.into()),
        ("seeds_compared", found.seeds_compared.into()),
        ("seeds_dropped", found.seeds_dropped.into()),
        ("seeds_explained", found.seeds_explained.into()),
        ("values_compared", found.values_compared.into()),
        ("blocks_reached", found.blocks_reached.into()),
        ("blocks", found.blocks.into()),
    ];
    match &found.verdict {
        Verdict::Inconclusive(why) => fields.push(("reason", why.into())),
        Verdict::Differs(difference) => {
            let constants = difference.spec_constants.iter();
            let constants = constants.map(|&(id, value)| (id.to_string(), json_number(value)));
            fields.extend([
                ("entry", Json::from(&difference.entry)),
                ("seed", difference.seed.into()),
                ("spec_constants", Json::object(constants)),
                ("output", Json::from(&difference.output)),
                ("before", Json::from(&difference.before)),
                ("after", Json::from(&difference.after)),
                ("replay", replay(args, difference).into()),
            ]);
        }
        _ => {}
    }
    Json::object(fields)
}
