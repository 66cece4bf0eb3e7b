//! `spirula link`

use super::Command;
use crate::args::{Args, Flag, TARGET_ENV};
use crate::failure::{Failure, Result};
use crate::{input, output};
use spirula::LinkOptions;
use std::path::Path;
use std::process::ExitCode;

const FUNCTION_VARIANTS: &[Flag] = &[
    Flag::value("--fnvar-targets", "FILE", "Refused: function variants are not supported."),
    Flag::value("--fnvar-architectures", "FILE", "Refused: function variants are not supported."),
    Flag::switch("--fnvar-capabilities", "Refused: function variants are not supported."),
];

pub static COMMAND: Command = Command {
    usage: "[OPTIONS] INPUT...",
    about: "Resolves imports against exports, and keeps one of each type, constant and string. If \
            every INPUT is valid, so is the result.",
    flags: &[
        &[
            Flag::value(
                "-o",
                "FILE",
                "Write to FILE; `-` is standard output. The default is out.spv.",
            ),
            Flag::switch("--create-library", "Keep the exports, so that it can be linked again."),
            Flag::switch("--allow-partial-linkage", "Keep imports that no module exports."),
            Flag::switch(
                "--allow-pointer-mismatch",
                "Cast the pointers that a function takes or returns, if its import has other \
                 pointees.",
            ),
            Flag::switch(
                "--use-highest-version",
                "Link modules of different SPIR-V versions, and write the highest.",
            ),
            Flag::switch("--verify-ids", "Check that no id is defined twice. This is always done."),
            Flag::value(
                "--max-id-bound",
                "N",
                "The largest id bound of the result. The default is 4194303.",
            ),
            TARGET_ENV,
        ],
        FUNCTION_VARIANTS,
    ],
    replaces_peer: true,
    ..Command::new("link", "Join modules, and resolve their imports", run)
};

fn run(args: Args) -> Result<ExitCode> {
    let why = "is for function variants (SPV_INTEL_function_variants), which are not supported";
    args.refuse(FUNCTION_VARIANTS.iter().map(|flag| flag.name), why)?;
    if args.operands.is_empty() {
        return Err(args.usage_error("expected at least one input"));
    }
    let target_env = args.target_env()?;
    let mut options = LinkOptions::default();
    options.target_env = target_env.unwrap_or_default();
    options.create_library = args.has("--create-library");
    options.allow_partial_linkage = args.has("--allow-partial-linkage");
    options.allow_pointer_mismatch = args.has("--allow-pointer-mismatch");
    options.use_highest_version = args.has("--use-highest-version");
    options.max_id_bound = args.value("--max-id-bound")?.unwrap_or(options.max_id_bound);
    let mut modules = Vec::new();
    for path in &args.operands {
        let input = input::read_module(Path::new(path), target_env)?;
        options.names.push(input.name);
        modules.push(input.words);
    }
    let words = spirula::link(&modules, &options).map_err(|error| {
        let lines = error.diagnostics().iter().map(|fault| format!("error: {fault}\n"));
        Failure::Message(lines.collect())
    })?;
    output::write_module(args.path("-o").unwrap_or(Path::new("out.spv")), &words)?;
    Ok(ExitCode::SUCCESS)
}
