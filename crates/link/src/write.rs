//! Writes the program as one module, with ids from 1 in the order of their definitions.

use crate::program::{Facts, Inst, Item, Program, Section, Word};
use crate::{Error, Result};
use spirula_spirv::{Header, Id, Op};

struct Writer {
    words: Vec<u32>,
    /// The number of each id in the output; 0 if its definition is gone.
    numbers: Vec<Id>,
}

pub fn write(program: &Program, max_id_bound: u32) -> Result<Vec<u32>> {
    let insts = program.sections.iter().flatten().flat_map(Item::insts);
    let ids: Vec<Id> = insts.map(|inst| inst.id).filter(|&id| id != 0).collect();
    let needed = ids.len() + 1;
    let bound = u32::try_from(needed).ok().filter(|&it| it <= max_id_bound).ok_or_else(|| {
        Error::Unsupported(format!(
            "ID overflow: the linked module needs an id bound of {needed}, and the limit is \
             {max_id_bound}; --max-id-bound raises it"
        ))
    })?;
    let words = Header { bound, ..program.header }.words().to_vec();
    let mut writer = Writer { words, numbers: vec![0; program.facts.len()] };
    for (number, &id) in (1..).zip(&ids) {
        writer.numbers[id as usize] = number;
    }

    let (before_names, rest) = program.sections.split_at(Section::Processes as usize);
    let (before_decorations, rest) =
        rest.split_at(Section::Globals as usize - Section::Processes as usize);
    writer.sections(before_names)?;
    writer.facts(program, &ids, |facts| &facts.names)?;
    writer.sections(before_decorations)?;
    writer.facts(program, &ids, |facts| &facts.decorations)?;
    writer.sections(rest)?;
    Ok(writer.words)
}

impl Writer {
    fn sections(&mut self, sections: &[Vec<Item>]) -> Result {
        let no_line = Inst::new(Op::NoLine, []);
        let mut line = None;
        for item in sections.iter().flatten() {
            if item.line.as_ref() != line {
                line = item.line.as_ref();
                self.inst(line.unwrap_or(&no_line))?;
            }
            for inst in item.insts() {
                self.inst(inst)?;
                if inst.op.is_terminator() {
                    line = None;
                }
            }
        }
        Ok(())
    }

    fn facts(&mut self, program: &Program, ids: &[Id], list: fn(&Facts) -> &Vec<Inst>) -> Result {
        for &id in ids {
            for mut inst in list(program.facts(id)).iter().cloned() {
                inst.args[0] = Word::Id(id);
                self.inst(&inst)?;
            }
        }
        Ok(())
    }

    fn inst(&mut self, inst: &Inst) -> Result {
        let number = |id: Id| self.numbers[id as usize];
        if inst.uses().any(|id| number(id) == 0) {
            return Err(Error::invalid(format!(
                "{} refers to a decoration group, or into a function that another module replaces",
                inst.op
            )));
        }
        // That opcode needs a forward reference, and merging may have taken the last one.
        let is_plain = inst.op == Op::ExtInstWithForwardRefsKHR
            && inst.uses().all(|id| number(id) < number(inst.id));
        let op = if is_plain { Op::ExtInst } else { inst.op };
        let start = self.words.len();
        self.words.push(op as u32);
        self.words.extend([inst.ty, inst.id].into_iter().filter(|&id| id != 0).map(number));
        self.words.extend(inst.args.iter().map(|word| word.id().map_or(word.value(), number)));
        let length = u16::try_from(self.words.len() - start).map_err(|_| {
            Error::Unsupported(format!("an {op} of the linked module would be over 65,535 words"))
        })?;
        self.words[start] |= u32::from(length) << 16;
        Ok(())
    }
}
