//! The linker, for `spvtools::Link`.

use crate::boundary::{Out, array, required, string};
use crate::context::{Context, report};
use crate::fault::{Fault, Status};
use crate::text::Binary;
use spirula::{ErrorKind, LinkOptions};
use std::ffi::c_char;

/// `spirula_link_options`
#[repr(C)]
pub struct Options {
    pub create_library: bool,
    pub allow_partial_linkage: bool,
    pub use_highest_version: bool,
    pub allow_pointer_mismatch: bool,
    pub has_function_variants: bool,
    pub names: *const *const c_char,
    pub name_count: usize,
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirulaLink(
    context: Option<&Context>,
    modules: *const *const u32,
    sizes: *const usize,
    count: usize,
    given: &Options,
    linked: Out<Box<Binary>>,
) -> Status {
    // SAFETY: rule 2, for the three arrays and for what each of their elements points to.
    let (modules, names): (Vec<&[u32]>, Vec<String>) = unsafe {
        let modules = array(modules, count).iter().zip(array(sizes, count));
        let names = array(given.names, given.name_count).iter();
        (
            modules.map(|(&words, &size)| array(words, size)).collect(),
            names.map(|&name| string(name).into_owned()).collect(),
        )
    };
    report(context, None, |env| {
        let linked = required(linked, "the place for the linked module")?;
        if given.has_function_variants {
            let message = "function variants (SPV_INTEL_function_variants) are not supported";
            return Err(Fault::new(Status::FUNCTION_VARIANTS, message));
        }
        let mut options = LinkOptions::default();
        options.target_env = env;
        options.create_library = given.create_library;
        options.allow_partial_linkage = given.allow_partial_linkage;
        options.use_highest_version = given.use_highest_version;
        options.allow_pointer_mismatch = given.allow_pointer_mismatch;
        options.names = names;
        let words = spirula::link(&modules, &options).map_err(|error| {
            let is_ours = error.kind() == ErrorKind::Internal;
            let status = if is_ours { Status::INTERNAL } else { Status::INVALID_BINARY };
            Fault { status, ..Fault::from(&error) }
        })?;
        linked.write(Binary::new(words));
        Ok(())
    })
}
