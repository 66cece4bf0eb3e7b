//! Any module gets a verdict, in any environment.
#![no_main]

use spirula::ValidateOptions;
use spirula_fuzz::{Random, environment, fuzz_modules};

fuzz_modules!(check);

const FLAGS: [&str; 5] = [
    "--before-hlsl-legalization",
    "--relax-logical-pointer",
    "--relax-struct-store",
    "--scalar-block-layout",
    "--skip-block-layout",
];

fn check(words: &[u32], random: &mut Random) {
    let mut options = ValidateOptions::new(environment(random));
    for flag in FLAGS.into_iter().filter(|_| random.one_in(8)) {
        options = options.with_flag(flag).unwrap();
    }
    spirula_fuzz::show(&options);
    if let Err(error) = spirula::validate(words, &options) {
        assert!(!error.to_string().contains('\x1b'), "a string reaches the terminal");
    }
}
