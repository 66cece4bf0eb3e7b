//! Gives numbers to the `%names` of assembly text.

use super::lexer::Lexer;
use super::number::parse_magnitude;
use crate::Id;
use rustc_hash::{FxHashMap, FxHashSet};

/// Numbers names in order of first use, around the numbers that are kept.
pub(super) struct Ids<'t> {
    named: FxHashMap<&'t str, Id>,
    /// The numbers that the text uses as names, if those are kept.
    kept: Option<FxHashSet<Id>>,
    next: Id,
    pub bound: Id,
}

fn numeric(name: &str) -> Option<Id> {
    Id::try_from(parse_magnitude(name).ok()?).ok()
}

impl<'t> Ids<'t> {
    pub fn new(text: &'t str, keep_numbers: bool) -> Self {
        let numbers = Lexer::new(text).filter_map(|token| numeric(token.text.strip_prefix('%')?));
        let kept = keep_numbers.then(|| numbers.collect());
        Ids { named: FxHashMap::default(), kept, next: 1, bound: 1 }
    }

    /// The number of `name`, which comes without its `%`.
    pub fn get(&mut self, name: &'t str) -> Id {
        let id = self.kept.as_ref().and_then(|_| numeric(name)).unwrap_or_else(|| {
            *self.named.entry(name).or_insert_with(|| {
                while self.kept.as_ref().is_some_and(|kept| kept.contains(&self.next)) {
                    self.next += 1;
                }
                self.next += 1;
                self.next - 1
            })
        });
        self.bound = self.bound.max(id.saturating_add(1));
        id
    }
}
