//! Removes stores that nothing can see: those overwritten in their block, those of an undefined
//! value to private memory, and those to a local variable just before the function returns.

use crate::prelude::*;
use crate::tools::pointers::{all_uses, derives, pointee_of, typed_variables};
use spirula_analysis::{Address, Legality, Root, Touch};

/// How many later stores an earlier one is compared with. It keeps a long block linear.
const MAX_PENDING: usize = 16;

pub fn remove_dead_stores(f: &mut Function, g: &mut Globals, context: &mut Context) {
    let stores = f.all_insts().filter(|&inst| f.op(inst) == Op::Store);
    let blocks: EntitySet<Block> = stores.map(|store| f.block_of(store)).collect();
    let dead: Vec<Inst> =
        blocks.iter().flat_map(|block| dead_stores(f, g, &context.legality, block)).collect();
    dead.iter().for_each(|&store| f.remove(store));
}

/// Removes the local variables that are only written.
pub fn remove_unread_variables(f: &mut Function, g: &Globals, context: &Context) {
    for variable in typed_variables(f) {
        let mut dead = vec![variable];
        let is_unread = all_uses(f, variable, |found| {
            dead.push(found.user);
            let is_store = f.op(found.user) == Op::Store && found.index == view::Store::POINTER;
            derives(f, found) || (is_store && context.legality.is_plain_access(f, g, found.user))
        });
        dead.into_iter().filter(|_| is_unread).for_each(|inst| f.remove(inst));
    }
}

fn dead_stores(f: &Function, g: &Globals, legality: &Legality, block: Block) -> Vec<Inst> {
    let mut dead = Vec::new();
    // What is stored later in the block, with no read in between.
    let mut pending: SmallVec<[Address; 4]> = SmallVec::new();
    // While only plain accesses follow until the function ends: the variables that they read.
    let mut read_at_end = (f.succs(block).is_empty() && !legality.locals_may_escape())
        .then(FxHashSet::<Root>::default);
    for inst in f.insts_reversed(block).skip(1) {
        match legality.touch(f, g, inst) {
            Touch::Store(pointer) => {
                let address = Address::of(f, g, pointer);
                let is_covered = |later: &Address| {
                    later.root == address.root && address.path.starts_with(&later.path)
                };
                let is_last = matches!(address.root, Root::Local(_))
                    && read_at_end.as_ref().is_some_and(|read| !read.contains(&address.root));
                let is_void = address.is_private() && g.is_undef(f.as_store(inst).object());
                if is_last || is_void || pending.iter().any(is_covered) {
                    dead.push(inst);
                } else if pointee_of(f, g, pointer).is_some() {
                    // An untyped pointer does not say how much its store covers.
                    if pending.len() == MAX_PENDING {
                        pending.remove(0);
                    }
                    pending.push(address);
                }
            }
            Touch::Load(pointer) if !pending.is_empty() || read_at_end.is_some() => {
                let address = Address::of(f, g, pointer);
                pending.retain(|later| !legality.may_alias(f, g, later, &address));
                match address.root {
                    Root::Local(_) => {
                        read_at_end.iter_mut().for_each(|read| _ = read.insert(address.root))
                    }
                    Root::Unknown(_) => read_at_end = None,
                    _ => {}
                }
            }
            Touch::ImageRead => pending.retain(|later| !legality.texels_overlap(f, g, inst, later)),
            Touch::Load(_) | Touch::ImageWrite => {}
            // A call that touches no memory may still end the invocation.
            Touch::Nothing if f.op(inst) != Op::FunctionCall => {}
            _ => (pending, read_at_end) = (SmallVec::new(), None),
        }
    }
    dead
}
