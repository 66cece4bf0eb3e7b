//! Where the [`Overrides`] meet the inputs of one program.

use super::{Dispatch, Inputs, TEXEL_COMPONENT_BYTES};
use crate::Binding;
use crate::address::Address;
use crate::overrides::{Overrides, Space, Spot};
use crate::program::{Port, Program, ResourceClass};
use crate::types::{DESCRIPTOR_SHIFT, Shape};

impl Overrides {
    /// `dispatch`, moved to the chosen workgroup.
    pub(crate) fn moved(&self, mut dispatch: Dispatch) -> Dispatch {
        for axis in 0..3 {
            if let Some(id) = self.get(Spot::new(Space::Group, axis as u64, 0)) {
                let id = u32::from(id as u16);
                (dispatch.first[axis], dispatch.end[axis]) = (id, id + 1);
            }
        }
        dispatch
    }
}

impl Inputs<'_> {
    /// The spot of the word at `address`; `None` if its value is not made up.
    pub fn spot_of_word(&self, address: u64) -> Option<Spot> {
        let Some(region) = self.region(address) else {
            return (address < Address::RESOURCES).then(|| Spot::new(Space::Address, address, 0));
        };
        let (element, offset) = (Inputs::element(address).into(), address & Address::OFFSET_MASK);
        let (space, offset) = match region.resource.class {
            _ if region.given.is_some() => return None,
            ResourceClass::Uniform => (Space::Uniform, offset),
            ResourceClass::Storage => (Space::Storage, offset),
            ResourceClass::Opaque => (Space::Image, offset / TEXEL_COMPONENT_BYTES % 4),
        };
        Some(match region.resource.binding {
            Binding::Descriptor { set, binding } => {
                Spot { space, numbers: [set.into(), binding.into(), element, offset] }
            }
            Binding::PushConstants => Spot::new(Space::Push, offset, 0),
            _ => return None,
        })
    }

    /// The spot of a component of the image that `handle` names.
    pub fn spot_of_texel(&self, handle: u64, component: u32) -> Option<Spot> {
        let descriptor = handle >> DESCRIPTOR_SHIFT << DESCRIPTOR_SHIFT;
        self.spot_of_word(descriptor + u64::from(component) * TEXEL_COMPONENT_BYTES)
    }

    pub fn spot_of_port(&self, program: &Program, port: &Port) -> Option<Spot> {
        let is_number = matches!(program.types[port.ty].shape, Shape::Scalar { .. });
        let is_made_up = !self.given_ports.contains_key(&port.key);
        Spot::of_port(port.key).filter(|_| is_number && is_made_up)
    }

    /// The chosen bits at a spot, which is worked out only if anything is chosen.
    #[inline]
    pub fn chosen(&self, spot: impl FnOnce() -> Option<Spot>) -> Option<u64> {
        if self.overrides.is_empty() { None } else { self.overrides.get(spot()?) }
    }

    pub(super) fn chosen_word(&self, address: u64) -> Option<u32> {
        let bits = self.chosen(|| self.spot_of_word(address))?;
        let class = self.region(address).map(|region| region.resource.class);
        let is_image = class == Some(ResourceClass::Opaque);
        let is_high_half = is_image && !address.is_multiple_of(TEXEL_COMPONENT_BYTES);
        Some(if is_high_half { bits >> 32 } else { bits } as u32)
    }
}
