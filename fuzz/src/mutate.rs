//! Mutations that keep a module decodable, and often valid. Changes to single bytes rarely get past
//! the reader.

use crate::Random;
use spirula::Binary;
use spirula_spirv::{Decoration, Inst, Kind, Module, Op, Operand};

const GENERATOR: usize = 2;
const BOUND: usize = 3;

const EDGES: [u32; 14] =
    [0, 1, 2, 3, 4, 8, 16, 32, 64, 0xffff, 0x7f80_0000, 0x7fff_ffff, 0x8000_0000, u32::MAX];

const HEEDED: [Decoration; 9] = {
    use Decoration as D;
    [
        D::Aliased,
        D::Coherent,
        D::NoContraction,
        D::NonUniform,
        D::NonWritable,
        D::RelaxedPrecision,
        D::Restrict,
        D::Uniform,
        D::Volatile,
    ]
};

/// libFuzzer's custom mutator: changes `data[..size]` and returns its new size, at most `most`.
pub fn mutate(data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let mut random = Random::new(seed);
    let mutant = if random.one_in(8) { None } else { mutant(&data[..size], &mut random) };
    match mutant.map(|words| spirula::to_bytes(&words)).filter(|bytes| bytes.len() <= most) {
        Some(bytes) => {
            data[..bytes.len()].copy_from_slice(&bytes);
            bytes.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(data, size, most),
    }
}

fn mutant(bytes: &[u8], random: &mut Random) -> Option<Vec<u32>> {
    let original = bytes.to_words().ok()?;
    let module = Module::parse(&original).ok()?;
    let (inst, other) = (random.pick(module.insts())?, random.pick(module.insts())?);
    let (mut words, start) = (original.to_vec(), inst.offset());
    let place = start..start + inst.words().len();
    match random.below(18) {
        0 | 1 => words[GENERATOR] = random.word(),
        2 => drop(words.drain(place)),
        3 => words[start] = words[start] & !0xffff | similar_op(inst.op(), random)? as u32,
        4 if inst.type_id() != 0 => words[start + 1] = similar_id(&module, inst.type_id(), random)?,
        5 => {
            let mut copy = inst.words().to_vec();
            if inst.result_id() != 0 {
                copy[1 + usize::from(inst.type_id() != 0)] = fresh_id(&mut words);
            }
            let at = if random.one_in(2) { start } else { other.offset() };
            words.splice(at..at, copy);
        }
        6 if other.offset() < start => {
            words[other.offset()..place.end].rotate_right(place.len());
        }
        7 => decorate(&mut words, inst, random)?,
        8 => reroute_operand(&mut words, in_body(&module, random)?, random)?,
        9 => split_block(&mut words, in_body(&module, random)?)?,
        10 => {
            let mut operands = inst.words()[1..].to_vec();
            let last = operands.pop()?;
            operands.extend(std::iter::repeat_n(last, 2 * random.below(2)));
            words.splice(place, encode(inst.op(), &operands));
        }
        // Declarations are most of a small module, but most of what passes look at is code.
        choice => {
            let inst = if choice % 2 == 0 { in_body(&module, random)? } else { inst };
            let operand = random.pick(inst.operands())?;
            words[inst.offset() + operand.offset] = other_value(inst, operand, random)?;
        }
    }
    Some(words)
}

fn fresh_id(words: &mut [u32]) -> u32 {
    let id = words[BOUND];
    words[BOUND] = id.wrapping_add(1);
    id
}

fn encode(op: Op, operands: &[u32]) -> Vec<u32> {
    [&[(operands.len() as u32 + 1) << 16 | op as u32], operands].concat()
}

fn in_body<'a>(module: &'a Module, random: &mut Random) -> Option<Inst<'a>> {
    random.pick(module.insts().skip_while(|inst| inst.op() != Op::Label))
}

/// Mostly with a decoration that passes must heed.
fn decorate(words: &mut Vec<u32>, inst: Inst, random: &mut Random) -> Option<()> {
    let any = Decoration(random.pick(Kind::Decoration.enumerants())?.value);
    let decoration = if random.one_in(4) { any } else { random.pick(HEEDED)? };
    let at = inst.module().insts().find(|inst| inst.op().is_type())?.offset();
    let new = match inst.op() {
        Op::TypeStruct => encode(Op::MemberDecorate, &[inst.result_id(), 0, decoration.0]),
        _ => encode(Op::Decorate, &[inst.result_id(), decoration.0]),
    };
    words.splice(at..at, new);
    Some(())
}

/// Makes an operand a copy of what it was, or undefined.
fn reroute_operand(words: &mut Vec<u32>, inst: Inst, random: &mut Random) -> Option<()> {
    let operand = random.pick(inst.operands().filter(|operand| operand.kind.is_id()))?;
    let (ty, id) = (inst.module().type_of(operand.word())?.result_id(), fresh_id(words));
    let new = match random.one_in(3) {
        true => encode(Op::Undef, &[ty, id]),
        false => encode(Op::CopyObject, &[ty, id, operand.word()]),
    };
    words[inst.offset() + operand.offset] = id;
    words.splice(inst.offset()..inst.offset(), new);
    Some(())
}

/// Starts a new block at `inst`.
fn split_block(words: &mut Vec<u32>, inst: Inst) -> Option<()> {
    let module = inst.module();
    let mut labels = module.insts().take(inst.index()).filter(|it| it.op() == Op::Label);
    let (old, new) = (labels.next_back()?.result_id(), fresh_id(words));
    for phi in module.insts().filter(|it| it.op() == Op::Phi) {
        for operand in phi.operands().filter(|operand| operand.word() == old) {
            words[phi.offset() + operand.offset] = new;
        }
    }
    let start = [encode(Op::Branch, &[new]), encode(Op::Label, &[new])].concat();
    words.splice(inst.offset()..inst.offset(), start);
    Some(())
}

/// An opcode of the same class with the same kinds of operands.
fn similar_op(op: Op, random: &mut Random) -> Option<Op> {
    let kinds = |op: Op| op.info().operands().iter().map(|operand| operand.kind);
    let is_similar =
        |&other: &Op| other.info().class == op.info().class && kinds(other).eq(kinds(op));
    random.pick(Op::all().filter(is_similar))
}

/// Mostly a value of the same type, or a type or label for its like.
fn similar_id(module: &Module, id: u32, random: &mut Random) -> Option<u32> {
    let like = module.def(id).filter(|_| !random.one_in(4));
    let sort = |inst: Inst| (inst.type_id(), inst.op().is_type());
    let is_similar = |inst: &Inst| like.is_none_or(|like| sort(like) == sort(*inst));
    let ids = module.insts().filter(is_similar).map(Inst::result_id);
    random.pick(ids.filter(|&other| other != 0 && other != id))
}

fn other_value(inst: Inst, operand: Operand, random: &mut Random) -> Option<u32> {
    if operand.kind.is_id() {
        return similar_id(inst.module(), operand.word(), random);
    }
    let enumerant = random.pick(operand.kind.enumerants()).map(|row| row.value);
    enumerant.or_else(|| match random.below(3) {
        0 => Some(random.below(82) as u32),
        _ => random.pick(EDGES),
    })
}
