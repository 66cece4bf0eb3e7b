//! Compares the input and the output of a file test in the interpreter.

use spirula_exec::{Verdict, VerifyOptions};
use spirula_opt::{Options, Step};

/// What is known of the meaning of a test's output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Meaning {
    /// Both modules ran, and did the same.
    Verified,
    /// Both ran, and neither has a result.
    WritesNothing,
    /// The output is the input, or the run ends in an error.
    NothingToCompare,
    /// The table of passes says that one of the flags is meant to change it.
    MeantToChange,
    /// The file says why the two cannot be compared.
    Excused,
}

/// `excuse` is the text of `; unverified:`. It holds only where the interpreter cannot tell: it
/// excuses no difference, and it has to go once it is not needed.
pub fn compare(
    modules: [&[u32]; 2],
    steps: &[Step],
    options: &Options,
    input_is_valid: bool,
    excuse: Option<&str>,
) -> Result<Meaning, String> {
    let meaning = if modules[0] == modules[1] {
        Meaning::NothingToCompare
    } else if steps.iter().any(|step| !step.pass().keeps_meaning) {
        Meaning::MeantToChange
    } else {
        let mut verifier = VerifyOptions::default();
        (verifier.quick, verifier.strict_floats) = (true, options.strict_floats);
        // A pointer of the wrong class does not show which descriptor it is for.
        verifier.values_only = !input_is_valid;
        // Some tests wait for ever on purpose. All others end long before this.
        verifier.limits.steps = 200_000;
        let found = spirula_exec::verify(modules[0], modules[1], &verifier);
        match found.verdict {
            Verdict::Same if found.values_compared == 0 => Meaning::WritesNothing,
            Verdict::Same => Meaning::Verified,
            Verdict::Inconclusive(_) if excuse.is_some() => return Ok(Meaning::Excused),
            Verdict::Inconclusive(why) => {
                return Err(format!(
                    "not verified: {why}\nmake the module store its results, or add `; unverified: WHY`"
                ));
            }
            Verdict::Differs(difference) => {
                return Err(format!("the output differs: {difference}"));
            }
            verdict => return Err(format!("{verdict:?}")),
        }
    };
    match excuse {
        Some(_) => Err(format!("`; unverified:` is not needed: {meaning:?}")),
        None => Ok(meaning),
    }
}
