//! A rule about unsigned division, over natural numbers. A solver reasons about those in a moment,
//! where it would never get through the gates of two 64-bit dividers.

use super::meaning::any;
use super::uses;
use crate::evaluate::{Outcome, Typed};
use spirula_rules::{Condition, Fact, Form};
use spirula_scalar::Type;

/// `None` unless the rule divides, only by constants, and has no operation on bits or signs. Such a
/// rule can be undefined only through a variable, which then makes the pattern undefined.
pub fn counterexample(typed: &Typed) -> Option<String> {
    let (rule, literals) = (typed.rule, typed.start());
    if !uses(rule, "UDiv") && !uses(rule, "UMod") {
        return None;
    }
    let fits = |a: usize, b: usize| {
        let says_so =
            |it: &Condition| matches!(it, Condition::Fact(Fact::ProductFits, of) if *of == [a, b]);
        rule.conditions.iter().any(says_so)
    };
    let mut script = String::new();
    let mut wrong = vec![format!("(distinct v{} v{})", rule.pattern, rule.result)];
    for (node, data) in rule.nodes.iter().enumerate() {
        let ty = typed.ty(node);
        let count = u128::from(ty.mask()) + 1;
        let value = match (&data.form, literals[node], rule.operands(node)) {
            (Form::Variable { .. }, ..) if ty.is_int() => {
                script +=
                    &format!("(declare-const x{node} Int) (assert (< (- 1) x{node} {count}))\n");
                format!("x{node}")
            }
            (_, Outcome::Value(number), _) if ty.is_int() => number.bits.to_string(),
            (Form::Apply { operation, .. }, _, &[a, b]) => match operation.name {
                "IMul" if fits(a, b) => format!("(* v{a} v{b})"),
                "IMul" => format!("(mod (* v{a} v{b}) {count})"),
                "IEqual" => format!("(= v{a} v{b})"),
                "INotEqual" => format!("(distinct v{a} v{b})"),
                "ULessThan" => format!("(< v{a} v{b})"),
                "ULessThanEqual" => format!("(<= v{a} v{b})"),
                "UDiv" | "UMod" if rule.is_constant(b) => {
                    match rule.is_matched(node) {
                        true => script += &format!("(assert (distinct v{b} 0))\n"),
                        false => wrong.push(format!("(= v{b} 0)")),
                    }
                    let rest = format!("(- v{a} (* q{node} v{b}))");
                    script += &format!(
                        "(declare-const q{node} Int) \
                         (assert (=> (> v{b} 0) (and (<= 0 q{node}) (<= 0 {rest}) (< {rest} v{b}))))\n"
                    );
                    if operation.name == "UDiv" { format!("q{node}") } else { rest }
                }
                _ => return None,
            },
            _ => return None,
        };
        let sort = if ty == Type::Bool { "Bool" } else { "Int" };
        script += &format!("(define-fun v{node} () {sort} {value})\n");
    }
    for condition in &rule.conditions {
        script += &match condition {
            Condition::Holds(node) => format!("(assert v{node})\n"),
            Condition::Fact(Fact::ProductFits, nodes) => {
                let (a, b) = (nodes[0], nodes[1]);
                format!("(assert (<= (* v{a} v{b}) {}))\n", typed.ty(a).mask())
            }
            Condition::Fact(..) => return None,
            Condition::Policy(..) => continue,
        };
    }
    // The default strategy for such questions runs on timers, so its answer would depend on the load.
    Some(script + &format!("(assert {})\n(check-sat-using smt)\n", any(wrong.into_iter())))
}
