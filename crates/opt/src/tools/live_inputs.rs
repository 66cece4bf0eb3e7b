//! What one stage reads, as it is told to the stage before.

use spirula_spirv::Kind;
use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

/// The inputs that a stage reads. They convert to and from the value of
/// `--eliminate-dead-output-stores`, such as `0,3,PointSize` or `none`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LiveInputs {
    /// The locations of which it reads a component.
    pub locations: BTreeSet<u32>,
    /// Those of `PointSize`, `ClipDistance` and `CullDistance` that are needed, by their numbers.
    /// Every other built-in always is.
    pub built_ins: BTreeSet<u32>,
}

const NONE: &str = "none";
const NUMBERED: &str = "builtin:";

impl fmt::Display for LiveInputs {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = |&number: &u32| match Kind::BuiltIn.enumerant(number) {
            Some(known) => known.name().to_owned(),
            None => format!("{NUMBERED}{number}"),
        };
        let locations = self.locations.iter().map(u32::to_string);
        let items: Vec<String> = locations.chain(self.built_ins.iter().map(name)).collect();
        if items.is_empty() { f.write_str(NONE) } else { f.write_str(&items.join(",")) }
    }
}

impl FromStr for LiveInputs {
    type Err = String;

    fn from_str(text: &str) -> Result<LiveInputs, String> {
        let mut live = LiveInputs::default();
        for item in text.split(',').filter(|_| text != NONE) {
            let numbered = item.strip_prefix(NUMBERED).and_then(|number| number.parse().ok());
            let named = Kind::BuiltIn.enumerant_named(item).map(|known| known.value);
            match (item.parse(), numbered.or(named)) {
                (Ok(location), _) => live.locations.insert(location),
                (_, Some(built_in)) => live.built_ins.insert(built_in),
                _ => {
                    return Err(format!(
                        "expected locations and built-ins, such as 0,3,PointSize, or `{NONE}`"
                    ));
                }
            };
        }
        Ok(live)
    }
}
