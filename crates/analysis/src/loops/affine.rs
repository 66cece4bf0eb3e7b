//! Affine forms over iteration numbers and symbols, in modular arithmetic.

use super::Loop;
use smallvec::SmallVec;
use spirula_ir::Value;

/// What a coefficient multiplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    /// An integer that is not analysed further. It may vary: ask [`super::Evolution::is_invariant`].
    Symbol(Value),
    /// The number of back edges that the loop has taken since it was last entered.
    Iteration(Loop),
    /// That number times a symbol that is invariant in the loop.
    Strided(Loop, Value),
}

impl Term {
    pub fn iteration(self) -> Option<Loop> {
        match self {
            Term::Iteration(id) | Term::Strided(id, _) => Some(id),
            Term::Symbol(_) => None,
        }
    }

    pub fn symbol(self) -> Option<Value> {
        match self {
            Term::Symbol(value) | Term::Strided(_, value) => Some(value),
            Term::Iteration(_) => None,
        }
    }
}

/// `constant + Σ coefficient × term`, modulo 2 to the `width`. Numbers are kept sign-extended from
/// that width, and no coefficient is zero. Terms are in no particular order: add and compare forms
/// through [`super::Evolution`], which also knows when two symbols are the same.
#[derive(Clone, Debug)]
pub struct Affine {
    pub width: u32,
    pub constant: i64,
    pub terms: SmallVec<[(Term, i64); 2]>,
}

/// The low `width` bits, sign-extended.
pub(super) fn wrap(number: i64, width: u32) -> i64 {
    number << (64 - width) >> (64 - width)
}

impl Affine {
    pub fn number(width: u32, constant: i64) -> Affine {
        Affine { width, constant: wrap(constant, width), terms: SmallVec::new() }
    }

    pub fn term(width: u32, term: Term) -> Affine {
        Affine { width, constant: 0, terms: smallvec::smallvec![(term, 1)] }
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// The coefficient of the loop's [`Term::Iteration`].
    pub fn coefficient(&self, id: Loop) -> i64 {
        self.terms.iter().find(|term| term.0 == Term::Iteration(id)).map_or(0, |term| term.1)
    }

    pub fn plus(mut self, number: i64) -> Affine {
        self.constant = wrap(self.constant.wrapping_add(number), self.width);
        self
    }

    pub fn times(mut self, factor: i64) -> Affine {
        let width = self.width;
        self.constant = wrap(self.constant.wrapping_mul(factor), width);
        self.terms.retain(|term| {
            term.1 = wrap(term.1.wrapping_mul(factor), width);
            term.1 != 0
        });
        self
    }
}
