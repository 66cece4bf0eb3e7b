//! Where in its source an instruction comes from, by the module's line information.

use super::{Id, Inst};
use crate::{ExtSet, Op, ShaderDebug, Views, view};

/// A place in the source from which a module was compiled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourcePosition {
    pub file: String,
    pub line: u32,
    /// 0 if unknown.
    pub column: u32,
    /// The line itself, if the module embeds its source.
    pub text: Option<String>,
}

fn shader_debug(inst: Inst) -> Option<ShaderDebug> {
    inst.ext_inst().filter(|&(set, _)| set == ExtSet::ShaderDebug).map(|(_, it)| ShaderDebug(it))
}

impl Inst<'_> {
    /// What the `OpLine` or `DebugLine` in force says. It searches the module, so it is for messages.
    pub fn source_position(self) -> Option<SourcePosition> {
        let module = self.module();
        let number = |id| Some(module.def(id)?.arg(0));
        for earlier in (0..self.index()).rev().map(|index| module.inst(index)) {
            let (file, line, column) = match (earlier.op(), shader_debug(earlier)) {
                (Op::Line, _) => {
                    let line = earlier.as_line();
                    (line.file(), line.line(), line.column())
                }
                (_, Some(ShaderDebug::DebugLine)) => {
                    let line = earlier.as_debug_line();
                    let file = module.def(line.source())?.arg(view::DebugSource::FILE);
                    (file, number(line.line_start())?, number(line.column_start())?)
                }
                (Op::NoLine | Op::FunctionEnd, _) | (_, Some(ShaderDebug::DebugNoLine)) => break,
                (op, _) if op.is_terminator() => break,
                _ => continue,
            };
            let text = line_of(&embedded_source(self, file), line).map(str::to_owned);
            let file = module.def(file)?.string_arg(0);
            return Some(SourcePosition { file, line, column, text });
        }
        None
    }
}

/// The text of the file that the `OpString` `file` names; empty if the module lacks it.
fn embedded_source(inst: Inst, file: Id) -> String {
    let module = inst.module();
    let string = |id| module.def(id).map_or_else(String::new, |def| def.string_arg(0));
    let (mut text, mut is_current) = (String::new(), false);
    for inst in module.insts().take_while(|inst| inst.op() != Op::Function) {
        match (inst.op(), shader_debug(inst)) {
            (Op::Source, _) => {
                is_current = inst.as_source().file() == Some(file) && text.is_empty();
                if is_current {
                    text = inst.as_source().source();
                }
            }
            (_, Some(ShaderDebug::DebugSource)) => {
                is_current = inst.as_debug_source().file() == file && text.is_empty();
                if is_current {
                    text = inst.as_debug_source().text().map_or_else(String::new, string);
                }
            }
            (Op::SourceContinued, _) if is_current => text += &inst.string_arg(0),
            (_, Some(ShaderDebug::DebugSourceContinued)) if is_current => {
                text += &string(inst.as_debug_source_continued().text());
            }
            _ => {}
        }
    }
    text
}

/// `#line` renumbers, and glslang puts a preamble before its `#line 1`: the last match counts.
fn line_of(text: &str, wanted: u32) -> Option<&str> {
    let (mut number, mut found) = (1u32, None);
    for line in text.lines() {
        if number == wanted {
            found = Some(line);
        }
        let directive = line.trim_start().strip_prefix("#line ");
        let stated = directive.and_then(|rest| rest.split_whitespace().next()?.parse().ok());
        number = stated.unwrap_or(number.saturating_add(1));
    }
    found
}
