//! A rule over bit vectors.
//!
//! Node 3 has the value `v3`. `d3` says whether that is defined, and `f3` whether computing it is
//! undefined behaviour.

use super::meaning::{all, any, literal, meaning, sort};
use super::uses;
use crate::evaluate::{Outcome, Typed};
use spirula_rules::{Condition, Fact, Form};
use spirula_scalar::{Scalar, Type};

pub fn counterexample(typed: &Typed) -> String {
    let (rule, literals) = (typed.rule, typed.start());
    let mut script = String::new();
    for (node, data) in rule.nodes.iter().enumerate() {
        let sort = sort(typed.ty(node));
        let (value, is_defined, faults) = match (&data.form, literals[node]) {
            (Form::Apply { .. }, _) => operation(typed, node),
            (_, Outcome::Value(value)) => (literal(value), "true".into(), "false".into()),
            (form, _) => {
                script += &format!("(declare-const x{node} {sort}) (declare-const k{node} Bool)\n");
                let is_defined = match form {
                    Form::Undefined => "false".into(),
                    _ if rule.is_constant(node) => "true".into(),
                    _ => format!("k{node}"),
                };
                (format!("x{node}"), is_defined, "false".into())
            }
        };
        script += &format!(
            "(define-fun v{node} () {sort} {value}) (define-fun d{node} () Bool {is_defined}) \
             (define-fun f{node} () Bool {faults})\n"
        );
        if rule.is_constant(node) {
            script += &format!("(assert (and d{node} (not f{node})))\n");
        }
    }
    for condition in &rule.conditions {
        script += &format!("(assert {})\n", assumption(typed, condition));
    }
    let (old, new) = (rule.pattern, rule.result);
    script
        + &format!(
            "(assert (not f{old}))\n\
             (assert (or f{new} (and d{old} (or (not d{new}) (distinct v{old} v{new})))))\n"
        )
}

/// The value of a node, whether it is defined, and whether it or an operand has undefined behaviour.
fn operation(typed: &Typed, node: usize) -> (String, String, String) {
    let (operands, name) =
        (typed.rule.operands(node), typed.rule.operation(node).map(|it| it.name));
    let each = |prefix: char| operands.iter().map(move |it| format!("{prefix}{it}"));
    let values: Vec<String> = each('v').collect();
    let mut own = meaning(name.unwrap_or_default(), &values, typed.ty(operands[0]), typed.ty(node));
    // This is how SMT-LIB defines the shift. Among products, it lets the solver reorder the factors.
    if name == Some("ShiftLeftLogical") && uses(typed.rule, "IMul") {
        let one = literal(Scalar::new(typed.ty(node), 1));
        own.value = format!("(bvmul {} (bvshl {one} {}))", values[0], values[1]);
    }
    let is_defined = match *operands {
        [c, a, b] if name == Some("Select") => format!("(and d{c} (ite v{c} d{a} d{b}))"),
        _ => all(each('d').chain([own.is_defined])),
    };
    let faults = match *operands {
        _ if !typed.is_valid(node) => "true".into(),
        // An undefined divisor may be zero, and an undefined dividend gives an undefined result.
        [a, b] if own.faults != "false" => {
            let zero = literal(Scalar::new(typed.ty(b), 0));
            format!("(or (not d{b}) (= v{b} {zero}) (and d{a} {}))", own.faults)
        }
        _ => own.faults,
    };
    (own.value, is_defined, any(each('f').chain([faults])))
}

fn assumption(typed: &Typed, condition: &Condition) -> String {
    let (fact, nodes) = match condition {
        Condition::Holds(node) => return format!("(and d{node} v{node})"),
        Condition::Policy(..) => return "true".into(),
        Condition::Fact(fact, nodes) => (*fact, nodes),
    };
    let (a, b, ty) = (nodes[0], nodes[nodes.len() - 1], typed.ty(nodes[0]));
    let width = ty.width();
    match fact {
        Fact::PowerOfTwo => any(powers_of_two(a, ty)),
        Fact::ProductFits => {
            let wide = |node: usize| format!("((_ zero_extend {width}) v{node})");
            format!("(bvule (bvmul {} {}) (_ bv{} {}))", wide(a), wide(b), ty.mask(), 2 * width)
        }
        Fact::Wider => (width > typed.ty(b).width()).to_string(),
        Fact::Defined => format!("(or d{a} (not d{b}))"),
        Fact::Whole => unreachable!("only a float is whole"),
    }
}

fn powers_of_two(node: usize, ty: Type) -> impl Iterator<Item = String> {
    (0..ty.width()).map(move |bit| format!("(= v{node} {})", literal(Scalar::new(ty, 1 << bit))))
}

/// Assumptions of which one always holds where the rule applies. A divider, or one shifter after
/// another, takes the solver minutes at 64 bits, but no time once it is told a constant operand.
pub fn cases(typed: &Typed) -> Vec<String> {
    let rule = typed.rule;
    for condition in &rule.conditions {
        if let Condition::Fact(Fact::PowerOfTwo, nodes) = condition {
            return powers_of_two(nodes[0], typed.ty(nodes[0])).collect();
        }
    }
    let is_shift =
        |node: usize| rule.operation(node).is_some_and(|it| it.name.starts_with("Shift"));
    let (outer, inner) = (rule.pattern, rule.operands(rule.pattern)[0]);
    if !is_shift(outer) || !is_shift(inner) {
        return vec!["true".into()];
    }
    let (amount, ty) = (rule.operands(inner)[1], typed.ty(inner));
    let is = |test: &str, bits: u32| {
        format!("({test} v{amount} {})", literal(Scalar::new(ty, bits.into())))
    };
    (0..ty.width()).map(|bits| is("=", bits)).chain([is("bvuge", ty.width())]).collect()
}
