//! Whatever validates also optimizes to something valid, unless a pass refuses it.
#![no_main]

use spirula::{ErrorKind, ValidateOptions};
use spirula_fuzz::{Random, fuzz_modules, optimize_options};

fuzz_modules!(check);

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
        Err(error) => assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}"),
    }
}
