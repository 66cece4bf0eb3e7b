//! The subcommands: one file or folder each, and the table of them.

mod assemble;
mod completions;
mod disassemble;
mod given;
mod graph;
mod links;
mod optimize;
mod reduce;
mod reference;
mod run;
mod specialize;
mod statistics;
mod validate;
mod verify;

use crate::args::{Args, COMMON, Flag};
use crate::failure::Result;
use std::process::ExitCode;

/// In the order of the help.
pub static COMMANDS: &[&Command] = &[
    // Keep one command a line.
    &optimize::COMMAND,
    &validate::COMMAND,
    &verify::COMMAND,
    &run::COMMAND,
    &reduce::COMMAND,
    &specialize::COMMAND,
    &assemble::COMMAND,
    &disassemble::COMMAND,
    &statistics::COMMAND,
    &graph::COMMAND,
    &links::COMMAND,
    &completions::COMMAND,
    &reference::COMMAND,
];

pub struct Command {
    pub name: &'static str,
    /// One line without a full stop.
    pub summary: &'static str,
    /// What follows `spirula NAME`.
    pub usage: &'static str,
    /// Paragraphs for the help, one to a line.
    pub about: &'static str,
    /// Tables of flags, so that commands can share some.
    pub flags: &'static [&'static [Flag]],
    /// Flags from a table in the library, each with the title of its group.
    pub more_flags: fn() -> Vec<(&'static str, Flag)>,
    /// Whether a link called `spirv-NAME` runs it.
    pub replaces_peer: bool,
    /// The exit status when `run` returns an error.
    pub failure_status: u8,
    pub run: fn(Args) -> Result<ExitCode>,
}

impl Command {
    /// The defaults: `Command { usage, flags, ..Command::new(name, summary, run) }`.
    const fn new(
        name: &'static str,
        summary: &'static str,
        run: fn(Args) -> Result<ExitCode>,
    ) -> Command {
        Command {
            name,
            summary,
            usage: "[OPTIONS] [INPUT]",
            about: "",
            flags: &[],
            more_flags: Vec::new,
            replaces_peer: false,
            failure_status: 1,
            run,
        }
    }

    pub fn all_flags(&self) -> impl Iterator<Item = Flag> {
        let more = (self.more_flags)().into_iter().map(|(_, flag)| flag);
        self.flags.iter().copied().flatten().chain(COMMON).copied().chain(more)
    }
}

pub fn find(name: &str) -> Option<&'static Command> {
    COMMANDS.iter().copied().find(|command| command.name == name)
}

#[test]
fn no_command_has_a_flag_twice() {
    for command in COMMANDS {
        let mut seen = std::collections::BTreeSet::new();
        command.all_flags().for_each(|flag| assert!(seen.insert(flag.name), "{}", flag.name));
    }
}
