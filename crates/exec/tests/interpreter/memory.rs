//! Layouts, descriptors, device addresses, shared memory and atomics.

use crate::support::*;
use spirula_exec::{Binding, ErrorKind, Run, run};

const INPUT: Binding = Binding::Descriptor { set: 0, binding: 0 };

/// Runs with a block `%input` of these members, whose bytes are given.
fn with_block(class: &str, members: &str, bytes: Vec<u8>, text: &str) -> Run {
    let (binding, decorations) = match class {
        "PushConstant" => (Binding::PushConstants, ""),
        _ => (INPUT, "OpDecorate %input DescriptorSet 0\nOpDecorate %input Binding 0"),
    };
    let block = format!(
        "{members}
         {decorations}
         OpDecorate %Block Block
         %ptr_block = OpTypePointer {class} %Block
         %input = OpVariable %ptr_block {class}
         {text}"
    );
    run(&compute(1, &block), &options(|options| options.buffers = vec![(binding, bytes)])).unwrap()
}

#[test]
fn matrices_follow_their_stride_and_order() {
    for (order, expected) in [("ColMajor", "8 8"), ("RowMajor", "5 5")] {
        let members = format!(
            "%mat2 = OpTypeMatrix %v2float 2
             %Block = OpTypeStruct %mat2
             OpMemberDecorate %Block 0 Offset 16
             OpMemberDecorate %Block 0 MatrixStride 16
             OpMemberDecorate %Block 0 {order}"
        );
        let text = "%ptr_float = OpTypePointer Uniform %float
                    %whole = OpLoad %Block %input
                    %a = OpCompositeExtract %float %whole 0 1 0
                    %place = OpAccessChain %ptr_float %input %u0 %u1 %tid
                    %b = OpLoad %float %place
                    %x = OpConvertFToU %uint %a
                    %y = OpConvertFToU %uint %b
                    put %u0 %x
                    put %u1 %y";
        let floats = (0..12u8).flat_map(|n| f32::from(n).to_le_bytes()).collect();
        assert_eq!(values(&with_block("Uniform", &members, floats, text), "dst"), expected);
    }
}

#[test]
fn narrow_and_wide_scalars_touch_only_their_own_bytes() {
    let members = "OpCapability Int8
                   OpCapability Int16
                   OpCapability Int64
                   %byte = OpTypeInt 8 1
                   %short = OpTypeInt 16 0
                   %long = OpTypeInt 64 0
                   %Block = OpTypeStruct %byte %short %long
                   OpMemberDecorate %Block 0 Offset 1
                   OpMemberDecorate %Block 1 Offset 6
                   OpMemberDecorate %Block 2 Offset 8";
    let text = "%old = OpLoad %Block %input
                %a = OpCompositeExtract %byte %old 0
                %negative = OpSNegate %byte %a
                %b = OpSConvert %short %negative
                %c = OpUConvert %long %b
                %new = OpCompositeConstruct %Block %negative %b %c
                OpStore %input %new";
    let run = with_block("StorageBuffer", members, vec![2; 16], text);
    assert_eq!(run.buffers[0], [2, 254, 2, 2, 2, 2, 254, 255, 254, 255, 0, 0, 0, 0, 0, 0]);
    assert_eq!(values(&run, "set0_binding0"), "-2 65534 65534");
}

#[test]
fn a_runtime_array_fills_the_rest_of_its_buffer() {
    let members = "%Block = OpTypeStruct %uint %uints
                   OpMemberDecorate %Block 0 Offset 0
                   OpMemberDecorate %Block 1 Offset 8";
    let text = "%length = OpArrayLength %uint %input 1\nput %u0 %length";
    assert_eq!(values(&with_block("StorageBuffer", members, vec![0; 28], text), "dst"), "5");
    let binding = Binding::Descriptor { set: 0, binding: 1 };
    let two_words = options(|options| options.buffers = vec![(binding, vec![0; 8])]);
    let result = run(&compute(3, "put %tid %u1"), &two_words);
    assert_fails(result, ErrorKind::UndefinedBehaviour, "index 2 is out of range for 2");
}

#[test]
fn a_device_address_in_a_push_constant_can_be_followed() {
    let members = "OpCapability PhysicalStorageBufferAddresses
                   %address = OpTypePointer PhysicalStorageBuffer %uint
                   OpDecorate %address ArrayStride 4
                   %Block = OpTypeStruct %address %address
                   OpMemberDecorate %Block 0 Offset 0
                   OpMemberDecorate %Block 1 Offset 8";
    let text = "%both = OpLoad %Block %input
                %first = OpCompositeExtract %address %both 0
                %second = OpCompositeExtract %address %both 1
                %third_word = OpPtrAccessChain %address %first %u2
                OpStore %third_word %u77 Aligned 4
                %seen = OpLoad %uint %second Aligned 4
                put %u0 %seen";
    let addresses = [0x1000u64, 0x1008].map(u64::to_le_bytes).concat();
    assert_eq!(values(&with_block("PushConstant", members, addresses, text), "dst"), "77");
}

#[test]
fn each_descriptor_of_an_array_has_its_own_memory() {
    let text = "OpName %many \"many\"
                OpDecorate %many DescriptorSet 0
                OpDecorate %many Binding 0
                %array = OpTypeArray %Uints %u2
                %ptr_array = OpTypePointer StorageBuffer %array
                %many = OpVariable %ptr_array StorageBuffer
                %place = OpAccessChain %ptr_buffer %many %tid %u0 %u3
                OpStore %place %tid";
    let run = run(&compute(2, text), &Default::default()).unwrap();
    assert_eq!([values(&run, "many[0].0[3]"), values(&run, "many[1].0[3]")], ["0", "1"]);
}

#[test]
fn a_barrier_shows_shared_memory_to_other_subgroups() {
    let exchange = |barrier| {
        let text = format!(
            "%tile_type = OpTypeArray %uint %u64
             %ptr_tile = OpTypePointer Workgroup %tile_type
             %ptr_shared = OpTypePointer Workgroup %uint
             %tile = OpVariable %ptr_tile Workgroup
             %own = OpAccessChain %ptr_shared %tile %tid
             OpStore %own %tid
             {barrier}
             %last = OpAccessChain %ptr_shared %tile %u63
             %seen = OpLoad %uint %last"
        );
        written(64, &format!("{text}\n{}", only_if("OpIEqual %bool %tid %u0", "put %u0 %seen")))
    };
    assert_eq!(exchange("OpControlBarrier %u2 %u2 %u264"), "63");
    assert_eq!(exchange(""), "?");
}

#[test]
fn atomics_return_the_old_value() {
    let text = "put %u0 %u10
                %total = OpAccessChain %ptr_buffer %dst %u0 %u0
                %a = OpAtomicIAdd %uint %total %u1 %u0 %u5
                %b = OpAtomicCompareExchange %uint %total %u1 %u0 %u0 %u99 %u14
                %c = OpAtomicCompareExchange %uint %total %u1 %u0 %u0 %u3 %u15
                %d = OpAtomicSMin %uint %total %u1 %u0 %n1
                %e = OpAtomicUMin %uint %total %u1 %u0 %u7
                put %u1 %a
                put %u2 %b
                put %u3 %c
                put %u4 %d
                put %u5 %e";
    assert_eq!(written(1, text), "7 10 15 15 3 4294967295");
}

#[test]
fn every_workgroup_of_a_dispatch_runs() {
    let text = "%total = OpAccessChain %ptr_buffer %dst %u0 %u0
                %old = OpAtomicIIncrement %uint %total %u1 %u0";
    let options = options(|options| {
        options.groups = Some([2, 3, 1]);
        options.buffers = vec![(Binding::Descriptor { set: 0, binding: 1 }, vec![0; 4])];
    });
    assert_eq!(values(&run(&compute(40, text), &options).unwrap(), "dst"), "240");
}
