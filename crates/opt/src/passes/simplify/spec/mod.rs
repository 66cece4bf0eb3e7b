//! Specialization constants: new defaults, freezing, and folding what depends on them.

mod freeze;
mod origins;
mod values;

pub use freeze::{fold_operations, freeze_all, specialize};
pub use values::{Assignment, Key, SpecConstant, SpecConstants, SpecValue};

use crate::prelude::*;

/// Reads `ID:VALUE` pairs separated by white space.
pub fn parse_defaults(text: &str) -> Result<Vec<(u32, &str)>, String> {
    let mut seen = FxHashSet::default();
    let mut pairs = Vec::new();
    for pair in text.split_whitespace() {
        let (id, value) = (pair.split_once(':').filter(|(_, value)| !value.is_empty()))
            .ok_or_else(|| format!("expected ID:VALUE, found {pair}"))?;
        let id = spirula_spirv::text::NumberType::U32
            .parse(id)
            .map_err(|_| format!("{id} is not a SpecId"))?;
        if !seen.insert(id) {
            return Err(format!("SpecId {id} is given twice"));
        }
        pairs.push((id as u32, value));
    }
    Ok(pairs)
}

/// Reads `[1,2]`: the words of a literal, low one first.
fn listed_words(text: &str) -> Option<Vec<u32>> {
    let list = text.strip_prefix('[')?.strip_suffix(']')?;
    list.split_terminator(',').map(|word| word.parse().ok()).collect()
}

/// Ids that the module lacks are ignored, so that one list can serve many modules.
pub fn set_defaults(module: &mut Module, context: &mut Context) -> Result<(), Refusal> {
    let g = &mut module.globals;
    let constants = SpecConstants::new(g);
    for (id, text) in parse_defaults(context.argument.as_deref().unwrap_or("")).map_err(Refusal)? {
        if let Some(words) = listed_words(text) {
            let key = Key::Id(id);
            let fitting = constants.find(&key).filter_map(|it| it.assign_words(&words));
            fitting.for_each(|assignment| assignment.set_default(g));
            continue;
        }
        // A hexadecimal float has an exponent, so digits alone can be the bits of any type.
        let bits = text.strip_prefix("0x").and_then(|digits| u64::from_str_radix(digits, 16).ok());
        let value = bits.map_or_else(|| SpecValue::Text(text.to_owned()), SpecValue::Bits);
        for constant in constants.find(&Key::Id(id)) {
            constant.assign(&value)?.set_default(g);
        }
    }
    Ok(())
}
