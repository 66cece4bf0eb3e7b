//! The operations in SMT-LIB's theory of bit vectors.

use super::Question;
use crate::edges::edge_values;
use crate::evaluate::{Code, Outcome};
use spirula_rules::{Kind, OPERATIONS, Signature};
use spirula_scalar::{Scalar, Type};

pub fn any(terms: impl Iterator<Item = String>) -> String {
    format!("(or false {})", terms.collect::<Vec<_>>().join(" "))
}

pub fn all(terms: impl Iterator<Item = String>) -> String {
    format!("(and true {})", terms.collect::<Vec<_>>().join(" "))
}

pub fn sort(ty: Type) -> String {
    if ty == Type::Bool { "Bool".into() } else { format!("(_ BitVec {})", ty.width()) }
}

pub fn literal(value: Scalar) -> String {
    match value.ty {
        Type::Bool => (value.bits != 0).to_string(),
        ty => format!("(_ bv{} {})", value.bits, ty.width()),
    }
}

/// An operation on defined operands.
pub struct Meaning {
    pub value: String,
    pub is_defined: String,
    pub faults: String,
}

/// The operations that SMT-LIB has.
const FUNCTIONS: &[(&str, &str)] = &[
    ("Select", "ite"),
    ("LogicalNot", "not"),
    ("LogicalAnd", "and"),
    ("LogicalOr", "or"),
    ("LogicalEqual", "="),
    ("LogicalNotEqual", "distinct"),
    ("SNegate", "bvneg"),
    ("IAdd", "bvadd"),
    ("ISub", "bvsub"),
    ("IMul", "bvmul"),
    ("UDiv", "bvudiv"),
    ("SDiv", "bvsdiv"),
    ("UMod", "bvurem"),
    ("SRem", "bvsrem"),
    ("SMod", "bvsmod"),
    ("Not", "bvnot"),
    ("BitwiseAnd", "bvand"),
    ("BitwiseOr", "bvor"),
    ("BitwiseXor", "bvxor"),
    ("ShiftLeftLogical", "bvshl"),
    ("ShiftRightLogical", "bvlshr"),
    ("ShiftRightArithmetic", "bvashr"),
    ("IEqual", "="),
    ("INotEqual", "distinct"),
    ("ULessThan", "bvult"),
    ("SLessThan", "bvslt"),
    ("ULessThanEqual", "bvule"),
    ("SLessThanEqual", "bvsle"),
    ("UGreaterThan", "bvugt"),
    ("SGreaterThan", "bvsgt"),
    ("UGreaterThanEqual", "bvuge"),
    ("SGreaterThanEqual", "bvsge"),
];

/// `from` is the type of the first operand, and `to` that of the result.
pub fn meaning(name: &str, operands: &[String], from: Type, to: Type) -> Meaning {
    let number = |bits: u64| literal(Scalar::new(from, bits));
    let [a, b, c] = [0, 1, 2].map(|at| operands.get(at).map_or("", String::as_str));
    let (bits, zero, ones) = (from.width(), number(0), number(!0));
    let width = number(bits.into());
    // The names of the operations that read a sign start with an S.
    let at_most = if name.starts_with('S') { "bvsle" } else { "bvule" };
    let min = |x: &str, y: &str| format!("(ite ({at_most} {x} {y}) {x} {y})");
    let max = |x: &str, y: &str| format!("(ite ({at_most} {x} {y}) {y} {x})");
    let bit = |at: u32| format!("((_ extract {at} {at}) {a})");
    let field = |shift: &str| {
        let at_top = format!("(bvshl {a} (bvsub {width} (bvadd {b} {c})))");
        format!("(ite (= {c} {zero}) {zero} ({shift} {at_top} (bvsub {width} {c})))")
    };
    let value = match name {
        "UMin" | "SMin" => min(a, b),
        "UMax" | "SMax" => max(a, b),
        "UClamp" | "SClamp" => min(&max(a, b), c),
        "SAbs" => max(a, &format!("(bvneg {a})")),
        "SSign" => min(&max(a, &ones), &number(1)),
        "FindUMsb" => (0..bits).fold(ones.clone(), |lower, at| {
            format!("(ite (= {} #b1) {} {lower})", bit(at), number(at.into()))
        }),
        "BitReverse" => (1..bits).fold(bit(0), |high, at| format!("(concat {high} {})", bit(at))),
        "BitFieldUExtract" => field("bvlshr"),
        "BitFieldSExtract" => field("bvashr"),
        "UConvert" | "SConvert" if to.width() < bits => {
            format!("((_ extract {} 0) {a})", to.width() - 1)
        }
        "UConvert" => format!("((_ zero_extend {}) {a})", to.width() - bits),
        "SConvert" => format!("((_ sign_extend {}) {a})", to.width() - bits),
        // A name that SMT-LIB lacks makes the solver report an error.
        _ => {
            let function = FUNCTIONS.iter().find(|it| it.0 == name).map_or(name, |it| it.1);
            format!("({function} {})", operands.join(" "))
        }
    };
    let is_defined = match name {
        "ShiftLeftLogical" | "ShiftRightLogical" | "ShiftRightArithmetic" => {
            format!("(bvult {b} {width})")
        }
        "BitFieldUExtract" | "BitFieldSExtract" => {
            format!("(and (bvule {b} {width}) (bvule {c} (bvsub {width} {b})))")
        }
        "UClamp" | "SClamp" => format!("({at_most} {b} {c})"),
        _ => "true".into(),
    };
    let faults = match name {
        "UDiv" | "UMod" => format!("(= {b} {zero})"),
        "SDiv" | "SRem" | "SMod" => {
            format!("(or (= {b} {zero}) (and (= {a} {}) (= {b} {ones})))", number(from.sign_bit()))
        }
        _ => "false".into(),
    };
    Meaning { value, is_defined, faults }
}

/// Questions that tie this file's meaning of each operation to `spirula_scalar`'s, on edge values.
pub fn agreement() -> Vec<Question> {
    let mut questions = Vec::new();
    for operation in OPERATIONS {
        let (from, to) = match operation.signature {
            Signature::Same(Kind::Bool, _) => (Type::Bool, Type::Bool),
            Signature::Same(Kind::Int, _) => (Type::I8, Type::I8),
            Signature::Test(Kind::Int) => (Type::I8, Type::Bool),
            Signature::Convert(Kind::Int, Kind::Int) => (Type::I8, Type::I32),
            _ => continue,
        };
        let (values, arity) = (edge_values(from), operation.arity());
        // Every seventh of the triples is plenty, and 7 shares no factor with the number of values.
        let picks = (0..values.len().pow(arity as u32)).step_by(if arity == 3 { 7 } else { 1 });
        let differs = |pick: usize| {
            let operand = |at: usize| values[pick / values.len().pow(at as u32) % values.len()];
            let texts: Vec<String> = (0..arity).map(|at| literal(operand(at))).collect();
            let outcomes: Vec<Outcome> = (0..arity).map(|at| Outcome::Value(operand(at))).collect();
            let Meaning { value, is_defined, faults } = meaning(operation.name, &texts, from, to);
            match Code::of(operation).apply(to, &outcomes) {
                Outcome::Value(it) => {
                    format!("(or {faults} (not {is_defined}) (distinct {value} {}))", literal(it))
                }
                Outcome::Undefined => format!("(or {faults} {is_defined})"),
                Outcome::Fault => format!("(not {faults})"),
            }
        };
        let script =
            format!("(set-logic QF_BV)\n(assert {})\n(check-sat)\n", any(picks.map(differs)));
        questions.push(Question { title: format!("the meaning of {}", operation.name), script });
    }
    questions
}
