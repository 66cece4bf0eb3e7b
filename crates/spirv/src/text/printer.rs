//! Prints one instruction.

use super::number::write_decimal;
use super::{Names, NumberType};
use crate::binary::string_bytes;
use crate::grammar::Category;
use crate::{Inst, Kind, Op, Operand};

/// One instruction as `%result = OpName operands`, with no indentation or line ending.
/// Strings from the module are as they are: escape the result before it goes to a terminal.
pub fn format_inst(inst: Inst, names: &Names) -> String {
    let mut printer =
        Printer { out: Vec::new(), names, color: false, replace_controls: false, hidden: 0 };
    printer.inst(inst, 0, 0);
    String::from_utf8_lossy(&printer.out).into_owned()
}

pub(super) const RESET: &[u8] = b"\x1b[0m";
pub(super) const GREY: &[u8] = b"\x1b[1;30m";
const RED: &[u8] = b"\x1b[31m";
const GREEN: &[u8] = b"\x1b[32m";
const YELLOW: &[u8] = b"\x1b[33m";
const BLUE: &[u8] = b"\x1b[34m";

pub(super) struct Printer<'n> {
    pub out: Vec<u8>,
    pub names: &'n Names,
    pub color: bool,
    pub replace_controls: bool,
    /// The bytes of `out` that are colour codes, and so take no room.
    pub hidden: usize,
}

impl Printer<'_> {
    #[inline]
    pub fn text(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }

    #[inline]
    pub fn spaces(&mut self, count: usize) {
        self.out.resize(self.out.len() + count, b' ');
    }

    #[inline]
    pub fn paint(&mut self, code: &[u8]) {
        if self.color {
            self.out.extend_from_slice(code);
            self.hidden += code.len();
        }
    }

    /// The visible length of the output so far.
    pub fn position(&self) -> usize {
        self.out.len() - self.hidden
    }

    /// The opcode starts at column `indent` if the result fits before it, and `nesting` further.
    pub fn inst(&mut self, inst: Inst, indent: usize, nesting: usize) {
        match inst.result_id() {
            0 => self.spaces(indent),
            id => {
                let digits = || id.ilog10() as usize + 1;
                let length = "% = ".len() + self.names.get(id).map_or_else(digits, str::len);
                self.paint(BLUE);
                self.spaces(indent.saturating_sub(length));
                self.names.write(id, &mut self.out);
                self.paint(RESET);
                self.text(" = ");
            }
        }
        self.spaces(nesting);
        self.text(inst.op().name());
        if inst.type_id() != 0 {
            self.text(" ");
            let words = &inst.words()[1..2];
            self.operand(inst, Operand { kind: Kind::IdResultType, offset: 1, words });
        }
        for operand in inst.operands() {
            self.text(" ");
            self.operand(inst, operand);
        }
    }

    pub fn operand(&mut self, inst: Inst, operand: Operand) {
        let (kind, word) = (operand.kind, operand.word());
        match (kind.category(), kind) {
            (Category::Id, _) => {
                self.paint(YELLOW);
                self.names.write(word, &mut self.out);
            }
            (Category::BitEnum, _) if word != 0 => self.mask(kind, word),
            (Category::ValueEnum | Category::BitEnum, _) => {
                self.text(kind.enumerant(word).map_or("None", |row| row.name()));
            }
            (_, Kind::LiteralString) => self.string(operand.words),
            (_, Kind::LiteralExtInstInteger) => {
                self.paint(RED);
                match inst.ext_inst().and_then(|(set, number)| set.instruction(number)) {
                    Some(row) => self.text(row.name()),
                    None => write_decimal(word.into(), &mut self.out),
                }
            }
            (_, Kind::LiteralSpecConstantOpInteger) => {
                self.paint(RED);
                self.text(Op::lookup(word).map_or("", |info| &info.op.name()["Op".len()..]));
            }
            _ => {
                self.paint(RED);
                self.number(inst, operand);
                self.paint(RESET);
            }
        }
        self.paint(RESET);
    }

    fn mask(&mut self, kind: Kind, word: u32) {
        let bits = kind
            .enumerants()
            .iter()
            .filter(|row| (row.value & word) != 0 && row.value.is_power_of_two());
        for (index, row) in bits.enumerate() {
            self.text(if index == 0 { "" } else { "|" });
            self.text(row.name());
        }
    }

    fn string(&mut self, words: &[u32]) {
        self.text("\"");
        self.paint(GREEN);
        let start = self.out.len();
        for byte in string_bytes(words) {
            if matches!(byte, b'"' | b'\\') {
                self.out.push(b'\\');
            }
            self.out.push(byte);
        }
        if self.replace_controls {
            let string = String::from_utf8_lossy(&self.out.split_off(start)).replace("\r\n", "\n");
            let acts = |letter: char| letter.is_control() && !matches!(letter, '\n' | '\t');
            self.text(&string.replace(acts, "\u{fffd}"));
        }
        self.paint(RESET);
        self.text("\"");
    }

    fn number(&mut self, inst: Inst, operand: Operand) {
        let module = inst.module();
        let ty = match (operand.kind, inst.op()) {
            (Kind::LiteralFloat, _) => Some(NumberType::F32),
            (Kind::LiteralInteger, _) => Some(NumberType::U32),
            (_, Op::Switch) => module.type_of(inst.arg(0)).and_then(NumberType::of),
            _ => module.def(inst.type_id()).and_then(NumberType::of),
        };
        if let Some(ty) = ty {
            return ty.write(operand.bits(), &mut self.out);
        }
        // No syntax says such a number, but raw words assemble to the same bits.
        let words: Vec<String> = operand.words.iter().map(|word| format!("!{word:#x}")).collect();
        self.text(&words.join(" "));
    }
}
