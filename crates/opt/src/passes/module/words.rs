//! A view of the module as words, for passes that need operand kinds or ids.

use crate::Refusal;
use spirula_spirv::Module;

/// Exports a module and decodes the result.
pub fn with_words<T>(
    module: &spirula_ir::Module,
    read: impl FnOnce(&Module) -> T,
) -> Result<T, Refusal> {
    let words = module.export(u32::MAX).map_err(|error| Refusal(error.to_string()))?;
    Ok(read(&Module::parse(&words).map_err(|error| Refusal(error.to_string()))?))
}
