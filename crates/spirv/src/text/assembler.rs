//! Assembly text to words, driven by the grammar.

use super::error::quote;
use super::ids::Ids;
use super::lexer::{Lexer, Token, unquote};
use super::{NumberType, TextError};
use crate::binary::{GENERATOR, HEADER_WORDS, push_string, string_from_words};
use crate::grammar::{Category, OperandSpec, Quantifier};
use crate::{ExtSet, Header, Id, Kind, Op, Version};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, Default)]
pub struct AssembleOptions {
    /// The version in the header. By default that of a leading `; Version: 1.3` comment, or the latest.
    pub version: Option<Version>,
    /// Whether `%12` becomes id 12. Otherwise all names are numbered in order of first use.
    pub preserve_numeric_ids: bool,
}

type Result<T = ()> = std::result::Result<T, Box<TextError>>;

/// Assembles with the default options.
pub fn assemble(text: &str) -> std::result::Result<Vec<u32>, TextError> {
    assemble_with(text, AssembleOptions::default())
}

pub fn assemble_with(
    text: &str,
    options: AssembleOptions,
) -> std::result::Result<Vec<u32>, TextError> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let mut lexer = Lexer::new(text);
    let mut assembler = Assembler {
        text,
        next: lexer.next(),
        lexer,
        ids: Ids::new(text, options.preserve_numeric_ids),
        words: vec![0; HEADER_WORDS],
        expected: Vec::new(),
        types: FxHashMap::default(),
        integers: FxHashMap::default(),
        imports: FxHashMap::default(),
    };
    while let Some(token) = assembler.advance() {
        assembler.instruction(token).map_err(|error| *error)?;
    }
    let version = options.version.or_else(|| commented_version(text)).unwrap_or(Version::LATEST);
    let header = Header { version, generator: GENERATOR, bound: assembler.ids.bound, schema: 0 };
    assembler.words[..HEADER_WORDS].copy_from_slice(&header.words());
    Ok(assembler.words)
}

/// The version in the header comment that the disassembler writes.
pub fn commented_version(text: &str) -> Option<Version> {
    let lines = text.lines().map(str::trim);
    let mut comments = lines.take_while(|line| line.is_empty() || line.starts_with(';'));
    let minor = comments.find_map(|line| line.strip_prefix("; Version: 1."))?;
    Some(Version::new(1, minor.parse().ok()?)).filter(|&version| version <= Version::LATEST)
}

struct Assembler<'t> {
    text: &'t str,
    /// Stands after `next`.
    lexer: Lexer<'t>,
    next: Option<Token<'t>>,
    ids: Ids<'t>,
    words: Vec<u32>,
    /// The operands that the current instruction still takes, the next one last.
    expected: Vec<(Kind, Quantifier)>,
    /// Every declared type, with its number type if it has literals.
    types: FxHashMap<Id, Option<NumberType>>,
    /// The types of integer values, for the literals of a switch.
    integers: FxHashMap<Id, NumberType>,
    imports: FxHashMap<Id, ExtSet>,
}

fn is_opcode(word: &str) -> bool {
    matches!(word.as_bytes(), [b'O', b'p', b'A'..=b'Z', ..])
}

impl<'t> Assembler<'t> {
    fn error(&self, token: Token, message: String) -> Box<TextError> {
        Box::new(TextError::new(self.text, token.start..token.start + token.text.len(), message))
    }

    fn unexpected(&self, token: Token, wanted: &str) -> Box<TextError> {
        self.error(token, format!("expected {wanted}, found {}", quote(token.text)))
    }

    #[inline]
    fn advance(&mut self) -> Option<Token<'t>> {
        std::mem::replace(&mut self.next, self.lexer.next())
    }

    /// The token that must follow `previous`.
    fn require(&mut self, previous: Token, wanted: &str) -> Result<Token<'t>> {
        self.advance().ok_or_else(|| {
            self.error(previous, format!("expected {wanted} after {}", quote(previous.text)))
        })
    }

    fn punctuation(&mut self, previous: Token, mark: &str) -> Result<Token<'t>> {
        let wanted = || format!("`{mark}`");
        match self.advance() {
            Some(token) if token.text == mark => Ok(token),
            _ => Err(self
                .error(previous, format!("expected {} after {}", wanted(), quote(previous.text)))),
        }
    }

    /// The next token, unless it starts an instruction.
    #[inline]
    fn next_operand(&mut self) -> Option<Token<'t>> {
        let word = self.next?.text;
        let assigned = word.starts_with('%') && self.lexer.peek_byte() == Some(b'=');
        if assigned || is_opcode(word) { None } else { self.advance() }
    }

    fn instruction(&mut self, first: Token<'t>) -> Result {
        if first.text.starts_with('!') {
            self.raw_operand(first)?;
            return self.raw_operands();
        }
        let (result, name) = if first.text.starts_with('%') {
            let equals = self.punctuation(first, "=")?;
            (Some(first), self.require(equals, "an opcode")?)
        } else {
            (None, first)
        };
        if name.text == "OpUnknown" && result.is_none() {
            return self.unknown(name);
        }
        let op = Op::from_name(name.text).ok_or_else(|| match is_opcode(name.text) {
            true => self.error(name, format!("{} is not a SPIR-V opcode", quote(name.text))),
            false if result.is_some() => self.unexpected(name, "an opcode"),
            false => self.unexpected(name, "the start of an instruction"),
        })?;
        match (result, op.info().has_result) {
            (Some(result), false) => Err(self.error(result, format!("{op} has no result"))),
            (None, true) => Err(self.error(name, format!("{op} needs a result: `%name = {op}`"))),
            _ => self.known(op, name, result),
        }
    }

    fn known(&mut self, op: Op, name: Token<'t>, result: Option<Token<'t>>) -> Result {
        let (info, start) = (op.info(), self.words.len());
        self.words.push(0);
        self.expected.clear();
        self.expect(info.operands());
        self.expected.extend(result.map(|_| (Kind::IdResult, Quantifier::One)));
        self.expected.extend(info.has_type.then_some((Kind::IdResultType, Quantifier::One)));
        while let Some((kind, quantifier)) = self.expected.pop() {
            let token = if kind == Kind::IdResult { result } else { self.next_operand() };
            let Some(token) = token else {
                if quantifier == Quantifier::One {
                    return Err(self.error(name, format!("{op} lacks {}", describe(kind))));
                }
                break;
            };
            if token.text.starts_with('!') {
                self.raw_operand(token)?;
                if let Some(result) = result.filter(|_| kind == Kind::IdResultType) {
                    self.id(result)?;
                }
                self.raw_operands()?;
                break;
            }
            if quantifier == Quantifier::Any {
                self.expected.push((kind, quantifier));
            }
            self.operand(op, start, kind, token)?;
        }
        let length = u16::try_from(self.words.len() - start)
            .map_err(|_| self.error(name, format!("{op} is over the limit of 65535 words")))?;
        self.words[start] = u32::from(length) << 16 | op as u32;
        result.map_or(Ok(()), |result| self.record(op, start, result))
    }

    fn expect(&mut self, specs: &[OperandSpec]) {
        self.expected.extend(specs.iter().rev().map(|spec| (spec.kind, spec.quantifier)));
    }

    /// Notes what later literals and extended instructions need to know of a definition.
    fn record(&mut self, op: Op, start: usize, result: Token) -> Result {
        let (id, rest) = (self.words[start + 1], &self.words[start + 2..]);
        let redefined = if op.info().has_type {
            if let Some(&Some(ty @ NumberType::Int { .. })) = self.types.get(&id) {
                self.integers.insert(rest[0], ty);
            }
            false
        } else if op == Op::ExtInstImport {
            self.imports.insert(id, ExtSet::from_name(&string_from_words(rest))).is_some()
        } else {
            op.is_type() && self.types.insert(id, NumberType::declared(op, rest)).is_some()
        };
        match redefined {
            true => Err(self.error(result, format!("{} is already defined", quote(result.text)))),
            false => Ok(()),
        }
    }

    /// One operand of the instruction that starts at word `start`.
    fn operand(&mut self, op: Op, start: usize, mut kind: Kind, token: Token<'t>) -> Result {
        if let Some([first, second]) = kind.pair() {
            // A phi without its last parent assembles, so that tests of validators can have one.
            let quantifier = if op == Op::Phi { Quantifier::Optional } else { Quantifier::One };
            self.expected.push((second, quantifier));
            kind = first;
        }
        match (kind.category(), kind) {
            (Category::Id, _) => self.id(token),
            (Category::ValueEnum | Category::BitEnum, _) => self.enumerant(kind, token),
            (_, Kind::LiteralString) => self.string(token),
            (_, Kind::LiteralFloat) => self.number(NumberType::F32, token),
            (_, Kind::LiteralExtInstInteger) => self.extended(token),
            (_, Kind::LiteralSpecConstantOpInteger) => {
                let inner = Op::from_name(&format!("Op{}", token.text))
                    .filter(|inner| inner.info().has_type && *inner != Op::SpecConstantOp)
                    .ok_or_else(|| self.unexpected(token, describe(kind).as_str()))?;
                self.words.push(inner as u32);
                self.expect(inner.info().operands());
                Ok(())
            }
            (_, Kind::LiteralContextDependentNumber) => {
                let id = self.words[start + 1];
                let (ty, fault) = match op {
                    Op::Switch => (self.integers.get(&id), "selector is not an earlier integer"),
                    _ => (
                        self.types.get(&id).and_then(Option::as_ref),
                        "type is not an earlier integer or float type of a known format",
                    ),
                };
                let ty = *ty.ok_or_else(|| self.error(token, format!("this literal's {fault}")))?;
                self.number(ty, token)
            }
            _ => self.number(NumberType::U32, token),
        }
    }

    fn id(&mut self, token: Token<'t>) -> Result {
        let is_name = |name: &&str| {
            !name.is_empty()
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };
        let name = token.text.strip_prefix('%').filter(is_name);
        let name =
            name.ok_or_else(|| self.unexpected(token, "an id (`%` and letters, digits or `_`)"))?;
        self.words.push(self.ids.get(name));
        Ok(())
    }

    fn string(&mut self, token: Token) -> Result {
        let bytes = unquote(token.text, self.lexer.crlf)
            .ok_or_else(|| self.unexpected(token, "a string between two `\"`"))?;
        if bytes.contains(&0) {
            return Err(self.error(token, "a string cannot hold a zero byte".to_owned()));
        }
        push_string(&mut self.words, &bytes);
        Ok(())
    }

    fn parse(&self, ty: NumberType, token: Token, digits: &str) -> Result<u64> {
        ty.parse(digits).map_err(|fault| self.error(token, fault.describe(&quote(digits), ty)))
    }

    fn number(&mut self, ty: NumberType, token: Token) -> Result {
        let bits = self.parse(ty, token, token.text)?;
        self.words.extend_from_slice(&[bits as u32, (bits >> 32) as u32][..ty.words()]);
        Ok(())
    }

    fn enumerant(&mut self, kind: Kind, token: Token) -> Result {
        let is_mask = kind.category() == Category::BitEnum;
        let mut value = 0;
        for name in token.text.split(|letter| is_mask && letter == '|') {
            let unknown =
                || self.error(token, format!("{} is not {}", quote(name), describe(kind)));
            value |= kind.enumerant_named(name).ok_or_else(unknown)?.value;
        }
        self.words.push(value);
        if is_mask {
            // The parameters of the lowest bit come first.
            let bits = kind.enumerants().iter().rev().filter(|row| row.value & value != 0);
            bits.for_each(|row| self.expect(row.operands()));
        } else if let Some(row) = kind.enumerant(value) {
            self.expect(row.operands());
        }
        Ok(())
    }

    /// The name of an extended instruction, or in a non-semantic set its number.
    fn extended(&mut self, token: Token) -> Result {
        let set = self.words.last().and_then(|id| self.imports.get(id).copied());
        let no_set = || self.error(token, "its set is not an earlier OpExtInstImport".to_owned());
        let set = set.ok_or_else(no_set)?;
        self.expected.clear();
        self.expected.extend(set.is_non_semantic().then_some((Kind::IdRef, Quantifier::Any)));
        match set.instruction_named(token.text) {
            Some(row) => {
                self.words.push(row.value);
                self.expect(row.operands());
                Ok(())
            }
            None if set.is_non_semantic() && NumberType::U32.parse(token.text).is_ok() => {
                self.number(NumberType::U32, token)
            }
            None => Err(self.unexpected(token, "an instruction of the imported set")),
        }
    }

    /// `OpUnknown(OPCODE, WORD_COUNT) OPERAND...`
    fn unknown(&mut self, name: Token<'t>) -> Result {
        const HALF: NumberType = NumberType::Int { width: 16, signed: false };
        let open = self.punctuation(name, "(")?;
        let opcode = self.require(open, "an opcode number")?;
        let comma = self.punctuation(opcode, ",")?;
        let count = self.require(comma, "a word count")?;
        self.punctuation(count, ")")?;
        let (start, length) = (self.words.len(), self.parse(HALF, count, count.text)?);
        self.words.push((length << 16 | self.parse(HALF, opcode, opcode.text)?) as u32);
        self.raw_operands()?;
        match (self.words.len() - start) as u64 {
            found if found == length => Ok(()),
            found => Err(self.error(count, format!("the word count is {found}, not {length}"))),
        }
    }

    /// After a `!word` the grammar no longer says what follows, so each token speaks for itself.
    fn raw_operands(&mut self) -> Result {
        while let Some(token) = self.next_operand() {
            self.raw_operand(token)?;
        }
        Ok(())
    }

    fn raw_operand(&mut self, token: Token<'t>) -> Result {
        match token.text.as_bytes() {
            [b'%', ..] => self.id(token),
            [b'"', ..] => self.string(token),
            [b'!', ..] => {
                self.words.push(self.parse(NumberType::U32, token, &token.text[1..])? as u32);
                Ok(())
            }
            digits if digits.contains(&b'.') => self.number(NumberType::F32, token),
            [b'-', ..] => self.number(NumberType::I32, token),
            _ => self.number(NumberType::U32, token),
        }
    }
}

/// An operand kind in a sentence.
fn describe(kind: Kind) -> String {
    match (kind.category(), kind) {
        (_, Kind::IdResultType) => "a result type".to_owned(),
        (Category::Id, _) => "an id operand".to_owned(),
        (_, Kind::LiteralString) => "a string".to_owned(),
        (_, Kind::LiteralExtInstInteger) => "an instruction name".to_owned(),
        (_, Kind::LiteralSpecConstantOpInteger) => "an opcode without its `Op`".to_owned(),
        (Category::Literal | Category::Composite, _) => "a number".to_owned(),
        _ => format!("a value of {}", kind.name()),
    }
}
