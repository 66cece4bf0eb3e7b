//! The decorations of a stage input or output that say how its value travels.

use spirula_spirv::Decoration;

/// Each has the bit of its position.
const KINDS: [Decoration; 9] = [
    Decoration::Flat,
    Decoration::NoPerspective,
    Decoration::Centroid,
    Decoration::Sample,
    Decoration::ExplicitInterpAMD,
    Decoration::PerVertexKHR,
    Decoration::PerPrimitiveEXT,
    Decoration::Patch,
    // On an output it means transform feedback.
    Decoration::Offset,
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Qualifiers(u16);

impl Qualifiers {
    /// Empty for a decoration of another kind.
    pub fn of(kind: Decoration) -> Qualifiers {
        Qualifiers(KINDS.iter().position(|&it| it == kind).map_or(0, |at| 1 << at))
    }

    pub fn with(self, more: Qualifiers) -> Qualifiers {
        Qualifiers(self.0 | more.0)
    }

    pub fn has(self, kind: Decoration) -> bool {
        self.0 & Qualifiers::of(kind).0 != 0
    }

    /// A number that differs for any two sets.
    pub fn number(self) -> u32 {
        self.0.into()
    }
}
