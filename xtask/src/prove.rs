//! `cargo xtask prove [NAME]`: has the `z3` on `PATH` prove the integer and boolean rules of
//! `crates/rules/table` at 8, 16, 32 and 64 bits; or those whose name contains NAME.
//!
//! It first makes sure that the proofs mean something: the solver must agree with `spirula_scalar`
//! about every operation, and refute each of a list of wrong rules.

use crate::Result;
use crate::shell::{Scratch, command};
use spirula_proof::smt::{self, Question};
use spirula_proof::{WRONG_INTEGER_RULES, claims};

/// Seconds, for all the questions of one rule. The hardest take a few.
const TIME_LIMIT: &str = "-T:120";

pub fn run(arguments: &[String]) -> Result {
    let solver = Solver(Scratch::new()?);
    if let Some(failure) = solver.first_failure(&smt::agreement())? {
        return Err(format!("the solver and `scalar` disagree: {failure}").into());
    }
    for line in WRONG_INTEGER_RULES {
        let questions: Vec<_> =
            spirula_rules::parse(line)?.iter().flat_map(smt::questions).collect();
        if !solver.answers(&questions)?.iter().any(|answer| answer == "sat") {
            return Err(format!("this wrong rule is not refuted: {line}").into());
        }
    }
    let (mut proved, mut failed) = (0, 0);
    let is_wanted = |name: &str| arguments.first().is_none_or(|part| name.contains(part));
    for rule in claims()?.iter().filter(|rule| !rule.has_floats() && is_wanted(&rule.name)) {
        match solver.first_failure(&smt::questions(rule))? {
            Some(failure) => {
                println!("{failure}");
                failed += 1;
            }
            None => proved += 1,
        }
    }
    match (proved, failed) {
        (0, 0) => Err("no integer or boolean rule has such a name".into()),
        (_, 0) => {
            let wrong = WRONG_INTEGER_RULES.len();
            println!("proved {proved} cases at every width, and refuted {wrong} wrong rules");
            Ok(())
        }
        _ => Err(format!("{failed} cases are not proved").into()),
    }
}

struct Solver(Scratch);

impl Solver {
    /// The lines that z3 prints, which are one for each question unless it fails.
    fn ask(&self, script: String) -> Result<Vec<String>> {
        let path = self.0.join("questions.smt2");
        std::fs::write(&path, script)?;
        let output = command!("z3", TIME_LIMIT, &path).output();
        let output = output.map_err(|error| format!("cannot start z3: {error}"))?;
        Ok(String::from_utf8(output.stdout)?.lines().map(String::from).collect())
    }

    fn answers(&self, questions: &[Question]) -> Result<Vec<String>> {
        self.ask(questions.iter().map(|it| format!("{}(reset)\n", it.script)).collect())
    }

    /// The first question that is not answered `unsat`, and why.
    fn first_failure(&self, questions: &[Question]) -> Result<Option<String>> {
        let answers = self.answers(questions)?;
        for (at, Question { title, script }) in questions.iter().enumerate() {
            let reason = match answers.get(at).map_or("no answer", String::as_str) {
                "unsat" => continue,
                "sat" => format!("is wrong for:\n{}", self.counterexample(script)?),
                other => format!("gets: {other}"),
            };
            return Ok(Some(format!("{title}\n    {reason}")));
        }
        Ok(None)
    }

    /// The variables are `x0`, `x1` and so on, numbered as they stand in the pattern.
    fn counterexample(&self, script: &str) -> Result<String> {
        let declared = script.split("(declare-const ").skip(1);
        let names: Vec<&str> = declared.filter_map(|rest| rest.split(' ').next()).collect();
        let lines = self.ask(format!("{script}(get-value ({}))\n", names.join(" ")))?;
        Ok(lines.iter().skip(1).map(|line| format!("    {line}\n")).collect())
    }
}
