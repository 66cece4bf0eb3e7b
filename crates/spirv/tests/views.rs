//! Each way in which a view reads an operand.

use spirula_spirv::text::assemble;
use spirula_spirv::{AccessQualifier, Decoration, Dim, Inst, MemoryAccess, Module, Views, view};

/// Calls `check` with the last instruction of `text`, whose ids count from 1 as they appear.
fn last(text: &str, check: impl FnOnce(Inst)) {
    let words = assemble(text).unwrap();
    check(Module::parse(&words).unwrap().insts().next_back().unwrap());
}

#[test]
fn positions_start_after_the_result() {
    last("%1 = OpCompositeInsert %2 %3 %4 7 8", |inst| {
        let insert = inst.as_composite_insert();
        assert_eq!((insert.object(), insert.composite(), insert.indexes()), (3, 4, &[7, 8][..]));
        assert_eq!(inst.arg(view::CompositeInsert::COMPOSITE), 4);
    });
}

#[test]
fn an_absent_operand_is_none_and_an_absent_mask_is_empty() {
    last("%1 = OpTypeImage %2 Cube 0 1 0 2 Unknown", |inst| {
        let image = inst.as_type_image();
        assert_eq!((image.dim(), image.arrayed(), image.sampled()), (Dim::Cube, 1, 2));
        assert_eq!(image.access_qualifier(), None);
    });
    last("%1 = OpTypeImage %2 2D 0 0 0 0 Unknown ReadOnly", |inst| {
        assert_eq!(inst.as_type_image().access_qualifier(), Some(AccessQualifier::ReadOnly));
    });
    last("OpStore %1 %2", |inst| {
        assert_eq!(inst.as_store().memory_access(), MemoryAccess::None);
        assert!(inst.as_store().parameters().is_empty());
    });
}

#[test]
fn parameters_follow_their_enumerant() {
    last("OpMemberDecorate %1 3 Offset 16", |inst| {
        let it = inst.as_member_decorate();
        assert_eq!((it.member(), it.decoration()), (3, Decoration::Offset));
        assert_eq!(it.parameters(), [16]);
    });
}

#[test]
fn a_string_ends_before_the_operands_that_follow() {
    last("OpEntryPoint Vertex %1 \"main\" %2 %3", |inst| {
        assert_eq!(inst.as_entry_point().name(), "main");
    });
}

#[test]
fn an_extended_instruction_has_its_set_and_number_first() {
    let text = "%1 = OpExtInstImport \"NonSemantic.Shader.DebugInfo.100\"
                %2 = OpExtInst %3 %1 DebugScope %4";
    last(text, |inst| {
        assert_eq!((inst.as_ext_inst().set(), inst.as_ext_inst().operands()), (1, &[4][..]));
        assert_eq!((inst.as_debug_scope().scope(), inst.as_debug_scope().inlined_at()), (4, None));
    });
}

#[test]
#[cfg(debug_assertions)]
#[should_panic(expected = "a view of Store does not fit OpLoad")]
fn the_view_of_another_opcode_is_caught() {
    last("%1 = OpLoad %2 %3", |inst| _ = inst.as_store());
}
