//! Names, interfaces and workgroup sizes.

use super::*;

#[test]
fn entry_points_need_other_names_or_models() {
    let entry =
        |model: &str| module(SHADER, &format!(r#"OpEntryPoint {model} %main "main" {MAIN}"#));
    link(&[entry("Vertex"), entry("GLCompute")]).has(2, "OpEntryPoint");
    assert_eq!(
        error(&[entry("Vertex"), entry("Vertex")]),
        "both module 1 and module 2 have the Vertex entry point `main`"
    );
}

/// An entry point that reads a built-in, and calls a function that uses more.
fn caller_and_callee(caller: TargetEnv, callee: TargetEnv) -> [Vec<u32>; 2] {
    let globals = |linkage: &str| {
        format!(
            r#"OpDecorate %f LinkageAttributes "f" {linkage}
               OpDecorate %index BuiltIn VertexIndex
               OpDecorate %out Location 0
               %void = OpTypeVoid
               %signature = OpTypeFunction %void
               %int = OpTypeInt 32 1
               %input = OpTypePointer Input %int
               %output = OpTypePointer Output %int
               %private = OpTypePointer Private %int
               %index = OpVariable %input Input
               %out = OpVariable %output Output
               %own = OpVariable %private Private
               %f = OpFunction %void None %signature"#
        )
    };
    let main = format!(
        r#"OpEntryPoint Vertex %main "main" %index
           OpName %index "index"
           {}
           OpFunctionEnd
           %main = OpFunction %void None %signature
           %start = OpLabel
           %value = OpLoad %int %index
           %call = OpFunctionCall %void %f
           OpReturn
           OpFunctionEnd"#,
        globals("Import")
    );
    let library = format!(
        r#"OpName %index "other"
           OpName %out "out"
           OpName %own "own"
           {}
           %start = OpLabel
           OpCopyMemory %own %index
           OpCopyMemory %out %own
           OpReturn
           OpFunctionEnd"#,
        globals("Export")
    );
    [module_for(caller, SHADER, &main), module_for(callee, SHADER, &library)]
}

#[test]
fn an_interface_gains_what_other_modules_use() {
    let options =
        with(|it| (it.use_highest_version, it.target_env) = (true, TargetEnv::VULKAN_1_2));
    let (old, new) = (TargetEnv::SPV_1_3, TargetEnv::SPV_1_4);
    link_with(&caller_and_callee(old, old), &options).has(1, "\"main\" %index %out\n");
    link_with(&caller_and_callee(old, new), &options).has(1, "\"main\" %index %own %out\n");
}

#[test]
fn the_result_is_held_to_the_target_environment() {
    let modules = [module(SHADER, &format!(r#"OpEntryPoint GLCompute %main "main" {MAIN}"#))];
    link(&modules);
    let error = error_with(&modules, &with(|it| it.target_env = TargetEnv::VULKAN_1_2));
    assert!(error.contains("VUID-"), "{error}");
}

/// One module whose size is a constant made with `op`, and one that has `LocalSize`.
pub fn sized(op: &str) -> [Vec<u32>; 2] {
    let by_constant = format!(
        r#"OpEntryPoint GLCompute %main "first"
           OpExecutionMode %main LocalSize 1 1 1
           OpDecorate %size BuiltIn WorkgroupSize
           %uint = OpTypeInt 32 0
           %vector = OpTypeVector %uint 3
           %four = {op} %uint 4
           %size = {op}Composite %vector %four %four %four {MAIN}"#
    );
    let by_mode = r#"OpEntryPoint GLCompute %main "second" OpExecutionMode %main LocalSize 8 1 1"#;
    [module(SHADER, &by_constant), module(SHADER, &format!("{by_mode} {MAIN}"))]
}

#[test]
fn a_workgroup_size_stays_with_its_own_entry_points() {
    link(&sized("OpConstant"))
        .has(0, "WorkgroupSize")
        .has(2, "LocalSize")
        .has(1, "LocalSize 4 4 4")
        .has(1, "LocalSize 8 1 1");
    let [specialized, other] = sized("OpSpecConstant");
    link(&[specialized.clone(), module(SHADER, "")]).has(1, "BuiltIn WorkgroupSize");
    assert!(error(&[specialized, other]).contains("entry point `second` of module 2"));
}
