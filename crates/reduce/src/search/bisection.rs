//! Finds, in few trials, which edits of a list can be made together.
//!
//! It tries the first edits that are left. After a refusal it halves them until it has the one at
//! fault. From there it goes on in steps of the distance that it has seen between such edits, so a
//! list with few costs a logarithm for each, and one with many about a trial for each.

use crate::reductions::Edit;
use std::collections::VecDeque;

#[derive(Clone, Debug)]
pub struct Bisection {
    accepted: Vec<Edit>,
    pending: VecDeque<Edit>,
    /// How many of the pending edits the next trial has.
    width: usize,
    /// How many of the pending edits were refused together; 0 if none.
    suspects: usize,
    refusals: usize,
}

impl Bisection {
    /// The first trial has `width` edits.
    pub fn new(edits: Vec<Edit>, width: usize) -> Bisection {
        Bisection { accepted: Vec::new(), pending: edits.into(), width, suspects: 0, refusals: 0 }
    }

    fn width(&self) -> usize {
        self.width.max(1).min(self.pending.len())
    }

    /// The accepted edits and those to try with them; `None` at the end.
    pub fn trial(&self) -> Option<Vec<Edit>> {
        let tried = self.pending.range(..self.width());
        (!self.pending.is_empty()).then(|| self.accepted.iter().chain(tried).copied().collect())
    }

    /// Whether the next trial is likely to be accepted; `None` for the first.
    pub fn outlook(&self) -> Option<bool> {
        let has_begun = self.accepted.len() + self.refusals + self.suspects > 0;
        has_begun.then_some(self.suspects == 0 && self.accepted.len() >= self.refusals)
    }

    pub fn accept(&mut self) {
        let width = self.width();
        self.accepted.extend(self.pending.drain(..width));
        self.suspects = self.suspects.saturating_sub(width);
        // To try all the suspects again is free, because the verdict is cached.
        self.width = match self.suspects {
            0 => (width * 2).max(self.accepted.len() / (self.refusals + 1)),
            suspects => suspects,
        };
    }

    /// Returns the edit at fault, once it is known.
    pub fn refuse(&mut self) -> Option<Edit> {
        let width = self.width();
        if width > 1 {
            (self.suspects, self.width) = (width, width / 2);
            return None;
        }
        // What is needed often stands together, so its neighbour is tried alone.
        (self.suspects, self.width) = (0, 1);
        self.refusals += 1;
        self.pending.pop_front()
    }

    /// Forgets the pending edits that no longer apply.
    pub fn retain(&mut self, applies: impl Fn(&Edit) -> bool) {
        if self.suspects > 0 {
            self.suspects = self.pending.range(..self.suspects).filter(|e| applies(e)).count();
            self.width = if self.suspects > 0 { self.suspects } else { self.width };
        }
        self.pending.retain(applies);
    }

    pub fn into_accepted(self) -> Vec<Edit> {
        self.accepted
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashSet;

    /// The edits that are refused, and the number of different trials.
    fn run(count: usize, needed: &[usize]) -> (Vec<usize>, usize) {
        let edits = (0..count).map(|at| Edit { at, slot: 0, with: 0 }).collect();
        let mut bisection = Bisection::new(edits, count);
        let (mut refused, mut trials) = (Vec::new(), HashSet::new());
        while let Some(trial) = bisection.trial() {
            trials.insert(Vec::from_iter(trial.iter().map(|edit| edit.at)));
            match trial.iter().any(|edit| needed.contains(&edit.at)) {
                true => refused.extend(bisection.refuse().map(|edit| edit.at)),
                false => bisection.accept(),
            }
        }
        assert_eq!(bisection.into_accepted().len(), count - needed.len());
        (refused, trials.len())
    }

    #[test]
    fn one_needed_edit_costs_a_logarithm() {
        for needed in 0..1024 {
            let (refused, trials) = run(1024, &[needed]);
            assert_eq!(refused, [needed]);
            assert!(trials <= 21, "{trials} trials for {needed}");
        }
    }

    #[test]
    fn a_list_of_needed_edits_costs_about_its_length() {
        let all = Vec::from_iter(0..64);
        assert_eq!(run(64, &all), (all, 64 + 6));
    }
}
