//! Cooperative matrices, small floats and lengths that are computed.

use crate::support::*;
use spirula_exec::{Binding, ErrorKind, Number, Run, RunOptions, Verdict, run, verify};

/// The matrices are 8 by 8, so that each lane has two components. `%first` points to `dst[0]`.
const MATRICES: &str = "
    OpCapability CooperativeMatrixKHR
    OpCapability VulkanMemoryModel
    OpExtension \"SPV_KHR_cooperative_matrix\"
    %A = OpTypeCooperativeMatrixKHR %uint %u3 %u8 %u8 %u0
    %B = OpTypeCooperativeMatrixKHR %uint %u3 %u8 %u8 %u1
    %C = OpTypeCooperativeMatrixKHR %uint %u3 %u8 %u8 %u2
    %first = OpAccessChain %ptr_buffer %dst %u0 %u0";

/// Runs with the 64 words of `dst` counting up from 0.
fn on_counting(invocations: u32, text: &str) -> Result<Run, spirula_exec::Error> {
    let bytes = (0..64u32).flat_map(u32::to_le_bytes).collect();
    let buffers = vec![(Binding::Descriptor { set: 0, binding: 1 }, bytes)];
    run(&compute(invocations, &format!("{MATRICES}\n{text}")), &options(|o| o.buffers = buffers))
}

fn words(text: &str) -> Vec<u32> {
    let run = on_counting(32, text).unwrap();
    run.buffers[0].as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

#[test]
fn a_product_follows_the_layouts_of_its_factors() {
    let found = words(
        "%a = OpCooperativeMatrixLoadKHR %A %first %u0 %u8
         %b = OpCooperativeMatrixLoadKHR %B %first %u1 %u4
         %c = OpCompositeConstruct %C %u1000
         %d = OpCooperativeMatrixMulAddKHR %C %a %b %c
         %twice = OpIAdd %C %d %d
         %sixfold = OpMatrixTimesScalar %C %twice %u3
         OpCooperativeMatrixStoreKHR %first %sixfold %u0 %u8",
    );
    let dot = |at: u32| (0..8).map(|k| (at / 8 * 8 + k) * (at % 8 * 4 + k)).sum::<u32>();
    assert_eq!(found, (0..64).map(|at| 6 * (dot(at) + 1000)).collect::<Vec<_>>());
}

#[test]
fn each_component_is_in_exactly_one_lane() {
    let found = words(
        "%c = OpCooperativeMatrixLoadKHR %C %first %u0 %u8
         %length = OpCooperativeMatrixLengthKHR %uint %C
         %x = OpCompositeExtract %uint %c 0
         %y = OpCompositeExtract %uint %c 1
         %both = OpIAdd %uint %x %y
         %sum = OpGroupNonUniformIAdd %uint %u3 Reduce %both
         put %u0 %length
         put %u1 %sum",
    );
    assert_eq!(found[..2], [2, 63 * 64 / 2]);
}

#[test]
fn a_matrix_of_halves_can_lie_in_a_shared_array_of_words() {
    let found = words(
        "OpCapability Float16
         %half = OpTypeFloat 16
         %H = OpTypeCooperativeMatrixKHR %half %u3 %u8 %u8 %u2
         %F = OpTypeCooperativeMatrixKHR %float %u3 %u8 %u8 %u2
         %Tile = OpTypeArray %uint %u32
         %ptr_Tile = OpTypePointer Workgroup %Tile
         %ptr_shared = OpTypePointer Workgroup %uint
         %tile = OpVariable %ptr_Tile Workgroup
         %c = OpCooperativeMatrixLoadKHR %C %first %u0 %u8
         %f = OpConvertUToF %F %c
         %h = OpFConvert %H %f
         %corner = OpAccessChain %ptr_shared %tile %u0
         OpCooperativeMatrixStoreKHR %corner %h %u0 %u4
         %own = OpAccessChain %ptr_shared %tile %tid
         %pair = OpLoad %uint %own
         put %tid %pair",
    );
    // 0 and 1, 2 and 3, and in the second row 8 and 9.
    assert_eq!([found[0], found[1], found[4]], [0x3c00_0000, 0x4200_4000, 0x4880_4800]);
}

#[test]
fn a_matrix_needs_its_whole_subgroup_and_buffer() {
    let load = |stride| format!("%c = OpCooperativeMatrixLoadKHR %C %first %u0 {stride}");
    let undefined = ErrorKind::UndefinedBehaviour;
    assert_fails(on_counting(16, &load("%u8")), undefined, "only a part of a subgroup");
    assert_fails(on_counting(32, &load("%u9")), undefined, "reaches past its buffer");
    assert_fails(on_counting(32, &load("%tid")), undefined, "is not uniform");
}

#[test]
fn small_floats_are_rounded_to_their_own_precision() {
    let through = |ty: &str, value: &str, decoration: &str| {
        let text = format!(
            "OpCapability BFloat16TypeKHR
             OpCapability Float8EXT
             OpExtension \"SPV_KHR_bfloat16\"
             OpExtension \"SPV_EXT_float8\"
             {decoration}
             %small = OpTypeFloat {ty}
             %x = OpFConvert %small {value}
             %y = OpFConvert %float %x
             %z = OpConvertFToU %uint %y
             put %u0 %z"
        );
        written(1, &text)
    };
    assert_eq!(through("16 BFloat16KHR", "%f1001", ""), "1000");
    assert_eq!(through("8 Float8E5M2EXT", "%f1001", ""), "1024");
    assert_eq!(through("8 Float8E4M3EXT", "%f1001", ""), "?");
    let saturated = "OpDecorate %x SaturatedToLargestFloat8NormalConversionEXT";
    assert_eq!(through("8 Float8E4M3EXT", "%f1001", saturated), "448");
}

#[test]
fn a_mixed_dot_product_adds_to_its_accumulator() {
    let text = "OpCapability Float16
                OpCapability DotProductFloat16AccFloat32VALVE
                OpExtension \"SPV_VALVE_mixed_float_dot_product\"
                %half = OpTypeFloat 16
                %v2half = OpTypeVector %half 2
                %wide = OpConstantComposite %v2float %f300 %f2
                %v = OpFConvert %v2half %wide
                %dot = OpFDot2MixAcc32VALVE %float %v %v %f1
                %n = OpConvertFToU %uint %dot
                put %u0 %n";
    assert_eq!(written(1, text), "90005");
}

#[test]
fn a_computed_length_must_be_positive() {
    let module = compute(
        1,
        "OpDecorate %size SpecId 0
         %size = OpSpecConstant %uint 1
         %length = OpSpecConstantOp %uint UDiv %size %u4
         %List = OpTypeArray %uint %length
         %ptr_List = OpTypePointer Function %List
         %list = OpVariable %ptr_List Function
         %item = OpAccessChain %ptr_local %list %u2
         OpStore %item %length
         %x = OpLoad %uint %item
         put %u0 %x",
    );
    let with =
        |size| run(&module, &options(|o| o.spec_constants = vec![(0, Number::Unsigned(size))]));
    let undefined = ErrorKind::UndefinedBehaviour;
    assert_fails(run(&module, &RunOptions::default()), undefined, "make a length 0");
    assert_fails(with(8), undefined, "index 2 is out of range for 2 elements");
    assert_eq!(values(&with(12).unwrap(), "dst"), "3");
    // No value near the default will do, so the search has to follow the length.
    let verification = verify(&module, &module, &Default::default());
    assert_eq!((verification.verdict, verification.values_compared > 0), (Verdict::Same, true));
}
