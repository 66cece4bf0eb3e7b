//! Renumbers the ids of a word stream.

use crate::Error;
use spirula_spirv::Module;

/// Numbers ids from 1 in order of first appearance, and sets the bound.
pub fn compact(words: &mut [u32]) -> Result<(), Error> {
    let original = words.to_vec();
    let module = Module::parse(&original)
        .map_err(|error| Error::Broken(format!("the result is malformed: {error}")))?;
    let mut new_ids = vec![0; module.inst_count()];
    let mut bound = 1;
    for inst in module.insts() {
        let prefix = 1..inst.words().len() - inst.args().len();
        for at in prefix.chain(
            inst.operands().filter(|operand| operand.kind.is_id()).map(|operand| operand.offset),
        ) {
            let word = &mut words[inst.offset() + at];
            let index = module
                .def_index(*word)
                .ok_or_else(|| Error::Broken(format!("%{word} is used but not defined")))?;
            if new_ids[index] == 0 {
                new_ids[index] = bound;
                bound += 1;
            }
            *word = new_ids[index];
        }
    }
    words[3] = bound;
    Ok(())
}
