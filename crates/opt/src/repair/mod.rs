//! Passes that repair what front ends emit, or avoid what drivers get wrong.

pub(crate) mod call_arguments;
pub(crate) mod forward_references;
pub(crate) mod handles;
pub(crate) mod interlock;
pub(crate) mod interpolants;
pub(crate) mod leftovers;
mod stage_opcodes;
pub(crate) mod storage_classes;
mod unreachable_in_loops;

use crate::Pass;

pub(crate) const PASSES: &[Pass] = &[
    Pass::function(
        "--fix-storage-class",
        storage_classes::fix_storage_classes,
        "Gives each derived pointer the storage class and the type of what it points to.",
    ),
    Pass::function(
        "--fix-func-call-param",
        call_arguments::pass_variables,
        "Where a call takes an access chain, passes a variable that is copied in and out.",
    ),
    Pass::function(
        "--interpolate-fixup",
        interpolants::fix_interpolants,
        "Where InterpolateAtCentroid, InterpolateAtSample or InterpolateAtOffset takes a loaded \
         input, makes it take the pointer.",
    ),
    Pass::module(
        "--fix-opextinst-opcodes",
        forward_references::fix_opcodes,
        "Uses OpExtInstWithForwardRefsKHR for exactly the non-semantic instructions that refer ahead.",
    ),
    Pass::module(
        "--replace-invalid-opcode",
        stage_opcodes::replace_invalid_opcodes,
        "Removes derivatives, implicit-LOD samples and barriers from stages that lack them, with a \
         warning. A result becomes the bits 0xDEADBEEF.",
    )
    .changing_meaning(),
    Pass::function(
        "--workaround-1209",
        unreachable_in_loops::break_instead,
        "Replaces OpUnreachable inside a loop, which some drivers miscompile, by a break.",
    ),
];
