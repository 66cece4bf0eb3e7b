//! The corners of the interface. `../tests` calls every function, from C and C++.

use crate::boundary::{array, contain, string};
use crate::context::{Context, spvContextCreate};
use crate::diagnostic::{Diagnostic, DiagnosticOut};
use crate::fault::{Position, Status};
use crate::optimizer::register::spvOptimizerRegisterPassFromFlag;
use crate::optimizer::run::spvOptimizerRun;
use crate::optimizer::spvOptimizerCreate;
use crate::parse::{Number, ParsedInstruction, ParsedOperand, spvBinaryParse};
use crate::text::{NO_HEADER, spvBinaryToText, spvTextToBinary};
use crate::tool_options::*;
use crate::validate::*;
use crate::{env, grammar};
use spirula::{Limit, TargetEnv};
use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr::null;

const HEADER: &str = include_str!("../include/spirv-tools/libspirv.h");
const PARSER_HEADER: &str = include_str!("../include/spirv-tools/spirula-parser.h");

/// The names, without `prefix`, and the values of the constants of a header that have it.
fn constants<'a>(header: &'a str, prefix: &str) -> Vec<(&'a str, u32)> {
    let constant = |line: &'a str| {
        let (name, value) = line.trim().strip_prefix(prefix)?.split_once(" = ")?;
        Some((name, value.trim_end_matches(',').parse().unwrap()))
    };
    header.lines().filter_map(constant).collect()
}

fn context() -> Box<Context> {
    spvContextCreate(0).unwrap()
}

/// The status, the position and the message of a call that must fail.
fn failure(call: impl FnOnce(DiagnosticOut) -> Status) -> (Status, Position, String) {
    let mut place = MaybeUninit::new(None::<Box<Diagnostic>>);
    let status = call(Some(&mut place));
    // SAFETY: it was initialized above.
    let diagnostic = unsafe { place.assume_init() }.expect("a diagnostic");
    // SAFETY: a diagnostic owns a C string.
    (status, diagnostic.position, unsafe { string(diagnostic.error) }.into_owned())
}

fn try_to_assemble(text: &[u8], diagnostic: DiagnosticOut) -> Result<Vec<u32>, Status> {
    let (start, mut binary) = (text.as_ptr().cast(), MaybeUninit::uninit());
    // SAFETY: the text has that length, and a success writes the binary.
    unsafe {
        match spvTextToBinary(Some(&context()), start, text.len(), Some(&mut binary), diagnostic) {
            Status::SUCCESS => Ok(binary.assume_init().words),
            status => Err(status),
        }
    }
}

fn assemble(text: impl AsRef<[u8]>) -> Vec<u32> {
    try_to_assemble(text.as_ref(), None).unwrap()
}

/// What the parser's callbacks were told.
#[derive(Debug, Default, PartialEq)]
struct Seen {
    byte_order: Option<u32>,
    words: Vec<u32>,
    sets: Vec<u32>,
    operands: Vec<Vec<ParsedOperand>>,
}

fn parse(words: &[u32], diagnostic: DiagnosticOut) -> (Status, Seen) {
    type W = u32;
    unsafe extern "C" fn header(to: *mut c_void, order: W, _: W, _: W, _: W, _: W, _: W) -> Status {
        // SAFETY: it is the `Seen` below, to which nothing else refers during the call.
        unsafe { (*to.cast::<Seen>()).byte_order = Some(order) };
        Status::SUCCESS
    }
    unsafe extern "C" fn instruction(to: *mut c_void, inst: &ParsedInstruction) -> Status {
        // SAFETY: the same, and the parser gives the lengths of its arrays.
        unsafe {
            let seen = &mut *to.cast::<Seen>();
            seen.words.extend(array(inst.words, inst.word_count.into()));
            seen.sets.push(inst.extended_set);
            seen.operands.push(array(inst.operands, inst.operand_count.into()).to_vec());
        }
        Status::SUCCESS
    }
    let mut seen = Seen::default();
    let (data, start, count) = ((&raw mut seen).cast(), words.as_ptr(), words.len());
    let context = context();
    // SAFETY: the words have that length, and the callbacks take a `Seen`.
    let status = unsafe {
        spvBinaryParse(
            Some(&context),
            data,
            start,
            count,
            Some(header),
            Some(instruction),
            diagnostic,
        )
    };
    (status, seen)
}

#[test]
fn the_numbers_of_the_grammar_are_those_of_the_header() {
    let is_pattern =
        |name: &str| ["OPTIONAL", "VARIABLE", "NUM"].iter().any(|it| name.starts_with(it));
    for (name, value) in constants(PARSER_HEADER, "SPV_OPERAND_TYPE_") {
        assert_eq!(grammar::OPERAND_TYPES.contains(&(name, value)), !is_pattern(name), "{name}");
        assert_eq!(grammar::spvOperandIsConcrete(value), !is_pattern(name) && value != 0, "{name}");
    }
    let mut sets = constants(PARSER_HEADER, "SPV_EXT_INST_TYPE_");
    sets.sort_by_key(|set| set.1);
    assert_eq!(sets, grammar::EXTENDED_SETS);
}

#[test]
fn each_environment_has_the_value_of_the_header() {
    let spelling = |env: TargetEnv| {
        let name = env.name().replace("1spv", "1spirv").replace("spv", "universal");
        name.strip_suffix("embedded").map_or(name.clone(), |it| it.replace("cl", "clembedded"))
    };
    let mut found = 0;
    for (name, value) in constants(HEADER, "SPV_ENV_") {
        let Some(env) = env::from_c(value) else { continue };
        assert_eq!(spelling(env).replace('.', ""), name.to_lowercase().replace('_', ""));
        found += 1;
    }
    assert_eq!(found, TargetEnv::all().count());
}

#[test]
fn each_limit_has_the_value_of_the_header() {
    let limits = constants(HEADER, "spv_validator_limit_");
    assert_eq!(limits.len(), Limit::all().count());
    for (name, value) in limits {
        let mut options = spvValidatorOptionsCreate();
        spvValidatorOptionsSetUniversalLimit(Some(&mut options), value, 77);
        let rules = options.for_env(TargetEnv::SPV_1_0);
        let set = Limit::all().find(|&limit| rules.limit(limit) == 77).unwrap();
        assert_eq!(set.flag(), format!("--{}", name.replace('_', "-")));
    }
}

#[test]
fn a_panic_is_a_fault() {
    let fault = contain::<()>(|| panic!("at {}", 7)).unwrap_err();
    assert_eq!(fault.status, Status::INTERNAL);
    assert!(fault.message.ends_with(": at 7"), "{fault:?}");
}

#[test]
fn null_arguments_are_refused() {
    let (context, words) = (context(), assemble(""));
    let (context, start) = (Some(&*context), words.as_ptr());
    // SAFETY: each array is null or has the stated length.
    unsafe {
        let statuses = [
            failure(|out| spvValidateBinary(None, start, 5, out)).0,
            failure(|out| spvValidate(context, None, out)).0,
            failure(|out| spvBinaryToText(context, start, 5, 0, None, out)).0,
            failure(|out| spvTextToBinary(context, c"".as_ptr(), 0, None, out)).0,
            spvOptimizerRun(None, start, 5, None, None),
        ];
        assert_eq!(statuses, [Status::INVALID_POINTER; 5]);
        let place = &mut MaybeUninit::uninit();
        let no_text = failure(|out| spvTextToBinary(context, null(), 9, Some(place), out));
        assert_eq!(no_text.0, Status::INVALID_TEXT);
        let no_words = failure(|out| spvValidateBinary(context, null(), 9, out));
        assert_eq!(no_words.0, Status::INVALID_BINARY);
        assert!(!spvOptimizerRegisterPassFromFlag(Some(&mut spvOptimizerCreate(0)), null()));
    }
}

#[test]
fn positions_in_text_count_bytes_from_zero() {
    let text = "OpNop\r\n%1 = OpString \"éé\" OpNope";
    let (_, position, _) = failure(|out| try_to_assemble(text.as_bytes(), out).unwrap_err());
    assert_eq!(position, Position { line: 1, column: 21, index: text.find("OpNope").unwrap() });
}

#[test]
fn strings_that_are_not_utf8_survive_both_ways() {
    let string: Vec<u8> = (0x80..=0xff).chain("é \u{1}\u{1f}".bytes()).collect();
    let line = [b"%1 = OpString \"", &string[..], b"\"\n"].concat();
    let words = assemble([b"; \xff\n", &line[..]].concat());
    let mut text = MaybeUninit::uninit();
    // SAFETY: the words have that length, and a success writes the text.
    let text = unsafe {
        let (start, count) = (words.as_ptr(), words.len());
        let status =
            spvBinaryToText(Some(&context()), start, count, NO_HEADER, Some(&mut text), None);
        assert_eq!(status, Status::SUCCESS);
        text.assume_init()
    };
    assert_eq!(text.bytes, [&line[..], b"\0"].concat());
    assert_eq!(try_to_assemble(b"%a\xff = OpTypeVoid", None), Err(Status::INVALID_TEXT));
}

#[test]
fn the_parser_types_literals() {
    let (_, seen) = parse(
        &assemble(
            "%set = OpExtInstImport \"OpenCL.std\"
             %short = OpTypeFloat 16 BFloat16KHR %one = OpConstant %short 1
             %long = OpTypeInt 64 0 %x = OpUndef %long
             %y = OpExtInst %short %set fabs %one
             OpSwitch %x %a 5 %b",
        ),
        None,
    );
    assert_eq!(seen.sets, [0, 0, 0, 0, 0, 2, 0]);
    assert_eq!(seen.operands[2][2].number, Number { kind: 3, width: 16, encoding: 4 });
    let number = Number { kind: 1, width: 64, encoding: 0 };
    assert_eq!(
        seen.operands[6][2],
        ParsedOperand { offset: 3, word_count: 2, operand_type: 9, number }
    );
}

#[test]
fn the_parser_reads_both_byte_orders_up_to_a_fault() {
    let mut words = assemble("OpCapability Shader OpExtension \"name\" OpCapability Kernel");
    *words.last_mut().unwrap() = 0xffff;
    for (order, convert) in [(0, u32::to_le as fn(u32) -> u32), (1, u32::to_be)] {
        let stored: Vec<u32> = words.iter().copied().map(convert).collect();
        let (_, seen) = parse(&stored, None);
        assert_eq!((seen.byte_order, &seen.words[..]), (Some(order), &words[5..10]));
        let (status, position, _) = failure(|out| parse(&stored, out).0);
        assert_eq!((status, position.index), (Status::INVALID_BINARY, 3));
    }
    assert_eq!(parse(&words[..4], None), (Status::INVALID_BINARY, Seen::default()));
}

#[test]
fn an_optimizer_for_no_environment_refuses_to_run() {
    let words = assemble("OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450");
    for (env, expected) in [(0, Status::SUCCESS), (19, Status::INTERNAL), (99, Status::INTERNAL)] {
        let (optimizer, mut result) = (spvOptimizerCreate(env), MaybeUninit::uninit());
        // SAFETY: the words have that length, and a success writes the result.
        unsafe {
            let (start, count) = (words.as_ptr(), words.len());
            let status = spvOptimizerRun(Some(&optimizer), start, count, Some(&mut result), None);
            assert_eq!(status, expected);
            if status == Status::SUCCESS {
                assert_eq!(result.assume_init().words, words);
            }
        }
    }
}

#[test]
fn the_options_of_the_reducer_and_the_fuzzer_hold_their_values() {
    let (mut reducer, mut fuzzer) = (spvReducerOptionsCreate(), spvFuzzerOptionsCreate());
    spvReducerOptionsSetStepLimit(Some(&mut reducer), 3);
    spvFuzzerOptionsEnableAllPasses(Some(&mut fuzzer));
    assert_eq!(*reducer, ReducerOptions { step_limit: Some(3), ..Default::default() });
    assert_eq!(*fuzzer, FuzzerOptions { has_all_passes: true, ..Default::default() });
}
