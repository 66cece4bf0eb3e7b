//! Gives like things like ids in all modules, so that modules compress better together.
//!
//! Each id comes from a hash of what it stands for: a global's name or its definition, or the type and opcode
//! of an instruction and the opcodes that follow it. Where two hashes meet, the later id takes the next free number.

use crate::prelude::*;
use spirula_spirv::{self as spirv, Id};
use std::ops::Range;

// These three were chosen by compressing whole sets of shaders; `docs/performance.md` has the figures.

/// Where the hashes of names and declarations land. With a quarter of this room, collisions made a
/// set of compute kernels a tenth larger; four times the room gained 2% there and nothing elsewhere.
const GLOBAL_IDS: Range<Id> = 1..1 << 12;

/// Where the others land. Twice the room made no difference. This leaves as much again for collisions
/// before an id needs a third byte.
const LOCAL_IDS: Range<Id> = 1 << 12..1 << 15;

/// How many of the following instructions a local id depends on. With fewer, large shaders have too many
/// equal hashes; with more, one edit changes more ids. Looking back as well gained nothing.
const LOOK_AHEAD: usize = 3;

pub fn canonicalize_ids(module: &mut Module, _: &mut Context) -> Result<(), Refusal> {
    module.functions.iter_mut().for_each(|f| f.finish_records(&mut module.globals));
    let Some(words) = super::words::with_words(module, renumbered)? else { return Ok(()) };
    let parsed = spirv::Module::parse(&words).map_err(|error| Refusal(error.to_string()))?;
    let renumbered = Module::import(&parsed).map_err(|error| Refusal(error.to_string()))?;
    *module = Module { had_decoration_groups: module.had_decoration_groups, ..renumbered };
    Ok(())
}

/// FNV-1a over words: unlike the hashers of the libraries, it is the same on every machine.
fn hash(words: impl IntoIterator<Item = u32>) -> u32 {
    let bytes = words.into_iter().flat_map(u32::to_le_bytes);
    bytes.fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

/// The positions of the ids among an instruction's words.
fn id_positions(inst: spirv::Inst) -> impl Iterator<Item = usize> {
    let operands = inst.operands().filter(|operand| operand.kind.is_id());
    (1..inst.words().len() - inst.args().len()).chain(operands.map(|operand| operand.offset))
}

/// The module's words with new ids; `None` if it has those ids already.
fn renumbered(module: &spirv::Module) -> Option<Vec<u32>> {
    let ids = choose_ids(module);
    let mut words = module.words().to_vec();
    for inst in module.insts() {
        for position in id_positions(inst) {
            let word = &mut words[inst.offset() + position];
            *word = module.def_index(*word).map_or(0, |def| ids[def]);
        }
    }
    words[3] = ids.iter().max().map_or(1, |id| id + 1);
    (words != module.words()).then_some(words)
}

/// The new id of each instruction, by its index; 0 for one without a result.
fn choose_ids(module: &spirv::Module) -> Vec<Id> {
    let names = module.insts().filter(|inst| inst.op() == Op::Name);
    let names: FxHashMap<Id, u32> = names
        .filter(|name| name.arg(1) != 0)
        .map(|name| (name.arg(0), hash(name.args()[1..].iter().copied())))
        .collect();
    let (mut hashes, mut ids) = (vec![0; module.inst_count()], vec![0; module.inst_count()]);
    let (mut free, mut in_function) = (FreeIds::default(), false);
    for inst in module.insts() {
        let (index, id) = (inst.index(), inst.result_id());
        let hash_of = |id| module.def_index(id).map_or(0, |def| hashes[def]);
        if id != 0 {
            let (own, range) = match (names.get(&id), in_function) {
                (Some(&name), _) => (name, GLOBAL_IDS),
                (None, false) => (definition_hash(inst, hash_of), GLOBAL_IDS),
                (None, true) => {
                    let run = index..hashes.len().min(index + LOOK_AHEAD + 1);
                    let opcodes = run.map(|at| module.inst(at).words()[0]);
                    (hash(opcodes.chain([hash_of(inst.type_id())])), LOCAL_IDS)
                }
            };
            hashes[index] = own;
            ids[index] = free.take(range.start + own % (range.end - range.start));
        }
        in_function = inst.op() == Op::Function || (in_function && inst.op() != Op::FunctionEnd);
    }
    ids
}

fn definition_hash(inst: spirv::Inst, hash_of: impl Fn(Id) -> u32) -> u32 {
    let mut words = inst.words().to_vec();
    id_positions(inst).for_each(|position| words[position] = hash_of(words[position]));
    hash(words)
}

/// Finds the first free id from a given one on, without walking a long run twice.
#[derive(Default)]
struct FreeIds {
    /// For each id that is taken, a higher one with none free in between.
    next: FxHashMap<Id, Id>,
}

impl FreeIds {
    fn take(&mut self, wanted: Id) -> Id {
        let run = std::iter::successors(Some(wanted), |id| self.next.get(id).copied());
        let run: SmallVec<[Id; 8]> = run.collect();
        let free = run[run.len() - 1];
        self.next.extend(run.into_iter().map(|id| (id, free + 1)));
        free
    }
}
