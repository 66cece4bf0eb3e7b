//! Lines and columns, against the source text that the module embeds.

use super::number;
use super::operands::debug_op;
use crate::operation::*;
use ShaderDebug as D;
use rustc_hash::FxHashMap;

/// For each `DebugSource` with a text, the length of each line in bytes.
pub(super) struct Sources(FxHashMap<Id, Vec<u32>>);

impl Sources {
    pub fn new(cx: &Cx) -> Self {
        let mut sources = FxHashMap::<Id, Vec<u32>>::default();
        let mut current = 0;
        // A string that is named many times must not make the work quadratic.
        let mut budget = cx.module.words().len() * 2;
        for inst in cx.globals() {
            let text = match debug_op(inst) {
                Some(D::DebugSource) => {
                    current = inst.result_id();
                    inst.as_debug_source().text().unwrap_or(0)
                }
                Some(D::DebugSourceContinued) if current != 0 => {
                    inst.as_debug_source_continued().text()
                }
                _ => {
                    current = 0;
                    continue;
                }
            };
            let Some(text) = cx.def(text).filter(|def| def.op() == Op::String) else { continue };
            let Some(left) = budget.checked_sub(text.args().len()) else {
                sources.remove(&current);
                break;
            };
            budget = left;
            // An empty text says as little as none.
            if text.arg(0) != 0 {
                append(sources.entry(current).or_default(), text.args());
            }
        }
        // A line break at the end of the text starts no further line.
        for lines in sources.values_mut().filter(|lines| lines.last() == Some(&0)) {
            lines.pop();
        }
        Sources(sources)
    }

    pub fn check(&self, cx: &Cx, inst: Inst, op: D) -> Check {
        // The source, then where the first and last line and column are relative to it.
        let (source, [first, last, start, end]) = match op {
            D::DebugLine => (0, [1, 2, 3, 4]),
            D::DebugLexicalBlock => (0, [1, 1, 2, 2]),
            D::DebugTypeTemplateParameter => (3, [4, 4, 5, 5]),
            D::DebugTypedef
            | D::DebugTypeEnum
            | D::DebugTypeComposite
            | D::DebugTypeMember
            | D::DebugGlobalVariable
            | D::DebugLocalVariable
            | D::DebugFunctionDeclaration
            | D::DebugFunction => (2, [3, 3, 4, 4]),
            _ => return Ok(()),
        };
        let [first, last, start, end] = [first, last, start, end].map(|at| number(cx, inst, at));
        if op == D::DebugLine {
            ensure!(first != 0, "lines are counted from 1");
            ensure!((first, start) <= (last, end), "the range ends before it starts");
        }
        let Some(lines) = self.0.get(&inst.arg(view::ExtInst::OPERANDS + source)) else {
            return Ok(());
        };
        for (line, column) in [(first, start), (last, end)] {
            let Some(index) = (line as usize).checked_sub(1) else { continue };
            let Some(&length) = lines.get(index) else {
                bail!("{op} names line {line}, but the source text has {} lines", lines.len())
            };
            ensure!(
                column <= length + 1,
                "{op} names column {column} of line {line}, which has {length} characters"
            );
        }
        Ok(())
    }
}

/// Continues the last line with the words of a string.
fn append(lines: &mut Vec<u32>, words: &[u32]) {
    let (mut length, mut previous) = (lines.pop().unwrap_or(0), 0);
    for byte in words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0) {
        match byte {
            b'\n' => lines.push(std::mem::take(&mut length) - u32::from(previous == b'\r')),
            _ => length += 1,
        }
        previous = byte;
    }
    lines.push(length);
}
