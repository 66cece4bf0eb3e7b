//! A set of slots.

use super::Slot;
use spirula_spirv::BuiltIn;
use std::collections::{BTreeMap, BTreeSet};

/// Where a list of locations ends that has no known end. It is twice what any device has.
const LOCATION_LIMIT: u32 = 256;

const WHOLE_LOCATION: u32 = 0b1111;

/// The components and built-ins that a stage declares or reads. It does not tell a patch's or a
/// primitive's from a vertex's: front ends do not always mark both sides.
#[derive(Clone, Debug, Default)]
pub struct Footprint {
    /// By location, a bit for each component.
    components: BTreeMap<u32, u32>,
    /// It has every location from this one up.
    from: Option<u32>,
    built_ins: BTreeSet<BuiltIn>,
}

fn mask(first: u32, count: u32) -> u32 {
    ((1 << count) - 1) << first
}

impl Footprint {
    pub fn add(&mut self, slot: Slot) {
        match slot {
            Slot::Components { location, first, count } => {
                *self.components.entry(location).or_default() |= mask(first, count)
            }
            Slot::BuiltIn(built_in) => _ = self.built_ins.insert(built_in),
            Slot::From(location) => self.from = Some(self.from.unwrap_or(location).min(location)),
        }
    }

    pub fn add_location(&mut self, location: u32) {
        self.components.insert(location, WHOLE_LOCATION);
    }

    /// Whether it may have any part of a slot.
    pub fn meets(&self, slot: Slot) -> bool {
        match slot {
            Slot::Components { location, first, count } => {
                self.from.is_some_and(|from| from <= location)
                    || self.components.get(&location).is_some_and(|it| it & mask(first, count) != 0)
            }
            Slot::BuiltIn(built_in) => self.built_ins.contains(&built_in),
            Slot::From(location) => {
                self.from.is_some() || self.components.range(location..).next().is_some()
            }
        }
    }

    /// The locations of which it may have a component.
    pub fn locations(&self) -> BTreeSet<u32> {
        let open = self.from.into_iter().flat_map(|from| (from..LOCATION_LIMIT).chain([from]));
        self.components.keys().copied().chain(open).collect()
    }

    /// How many locations it has, where all those without a known end count as one.
    pub fn location_count(&self) -> usize {
        self.components.len() + usize::from(self.from.is_some())
    }

    /// The first location that it is known to have, and of which `other` has nothing.
    pub fn first_location_beyond(&self, other: &Footprint) -> Option<u32> {
        let whole = |location| Slot::Components { location, first: 0, count: 4 };
        self.components.keys().copied().find(|&location| !other.meets(whole(location)))
    }
}

impl FromIterator<Slot> for Footprint {
    fn from_iter<I: IntoIterator<Item = Slot>>(slots: I) -> Footprint {
        let mut footprint = Footprint::default();
        slots.into_iter().for_each(|slot| footprint.add(slot));
        footprint
    }
}
