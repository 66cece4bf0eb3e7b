//! The reducer takes any module, and shows its test only valid candidates unless told otherwise.
#![no_main]

use spirula::ReduceOptions;
use spirula_fuzz::{Random, fuzz_modules};

fuzz_modules!(check);

fn check(words: &[u32], random: &mut Random) {
    let mut options = ReduceOptions::default();
    options.validate = !random.one_in(3);
    options.step_limit = Some(40);
    spirula_fuzz::show(&options);
    let mut is_input = true;
    let _ = spirula::reduce(words, &options, |candidate| {
        if options.validate {
            spirula::validate(candidate, &options.validator).unwrap();
        }
        std::mem::take(&mut is_input) || random.one_in(12)
    });
}
