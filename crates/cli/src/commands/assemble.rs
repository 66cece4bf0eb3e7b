//! `spirula as`

use super::Command;
use crate::args::{Args, Flag, TARGET_VERSION};
use crate::failure::{Failure, Result};
use crate::{input, output};
use spirula::AssembleOptions;
use std::path::Path;
use std::process::ExitCode;

pub static COMMAND: Command = Command {
    about: "INPUT is assembly text or a hex dump. Without it, or with `-`, standard input is read.",
    flags: &[&[
        Flag::value("-o", "FILE", "Write to FILE; `-` is standard output. The default is out.spv."),
        Flag::switch(
            "--preserve-numeric-ids",
            "Give `%12` the id 12, and number the other names in the gaps.",
        ),
        TARGET_VERSION,
    ]],
    replaces_peer: true,
    ..Command::new("as", "Assemble text into a binary module", run)
};

fn run(args: Args) -> Result<ExitCode> {
    let mut options = AssembleOptions::default();
    options.target_env = args.target_env()?;
    options.preserve_numeric_ids = args.has("--preserve-numeric-ids");
    let path = args.input()?;
    let (name, bytes) = (input::name(path), input::read_bytes(path)?);
    if spirula::is_binary(&bytes) {
        return Err(Failure::about(name, "it is a binary module already; `spirula dis` shows it"));
    }
    let words = input::parse_text(&name, &bytes, |_| options)?;
    output::write_module(args.path("-o").unwrap_or(Path::new("out.spv")), &words)?;
    Ok(ExitCode::SUCCESS)
}
