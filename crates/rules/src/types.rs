//! Finds which expressions of a rule have lanes of one type, and of what kind.
//!
//! The number of lanes and the signedness play no part: the optimizer compares those when it builds
//! the result.

use crate::{Condition, Fact, Form, Kind, Rule, Signature};

/// Each node's class is named after one of its members, which also holds the kind.
struct Classes {
    of: Vec<usize>,
    kinds: Vec<Kind>,
}

impl Classes {
    fn kind(&self, node: usize) -> Kind {
        self.kinds[self.of[node]]
    }

    fn require(&mut self, node: usize, kind: Kind) -> Result<(), String> {
        match self.kind(node) {
            Kind::Any => self.kinds[self.of[node]] = kind,
            known if known == kind || kind == Kind::Any => {}
            known => return Err(format!("a value is both {known:?} and {kind:?}")),
        }
        Ok(())
    }

    fn join(&mut self, a: usize, b: usize) -> Result<(), String> {
        self.require(a, self.kind(b))?;
        let (kept, gone) = (self.of[a], self.of[b]);
        self.of.iter_mut().filter(|class| **class == gone).for_each(|class| *class = kept);
        Ok(())
    }

    fn add(&mut self, node: usize, form: &Form) -> Result<(), String> {
        let (signature, operands) = match form {
            Form::Apply { operation, operands, .. } => (operation.signature, operands),
            Form::Truth(_) => return self.require(node, Kind::Bool),
            Form::Width => return self.require(node, Kind::Int),
            _ => return Ok(()),
        };
        match signature {
            Signature::Same(kind, _) => {
                operands.iter().try_for_each(|&operand| self.join(node, operand))?;
                self.require(node, kind)
            }
            Signature::Test(kind) => {
                self.join(operands[0], operands[1])?;
                self.require(operands[0], kind)?;
                self.require(node, Kind::Bool)
            }
            Signature::Convert(from, to) => {
                self.require(operands[0], from)?;
                self.require(node, to)
            }
            Signature::Select => {
                self.require(operands[0], Kind::Bool)?;
                self.join(node, operands[1])?;
                self.join(node, operands[2])
            }
        }
    }
}

/// Fills in the classes and their kinds.
pub(crate) fn infer(rule: &mut Rule) -> Result<(), String> {
    let count = rule.nodes.len();
    let mut classes = Classes { of: (0..count).collect(), kinds: vec![Kind::Any; count] };
    (0..=rule.pattern).try_for_each(|node| classes.add(node, &rule.nodes[node].form))?;
    let matched: Vec<Kind> = (0..=rule.pattern).map(|node| classes.kind(node)).collect();
    let apart = classes.of.clone();
    (rule.pattern + 1..count).try_for_each(|node| classes.add(node, &rule.nodes[node].form))?;
    classes.join(rule.pattern, rule.result)?;
    for condition in &rule.conditions {
        match condition {
            Condition::Holds(node) => classes.require(*node, Kind::Bool)?,
            Condition::Fact(Fact::Whole, nodes) => classes.require(nodes[0], Kind::Float)?,
            Condition::Fact(Fact::ProductFits, nodes) => {
                classes.join(nodes[0], nodes[1])?;
                classes.require(nodes[0], Kind::Int)?;
            }
            _ => {}
        }
    }
    // The matcher tests opcodes and not types, so the opcodes must settle what the rule relies on.
    if matched.iter().enumerate().any(|(node, &kind)| classes.kind(node) != kind) {
        return Err("the pattern also matches types that the rest of the rule does not suit".into());
    }
    // Where the result needs a variable to have another's type, the optimizer tests that. It cannot
    // for a constant, which it converts as it does the amount of a shift.
    for constant in (0..=rule.pattern).filter(|&node| rule.is_constant(node)) {
        let is_joined = |node: usize| {
            classes.of[node] == classes.of[constant] && apart[node] != apart[constant]
        };
        if classes.kind(constant) != Kind::Bool && (0..=rule.pattern).any(is_joined) {
            return Err("the pattern leaves a constant's type open, and the rest does not".into());
        }
    }
    let mut seen = Vec::new();
    for (at, node) in rule.nodes.iter_mut().enumerate() {
        let (class, kind) = (classes.of[at], classes.kind(at));
        if !seen.contains(&class) {
            seen.push(class);
            rule.kinds.push(kind);
        }
        node.class = seen.iter().take_while(|&&it| it != class).count();
        if let Form::Number(number) = node.form
            && !(kind == Kind::Float || (kind == Kind::Int && number.fract() == 0.0))
        {
            return Err(format!("{number} stands where the type is {kind:?}"));
        }
    }
    if !rule.marks.is_empty() && rule.float_instructions().is_empty() {
        return Err("only a rule that matches float arithmetic may change anything".into());
    }
    Ok(())
}
