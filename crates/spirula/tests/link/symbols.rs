//! Imports, exports and weak definitions.

use super::*;

/// A function `name` that returns `value`, or a declaration.
fn function(name: &str, linkage: &str, value: u32) -> Vec<u32> {
    let body = if linkage == "Import" { "" } else { "%start = OpLabel\nOpReturnValue %value" };
    let text = format!(
        r#"OpDecorate %f LinkageAttributes "{name}" {linkage}
           %uint = OpTypeInt 32 0
           %value = OpConstant %uint {value}
           %signature = OpTypeFunction %uint
           %f = OpFunction %uint None %signature
           {body}
           OpFunctionEnd"#
    );
    module(KERNEL, &text)
}

fn variable(linkage: &str, ty: &str, decoration: &str) -> Vec<u32> {
    let text = format!(
        r#"OpDecorate %v LinkageAttributes "v" {linkage}
           OpDecorate %v {decoration}
           %type = {ty}
           %pointer = OpTypePointer CrossWorkgroup %type
           %v = OpVariable %pointer CrossWorkgroup"#
    );
    module(KERNEL, &text)
}

#[test]
fn every_fault_names_its_symbol_and_modules() {
    let modules = [
        function("f", "Export", 1),
        function("f", "Export", 2),
        function("g", "Import", 0),
        function("v", "Import", 0),
        variable("Export", "OpTypeFloat 32", "Constant"),
    ];
    assert_eq!(
        error_with(&modules, &with(|it| it.names = vec!["a.spv".into(), String::new()])),
        "`f` is exported by both a.spv and module 2\n\
         module 3 imports `g`, which no module exports\n\
         module 4 imports `v`, but module 5 defines it as a variable"
    );
}

#[test]
fn an_export_wins_over_weak_definitions_and_else_the_first() {
    for weak in ["LinkOnceODR", "WeakAMD"] {
        let mut modules =
            vec![function("f", "Import", 0), function("f", weak, 1), function("f", weak, 2)];
        link(&modules).has(1, "OpFunctionEnd").has(1, "OpReturnValue %uint_1");
        modules.push(function("f", "Export", 3));
        link(&modules).has(1, "OpFunctionEnd").has(1, "OpReturnValue %uint_3");
    }
}

#[test]
fn only_a_library_keeps_exports_and_only_partial_linkage_imports() {
    let mut modules = vec![function("f", "Import", 0), function("f", "LinkOnceODR", 1)];
    link_with(&modules, &with(|it| it.create_library = true)).has(1, r#""f" LinkOnceODR"#);
    link(&modules).has(0, "LinkageAttributes").has(0, "OpExtension").has(1, "OpCapability Linkage");

    modules.push(module(KERNEL, &format!(r#"OpEntryPoint Kernel %main "main" {MAIN}"#)));
    link(&modules).has(0, "Linkage");

    modules.extend([function("g", "Import", 0), function("g", "Import", 0)]);
    link_with(&modules, &with(|it| it.allow_partial_linkage = true))
        .has(1, "LinkageAttributes")
        .has(1, r#""g" Import"#);
}

#[test]
fn variables_must_agree_but_for_hints() {
    let export = || variable("Export", "OpTypeFloat 32", "Alignment 8");
    let import = |ty, decoration| [variable("Import", ty, decoration), export()];
    link(&import("OpTypeFloat 32", "Alignment 4")).has(1, "OpVariable").has(1, "Alignment 8");
    link(&import("OpTypeFloat 32", "Alignment 16")).has(1, "Alignment").has(1, "Alignment 16");
    assert!(
        error(&import("OpTypeInt 32 0", "Constant")).ends_with("another type or storage class")
    );
    assert!(error(&import("OpTypeFloat 32", "Volatile")).ends_with("the same Volatile decoration"));
}

#[test]
fn imported_built_ins_need_no_export() {
    let text = r#"OpDecorate %v LinkageAttributes "__spirv_BuiltInWorkDim" Import
                  OpDecorate %v BuiltIn WorkDim
                  %uint = OpTypeInt 32 0
                  %pointer = OpTypePointer Input %uint
                  %v = OpVariable %pointer Input"#;
    let modules = [module(KERNEL, text), module(KERNEL, text)];
    link(&modules).has(1, "OpVariable").has(1, "BuiltIn WorkDim").has(0, "Import");
    link_with(&modules, &with(|it| it.create_library = true)).has(1, "Import");
}

#[test]
fn an_initializer_follows_the_variable_that_it_imports() {
    let pointing = |own: &str, other: &str| {
        let text = format!(
            r#"OpName %own "{own}"
               OpDecorate %own LinkageAttributes "{own}" Export
               OpDecorate %other LinkageAttributes "{other}" Import
               %uint = OpTypeInt 32 0
               %pointer = OpTypePointer CrossWorkgroup %uint
               %other = OpVariable %pointer CrossWorkgroup
               %address = OpSpecConstantOp %uint ConvertPtrToU %other
               %own = OpVariable %pointer CrossWorkgroup %address"#
        );
        module(KERNEL, &text)
    };
    let last = variable("Export", "OpTypeInt 32 0", "Constant");
    link(&[pointing("a", "b"), pointing("b", "v"), last])
        .has(3, "OpVariable")
        .has(1, "ConvertPtrToU %b");
    assert!(error(&[pointing("a", "b"), pointing("b", "a")]).contains("module 1 and module 2"));
}

pub fn mismatched_pointers() -> [Vec<u32>; 2] {
    let start = |linkage: &str, pointee: &str| {
        format!(
            r#"OpDecorate %f LinkageAttributes "f" {linkage}
               %pointee = {pointee}
               %pointer = OpTypePointer CrossWorkgroup %pointee
               %signature = OpTypeFunction %pointer %pointer
               %f = OpFunction %pointer None %signature
               %p = OpFunctionParameter %pointer
            "#
        )
    };
    let caller = "OpFunctionEnd
                  %g = OpFunction %pointer None %signature
                  %q = OpFunctionParameter %pointer
                  %start = OpLabel
                  %r = OpFunctionCall %pointer %f %q
                  OpReturnValue %r
                  OpFunctionEnd";
    let body = "%start = OpLabel\nOpReturnValue %p\nOpFunctionEnd";
    [start("Import", "OpTypeFloat 32") + caller, start("Export", "OpTypeInt 32 0") + body]
        .map(|text| module(KERNEL, &text))
}

#[test]
fn pointers_are_cast_only_on_request() {
    let modules = mismatched_pointers();
    assert_eq!(
        error(&modules),
        "module 1 imports `f`, but module 2 defines it with another type for its result; \
         --allow-pointer-mismatch casts the pointer"
    );
    link_with(&modules, &with(|it| it.allow_pointer_mismatch = true))
        .has(1, "OpBitcast %_ptr_CrossWorkgroup_uint")
        .has(1, "OpBitcast %_ptr_CrossWorkgroup_float");
}

#[test]
fn hundreds_of_modules_link() {
    let pair =
        |at| [function(&format!("f{at}"), "Import", 0), function(&format!("f{at}"), "Export", at)];
    link(&Vec::from_iter((0..300).flat_map(pair))).has(300, "OpFunctionEnd").has(300, "OpConstant");
}

/// `%n` is 64, and `%open` can be specialized.
fn decorated(linkage: &str, decoration: &str) -> Vec<u32> {
    let text = format!(
        r#"OpDecorate %v LinkageAttributes "v" {linkage}
           OpDecorate %open SpecId 0
           {decoration}
           %uint = OpTypeInt 32 0
           %four = OpConstant %uint 4
           %n = OpConstant %uint 64
           %open = OpSpecConstant %uint 64
           %pointer = OpTypePointer CrossWorkgroup %uint
           %v = OpVariable %pointer CrossWorkgroup"#
    );
    module(KERNEL, &text)
}

fn import_and_export(import: &str, export: &str) -> [Vec<u32>; 2] {
    [("Import", import), ("Export", export)].map(|(linkage, decoration)| {
        let op = if decoration.contains('%') { "OpDecorateId" } else { "OpDecorate" };
        decorated(linkage, &format!("{op} %v {decoration}"))
    })
}

#[test]
fn the_larger_alignment_holds_however_it_is_given() {
    for (import, export, result) in [
        ("AlignmentId %n", "Alignment 4", "Alignment 64"),
        ("Alignment 16", "AlignmentId %four", "Alignment 16"),
        ("Alignment 16", "AlignmentId %n", "AlignmentId %uint_64"),
        ("AlignmentId %open", "AlignmentId %open", "AlignmentId"),
    ] {
        link(&import_and_export(import, export)).has(1, "Alignment").has(1, result);
    }
    for (a, b) in [("AlignmentId %open", "Alignment 4"), ("Alignment 4", "AlignmentId %open")] {
        assert!(
            error(&import_and_export(a, b)).ends_with("specialization decides which is larger")
        );
    }
}

#[test]
fn ids_in_decorations_count_by_their_values() {
    let (fixed, open) = ("MaxByteOffsetId %n", "MaxByteOffsetId %open");
    for (import, export) in [(fixed, fixed), (open, open), ("MaxByteOffset 64", fixed)] {
        link(&import_and_export(import, export)).has(1, "MaxByteOffsetId");
    }
    for export in ["MaxByteOffsetId %four", open] {
        assert!(error(&import_and_export(fixed, export)).ends_with("MaxByteOffsetId decoration"));
    }
}

#[test]
fn an_import_by_a_group_leaves_no_linkage() {
    let import = format!(
        r#"OpEntryPoint Kernel %main "main"
           OpDecorate %group LinkageAttributes "v" Import
           %group = OpDecorationGroup
           OpGroupDecorate %group %v
           %uint = OpTypeInt 32 0
           %pointer = OpTypePointer CrossWorkgroup %uint
           %v = OpVariable %pointer CrossWorkgroup {MAIN}"#
    );
    let modules = [module(KERNEL, &import), decorated("Export", "")];
    link_with(&modules, &with(|it| it.allow_partial_linkage = true)).has(0, "Linkage");
}

/// Exports `own` and imports `other`, which `inside` and `after` may name.
fn annotated(own: &str, other: &str, inside: &str, after: &str) -> Vec<u32> {
    let text = format!(
        r#"OpCapability Shader
           OpCapability Linkage
           OpExtension "SPV_KHR_non_semantic_info"
           %set = OpExtInstImport "NonSemantic.Notes"
           OpMemoryModel Logical GLSL450
           OpDecorate %own LinkageAttributes "{own}" Export
           OpDecorate %other LinkageAttributes "{other}" Import
           %void = OpTypeVoid
           %signature = OpTypeFunction %void
           %other = OpFunction %void None %signature
           OpFunctionEnd
           %own = OpFunction %void None %signature
           %start = OpLabel
           {inside}
           OpReturn
           OpFunctionEnd
           {after}"#
    );
    module("", &text)
}

#[test]
fn a_non_semantic_instruction_follows_the_function_that_it_names() {
    let note = "%note = OpExtInst %void %set 1 %other %own";
    let notes = format!("{note} %second = OpExtInst %void %set 2 %note");
    link(&[annotated("a", "b", "", &notes), annotated("b", "a", "", &notes)]).has(4, "OpExtInst ");
    link(&[annotated("a", "b", &notes, ""), annotated("b", "a", "", note)]).has(3, "OpExtInst ");
    let circle = [annotated("a", "b", note, ""), annotated("b", "a", note, "")];
    assert!(error(&circle).starts_with("functions of module 1 and module 2 name each other"));
}

#[test]
fn a_definition_promises_nothing_for_its_importers() {
    for promise in ["Restrict", "Constant"] {
        let float = |linkage, decoration| variable(linkage, "OpTypeFloat 32", decoration);
        link(&[float("Import", "Alignment 4"), float("Export", promise)]).has(0, promise);
        link(&[float("Import", promise), float("Export", promise)]).has(1, promise);
    }
    for limit in ["NonWritable", "NonReadable"] {
        let buffer = |linkage: &str, decoration: &str| {
            let text = format!(
                r#"OpDecorate %v LinkageAttributes "v" {linkage}
                   OpDecorate %v {decoration}
                   OpDecorate %block Block
                   OpMemberDecorate %block 0 Offset 0
                   %float = OpTypeFloat 32
                   %block = OpTypeStruct %float
                   %pointer = OpTypePointer StorageBuffer %block
                   %v = OpVariable %pointer StorageBuffer"#
            );
            module(SHADER, &text)
        };
        let error = error(&[buffer("Import", "Restrict"), buffer("Export", limit)]);
        assert!(error.contains(&format!("module 2 defines it as {limit}")), "{error}");
        link(&[buffer("Import", limit), buffer("Export", limit)]).has(1, limit);
        link(&[buffer("Import", limit), buffer("Export", "Restrict")]).has(0, limit);
    }
}
