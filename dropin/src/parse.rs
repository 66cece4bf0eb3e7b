//! `spvBinaryParse`: shows a module to callbacks, one decoded instruction at a time.

use crate::boundary::array;
use crate::context::{Context, report};
use crate::diagnostic::DiagnosticOut;
use crate::fault::{Fault, Status, instruction_number};
use crate::grammar;
use spirula::Binary;
use spirula_spirv::binary::MAGIC;
use spirula_spirv::{Inst, Kind, Module, Op};
use std::ffi::c_void;

/// `spv_parsed_operand_t`
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct ParsedOperand {
    pub offset: u16,
    pub word_count: u16,
    pub operand_type: u32,
    pub number: Number,
}

/// The last three fields of `spv_parsed_operand_t`; all 0 unless the operand is a number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Number {
    pub kind: u32,
    pub width: u32,
    pub encoding: u32,
}

/// `spv_number_kind_t`
const UNSIGNED: u32 = 1;
const SIGNED: u32 = 2;
const FLOATING: u32 = 3;

/// `spv_parsed_instruction_t`
#[repr(C)]
pub struct ParsedInstruction {
    pub words: *const u32,
    pub word_count: u16,
    pub opcode: u16,
    pub extended_set: u32,
    pub type_id: u32,
    pub result_id: u32,
    pub operands: *const ParsedOperand,
    pub operand_count: u16,
}

/// Takes the byte order, and the five words of the header.
type OnHeader = unsafe extern "C" fn(*mut c_void, u32, u32, u32, u32, u32, u32) -> Status;
type OnInstruction = unsafe extern "C" fn(*mut c_void, &ParsedInstruction) -> Status;

struct Visitor {
    data: *mut c_void,
    on_header: Option<OnHeader>,
    on_instruction: Option<OnInstruction>,
    is_big_endian: bool,
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvBinaryParse(
    context: Option<&Context>,
    data: *mut c_void,
    words: *const u32,
    word_count: usize,
    on_header: Option<OnHeader>,
    on_instruction: Option<OnInstruction>,
    diagnostic: DiagnosticOut,
) -> Status {
    // SAFETY: rule 2.
    let given = unsafe { array(words, word_count) };
    let is_big_endian = given.first() == Some(&MAGIC.to_be());
    let visitor = Visitor { data, on_header, on_instruction, is_big_endian };
    // A callback that ends the walk has a status to return, but there is no fault to report.
    let mut answer = Status::SUCCESS;
    let status = report(context, diagnostic, |_| {
        let words = given.to_words().map_err(|error| Fault::from(&error))?;
        let error = match Module::parse(&words) {
            Ok(module) => {
                answer = visitor.visit(&module);
                return Ok(());
            }
            Err(error) => error,
        };
        // Callbacks see all that comes before a fault, and may stop before it.
        if let Ok(sound_part) = Module::parse(&words[..error.offset]) {
            answer = visitor.visit(&sound_part);
        }
        if answer != Status::SUCCESS {
            return Ok(());
        }
        let mut fault = Fault::new(Status::INVALID_BINARY, error.to_string());
        fault.position.index = instruction_number(&words, error.offset);
        Err(fault)
    });
    if status == Status::SUCCESS { answer } else { status }
}

impl Visitor {
    /// Returns the first status of a callback that is not success.
    fn visit(&self, module: &Module) -> Status {
        if let Some(call) = self.on_header {
            let [magic, version, generator, bound, schema] = module.header.words();
            let order = u32::from(self.is_big_endian);
            // SAFETY: rule 5.
            let status =
                unsafe { call(self.data, order, magic, version, generator, bound, schema) };
            if status != Status::SUCCESS {
                return status;
            }
        }
        let Some(call) = self.on_instruction else { return Status::SUCCESS };
        let mut operands = Vec::new();
        for inst in module.insts() {
            operands.clear();
            operands.extend(parsed_operands(inst));
            let parsed = ParsedInstruction {
                words: inst.words().as_ptr(),
                word_count: inst.words().len() as u16,
                opcode: inst.op() as u16,
                extended_set: inst.ext_inst().map_or(0, |(set, _)| grammar::extended_set(set)),
                type_id: inst.type_id(),
                result_id: inst.result_id(),
                operands: operands.as_ptr(),
                operand_count: operands.len() as u16,
            };
            // SAFETY: rule 5, and both arrays outlive the call.
            let status = unsafe { call(self.data, &parsed) };
            if status != Status::SUCCESS {
                return status;
            }
        }
        Status::SUCCESS
    }
}

/// In C, the result type and the result id are operands too.
fn parsed_operands(inst: Inst) -> impl Iterator<Item = ParsedOperand> {
    let info = inst.op().info();
    let prefix = [(info.has_type, Kind::IdResultType), (info.has_result, Kind::IdResult)];
    let prefix = prefix.into_iter().filter(|it| it.0).zip(1..).map(|(it, at)| (it.1, at, 1));
    let rest = inst.operands().map(|operand| (operand.kind, operand.offset, operand.words.len()));
    prefix.chain(rest).map(move |(kind, offset, word_count)| ParsedOperand {
        offset: offset as u16,
        word_count: word_count as u16,
        operand_type: grammar::operand_type(kind),
        number: number(inst, kind).unwrap_or_default(),
    })
}

fn number(inst: Inst, kind: Kind) -> Option<Number> {
    match kind {
        Kind::LiteralInteger => return Some(Number { kind: UNSIGNED, width: 32, encoding: 0 }),
        Kind::LiteralFloat => return Some(Number { kind: FLOATING, width: 32, encoding: 0 }),
        Kind::LiteralContextDependentNumber => {}
        _ => return None,
    }
    let ty = match inst.op() {
        Op::Switch => inst.module().type_of(inst.arg(0))?,
        _ => inst.module().def(inst.type_id())?,
    };
    let (width, detail) = (ty.arg(0), ty.args().get(1).copied());
    Some(match ty.op() {
        Op::TypeFloat => {
            Number { kind: FLOATING, width, encoding: detail.map_or(0, grammar::float_encoding) }
        }
        _ => Number { kind: if detail == Some(0) { UNSIGNED } else { SIGNED }, width, encoding: 0 },
    })
}
