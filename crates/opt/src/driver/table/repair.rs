//! The flags of `passes/repair`.

use super::Pass;
use crate::passes::repair::{
    call_arguments, forward_references, interlock, interpolants, stage_opcodes, storage_classes,
    unreachable_in_loops,
};

pub const PASSES: &[Pass] = &[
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
        "--place-invocation-interlock",
        interlock::place_critical_sections,
        "Leaves each entry point one critical section, which it enters once: outside all calls and \
         control flow, and around all the sections that it had.",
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
