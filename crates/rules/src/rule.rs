//! A rule, as the compiler and the checks see it.

use crate::{Kind, Operation};

#[derive(Clone, Debug)]
pub struct Rule {
    pub name: String,
    /// Its line, with one alternative chosen.
    pub text: String,
    /// The expressions of the line. Operands come before their users, and the pattern's come first.
    /// A variable is one node, however often it is named.
    pub nodes: Vec<Node>,
    /// The node of the whole pattern.
    pub pattern: usize,
    pub result: usize,
    pub conditions: Vec<Condition>,
    pub marks: Vec<Mark>,
    /// The kind of each [`Node::class`].
    pub kinds: Vec<Kind>,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub form: Form,
    /// Nodes of one class have lanes of one type.
    pub class: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    /// Any value, or any constant if the name is in capitals.
    Variable {
        name: String,
        is_constant: bool,
    },
    /// This number in every lane. In a pattern, a float 0 has either sign.
    Number(f64),
    Truth(bool),
    /// The number of bits of its own type.
    Width,
    Undefined,
    /// `is_sole` if nothing but its parent may use the instruction, so that the rule frees it.
    Apply {
        operation: &'static Operation,
        operands: Vec<usize>,
        is_sole: bool,
    },
}

#[derive(Clone, Debug)]
pub enum Condition {
    /// A boolean expression. If it has variables that are not constants, the optimizer must know it
    /// to be true from their ranges or bits.
    Holds(usize),
    Fact(Fact, Vec<usize>),
    /// A method of the optimizer that says whether the rewrite is wanted. The checks ignore it, so the
    /// rule must be right without it.
    Policy(String, Vec<usize>),
}

/// The conditions that no operation expresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fact {
    /// The unsigned integer, or the magnitude of the normal float, is a power of two.
    PowerOfTwo,
    /// The product of two unsigned integers does not wrap.
    ProductFits,
    /// The first value has wider lanes than the second.
    Wider,
    /// The float has no fraction.
    Whole,
    /// The first value is defined wherever the second is.
    Defined,
}

impl Fact {
    /// Each with its name and its number of arguments.
    pub(crate) const ALL: [(Fact, &str, usize); 5] = [
        (Fact::PowerOfTwo, "power_of_two", 1),
        (Fact::ProductFits, "product_fits", 2),
        (Fact::Wider, "wider", 2),
        (Fact::Whole, "whole", 1),
        (Fact::Defined, "defined", 2),
    ];
}

/// A way in which the result may differ from the pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    /// It is equal as a real number, but rounds at other points.
    Rounding,
    /// It may be anything if a value is a NaN.
    Nan,
    /// It may be anything if a value is infinite, or overflows.
    Infinity,
    /// A zero may have the other sign.
    Zero,
}

impl Mark {
    pub const ALL: [Mark; 4] = [Mark::Rounding, Mark::Nan, Mark::Infinity, Mark::Zero];

    pub fn name(self) -> &'static str {
        match self {
            Mark::Rounding => "rounding",
            Mark::Nan => "nan",
            Mark::Infinity => "infinity",
            Mark::Zero => "zero",
        }
    }
}

/// What the float instructions that a rule matches must allow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Permission {
    /// Nothing: there are none, or the rule only evaluates one on constants, as folding would.
    None,
    /// Each may be rewritten. Even a rule without marks needs this: under float controls `x * 1` may
    /// flush a denormal, and `NoContraction` asks for the operations as they are written.
    Relaxed,
    /// Each may be rewritten, and no constant shows that infinities or NaNs matter there.
    RelaxedAndFinite,
}

impl Rule {
    pub fn kind(&self, node: usize) -> Kind {
        self.kinds[self.nodes[node].class]
    }

    pub fn operation(&self, node: usize) -> Option<&'static Operation> {
        match self.nodes[node].form {
            Form::Apply { operation, .. } => Some(operation),
            _ => None,
        }
    }

    pub fn operands(&self, node: usize) -> &[usize] {
        match &self.nodes[node].form {
            Form::Apply { operands, .. } => operands,
            _ => &[],
        }
    }

    /// Whether the node is part of the pattern, and so stands for a value that exists.
    pub fn is_matched(&self, node: usize) -> bool {
        node <= self.pattern
    }

    /// Whether the optimizer computes the node when the rule applies, rather than emit it.
    pub fn is_constant(&self, node: usize) -> bool {
        match &self.nodes[node].form {
            Form::Variable { is_constant, .. } => *is_constant,
            Form::Number(_) | Form::Truth(_) | Form::Width => true,
            Form::Undefined => false,
            Form::Apply { operands, .. } => {
                !self.is_matched(node) && operands.iter().all(|&it| self.is_constant(it))
            }
        }
    }

    pub fn has_floats(&self) -> bool {
        self.kinds.contains(&Kind::Float)
    }

    /// The instructions of the pattern that compute with floats.
    pub fn float_instructions(&self) -> Vec<usize> {
        let is_on_floats =
            |&node: &usize| self.operation(node).is_some_and(Operation::is_on_floats);
        (0..=self.pattern).filter(is_on_floats).collect()
    }

    pub fn permission(&self) -> Permission {
        let instructions = self.float_instructions();
        let is_known = |node: usize| {
            self.kind(node) == Kind::Bool
                || self.operation(node).is_some()
                || self.is_constant(node)
        };
        let only_folds = instructions == [self.pattern] && (0..self.pattern).all(is_known);
        if self.marks.contains(&Mark::Nan) || self.marks.contains(&Mark::Infinity) {
            Permission::RelaxedAndFinite
        } else if self.marks.is_empty() && (instructions.is_empty() || only_folds) {
            Permission::None
        } else {
            Permission::Relaxed
        }
    }
}
