//! The flags of `passes/interface`.

use super::{Argument, Pass};
use crate::LiveInputs;
use crate::driver::recipes::remove_unused_outputs;
use crate::passes::interface::split_descriptors::{Splitting, split_descriptors};
use crate::passes::interface::{
    bindings, combine_samplers, dead_members, dead_outputs, dynamic_index, entry_points,
    flatten_arrays, packing, robust, split_samplers, split_varyings, unused_tails, volatile,
};

pub const PASSES: &[Pass] = &[
    Pass::module(
        "--descriptor-scalar-replacement",
        |module, context| split_descriptors(module, context, Splitting::Both),
        "Gives each used element of an array or struct of descriptors its own variable. Element i \
         of an array at binding b gets binding b+i. Indices must be constant.",
    )
    .changing_meaning(),
    Pass::module(
        "--descriptor-array-scalar-replacement",
        |module, context| split_descriptors(module, context, Splitting::Arrays),
        "As --descriptor-scalar-replacement, for arrays only.",
    )
    .changing_meaning(),
    Pass::module(
        "--descriptor-composite-scalar-replacement",
        |module, context| split_descriptors(module, context, Splitting::Structs),
        "As --descriptor-scalar-replacement, for structs and arrays of them only.",
    )
    .changing_meaning(),
    Pass::module(
        "--legalize-multidim-array",
        flatten_arrays::flatten_arrays,
        "Turns each array of arrays of descriptors into one array, in row-major order.",
    )
    .changing_meaning(),
    Pass::module(
        "--replace-desc-array-access-using-var-index",
        |module, context| dynamic_index::switch_on_indices(module, context, |_, _| true),
        "Replaces a variable index into a fixed-size array of descriptors by a switch with a case \
         for each element. Derivatives are then defined only where a quad agrees on the index.",
    )
    .changing_meaning(),
    Pass::module(
        "--convert-to-sampled-image",
        combine_samplers::combine_samplers,
        "Turns the image at each given descriptor set and binding, and any sampler there, into a \
         combined image sampler.",
    )
    .taking(Argument {
        name: "SET:BINDING ...",
        required: true,
        check: |text| bindings::parse_pairs(text).map(drop),
    })
    .changing_meaning(),
    Pass::module(
        "--split-combined-image-sampler",
        split_samplers::split_samplers,
        "Splits each combined image sampler, in variables and parameters, into an image and a \
         sampler. Both keep its binding.",
    )
    .changing_meaning(),
    Pass::module(
        "--resolve-binding-conflicts",
        bindings::resolve_conflicts,
        "Raises bindings until no two resources of an entry point share one. Of an image and a \
         sampler, the sampler moves.",
    )
    .changing_meaning(),
    Pass::module(
        "--switch-descriptorset",
        bindings::switch_descriptor_set,
        "Moves the resources of one descriptor set to another.",
    )
    .taking(Argument {
        name: "FROM:TO",
        required: true,
        check: |text| bindings::parse_pair(text).map(drop),
    })
    .changing_meaning(),
    Pass::module(
        "--remove-unused-interface-variables",
        entry_points::list_used_variables,
        "Makes each entry point list exactly the variables that it uses. It may then no longer \
         match its neighbouring stages.",
    )
    .changing_meaning(),
    Pass::module(
        "--eliminate-dead-input-components",
        unused_tails::shorten_vertex_inputs,
        "Shortens a vertex shader's input arrays to the last element that it reads.",
    )
    .changing_meaning(),
    Pass::module(
        "--eliminate-dead-input-components-all-stages",
        unused_tails::shorten_inputs,
        "The same, and in every stage removes the unread members at the end of input blocks. The \
         stage before must then follow.",
    )
    .changing_meaning(),
    Pass::module(
        "--eliminate-dead-output-components",
        unused_tails::shorten_outputs,
        "Removes the unwritten members at the end of output blocks, and the unwritten elements at \
         the end of a fragment shader's output arrays. The next stage must not declare them.",
    )
    .changing_meaning(),
    Pass::module(
        "--analyze-live-input",
        dead_outputs::analyze_live_inputs,
        "Changes nothing, and prints the inputs that a tessellation, geometry or fragment shader \
         reads, as --eliminate-dead-output-stores takes them.",
    ),
    Pass::module(
        "--eliminate-dead-output-stores",
        dead_outputs::remove_dead_stores,
        "Removes the stores to output locations, PointSize, ClipDistance and CullDistance, except \
         those in LIST, such as 0,3,PointSize or `none`. What is captured or read back stays.",
    )
    .taking(Argument {
        name: "LIST",
        required: true,
        check: |text| text.parse::<LiveInputs>().map(drop),
    })
    .changing_meaning(),
    Pass::recipe(
        "--remove-unused-outputs",
        remove_unused_outputs,
        "As --eliminate-dead-code-aggressive, and removes the outputs that no instruction uses, apart \
         from built-ins and transform feedback. The next stage must not declare them.",
    )
    .pruning()
    .changing_meaning(),
    Pass::module(
        "--split-interface-variables",
        split_varyings::split_varyings,
        "Gives each scalar or vector of an input or output array or matrix its own variable, at the \
         same location.",
    )
    .changing_meaning(),
    Pass::module(
        "--eliminate-dead-members",
        dead_members::remove_dead_members,
        "Removes struct members that nothing reads; the others keep their offsets. Storage buffers \
         and what passes between stages stay whole.",
    ),
    Pass::module(
        "--struct-packing",
        packing::pack_struct,
        "Gives the members of the named struct the offsets of a rule: std140, std430, scalar (each \
         also with EnhancedLayout appended), hlslCbuffer or hlslCbufferPackOffset.",
    )
    .taking(Argument {
        name: "NAME:RULE",
        required: true,
        check: |text| packing::parse(text).map(drop),
    })
    .changing_meaning(),
    Pass::module(
        "--graphics-robust-access",
        robust::clamp_indices,
        "Clamps each index into its array, matrix or vector, as robustBufferAccess would.",
    ),
    Pass::module(
        "--spread-volatile-semantics",
        volatile::spread_volatile,
        "Marks as volatile the built-ins that can change while an invocation runs: those of the \
         subgroup in ray tracing stages, RayTmax, and HelperInvocation from SPIR-V 1.6 on.",
    ),
];
