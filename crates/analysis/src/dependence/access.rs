//! What an instruction does to memory, and sets of such accesses.

use super::subscript::Subscripts;
use crate::{Address, Effect, Evolution, Loop, Root, Touch};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirula_ir::{Inst, Value, ViewsAt};
use spirula_spirv::{ImageOperands, Op};
use std::cell::OnceCell;

/// How many accesses one is compared with. It keeps the work linear in huge loops.
const MAX_RIVALS: usize = 128;

/// The memory that an access may touch.
#[derive(Clone, Debug)]
pub enum Place {
    At(Address),
    /// Of the storage image in a variable. The coordinates are empty if they are not known.
    Texel {
        image: Address,
        coordinates: SmallVec<[Value; 4]>,
    },
    /// Of any image that a store can change.
    AnyTexel,
    /// All that other invocations can see.
    Shared,
    /// All that the instruction can reach.
    Reachable,
    Nowhere,
}

/// An instruction that another may depend on.
#[derive(Clone, Debug)]
pub struct Access {
    pub inst: Inst,
    /// The loop in whose iterations distances are counted.
    pub within: Option<Loop>,
    pub place: Place,
    pub writes: bool,
    /// It keeps its order with all others that have this, wherever they point: an atomic, a
    /// barrier, a print.
    pub ordered: bool,
    pub(super) subscripts: OnceCell<Subscripts>,
}

impl Access {
    /// `None` for an instruction that touches no memory, or only memory that nothing writes.
    pub fn of(ev: &Evolution, inst: Inst, within: Option<Loop>) -> Option<Access> {
        let Evolution { f, g, legality, .. } = *ev;
        let effect = legality.effect(f, g, inst);
        let (place, writes, ordered) = match legality.touch(f, g, inst) {
            Touch::Nothing if effect == Effect::Print => (Place::Nowhere, false, true),
            Touch::Nothing => return None,
            Touch::Load(pointer) => {
                let address = Address::of(f, g, pointer);
                if legality.is_read_only(f, g, &address) {
                    return None;
                }
                (Place::At(address), false, false)
            }
            Touch::Store(pointer) => (Place::At(Address::of(f, g, pointer)), true, false),
            // A sample or a fetch from an `Aliased` image. A filter reads more texels than one.
            Touch::ImageRead if effect != Effect::ImageRead => (Place::AnyTexel, false, false),
            Touch::ImageRead => (texel(ev, inst), false, false),
            Touch::ImageWrite => (texel(ev, inst), true, false),
            Touch::Reads => (Place::Reachable, false, effect == Effect::Observe),
            Touch::Shared => {
                (legality.relaxed_atomic(f, g, inst).map_or(Place::Shared, Place::At), true, true)
            }
            Touch::Everything => (Place::Reachable, true, true),
        };
        Some(Access { inst, within, place, writes, ordered, subscripts: OnceCell::new() })
    }

    /// The values that tell its place from others of the same object.
    pub(super) fn indices(&self) -> &[Value] {
        match &self.place {
            Place::At(address) => &address.path,
            Place::Texel { coordinates, .. } => coordinates,
            _ => &[],
        }
    }

    /// The root that stands for all through which its memory can be touched, if there is one.
    fn exclusive_root(&self, ev: &Evolution) -> Option<Root> {
        let (Place::At(address) | Place::Texel { image: address, .. }) = &self.place else {
            return None;
        };
        ev.legality.alias_group(address.root).filter(|_| !self.ordered)
    }
}

/// The place of a read or a write of an image.
fn texel(ev: &Evolution, inst: Inst) -> Place {
    let Evolution { f, g, .. } = *ev;
    let access = f.as_image_access(inst);
    let load = f.def(access.image(), Op::Load);
    let image = load.map(|load| Address::of(f, g, f.as_load(load).pointer()));
    let Some(image) = image.filter(|image| {
        matches!(image.root, Root::Global(_)) && ev.legality.is_read_only(f, g, image)
    }) else {
        return Place::AnyTexel;
    };
    const HARMLESS: u32 = ImageOperands::SignExtend.0 | ImageOperands::ZeroExtend.0;
    let mask = f.args(inst).iter().find_map(|arg| arg.literal()).unwrap_or(0);
    let coordinate = access.coordinate();
    let parts = f.def(coordinate, Op::CompositeConstruct).map(|built| f.args(built));
    let parts = parts.unwrap_or(std::slice::from_ref(&coordinate));
    let known = mask & !HARMLESS == 0 && parts.iter().all(|&part| ev.width(part).is_some());
    Place::Texel { image, coordinates: if known { parts.into() } else { SmallVec::new() } }
}

/// Accesses, sorted by the variable that they touch.
#[derive(Clone, Debug, Default)]
pub struct Accesses {
    all: Vec<Access>,
    by_root: FxHashMap<Root, SmallVec<[u32; 4]>>,
    /// Those without an exclusive root.
    stray: Vec<u32>,
}

impl Accesses {
    pub fn new(ev: &Evolution, accesses: impl IntoIterator<Item = Access>) -> Accesses {
        let mut set = Accesses::default();
        accesses.into_iter().for_each(|access| set.push(ev, access));
        set
    }

    pub fn push(&mut self, ev: &Evolution, access: Access) {
        let index = self.all.len() as u32;
        match access.exclusive_root(ev) {
            Some(root) => self.by_root.entry(root).or_default().push(index),
            None => self.stray.push(index),
        }
        self.all.push(access);
    }

    /// Those that may have to keep their order with `access`; `None` if there are too many.
    pub fn rivals(&self, ev: &Evolution, access: &Access) -> Option<impl Iterator<Item = &Access>> {
        let (all, same_root, stray): (&[Access], &[u32], &[u32]) = match access.exclusive_root(ev) {
            Some(root) => (&[], self.by_root.get(&root).map_or(&[], |same| same), &self.stray),
            None => (&self.all, &[], &[]),
        };
        let picked = same_root.iter().chain(stray).map(|&index| &self.all[index as usize]);
        (all.len() + same_root.len() + stray.len() <= MAX_RIVALS).then(|| all.iter().chain(picked))
    }
}
