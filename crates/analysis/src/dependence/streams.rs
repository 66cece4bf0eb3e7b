//! The one assumption about two bindings that are one buffer: that streams run in step.
//!
//! In `dst[to + i] = src[from + i]`, the two may meet in any two iterations for all that the code
//! says, and no loop that copies could be fused or split. A dispatch in place has `to == from`.

use super::{Access, Dependences};
use crate::{Affine, Term};
use smallvec::SmallVec;

/// An index that moves with the loop of its access, and with nothing but counters.
struct Stream {
    position: usize,
    start: Affine,
    /// For each counter: how deep its loop is, whether its step is a symbol, and its factor.
    steps: SmallVec<[(u32, bool, i64); 2]>,
}

impl Dependences<'_> {
    /// For accesses that may be in place, with their `matching` indices: whether both are streams that
    /// the code relates in no known way. Those are taken to meet within an iteration, or never.
    pub(super) fn run_in_step(&self, a: &Access, b: &Access, matching: &[(usize, usize)]) -> bool {
        let Some((a, b)) = self.stream(a).zip(self.stream(b)) else { return false };
        if !matching.contains(&(a.position, b.position)) {
            // The layouts differ, unless one of the two is matched with something else.
            return matching.iter().all(|pair| pair.0 != a.position && pair.1 != b.position);
        }
        let has_unknown_step = a.steps.iter().any(|step| step.1);
        a.steps == b.steps
            && self.ev.difference(&a.start, &b.start).is_none_or(|gap| gap == 0 && has_unknown_step)
    }

    fn stream(&self, access: &Access) -> Option<Stream> {
        let (ev, id) = (&self.ev, access.within?);
        access.indices().iter().enumerate().find_map(|(position, &index)| {
            let mut start = ev.affine(self.unmask(index).map_or(index, |masked| masked.0))?;
            let mut steps = SmallVec::new();
            start.terms.retain(|&mut (term, factor)| {
                let owner = term.iteration().filter(|&owner| ev.nest.encloses(id, owner));
                let is_strided = matches!(term, Term::Strided(..));
                steps.extend(owner.map(|owner| (ev.nest.depth(owner), is_strided, factor)));
                owner.is_none()
            });
            steps.sort_unstable();
            let moves = steps.first().is_some_and(|step: &(u32, _, _)| step.0 == ev.nest.depth(id));
            (moves && ev.is_invariant_form(id, &start)).then_some(Stream { position, start, steps })
        })
    }
}
