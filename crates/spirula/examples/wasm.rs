//! The optimizer as a WebAssembly module without imports; `wasm.mjs` calls it.
//!
//! The host asks for a buffer, fills it with a module, calls `optimize`, and reads the same buffer.

// Exporting a name is unsafe only in that it could clash with another symbol.
#![allow(unsafe_code)]

use std::sync::Mutex;

static BUFFER: Mutex<Vec<u8>> = Mutex::new(Vec::new());

/// The address of the buffer, after giving it this length.
#[unsafe(no_mangle)]
pub extern "C" fn spirula_buffer(length: usize) -> *mut u8 {
    let mut buffer = BUFFER.lock().unwrap();
    buffer.resize(length, 0);
    buffer.as_mut_ptr()
}

/// The length of the result, or minus the length of an error message.
#[unsafe(no_mangle)]
pub extern "C" fn spirula_optimize() -> isize {
    let mut buffer = BUFFER.lock().unwrap();
    let result = spirula::optimize(&*buffer, &spirula::OptimizeOptions::performance());
    let sign = if result.is_ok() { 1 } else { -1 };
    *buffer =
        result.map_or_else(|error| error.to_string().into(), |done| spirula::to_bytes(&done.words));
    sign * buffer.len() as isize
}
