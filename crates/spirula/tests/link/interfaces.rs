//! An entry point and a function of another module, each with a variable for the same place.

use super::*;

const START: &str = r#"
    OpCapability Shader
    OpCapability Linkage
    OpCapability WorkgroupMemoryExplicitLayoutKHR
    OpExtension "SPV_KHR_workgroup_memory_explicit_layout"
    OpMemoryModel Logical GLSL450
"#;

const TYPES: &str = "
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %uint = OpTypeInt 32 0
    %vector = OpTypeVector %uint 3
    %struct = OpTypeStruct %uint
";

const BLOCK: &str = "OpDecorate %struct Block OpMemberDecorate %struct 0 Offset 0";
const BUILT_IN: &str = "OpDecorate %v BuiltIn LocalInvocationId";
const EXPORT: &str = r#"OpDecorate %v LinkageAttributes "v" Export"#;

/// Globals, and the instruction that uses them.
fn variable(class: &str, ty: &str) -> (String, String) {
    let globals = format!("%pointer = OpTypePointer {class} {ty} %v = OpVariable %pointer {class}");
    (globals, format!("%value = OpLoad {ty} %v"))
}

fn caller(annotations: &str, (globals, usage): &(String, String)) -> Vec<u32> {
    let interface = if globals.is_empty() { "" } else { "%v" };
    let text = format!(
        r#"OpEntryPoint GLCompute %main "main" {interface}
           OpExecutionMode %main LocalSize 4 4 4
           {annotations}
           OpDecorate %f LinkageAttributes "f" Import
           {TYPES} {globals}
           %f = OpFunction %void None %signature
           OpFunctionEnd
           %main = OpFunction %void None %signature
           %start = OpLabel
           {usage}
           %call = OpFunctionCall %void %f
           OpReturn
           OpFunctionEnd"#
    );
    module(START, &text)
}

fn callee(name: &str, annotations: &str, (globals, usage): &(String, String)) -> Vec<u32> {
    let text = format!(
        r#"{annotations}
           OpDecorate %f LinkageAttributes "{name}" Export
           {TYPES} {globals}
           %f = OpFunction %void None %signature
           %start = OpLabel
           {usage}
           OpReturn
           OpFunctionEnd"#
    );
    module(START, &text)
}

/// Both have the variable and `common`, each after annotations of its own.
fn pair(class: &str, ty: &str, common: &str, own: [&str; 2]) -> [Vec<u32>; 2] {
    let (variable, [first, second]) = (variable(class, ty), own.map(|it| format!("{it} {common}")));
    [caller(&first, &variable), callee("f", &second, &variable)]
}

#[test]
fn a_built_in_merges_with_the_stricter_decorations() {
    let built_ins = |own| pair("Input", "%vector", BUILT_IN, own);
    let (relaxed, invariant) = ("OpDecorate %v RelaxedPrecision", "OpDecorate %v Invariant");
    for (own, count) in [([relaxed, ""], 0), (["", relaxed], 0), ([relaxed, relaxed], 1)] {
        link(&built_ins(own)).has(1, "OpVariable").has(count, "RelaxedPrecision");
    }
    link(&built_ins(["", invariant])).has(1, "OpVariable").has(1, "Invariant");

    let block = "OpDecorate %struct Block OpMemberDecorate %struct 0 BuiltIn LocalInvocationIndex";
    let own = ["OpMemberDecorate %struct 0 RelaxedPrecision", ""];
    link(&pair("Input", "%struct", block, own)).has(1, "OpVariable").has(0, "RelaxedPrecision");

    let own = [EXPORT.replace("Export", "Import"), format!("{EXPORT} {relaxed}")];
    link(&built_ins([&own[0], &own[1]])).has(1, "OpVariable").has(0, "RelaxedPrecision");
}

#[test]
fn an_export_does_not_keep_a_variable_apart() {
    let library = with(|it| it.create_library = true);
    for (class, ty, common) in [("Input", "%vector", BUILT_IN), ("PushConstant", "%struct", BLOCK)]
    {
        let modules = pair(class, ty, common, ["", EXPORT]);
        link(&modules).has(1, "OpVariable");
        link_with(&modules, &library).has(1, "OpVariable").has(1, r#""v" Export"#);
    }
    let exporting = |name: &str| {
        let annotations = format!(r#"{BUILT_IN} OpDecorate %v LinkageAttributes "v{name}" Export"#);
        callee(name, &annotations, &variable("Input", "%vector"))
    };
    link_with(&[exporting("f"), exporting("g")], &library).has(2, "OpVariable").has(4, "Export");
}

#[test]
fn the_order_of_names_does_not_count() {
    let own = [
        r#"OpName %struct "P" OpMemberName %struct 0 "a""#,
        r#"OpMemberName %struct 0 "a" OpName %struct "P" OpName %struct "P""#,
    ];
    link(&pair("PushConstant", "%struct", BLOCK, own)).has(1, "OpVariable");
}

#[test]
fn a_place_that_is_taken_twice_is_an_error() {
    let names = [r#"OpName %v "a""#, r#"OpName %v "b""#];
    let flat = [names[0], r#"OpName %v "b" OpDecorate %v Flat"#];
    for (modules, place) in [
        (pair("PushConstant", "%struct", BLOCK, names), "PushConstant variable"),
        (pair("Input", "%uint", "OpDecorate %v Location 2", names), "Input at location 2"),
        (pair("Input", "%vector", BUILT_IN, flat), "Input built-in LocalInvocationId"),
    ] {
        let expected = format!("`a` of module 1 and `b` of module 2, which are each the {place};");
        assert!(error(&modules).contains(&expected), "{}", error(&modules));
    }
    let components = ["", "OpDecorate %v Component 1"];
    link(&pair("Input", "%uint", "OpDecorate %v Location 2", components)).has(2, "OpVariable");
}

#[test]
fn a_plain_uniform_merges_by_its_location() {
    link(&pair("UniformConstant", "%uint", "OpDecorate %v Location 2", ["", ""]))
        .has(1, "OpVariable");
}

#[test]
fn workgroup_blocks_overlap_only_where_a_symbol_joins_their_modules() {
    let aliased = format!("{BLOCK} OpDecorate %v Aliased");
    let overlap = "are Workgroup blocks, and would overlap";
    assert!(error(&pair("Workgroup", "%struct", &aliased, ["", ""])).contains(overlap));
    link(&pair("Workgroup", "%uint", "", ["", ""])).has(2, "OpVariable");

    let block = variable("Workgroup", "%struct");
    let two = (
        format!("{} %w = OpVariable %pointer Workgroup", block.0),
        "OpCopyMemory %w %v".to_string(),
    );
    let import = format!("{aliased} {}", EXPORT.replace("Export", "Import"));
    let export = format!("{aliased} {EXPORT}");
    let modules =
        [caller(&export, &block), callee("f", &(import + " OpDecorate %w Aliased"), &two)];
    link(&modules).has(2, "OpVariable");

    let unused = [
        caller(&aliased, &block),
        callee("f", "", &Default::default()),
        callee("g", &aliased, &block),
    ];
    link(&unused).has(2, "OpVariable");
    let functions = [callee("f", &aliased, &block), callee("g", &aliased, &block)];
    assert!(error_with(&functions, &with(|it| it.create_library = true)).contains(overlap));
}

#[test]
fn a_function_cannot_read_another_workgroup_size() {
    let reading = |size: u32| {
        let globals =
            format!("%n = OpConstant %uint {size} %size = OpConstantComposite %vector %n %n %n");
        let code = (globals, "%copy = OpCopyObject %vector %size".into());
        let library = callee("f", "OpDecorate %size BuiltIn WorkgroupSize", &code);
        [caller("", &Default::default()), library]
    };
    link(&reading(4)).has(0, "WorkgroupSize").has(1, "LocalSize 4 4 4");
    assert!(error(&reading(1)).contains("of module 1 reads the WorkgroupSize of module 2"));
}

#[test]
fn a_stripped_variable_merges_with_a_named_one_in_its_entry_point() {
    let names = r#"OpName %v "v" OpName %struct "P" OpMemberName %struct 0 "member""#;
    for (class, ty, common) in
        [("PushConstant", "%struct", BLOCK), ("Input", "%uint", "OpDecorate %v Location 2")]
    {
        for own in [[names, ""], ["", names]] {
            link(&pair(class, ty, common, own))
                .has(1, "OpVariable")
                .has(1, "\"v\"")
                .has(1, "\"member\"");
        }
        let variable = variable(class, ty);
        let unrelated =
            [callee("f", &format!("{names} {common}"), &variable), callee("g", common, &variable)];
        link(&unrelated).has(2, "OpVariable");
    }
}

#[test]
fn a_clash_does_not_depend_on_where_a_variable_merges() {
    // The caller has `a` and `b`, and uses only `a`. The callee's `b` merges into the unused one.
    let push = variable("PushConstant", "%struct");
    let both = (format!("{} %w = OpVariable %pointer PushConstant", push.0), push.1.clone());
    let modules = [
        caller(&format!(r#"OpName %v "a" OpName %w "b" {BLOCK}"#), &both),
        callee("f", &format!(r#"OpName %v "b" {BLOCK}"#), &push),
    ];
    assert!(error(&modules).contains("`a` of module 1 and `b` of module 2"));

    // One module's own aliases are no clash, though one of them merges with another module's.
    let vertex = |name: &str, interface: &str, location: u32| {
        let text = format!(
            r#"OpEntryPoint Vertex %main "{name}" {interface}
               OpDecorate %v Location 0
               OpDecorate %w Location {location}
               %uint = OpTypeInt 32 0
               %float = OpTypeFloat 32
               %to_uint = OpTypePointer Input %uint
               %to_float = OpTypePointer Input %float
               %v = OpVariable %to_uint Input
               %w = OpVariable %to_float Input {MAIN}"#
        );
        module(SHADER, &text)
    };
    link(&[vertex("a", "%v", 1), vertex("b", "%v %w", 0)]).has(3, "OpVariable");
}
