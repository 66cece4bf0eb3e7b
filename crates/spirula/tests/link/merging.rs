//! What becomes one, and what stays apart.

use super::*;

pub const ADDRESSES: &str = "
    OpCapability Shader
    OpCapability Linkage
    OpCapability PhysicalStorageBufferAddresses
    OpMemoryModel PhysicalStorageBuffer64 GLSL450
";

fn record(annotations: &str) -> Vec<u32> {
    module(SHADER, &format!("{annotations}\n%float = OpTypeFloat 32\n%s = OpTypeStruct %float"))
}

#[test]
fn structs_differ_by_decoration_however_it_is_given() {
    let direct = record("OpDecorate %s Block\nOpMemberDecorate %s 0 Offset 4");
    let reversed = record("OpMemberDecorate %s 0 Offset 4\nOpDecorate %s Block");
    let grouped = record(
        "OpDecorate %whole Block
         OpDecorate %member Offset 4
         %whole = OpDecorationGroup
         %member = OpDecorationGroup
         OpGroupDecorate %whole %s
         OpGroupMemberDecorate %member %s 0",
    );
    let other = record("OpDecorate %s Block\nOpMemberDecorate %s 0 Offset 8");
    link(&[grouped, direct, reversed, other, record("")])
        .has(3, "OpTypeStruct")
        .has(1, "Offset 4")
        .has(1, "OpTypeFloat");
}

#[test]
fn names_keep_structs_apart_unless_a_symbol_joins_them() {
    let named = |name: &str| record(&format!(r#"OpName %s "{name}""#));
    link(&[named("A"), named("B"), named("A")]).has(2, "OpTypeStruct");

    let sharing = |name: &str, linkage: &str| {
        let text = format!(
            r#"OpName %s "{name}"
               OpDecorate %v LinkageAttributes "v" {linkage}
               %float = OpTypeFloat 32
               %s = OpTypeStruct %float
               %pointer = OpTypePointer Private %s
               %v = OpVariable %pointer Private"#
        );
        module(SHADER, &text)
    };
    link(&[sharing("A", "Import"), sharing("B", "Export")]).has(1, "OpTypeStruct");
}

#[test]
fn a_type_that_must_be_unique_gathers_its_decorations() {
    let start =
        SHADER.replace("OpMemoryModel", "OpExtension \"SPV_GOOGLE_user_type\" OpMemoryModel");
    let decorated =
        module(&start, r#"OpDecorateString %s UserTypeGOOGLE "sampler" %s = OpTypeSampler"#);
    let plain = module(SHADER, "%s = OpTypeSampler");
    link(&[plain, decorated.clone(), decorated]).has(1, "OpTypeSampler").has(1, "UserTypeGOOGLE");
}

/// A ring of `length` structs that point to each other; the first one's value has the type `first`.
fn ring(length: usize, first: &str) -> Vec<u32> {
    let each = |line: &dyn Fn(usize) -> String| String::from_iter((0..length).map(line));
    let announcements = each(&|at| format!("OpTypeForwardPointer %p{at} CrossWorkgroup\n"));
    let structs = each(&|at| {
        let value = if at == 0 { first } else { "%uint" };
        format!("%s{at} = OpTypeStruct {value} %p{}\n", (at + 1) % length)
    });
    let pointers = each(&|at| format!("%p{at} = OpTypePointer CrossWorkgroup %s{at}\n"));
    let scalars = "%uint = OpTypeInt 32 0\n%float = OpTypeFloat 32\n";
    module(KERNEL, &[scalars, &announcements, &structs, &pointers].concat())
}

pub fn lists() -> [Vec<u32>; 2] {
    [ring(2, "%float"), ring(1, "%uint")]
}

#[test]
fn recursive_types_are_the_same_if_no_path_tells_them_apart() {
    link(&[ring(1, "%uint"), ring(3, "%uint")])
        .has(1, "OpTypeStruct")
        .has(1, "OpTypeForwardPointer");
    link(&[ring(4, "%float"), ring(4, "%float")]).has(4, "OpTypeStruct").has(4, "OpTypePointer");
    link(&[ring(4, "%float"), ring(5, "%float"), ring(1, "%uint")]).has(10, "OpTypeStruct");
}

#[test]
fn an_announced_pointer_is_the_same_as_a_plain_one() {
    let target =
        "%uint = OpTypeInt 32 0\n%t = OpTypeStruct %uint\n%p = OpTypePointer CrossWorkgroup %t\n";
    let holder = "%s = OpTypeStruct %p\n";
    let plain = module(KERNEL, &[target, holder].concat());
    let announced =
        module(KERNEL, &["OpTypeForwardPointer %p CrossWorkgroup\n", holder, target].concat());
    link(&[plain.clone(), announced.clone()]).has(2, "OpTypeStruct").has(0, "OpTypeForwardPointer");
    link(&[announced, plain]).has(2, "OpTypeStruct").has(1, "OpTypeForwardPointer");
}

#[test]
fn specialization_constants_differ_by_their_id() {
    let sized = |id: u32| {
        let text = format!(
            "OpDecorate %n SpecId {id}
             %uint = OpTypeInt 32 0
             %n = OpSpecConstant %uint 4
             %array = OpTypeArray %uint %n"
        );
        module(SHADER, &text)
    };
    link(&[sized(1), sized(2), sized(1)]).has(2, "OpSpecConstant").has(2, "OpTypeArray");
}

#[test]
fn a_logical_copy_between_merged_types_is_a_plain_one() {
    let text = "%float = OpTypeFloat 32
                %a = OpTypeStruct %float
                %b = OpTypeStruct %float
                %signature = OpTypeFunction %b %a
                %f = OpFunction %b None %signature
                %p = OpFunctionParameter %a
                %start = OpLabel
                %copy = OpCopyLogical %b %p
                OpReturnValue %copy
                OpFunctionEnd";
    link(&[module(SHADER, text)]).has(1, "OpTypeStruct").has(1, "OpCopyObject");
}

#[test]
fn resources_merge_and_private_variables_do_not() {
    let resources = |binding: u32| {
        let text = format!(
            "OpDecorate %v DescriptorSet 0
             OpDecorate %v Binding {binding}
             %sampler = OpTypeSampler
             %pointer = OpTypePointer UniformConstant %sampler
             %v = OpVariable %pointer UniformConstant
             %float = OpTypeFloat 32
             %private = OpTypePointer Private %float
             %own = OpVariable %private Private"
        );
        module(SHADER, &text)
    };
    link(&[resources(0), resources(1), resources(0)])
        .has(2, " UniformConstant\n")
        .has(3, " Private\n");
}

#[test]
fn sources_and_debug_types_merge_with_their_continuations() {
    let with_source = |end: &str| {
        let text = format!(
            r#"OpCapability Shader
               OpCapability Linkage
               OpExtension "SPV_KHR_non_semantic_info"
               %debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"
               OpMemoryModel Logical GLSL450
               %file = OpString "a.glsl"
               %end = OpString "{end}"
               OpSource GLSL 450 %file "start"
               OpSourceContinued "{end}"
               %void = OpTypeVoid
               %uint = OpTypeInt 32 0
               %three = OpConstant %uint 3
               %source = OpExtInst %void %debug DebugSource %file %file
               %more = OpExtInst %void %debug DebugSourceContinued %end
               %basic = OpExtInst %void %debug DebugTypeBasic %file %three %three %three"#
        );
        module("", &text)
    };
    link(&[with_source("one"), with_source("two"), with_source("one")])
        .has(1, "OpExtInstImport")
        .has(1, "OpExtension")
        .has(3, "OpString")
        .has(2, "OpSource ")
        .has(2, "OpSourceContinued")
        .has(2, "DebugSource ")
        .has(2, "DebugSourceContinued")
        .has(1, "DebugTypeBasic");
}

#[test]
fn a_line_does_not_reach_the_next_module() {
    let located = "%file = OpString \"a\"\nOpLine %file 7 0\n%float = OpTypeFloat 32";
    let linked = link(&[module(SHADER, located), module(SHADER, "%bool = OpTypeBool")]);
    let last: Vec<&str> = linked.0.lines().rev().take(4).map(str::trim).collect();
    assert_eq!(
        last,
        ["%bool = OpTypeBool", "OpNoLine", "%float = OpTypeFloat 32", "OpLine %1 7 0"]
    );
}

#[test]
fn a_block_of_built_ins_merges_whatever_its_names() {
    let size = |names: &str| {
        let text = format!(
            "{names}
             OpDecorate %block Block
             OpMemberDecorate %block 0 BuiltIn PointSize
             %float = OpTypeFloat 32
             %block = OpTypeStruct %float
             %pointer = OpTypePointer Output %block
             %v = OpVariable %pointer Output"
        );
        module(SHADER, &text)
    };
    let names = r#"OpName %block "gl_PerVertex" OpMemberName %block 0 "size" OpName %v "v""#;
    link(&[size(""), size(names)]).has(1, "OpVariable").has(1, "\"gl_PerVertex\"");
}

#[test]
fn what_an_entry_point_has_only_once_merges() {
    let start = SHADER.replace(
        "OpMemoryModel",
        r#"OpCapability RayTracingKHR OpCapability MeshShadingEXT
           OpExtension "SPV_KHR_ray_tracing" OpExtension "SPV_EXT_mesh_shader" OpMemoryModel"#,
    );
    for (class, count) in [
        ("IncomingRayPayloadKHR", 1),
        ("IncomingCallableDataKHR", 1),
        ("HitAttributeKHR", 1),
        ("ShaderRecordBufferKHR", 1),
        ("TaskPayloadWorkgroupEXT", 1),
        ("RayPayloadKHR", 2),
    ] {
        let text = format!(
            "%float = OpTypeFloat 32
             %pointer = OpTypePointer {class} %float
             %v = OpVariable %pointer {class}"
        );
        link(&[module(&start, &text), module(&start, &text)]).has(count, "OpVariable");
    }
}

#[test]
fn the_length_of_an_array_counts_by_its_value() {
    let array = |signedness: u32, length: &str, linkage: &str| {
        let text = format!(
            r#"OpDecorate %v LinkageAttributes "v" {linkage}
               %int = OpTypeInt 32 {signedness}
               %length = {length}
               %float = OpTypeFloat 32
               %array = OpTypeArray %float %length
               %pointer = OpTypePointer Private %array
               %v = OpVariable %pointer Private"#
        );
        module(SHADER, &text)
    };
    let with_export =
        |length| [array(1, "OpConstant %int 4", "Import"), array(0, length, "Export")];
    link(&with_export("OpConstant %int 4")).has(1, "OpTypeArray").has(1, "OpVariable");
    for other in ["OpConstant %int 5", "OpSpecConstant %int 4"] {
        assert!(error(&with_export(other)).contains("another type"));
    }
}

#[test]
fn a_cast_between_merged_types_is_a_copy() {
    let text = "%float = OpTypeFloat 32
                %a = OpTypeStruct %float
                %b = OpTypeStruct %float
                %to_a = OpTypePointer Function %a
                %to_b = OpTypePointer Function %b
                %signature = OpTypeFunction %to_b %to_a
                %f = OpFunction %to_b None %signature
                %p = OpFunctionParameter %to_a
                %start = OpLabel
                %cast = OpBitcast %to_b %p
                OpReturnValue %cast
                OpFunctionEnd";
    link(&[module(KERNEL, text)]).has(0, "OpBitcast").has(1, "OpCopyObject");
}
