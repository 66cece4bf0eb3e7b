//! The ray tracing stages, and ray queries.

use crate::support::*;
use spirula_exec::{Number, run};

/// With an acceleration structure `%scene`, and the vectors `%up` and `%down`.
const SCENE: &str = "
    OpDecorate %structure DescriptorSet 0
    OpDecorate %structure Binding 0
    %v3float = OpTypeVector %float 3
    %Scene = OpTypeAccelerationStructureKHR
    %ptr_Scene = OpTypePointer UniformConstant %Scene
    %structure = OpVariable %ptr_Scene UniformConstant
    %up = OpConstantComposite %v3float %f0 %f1 %f0
    %down = OpConstantComposite %v3float %f0 %f0 %f1
    %scene = OpLoad %Scene %structure";

fn tracing(model: &str, text: &str) -> Vec<u32> {
    let stage = "OpCapability RayTracingKHR
                 OpExtension \"SPV_KHR_ray_tracing\"
                 OpDecorate %launch BuiltIn LaunchIdKHR
                 %ptr_launch = OpTypePointer Input %v3uint
                 %launch = OpVariable %ptr_launch Input
                 %pixel = OpLoad %v3uint %launch
                 %column = OpCompositeExtract %uint %pixel 0
                 %row = OpCompositeExtract %uint %pixel 1
                 %above = OpIMul %uint %row %u100
                 %tid = OpIAdd %uint %above %column";
    shader(model, "", &format!("{stage}\n{SCENE}\n{text}"))
}

const TRACE: &str = "
    %ptr_payload = OpTypePointer RayPayloadKHR %float
    %payload = OpVariable %ptr_payload RayPayloadKHR
    OpStore %payload %f77
    OpTraceRayKHR %scene %u1 %u255 %u0 %u0 %u0 %up %f0 %down %f1000 %payload
    %shade = OpLoad %float %payload
    %bits = OpBitcast %uint %shade
    put %tid %bits";

#[test]
fn a_trace_records_its_operands_and_changes_the_payload() {
    let generation = |text: &str| tracing("RayGenerationKHR", text);
    let result = |text: &str| values(&run(&generation(text), &Default::default()).unwrap(), "dst");
    assert_ne!(result(TRACE), 77f32.to_bits().to_string());
    assert_eq!(result(TRACE), result(TRACE));
    for (old, new, field) in [
        ("%u255", "%u254", "CullMask"),
        ("%up %f0 %down", "%up %f0 %up", "RayDirection[1]"),
        ("%f1000", "%f999", "RayTmax"),
    ] {
        assert_ne!(result(&TRACE.replace(old, new)), result(TRACE), "{field}");
        let expected = format!("TraceRayKHR#0.{field} of invocation 0");
        assert_eq!(after_replacing(generation, TRACE, old, new), expected);
    }
    let verdict = |old, new| after_replacing(generation, TRACE, old, new);
    assert_eq!(verdict("OpStore %payload %f77", ""), "TraceRayKHR#0.Payload of invocation 0");
    assert!(verdict("OpLoad %float %payload", "OpCopyObject %float %f77").starts_with("dst"));
}

#[test]
fn an_undefined_payload_may_become_anything() {
    let text = TRACE.replace("OpStore %payload %f77", "OpNop");
    let generation = |text: &str| tracing("RayGenerationKHR", text);
    assert_eq!(after_replacing(generation, &text, "OpNop", "OpStore %payload %f3"), "same");
}

const INCOMING: &str = "
    OpName %color \"color\"
    %ptr_color = OpTypePointer IncomingRayPayloadKHR %float
    %color = OpVariable %ptr_color IncomingRayPayloadKHR";

#[test]
fn an_incoming_payload_is_an_input_and_an_output() {
    let miss = |text: &str| tracing("MissKHR", &format!("{INCOMING}\n{text}"));
    let text = "%old = OpLoad %float %color\n%new = OpFMul %float %old %f2\nOpStore %color %new";
    let given = options(|o| o.inputs = vec![("color".into(), vec![Number::Float(1.5)])]);
    assert_eq!(values(&run(&miss(text), &given).unwrap(), "color"), "3.0 3.0 3.0 3.0");
    assert_eq!(after_replacing(miss, text, text, ""), "color of invocation 0");
    // What is only written back need not be mentioned.
    let unchanged = "%old = OpLoad %float %color\nOpStore %color %old";
    assert_eq!(after_replacing(miss, unchanged, unchanged, ""), "same");
}

#[test]
fn an_ignored_hit_keeps_what_was_written() {
    let any_hit = |text: &str| tracing("AnyHitKHR", &format!("{INCOMING}\n{text}"));
    let text = "OpStore %color %f5\nOpIgnoreIntersectionKHR\n%dead = OpLabel";
    let verdict = |old, new| after_replacing(any_hit, text, old, new);
    assert_eq!(verdict("%f5", "%f6"), "color of invocation 0");
    assert_eq!(
        verdict("IgnoreIntersection", "TerminateRay"),
        "IgnoreIntersectionKHR#0 of invocation 0"
    );
}

#[test]
fn a_reported_hit_takes_the_attributes_along() {
    let intersection = |text: &str| tracing("IntersectionKHR", text);
    let text = "OpName %normal \"normal\"
                %ptr_normal = OpTypePointer HitAttributeKHR %float
                %normal = OpVariable %ptr_normal HitAttributeKHR
                OpStore %normal %f5
                %accepted = OpReportIntersectionKHR %bool %f2 %u0
                %count = OpSelect %uint %accepted %u1 %u0
                put %tid %count";
    let verdict = |old, new| after_replacing(intersection, text, old, new);
    assert_eq!(verdict("%f5", "%f6"), "ReportIntersectionKHR#0.normal of invocation 0");
    assert_eq!(verdict("%f2", "%f3"), "ReportIntersectionKHR#0.Hit of invocation 0");
    assert!(verdict("%u1 %u0", "%u0 %u0").starts_with("dst"));
    assert!(verdict("%u1 %u0", "%u1 %u1").starts_with("dst"));
}

#[test]
fn a_callable_shader_reads_its_record() {
    let callable = |text: &str| tracing("CallableKHR", text);
    let text = "OpName %data \"data\"
                OpDecorate %Record Block
                OpMemberDecorate %Record 0 Offset 0
                OpMemberDecorate %Record 1 Offset 4
                %Record = OpTypeStruct %float %float
                %ptr_Record = OpTypePointer ShaderRecordBufferKHR %Record
                %ptr_data = OpTypePointer IncomingCallableDataKHR %float
                %record = OpVariable %ptr_Record ShaderRecordBufferKHR
                %data = OpVariable %ptr_data IncomingCallableDataKHR
                %both = OpLoad %Record %record
                %x = OpCompositeExtract %float %both 0
                OpStore %data %x";
    assert_eq!(after_replacing(callable, text, "%both 0", "%both 1"), "data of invocation 0");
}

#[test]
fn a_ray_query_depends_on_its_ray_and_on_what_is_confirmed() {
    let querying = |text: &str| {
        let head = "OpCapability RayQueryKHR\nOpExtension \"SPV_KHR_ray_query\"";
        compute(1, &format!("{head}\n{SCENE}\n{text}"))
    };
    let text = format!(
        "%Query = OpTypeRayQueryKHR
         %ptr_Query = OpTypePointer Function %Query
         %query = OpVariable %ptr_Query Function
         OpRayQueryInitializeKHR %query %scene %u4 %u255 %up %f0 %down %f1000
         {}
         %flags = OpRayQueryGetRayFlagsKHR %uint %query
         %primitive = OpRayQueryGetIntersectionPrimitiveIndexKHR %uint %query %u1
         put %u0 %flags
         put %u1 %primitive",
        only_if("OpRayQueryProceedKHR %bool %query", "OpRayQueryConfirmIntersectionKHR %query")
    );
    assert_eq!(values(&run(&querying(&text), &Default::default()).unwrap(), "dst.0[0]"), "4");
    let verdict = |old, new| after_replacing(querying, &text, old, new);
    assert_eq!(verdict("%f0 %down", "%f0 %down"), "same");
    assert_eq!(verdict("%f0 %down", "%f0 %up"), "dst.0[1]");
    assert_eq!(verdict("OpRayQueryConfirmIntersectionKHR %query", ""), "dst.0[1]");
}
