//! Says whether memory may have been written since a dominating instruction, during one walk.
//!
//! Blocks are walked in reverse post-order, and each write is logged with the time. All the writes
//! of a loop are also logged on entering it. Any write on a path from a dominating instruction to
//! the present is then in the log after that instruction's time; so are writes on other paths,
//! which is merely cautious.

use crate::prelude::*;
use spirula_analysis::{Address, Legality, Root, Touch};

/// How many writes one query looks at before it gives up.
/// Every load asks, so a long run of stores would be quadratic.
const MAX_WRITES_CHECKED: usize = 64;

/// How often each instruction may be scanned, on average, for the loops around it.
/// Each loop scans its inner ones again, so deep nesting would be quadratic.
const MAX_SCANS: usize = 16;

pub(super) type Time = u32;

type Log = Vec<(Time, Inst)>;

pub(super) struct Timeline {
    now: Time,
    /// Nothing is known from before this time.
    horizon: Time,
    /// Stores to each group of variables that overlap no others.
    by_variable: FxHashMap<Root, Log>,
    /// The other writes.
    wild: Log,
    all: Log,
    /// For the place of a loop's first block in the order, the place of its last; else 0.
    loop_ends: Vec<usize>,
    scans_left: usize,
}

impl Timeline {
    /// `order` has every edge but back edges pointing forward.
    pub fn new(f: &Function, order: &[Block]) -> Timeline {
        let mut places: SideMap<Block, usize> = SideMap::sized(f.block_limit());
        let mut loop_ends = vec![0; order.len()];
        for (place, &block) in order.iter().enumerate() {
            places[block] = place + 1;
            for start in f.succs(block).iter().filter_map(|&succ| places[succ].checked_sub(1)) {
                loop_ends[start] = place;
            }
        }
        Timeline {
            now: 1,
            horizon: 0,
            by_variable: FxHashMap::default(),
            wild: Log::new(),
            all: Log::new(),
            loop_ends,
            scans_left: f.size() * MAX_SCANS,
        }
    }

    pub fn now(&self) -> Time {
        self.now
    }

    /// Call before the instructions of the block at `start` in the order.
    pub fn enter(
        &mut self,
        f: &Function,
        g: &Globals,
        legality: &Legality,
        order: &[Block],
        start: usize,
    ) {
        let (mut place, mut end) = (start, self.loop_ends[start]);
        while place <= end && end != 0 {
            if self.scans_left == 0 {
                self.now += 1;
                self.horizon = self.now;
                return;
            }
            end = end.max(self.loop_ends[place]);
            for inst in f.insts(order[place]) {
                self.scans_left = self.scans_left.saturating_sub(1);
                self.log(f, g, legality, inst, legality.touch(f, g, inst));
            }
            place += 1;
        }
    }

    /// Notes that `inst` runs now.
    #[inline]
    pub fn log(
        &mut self,
        f: &Function,
        g: &Globals,
        legality: &Legality,
        inst: Inst,
        touch: Touch,
    ) {
        let log = match touch {
            Touch::Store(pointer) => match legality.alias_group(Root::of(f, g, pointer)) {
                Some(group) => self.by_variable.entry(group).or_default(),
                None => &mut self.wild,
            },
            Touch::ImageWrite if legality.texels_may_be_buffers() => &mut self.wild,
            Touch::Shared | Touch::Everything => &mut self.wild,
            _ => return,
        };
        self.now += 1;
        log.push((self.now, inst));
        self.all.push((self.now, inst));
    }

    /// Whether `address` still holds what it held at `time`, which is that of a dominating point.
    pub fn is_unchanged(
        &self,
        f: &Function,
        g: &Globals,
        legality: &Legality,
        address: &Address,
        time: Time,
    ) -> bool {
        let is_clear = |log: &Log| {
            let recent = &log[log.partition_point(|write| write.0 <= time)..];
            recent.len() <= MAX_WRITES_CHECKED
                && !recent.iter().any(|write| legality.may_write(f, g, write.1, address))
        };
        let is_clear = || match legality.alias_group(address.root) {
            Some(group) => {
                self.by_variable.get(&group).is_none_or(is_clear) && is_clear(&self.wild)
            }
            None => is_clear(&self.all),
        };
        legality.is_read_only(f, g, address) || (time >= self.horizon && is_clear())
    }
}
