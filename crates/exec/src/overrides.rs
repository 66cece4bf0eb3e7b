//! Values that take the place of made-up ones. The search for inputs chooses them, and their text
//! gives them back to a replay.

use crate::Binding;
use crate::program::PortKey;
use spirula_spirv::BuiltIn;
use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Space {
    /// A word, by set, binding, array element and offset.
    Uniform,
    Storage,
    /// A component of every texel, by set, binding, array element and component.
    Image,
    /// A word, by its offset.
    Push,
    /// A word of a device buffer, by its address.
    Address,
    /// A stage input of every invocation, by location, component and element; or by built-in and
    /// component.
    Location,
    BuiltIn,
    /// The workgroup's id, by axis.
    Group,
}

/// Each with its name, and how many numbers follow that.
const SPACES: [(Space, &str, usize); 8] = [
    (Space::Uniform, "uniform", 4),
    (Space::Storage, "storage", 4),
    (Space::Image, "image", 4),
    (Space::Push, "push", 1),
    (Space::Address, "address", 1),
    (Space::Location, "location", 3),
    (Space::BuiltIn, "builtin", 2),
    (Space::Group, "group", 1),
];

/// A place of the interface, whatever ids and names a module has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Spot {
    pub space: Space,
    pub numbers: [u64; 4],
}

impl Spot {
    pub fn new(space: Space, first: u64, second: u64) -> Spot {
        Spot { space, numbers: [first, second, 0, 0] }
    }

    /// `None` for a built-in that follows from how the invocations are arranged.
    pub fn of_port(key: PortKey) -> Option<Spot> {
        use BuiltIn as B;
        match key {
            PortKey::Location { location, component, element, .. } => {
                let numbers = [location, component, element, 0].map(u64::from);
                Some(Spot { space: Space::Location, numbers })
            }
            PortKey::BuiltIn(
                built_in @ (B::FragCoord
                | B::PointCoord
                | B::FrontFacing
                | B::VertexIndex
                | B::InstanceIndex
                | B::DrawIndex
                | B::PrimitiveId
                | B::Layer
                | B::ViewIndex),
                component,
            ) => Some(Spot::new(Space::BuiltIn, built_in.0.into(), component.into())),
            _ => None,
        }
    }

    /// The buffer or the image that it is in.
    pub fn binding(self) -> Option<Binding> {
        let [set, binding, ..] = self.numbers.map(|number| number as u32);
        match self.space {
            Space::Uniform | Space::Storage | Space::Image => {
                Some(Binding::Descriptor { set, binding })
            }
            Space::Push => Some(Binding::PushConstants),
            _ => None,
        }
    }
}

/// Inputs that the search of `verify` chose in place of those that the seed makes up. They convert to
/// and from text, such as `push.8=0x40,location.1.0.0=0x3f800000`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Overrides(BTreeMap<Spot, u64>);

impl Overrides {
    /// Whether the seed makes up everything.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn get(&self, spot: Spot) -> Option<u64> {
        self.0.get(&spot).copied()
    }

    pub(crate) fn set(&mut self, spot: Spot, bits: u64) {
        self.0.insert(spot, bits);
    }

    /// These, and `more`, which take precedence.
    pub(crate) fn with(&self, more: &Overrides) -> Overrides {
        Overrides(self.0.iter().chain(&more.0).map(|(&spot, &bits)| (spot, bits)).collect())
    }
}

impl fmt::Display for Overrides {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (index, (spot, bits)) in self.0.iter().enumerate() {
            let (_, name, count) = SPACES[spot.space as usize];
            write!(f, "{}{name}", if index == 0 { "" } else { "," })?;
            spot.numbers[..count].iter().try_for_each(|number| write!(f, ".{number}"))?;
            write!(f, "={bits:#x}")?;
        }
        Ok(())
    }
}

impl FromStr for Overrides {
    type Err = String;

    fn from_str(text: &str) -> Result<Overrides, String> {
        let entry = |text: &str| {
            let (place, bits) = text.split_once("=0x")?;
            let mut parts = place.split('.');
            let name = parts.next()?;
            let &(space, _, count) = SPACES.iter().find(|row| row.1 == name)?;
            let mut numbers = [0; 4];
            for number in &mut numbers[..count] {
                *number = parts.next()?.parse().ok()?;
            }
            let bits = u64::from_str_radix(bits, 16).ok()?;
            parts.next().is_none().then_some((Spot { space, numbers }, bits))
        };
        let entries = text.split_terminator(',').map(|text| {
            entry(text).ok_or_else(|| format!("`{text}` is not PLACE=BITS, such as push.8=0x40"))
        });
        entries.collect::<Result<_, _>>().map(Overrides)
    }
}
