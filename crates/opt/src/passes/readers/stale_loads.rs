//! Copies a loaded value that a later loop uses while it overwrites the place.
//!
//! ```text
//! x = load p; loop { store p (x + 1) }    =>    x = copy (load p); loop { store p (x + 1) }
//! ```
//!
//! SPIRV-Cross prints a load where it is used, unless it has seen a store by then. It does not see the
//! store of the iteration before. A copy always gets a variable.

use crate::prelude::*;
use spirula_analysis::{Address, Constructs, Effect, Legality, Root};

/// What a loop may write.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Written {
    Variable(Value),
    /// Memory that has no name here: behind a parameter or an address, or in a callee.
    Unknown,
    /// Either of those.
    Something,
}

pub fn copy_overwritten_loads(f: &mut Function, g: &Globals, legality: &Legality, loads: &[Inst]) {
    let loops = Loops::new(f, g, legality);
    let is_at_risk = |&inst: &Inst| {
        f.ty(inst).is_some_and(|ty| legality.is_plain_data(g, ty))
            && loops.overwrite(f, g, inst)
            && !legality.is_constant_load(f, g, inst)
    };
    for load in loads.iter().copied().filter(is_at_risk).collect::<Vec<_>>() {
        let copy = f.insert(At::After(load), Op::CopyObject, f.ty(load), &[load.into()]);
        f.carry(copy, f.decor(load));
        f.replace_uses_if(load, copy, |_, found| found.user != copy);
    }
}

fn place(f: &Function, g: &Globals, pointer: Value) -> Written {
    match Address::of(f, g, pointer).root {
        root @ (Root::Local(_) | Root::Global(_)) => Written::Variable(root.value()),
        _ => Written::Unknown,
    }
}

struct Loops {
    constructs: Arc<Constructs>,
    /// By header, inner loops included.
    writes: FxHashSet<(Block, Written)>,
}

impl Loops {
    fn new(f: &Function, g: &Globals, legality: &Legality) -> Loops {
        let (constructs, mut writes) = (f.constructs(), FxHashSet::default());
        for block in f.blocks().filter(|&block| around(f, &constructs, block).next().is_some()) {
            for inst in f.insts(block) {
                let written = match legality.effect(f, g, inst) {
                    Effect::Store | Effect::Copy | Effect::Atomic => {
                        place(f, g, f.as_access(inst).pointer())
                    }
                    Effect::Call | Effect::Barrier | Effect::Unknown => Written::Unknown,
                    _ => continue,
                };
                for header in around(f, &constructs, block) {
                    writes.insert((header, Written::Something));
                    if !writes.insert((header, written)) {
                        break;
                    }
                }
            }
        }
        Loops { constructs, writes }
    }

    /// Whether a loop after the load uses it, or a part of it, and may write its place.
    fn overwrite(&self, f: &Function, g: &Globals, load: Inst) -> bool {
        let is_later = |&header: &Block| !self.constructs.contains(f, header, f.block_of(load));
        let writes_place = |header| {
            let has = |written| self.writes.contains(&(header, written));
            has(Written::Something)
                && match place(f, g, f.as_load(load).pointer()) {
                    Written::Unknown => true,
                    variable => has(variable) || has(Written::Unknown),
                }
        };
        let mut parts: SmallVec<[Inst; 8]> = smallvec::smallvec![load];
        let mut seen = FxHashSet::default();
        while let Some(part) = parts.pop() {
            for found in f.uses(part) {
                let later = around(f, &self.constructs, f.use_block(found)).take_while(is_later);
                if later.last().is_some_and(writes_place) {
                    return true;
                }
                let takes_part =
                    matches!(f.op(found.user), Op::CompositeExtract | Op::VectorShuffle);
                if takes_part && seen.insert(found.user) {
                    parts.push(found.user);
                }
            }
        }
        false
    }
}

/// The headers of the loops around a block, innermost first.
fn around(f: &Function, constructs: &Constructs, block: Block) -> impl Iterator<Item = Block> {
    let innermost =
        Some(block).filter(|&it| f.is_loop_header(it)).or(constructs.enclosing_loop(block));
    std::iter::successors(innermost, |&header| constructs.enclosing_loop(header))
}
