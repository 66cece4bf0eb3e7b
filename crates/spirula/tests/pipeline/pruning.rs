//! Outputs that the next stage does not read.

use crate::support::*;

const WORK: &str = "%s = OpExtInst %float %glsl Sin %x";

#[test]
fn an_unread_output_goes_with_its_work_and_its_attribute() {
    let [vertex, fragment] = joined([
        vertex(
            "in q float 1; get z float q; %s = OpExtInst %float %glsl Sin %z
            out a float 0; out b float 1; out c float 2
            put %x float a; put %s float b; put %y float c",
        ),
        fragment("in a float 0; in b float 1; get r float a"),
    ]);
    assert_eq!([outputs(&vertex), inputs(&vertex), inputs(&fragment)], ["a", "p", "a"]);
    assert!(!vertex.contains("Sin"));
}

#[test]
fn built_ins_and_captured_outputs_stay() {
    let [vertex, _] = joined([
        vertex(
            "OpCapability TransformFeedback; OpExecutionMode %main Xfb
            out size float - BuiltIn=PointSize; out caught float 0 XfbBuffer=0 XfbStride=4 Offset=0
            out other float 1; put %x float size; put %y float caught; put %y float other",
        ),
        fragment("%r = OpCopyObject %float %f1"),
    ]);
    assert_eq!((outputs(&vertex).as_str(), count(&vertex, "OpStore")), ("caught size", 2));
}

#[test]
fn components_and_wide_types_are_told_apart() {
    let [vertex, _] = joined([
        vertex(
            "out low float 0; out high float 0 Component=3; out wide dvec4 1; out next float 3
            %d = OpFConvert %double %x; put %d double wide 3; put %d double wide 0
            put %x float low; put %y float high; put %x float next",
        ),
        fragment(
            "in high float 0 Component=3; in wide dvec4 1 Flat; get h float high
            get d double wide 3; %n = OpFConvert %float %d; %r = OpFAdd %float %h %n",
        ),
    ]);
    assert_eq!((outputs(&vertex).as_str(), count(&vertex, "OpStore")), ("high wide", 2));
}

#[test]
fn a_block_keeps_its_type_and_loses_the_work_for_unread_members() {
    let block = "%B = OpTypeStruct %float %mat2 %float; OpDecorate %B Block";
    let [vertex, _] = joined([
        vertex(&format!("{block}; out b B 2; {WORK}; put %s float b 0; put %y float b 2")),
        fragment(&format!("{block}; in b B 2; get r float b 2")),
    ]);
    assert!(vertex.contains("OpTypeStruct %float %mat2v2float %float") && !vertex.contains("Sin"));
}

#[test]
fn an_unread_component_loses_its_work() {
    let [vertex, _] = joined([
        vertex(&format!(
            "out a vec2 0; {WORK}; %v = OpCompositeConstruct %vec2 %y %s; put %v vec2 a"
        )),
        fragment("in a vec2 0; get v vec2 a; %r = OpCompositeExtract %float %v 0"),
    ]);
    assert!(!vertex.contains("Sin"));
}

#[test]
fn a_variable_index_reads_every_element() {
    let [vertex, _] = joined([
        vertex(&format!(
            "out a float_2 0; {WORK}; put %s float a 1; put %y float a 0
            out i uint 2; %n = OpBitcast %uint %x; put %n uint i"
        )),
        fragment(
            "in a float_2 0; in i uint 2 Flat; get n uint i; %j = OpBitwiseAnd %uint %n %u1
            get r float a %j",
        ),
    ]);
    assert_eq!(count(&vertex, "OpStore"), 3);
}

#[test]
fn an_array_of_unknown_length_may_reach_any_later_location() {
    let array = "%n = OpSpecConstant %uint 2; OpDecorate %n SpecId 0; %A = OpTypeArray %float %n";
    let [vertex, _] = joined([
        vertex(&format!("{array}; out low float 0; out a A 1; put %x float low; put %y float a 1")),
        fragment(&format!("{array}; in a A 1; get r float a 1")),
    ]);
    assert_eq!((outputs(&vertex).as_str(), count(&vertex, "OpStore")), ("a", 1));
}

#[test]
fn an_output_that_is_read_back_goes_on_as_a_variable() {
    let [vertex, _] = joined([
        vertex(
            "out a float 0; out t float_2 1; put %x float t 0; put %y float t 1
            %n = OpBitcast %uint %x; %i = OpBitwiseAnd %uint %n %u1; get z float t %i; put %z float a",
        ),
        fragment("in a float 0; get r float a"),
    ]);
    assert_eq!(outputs(&vertex), "a");
}

#[test]
fn an_input_that_stays_declared_keeps_its_output() {
    let stages = [
        vertex(&format!("out a float 0; out b float 1; {WORK}; put %s float a; put %s float b")),
        fragment("in a float 0 Sample; in b float 1; %r = OpCopyObject %float %f1"),
    ];
    let [vertex, fragment] = joined(stages.clone());
    assert_eq!([outputs(&vertex), inputs(&fragment)], ["a", "a"]);
    let mut options = options(&["-O"]);
    options.preserve_interface = true;
    let texts: Vec<_> =
        joined_with(&stages, &options).iter().map(|it| show(&it.optimized.words)).collect();
    assert_eq!([outputs(&texts[0]), inputs(&texts[0]), inputs(&texts[1])], ["a b", "p", "a b"]);
    assert!(!texts[0].contains("Sin"));
}

#[test]
fn positions_do_not_depend_on_the_next_stage() {
    let shared = vertex(
        "out at vec4 - BuiltIn=Position; out a float 0; %m = OpFMul %float %x %f3
        %n = OpFMul %float %m %f7; %o = OpFAdd %float %m %m; %q = OpFDiv %float %o %m
        %v = OpCompositeConstruct %vec4 %n %q %y %y; put %v vec4 at; put %m float a",
    );
    let position_with = |source| {
        let stages = joined_with(&[shared.clone(), fragment(source)], &options(&["-O"]));
        let run = spirula::run(&stages[0].optimized.words, &Default::default()).unwrap();
        Vec::from_iter(run.outputs.into_iter().filter(|output| output.name.starts_with("at[")))
    };
    let with_colour = position_with("in a float 0; get r float a");
    assert_eq!(with_colour.len(), 16);
    assert_eq!(with_colour, position_with("%r = OpCopyObject %float %f1"));
}

#[test]
fn an_array_of_unknown_length_is_reported_as_one_location() {
    let array = "%n = OpSpecConstant %uint 2; %A = OpTypeArray %float %n";
    let writer = vertex(&format!("{array}; out low float 0; out a A 1; put %y float a 1"));
    let stages =
        joined_with(&[writer, fragment("%r = OpCopyObject %float %f1")], &options(&["-O"]));
    let handover = stages[0].handover.unwrap();
    assert_eq!((handover.locations_before, handover.locations_after), (2, 0));
}
