//! The subcommands: one file or folder each, and the table of them.

mod assemble;
mod completions;
mod disassemble;
mod given;
mod graph;
mod link;
mod links;
mod optimize;
mod reduce;
mod reference;
mod run;
mod specialize;
mod statistics;
mod validate;
mod verify;

use crate::args::Command;

/// In the order of the help.
pub static COMMANDS: &[&Command] = &[
    // Keep one command a line.
    &optimize::COMMAND,
    &validate::COMMAND,
    &verify::COMMAND,
    &run::COMMAND,
    &reduce::COMMAND,
    &specialize::COMMAND,
    &link::COMMAND,
    &assemble::COMMAND,
    &disassemble::COMMAND,
    &statistics::COMMAND,
    &graph::COMMAND,
    &links::COMMAND,
    &completions::COMMAND,
    &reference::COMMAND,
];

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
