//! `spirula reference`

use super::{COMMANDS, Command};
use crate::args::{Args, Flag};
use crate::failure::Result;
use crate::{help, output};
use std::process::ExitCode;

pub static COMMAND: Command = Command {
    usage: "> FILE",
    ..Command::new("reference", "Print every command's flags as Markdown", run)
};

const INTRODUCTION: &str = "# Flag reference

`cargo xtask flags` generates this page from the tables that the program parses by.

Every command also takes `-h`, `--help` and `--version`.
";

/// A shared table with fewer flags than this is repeated, and a longer one is linked to.
const MIN_LINKED: usize = 4;

fn run(args: Args) -> Result<ExitCode> {
    if !args.operands.is_empty() {
        return Err(args.usage_error("expected no arguments"));
    }
    let sections = COMMANDS.iter().map(|command| section(command));
    output::print(&(INTRODUCTION.to_owned() + &sections.collect::<String>()))?;
    Ok(ExitCode::SUCCESS)
}

fn section(command: &Command) -> String {
    let Command { name, summary, usage, about, flags, more_flags, .. } = command;
    let mut text = format!("\n## spirula {name}\n\n{summary}.\n\n    spirula {name} {usage}\n");
    text.extend(about.lines().map(|paragraph| format!("\n{paragraph}\n")));
    let mut own = Vec::new();
    for &group in *flags {
        match first_taker(group).filter(|other| other != name && group.len() >= MIN_LINKED) {
            Some(other) => {
                let (first, last) = (group[0].name, group[group.len() - 1].name);
                text += &format!(
                    "\nIt takes `{first}` to `{last}` as [`spirula {other}`](#spirula-{other}) does.\n"
                );
            }
            None => own.extend(group),
        }
    }
    if !own.is_empty() {
        text += &table(own.into_iter());
    }
    for group in more_flags().chunk_by(|a, b| a.0 == b.0) {
        text += &format!("\n### {}\n{}", group[0].0, table(group.iter().map(|(_, flag)| flag)));
    }
    text
}

/// The first command that has this table of flags.
fn first_taker(group: &[Flag]) -> Option<&'static str> {
    COMMANDS.iter().find(|command| command.flags.contains(&group)).map(|command| command.name)
}

fn table<'a>(flags: impl Iterator<Item = &'a Flag>) -> String {
    let cell = |text: &str| text.replace('|', "\\|");
    let row = |flag| format!("| `{}` | {} |\n", cell(&help::synopsis(flag)), cell(flag.help));
    format!("\n| Flag | Meaning |\n|---|---|\n{}", flags.map(row).collect::<String>())
}
