//! The assembler and the disassembler, and the buffers in which results are handed out.

use crate::boundary::{Out, array, c_string, required};
use crate::context::{Context, report};
use crate::diagnostic::DiagnosticOut;
use crate::fault::{Fault, Status};
use spirula::{AssembleOptions, DisassembleOptions};
use std::ffi::{CString, c_char, c_int};

/// The registered number of Khronos's assembler, and where a header has it. Tests of clients, such
/// as shaderc's, expect it of whatever these functions assemble.
const GENERATOR: u32 = 7 << 16;
const GENERATOR_WORD: usize = 2;

/// Of `spv_text_to_binary_options_t`.
const PRESERVE_NUMERIC_IDS: u32 = 1 << 1;

/// Of `spv_binary_to_text_options_t`.
const PRINT: u32 = 1 << 1;
const COLOR: u32 = 1 << 2;
const INDENT: u32 = 1 << 3;
const SHOW_BYTE_OFFSET: u32 = 1 << 4;
pub const NO_HEADER: u32 = 1 << 5;
const FRIENDLY_NAMES: u32 = 1 << 6;
const COMMENT: u32 = 1 << 7;
const NESTED_INDENT: u32 = 1 << 8;
const REORDER_BLOCKS: u32 = 1 << 9;
const HANDLE_UNKNOWN_OPCODES: u32 = 1 << 10;

/// `spv_binary_t`, and behind it what owns the words, so that C may change the fields that it sees.
#[repr(C)]
pub struct Binary {
    code: *mut u32,
    word_count: usize,
    pub words: Vec<u32>,
}

impl Binary {
    pub fn new(mut words: Vec<u32>) -> Box<Binary> {
        Box::new(Binary { code: words.as_mut_ptr(), word_count: words.len(), words })
    }
}

/// `spv_text_t`, and behind it what owns the text.
#[repr(C)]
pub struct Text {
    start: *const c_char,
    length: usize,
    pub bytes: Vec<u8>,
}

impl Text {
    fn new(text: CString) -> Box<Text> {
        let (length, bytes) = (text.count_bytes(), text.into_bytes_with_nul());
        Box::new(Text { start: bytes.as_ptr().cast(), length, bytes })
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn spvBinaryDestroy(_: Option<Box<Binary>>) {}

#[unsafe(no_mangle)]
pub extern "C" fn spvTextDestroy(_: Option<Box<Text>>) {}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvTextToBinary(
    context: Option<&Context>,
    text: *const c_char,
    length: usize,
    binary: Out<Box<Binary>>,
    diagnostic: DiagnosticOut,
) -> Status {
    // SAFETY: both functions have the same rules.
    unsafe { spvTextToBinaryWithOptions(context, text, length, 0, binary, diagnostic) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvTextToBinaryWithOptions(
    context: Option<&Context>,
    text: *const c_char,
    length: usize,
    flags: u32,
    binary: Out<Box<Binary>>,
    diagnostic: DiagnosticOut,
) -> Status {
    // SAFETY: rule 2.
    let bytes = unsafe { array(text.cast::<u8>(), length) };
    report(context, diagnostic, |env| {
        let binary = required(binary, "the place for the binary")?;
        if text.is_null() {
            let fault = Fault::new(Status::INVALID_TEXT, "the text is null");
            return Err(Fault { is_in_text: true, ..fault });
        }
        let mut options = AssembleOptions::default();
        options.target_env = Some(env);
        options.preserve_numeric_ids = flags & PRESERVE_NUMERIC_IDS != 0;
        // Callers pass the `sizeof` of a literal, which counts its zero.
        let before_zero = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
        let mut words = assemble_bytes(before_zero, &options)?;
        words[GENERATOR_WORD] = GENERATOR;
        binary.write(Binary::new(words));
        Ok(())
    })
}

/// Assembles text whose strings and comments need not be UTF-8, as the disassembly of a module with
/// Latin-1 source is not. Each byte that is not UTF-8 is replaced by a control character, once for
/// its high bits and once for its low ones, and is put together again where the results differ.
/// Control characters are errors anywhere else, so nothing else can differ.
fn assemble_bytes(bytes: &[u8], options: &AssembleOptions) -> Result<Vec<u32>, Fault> {
    let assemble =
        |text: &str| spirula::assemble(text, options).map_err(|error| Fault::in_text(&error, text));
    if let Ok(text) = str::from_utf8(bytes) {
        return assemble(text);
    }
    let with_stand_ins = |stand_in: fn(u8) -> u8| {
        let mut text = String::with_capacity(bytes.len());
        for chunk in bytes.utf8_chunks() {
            text += chunk.valid();
            text.extend(chunk.invalid().iter().map(|&byte| char::from(stand_in(byte))));
        }
        assemble(&text)
    };
    // 1 to 8 and 16 to 31: never equal, and never white space.
    let highs = with_stand_ins(|byte| (byte >> 4) - 7)?;
    let lows = with_stand_ins(|byte| 0x10 | byte & 0xf)?;
    let join_bytes =
        |high: u8, low: u8| if high == low { low } else { (high + 7) << 4 | low & 0xf };
    let join_words = |(high, low): (u32, u32)| {
        let (high, low) = (high.to_le_bytes(), low.to_le_bytes());
        u32::from_le_bytes(std::array::from_fn(|at| join_bytes(high[at], low[at])))
    };
    Ok(highs.into_iter().zip(lows).map(join_words).collect())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvBinaryToText(
    context: Option<&Context>,
    words: *const u32,
    word_count: usize,
    flags: u32,
    text: Out<Box<Text>>,
    diagnostic: DiagnosticOut,
) -> Status {
    // SAFETY: rule 2.
    let words = unsafe { array(words, word_count) };
    report(context, diagnostic, |_| {
        let bytes = spirula::disassemble_to_bytes(words, &disassemble_options(flags));
        let listing = c_string(bytes.map_err(|error| Fault::in_module(&error, words))?);
        if flags & PRINT != 0 {
            print(&listing);
        } else {
            required(text, "the place for the text")?.write(Text::new(listing));
        }
        Ok(())
    })
}

fn disassemble_options(flags: u32) -> DisassembleOptions {
    let has = |flag: u32| flags & flag != 0;
    let mut options = DisassembleOptions::default();
    options.header = !has(NO_HEADER);
    options.indent = has(INDENT);
    options.friendly_names = has(FRIENDLY_NAMES);
    options.color = has(COLOR);
    options.comments = has(COMMENT);
    options.offsets = has(SHOW_BYTE_OFFSET);
    options.nested_indent = has(NESTED_INDENT);
    options.reorder_blocks = has(REORDER_BLOCKS);
    options.unknown_opcodes = has(HANDLE_UNKNOWN_OPCODES);
    options
}

/// Prints through C's buffer, to stay in order with what the host has printed.
fn print(text: &CString) {
    unsafe extern "C" {
        fn printf(format: *const c_char, ...) -> c_int;
    }
    // SAFETY: the format takes one string, and both end in a zero.
    unsafe { printf(c"%s".as_ptr(), text.as_ptr()) };
}
