//! `spirula specialize`

use super::optimize::flags;
use super::run::{SPEC, pair, spec_values};
use super::{Command, validate};
use crate::args::{Args, Flag};
use crate::failure::{Failure, Result};
use crate::wording::counted;
use crate::{input, output, parallel, system};
use spirula::{Number, Pass, SpecKey, Specializer, printable};
use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::{Component, Path, PathBuf};
use std::process::ExitCode;

pub static COMMAND: Command = Command {
    usage: "[OPTIONS] [INPUT] -o FILE | --variants FILE --out-dir FOLDER | --list",
    about: "Gives specialization constants their values for good, and removes the code that those \
            values rule out.",
    flags: &[
        &[
            SPEC,
            Flag::switch(
                "--partial",
                "Leave the other constants open, in place of taking their defaults.",
            ),
            Flag::switch("--unroll", "Unroll the loops whose bounds the values fix, as -O would."),
            Flag::value("-o", "FILE", "Write the variant to FILE; `-` is standard output."),
            Flag::value(
                "--variants",
                "FILE",
                "Make a variant for each line of FILE: a file name, then KEY=VALUE pairs that add to \
                 or replace those of --spec. `#` starts a comment.",
            ),
            Flag::value("--out-dir", "FOLDER", "Write the files of --variants under FOLDER."),
            parallel::JOBS,
            Flag::switch("--list", "Print the id, name, type and default of each constant."),
            Flag::switch("-O", "Optimize the input once, with its constants left open."),
        ],
        flags::SHARED,
        validate::FLAGS,
    ],
    ..Command::new("specialize", "Make variants of a module from its specialization constants", run)
};

struct Variant<'a> {
    path: PathBuf,
    values: Vec<(SpecKey<'a>, Number)>,
}

/// The words of each line that has some. A line ends in LF, CRLF or a lone CR; but values cannot
/// start a line, so before them a lone CR is only white space.
fn lines(text: &str) -> Vec<Vec<&str>> {
    let mut lines: Vec<Vec<&str>> = Vec::new();
    for line in text.lines() {
        let first = lines.len();
        for piece in line.split('\r') {
            let words = piece.split_whitespace().take_while(|word| !word.starts_with('#'));
            let words: Vec<&str> = words.collect();
            match (words.first(), lines[first..].last_mut()) {
                (None, _) => {}
                (Some(word), Some(open)) if word.contains('=') => open.extend(words),
                _ => lines.push(words),
            }
        }
    }
    lines
}

/// The variants of a `--variants` file. Each starts from the values in `common`.
fn variants<'a>(
    text: &'a str,
    folder: &Path,
    common: &[(SpecKey<'a>, Number)],
) -> Result<Vec<Variant<'a>>> {
    let (mut variants, mut names) = (Vec::new(), BTreeSet::new());
    for line in lines(text) {
        let (name, words) = (line[0], line[1..].iter().copied());
        let is_inside =
            Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
        if name.contains('=') || !is_inside {
            return Err(Failure::about(
                name,
                "a line must start with a file name inside --out-dir",
            ));
        } else if !names.insert(PathBuf::from(system::name_key(Path::new(name)))) {
            return Err(Failure::about(name, "two variants have this name"));
        }
        let values =
            common.iter().copied().map(Ok).chain(words.map(pair)).collect::<Result<_>>()?;
        variants.push(Variant { path: folder.join(name), values });
    }
    if variants.is_empty() {
        return Err(Failure::new("it lists no variant"));
    }
    Ok(variants)
}

fn specializer(args: &Args) -> Result<Specializer> {
    let mut options = flags::shared_options(args)?;
    options.passes.extend(args.has("-O").then(|| "-O".parse::<Pass>()).transpose()?);
    let input = input::read_module(args.input()?, Some(options.target_env))?;
    let plain = Specializer::new(&input.words, &options).map_err(|error| input.failure(&error))?;
    Ok(if args.has("--unroll") { plain.with_unrolling() } else { plain })
}

/// Errors start with `name`.
fn make(
    args: &Args,
    specializer: &Specializer,
    values: &[(SpecKey, Number)],
    name: impl Display,
) -> Result<Vec<u32>> {
    let words = match args.has("--partial") {
        true => specializer.specialize_partly(values),
        false => specializer.specialize(values),
    };
    words.map_err(|error| Failure::library(name, &error))
}

fn run(args: Args) -> Result<ExitCode> {
    let values = spec_values(&args)?;
    match (args.path("-o"), args.path("--variants"), args.path("--out-dir"), args.has("--list")) {
        (Some(out), None, None, false) => {
            args.refuse([parallel::JOBS.name], "needs --variants")?;
            let name = input::name(args.input()?);
            output::write_module(out, &make(&args, &specializer(&args)?, &values, name)?)?;
        }
        (None, Some(list), Some(folder), false) => {
            let text = input::read_text(list)?;
            let variants = variants(&text, folder, &values)
                .map_err(|failure| failure.inside(list.display()))?;
            return make_all(&args, &variants);
        }
        (None, None, None, true) => {
            let shared = flags::SHARED.iter().filter(|&&flag| flag != validate::SKIP);
            let own = ["--spec", "--partial", "--unroll", "-O", parallel::JOBS.name];
            args.refuse(shared.map(|flag| flag.name).chain(own), "does not go with --list")?;
            output::print(&listing(&specializer(&args)?))?;
        }
        _ => return Err(args.usage_error("give one of -o, --variants with --out-dir, and --list")),
    }
    Ok(ExitCode::SUCCESS)
}

/// Goes on past a variant that fails.
fn make_all(args: &Args, variants: &[Variant]) -> Result<ExitCode> {
    let specializer = specializer(args)?;
    crate::heap::prepare_for_many();
    let results = parallel::map(parallel::jobs(args)?, variants, |variant| {
        let words = make(args, &specializer, &variant.values, variant.path.display())?;
        output::create_parent(&variant.path)?;
        output::write_module(&variant.path, &words)
    });
    let failures: Vec<Failure> = results.into_iter().filter_map(Result::err).collect();
    failures.iter().for_each(|failure| output::eprint(failure.text()));
    let (made, failed) = (variants.len() - failures.len(), failures.len());
    output::print(&format!("{} written, {failed} failed\n", counted(made, "variant")))?;
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn listing(specializer: &Specializer) -> String {
    let line = |constant: spirula::SpecConstant| {
        let id = constant.id.map_or("-".into(), |id| id.to_string());
        let name = printable(constant.name.as_deref().unwrap_or("-"));
        let ty = match constant.default {
            Number::Bool(_) => "bool".into(),
            Number::Signed(_) => format!("int{}", constant.width),
            Number::Unsigned(_) => format!("uint{}", constant.width),
            _ => format!("float{}", constant.width),
        };
        format!("{id}\t{name}\t{ty}\t{}\n", constant.default)
    };
    specializer.constants().map(line).collect()
}
