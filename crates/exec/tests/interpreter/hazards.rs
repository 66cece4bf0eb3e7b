//! Descriptors that are used, operands that must be uniform, and bindings that are one buffer.

use crate::support::*;
use spirula_exec::{Binding, ErrorKind, Verdict, VerifyOptions, run, verify};

/// `src` is one buffer, `many` four of them, `maps` four textures, and `table` in the push constants.
const RESOURCES: &str = "
    OpCapability ShaderNonUniform
    OpName %many \"many\"
    OpDecorate %src DescriptorSet 0
    OpDecorate %src Binding 0
    OpDecorate %src NonWritable
    OpDecorate %many DescriptorSet 0
    OpDecorate %many Binding 2
    OpDecorate %maps DescriptorSet 0
    OpDecorate %maps Binding 3
    OpDecorate %four ArrayStride 4
    OpDecorate %Table Block
    OpMemberDecorate %Table 0 Offset 0
    OpMemberDecorate %Table 1 Offset 16
    %Many = OpTypeArray %Uints %u4
    %ptr_Many = OpTypePointer StorageBuffer %Many
    %image = OpTypeImage %float 2D 0 0 0 1 Unknown
    %map = OpTypeSampledImage %image
    %Maps = OpTypeArray %map %u4
    %ptr_Maps = OpTypePointer UniformConstant %Maps
    %ptr_map = OpTypePointer UniformConstant %map
    %four = OpTypeArray %uint %u4
    %Table = OpTypeStruct %four %v4uint
    %ptr_Table = OpTypePointer PushConstant %Table
    %ptr_push = OpTypePointer PushConstant %uint
    %origin = OpConstantNull %v2float
    %src = OpVariable %ptr_Uints StorageBuffer
    %many = OpVariable %ptr_Many StorageBuffer
    %maps = OpVariable %ptr_Maps UniformConstant
    %table = OpVariable %ptr_Table PushConstant\n";

const FROM_MANY: &str = "%p = OpAccessChain %ptr_buffer %many %k %u0 %u0\n%x = OpLoad %uint %p\n";
const FROM_TABLE: &str = "%p = OpAccessChain %ptr_push %table %u0 %k\n%x = OpLoad %uint %p\n";
const HANDLE: &str = "%p = OpAccessChain %ptr_map %maps %k\n%h = OpLoad %map %p\n";
const SAMPLE: &str = "%texel = OpImageSampleExplicitLod %v4float %h %origin Lod %f0\n";
const PROMISE: &str = "OpDecorate %x Uniform\n%x = OpIAdd %uint %k %u1\n";

/// Four invocations, each with its own `%k`.
fn kernel(text: &str) -> Vec<u32> {
    compute(4, &format!("{RESOURCES}%k = OpCopyObject %uint %tid\nput %tid %u1\n{text}"))
}

fn in_one_lane(body: &str) -> String {
    only_if("OpIEqual %bool %k %u2", body)
}

fn verdict(before: &[u32], after: &[u32], change: impl FnOnce(&mut VerifyOptions)) -> String {
    let mut options = VerifyOptions::default();
    change(&mut options);
    match verify(before, after, &options).verdict {
        Verdict::Differs(difference) => difference.to_string(),
        Verdict::Inconclusive(why) => why,
        _ => "same".into(),
    }
}

/// `after` is worse than `before`, and not the other way round, though the values are the same.
#[track_caller]
fn assert_worse(before: &str, after: &str, expected: &str) {
    let (before, after) = (kernel(before), kernel(after));
    let found = verdict(&before, &after, |_| {});
    assert!(found.starts_with(expected), "{found}");
    assert_eq!(verdict(&after, &before, |_| {}), "same");
    assert_eq!(verdict(&after, &after, |_| {}), "same");
    assert_eq!(verdict(&before, &after, |options| options.values_only = true), "same");
}

fn warnings(text: &str) -> String {
    run(&kernel(text), &Default::default()).unwrap().warnings.join("\n")
}

#[test]
fn a_run_warns_of_each_operand_that_is_not_uniform() {
    for (text, expected) in [
        (FROM_MANY, "a descriptor index is not uniform"),
        (&format!("{HANDLE}{SAMPLE}"), "a descriptor index is not uniform"),
        (FROM_TABLE, "an index into the push constants is not uniform"),
        (PROMISE, "a value that is decorated Uniform is not uniform"),
    ] {
        assert!(warnings(text).starts_with(expected), "{}", warnings(text));
        assert_eq!(warnings(&in_one_lane(text)), "");
    }
    assert_eq!(warnings(&format!("OpDecorate %p NonUniform\n{FROM_MANY}")), "");
    assert_eq!(warnings(&FROM_TABLE.replace("%u0 %k", "%u1 %k")), "");
    assert_eq!(warnings(HANDLE), "");
}

#[test]
fn a_speculated_access_differs() {
    let read = "%p = OpAccessChain %ptr_buffer %src %u0 %u0\n%x = OpLoad %uint %p\n";
    let never = only_if("OpIEqual %bool %k %u9", read);
    assert_worse(&never, read, "set 0 binding 0: unused before, used (an access, at `");
    assert_worse("", "%n = OpArrayLength %uint %src 0", "set 0 binding 0: unused");
    let marked = format!("OpDecorate %p NonUniform\n{FROM_MANY}");
    assert_worse(&in_one_lane(&marked), &marked, "many (set 0 binding 2 element 0): unused");
    assert_worse(HANDLE, &format!("{HANDLE}{SAMPLE}"), "set 0 binding 3 element 0: unused");
}

#[test]
fn an_operand_that_stops_being_uniform_differs() {
    assert_worse(&in_one_lane(FROM_TABLE), FROM_TABLE, "an index into the push constants: sound");
    assert_worse(&in_one_lane(PROMISE), PROMISE, "a promise of uniformity: sound");
    let marked = |id: &str| format!("OpDecorate {id} NonUniform\n{HANDLE}{SAMPLE}");
    assert_worse(&marked("%h"), &marked("%k"), "the index into set 0 binding 3: sound");
    assert_worse(&marked("%k"), &marked("%texel"), "the index into set 0 binding 3: sound");
}

#[test]
fn a_flat_input_is_not_uniform() {
    let shader = |marked: &str| {
        fragment(&format!(
            "{RESOURCES}OpDecorate %id Location 1\nOpDecorate %id Flat
             OpDecorate {marked} NonUniform
             %id = OpVariable %ptr_lane Input
             %any = OpLoad %uint %id
             %k = OpBitwiseAnd %uint %any %u3
             {HANDLE}{SAMPLE}OpStore %color %f1"
        ))
    };
    let found = verdict(&shader("%h"), &shader("%any"), |_| {});
    assert!(found.starts_with("the index into set 0 binding 3"), "{found}");
}

#[test]
fn two_bindings_can_be_one_buffer() {
    let [src, dst, absent] = [0, 1, 9].map(|binding| Binding::Descriptor { set: 0, binding });
    let read = "%p = OpAccessChain %ptr_buffer %src %u0 %u0\n%x = OpLoad %uint %p\n";
    let shader = |text: String| compute(1, &format!("{RESOURCES}{text}put %u1 %x"));
    let (late, early) =
        (shader(format!("put %u0 %u77\n{read}")), shader(format!("{read}put %u0 %u77\n")));
    assert_eq!(verdict(&late, &early, |_| {}), "same");
    let found = verdict(&late, &early, |options| options.aliases = vec![(src, dst)]);
    assert!(found.starts_with("dst.0[1]: 77 before"), "{found}");
    let found = verdict(&late, &early, |options| options.aliases = vec![(src, absent)]);
    assert_eq!(found, "before: there is no buffer at set 0 binding 9");

    let mut in_place = options(|options| options.aliases = vec![(src, dst)]);
    in_place.buffers.push((src, vec![5, 0, 0, 0, 6, 0, 0, 0]));
    assert_eq!(run(&early, &in_place).unwrap().buffers, [[77, 0, 0, 0, 5, 0, 0, 0]]);
    in_place.buffers.push((dst, vec![0; 8]));
    assert_fails(run(&early, &in_place), ErrorKind::BadOption, "were given different bytes");
}
