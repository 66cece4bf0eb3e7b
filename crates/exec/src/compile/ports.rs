//! The keys by which the inputs and outputs of two modules are matched.

use super::Compiler;
use crate::program::{Port, PortKey, Variable};
use crate::qualifiers::Qualifiers;
use crate::types::{Decorations, Packing, Shape, TypeId, Types, View};
use spirula_spirv::{Decoration, StorageClass};

/// The views of one vertex count as elements this far apart, which no array of vertices reaches.
const VIEW_STRIDE: u32 = 1 << 12;

impl Compiler<'_> {
    /// The scalars of an input or output variable.
    pub(super) fn ports(&self, variable: Variable, class: StorageClass) -> Vec<Port> {
        let (types, decorations) = (&self.program.types, self.decorated(variable.id));
        let first_member = match &types[types.without_arrays(variable.ty)].shape {
            Shape::Struct(members) => members.first().map(|member| member.decorations),
            _ => None,
        };
        let has =
            |test: fn(Decorations) -> bool| test(decorations) || first_member.is_some_and(test);
        let is_data = !matches!(class, StorageClass::Input | StorageClass::Output)
            && decorations.built_in.is_none()
            || has(|d| d.per_task);
        let is_arrayed = has(|d| d.qualifiers.has(Decoration::PerVertexKHR))
            || self.program.stage.is_arrayed(class)
                && !has(|d| d.qualifiers.has(Decoration::Patch));
        let mut lister = PortLister {
            types,
            ports: Vec::new(),
            variable,
            slot: variable.slot,
            location: 0,
            element: 0,
        };
        match types[variable.ty].shape {
            _ if is_data => {
                let view = View::new(variable.ty, Packing::REGISTERS);
                types.for_each_scalar(view, 0, &mut |index, ty| {
                    lister.push(PortKey::Data(class, index as u32), ty, Qualifiers::default());
                });
            }
            Shape::Array { element, count: Some(count), .. }
                if is_arrayed && types[element].slots > 0 =>
            {
                for index in 1..=count {
                    (lister.location, lister.element) = (0, index);
                    lister.decorated(element, decorations, Qualifiers::default());
                }
            }
            _ => lister.decorated(variable.ty, decorations, Qualifiers::default()),
        }
        lister.ports
    }
}

/// Gives each scalar of a stage input or output its location and component, as Vulkan counts them.
struct PortLister<'a> {
    types: &'a Types,
    ports: Vec<Port>,
    variable: Variable,
    slot: u32,
    location: u32,
    element: u32,
}

impl PortLister<'_> {
    fn push(&mut self, key: PortKey, ty: TypeId, qualifiers: Qualifiers) {
        self.ports.push(Port { key, slot: self.slot, ty, qualifiers, variable: self.variable });
        self.slot += 1;
    }

    fn decorated(&mut self, ty: TypeId, decorations: Decorations, outer: Qualifiers) {
        self.location = decorations.location.unwrap_or(self.location);
        self.list(
            ty,
            &Decorations { qualifiers: outer.with(decorations.qualifiers), ..decorations },
        );
    }

    fn list(&mut self, ty: TypeId, decorations: &Decorations) {
        let types = self.types;
        match types[ty].shape {
            _ if types[ty].slots == 0 => {}
            _ if decorations.built_in.is_some() => self.scalars(ty, decorations),
            // The views share their locations.
            Shape::Array { element, count: Some(count), .. } if decorations.per_view => {
                let (location, vertex) = (self.location, self.element);
                for view in 0..count {
                    (self.location, self.element) =
                        (location, vertex.wrapping_add(view.wrapping_mul(VIEW_STRIDE)));
                    self.list(element, &Decorations { per_view: false, ..*decorations });
                }
                self.element = vertex;
            }
            Shape::Struct(ref members) => {
                for member in members {
                    self.decorated(member.ty, member.decorations, decorations.qualifiers);
                }
            }
            Shape::Matrix { element, count } | Shape::Array { element, count: Some(count), .. } => {
                (0..count).for_each(|_| self.list(element, decorations));
            }
            _ => self.scalars(ty, decorations),
        }
    }

    /// Lists a built-in, or a scalar or vector that starts a location.
    fn scalars(&mut self, ty: TypeId, decorations: &Decorations) {
        let Decorations { built_in, blend_index, qualifiers, .. } = *decorations;
        let (types, element, mut next) = (self.types, self.element, decorations.component % 4);
        types.for_each_scalar(View::new(ty, Packing::REGISTERS), 0, &mut |index, ty| {
            let (location, component) = (self.location.wrapping_add(next / 4), next % 4);
            let key = match built_in {
                Some(built_in) => PortKey::BuiltIn(built_in, element << 16 | index as u32),
                None => PortKey::Location { element, location, component, blend_index },
            };
            self.push(key, ty, qualifiers);
            next += types[ty].scalar.width().div_ceil(32);
        });
        self.location = self.location.wrapping_add(next.div_ceil(4));
    }
}
