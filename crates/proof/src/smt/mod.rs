//! States integer and boolean rules in SMT-LIB, as questions whose answer must be `unsat`.

mod bits;
mod meaning;
mod naturals;

pub use meaning::agreement;

use crate::evaluate::{INTEGERS, Typed};
use spirula_rules::Rule;
use spirula_scalar::Type;

/// A script for z3 that asks for a counterexample.
pub struct Question {
    pub title: String,
    pub script: String,
}

/// The questions that prove a rule in every type that it matches; none for a rule with floats.
pub fn questions(rule: &Rule) -> Vec<Question> {
    if rule.has_floats() {
        return Vec::new();
    }
    let mut questions = Vec::new();
    for typed in Typed::all(rule, &[&INTEGERS[..], &[Type::Bool]].concat()) {
        let title = format!("{}: {} at {:?}", rule.name, rule.text, typed.types);
        if let Some(script) = naturals::counterexample(&typed) {
            questions.push(Question { title, script });
            continue;
        }
        let common = bits::counterexample(&typed);
        for case in bits::cases(&typed) {
            let script = format!("(set-logic QF_BV)\n{common}(assert {case})\n(check-sat)\n");
            questions.push(Question { title: title.clone(), script });
        }
    }
    questions
}

fn uses(rule: &Rule, name: &str) -> bool {
    (0..rule.nodes.len()).any(|node| rule.operation(node).is_some_and(|it| it.name == name))
}
