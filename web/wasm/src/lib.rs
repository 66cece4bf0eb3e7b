//! The library as a WebAssembly module without imports. `web/package/src/instance.ts` calls it.
//!
//! Host and module pass numbered buffers. The host fills buffer 0 with a request in JSON, and the next
//! ones with its modules or text. After `spirula_call`, buffer 0 has the answer in JSON, and buffer 1
//! the module or text that was made. If the call traps in a panic, buffer 0 has the panic's message.

// Exporting a name is unsafe only in that it could clash with another symbol.
#![allow(unsafe_code)]

mod json;
mod operations;

use std::cell::RefCell;

thread_local! {
    static BUFFERS: RefCell<Vec<Vec<u8>>> = const { RefCell::new(Vec::new()) };
}

/// Drops the buffers of the last call.
#[unsafe(no_mangle)]
pub extern "C" fn spirula_clear() {
    BUFFERS.take();
}

/// Adds a buffer of this length, and gives its address.
#[unsafe(no_mangle)]
pub extern "C" fn spirula_push(length: usize) -> *mut u8 {
    let mut buffer = vec![0; length];
    let address = buffer.as_mut_ptr();
    BUFFERS.with_borrow_mut(|buffers| buffers.push(buffer));
    address
}

/// Replaces the request in the buffers by its answer.
#[unsafe(no_mangle)]
pub extern "C" fn spirula_call() {
    // WebAssembly cannot unwind, so this is the only way out for a panic's message.
    std::panic::set_hook(Box::new(|panic| BUFFERS.set(vec![panic.to_string().into_bytes()])));
    let (answer, data) = operations::answer(&BUFFERS.take());
    BUFFERS.set(vec![answer.to_string().into_bytes(), data]);
}

/// The address of a buffer; null if there is none of this number.
#[unsafe(no_mangle)]
pub extern "C" fn spirula_address(index: usize) -> *const u8 {
    BUFFERS.with_borrow(|buffers| buffers.get(index).map_or(std::ptr::null(), Vec::as_ptr))
}

/// The length of a buffer; 0 if there is none of this number.
#[unsafe(no_mangle)]
pub extern "C" fn spirula_length(index: usize) -> usize {
    BUFFERS.with_borrow(|buffers| buffers.get(index).map_or(0, Vec::len))
}
