//! The assembler and the disassembler, through their public functions.

use spirula_spirv::text::*;
use spirula_spirv::{Kind, Module};

fn plain(text: &str) -> String {
    let words = assemble(text).unwrap();
    disassemble_module(&Module::parse(&words).unwrap(), DisassembleOptions::PLAIN)
}

#[test]
fn text_survives_a_round_trip() {
    let text = r#"OpCapability Shader
%1 = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "a \"b\" \\"
OpExecutionMode %main LocalSize 1 2 3
OpName %main "main"
%void = OpTypeVoid
%long = OpTypeInt 64 1
%float = OpTypeFloat 32
%long_n5 = OpConstant %long -5
%float_0_100000001 = OpConstant %float 0.100000001
%8 = OpSpecConstantOp %long SNegate %long_n5
%9 = OpTypeFunction %void
%main = OpFunction %void Inline|Pure %9
%10 = OpLabel
%11 = OpExtInst %float %1 Sqrt %float_0_100000001
OpStore %11 %11 Volatile|Aligned 4
OpSwitch %8 %10 -1 %10 5000000000 %10
OpFunctionEnd
"#;
    assert_eq!(plain(text), text);
}

/// The words of the literal in `OpConstant` of the type `ty`, and how they disassemble.
fn literal(ty: &str, text: &str) -> Option<(u64, String)> {
    let words = assemble(&format!("%t = {ty}\n%c = OpConstant %t {text}")).ok()?;
    let module = Module::parse(&words).unwrap();
    let shown = format_inst(module.inst(1), &Names::default());
    Some((module.inst(1).operand(0)?.bits(), shown.rsplit(' ').next()?.to_owned()))
}

#[test]
fn literals_have_the_right_bits_and_text() {
    let cases = [
        ("OpTypeInt 8 1", "-128", 0xffff_ff80, "-128"),
        ("OpTypeInt 16 1", "0xffff", 0xffff_ffff, "-1"),
        ("OpTypeInt 16 0", "0xffff", 0xffff, "65535"),
        ("OpTypeInt 32 0", "017", 15, "15"),
        ("OpTypeInt 64 1", "-9223372036854775808", 1 << 63, "-9223372036854775808"),
        ("OpTypeFloat 32", "-0", 0x8000_0000, "-0"),
        ("OpTypeFloat 32", "1e20", 0x60ad_78ec, "1.00000002e+20"),
        ("OpTypeFloat 32", "1e-5", 0x3727_c5ac, "9.99999975e-06"),
        ("OpTypeFloat 32", "1e-40", 0x0001_16c2, "0x1.16c2p-133"),
        ("OpTypeFloat 32", "-0x1p+128", 0xff80_0000, "-0x1p+128"),
        ("OpTypeFloat 32", "0x1.0002p+128", 0x7f80_0100, "0x1.0002p+128"),
        ("OpTypeFloat 32", "0x1.ffffffffffffffffffp+0", 0x3fff_ffff, "1.99999988"),
        ("OpTypeFloat 32", "0x1p+99999999999", 0x7f80_0000, "0x1p+128"),
        ("OpTypeFloat 64", "0.1", 0x3fb9_9999_9999_999a, "0.10000000000000001"),
        ("OpTypeFloat 16", "65520", 0x7bff, "0x1.ffcp+15"),
        ("OpTypeFloat 16 BFloat16KHR", "0.1", 0x3dcc, "0x1.98p-4"),
        ("OpTypeFloat 8 Float8E4M3EXT", "448", 0x7e, "0x1.cp+8"),
        ("OpTypeFloat 6 Float6E3M2EXT", "16", 0x1c, "0x1p+4"),
        ("OpTypeFloat 8 Float8UnsignedE8M0EXT", "16", 0x83, "0x1p+4"),
        ("OpTypeFloat 8 MXInt8EXT", "-1", 0xc0, "-0x1p+0"),
    ];
    for (ty, text, bits, shown) in cases {
        assert_eq!(literal(ty, text), Some((bits, shown.to_owned())), "{ty} {text}");
    }
}

#[test]
fn literals_that_do_not_fit_are_refused() {
    let cases = [
        ("OpTypeInt 8 1", "128"),
        ("OpTypeInt 8 1", "-129"),
        ("OpTypeInt 32 0", "-1"),
        ("OpTypeInt 32 0", "1.5"),
        ("OpTypeInt 64 0", "18446744073709551616"),
        ("OpTypeFloat 16", "65536"),
        ("OpTypeFloat 32", "1e39"),
        ("OpTypeFloat 32", "inf"),
        ("OpTypeFloat 32", "0x1.8"),
        ("OpTypeFloat 8 Float8E4M3EXT", "480"),
        ("OpTypeFloat 8 Float8UnsignedE8M0EXT", "3"),
        ("OpTypeBool", "1"),
    ];
    for (ty, text) in cases {
        assert_eq!(literal(ty, text), None, "{ty} {text}");
    }
}

#[test]
fn every_pattern_of_the_small_float_formats_survives_text() {
    let encodings = Kind::FPEncoding.enumerants().iter().map(|row| Some(row.value));
    for (width, encoding) in encodings.chain([None]).flat_map(|e| [4, 6, 8, 16].map(|w| (w, e))) {
        let Some(ty) = FloatFormat::new(width, encoding).map(NumberType::Float) else { continue };
        for bits in (0..1 << width).step_by(if width == 16 { 17 } else { 1 }) {
            assert_eq!(ty.parse(&ty.format(bits)), Ok(bits), "{ty:?}");
        }
    }
}

#[test]
fn errors_point_at_the_fault() {
    let cases = [
        ("OpNop\n  OpCapabilty Shader", "2:3: `OpCapabilty` is not a SPIR-V opcode"),
        ("OpName %é \"a\"", "1:8: expected an id (`%` and letters, digits or `_`), found `%é`"),
        ("OpName %a \"é\" 5", "1:15: expected the start of an instruction, found `5`"),
        ("OpName %a \"a\\", "1:11: expected a string between two `\"`, found `\"a\\`"),
        ("OpStore %a\nOpNop", "1:1: OpStore lacks an id operand"),
        ("%a = OpNop", "1:1: OpNop has no result"),
        ("OpLabel", "1:1: OpLabel needs a result: `%name = OpLabel`"),
        ("%a =", "1:4: expected an opcode after `=`"),
        ("%a = OpTypeVoid %a = OpTypeBool", "1:17: `%a` is already defined"),
        ("OpStore %a %b Volatile|No", "1:15: `No` is not a value of MemoryAccess"),
        ("OpUnknown(999, 3) 1", "1:16: the word count is 2, not 3"),
    ];
    for (text, message) in cases {
        assert_eq!(assemble(text).unwrap_err().to_string(), message);
    }
    let long = format!("OpSourceExtension \"{}\"", "x".repeat(4 * 65534));
    assert!(assemble(&long).unwrap_err().message.contains("limit of 65535 words"));
}

#[test]
fn raw_words_bypass_the_grammar() {
    let words = assemble("OpCapability !7 2.5 -1 \"a\" %x\nOpNop !0x10000").unwrap();
    assert_eq!(words[5..], [6 << 16 | 17, 7, 0x4020_0000, !0, 0x61, 1, 0x10000, 0x10000]);
}

#[test]
fn numeric_ids_are_kept_on_request() {
    let text = "OpDecorateId %a AlignmentId %1\nOpDecorateId %9 AlignmentId %b";
    let ids = |preserve_numeric_ids| {
        let options = AssembleOptions { preserve_numeric_ids, version: None };
        let words = assemble_with(text, options).unwrap();
        [3, 6, 8, 10, 12].map(|at| words[at])
    };
    assert_eq!(ids(false), [5, 1, 2, 3, 4]);
    assert_eq!(ids(true), [10, 2, 1, 9, 3]);
}

#[test]
fn the_version_comes_from_the_header_comment() {
    assert_eq!(assemble("; SPIR-V\r\n; Version: 1.3\r\nOpNop").unwrap()[1], 0x10300);
    assert_eq!(assemble("OpNop\n; Version: 1.3").unwrap()[1], 0x10600);
}

#[test]
fn line_endings_in_strings_follow_the_file() {
    let clean = assemble("OpNop\nOpSourceContinued \"a\nb\"\n");
    assert_eq!(assemble("\u{feff}OpNop\r\nOpSourceContinued \"a\r\nb\"\r\n"), clean);
    assert_ne!(assemble("OpNop\nOpSourceContinued \"a\r\nb\"\n"), clean);
}

#[test]
fn friendly_names_are_unique() {
    let text = r#"OpName %a "x" OpName %b "x" OpName %c "x_0" OpName %d "7" OpName %e ""
        OpDecorate %f BuiltIn WorkgroupId  %g = OpLabel"#;
    let words = assemble(text).unwrap();
    let names = Names::new(&Module::parse(&words).unwrap());
    let names = [1, 2, 3, 4, 5, 6, 7].map(|id| names.format(id));
    assert_eq!(names, ["%x", "%x_0", "%x_0_0", "%7", "%_", "%gl_WorkGroupID", "%7_0"]);
}

#[test]
fn names_of_nested_types_stay_short() {
    let array = |at| format!("%t{} = OpTypeArray %t{at} %t{at}\n", at + 1);
    assert!(plain(&(0..64).map(array).collect::<String>()).len() < 200_000);
}

#[test]
fn blocks_are_reordered_nested_and_commented() {
    let text = r#"OpName %f "f" OpDecorate %c SpecId 1 %bool = OpTypeBool %c = OpSpecConstantTrue %bool
        %f = OpFunction %bool None %bool
        %head = OpLabel OpLoopMerge %end %next None OpBranchConditional %c %body %end
        %end = OpLabel OpReturn
        %next = OpLabel OpBranch %head
        %body = OpLabel OpBranch %next
        OpFunctionEnd"#;
    let options = DisassembleOptions {
        comments: true,
        nested_indent: true,
        reorder_blocks: true,
        ..DisassembleOptions::PLAIN
    };
    let expected = r#"
; Debug Information
OpName %f "f"                                       ; id %1

; Annotations
OpDecorate %2 SpecId 1

; Types, variables and constants
%bool = OpTypeBool
%2 = OpSpecConstantTrue %bool                       ; SpecId 1


; Function f
%f = OpFunction %bool None %bool

%4 = OpLabel
  OpLoopMerge %5 %6 None
  OpBranchConditional %2 %7 %5

%7 =     OpLabel
      OpBranch %6

%6 =   OpLabel
    OpBranch %4

%5 = OpLabel
  OpReturn
OpFunctionEnd
"#;
    let words = assemble(text).unwrap();
    assert_eq!(disassemble_module(&Module::parse(&words).unwrap(), options), expected);
}

#[test]
fn unknown_instructions_survive_a_round_trip() {
    let words = assemble("OpUnknown(9999, 3) 1 2\nOpCapability !99999\nOpNop").unwrap();
    assert!(disassemble(&words).is_err());
    let options = DisassembleOptions { unknown_opcodes: true, ..Default::default() };
    let text = String::from_utf8(disassemble_with(&words, options).unwrap()).unwrap();
    assert_eq!(assemble(&text), Ok(words));
}

#[test]
fn control_characters_can_be_replaced() {
    let words = assemble("OpSourceContinued \"\x1b[2J\u{9b}\ta\"").unwrap();
    let options = DisassembleOptions { replace_controls: true, ..DisassembleOptions::PLAIN };
    let text = disassemble_module(&Module::parse(&words).unwrap(), options);
    assert_eq!(text, "OpSourceContinued \"\u{fffd}[2J\u{fffd}\ta\"\n");
}

#[test]
fn hex_dumps_come_in_many_forms() {
    let forms = [
        "07230203 00010000",
        "03022307 00000100",
        "0723020300010000",
        "030223070000\r\n0100\r\n",
        "0x03, 0x02, 0x23, 0x07, 0x0, 0x0, 0x1, 0x0,",
        "x07 x23 x02 x03 x00 x01 x00 x00",
        "\t// 1115.1.0\n\t #pragma once\nconst uint32_t a[] = {\n\t0x07230203,0x00010000\n};",
        "static const uint8_t a[8] = { /* magic */ 0x03, 0x02, 0x23, 0x07, 0, 0, 1, 0 }; int n = 8;",
        "const A: [u32; 2] = [0x07230203u, 0x10000];",
    ];
    for text in forms {
        assert_eq!(words_from_hex(text), Some(Ok(vec![0x0723_0203, 0x10000])), "{text}");
    }
    for text in ["", "OpName %a \"{ 0x07230203 }\"", "int a[3] = { 1, 2 };", "void main() {}"] {
        assert_eq!(words_from_hex(text), None, "{text}");
    }
    let error = words_from_hex("0x07230203,\n0x1g").unwrap().unwrap_err();
    assert_eq!(error.to_string(), "2:1: expected a hexadecimal word, found `0x1g`");
    for (text, message) in [
        ("0302230700\n0g", "2:2: expected a hexadecimal digit, found `g`"),
        ("030223070", "cut off"),
        ("0302230700", "cut off"),
    ] {
        let error = words_from_hex(text).unwrap().unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}
