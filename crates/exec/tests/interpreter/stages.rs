//! Tessellation, geometry, task and mesh shaders.

use crate::support::*;
use spirula_exec::{Number, Run, run};

/// `corners` has a float for each of three vertices, which `%c0` to `%c2` hold.
const CORNERS: &str = "
    OpName %corners \"corners\"
    OpDecorate %corners Location 0
    %three = OpTypeArray %float %u3
    %ptr_corners = OpTypePointer Input %three
    %corners = OpVariable %ptr_corners Input
    %all = OpLoad %three %corners
    %c0 = OpCompositeExtract %float %all 0
    %c1 = OpCompositeExtract %float %all 1
    %c2 = OpCompositeExtract %float %all 2";

fn with_corners(module: &[u32]) -> Run {
    let corners = [1.0, 10.0, 100.0].map(Number::Float);
    run(module, &options(|options| options.inputs = vec![("corners".into(), corners.into())]))
        .unwrap()
}

fn control(text: &str) -> Vec<u32> {
    let stage = "OpCapability Tessellation\nOpExecutionMode %main OutputVertices 3";
    shader("TessellationControl", stage, &format!("{CORNERS}\n{text}"))
}

/// Each invocation doubles its corner, and then reads its neighbour's result.
const PATCH: &str = "
    OpName %doubled \"doubled\"
    OpName %rotated \"rotated\"
    OpDecorate %doubled Location 0
    OpDecorate %rotated Location 1
    OpDecorate %index BuiltIn InvocationId
    %ptr_index = OpTypePointer Input %uint
    %ptr_in = OpTypePointer Input %float
    %ptr_out = OpTypePointer Output %float
    %ptr_three = OpTypePointer Output %three
    %index = OpVariable %ptr_index Input
    %doubled = OpVariable %ptr_three Output
    %rotated = OpVariable %ptr_three Output
    %id = OpLoad %uint %index
    %corner = OpAccessChain %ptr_in %corners %id
    %x = OpLoad %float %corner
    %twice = OpFMul %float %x %f2
    %own = OpAccessChain %ptr_out %doubled %id
    OpStore %own %twice
    OpControlBarrier %u2 %u4 %u0
    %above = OpIAdd %uint %id %u1
    %next = OpUMod %uint %above %u3
    %other = OpAccessChain %ptr_out %doubled %next
    %y = OpLoad %float %other
    %target = OpAccessChain %ptr_out %rotated %id
    OpStore %target %y";

#[test]
fn the_invocations_of_a_patch_see_each_others_outputs() {
    let run = with_corners(&control(PATCH));
    assert_eq!(values(&run, "doubled"), "2.0 20.0 200.0");
    assert_eq!(values(&run, "rotated"), "20.0 200.0 2.0");
    assert_eq!(after_replacing(control, PATCH, "%doubled %next", "%doubled %id"), "rotated[0]");
    assert_eq!(
        after_replacing(control, PATCH, "OpFMul %float %x %f2", "OpFAdd %float %x %x"),
        "same"
    );
}

#[test]
fn an_evaluation_shader_tells_its_corners_apart() {
    let evaluation = |text: &str| {
        let stage = "OpCapability Tessellation\nOpExecutionMode %main Triangles";
        shader("TessellationEvaluation", stage, &format!("{CORNERS}\n{text}"))
    };
    let text = "OpName %mixed \"mixed\"
                OpDecorate %mixed Location 0
                OpDecorate %coord BuiltIn TessCoord
                %v3float = OpTypeVector %float 3
                %ptr_coord = OpTypePointer Input %v3float
                %ptr_out = OpTypePointer Output %float
                %coord = OpVariable %ptr_coord Input
                %mixed = OpVariable %ptr_out Output
                %weights = OpLoad %v3float %coord
                %values = OpCompositeConstruct %v3float %c0 %c1 %c2
                %sum = OpDot %float %weights %values
                OpStore %mixed %sum";
    assert_eq!(after_replacing(evaluation, text, "%c0 %c1", "%c1 %c0"), "mixed of invocation 0");
    assert_eq!(after_replacing(evaluation, text, "%weights %values", "%values %weights"), "same");
}

fn geometry(text: &str) -> Vec<u32> {
    let stage = "OpCapability Geometry
                 OpExecutionMode %main Triangles
                 OpExecutionMode %main OutputPoints
                 OpExecutionMode %main OutputVertices 4
                 OpName %size \"size\"
                 OpDecorate %size Location 0
                 %ptr_out = OpTypePointer Output %float
                 %size = OpVariable %ptr_out Output";
    shader("Geometry", stage, &format!("{CORNERS}\n{text}"))
}

#[test]
fn a_vertex_takes_the_outputs_and_leaves_them_undefined() {
    let text = "OpStore %size %c1\nOpEmitVertex\nOpEndPrimitive\nOpEmitVertex";
    let run = with_corners(&geometry(text));
    let first = run.outputs.iter().filter(|output| output.invocation == Some(0));
    assert_eq!(
        first.map(|output| (&output.name[..], output.value)).collect::<Vec<_>>(),
        [
            ("EmitVertex#0.size", Some(Number::Float(10.0))),
            ("EndPrimitive#1", Some(Number::Bool(true))),
            ("EmitVertex#2.size", None)
        ]
    );
}

#[test]
fn two_geometry_shaders_must_emit_the_same() {
    let text = "OpStore %size %c1\nOpEmitVertex\nOpEndPrimitive\nOpStore %size %c1 None\nOpEmitVertex\nOpNop";
    let verdict = |old, new| after_replacing(geometry, text, old, new);
    assert_eq!(verdict("OpStore %size %c1 None", ""), "EmitVertex#2.size of invocation 0");
    assert_eq!(verdict("OpEndPrimitive", ""), "EndPrimitive#1 of invocation 0");
    assert_eq!(verdict("OpNop", "OpEmitVertex"), "the number of events of invocation 0");
    assert_eq!(verdict("OpNop", "OpStore %size %c2"), "same");
}

/// With 40 invocations, which is more than a subgroup, and a payload of as many integers.
fn meshing(model: &str, text: &str) -> Vec<u32> {
    let common = "OpCapability MeshShadingEXT
                  OpExtension \"SPV_EXT_mesh_shader\"
                  OpExecutionMode %main LocalSize 40 1 1
                  OpName %payload \"payload\"
                  OpDecorate %index BuiltIn LocalInvocationIndex
                  %forty = OpTypeArray %uint %u40
                  %ptr_index = OpTypePointer Input %uint
                  %ptr_payload = OpTypePointer TaskPayloadWorkgroupEXT %forty
                  %ptr_item = OpTypePointer TaskPayloadWorkgroupEXT %uint
                  %index = OpVariable %ptr_index Input
                  %payload = OpVariable %ptr_payload TaskPayloadWorkgroupEXT
                  %tid = OpLoad %uint %index
                  %item = OpAccessChain %ptr_item %payload %tid";
    shader(model, "", &format!("{common}\n{text}"))
}

#[test]
fn a_task_shader_hands_on_its_payload_and_its_counts() {
    let task = |text: &str| meshing("TaskEXT", text);
    let text = "OpStore %item %tid\nOpEmitMeshTasksEXT %u7 %u2 %u1 %payload\n%dead = OpLabel";
    let run = run(&task(text), &Default::default()).unwrap();
    assert_eq!(values(&run, "EmitMeshTasksEXT"), "7 2 1");
    assert_eq!(values(&run, "payload[3"), "3 30 31 32 33 34 35 36 37 38 39");
    let counts = "EmitMeshTasksEXT#0.GroupCountX of invocation 0";
    assert_eq!(after_replacing(task, text, "%u7", "%u8"), counts);
    assert_eq!(after_replacing(task, text, "%item %tid", "%item %u0"), "payload[1]");
}

#[test]
fn a_mesh_shader_reads_the_payload_and_fills_arrays() {
    let mesh = |text: &str| meshing("MeshEXT", text);
    let text = "OpExecutionMode %main OutputPoints
                OpExecutionMode %main OutputVertices 40
                OpExecutionMode %main OutputPrimitivesEXT 40
                OpName %tags \"tags\"
                OpDecorate %tags Location 0
                %ptr_tags = OpTypePointer Output %forty
                %ptr_tag = OpTypePointer Output %uint
                %tags = OpVariable %ptr_tags Output
                OpSetMeshOutputsEXT %u40 %u9
                %given = OpLoad %uint %item
                %tag = OpAccessChain %ptr_tag %tags %tid
                OpStore %tag %given";
    let payload = (100..140).map(Number::Unsigned).collect();
    let run = run(&mesh(text), &options(|o| o.inputs = vec![("payload".into(), payload)])).unwrap();
    assert_eq!(values(&run, "SetMeshOutputsEXT"), "40 9");
    assert_eq!(values(&run, "tags[39]"), "139");
    assert!(after_replacing(mesh, text, "%tag %given", "%tag %tid").starts_with("tags["));
}

#[test]
fn each_descriptor_of_a_heap_has_contents_of_its_own() {
    let text = "OpCapability UntypedPointersKHR
                OpCapability DescriptorHeapEXT
                OpExtension \"SPV_KHR_untyped_pointers\"
                OpExtension \"SPV_EXT_descriptor_heap\"
                OpDecorate %heap BuiltIn ResourceHeapEXT
                OpDecorateId %buffers ArrayStrideIdEXT %size
                %buffer = OpTypeBufferEXT StorageBuffer
                %size = OpConstantSizeOfEXT %uint %buffer
                %buffers = OpTypeRuntimeArray %buffer
                %ptr_heap = OpTypeUntypedPointerKHR UniformConstant
                %heap = OpUntypedVariableKHR %ptr_heap UniformConstant
                %descriptor = OpUntypedAccessChainKHR %ptr_heap %buffers %heap %u5
                %block = OpBufferPointerEXT %ptr_Uints %descriptor
                %word = OpAccessChain %ptr_buffer %block %u0 %u1
                %x = OpLoad %uint %word
                put %u0 %x";
    let verdict = |old, new| after_replacing(|text| compute(1, text), text, old, new);
    assert_eq!(verdict("%u5", "%u5"), "same");
    assert!(!["same", ""].contains(&&verdict("%u5", "%u6")[..]));
    assert_eq!(verdict("%u0 %u1", "%u0 %u2"), "dst.0[0]");
}
