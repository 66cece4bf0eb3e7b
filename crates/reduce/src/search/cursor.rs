//! Where the search stands: the best module, and which edits come next.
//!
//! A round takes each reduction in turn. A quick round cleans up after its edits, and leaves out those
//! that were refused before. When it finds nothing, a careful round tries every edit again without
//! cleaning up, in case the test needs what was cleaned. The search ends when that finds nothing.

use super::bisection::Bisection;
use super::gate;
use crate::Options;
use crate::draft::{Draft, Tag};
use crate::reductions::{Edit, REDUCTIONS, Reduction};
use crate::repair::Cleanup;
use crate::size::Size;
use crate::survey::Survey;
use rustc_hash::FxHashSet;
use spirula_spirv::Id;
use std::hash::{DefaultHasher, Hasher};
use std::sync::Arc;

/// Stands for a module's content.
pub type Fingerprint = (u64, Size);

pub struct Candidate {
    pub draft: Arc<Draft>,
    pub words: Vec<u32>,
    pub size: Size,
    pub fingerprint: Fingerprint,
}

impl Candidate {
    pub fn new(draft: Draft) -> Candidate {
        let words = draft.words();
        let size = Size::of(&draft, words.len());
        let mut hasher = DefaultHasher::new();
        std::hash::Hash::hash(&words, &mut hasher);
        Candidate { draft: Arc::new(draft), words, size, fingerprint: (hasher.finish(), size) }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Round {
    Quick,
    Careful,
}

/// An edit as it is known from one draft to the next: its reduction, and its instruction's tag.
type Remembered = (usize, Tag, usize, Id);

/// Cheap to clone, so that a copy can run ahead on guessed verdicts.
#[derive(Clone)]
pub struct Cursor {
    pub best: Arc<Candidate>,
    round: Round,
    /// The best module's size when the round began.
    round_start: Size,
    /// An index into [`REDUCTIONS`].
    reduction: usize,
    /// Of the module that was best when the reduction began. All its edits are made on that.
    survey: Arc<Survey>,
    bisection: Bisection,
    refused: FxHashSet<Remembered>,
}

impl Cursor {
    pub fn new(input: Draft, options: Arc<Options>) -> Cursor {
        let best = Arc::new(Candidate::new(input));
        let mut cursor = Cursor {
            round: Round::Quick,
            round_start: best.size,
            reduction: 0,
            survey: Arc::new(Survey::new(best.draft.clone(), options)),
            bisection: Bisection::new(Vec::new(), 0),
            refused: FxHashSet::default(),
            best,
        };
        cursor.list_edits();
        cursor
    }

    pub fn reduction(&self) -> &'static Reduction {
        REDUCTIONS[self.reduction]
    }

    pub fn survey(&self) -> &Survey {
        &self.survey
    }

    /// The next smaller module; `None` at the end. [`Cursor::settle`] moves past it.
    pub fn propose(&mut self) -> Option<Arc<Candidate>> {
        loop {
            let Some(edits) = self.bisection.trial() else {
                self.next_reduction()?;
                continue;
            };
            let candidate = Candidate::new(self.edited(edits));
            if candidate.size < self.best.size {
                return Some(Arc::new(candidate));
            } else if candidate.fingerprint == self.best.fingerprint {
                self.bisection.accept();
            } else {
                self.refuse();
            }
        }
    }

    /// A guess at the verdict on the proposed candidate.
    pub fn expects_interest(&self) -> bool {
        self.round == Round::Quick && self.bisection.outlook().unwrap_or(self.reduction().tidies)
    }

    pub fn settle(&mut self, candidate: Arc<Candidate>, is_interesting: bool) {
        if !is_interesting {
            return self.refuse();
        }
        let left: FxHashSet<Tag> = candidate.draft.insts.iter().map(|inst| inst.tag).collect();
        self.bisection.accept();
        self.bisection.retain(|edit| left.contains(&self.survey[edit.at].tag));
        self.best = candidate;
    }

    fn refuse(&mut self) {
        if let Some(edit) = self.bisection.refuse() {
            self.refused.insert(self.remember(edit));
        }
    }

    fn remember(&self, edit: Edit) -> Remembered {
        (self.reduction, self.survey[edit.at].tag, edit.slot, edit.with)
    }

    fn edited(&self, edits: Vec<Edit>) -> Draft {
        let reduction = self.reduction();
        let cleanup = if self.round == Round::Quick { reduction.cleanup } else { Cleanup::Nothing };
        reduction.candidate(&self.survey, edits, cleanup)
    }

    /// `None` at the end of the search.
    fn next_reduction(&mut self) -> Option<()> {
        if self.reduction + 1 == REDUCTIONS.len() {
            self.round = match (self.round, self.best.size < self.round_start) {
                (_, true) => Round::Quick,
                (Round::Quick, false) => Round::Careful,
                (Round::Careful, false) => return None,
            };
            self.round_start = self.best.size;
        }
        self.reduction = (self.reduction + 1) % REDUCTIONS.len();
        if !Arc::ptr_eq(&self.survey.draft, &self.best.draft) {
            let options = self.survey.options.clone();
            self.survey = Arc::new(Survey::new(self.best.draft.clone(), options));
        }
        self.list_edits();
        Some(())
    }

    fn list_edits(&mut self) {
        let mut edits = self.reduction().edits(&self.survey);
        if self.round == Round::Careful {
            self.bisection = Bisection::new(edits, 1);
            return;
        }
        edits.retain(|&edit| !self.refused.contains(&self.remember(edit)));
        if self.reduction().guesses {
            edits = self.legal(edits);
        }
        self.bisection = Bisection::new(edits, usize::MAX);
    }

    /// Those of the edits that the validator allows together, so that one test can try them all.
    fn legal(&self, edits: Vec<Edit>) -> Vec<Edit> {
        let mut bisection = Bisection::new(edits, usize::MAX);
        while let Some(trial) = bisection.trial() {
            match gate::is_valid(&self.edited(trial).words(), &self.survey.options) {
                true => bisection.accept(),
                false => _ = bisection.refuse(),
            }
        }
        bisection.into_accepted()
    }
}
