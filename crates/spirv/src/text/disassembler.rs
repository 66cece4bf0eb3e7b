//! Words to assembly text: the header, the order of lines, indentation and comments.

use super::Names;
use super::blocks::arrange;
use super::printer::{GREY, Printer, RESET};

use crate::grammar::generator_name;
use crate::{Class, Header, Id, Inst, Module, Op, ParseError};
use rustc_hash::FxHashMap;

/// The column of opcodes.
const INDENT: usize = 15;
/// The first column at which a comment may start.
const COMMENT_COLUMN: usize = 50;
/// A longer line does not push the comments of later lines to the right, or the text would be quadratic.
const MAX_COMMENT_COLUMN: usize = 256;

#[derive(Clone, Copy, Debug)]
pub struct DisassembleOptions {
    pub header: bool,
    pub indent: bool,
    pub friendly_names: bool,
    pub color: bool,
    pub comments: bool,
    pub offsets: bool,
    pub nested_indent: bool,
    pub reorder_blocks: bool,
    /// Print `OpUnknown` for an instruction that the grammar lacks, and do not fail.
    pub unknown_opcodes: bool,
    /// Replace the control characters in strings, which a terminal would act on.
    pub replace_controls: bool,
}

impl DisassembleOptions {
    /// Only instructions, with friendly names: for tests that match text.
    pub const PLAIN: Self = DisassembleOptions {
        header: false,
        indent: false,
        friendly_names: true,
        color: false,
        comments: false,
        offsets: false,
        nested_indent: false,
        reorder_blocks: false,
        unknown_opcodes: false,
        replace_controls: false,
    };
}

impl Default for DisassembleOptions {
    fn default() -> Self {
        DisassembleOptions { header: true, indent: true, ..Self::PLAIN }
    }
}

/// Disassembles with the default options.
pub fn disassemble(words: &[u32]) -> Result<String, ParseError> {
    Ok(disassemble_module(&Module::parse(words)?, DisassembleOptions::default()))
}

/// The text of a decoded module, with U+FFFD for what is not UTF-8 in its strings.
pub fn disassemble_module(module: &Module, options: DisassembleOptions) -> String {
    String::from_utf8_lossy(&list(module, options)).into_owned()
}

/// The exact text, which is UTF-8 if the module's strings are.
pub fn disassemble_with(words: &[u32], options: DisassembleOptions) -> Result<Vec<u8>, ParseError> {
    let parse = if options.unknown_opcodes { Module::parse_with_unknown } else { Module::parse };
    Ok(list(&parse(words)?, options))
}

fn list(module: &Module, options: DisassembleOptions) -> Vec<u8> {
    let names = if options.friendly_names { Names::new(module) } else { Names::default() };
    let out = Vec::with_capacity(module.words().len() * 12);
    let mut listing = Listing {
        printer: Printer {
            out,
            names: &names,
            color: options.color,
            replace_controls: options.replace_controls,
            hidden: 0,
        },
        options,
        indent: if options.indent { INDENT } else { 0 },
        comment_column: 0,
        decorations: FxHashMap::default(),
        titled: Vec::new(),
    };
    if options.header {
        listing.header(module.header);
    }
    let mut index = 0;
    while index < module.inst_count() {
        let inst = module.inst(index);
        if inst.op() != Op::Label || !(options.nested_indent || options.reorder_blocks) {
            listing.title(inst);
            listing.line(inst, 0);
            index += 1;
            continue;
        }
        let blocks = arrange(module, index, options.reorder_blocks);
        // A title never splits a body whose blocks may move.
        blocks
            .iter()
            .flat_map(|block| block.insts.clone())
            .for_each(|at| listing.title(module.inst(at)));
        for block in blocks {
            index = index.max(block.insts.end);
            for at in block.insts.clone() {
                listing.line(module.inst(at), block.depth() + usize::from(at != block.insts.start));
            }
        }
    }
    listing.printer.out
}

struct Listing<'a> {
    printer: Printer<'a>,
    options: DisassembleOptions,

    indent: usize,
    /// Where the previous line's comment started; 0 if it had none.
    comment_column: usize,
    /// The decorations of each id so far, as the text of its comment.
    decorations: FxHashMap<Id, Vec<u8>>,
    /// The sections that have had their title.
    titled: Vec<&'static str>,
}

impl Listing<'_> {
    fn header(&mut self, header: Header) {
        let Header { version, generator, bound, schema } = header;
        let (tool, revision) = ((generator >> 16) as u16, generator & 0xffff);
        let tool = generator_name(tool).map_or_else(|| format!("Unknown({tool})"), str::to_owned);
        self.printer.text(&format!(
            "; SPIR-V\n; Version: {version}\n; Generator: {tool}; {revision}\n\
             ; Bound: {bound}\n; Schema: {schema}\n"
        ));
    }

    fn line(&mut self, inst: Inst, depth: usize) {
        if inst.words()[0] & 0xffff != inst.op() as u32 {
            return self.unknown(inst.words());
        }

        let nested = self.options.nested_indent;
        if nested && inst.op() == Op::Label {
            self.printer.text("\n");
        }
        let start = self.printer.position();
        self.printer.inst(inst, self.indent, if nested { 2 * depth } else { 0 });
        if self.options.comments || self.options.offsets {
            self.comment(inst, self.printer.position() - start);
        }
        self.printer.text("\n");
    }

    fn unknown(&mut self, words: &[u32]) {
        self.printer.spaces(self.indent);
        self.printer.text(&format!("OpUnknown({}, {})", words[0] & 0xffff, words.len()));
        words[1..].iter().for_each(|word| self.printer.text(&format!(" {word}")));
        self.printer.text("  ; note: ID bound may be incorrect after reassembly\n");
    }

    /// A comment line before each function, and before the first instruction of a section.
    fn title(&mut self, inst: Inst) {
        let op = inst.op();
        let section = match op.info().class {
            _ if !self.options.comments => return,
            _ if op == Op::Function => {
                self.printer.text(if self.options.nested_indent { "\n" } else { "" });
                let name = self.printer.names.format(inst.result_id());
                return self.title_line(&format!("Function {}", &name[1..]));
            }
            Class::Debug => "Debug Information",
            Class::Annotation if op != Op::DecorationGroup => "Annotations",
            // The reference disassembler does not count Intel's types.
            _ if op.is_type() && !op.name().ends_with("INTEL") => "Types, variables and constants",
            _ => return,
        };
        if !self.titled.contains(&section) {
            self.titled.push(section);
            self.title_line(section);
        }
    }

    fn title_line(&mut self, title: &str) {
        self.printer.text("\n");
        self.printer.spaces(self.indent);
        self.printer.text(&format!("; {title}\n"));
    }

    /// Ends a line of `length` with its offset and what is known of its id. Comments on
    /// neighbouring lines line up.
    fn comment(&mut self, inst: Inst, length: usize) {
        let mut comment = Printer { out: Vec::new(), ..self.printer };
        if self.options.offsets {
            comment.paint(GREY);
            comment.text(&format!("{:#010x}", inst.offset() * 4));
            comment.paint(RESET);
        }
        if self.options.comments {
            let note = match inst.op() {
                Op::Name => Some(format!("id %{}", inst.arg(0)).into_bytes()),
                Op::Decorate => {
                    self.note_decoration(inst);
                    None
                }
                _ => self.decorations.remove(&inst.result_id()),
            };
            if let Some(note) = note {
                comment.text(if self.options.offsets { ", " } else { "" });
                comment.out.extend(note);
            }
        }
        if comment.out.is_empty() {
            self.comment_column = 0;
            return;
        }
        let column = (length + 2).max(self.comment_column).max(COMMENT_COLUMN).next_multiple_of(4);
        self.comment_column = column.min(MAX_COMMENT_COLUMN);
        self.printer.spaces(column - length);
        self.printer.text("; ");
        self.printer.out.extend(comment.out);
    }

    fn note_decoration(&mut self, inst: Inst) {
        let note = self.decorations.entry(inst.arg(0)).or_default();
        let mut printer = Printer { out: std::mem::take(note), ..self.printer };
        for (index, operand) in inst.operands().skip(1).enumerate() {
            if !printer.out.is_empty() {
                printer.text(if index == 0 { ", " } else { " " });
            }
            printer.operand(inst, operand);
        }
        *note = printer.out;
    }
}
