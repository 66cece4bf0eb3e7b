//! Choices that look random, and are the same each time.

use crate::inputs::{mix, unit};

pub struct Dice(pub u64);

impl Dice {
    fn roll(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(1);
        mix(0x5eed, self.0)
    }

    /// From 0 up to 1.
    pub fn unit(&mut self) -> f64 {
        unit(self.roll())
    }

    /// 0 if `count` is.
    pub fn below(&mut self, count: usize) -> usize {
        (self.roll() % count.max(1) as u64) as usize
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    /// Like [`Dice::below`], but half of the time within the first eighth.
    pub fn early(&mut self, count: usize) -> usize {
        let x = self.unit();
        (x * x * x * count as f64) as usize
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len()))
    }

    pub fn pick_early<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.early(items.len()))
    }
}
