//! The loop controls that say how to unroll.

use crate::prelude::*;
use spirula_spirv::LoopControl;

#[derive(Clone, Copy, Debug, Default)]
pub struct Hints {
    pub unroll: bool,
    pub dont_unroll: bool,
    pub peel_count: Option<u32>,
    pub partial_count: Option<u32>,
}

impl Hints {
    pub const DONT_UNROLL: Hints =
        Hints { unroll: false, dont_unroll: true, peel_count: None, partial_count: None };

    pub fn of(f: &Function, g: &Globals, header: Block) -> Hints {
        let Some(merge) = f.merge(header).filter(|merge| merge.is_loop()) else {
            return Hints::default();
        };
        let has = |control: LoopControl| merge.control & control.0 != 0;
        // Each control from `DependencyLength` to `PartialCount` has one parameter, in bit order.
        let parameter = |control: LoopControl| {
            let earlier = merge.control & (control.0 - LoopControl::DependencyLength.0);
            let word = g.words(merge.parameters).get(earlier.count_ones() as usize);
            word.copied().filter(|_| has(control))
        };
        Hints {
            unroll: has(LoopControl::Unroll),
            dont_unroll: has(LoopControl::DontUnroll),
            peel_count: parameter(LoopControl::PeelCount),
            partial_count: parameter(LoopControl::PartialCount),
        }
    }

    /// Whether the author has said nothing about unrolling.
    pub fn leave_open(self) -> bool {
        !self.unroll && !self.dont_unroll && self.peel_count.or(self.partial_count).is_none()
    }

    /// `merge` with these hints alone. The other controls make promises about iterations, which
    /// need not hold for a loop that runs only some of them.
    pub fn on(self, g: &mut Globals, merge: Merge) -> Merge {
        let controls = [
            (self.unroll, LoopControl::Unroll),
            (self.dont_unroll, LoopControl::DontUnroll),
            (self.peel_count.is_some(), LoopControl::PeelCount),
            (self.partial_count.is_some(), LoopControl::PartialCount),
        ];
        let control = controls.iter().filter(|row| row.0).fold(0, |mask, row| mask | row.1.0);
        let words: Vec<u32> = self.peel_count.into_iter().chain(self.partial_count).collect();
        Merge { control, parameters: g.add_words(&words), ..merge }
    }
}
