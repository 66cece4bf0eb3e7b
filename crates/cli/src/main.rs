//! The `spirula` program. All files, processes and terminals live in this crate.
//!
//! Each subcommand is a [`Command`] in `commands`. Its table of flags drives parsing, help,
//! suggestions and shell completions.

mod args;
mod commands;
mod failure;
mod folders;
mod heap;
mod help;
mod input;
mod json;
mod output;
mod parallel;
mod suggest;
mod system;
mod wording;

use args::{Args, Command};
use commands::COMMANDS;
use failure::{Failure, Result};
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::ExitCode;

/// The status of a process that SIGPIPE ended, as a shell reports it.
const CLOSED_PIPE_STATUS: u8 = 128 + 13;

fn main() -> ExitCode {
    let mut words = std::env::args_os();
    let program = words.next().unwrap_or_default();
    let tool = called_as(&program);
    let command = match tool {
        Some(command) => command,
        None => match subcommand(words.next(), &mut words) {
            Ok(Some(command)) => command,
            Ok(None) => return ExitCode::SUCCESS,
            Err(failure) => return report(&failure, 1),
        },
    };
    let outcome = Args::parse(command, words)
        .and_then(|args| run(command, Args { stands_in: tool.is_some(), ..args }));
    outcome.unwrap_or_else(|failure| report(&failure, command.failure_status))
}

/// Prints the message, and gives the exit status.
fn report(failure: &Failure, status: u8) -> ExitCode {
    output::eprint(failure.text());
    if matches!(failure, Failure::ClosedPipe) { CLOSED_PIPE_STATUS } else { status }.into()
}

/// The subcommand that a link or a copy such as `spirv-opt.exe` stands for.
fn called_as(program: &OsStr) -> Option<&'static Command> {
    let name = Path::new(program).file_name()?.to_str()?.to_ascii_lowercase();
    let name = name.strip_suffix(".exe").unwrap_or(&name).strip_prefix("spirv-")?;
    commands::find(name).filter(|command| command.replaces_peer)
}

/// The subcommand that the first word names; `None` if that word asked for help or the version.
fn subcommand(
    first: Option<OsString>,
    rest: &mut impl Iterator<Item = OsString>,
) -> Result<Option<&'static Command>> {
    let find = |name: &str| {
        commands::find(name).ok_or_else(|| {
            let hint = suggest::hint(name, COMMANDS.iter().map(|command| command.name));
            Failure::new(format!("there is no command `{name}`{hint}")).note("see `spirula --help`")
        })
    };
    let first =
        first.ok_or_else(|| Failure::new("no command given").note(help::overview(COMMANDS)))?;
    let text = match &*first.to_string_lossy() {
        "--version" | "-V" => help::version(),
        "help" | "--help" | "-h" => match rest.next() {
            Some(name) => help::command(find(&name.to_string_lossy())?),
            None => help::overview(COMMANDS),
        },
        name => return find(name).map(Some),
    };
    output::print(&text).map(|()| None)
}

fn run(command: &'static Command, args: Args) -> Result<ExitCode> {
    if args.has("--help") || args.has("-h") {
        output::print(&help::command(command))?;
    } else if args.has("--version") {
        output::print(&help::version())?;
    } else {
        return (command.run)(args);
    }
    Ok(ExitCode::SUCCESS)
}
