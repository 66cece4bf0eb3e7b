//! The passes that change or describe the interface of one stage.

use crate::support::*;
use spirula::{ErrorKind, LiveInputs, Optimized, Verdict};

fn after(flags: &[&str], module: &[u32]) -> spirula::Result<Optimized> {
    let mut options = options(flags);
    options.verify = false;
    spirula::optimize(module, &options)
}

fn text_after(flags: &[&str], module: &[u32]) -> String {
    show(&after(flags, module).unwrap().words)
}

fn live(module: &[u32]) -> String {
    let result = after(&["--analyze-live-input"], module).unwrap();
    assert_eq!(result.words, module);
    result.live_inputs.unwrap().to_string()
}

const BLOCK: &str = "%B = OpTypeStruct %vec2 %dvec4 %float %float; OpDecorate %B Block";
const PER_VERTEX: &str = "%V = OpTypeStruct %vec4 %float %float_1; OpDecorate %V Block
    OpMemberDecorate %V 0 BuiltIn Position; OpMemberDecorate %V 1 BuiltIn PointSize
    OpMemberDecorate %V 2 BuiltIn ClipDistance";

#[test]
fn live_inputs_are_counted_as_vulkan_counts_locations() {
    let source = format!(
        "{BLOCK}; in a vec4_4 0; in b B 4 Flat; in m mat2 10; in unread float 12; in d float_2 20
        in i uint 22 Flat; get j uint i; get x vec4 a 1; get y double b 1 2; get z float b 2
        get w float m 1 0; get r float d %j"
    );
    assert_eq!(live(&fragment(&source)), "1,6,7,11,20,21,22,PointSize,ClipDistance,CullDistance");
}

#[test]
fn the_array_over_vertices_takes_no_locations() {
    let source = format!(
        "{PER_VERTEX}; in v V_32 -; in a vec4_2_32 0; in p vec4_2 4 Patch
        get x vec4 a 7 1; get y vec4 p 1; get z float v 2 1"
    );
    assert_eq!(live(&stage("TessellationEvaluation", &source)), "1,5,PointSize");
}

#[test]
fn members_may_have_locations_of_their_own() {
    let source = "%B = OpTypeStruct %float %float; OpDecorate %B Block; in b B -
        OpMemberDecorate %B 0 Location 7; OpMemberDecorate %B 1 Location 2; get r float b 1";
    assert!(live(&fragment(source)).starts_with("2,Point"));
}

#[test]
fn a_list_of_live_inputs_converts_to_and_from_text() {
    for text in ["none", "0,3,PointSize,builtin:999999"] {
        assert_eq!(text.parse::<LiveInputs>().unwrap().to_string(), text);
    }
    assert_eq!("builtin:3".parse::<LiveInputs>().unwrap().to_string(), "ClipDistance");
    assert!(["", "1,,2", "-1", "Colour"].iter().all(|text| text.parse::<LiveInputs>().is_err()));
}

#[test]
fn other_stages_are_refused() {
    let failures = [
        after(&["--analyze-live-input"], &vertex("")),
        after(&["--eliminate-dead-output-stores=none"], &stage("Fragment", "")),
    ];
    assert_eq!(failures.map(|it| it.unwrap_err().kind()), [ErrorKind::Unsupported; 2]);
}

#[test]
fn stores_stay_if_they_are_live_captured_or_read_back() {
    let module = vertex(&format!(
        "{PER_VERTEX}; OpCapability TransformFeedback; OpExecutionMode %main Xfb
        out v V -; out a float_2 0; out caught float 2 XfbBuffer=0 XfbStride=4 Offset=0
        out back float 3; out dead float 4; out never float 5
        put %f1 float v 0 0; put %f2 float v 1; put %f3 float v 2 0; put %f4 float a 0
        put %f5 float back; get z float back; put %z float a 1; put %f6 float caught
        put %f7 float dead"
    ));
    let flags = ["--eliminate-dead-output-stores=1,ClipDistance", "--remove-unused-outputs"];
    let text = text_after(&flags[..1], &module);
    let is_stored = |number: &u32| {
        text.lines().any(|it| it.contains("OpStore") && it.ends_with(&format!("_{number}")))
    };
    assert_eq!(Vec::from_iter((1..=7).filter(is_stored)), [1, 3, 5, 6]);
    assert_eq!(outputs(&text_after(&flags, &module)), "a back caught v");
}

#[test]
fn blocks_lose_their_unused_ends() {
    let writer =
        vertex(&format!("{BLOCK}; out b B 0; out a float_3 5; put %x float b 2; put %x float a 0"));
    let text = text_after(&["--eliminate-dead-output-components", "-O"], &writer);
    assert!(text.contains("OpTypeStruct %v2float %v4double %float\n") && text.contains("%uint_3"));
    let reader = stage(
        "Geometry",
        &format!(
            "{BLOCK}; in b B_3 0; at p B b 1; %vec2_Input = OpTypePointer Input %vec2
            %q = OpAccessChain %vec2_Input %p %u0; %v = OpLoad %vec2 %q"
        ),
    );
    let text = text_after(&["--eliminate-dead-input-components-all-stages"], &reader);
    assert!(text.contains("OpTypeStruct %v2float\n"), "{text}");
    assert_eq!(after(&["--eliminate-dead-input-components"], &reader).unwrap().words, reader);
}

#[test]
fn a_fragment_shader_loses_its_last_unwritten_targets() {
    let module = stage("Fragment", "out a float_4 0; put %f1 float a 1");
    let text = text_after(&["--eliminate-dead-output-components"], &module);
    assert!(text.contains("%a = OpVariable %_ptr_Output__arr_float_uint_2"), "{text}");
}

/// The text after splitting, which must not change what the stage does.
#[track_caller]
fn split(module: &[u32]) -> String {
    let words = after(&["--split-interface-variables"], module).unwrap().words;
    let verifier = options(&[]).verifier;
    assert_eq!(spirula::verify(module, &words, &verifier).unwrap().verdict, Verdict::Same);
    show(&words)
}

#[test]
fn arrays_and_matrices_split_under_any_access() {
    let text = split(&vertex(
        "in m mat2_2 1; in k uint_2 5; out a mat2 0; out b float_2 2 Component=1; out c dvec4_2 4
        get n uint k 1; %i = OpBitwiseAnd %uint %n %u1; get o uint k %i; %j = OpBitwiseAnd %uint %o %u1
        get w mat2 m %j; put %w mat2 a; get z float m 1 %i 1; put %z float a 1 0
        put %x float b 0; put %x float b 1; put %y float b %i
        %d = OpFConvert %double %x; put %d double c 1 3",
    ));
    assert_eq!(outputs(&text), "a_0_ a_1_ b_0_ b_1_ c_0_ c_1_");
    assert!(text.contains("%b_1_ Component 1") && text.contains("%c_1_ Location 6"), "{text}");
}

#[test]
fn the_array_over_vertices_stays_and_so_does_what_invocations_share() {
    let text = split(&stage(
        "TessellationControl",
        "in a float_2_3 0; in id uint - BuiltIn=InvocationId; out b float_2_3 0; out c float_3 2 Patch
        get i uint id; get all float_2_3 a; %x = OpCompositeExtract %float_2 %all 2
        put %x float_2 b %i; get y float a %i 1; put %y float c %i",
    ));
    assert_eq!([inputs(&text), outputs(&text)], ["a_0_ a_1_ id", "b_0_ b_1_ c"]);
}

#[test]
fn interpolation_follows_a_split_and_a_blend_index_stays() {
    let text = split(&stage(
        "Fragment",
        "in a float_2 0; in k uint 2 Flat; out c float_1 0 Index=1; get n uint k
        %i = OpBitwiseAnd %uint %n %u1; at p float a %i
        %r = OpExtInst %float %glsl InterpolateAtCentroid %p; put %r float c 0",
    ));
    assert_eq!((count(&text, "InterpolateAtCentroid"), count(&text, "%c_0_ Index 1")), (2, 1));
}

#[test]
fn overlapping_variables_without_number_are_left_alone() {
    let outputs: String = (0..70).map(|n| format!("out a{n} float_1024 0; ")).collect();
    let module = vertex(&format!("{outputs} put %x float a0 0; put %x float a69 0"));
    let mut options = options(&["--eliminate-dead-output-stores=none"]);
    (options.verify, options.validate_input) = (false, false);
    let text = show(&spirula::optimize(&module, &options).unwrap().words);
    assert_eq!(count(&text, "OpStore"), 2);
}
