//! Every rule of the table is right, and the checks would notice one that is not.

use spirula_proof::{WRONG_INTEGER_RULES, check, claims};
use spirula_rules::{compile, parse, table};
use std::collections::BTreeSet;

/// Checks every second rule, so that two tests can share the work.
fn check_half(first: usize) {
    let rules: Vec<_> = claims().unwrap().into_iter().skip(first).step_by(2).collect();
    let failures = check(&rules);
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

#[test]
fn the_even_rules_are_right() {
    check_half(0);
}

#[test]
fn the_odd_rules_are_right() {
    check_half(1);
}

fn failure(line: &str) -> String {
    check(&parse(line).unwrap()).concat()
}

#[test]
fn a_wrong_integer_rule_fails() {
    for line in WRONG_INTEGER_RULES {
        assert!(failure(line).contains(" becomes "), "{line}");
    }
}

#[test]
fn a_float_rule_needs_exactly_its_marks() {
    for (line, marks) in [
        ("a: x +. 0 => x", "[zero]"),
        ("a: x -. x => 0 changes nan", "[nan infinity]"),
        ("a: x -. x => 0 changes infinity", "[nan infinity]"),
        ("a: (x *. A) *. B => x *. (A *. B) changes infinity", "[rounding infinity]"),
        ("a: ![x <. y] => x >=. y", "[nan]"),
        ("a: x *. 1 => x changes rounding", "[]"),
    ] {
        assert!(failure(line).contains(&format!("should be {marks}")), "{line}: {}", failure(line));
    }
}

#[test]
fn no_mark_excuses_a_rule_that_is_false_for_real_numbers() {
    for rule in ["(x -. A) -. B => x -. (A -. B)", "x *. 2 => x", "x <. y => x <=. y"] {
        let failure = failure(&format!("a: {rule} changes rounding nan infinity zero"));
        assert!(failure.contains(" becomes ") && !failure.contains("should be"), "{rule}");
    }
}

#[test]
fn a_rule_that_never_applies_fails() {
    assert!(failure("a: x + A => x if A <u 0").contains("never applies"));
}

#[test]
fn a_malformed_rule_is_refused() {
    for (line, message) in [
        ("a: x + 0 => y", "not a variable"),
        ("a: x + y + z => x", "expected `=>`"),
        ("a: x + (y +. z) => x", "both"),
        ("a: c ? x : y => x + y", "also matches types"),
        ("a: UConvert(x + A) => UConvert(x) + A", "constant's type open"),
        ("a: x {+,-} 0 => {x,x,x}", "2 alternatives"),
        ("a: x + 0 => x changes zero", "float arithmetic"),
        ("a: x +. 0 => x changes sign", "not a mark"),
        ("a: x + y => x if (x * y) == 0", "can be known"),
        ("a: ![x <. y] => FUnordGreaterThanEqual(x, y)", "misread"),
        ("a: x *. x => Pow(x, 2)", "may lack GLSL.std.450"),
    ] {
        let error = parse(line).and_then(|rules| compile(&rules)).unwrap_err();
        assert!(error.contains(message), "{line}: {error}");
    }
}

#[test]
fn the_manual_gives_the_number_of_rules() {
    let cases = table().unwrap();
    let names: BTreeSet<&str> = cases.iter().map(|rule| rule.name.as_str()).collect();
    let count = format!("{} rules, which stand for {} cases", names.len(), cases.len());
    let manual = include_str!("../../../docs/rules.md");
    assert!(manual.contains(&count), "docs/rules.md should say: {count}");
}
