//! With `--skip-validation` any result will do, but not a panic or a hang.
#![no_main]

use spirula_fuzz::{Random, fuzz_modules, optimize_options};

fuzz_modules!(check);

fn check(words: &[u32], random: &mut Random) {
    let mut options = optimize_options(random);
    options.validate_input = false;
    spirula_fuzz::show(&options);
    let _ = spirula::optimize(words, &options);
}
