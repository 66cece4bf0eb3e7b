//! Help text, made from the tables of commands and flags.

use crate::args::{COMMON, Command, Flag, Takes};

const WIDTH: usize = 100;
/// The column at which a flag's help starts.
const HELP_COLUMN: usize = 32;

/// Build scripts look for the Khronos version here, to learn which flags they may use.
pub fn version() -> String {
    let version = env!("CARGO_PKG_VERSION");
    format!("spirula {version}, in place of SPIRV-Tools v2026.4\nTarget: SPIR-V 1.6\n")
}

pub fn overview(commands: &[&Command]) -> String {
    let mut text = "Usage: spirula COMMAND [OPTIONS]\n\nCommands:\n".to_owned();
    for command in commands {
        text += &format!("  {:<13}{}\n", command.name, command.summary);
    }
    text + "\n`spirula COMMAND --help` describes one, and `spirula --version` prints the version.\n"
}

pub fn command(command: &Command) -> String {
    let Command { name, summary, usage, about, .. } = command;
    let mut text = format!("{summary}\n\nUsage: spirula {name} {usage}\n");
    for paragraph in about.lines() {
        text.push('\n');
        wrap(&mut text, paragraph, 0);
    }
    text += "\nOptions:\n";
    command
        .flags
        .iter()
        .copied()
        .flatten()
        .chain(&COMMON[1..])
        .for_each(|flag| row(&mut text, flag));
    for group in (command.more_flags)().chunk_by(|a, b| a.0 == b.0) {
        text += &format!("\n{}:\n", group[0].0);
        group.iter().for_each(|(_, flag)| row(&mut text, flag));
    }
    text
}

/// A flag with the name of its value.
pub fn synopsis(flag: &Flag) -> String {
    match flag.takes {
        Takes::Nothing => flag.name.to_owned(),
        Takes::Value(value) if flag.name.len() == 2 => format!("{} {value}", flag.name),
        Takes::Value(value) => format!("{}={value}", flag.name),
        Takes::Optional(value) => format!("{}[={value}]", flag.name),
    }
}

fn row(text: &mut String, flag: &Flag) {
    let head = format!("  {}  ", synopsis(flag));
    *text += &match head.len() > HELP_COLUMN {
        true => format!("{}\n{:HELP_COLUMN$}", head.trim_end(), ""),
        false => format!("{head:HELP_COLUMN$}"),
    };
    wrap(text, flag.help, HELP_COLUMN);
}

/// Appends a paragraph that starts at column `indent`, and ends the line.
fn wrap(text: &mut String, paragraph: &str, indent: usize) {
    let mut column = indent;
    for word in paragraph.split_whitespace() {
        if column > indent && column + 1 + word.len() > WIDTH {
            *text += &format!("\n{:indent$}", "");
            column = indent;
        } else if column > indent {
            text.push(' ');
            column += 1;
        }
        *text += word;
        column += word.len();
    }
    text.push('\n');
}
