//! The table of scalar identities. Internal to spirula: no stable interface.
//!
//! ```text
//! factor:  [x * y] {+,-} [x * z]  =>  x * (y {+,-} z)
//! ```
//!
//! `table/*.rules` has one rule on each line, in the notation of `docs/rules.md`. This crate reads
//! them, and compiles them to the Rust that the optimizer's build script writes out. It runs at build
//! time, and so depends on nothing. `spirula-proof` checks the same rules.

mod matcher;
mod operations;
mod parse;
mod rule;
mod types;

pub use matcher::compile;
pub use operations::{Kind, OPERATIONS, Operation, Signature};
pub use parse::parse;
pub use rule::{Condition, Fact, Form, Mark, Node, Permission, Rule};

/// The files of the table. Of the rules that match an instruction, the first applies.
const FILES: [(&str, &str); 6] = [
    ("integer.rules", include_str!("../table/integer.rules")),
    ("bits.rules", include_str!("../table/bits.rules")),
    ("logic.rules", include_str!("../table/logic.rules")),
    ("compare.rules", include_str!("../table/compare.rules")),
    ("select.rules", include_str!("../table/select.rules")),
    ("float.rules", include_str!("../table/float.rules")),
];

/// Every rule. A line with alternatives gives one for each, under the same name.
pub fn table() -> Result<Vec<Rule>, String> {
    let mut rules: Vec<Rule> = Vec::new();
    for (file, text) in FILES {
        for (number, line) in (1..).zip(text.lines()) {
            let cases = parse(line).map_err(|error| format!("{file}:{number}: {error}"))?;
            if cases.first().is_some_and(|new| rules.iter().any(|old| old.name == new.name)) {
                return Err(format!("{file}:{number}: another rule has this name"));
            }
            rules.extend(cases);
        }
    }
    Ok(rules)
}
