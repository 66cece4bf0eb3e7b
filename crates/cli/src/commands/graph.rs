//! `spirula cfg`

use super::Command;
use crate::args::{Args, Flag};
use crate::failure::Result;
use crate::{input, output};
use std::path::Path;
use std::process::ExitCode;

pub static COMMAND: Command = Command {
    about: "Loops, selections and switches are nested boxes. \
            To see the picture: spirula cfg shader.spv | dot -Tsvg -o shader.svg\n\
            Without INPUT, or with `-`, standard input is read.",
    flags: &[&[Flag::value("-o", "FILE", "Write to FILE. The default is standard output.")]],
    replaces_peer: true,
    ..Command::new("cfg", "Draw the control-flow graph, for Graphviz", run)
};

fn run(args: Args) -> Result<ExitCode> {
    let input = input::read_module(args.input()?, None)?;
    let graph = spirula::control_flow_graph(&input.words);
    let graph = graph.map_err(|error| input.failure(&error))?;
    output::write(args.path("-o").unwrap_or(Path::new("-")), graph.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}
