//! Small inputs that once made a command panic, hang or write an invalid module. Each file in
//! `findings/` has a `; flags:` line for the optimizer, and `; invalid` if it is.

use crate::on_small_stack;
use spirula::{ErrorKind, OptimizeOptions};

#[test]
fn every_finding_is_handled() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/hostile/findings");
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let text = std::fs::read_to_string(&path).unwrap();
        on_small_stack(&path.to_string_lossy(), || check(&text));
    }
}

fn check(text: &str) {
    let module = spirula::assemble(text, &Default::default()).unwrap();
    let validate = |words: &[u32]| spirula::validate(words, &Default::default());
    let is_valid = validate(&module).is_ok();
    assert_eq!(is_valid, !text.lines().any(|line| line == "; invalid"));
    let _ = spirula::run(&module, &Default::default());
    let flags = text.lines().find_map(|line| line.strip_prefix("; flags: ")).unwrap();
    let mut options = OptimizeOptions::with_passes(flags.split(' ')).unwrap();
    options.validate_input = is_valid;
    match spirula::optimize(&module, &options) {
        Ok(optimized) if is_valid => validate(&optimized.words).unwrap(),
        Ok(_) => {}
        Err(error) => {
            assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}");
            assert!(!error.to_string().contains("was not validated"), "a panic: {error}");
        }
    }
}
