//! Shows that the table of scalar identities is right. Not published.
//!
//! [`check`] runs a rule through `spirula_scalar`, and [`smt`] states it for a solver. Both ask the
//! same: wherever the conditions hold, the result *refines* the pattern. It has the same value if the
//! pattern has one, may have any if that is undefined, and adds no undefined behaviour.

mod edges;
mod evaluate;
mod exhaustive;
pub mod smt;

use spirula_rules::{OPERATIONS, Rule};

/// Rules that each check must refute, or it proves nothing.
pub const WRONG_INTEGER_RULES: &[&str] = &[
    "forgets-wrap: (x + 1) >u x => true",
    "forgets-sign: x /s A => x >>s FindUMsb(A) if power_of_two(A), A >s 0",
    "forgets-overflow: (x /u A) /u B => x /u (A * B) if (A * B) != 0",
    "shifts-too-far: (x << A) << B => x << (A + B)",
    "divides-by-zero: x * 0 => 0 /u x",
    "shows-undefined-arm: c ? x : false => c && x",
    "extends-otherwise: UConvert(m@SConvert(x)) => UConvert(x) if wider(m, x), wider(result, x)",
    "fails-at-one-value: x == 77 => false",
    "fails-at-one-width: x >>u A => 0 if A >u 31",
];

/// The table, and what its matcher takes for granted: that some operands may be swapped.
pub fn claims() -> Result<Vec<Rule>, String> {
    let mut rules = spirula_rules::table()?;
    for operation in OPERATIONS {
        if let Some(other) = operation.swapped {
            let line = format!("swapped: {other}(y, x) => {}(x, y)", operation.name);
            rules.extend(spirula_rules::parse(&line)?);
        }
    }
    Ok(rules)
}

/// Checks rules on edge values of every type, and on all values at 8 bits. Returns a message for
/// each that is wrong, has other marks than it needs, or can never apply.
pub fn check(rules: &[Rule]) -> Vec<String> {
    let mut tables = exhaustive::Tables::default();
    let failure = |rule: &Rule| {
        let error = edges::check(rule).and_then(|()| exhaustive::check(rule, &mut tables)).err()?;
        Some(format!("{}: {}\n    {error}", rule.name, rule.text))
    };
    rules.iter().filter_map(failure).collect()
}
