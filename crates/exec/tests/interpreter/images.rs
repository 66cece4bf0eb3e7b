//! Storage images hold texels, and a sample depends on every operand.

use crate::support::*;
use spirula_exec::run;
use std::collections::BTreeSet;

#[test]
fn a_storage_image_keeps_what_is_written() {
    let text = "OpName %image \"image\"
                OpDecorate %image DescriptorSet 0
                OpDecorate %image Binding 0
                %image_type = OpTypeImage %uint 2D 0 0 0 2 R32ui
                %ptr_image = OpTypePointer UniformConstant %image_type
                %ptr_texel = OpTypePointer Image %uint
                %image = OpVariable %ptr_image UniformConstant
                %at = OpConstantComposite %v2uint %u2 %u3
                %texel = OpConstantComposite %v4uint %u5 %u0 %u0 %u1
                %loaded = OpLoad %image_type %image
                OpImageWrite %loaded %at %texel
                %place = OpImageTexelPointer %ptr_texel %image %at %u0
                %old = OpAtomicIAdd %uint %place %u1 %u0 %u4
                %read = OpImageRead %v4uint %loaded %at
                %red = OpCompositeExtract %uint %read 0
                put %u0 %old
                put %u1 %red";
    let run = run(&compute(1, text), &Default::default()).unwrap();
    assert_eq!(values(&run, "dst"), "5 9");
    assert_eq!(values(&run, "image(2, 3).r"), "9");
}

fn sampled([image, sampler]: [u32; 2], instruction: &str) -> String {
    let text = format!(
        "OpDecorate %image DescriptorSet 0
         OpDecorate %image Binding {image}
         OpDecorate %sampler DescriptorSet 1
         OpDecorate %sampler Binding {sampler}
         %image_type = OpTypeImage %float 2D 0 0 0 1 Unknown
         %sampler_type = OpTypeSampler
         %both_type = OpTypeSampledImage %image_type
         %ptr_image = OpTypePointer UniformConstant %image_type
         %ptr_sampler = OpTypePointer UniformConstant %sampler_type
         %image = OpVariable %ptr_image UniformConstant
         %sampler = OpVariable %ptr_sampler UniformConstant
         %offset = OpConstantComposite %v2uint %u1 %u0
         %flat = OpConstantNull %v2float
         %a = OpLoad %image_type %image
         %b = OpLoad %sampler_type %sampler
         %both = OpSampledImage %both_type %a %b
         %texel = {instruction}
         %red = OpCompositeExtract %float %texel 0
         OpStore %color %red"
    );
    values(&run(&fragment(&text), &Default::default()).unwrap(), "color")
}

#[test]
fn any_change_to_a_sample_shows() {
    let plain = "OpImageSampleImplicitLod %v4float %both %at";
    let results = [
        sampled([0, 0], plain),
        sampled([2, 0], plain),
        sampled([0, 2], plain),
        sampled([0, 0], "OpImageSampleImplicitLod %v4float %both %flat"),
        sampled([0, 0], &format!("{plain} Bias %f1")),
        sampled([0, 0], &format!("{plain} ConstOffset %offset")),
        sampled([0, 0], "OpImageSampleExplicitLod %v4float %both %at Lod %f1"),
        sampled([0, 0], "OpImageSampleExplicitLod %v4float %both %at Lod %f2"),
        sampled([0, 0], "OpImageSampleExplicitLod %v4float %both %at Grad %at %flat"),
        sampled([0, 0], "OpImageSampleExplicitLod %v4float %both %at Grad %flat %at"),
        sampled([0, 0], "OpImageGather %v4float %both %at %u0"),
        sampled([0, 0], "OpImageGather %v4float %both %at %u1"),
        sampled([0, 0], "OpImageFetch %v4float %a %offset"),
    ];
    assert_eq!(BTreeSet::from_iter(&results).len(), results.len(), "{results:#?}");
    assert_eq!(sampled([0, 0], plain), results[0]);
}
