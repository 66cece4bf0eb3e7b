//! Any words decode or give an error, and whatever decodes can be shown in every style.
#![no_main]

use spirula::DisassembleOptions;
use spirula_fuzz::{Random, fuzz_modules};

fuzz_modules!(check);

fn check(words: &[u32], random: &mut Random) {
    let mut options = DisassembleOptions::default();
    for switch in [
        &mut options.indent,
        &mut options.friendly_names,
        &mut options.color,
        &mut options.comments,
        &mut options.offsets,
        &mut options.nested_indent,
        &mut options.reorder_blocks,
        &mut options.unknown_opcodes,
        &mut options.replace_controls,
    ] {
        *switch = random.one_in(2);
    }
    spirula_fuzz::show(&options);
    let text = spirula::disassemble(words, &options).unwrap_or_else(|error| error.to_string());
    if options.replace_controls && !options.color {
        assert!(!text.contains('\x1b'), "a string reaches the terminal");
    }
}
