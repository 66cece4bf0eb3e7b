//! Decodes a word stream against the grammar.

use super::layouts::Layouts;
use super::module::{Definitions, RawInst, RawOperand};
use super::{
    HEADER_WORDS, Header, Id, Module, ParseError, ParseErrorKind as Fault, string_from_words,
    string_word_count,
};
use crate::grammar::{Category, OpInfo, OperandSpec, Quantifier};
use crate::{ExtSet, Kind, Op};

/// The largest module, in words: 1 GiB.
const MAX_WORDS: usize = 1 << 28;

/// Like instructions share their operands' entries, so even a large shader has few.
const USUAL_OPERANDS: usize = 2048;

type Result<T = ()> = std::result::Result<T, Fault>;

impl<'a> Module<'a> {
    /// Decodes `words`, which are in the host's byte order.
    pub fn parse(words: &'a [u32]) -> std::result::Result<Module<'a>, ParseError> {
        Self::decode(words, false)
    }

    /// As [`Module::parse`], but an instruction with an opcode or an enumerant that the grammar lacks
    /// stays in the module as an `OpNop` with all its words.
    pub(crate) fn parse_with_unknown(words: &'a [u32]) -> std::result::Result<Self, ParseError> {
        Self::decode(words, true)
    }

    fn decode(words: &'a [u32], keep_unknown: bool) -> std::result::Result<Self, ParseError> {
        let header = Header::read(words)?;
        if words.len() > MAX_WORDS {
            return Err(Fault::TooLarge.into());
        }
        let mut module = Module {
            header,
            words,
            insts: Vec::with_capacity(words.len() / 4 + 8),
            operands: Vec::with_capacity(words.len().min(USUAL_OPERANDS)),
            definitions: Definitions::new(header.bound, words.len()),
            imports: Default::default(),
        };
        let (mut offset, mut layouts) = (HEADER_WORDS, Layouts::new());
        while let Some(&first) = words.get(offset) {
            let op = || Op::lookup(first & 0xffff).map(|info| info.op);
            let error = |kind| ParseError { offset, op: op(), kind };
            let length = first as usize >> 16;
            if length == 0 {
                return Err(error(Fault::ZeroWordCount));
            }
            let words = words.get(offset..offset + length).ok_or_else(|| error(Fault::PastEnd))?;
            let key = Layouts::key(words);
            if let Some(layout) = layouts.find(key, words) {
                module.add_like(layout.example as usize, words, offset).map_err(error)?;
                offset += length;
                continue;
            }
            let info = Op::lookup(first & 0xffff).ok_or(Fault::UnknownOpcode(first & 0xffff));
            let decoded = info.and_then(|info| {
                Decoder { module: &mut module, words, at: 1, op: info.op }.instruction(info, offset)
            });
            match decoded {
                Ok(()) => {
                    let index = module.insts.len() - 1;
                    let inst = &module.insts[index];
                    layouts.learn(
                        key,
                        index,
                        inst,
                        &module.operands[inst.first_operand as usize..],
                    );
                }
                Err(
                    Fault::UnknownOpcode(_)
                    | Fault::UnknownEnumerant(..)
                    | Fault::UnknownExtInst(_),
                ) if keep_unknown => {
                    Decoder { module: &mut module, words, at: length, op: Op::Nop }
                        .instruction(Op::Nop.info(), offset)
                        .map_err(error)?;
                }
                Err(fault) => return Err(error(fault)),
            }
            offset += length;
        }
        Ok(module)
    }

    /// Adds the instruction `words`, which has the layout of the one at the index `example`.
    #[inline]
    fn add_like(&mut self, example: usize, words: &[u32], offset: usize) -> Result {
        let mut inst = RawInst { offset: offset as u32, ..self.insts[example] };
        if inst.type_id != 0 {
            inst.type_id = words[1];
        }
        if inst.result_id != 0 {
            inst.result_id = words[usize::from(inst.prefix) - 1];
        }
        self.add(inst)
    }

    #[inline]
    fn add(&mut self, inst: RawInst) -> Result {
        if inst.result_id != 0 && !self.definitions.insert(inst.result_id, self.insts.len() as u32)
        {
            return Err(Fault::Redefined(inst.result_id));
        }
        self.insts.push(inst);
        Ok(())
    }
}

/// A cursor in one instruction.
struct Decoder<'m, 'a> {
    module: &'m mut Module<'a>,
    words: &'a [u32],
    at: usize,
    op: Op,
}

impl Decoder<'_, '_> {
    #[inline]
    fn instruction(&mut self, info: &OpInfo, offset: usize) -> Result {
        let type_id = if info.has_type { self.prefix_id(Kind::IdResultType)? } else { 0 };
        let result_id = if info.has_result { self.prefix_id(Kind::IdResult)? } else { 0 };
        let (prefix, first_operand) = (self.at, self.module.operands.len());
        let mut set = None;
        match info.op {
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => set = Some(self.extended()?),
            Op::SpecConstantOp => self.spec_constant_op()?,
            _ => match self.leading_ids(info.operands())? {
                [] => {}
                [last] if last.quantifier != Quantifier::One && self.at == self.words.len() => {}
                rest => self.operands(rest)?,
            },
        }
        if self.at < self.words.len() {
            return Err(Fault::ExtraOperands);
        }
        let module = &mut *self.module;
        if info.op == Op::ExtInstImport {
            module
                .imports
                .insert(result_id, ExtSet::from_name(&string_from_words(&self.words[prefix..])));
        }
        module.add(RawInst {
            offset: offset as u32,
            type_id,
            result_id,
            first_operand: first_operand as u32,
            operand_count: (module.operands.len() - first_operand) as u16,
            word_count: self.words.len() as u16,
            op: info.op,
            prefix: prefix as u8,
            set,
        })
    }

    #[inline]
    fn prefix_id(&mut self, kind: Kind) -> Result<Id> {
        let id = *self.words.get(self.at).ok_or(Fault::MissingOperand(kind))?;
        self.at += 1;
        if id == 0 { Err(Fault::ZeroId) } else { Ok(id) }
    }

    /// Records an operand of `length` words, and returns its first.
    #[inline]
    fn take(&mut self, kind: Kind, length: usize) -> Result<u32> {
        let words = self.words.get(self.at..self.at + length);
        let first = *words.and_then(|words| words.first()).ok_or(Fault::MissingOperand(kind))?;
        self.module.operands.push(RawOperand {
            offset: self.at as u16,
            length: length as u16,
            kind,
        });
        self.at += length;
        Ok(first)
    }

    /// Most instructions have only ids, which need no look-up. Returns the specs that remain.
    #[inline]
    fn leading_ids<'s>(&mut self, mut specs: &'s [OperandSpec]) -> Result<&'s [OperandSpec]> {
        while let ([spec, rest @ ..], Some(&id)) = (specs, self.words.get(self.at))
            && spec.kind == Kind::IdRef
        {
            if id == 0 {
                return Err(Fault::ZeroId);
            }
            self.module.operands.push(RawOperand {
                offset: self.at as u16,
                length: 1,
                kind: Kind::IdRef,
            });
            self.at += 1;
            if spec.quantifier != Quantifier::Any {
                specs = rest;
            }
        }
        Ok(specs)
    }

    fn operands(&mut self, specs: &[OperandSpec]) -> Result {
        for spec in specs {
            if spec.quantifier == Quantifier::One {
                self.operand(spec.kind)?;
                continue;
            }
            while self.at < self.words.len() {
                self.operand(spec.kind)?;
                if spec.quantifier == Quantifier::Optional {
                    break;
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn operand(&mut self, kind: Kind) -> Result {
        if kind == Kind::LiteralInteger {
            return self.take(kind, 1).map(drop);
        }
        if !kind.is_id() {
            return self.other_operand(kind);
        }
        if self.take(kind, 1)? == 0 { Err(Fault::ZeroId) } else { Ok(()) }
    }

    /// Recursion is bounded by the grammar's nesting of enumerant parameters, not by the input.
    fn other_operand(&mut self, kind: Kind) -> Result {
        let parameters = |value| {
            kind.enumerant(value)
                .map(|row| row.operands())
                .ok_or(Fault::UnknownEnumerant(kind, value))
        };
        match (kind.category(), kind) {
            (Category::ValueEnum, _) => {
                let value = self.take(kind, 1)?;
                self.operands(parameters(value)?)
            }
            (Category::BitEnum, _) => {
                let mut bits = self.take(kind, 1)?;
                while bits != 0 {
                    self.operands(parameters(bits & bits.wrapping_neg())?)?;
                    bits &= bits - 1;
                }
                Ok(())
            }
            (Category::Composite, _) => {
                // spirv-val lets the last enumerator of a DebugTypeEnum go without its name.
                let is_cut = self.op == Op::ExtInst && self.at + 1 == self.words.len();
                let mut halves = kind.pair().into_iter().flatten().take(2 - usize::from(is_cut));
                halves.try_for_each(|half| self.operand(half))
            }
            (_, Kind::LiteralString) if self.at < self.words.len() => {
                let length =
                    string_word_count(&self.words[self.at..]).ok_or(Fault::UnterminatedString)?;
                self.take(kind, length).map(drop)
            }
            (_, Kind::LiteralContextDependentNumber) => {
                self.take(kind, self.number_words()?).map(drop)
            }
            _ => self.take(kind, 1).map(drop),
        }
    }

    /// The width in words of a literal that has the result's type, or in a switch the selector's.
    fn number_words(&self) -> Result<usize> {
        let id = self.words[1];
        let switch = self.op == Op::Switch;
        let ty = if switch { self.module.type_of(id) } else { self.module.def(id) };
        let number =
            ty.filter(|ty| ty.op() == Op::TypeInt || (ty.op() == Op::TypeFloat && !switch));
        Ok(number.ok_or(Fault::NotANumberType(id))?.arg(0).div_ceil(32) as usize)
    }

    fn extended(&mut self) -> Result<ExtSet> {
        let import = self.take(Kind::IdRef, 1)?;
        let set = self.module.ext_set(import).ok_or(Fault::NotAnImport(import))?;
        let number = self.take(Kind::LiteralExtInstInteger, 1)?;
        match set.instruction(number) {
            Some(row) => self.operands(row.operands())?,
            None if set.is_non_semantic() => {}
            None => return Err(Fault::UnknownExtInst(number)),
        }
        // A later version of a non-semantic set may add operands; they are always ids.
        while set.is_non_semantic() && self.at < self.words.len() {
            self.operand(Kind::IdRef)?;
        }
        Ok(set)
    }

    fn spec_constant_op(&mut self) -> Result {
        let opcode = self.take(Kind::LiteralSpecConstantOpInteger, 1)?;
        let info = Op::lookup(opcode).filter(|info| info.has_type && info.op != Op::SpecConstantOp);
        self.operands(info.ok_or(Fault::UnknownOpcode(opcode))?.operands())
    }
}
