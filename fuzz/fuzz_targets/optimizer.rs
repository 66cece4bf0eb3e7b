//! Whatever validates also optimizes to something valid, unless a pass refuses it.
#![no_main]

use spirula::{Error, ErrorKind, ValidateOptions};
use spirula_fuzz::{Random, fuzz_modules, optimize_options};

fuzz_modules!(check);

/// The two ways to an invalid result that are the input's fault, and no pass's.
const EXCUSES: [&str; 2] = ["values of its specialization constants", "groups are expanded"];

fn check(words: &[u32], random: &mut Random) {
    let options = optimize_options(random);
    let validator = ValidateOptions::new(options.target_env);
    if spirula::validate(words, &validator).is_err() {
        return;
    }
    spirula_fuzz::show(&options);
    match spirula::optimize(words, &options) {
        Ok(optimized) => {
            if let Err(error) = spirula::validate(&optimized.words, &validator) {
                panic!("invalid after {:?}: {error}", options.passes);
            }
        }
        // The input is past a limit that the options have lowered.
        Err(error) if error.kind() == ErrorKind::Invalid => {
            assert_ne!(options.validator, ValidateOptions::default(), "{error}");
        }
        Err(error) => assert!(is_refusal(&error), "{error}"),
    }
}

/// An invalid result that the optimizer itself has caught comes with the validator's diagnostics.
fn is_refusal(error: &Error) -> bool {
    let is_caught = error.diagnostics().iter().any(|fault| fault.rule.is_some());
    let is_excused = EXCUSES.iter().any(|excuse| error.diagnostics()[0].message.ends_with(excuse));
    error.kind() == ErrorKind::Unsupported && (!is_caught || is_excused)
}
