//! What crosses between C and Rust, and what must not: a panic.

use crate::fault::{Fault, Status};
use std::borrow::Cow;
use std::cell::Cell;
use std::ffi::{CStr, CString, c_char};
use std::mem::MaybeUninit;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

/// Where the caller wants a result.
pub type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;

/// The elements of a C array; none if it is null.
///
/// # Safety
///
/// `start` is null, or points to `count` elements that stay as they are for `'a`.
pub unsafe fn array<'a, T>(start: *const T, count: usize) -> &'a [T] {
    if start.is_null() {
        return &[];
    }
    // SAFETY: it is not null, and the caller promises the rest.
    unsafe { std::slice::from_raw_parts(start, count) }
}

/// The text of a C string; empty if it is null.
///
/// # Safety
///
/// `start` is null, or points to bytes that end in a zero and stay as they are for `'a`.
pub unsafe fn string<'a>(start: *const c_char) -> Cow<'a, str> {
    if start.is_null() {
        return Cow::Borrowed("");
    }
    // SAFETY: it is not null, and the caller promises the rest.
    unsafe { CStr::from_ptr(start) }.to_string_lossy()
}

/// `text` as a C string, without the zeros that would cut it short.
pub fn c_string(text: impl Into<Vec<u8>>) -> CString {
    let mut bytes = text.into();
    bytes.retain(|&byte| byte != 0);
    CString::new(bytes).unwrap_or_default()
}

/// An argument that must not be null.
pub fn required<T>(argument: Option<T>, name: &str) -> Result<T, Fault> {
    argument.ok_or_else(|| Fault::new(Status::INVALID_POINTER, format!("{name} is null")))
}

/// Defines functions that each assign one field of a handle, unless that is null.
macro_rules! setters {
    ($options:ty: $($function:ident($($name:ident: $type:ty)?) $field:ident = $value:expr;)*) => {$(
        #[unsafe(no_mangle)]
        pub extern "C" fn $function(options: Option<&mut $options> $(, $name: $type)?) {
            if let Some(options) = options {
                options.$field = $value;
            }
        }
    )*};
}
pub(crate) use setters;

thread_local! {
    /// Whether this thread is inside [`contain`].
    static CONTAINED: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work`, and turns a panic into a fault. Every function that reads a module, text or a flag
/// goes through this. The others only allocate and assign.
pub fn contain<T>(work: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    static SILENCED: Once = Once::new();
    SILENCED.call_once(silence_contained_panics);
    let outer = CONTAINED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    CONTAINED.set(outer);
    outcome.unwrap_or_else(|payload| {
        let formatted = payload.downcast_ref::<String>().map(String::as_str);
        let cause = formatted.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a panic");
        Err(Fault::new(Status::INTERNAL, format!("internal error; please report it: {cause}")))
    })
}

/// The host learns of a panic through a diagnostic, and its standard error is not ours to write to.
/// A host that has Rust code of its own may share the hook, so other panics go on to the old one.
fn silence_contained_panics() {
    // The hook cannot be changed by a thread that is unwinding.
    if std::thread::panicking() || std::env::var_os("RUST_BACKTRACE").is_some() {
        return;
    }
    let previous = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if !CONTAINED.get() {
            previous(info);
        }
    }));
}
