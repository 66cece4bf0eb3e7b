//! Whether a compiler's result behaves differently from its input, and as plainly as at first.
//!
//! Left alone, a reduction drifts to the faintest difference that there is: an undefined value, or a
//! zero that is not written over old contents. A driver would show neither.

use spirula::{Difference, Verdict, VerifyOptions};

/// What a difference is like.
#[derive(Default)]
pub struct Symptoms {
    /// The result finishes, and gives a defined value that is wrong.
    wrong_value: bool,
    /// It shows also if the buffers that the shader can write start as zeros.
    with_cleared_outputs: bool,
    /// The run that shows it, which mostly shows it in a candidate too.
    witness: Option<Box<Difference>>,
}

impl Symptoms {
    /// The symptoms of a miscompile that has at least those of `self`, or why this is none.
    pub fn find(&self, source: &[u32], compiled: &[u8]) -> Result<Symptoms, String> {
        // An invalid result is another kind of bug, and the interpreter gives it no meaning.
        let rules = Default::default();
        if spirula::validate(compiled, &rules).is_err() && spirula::validate(source, &rules).is_ok()
        {
            return Err("the command wrote an invalid module".into());
        }
        let witness = difference(source, compiled, self.witness.as_deref(), false)?;
        let found = Symptoms {
            wrong_value: witness.after.parse::<f64>().is_ok(),
            with_cleared_outputs: difference(source, compiled, Some(&witness), true).is_ok(),
            witness: Some(witness.into()),
        };
        let is_as_plain = found.wrong_value >= self.wrong_value
            && found.with_cleared_outputs >= self.with_cleared_outputs;
        if is_as_plain { Ok(found) } else { Err("the difference is of another kind".into()) }
    }
}

/// Only the first difference is searched for with full effort: most candidates have none.
fn difference(
    source: &[u32],
    compiled: &[u8],
    known: Option<&Difference>,
    clear_outputs: bool,
) -> Result<Difference, String> {
    let mut options = VerifyOptions::default();
    (options.clear_outputs, options.quick) = (clear_outputs, known.is_some());
    let verdict = |options| spirula::verify(source, compiled, &options).map(|found| found.verdict);
    if let Some(Ok(Verdict::Differs(again))) = known.map(|known| verdict(known.replay(&options))) {
        return Ok(again);
    }
    match verdict(options) {
        Ok(Verdict::Differs(difference)) => Ok(difference),
        Ok(Verdict::Inconclusive(why)) => Err(why),
        Ok(_) => Err("the command's result behaves the same".into()),
        Err(error) => Err(format!("the command's result: {error}")),
    }
}
