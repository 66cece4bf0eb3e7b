//! `spirula val`, and the validator's flags for the other commands.

use crate::args::{Args, Flag, TARGET_ENV};
use crate::failure::Result;
use spirula::ValidateOptions;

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
    Ok(options)
}
