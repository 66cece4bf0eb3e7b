//! Constant and duplicate outputs.

use crate::support::*;

const PRODUCT: &str = "get s float a; get t float b; %r = OpFMul %float %s %t";

/// What a fragment shader still reads of `a` and `b`.
#[track_caller]
fn left_of(source: &str, [a, b]: [&str; 2]) -> String {
    let [vertex, fragment] = joined([
        vertex(&format!("out a float 0; out b float 1; {source}")),
        fragment(&format!("in a float 0 {a}; in b float 1 {b}; {PRODUCT}")),
    ]);
    assert_eq!(outputs(&vertex), inputs(&fragment));
    inputs(&fragment)
}

fn sometimes(code: &str) -> String {
    format!(
        "%c = OpFOrdLessThan %bool %x %y; OpSelectionMerge %end None
        OpBranchConditional %c %then %end; %then = OpLabel; {code}; OpBranch %end; %end = OpLabel"
    )
}

#[test]
fn a_constant_moves_if_it_is_always_that() {
    assert_eq!(left_of("put %f2 float a; put %x float b", ["", ""]), "b");
    let twice = format!("put %x float b; put %f2 float a; {}", sometimes("put %f3 float a"));
    assert_eq!(left_of(&twice, ["", ""]), "a b");
    let in_part = format!("put %x float b; {}", sometimes("put %f3 float a"));
    assert_eq!(left_of(&in_part, ["", ""]), "a b");
}

#[test]
fn some_constants_stay_where_they_are() {
    let special = "%k = OpSpecConstant %float 2; OpDecorate %k SpecId 0; put %k float a";
    assert_eq!(left_of(&format!("{special}; put %x float b"), ["", ""]), "a b");
    let infinite = "%k = OpConstant %float 0x1p+128; put %k float a; put %x float b";
    assert_eq!(left_of(infinite, ["", ""]), "a b");
    let [_, fragment] = joined([
        vertex("out a float 0; put %f2 float a"),
        fragment("in a float 0 Sample; get r float a"),
    ]);
    assert!(fragment.contains("OpLoad %float %a"));
}

#[test]
fn strict_floats_keep_an_interpolated_constant() {
    let mut options = options(&["-O"]);
    options.strict_floats = true;
    let stages = [
        vertex("out a float 0; out b float 1; put %f2 float a; put %f3 float b"),
        fragment(&format!("in a float 0; in b float 1 Flat; {PRODUCT}")),
    ];
    assert_eq!(inputs(&show(&joined_with(&stages, &options)[1].optimized.words)), "a");
}

#[test]
fn a_constant_component_and_an_interpolated_constant_move() {
    let [vertex, fragment] = joined([
        vertex(
            "out a vec2 0; out b float 1; %v = OpCompositeConstruct %vec2 %x %f5; put %v vec2 a; put %f2 float b",
        ),
        fragment(
            "in a vec2 0; in b float 1; get v vec2 a; %s = OpCompositeExtract %float %v 1
            %t = OpExtInst %float %glsl InterpolateAtCentroid %b; %r = OpFSub %float %s %t",
        ),
    ]);
    assert_eq!(outputs(&vertex), "");
    assert!(fragment.contains("OpStore %color %float_3"), "{fragment}");
}

#[test]
fn duplicates_merge_only_if_they_travel_alike() {
    let same = "put %x float a; put %x float b";
    for qualifier in ["", "Flat", "Centroid", "Sample"] {
        assert_eq!(
            left_of(same, [qualifier; 2]),
            "a b"[..if qualifier == "Sample" { 3 } else { 1 }]
        );
    }
    for qualifier in ["Flat", "NoPerspective", "Centroid", "Sample", "RelaxedPrecision"] {
        assert_eq!(left_of(same, [qualifier, ""]), "a b", "{qualifier}");
    }
    assert_eq!(left_of(&format!("OpDecorate %a RelaxedPrecision; {same}"), ["", ""]), "a b");
}

#[test]
fn duplicates_merge_only_if_they_are_equal_on_every_path() {
    let after =
        |code| left_of(&format!("put %x float a; put %x float b; {}", sometimes(code)), ["", ""]);
    assert_eq!(after("put %y float b; put %y float a"), "a");
    assert_eq!(after("put %y float b"), "a b");
}

#[test]
fn a_duplicate_is_found_inside_a_vector() {
    let [vertex, _] = joined([
        vertex(
            "out a vec2 0; out b float 1; %v = OpCompositeConstruct %vec2 %x %y; put %v vec2 a; put %y float b",
        ),
        fragment(
            "in a vec2 0; in b float 1; get s float a 0; get t float b; %r = OpFSub %float %s %t",
        ),
    ]);
    assert_eq!(outputs(&vertex), "a");
}

#[test]
fn values_of_single_vertices_merge_only_with_their_like() {
    let [vertex, _] = joined([
        vertex("out a float 0; out b float 1; out c float 2; put %x float a; put %x float b; put %x float c"),
        fragment(
            "OpCapability FragmentBarycentricKHR; OpExtension \"SPV_KHR_fragment_shader_barycentric\"
            in a float_3 0 PerVertexKHR; in b float_3 1 PerVertexKHR; in c float 2
            get s float a 0; get t float b 2; get w float c
            %d = OpFSub %float %s %t; %r = OpFMul %float %d %w",
        ),
    ]);
    assert_eq!(outputs(&vertex), "a c");
}

#[test]
fn a_geometry_shader_is_judged_at_each_vertex() {
    let left = |code: &str| {
        let start =
            "in p float_3 0; get x float p 0; get y float p 1; out a float 0; out b float 1";
        let [geometry, _] = joined([
            stage("Geometry", &format!("{start}; {code}")),
            fragment(&format!("in a float 0; in b float 1; {PRODUCT}")),
        ]);
        outputs(&geometry)
    };
    let vertices = |values: [&str; 4]| {
        let vertex = |at: usize| {
            format!("put {} float a; put {} float b; OpEmitVertex", values[at], values[at + 1])
        };
        left(&format!("{}; {}", vertex(0), vertex(2)))
    };
    assert_eq!(vertices(["%x", "%x", "%y", "%y"]), "a");
    assert_eq!(vertices(["%x", "%y", "%y", "%x"]), "a b");
    assert_eq!(vertices(["%f1", "%x", "%f1", "%y"]), "b");
    assert_eq!(vertices(["%f1", "%x", "%f2", "%y"]), "a b");
    let staggered = "put %y float a; put %y float b; put %x float a; OpEmitVertex; put %x float b";
    assert_eq!(left(staggered), "a b");
}

#[test]
fn float_controls_keep_an_interpolated_constant() {
    let [_, fragment] = joined([
        vertex("out a float 0; put %f2 float a"),
        fragment(
            "OpCapability SignedZeroInfNanPreserve; OpExecutionMode %main SignedZeroInfNanPreserve 32
            in a float 0; get r float a",
        ),
    ]);
    assert_eq!(inputs(&fragment), "a");
}

#[test]
fn a_passthrough_shader_hands_on_its_inputs_and_what_it_has_when_it_returns() {
    let [vertex, geometry, fragment] = joined([
        vertex("out a float 0; out q vec2 2; put %x float a; put %x float q 0; put %y float q 1"),
        stage(
            "Geometry",
            &format!(
                "OpCapability GeometryShaderPassthroughNV
                OpExtension \"SPV_NV_geometry_shader_passthrough\"
                in a float_3 0 PassthroughNV; in q vec2_3 2; out b float 1
                get x float q 0 0; get y float q 0 1; {}",
                sometimes("put %f3 float b")
            ),
        ),
        fragment(&format!("in a float 0; in b float 1; {PRODUCT}")),
    ]);
    assert_eq!([outputs(&vertex), inputs(&geometry), inputs(&fragment)], ["a q", "a q", "a b"]);
    assert_eq!(count(&vertex, "OpStore %a"), 1);
}
