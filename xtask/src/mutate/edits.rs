//! The changes that make a mutant: each breaks at most a few rules of a valid module.

use spirula_spirv::grammar::{Category, Quantifier, Requirements};
use spirula_spirv::{Class, Decoration, Inst, Kind, Module, Op};

pub struct Random(pub u64);

impl Random {
    /// SplitMix64.
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ mixed >> 31) % bound as u64) as usize
    }

    pub fn pick<T: Copy>(&mut self, items: impl IntoIterator<Item = T>) -> Option<T> {
        let items: Vec<T> = items.into_iter().collect();
        (!items.is_empty()).then(|| items[self.below(items.len())])
    }
}

/// The changed words, and what was changed. `None` if the change that was drawn does not fit `inst`.
pub fn mutate(random: &mut Random, inst: Inst) -> Option<(Vec<u32>, String)> {
    let module = inst.module();
    let mut it = Mutant { module, insts: module.insts().map(|it| it.words().to_vec()).collect() };
    let (at, mut needs) = (inst.index(), None);
    let change = match random.below(20) {
        0 | 1 => {
            it.insts.remove(at);
            "removed".into()
        }
        2 => {
            let mut copy = inst.words().to_vec();
            if inst.result_id() != 0 {
                copy[1 + usize::from(inst.type_id() != 0)] = module.header.bound;
            }
            it.insts.insert(at, copy);
            "repeated".into()
        }
        3 => {
            let to = (at + random.below(17)).saturating_sub(8).min(it.insts.len() - 1);
            let moved = it.insts.remove(at);
            it.insts.insert(to, moved);
            format!("moved to #{to}")
        }
        4 => {
            // The operands of an instruction that has no more would only fail to decode.
            inst.op().info().operands().last().filter(|it| it.quantifier != Quantifier::One)?;
            let last = inst.operands().last()?;
            match random.below(2) {
                0 => it.insts[at].truncate(last.offset),
                _ => it.insts[at].extend(last.words),
            }
            format!("resized to {} words", it.insts[at].len())
        }
        5 | 6 => {
            let op = random.pick(Op::all().filter(|&op| is_alike(op, inst.op())))?;
            (it.insts[at][0], needs) = (op as u32, Some(&op.info().requires));
            format!("made {op}")
        }
        7 | 8 => {
            let (name, requires) = it.annotate(random, inst)?;
            needs = Some(requires);
            format!("given {name}")
        }
        _ => {
            let (change, requires) = it.change_operand(random, inst)?;
            needs = requires;
            change
        }
    };
    // Mostly declare what the change needs, or few mutants would get past that rule.
    if let Some(requires) = needs.filter(|_| random.below(4) != 0) {
        it.declare(random, requires);
    }
    let extended = inst.ext_inst().and_then(|(set, number)| set.instruction(number));
    let name = extended.map_or(inst.op().name(), |row| row.name());
    Some((it.words(), format!("{name} #{at} {change}")))
}

/// Whether the words of one instruction can be those of the other.
fn is_alike(a: Op, b: Op) -> bool {
    let form = |op: Op| {
        let operands = op.info().operands().iter().map(|it| (it.kind, it.quantifier));
        (op.info().class, op.info().has_type, op.info().has_result, operands.collect::<Vec<_>>())
    };
    a != b && a.info().class == b.info().class && form(a) == form(b)
}

struct Mutant<'a> {
    module: &'a Module<'a>,
    /// The word count in the first word of each is left to [`Mutant::words`].
    insts: Vec<Vec<u32>>,
}

type Needs = &'static Requirements;

impl Mutant<'_> {
    fn words(mut self) -> Vec<u32> {
        let mut words = self.module.words()[..5].to_vec();
        // Room for the id of a repeated instruction.
        words[3] += 1;
        for inst in &mut self.insts {
            inst[0] = inst[0] & 0xffff | (inst.len() as u32) << 16;
            words.append(inst);
        }
        words
    }

    fn change_operand(
        &mut self,
        random: &mut Random,
        inst: Inst,
    ) -> Option<(String, Option<Needs>)> {
        let result_type = (inst.type_id() != 0).then_some((1, Kind::IdResultType));
        let operands = inst.operands().filter(|operand| operand.kind != Kind::LiteralString);
        let operands = operands.map(|it| (it.offset, it.kind)).chain(result_type);
        let (offset, kind) = random.pick(operands)?;
        let old = inst.words()[offset];
        let new = replacement(random, self.module, kind, old).filter(|&new| new != old)?;
        self.insts[inst.index()][offset] = new;
        let row = match kind.category() {
            Category::ValueEnum => kind.enumerant(new),
            Category::BitEnum => kind.enumerant(new & !old),
            _ => None,
        };
        let new = row.map_or(new.to_string(), |row| row.name().into());
        Some((format!("word {offset}: {old} to {new}"), row.map(|row| &row.requires)))
    }

    /// Adds an execution mode to an entry point, or a decoration to a result or a member.
    fn annotate(&mut self, random: &mut Random, inst: Inst) -> Option<(&'static str, Needs)> {
        let id = inst.result_id();
        let (kind, mut words) = match inst.op() {
            Op::EntryPoint => (Kind::ExecutionMode, vec![Op::ExecutionMode as u32, inst.arg(1)]),
            Op::TypeStruct if random.below(4) != 0 => {
                let member = random.pick(0..inst.args().len() as u32)?;
                (Kind::Decoration, vec![Op::MemberDecorate as u32, id, member])
            }
            _ if id != 0 => (Kind::Decoration, vec![Op::Decorate as u32, id]),
            _ => return None,
        };
        // Most decorations are those of one vendor, which nothing checks.
        let is_common = random.below(4) != 0 && kind == Kind::Decoration;
        let rows = kind.enumerants().iter();
        let row =
            random.pick(rows.filter(|it| !is_common || it.value <= Decoration::MaxByteOffset.0))?;
        words.push(row.value);
        for operand in row.operands() {
            words.push(replacement(random, self.module, operand.kind, 0)?);
        }
        let is_later = |other: Inst| match kind {
            Kind::Decoration => {
                other.op().is_type() || other.op().info().class == Class::Annotation
            }
            _ => other.index() > inst.index() && other.op() != Op::EntryPoint,
        };
        self.insts.insert(self.module.insts().position(is_later)?, words);
        Some((row.name(), &row.requires))
    }

    fn declare(&mut self, random: &mut Random, requires: Needs) {
        let capability = random.pick(requires.capabilities().iter().copied());
        let implied = capability.and_then(|it| it.info()?.requires.extensions().next());
        if let Some(name) = implied.or(requires.extensions().next()) {
            let mut bytes = name.as_bytes().to_vec();
            bytes.resize(bytes.len() / 4 * 4 + 4, 0);
            let text = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
            let at = self.module.insts().take_while(|it| it.op() == Op::Capability).count();
            self.insts.insert(at, [Op::Extension as u32].into_iter().chain(text).collect());
        }
        self.insts.splice(..0, capability.map(|it| vec![Op::Capability as u32, it.0]));
    }
}

/// Another value for an operand. Ids are mostly replaced by their likes, which reaches deep rules.
fn replacement(random: &mut Random, module: &Module, kind: Kind, old: u32) -> Option<u32> {
    match kind.category() {
        Category::Id => {
            let (def, likeness) = (module.def(old)?, random.below(4));
            let is_like = |other: &Inst| match likeness {
                0 => true,
                1 => other.op() == def.op(),
                _ => {
                    (other.type_id() == 0, other.op().is_type())
                        == (def.type_id() == 0, def.op().is_type())
                }
            };
            random.pick(module.insts().filter(is_like).map(Inst::result_id).filter(|&id| id != 0))
        }
        Category::ValueEnum => random.pick(kind.enumerants().iter().map(|row| row.value)),
        Category::BitEnum => random.pick(kind.enumerants().iter().map(|row| old ^ row.value)),
        _ => {
            let (small, bit) = (random.below(70) as u32, 1 << random.below(32));
            random.pick([0, 1, old.wrapping_add(1), old.wrapping_sub(1), small, old ^ bit])
        }
    }
}
