//! Which stages form a pipeline, and what travels through several.

use crate::support::*;
use spirula::{ErrorKind, optimize_pipeline};

/// Each of the three middle stages hands on a variable, a constant and something that nobody reads.
fn five_stages() -> [Vec<u32>; 5] {
    let declare = |ty: &str| {
        format!(
            "in a float_3 0; in b float_3 1; in c float_3 2; out d {ty} 0; out e {ty} 1; out f {ty} 2"
        )
    };
    let copy = |from: &str, to: &str| {
        format!(
            "get x float a {from}; get y float b {from}; get z float c {from}
            put %x float d {to}; put %y float e {to}; put %z float f {to}"
        )
    };
    let id = "in id uint - BuiltIn=InvocationId; get i uint id";
    [
        vertex(
            "out d float 0; out e float 1; out f float 2; put %x float d; put %f2 float e; put %y float f",
        ),
        stage(
            "TessellationControl",
            &format!("{}; {id}; {}", declare("float_3"), copy("%i", "%i")),
        ),
        stage("TessellationEvaluation", &format!("{}; {}", declare("float"), copy("1", ""))),
        stage("Geometry", &format!("{}; {}; OpEmitVertex", declare("float"), copy("2", ""))),
        fragment(
            "in a float 0; in b float 1; get s float a; get t float b; %r = OpFMul %float %s %t",
        ),
    ]
}

#[test]
fn constants_travel_down_and_disuse_travels_up_in_any_order() {
    let stages = five_stages();
    let in_order = joined(stages.clone());
    assert_eq!(in_order.each_ref().map(|text| outputs(text)), ["d", "d", "d", "d", "color"]);
    let shuffle = [3, 0, 4, 2, 1];
    assert_eq!(
        joined(shuffle.map(|at| stages[at].clone())),
        shuffle.map(|at| in_order[at].clone())
    );
}

#[test]
fn each_stage_reports_what_became_of_its_outputs() {
    let stages = joined_with(&five_stages()[3..], &options(&["-Os"]));
    let handover = stages[0].handover.unwrap();
    assert_eq!((handover.locations_before, handover.locations_after), (3, 2));
    assert_eq!((stages[1].name, stages[1].handover), ("fragment", None));
}

#[test]
fn the_last_stage_keeps_its_outputs() {
    let [vertex, control, evaluation, ..] = five_stages();
    assert_eq!(outputs(&joined([vertex, control, evaluation])[2]), "d e f");
}

#[test]
fn stages_are_joined_without_a_recipe_and_before_ids_are_compacted() {
    for flags in [&[][..], &["--compact-ids"], &["-O", "--compact-ids"]] {
        let stages = joined_with(&five_stages(), &options(flags));
        let words = &stages[0].optimized.words;
        assert_eq!(outputs(&show(words)), "d");
        assert_eq!(&spirula::optimize(words, &options(flags)).unwrap().words[3], &words[3]);
    }
}

#[test]
fn a_patch_keeps_what_its_invocations_read_from_each_other() {
    let [control, _] = joined([
        stage(
            "TessellationControl",
            "in p float_3 0; in id uint - BuiltIn=InvocationId; get i uint id; get x float p %i
            out shared float_3 0; out unread float_3 1; out sum float 2 Patch
            put %x float shared %i; put %x float unread %i; OpControlBarrier %u2 %u4 %u0
            get y float shared 1; put %y float sum",
        ),
        stage(
            "TessellationEvaluation",
            "in sum float 2 Patch; out a float 0; get x float sum; put %x float a",
        ),
    ]);
    assert_eq!(outputs(&control), "shared sum");
}

#[test]
fn a_mesh_shader_has_vertices_and_primitives() {
    let [_, mesh, _] = joined([
        stage("TaskEXT", ""),
        stage(
            "MeshEXT",
            "in id uint - BuiltIn=DrawIndex; OpCapability DrawParameters; get i uint id
            %x = OpConvertUToF %float %i; OpSetMeshOutputsEXT %u1 %u1
            out a float_2 0; out b float_2 1 PerPrimitiveEXT; out c float_2 2; out d float_2 3
            put %x float a 0; put %x float b 0; put %x float c 0; put %x float d 0",
        ),
        fragment(
            "OpCapability MeshShadingEXT; OpExtension \"SPV_EXT_mesh_shader\"
            in a float 0; in b float 1 PerPrimitiveEXT; in c float 2
            get s float a; get t float b; get w float c
            %d = OpFSub %float %s %t; %r = OpFMul %float %d %w",
        ),
    ]);
    assert_eq!(outputs(&mesh), "a b");
}

#[test]
fn a_set_that_is_no_chain_is_refused() {
    let cases: [(&[&str], _, &str); 6] = [
        (&[], None, "at least one stage"),
        (&["Vertex", "Fragment", "Vertex"], Some(2), "a second vertex shader"),
        (&["Fragment", "TessellationControl"], Some(0), "right after a tessellation control"),
        (&["Vertex", "TessellationEvaluation"], Some(1), "right after a vertex shader"),
        (&["Vertex", "MeshEXT", "Fragment"], Some(1), "a mesh shader cannot come"),
        (&["Vertex", "GLCompute"], Some(1), "no stage of a graphics pipeline"),
    ];
    for (models, module, message) in cases {
        let stages: Vec<_> = models.iter().map(|model| stage(model, "")).collect();
        let failure = optimize_pipeline(&stages, &options(&["-O"])).unwrap_err();
        assert_eq!((failure.module, failure.error.kind()), (module, ErrorKind::BadOption));
        assert!(failure.to_string().contains(message), "{failure}");
    }
    let two = stage("Vertex", "OpEntryPoint Vertex %main \"other\"");
    let failure = optimize_pipeline(&[two], &options(&["-O"])).unwrap_err();
    assert!(failure.to_string().contains("2 entry points"), "{failure}");
}

#[test]
fn an_invalid_stage_is_named_and_a_missing_output_is_a_warning() {
    let (writer, reader) =
        (vertex("out a float 0; put %x float a"), fragment("in b float 4; get r float b"));
    let invalid = vertex("%z = OpIAdd %float %x %x");
    let failure = optimize_pipeline(&[&reader, &invalid], &options(&["-O"])).unwrap_err();
    assert_eq!((failure.module, failure.error.kind()), (Some(1), ErrorKind::Invalid));
    let stages = optimize_pipeline(&[&reader, &writer], &options(&["-O"])).unwrap();
    assert_eq!(
        stages[0].optimized.warnings[0].message,
        "it reads location 4, which the stage before lacks"
    );
}

#[test]
fn a_pass_that_changes_one_side_is_refused() {
    let options = options(&["-O", "--eliminate-dead-output-components"]);
    let failure = optimize_pipeline(&five_stages(), &options).unwrap_err();
    assert_eq!((failure.module, failure.error.kind()), (None, ErrorKind::BadOption));
    assert!(failure.to_string().starts_with("--eliminate-dead-output-components"), "{failure}");
}
