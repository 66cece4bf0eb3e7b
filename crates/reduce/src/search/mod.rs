//! The search: hands out candidates, and takes verdicts back.
//!
//! It is one sequence of candidates, each of which follows from the verdicts before it. To keep
//! several tests busy it also hands out those that would follow from the likeliest verdicts.
//! Theirs only go into the cache, so the result is the same however many are tested at once.

mod bisection;
mod cursor;
mod gate;

use crate::draft::Draft;
use crate::{Error, Options};
use cursor::{Candidate, Cursor, Fingerprint};
use gate::Definedness;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// Why a search has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// No edit gives a smaller module that is interesting.
    Minimal,
    StepLimit,
}

/// What is known of a candidate.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    /// It may not reach the test.
    Barred,
    Untested,
    /// The test's verdict, which the sequence has not come to yet.
    Tested(bool),
    /// The test's verdict, which has been counted as a step.
    Counted(bool),
}

/// Knows each candidate by its content.
struct Cache {
    options: Arc<Options>,
    definedness: Option<Definedness>,
    statuses: FxHashMap<Fingerprint, Status>,
}

impl Cache {
    /// The cursor's next candidate that may reach the test.
    fn next(&mut self, cursor: &mut Cursor) -> Result<Option<Arc<Candidate>>, Error> {
        while let Some(candidate) = cursor.propose() {
            if !self.statuses.contains_key(&candidate.fingerprint) {
                let status = self.check(&candidate, cursor)?;
                self.statuses.insert(candidate.fingerprint, status);
            }
            match self.status(&candidate) {
                Status::Barred => cursor.settle(candidate, false),
                _ => return Ok(Some(candidate)),
            }
        }
        Ok(None)
    }

    fn status(&self, candidate: &Candidate) -> Status {
        self.statuses[&candidate.fingerprint]
    }

    fn check(&self, candidate: &Candidate, cursor: &Cursor) -> Result<Status, Error> {
        let Candidate { words, draft, .. } = candidate;
        let is_valid = gate::is_valid(words, &self.options);
        if !is_valid && self.options.fail_on_validation_error && !cursor.reduction().guesses {
            let reduction = cursor.reduction().name;
            return Err(Error::InvalidCandidate { reduction, words: words.clone() });
        }
        let allows = |check: &Definedness| check.allows(words, draft, &cursor.best.draft);
        let may_run = is_valid && self.definedness.as_ref().is_none_or(allows);
        Ok(if may_run { Status::Untested } else { Status::Barred })
    }
}

pub struct Search {
    cursor: Cursor,
    cache: Cache,
    /// The cursor's candidate, which waits for its verdict.
    waiting: Option<Arc<Candidate>>,
    /// What was last handed out.
    batch: Vec<Arc<Candidate>>,
    steps: u64,
    stop: Option<Stop>,
}

impl Search {
    /// The input is taken to be interesting.
    pub fn new(words: &[u32], options: Options) -> Result<Search, Error> {
        let draft = Draft::read(words).map_err(Error::Malformed)?;
        if !gate::is_valid(words, &options) {
            return Err(Error::Invalid(words.to_vec()));
        }
        let options = Arc::new(options);
        let cursor = Cursor::new(draft, options.clone());
        if let Some(id) = options.target_function {
            let target = cursor.survey().function(id).filter(|flow| flow.has_body());
            target.ok_or(Error::NoSuchFunction(id))?;
        }
        let definedness = options.keep_defined.then(|| Definedness::of_input(words)).transpose()?;
        let cache = Cache { options, definedness, statuses: FxHashMap::default() };
        Ok(Search { cursor, cache, waiting: None, batch: Vec::new(), steps: 0, stop: None })
    }

    /// From one to `count` modules to test; none once the search has ended.
    pub fn candidates(&mut self, count: usize) -> Result<Vec<&[u32]>, Error> {
        self.advance()?;
        self.batch = Vec::from_iter(self.waiting.clone());
        let count = count.min(self.steps_left().try_into().unwrap_or(usize::MAX));
        if count > 1 {
            self.look_ahead(count);
        }
        Ok(self.batch.iter().map(|candidate| &candidate.words[..]).collect())
    }

    /// Takes the verdicts on the last candidates, in their order. Those left out are handed out again.
    pub fn report(&mut self, verdicts: &[bool]) {
        for (candidate, &verdict) in self.batch.drain(..).zip(verdicts) {
            self.cache.statuses.insert(candidate.fingerprint, Status::Tested(verdict));
        }
        self.settle_waiting();
    }

    fn steps_left(&self) -> u64 {
        self.cache.options.step_limit.map_or(u64::MAX, |limit| limit - self.steps)
    }

    /// Moves past the waiting candidate, if its verdict is known.
    fn settle_waiting(&mut self) {
        let Some(candidate) = self.waiting.clone() else { return };
        let status = self.cache.status(&candidate);
        if let Status::Tested(verdict) | Status::Counted(verdict) = status {
            self.steps += u64::from(status == Status::Tested(verdict));
            self.cache.statuses.insert(candidate.fingerprint, Status::Counted(verdict));
            self.cursor.settle(candidate, verdict);
            self.waiting = None;
        }
    }

    /// Goes on to the first candidate without a verdict, or to the end.
    fn advance(&mut self) -> Result<(), Error> {
        while self.waiting.is_none() && self.stop.is_none() {
            match self.cache.next(&mut self.cursor)? {
                None => self.stop = Some(Stop::Minimal),
                Some(_) if self.steps_left() == 0 => self.stop = Some(Stop::StepLimit),
                candidate => self.waiting = candidate,
            }
            self.settle_waiting();
        }
        Ok(())
    }

    /// Fills the batch. An error here is left for the sequence to meet, if it comes that way.
    fn look_ahead(&mut self, count: usize) {
        let (mut cursor, mut last) = (self.cursor.clone(), self.waiting.clone());
        while let Some(candidate) = last.filter(|_| self.batch.len() < count) {
            let verdict = match self.cache.status(&candidate) {
                Status::Tested(verdict) | Status::Counted(verdict) => verdict,
                _ => cursor.expects_interest(),
            };
            cursor.settle(candidate, verdict);
            last = self.cache.next(&mut cursor).ok().flatten();
            let is_wanted = |next: &Arc<Candidate>| {
                self.cache.status(next) == Status::Untested
                    && self.batch.iter().all(|other| other.fingerprint != next.fingerprint)
            };
            self.batch.extend(last.clone().filter(is_wanted));
        }
    }

    /// The smallest interesting module so far.
    pub fn best(&self) -> &[u32] {
        &self.cursor.best.words
    }

    /// The number of instructions in [`Search::best`].
    pub fn instructions(&self) -> usize {
        self.cursor.best.size.instructions
    }

    /// The number of verdicts that the result rests on.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// The name of the reduction in progress.
    pub fn reduction(&self) -> &'static str {
        self.cursor.reduction().name
    }

    pub fn stop(&self) -> Option<Stop> {
        self.stop
    }

    /// Why the interpreter cannot check that candidates stay defined, if it was asked to and cannot.
    pub fn unchecked(&self) -> Option<&str> {
        self.cache.definedness.as_ref()?.unchecked.as_deref()
    }
}
