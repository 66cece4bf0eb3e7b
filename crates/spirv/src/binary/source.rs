//! Where in its source an instruction comes from, by the module's line information.

use super::{Id, Inst, Module};
use crate::{ExtSet, Op, ShaderDebug, Views, view};
use std::collections::BTreeMap;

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
            let sources = module.embedded_sources(|id| id == file);
            let text = sources.get(&file).and_then(|text| line_of(text, line)).map(str::to_owned);
            let file = module.def(file)?.string_arg(0);
            return Some(SourcePosition { file, line, column, text });
        }
        None
    }
}

impl Module<'_> {
    /// The text of each embedded file that is `wanted`, by the `OpString` that names it.
    pub fn embedded_sources(&self, wanted: impl Fn(Id) -> bool) -> BTreeMap<Id, String> {
        let string = |id| self.def(id).map_or_else(String::new, |def| def.string_arg(0));
        let (mut texts, mut current) = (BTreeMap::<Id, String>::new(), None);
        for inst in self.insts().take_while(|inst| inst.op() != Op::Function) {
            // A file that is embedded twice keeps its first text.
            let is_new = |file: &Id| wanted(*file) && !texts.contains_key(file);
            let text = match (inst.op(), shader_debug(inst)) {
                (Op::Source, _) => {
                    current = inst.as_source().file().filter(is_new);
                    current.map(|_| inst.as_source().source())
                }
                (_, Some(ShaderDebug::DebugSource)) => {
                    current = Some(inst.as_debug_source().file()).filter(is_new);
                    current.and(inst.as_debug_source().text()).map(string)
                }
                (Op::SourceContinued, _) => current.map(|_| inst.string_arg(0)),
                (_, Some(ShaderDebug::DebugSourceContinued)) => {
                    current.map(|_| string(inst.as_debug_source_continued().text()))
                }
                _ => None,
            };
            if let Some((file, text)) = current.zip(text.filter(|text| !text.is_empty())) {
                *texts.entry(file).or_default() += &text;
            }
        }
        texts
    }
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
