//! `spirula dis`

use super::Command;
use crate::args::{Args, Flag};
use crate::failure::Result;
use crate::{input, output, system};
use spirula::DisassembleOptions;
use std::io::IsTerminal;
use std::path::Path;
use std::process::ExitCode;

pub static COMMAND: Command = Command {
    about: "INPUT need not be valid. Without it, or with `-`, standard input is read.",
    flags: &[&[
        Flag::value("-o", "FILE", "Write to FILE. The default is standard output."),
        Flag::switch("--color", "Use colour. The default on a terminal, unless NO_COLOR is set."),
        Flag::switch("--no-color", "Do not use colour."),
        Flag::switch("--no-indent", "Do not line up the opcodes."),
        Flag::switch("--no-header", "Leave out the header."),
        Flag::switch("--raw-id", "Show ids as numbers, not as friendly names."),
        Flag::switch("--nested-indent", "Indent blocks by their nesting in control flow."),
        Flag::switch("--reorder-blocks", "Show blocks in structured order, not in the module's."),
        Flag::switch("--offsets", "Show the offset of each instruction in bytes."),
        Flag::switch("--comment", "Add section titles, and decorations as comments."),
        Flag::switch(
            "--handle-unknown-opcodes",
            "Show an instruction that the grammar lacks as OpUnknown, which assembles again.",
        ),
    ]],
    replaces_peer: true,
    ..Command::new("dis", "Disassemble a module into text", run)
};

fn run(args: Args) -> Result<ExitCode> {
    let out = args.path("-o").unwrap_or(Path::new("-"));
    let terminal = output::is_stdout(out) && std::io::stdout().is_terminal();
    let mut options = DisassembleOptions::default();
    let asked = args.flags.iter().rfind(|given| given.name.ends_with("-color"));
    let wanted = match asked {
        Some(given) => given.name == "--color",
        None => terminal && !anstyle_query::no_color() && anstyle_query::term_supports_color(),
    };
    // A Windows console shows colour codes only once it is told to, and an old one never.
    let is_shown = wanted && terminal && system::enable_colour();
    options.color = is_shown || (wanted && asked.is_some());
    options.replace_controls = terminal;
    options.indent = !args.has("--no-indent");
    options.header = !args.has("--no-header");
    options.friendly_names = !args.has("--raw-id");
    options.nested_indent = args.has("--nested-indent");
    options.reorder_blocks = args.has("--reorder-blocks");
    options.offsets = args.has("--offsets");
    options.comments = args.has("--comment");
    options.unknown_opcodes = args.has("--handle-unknown-opcodes");
    let input = input::read_module(args.input()?, None)?;
    let text = spirula::disassemble_to_bytes(&input.words, &options);
    output::write(out, &text.map_err(|error| input.failure(&error))?)?;
    Ok(ExitCode::SUCCESS)
}
