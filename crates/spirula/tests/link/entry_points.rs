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
    link_with(&caller_and_callee(old, new), &options).has(1, "\"main\" %index %out %own\n");
}

#[test]
fn the_result_is_held_to_the_target_environment() {
    let modules = [module(SHADER, &format!(r#"OpEntryPoint GLCompute %main "main" {MAIN}"#))];
    link(&modules);
    let error = error_with(&modules, &with(|it| it.target_env = TargetEnv::VULKAN_1_2));
    assert!(error.contains("VUID-"), "{error}");
}

/// One module whose size is a constant, and one that has `LocalSize`.
pub fn sized() -> [Vec<u32>; 2] {
    let by_constant = format!(
        r#"OpEntryPoint GLCompute %main "first"
           OpExecutionMode %main LocalSize 1 1 1
           OpDecorate %size BuiltIn WorkgroupSize
           %uint = OpTypeInt 32 0
           %vector = OpTypeVector %uint 3
           %four = OpConstant %uint 4
           %size = OpConstantComposite %vector %four %four %four {MAIN}"#
    );
    let by_mode = r#"OpEntryPoint GLCompute %main "second" OpExecutionMode %main LocalSize 8 1 1"#;
    [module(SHADER, &by_constant), module(SHADER, &format!("{by_mode} {MAIN}"))]
}

#[test]
fn a_workgroup_size_stays_with_its_own_entry_points() {
    link(&sized())
        .has(0, "WorkgroupSize")
        .has(2, "LocalSize")
        .has(1, "LocalSize 4 4 4")
        .has(1, "LocalSize 8 1 1");
    let [_, other] = sized();
    let specialized = sized_by("first", "OpDecorate %x SpecId 0", "OpSpecConstant");
    link(&[specialized.clone(), module(SHADER, "")]).has(1, "BuiltIn WorkgroupSize");
    assert!(error(&[specialized, other]).contains("entry point `second` of module 2"));
}

/// An entry point `name` whose size is the composite of `%x`, which `x` defines.
fn sized_by(name: &str, annotations: &str, x: &str) -> Vec<u32> {
    let text = format!(
        r#"OpEntryPoint GLCompute %main "{name}"
           {annotations}
           OpDecorate %size BuiltIn WorkgroupSize
           %uint = OpTypeInt 32 0
           %vector = OpTypeVector %uint 3
           %x = {x} %uint 4
           %size = OpSpecConstantComposite %vector %x %x %x {MAIN}"#
    );
    module(SHADER, &text)
}

#[test]
fn a_frozen_size_is_fixed() {
    for op in ["OpConstant", "OpSpecConstant"] {
        let [_, other] = sized();
        link(&[sized_by("first", "", op), other]).has(0, "WorkgroupSize").has(1, "LocalSize 4 4 4");
    }
}

#[test]
fn sizes_agree_whatever_their_names() {
    let named = |name: &str| {
        sized_by(name, &format!(r#"OpName %x "{name}" OpDecorate %x SpecId 0"#), "OpSpecConstant")
    };
    link(&[named("a"), named("b")]).has(1, "BuiltIn WorkgroupSize").has(0, "LocalSize");
}

/// Entry point `eN` calls function `fN`, which uses variable `vN` and calls `fM` for M = `next(N)`.
fn call_chains(count: usize, next: impl Fn(usize) -> usize) -> Linked {
    let each = |line: &dyn Fn(usize) -> String| String::from_iter((0..count).map(line));
    let function = |name: String, body: String| {
        format!(
            "%{name} = OpFunction %void None %signature %{name}_start = OpLabel
             {body} OpReturn OpFunctionEnd\n"
        )
    };
    let text = [
        each(&|at| format!("OpEntryPoint Kernel %e{at} \"e{at}\"\n")),
        each(&|at| format!("OpName %v{at} \"v{at}\"\n")),
        "%void = OpTypeVoid %signature = OpTypeFunction %void
         %uint = OpTypeInt 32 0 %pointer = OpTypePointer CrossWorkgroup %uint\n"
            .into(),
        each(&|at| format!("%v{at} = OpVariable %pointer CrossWorkgroup\n")),
        each(&|at| function(format!("e{at}"), format!("%r{at} = OpFunctionCall %void %f{at}"))),
        each(&|at| {
            let call = format!("%c{at} = OpFunctionCall %void %f{}", next(at));
            function(format!("f{at}"), format!("%l{at} = OpLoad %uint %v{at} {call}"))
        }),
    ];
    let old = module_for(TargetEnv::SPV_1_3, KERNEL, &text.concat());
    link_with(&[old, module(KERNEL, "")], &with(|it| it.use_highest_version = true))
}

#[test]
fn long_and_recursive_call_chains_give_exact_interfaces() {
    let count = 150;
    let (chain, ring) =
        (call_chains(count, |at| at.saturating_sub(1)), call_chains(count, |at| (at + 1) % count));
    let list = |end: usize| String::from_iter((0..end).map(|at| format!(" %v{at}")));
    for at in 0..count {
        chain.has(1, &format!("\"e{at}\"{}\n", list(at + 1)));
        ring.has(1, &format!("\"e{at}\"{}\n", list(count)));
    }
}
