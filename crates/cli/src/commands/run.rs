//! `spirula run`, and the flags that it shares with `spirula verify`.

use super::{Command, given, validate};
use crate::args::{Args, Flag};
use crate::failure::{Failure, Result};
use crate::json::{self, or_error};
use crate::output;
use crate::wording::counted;
use serde_json::{Value, json};
use spirula::{Number, Run, RunLimits, RunOptions, SpecKey, printable, resolve_constants};
use std::process::ExitCode;

/// Read with [`spec_values`].
pub const SPEC: Flag = Flag::value(
    "--spec",
    "KEY=VALUE",
    "Set a specialization constant. KEY is a SpecId or a name. VALUE is true, false, a decimal \
     number, or the bits of one after 0x. Repeatable.",
);

pub const SHARED_FLAGS: &[Flag] = &[
    SPEC,
    Flag::value(
        "--max-steps",
        "N",
        "End a run after about N instructions of one subgroup. The default is 30000000.",
    ),
    Flag::value(
        "--max-memory",
        "MIB",
        "End a run whose registers or buffers need more than this. The default is 1024.",
    ),
    Flag::switch("--json", "Print the result as one JSON object."),
    validate::SKIP,
];

pub static COMMAND: Command = Command {
    about: "Runs a shader or a kernel for one workgroup, one patch, one 2x2 quad, or four vertices, \
            primitives or rays, and prints what it wrote. Inputs that are not given are made up \
            from the seed.",
    flags: &[
        &[
            Flag::value("--entry", "NAME", "The entry point. Needed if there are several."),
            Flag::value("--seed", "N", "The seed of the made-up inputs. The default is 0."),
            Flag::value(
                "--save",
                "BUFFER=FILE",
                "Write the final bytes of a buffer that --buffer filled to FILE. Repeatable.",
            ),
        ],
        given::FLAGS,
        SHARED_FLAGS,
        validate::FLAGS,
    ],
    ..Command::new("run", "Run a shader in the interpreter", |args| or_error(&args, run(&args)))
};

pub fn limits(args: &Args) -> Result<RunLimits> {
    let mut limits = RunLimits::default();
    limits.steps = args.value("--max-steps")?.unwrap_or(limits.steps);
    let mebibytes = args.value::<u32>("--max-memory")?;
    limits.memory_bytes = mebibytes.map_or(limits.memory_bytes, |count| u64::from(count) << 20);
    Ok(limits)
}

pub fn pair(text: &str) -> Result<(SpecKey<'_>, Number)> {
    let parsed = text.split_once('=').and_then(|(key, value)| {
        Some((key.parse().map_or(SpecKey::Name(key), SpecKey::Id), given::number(value)?))
    });
    parsed.ok_or_else(|| Failure::about(text, "expected KEY=VALUE, such as 3=true or radius=0.5"))
}

pub fn spec_values(args: &Args) -> Result<Vec<(SpecKey<'_>, Number)>> {
    args.all(SPEC.name).map(|given| pair(given.text()?)).collect()
}

fn options(args: &Args) -> Result<RunOptions> {
    let mut options = given::for_run(args)?;
    options.entry = args.text("--entry")?.map(str::to_owned);
    options.seed = args.value("--seed")?.unwrap_or(0);
    options.limits = limits(args)?;
    Ok(options)
}

fn run(args: &Args) -> Result<ExitCode> {
    let (mut options, values) = (options(args)?, spec_values(args)?);
    let mut saves = Vec::new();
    for (binding, file) in given::buffer_files(args, "--save")? {
        let index = options.buffers.iter().rposition(|(filled, _)| *filled == binding);
        let unfilled = || args.usage_error(format_args!("--save needs a --buffer for {binding}"));
        saves.push((file, index.ok_or_else(unfilled)?));
    }
    let input = validate::read_valid(args, args.input()?)?;
    options.spec_constants =
        resolve_constants(&[&input.words], &values).map_err(|error| input.failure(&error))?;
    let run = spirula::run(&input.words, &options).map_err(|error| input.failure(&error))?;
    let stdout_is_taken = saves.iter().any(|(file, _)| output::is_stdout(file));
    for (file, index) in saves {
        output::write(file, &run.buffers[index])?;
    }
    for warning in &run.warnings {
        output::eprint(&format!("warning: {}: {}\n", printable(&input.name), printable(warning)));
    }
    let report = if args.has("--json") { json::line(&to_json(&run)) } else { text(&run) };
    output::report(&report, stdout_is_taken)?;
    Ok(ExitCode::SUCCESS)
}

fn text(run: &Run) -> String {
    let mut text = String::new();
    for line in run.printed.iter().flat_map(|message| message.lines()) {
        text += &format!("printf: {}\n", printable(line));
    }
    for output in &run.outputs {
        if let Some(invocation) = output.invocation {
            text += &format!("invocation {invocation}: ");
        }
        let value = output.value.map_or("undefined".into(), |value| value.to_string());
        text += &format!("{} = {value}\n", printable(&output.name));
    }
    text + &format!("{} executed\n", counted(run.executed, "instruction"))
}

fn to_json(run: &Run) -> Value {
    let outputs = run.outputs.iter().map(|output| {
        json!({
            "name": output.name,
            "invocation": output.invocation,
            "value": output.value.map(json::number),
        })
    });
    json!({
        "outputs": Value::from_iter(outputs),
        "printed": run.printed,
        "warnings": run.warnings,
        "executed": run.executed,
    })
}
