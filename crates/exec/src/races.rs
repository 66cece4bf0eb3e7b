//! Finds the addresses whose contents depend on the order in which invocations run.

use rustc_hash::{FxHashMap, FxHashSet};
use spirula_spirv::Op;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    /// An atomic whose result is unused, and which commutes with others of its opcode.
    Commuting(Op),
    Write,
}

/// The accesses to one address since the last barrier.
struct History {
    first: u32,
    several: bool,
    /// A mixture counts as a write.
    access: Access,
}

#[derive(Default)]
pub struct Races {
    histories: FxHashMap<u64, History>,
    pub addresses: FxHashSet<u64>,
}

impl Races {
    /// Records an access, and says whether the address is known to be raced for.
    pub fn note(&mut self, address: u64, invocation: u32, access: Access) -> bool {
        let fresh = History { first: invocation, several: false, access };
        let history = self.histories.entry(address).or_insert(fresh);
        history.several |= history.first != invocation;
        if history.access != access {
            history.access = Access::Write;
        }
        if history.several && history.access == Access::Write {
            self.addresses.insert(address);
        }
        self.addresses.contains(&address)
    }

    /// Orders all accesses so far before all later ones.
    pub fn barrier(&mut self) {
        self.histories = FxHashMap::default();
    }
}
