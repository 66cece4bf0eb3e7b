//! Runs the cases in `tests/rules`, whose format `support/cases.rs` describes, and demands that
//! each check in the validator's source is the first fault of one of them.

#[path = "support/cases.rs"]
mod cases;

use cases::Case;
use spirula_spirv::Module;
use spirula_val::{Diagnostic, Options, validate};
use std::collections::BTreeSet;
use std::path::Path;

/// A line that has one of these states a rule: the macros, and the methods of `Operation`.
const CHECKS: &str = "ensure!( strict!( bail!( fault!( only_in!( it.signature( it.returns( \
    it.operand( it.operands( it.rest( it.value( it.expect( it.same_type( it.pointer( \
    it.points_to( it.variable( it.needs( ).signature( ).returns(";

fn first_fault(case: &Case, strict: bool) -> Result<Option<Diagnostic>, String> {
    let options = Options::from_flags(&case.flags).map_err(|error| format!("{error:?}"))?;
    let module = Module::parse(&case.words).map_err(|error| error.to_string())?;
    Ok(validate(&module, &Options { strict, ..options }).err().map(|mut all| all.remove(0)))
}

/// The fault that the case expects, if it is a negative one.
fn run(case: &Case) -> Result<Option<Diagnostic>, String> {
    let (usual, strict) = (first_fault(case, false)?, first_fault(case, true)?);
    let is_expected = |it: &Diagnostic, text: &str| {
        let has_text = it.message.contains(text) || it.vuid.is_some_and(|id| id.contains(text));
        has_text && it.rule == case.family
    };
    match (&case.fault, case.needs_strict, &usual, &strict) {
        (None, _, None, None) => Ok(None),
        (Some(text), false, Some(it), Some(_)) | (Some(text), true, None, Some(it))
            if is_expected(it, text) =>
        {
            Ok(Some(it.clone()))
        }
        (.., Some(it), _) => Err(format!("[{}] {}", it.rule, it.message)),
        (.., Some(it)) => Err(format!("only with --strict: [{}] {}", it.rule, it.message)),
        _ => Err("the module passes".into()),
    }
}

/// Adds the place, from `rules` on, and the text of each check under `folder`.
fn find_checks(folder: &Path, found: &mut Vec<(String, String)>) {
    let entries = walkdir::WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path());
    for path in entries.filter(|path| path.is_file()) {
        for (number, line) in (1..).zip(std::fs::read_to_string(&path).unwrap().lines()) {
            // A decoration has a `value` too, without arguments.
            if CHECKS.split(' ').any(|start| line.replace(".value()", "").contains(start)) {
                found.push((place(path.to_str().unwrap(), number), line.trim().into()));
            }
        }
    }
}

fn place(file: &str, line: u32) -> String {
    format!("{}:{line}", file.replace('\\', "/").rsplit("src/rules/").next().unwrap())
}

#[test]
fn each_case_gets_its_verdict_and_each_check_has_a_case() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let (cases, mut failures) = cases::read_all(&root.join("tests/rules")).unwrap();
    let mut reached = BTreeSet::new();
    for case in &cases {
        match run(case) {
            Ok(fault) => reached.extend(fault.map(|it| place(it.check.file(), it.check.line()))),
            Err(found) => failures.push(format!("{}\n    {found}", case.title)),
        }
    }
    let mut checks = Vec::new();
    find_checks(&root.join("src/rules"), &mut checks);
    let own = cases.iter().filter(|case| case.is_own).count();
    println!("{} checks, {} cases, {own} against spirv-val's verdict", checks.len(), cases.len());
    for (place, line) in &checks {
        if !reached.remove(place) {
            failures.push(format!("no case reaches the check at {place}: {line}"));
        }
    }
    failures
        .extend(reached.iter().map(|place| format!("CHECKS does not find the check at {place}")));
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
