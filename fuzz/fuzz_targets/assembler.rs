//! Any text assembles or gives an error, and so does any hex dump.
#![no_main]

use spirula::AssembleOptions;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut options = AssembleOptions::default();
    options.preserve_numeric_ids = text.len().is_multiple_of(2);
    for result in [spirula::assemble(text, &options), spirula::from_hex(text)] {
        let shown = result.and_then(|words| spirula::disassemble(&words, &Default::default()));
        assert!(shown.err().is_none_or(|error| !error.to_string().contains('\x1b')));
    }
});
