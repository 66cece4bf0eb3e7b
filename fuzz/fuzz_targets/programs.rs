//! Random passes in a random order keep the meaning of a random program, in the interpreter.
#![no_main]

use spirula_gen::{Case, Choices};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let case = Case::random(&mut Choices::from_bytes(bytes));
    if std::env::var_os("SHOW_OPTIONS").is_some() {
        print!("{}", case.program.text);
    }
    case.check().unwrap();
});
