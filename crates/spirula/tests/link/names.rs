//! The names that reflection reads.

use super::*;

/// A struct `%s` called `name`, with `annotations`. `%other`, called `Other`, has the same shape, and
/// a uniform holds `held`, if that is not empty.
fn structs(name: &str, annotations: &str, held: &str) -> Vec<u32> {
    let (decorations, uniform) = match held {
        "" => ("", String::new()),
        _ => (
            "OpDecorate %block Block OpMemberDecorate %block 0 Offset 0
             OpDecorate %uniform DescriptorSet 0 OpDecorate %uniform Binding 0",
            format!(
                "%block = OpTypeStruct {held}
                 %to_block = OpTypePointer Uniform %block
                 %uniform = OpVariable %to_block Uniform"
            ),
        ),
    };
    let names = match name {
        "" => String::new(),
        _ => format!(r#"OpName %s "{name}" OpMemberName %s 0 "in{name}""#),
    };
    let text = format!(
        r#"{names}
           OpName %other "Other"
           {annotations} {decorations}
           OpMemberDecorate %s 0 Offset 0
           OpMemberDecorate %other 0 Offset 0
           %uint = OpTypeInt 32 0
           %s = OpTypeStruct %uint
           %other = OpTypeStruct %uint
           %pointer = OpTypePointer Private %s
           %v = OpVariable %pointer Private
           {uniform}"#
    );
    module(SHADER, &text)
}

const IMPORT: &str = r#"OpDecorate %v LinkageAttributes "v" Import"#;
const EXPORT: &str = r#"OpDecorate %v LinkageAttributes "v" Export"#;

#[test]
fn a_symbol_joins_only_its_own_types() {
    link(&[structs("A", IMPORT, "%other"), structs("B", EXPORT, "")])
        .has(1, "OpTypeStruct %Other")
        .has(1, "\"inA\"")
        .has(0, "\"inB\"");
}

#[test]
fn the_names_in_a_resource_win() {
    link(&[structs("A", IMPORT, ""), structs("B", EXPORT, "%s")])
        .has(1, "OpTypeStruct %B")
        .has(1, "\"inB\"");
    link(&[structs("A", EXPORT, ""), structs("", IMPORT, "%s")]).has(0, "\"inA\"");
}

#[test]
fn equal_resources_merge_if_a_symbol_joins_one_of_them() {
    link(&[structs("A", IMPORT, ""), structs("B", EXPORT, "%s"), structs("B", "", "%s")])
        .has(1, " Uniform\n");
}

#[test]
fn a_symbol_cannot_join_two_that_reflection_reads() {
    let error = error(&[structs("A", IMPORT, "%s"), structs("B", EXPORT, "%s")]);
    assert!(error.contains("the structs `A` of module 1 and `B` of module 2"), "{error}");
}

#[test]
fn a_stripped_module_imports_two_buffers_of_one_shape() {
    let buffers = |names: &str, linkage: &str| {
        let annotations = [0, 1].map(|at| {
            format!(
                r#"OpDecorate %v{at} LinkageAttributes "v{at}" {linkage}
                   OpDecorate %v{at} DescriptorSet 0 OpDecorate %v{at} Binding {at}
                   OpDecorate %s{at} Block OpMemberDecorate %s{at} 0 Offset 0 "#
            )
        });
        let globals = [0, 1].map(|at| {
            format!(
                "%s{at} = OpTypeStruct %uint
                 %p{at} = OpTypePointer StorageBuffer %s{at}
                 %v{at} = OpVariable %p{at} StorageBuffer "
            )
        });
        let (annotations, globals) = (annotations.concat(), globals.concat());
        module(SHADER, &format!("{names} {annotations} %uint = OpTypeInt 32 0 {globals}"))
    };
    link(&[buffers("", "Import"), buffers(r#"OpName %s0 "In" OpName %s1 "Out""#, "Export")])
        .has(2, "OpTypeStruct")
        .has(1, "OpVariable %_ptr_StorageBuffer_In")
        .has(1, "OpVariable %_ptr_StorageBuffer_Out");
}
