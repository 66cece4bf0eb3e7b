//! Disjoint sets of numbers.

/// The parent of each number. A group's root is its own.
#[derive(Clone)]
pub struct Groups(Vec<u32>);

impl Groups {
    /// Each number below `count` is alone.
    pub fn new(count: usize) -> Groups {
        Groups((0..).take(count).collect())
    }

    /// The smallest number of the group.
    pub fn first(&mut self, mut number: u32) -> u32 {
        while self.0[number as usize] != number {
            let grandparent = self.0[self.0[number as usize] as usize];
            self.0[number as usize] = grandparent;
            number = grandparent;
        }
        number
    }

    /// Returns whether they were apart.
    pub fn join(&mut self, a: u32, b: u32) -> bool {
        let (a, b) = (self.first(a), self.first(b));
        self.0[a.max(b) as usize] = a.min(b);
        a != b
    }
}
