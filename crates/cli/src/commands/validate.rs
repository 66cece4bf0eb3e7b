//! `spirula val`, and the validator's flags for the other commands.

use super::Command;
use crate::args::{Args, Flag, TARGET_ENV};
use crate::failure::{Failure, Result};
use crate::folders::{self, Found};
use crate::input::Input;
use crate::json::{self, or_error};
use crate::{input, output, parallel};
use serde_json::{Value, json};
use spirula::{Diagnostic, TargetEnv, ValidateOptions};
use std::path::Path;
use std::process::ExitCode;

pub static COMMAND: Command = Command {
    usage: "[OPTIONS] [INPUT...]",
    about: "Each INPUT is a module, or a folder whose .spv files are checked. Without one, or with \
            `-`, standard input is read. The exit status is 0 if every module is valid, and \
            otherwise 1.",
    flags: &[
        FLAGS,
        &[STRICT, Flag::switch("--json", "Print one JSON object for each module."), parallel::JOBS],
    ],
    replaces_peer: true,
    ..Command::new("val", "Check modules against the rules of SPIR-V and of a client API", |args| {
        or_error(&args, run(&args))
    })
};

pub const SKIP: Flag = Flag::switch(
    "--skip-validation",
    "Do not validate the input. If it is invalid, the result may mean nothing.",
);

const STRICT: Flag = Flag::switch(
    "--strict",
    "Also check the rules of the specifications that spirv-val does not enforce.",
);

pub const FLAGS: &[Flag] = &[
    TARGET_ENV,
    Flag::switch("--before-hlsl-legalization", "Accept what --legalize-hlsl is meant to repair."),
    Flag::switch(
        "--relax-logical-pointer",
        "Accept variables and results of pointer type in logical addressing.",
    ),
    Flag::switch(
        "--relax-struct-store",
        "Accept a store of one struct type to another of the same layout.",
    ),
    Flag::switch(
        "--relax-block-layout",
        "Check blocks as VK_KHR_relaxed_block_layout has it. The default from Vulkan 1.1.",
    ),
    Flag::switch(
        "--uniform-buffer-standard-layout",
        "Check uniform blocks as VK_KHR_uniform_buffer_standard_layout has it.",
    ),
    Flag::switch("--scalar-block-layout", "Check blocks as VK_EXT_scalar_block_layout has it."),
    Flag::switch("--workgroup-scalar-block-layout", "Check Workgroup blocks by the scalar layout."),
    Flag::switch("--skip-block-layout", "Do not check the layout of blocks."),
    Flag::switch("--allow-localsizeid", "Accept LocalSizeId in any environment."),
    Flag::switch(
        "--allow-offset-texture-operand",
        "Accept the Offset image operand in any environment.",
    ),
    Flag::switch(
        "--allow-vulkan-32-bit-bitwise",
        "Accept bit-field operations on any integer width.",
    ),
    Flag::value("--max-struct-members", "N", "The limit on members of a struct."),
    Flag::value("--max-struct-depth", "N", "The limit on nesting of structs."),
    Flag::value("--max-local-variables", "N", "The limit on local variables."),
    Flag::value("--max-global-variables", "N", "The limit on global variables."),
    Flag::value("--max-switch-branches", "N", "The limit on cases of a switch."),
    Flag::value("--max-function-args", "N", "The limit on parameters of a function."),
    Flag::value("--max-control-flow-nesting-depth", "N", "The limit on nesting of control flow."),
    Flag::value("--max-access-chain-indexes", "N", "The limit on indexes of an access chain."),
    Flag::value("--max-id-bound", "N", "The limit on the id bound."),
    Flag::value(
        "--buffer-descriptor-layout",
        "SIZE:ALIGN",
        "Of buffers and acceleration structures in a descriptor heap.",
    ),
    Flag::value("--image-descriptor-layout", "SIZE:ALIGN", "Of images in a descriptor heap."),
    Flag::value("--sampler-descriptor-layout", "SIZE:ALIGN", "Of samplers in a descriptor heap."),
    Flag::value("--tensor-descriptor-layout", "SIZE:ALIGN", "Of tensors in a descriptor heap."),
];

pub fn options(args: &Args) -> Result<ValidateOptions> {
    let mut options = ValidateOptions::new(args.target_env()?.unwrap_or_default());
    for given in args.flags.iter().filter(|given| FLAGS.iter().any(|flag| flag.name == given.name))
    {
        options = options.with_flag(&given.joined()?)?;
    }
    // Other commands validate too, and have no such flag.
    Ok(options.with_strict(args.flags.iter().any(|given| given.name == STRICT.name)))
}

/// Reads a module for the interpreter, which gives an invalid one no meaning.
pub fn read_valid(args: &Args, path: &Path) -> Result<Input> {
    if args.has(SKIP.name) {
        args.refuse(FLAGS.iter().map(|flag| flag.name), "does not go with --skip-validation")?;
        return input::read_module(path, None);
    }
    let options = options(args)?;
    let input = input::read_module(path, args.target_env()?)?;
    spirula::validate(&input.words, &options).map_err(|error| input.failure(&error))?;
    Ok(input)
}

/// Why a module did not pass.
enum Rejection {
    Unread(Failure),
    Invalid(spirula::Error),
}

fn run(args: &Args) -> Result<ExitCode> {
    let (options, env, paths) = (options(args)?, args.target_env()?, paths(args)?);
    // Counting the cores takes longer than checking a small shader.
    let jobs = if paths.len() > 1 || args.has("--jobs") { parallel::jobs(args)? } else { 1 };
    let outcomes = parallel::map(jobs, &paths, |found| check(found, env, &options).err());
    for (name, outcome) in paths.iter().map(|found| input::name(&found.path)).zip(&outcomes) {
        match outcome {
            _ if args.has("--json") => {
                output::print(&json::line(&to_json(name, outcome.as_ref())))?
            }
            Some(Rejection::Unread(failure)) => output::eprint(failure.text()),
            Some(Rejection::Invalid(error)) => output::eprint(Failure::library(name, error).text()),
            None => {}
        }
    }
    let rejected = outcomes.iter().flatten().count();
    if rejected > 0 && paths.len() > 1 && !args.has("--json") {
        output::eprint(&format!("{rejected} of {} modules did not pass\n", paths.len()));
    }
    Ok(if rejected == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn paths(args: &Args) -> Result<Vec<Found>> {
    let mut paths = Vec::new();
    for operand in args.operands.iter().map(Path::new) {
        if operand.as_os_str() == "-" || !operand.is_dir() {
            paths.push(Found::named(operand));
            continue;
        }
        let found = folders::modules_under(operand);
        if found.is_empty() {
            return Err(Failure::about(operand.display(), "it has no .spv files"));
        }
        paths.extend(found);
    }
    Ok(if paths.is_empty() { vec![Found::named(Path::new("-"))] } else { paths })
}

fn check(
    found: &Found,
    env: Option<TargetEnv>,
    options: &ValidateOptions,
) -> std::result::Result<(), Rejection> {
    let path = found.readable().map_err(Rejection::Unread)?;
    let input = input::read_module(path, env).map_err(Rejection::Unread)?;
    spirula::validate(&input.words, options).map_err(Rejection::Invalid)
}

fn to_json(name: String, rejection: Option<&Rejection>) -> Value {
    let errors = match rejection {
        Some(Rejection::Invalid(error)) => error.diagnostics().iter().map(error_json).collect(),
        Some(Rejection::Unread(failure)) => vec![json!({ "message": failure.bare(Some(&name)) })],
        None => Vec::new(),
    };
    json!({ "module": name, "valid": rejection.is_none(), "errors": errors })
}

fn error_json(error: &Diagnostic) -> Value {
    let source = error.source.as_ref().map(|source| {
        json!({
            "file": source.file,
            "line": source.line,
            "column": source.column,
            "text": source.source_line,
        })
    });
    json!({
        "message": error.message,
        "rule": error.rule,
        "vuid": error.vuid,
        "word_offset": error.word_offset,
        "instruction": error.instruction,
        "before": error.before,
        "after": error.after,
        "source": source,
    })
}
