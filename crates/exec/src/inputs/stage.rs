//! Which invocations run, and their stage inputs and built-ins.

use super::{Inputs, mix, unit};
use crate::machine::SUBGROUP_SIZE;
use crate::program::{Port, PortKey, Program};
use spirula_scalar::Scalar;
use spirula_spirv::{BuiltIn, ExecutionModel};

/// The vertices, or the fragments of one quad, that a graphics shader runs for.
const GRAPHICS_INVOCATIONS: u32 = 4;

/// The workgroups to run, from `first` up to `end` on each axis.
#[derive(Clone, Copy, Debug)]
pub struct Dispatch {
    pub first: [u32; 3],
    pub end: [u32; 3],
}

impl Dispatch {
    /// One workgroup: mostly the first.
    pub fn of(seed: u64) -> Dispatch {
        let hash = mix(seed, 1) as u32;
        let first = if seed % 4 == 3 { [1 + hash % 2, hash / 2 % 2, 0] } else { [0; 3] };
        Dispatch { first, end: first.map(|at| at + 1) }
    }

    pub fn groups(self) -> impl Iterator<Item = [u32; 3]> {
        let axis = move |axis: usize| self.first[axis]..self.end[axis];
        axis(2).flat_map(move |z| axis(1).flat_map(move |y| axis(0).map(move |x| [x, y, z])))
    }
}

#[derive(Clone, Copy)]
pub struct Invocation {
    pub dispatch: Dispatch,
    pub group: [u32; 3],
    /// Within its workgroup, draw or quad.
    pub index: u32,
}

impl Program {
    /// How many invocations run together.
    pub fn invocations(&self) -> u32 {
        match self.model {
            ExecutionModel::GLCompute => self.workgroup_size.iter().product(),
            _ => GRAPHICS_INVOCATIONS,
        }
    }
}

impl Inputs<'_> {
    /// How many invocations of `program` run together on these inputs.
    pub fn invocations(&self, program: &Program) -> u32 {
        let quads = if program.model == ExecutionModel::Fragment { self.quads } else { 1 };
        program.invocations() * quads
    }

    /// The fragments that start as helper invocations, one bit each.
    pub fn helpers(&self, program: &Program) -> u32 {
        if program.model == ExecutionModel::Fragment && self.seed % 4 == 3 { 0b1000 } else { 0 }
    }

    /// The value of one scalar of a stage input of `program`.
    pub fn port(&self, program: &Program, port: &Port, invocation: Invocation) -> Scalar {
        let (ty, index) = (program.types[port.ty].scalar, invocation.index);
        if let Some(given) = self.given_ports.get(&port.variable.id) {
            let per_invocation = program.types[port.variable.ty].slots as usize;
            let at = index as usize * per_invocation + (port.slot - port.variable.slot) as usize;
            return given[at % given.len()].to_scalar(ty);
        }
        let hash = match port.key {
            PortKey::Location { location, component, .. } => {
                mix(mix(!self.seed, location.into()), component.into())
            }
            PortKey::BuiltIn(built_in, component) if ty.is_float() => {
                return Scalar::from_f64(ty, self.float_built_in(built_in, component, index));
            }
            PortKey::BuiltIn(built_in, component) => {
                return Scalar::new(
                    ty,
                    self.built_in(program, built_in, component, invocation).into(),
                );
            }
        };
        let own = mix(hash, index.into());
        // Each quad is of another primitive.
        let hash = if index < GRAPHICS_INVOCATIONS { hash } else { mix(!hash, (index / 4).into()) };
        match program.model {
            ExecutionModel::Fragment if port.flat || !ty.is_float() => {
                self.style.scalar(hash, ty, false)
            }
            ExecutionModel::Fragment if self.style.smooth => {
                Scalar::from_f64(ty, self.style.float(hash) + 0.01 * unit(own))
            }
            _ => self.style.scalar(own, ty, false),
        }
    }

    fn float_built_in(&self, built_in: BuiltIn, component: u32, index: u32) -> f64 {
        let hash = mix(mix(self.seed, built_in.0.into()), component.into());
        match (built_in, component) {
            (BuiltIn::FragCoord, 0 | 1) => {
                f64::from(hash as u32 % 8 * 2 + index / 4 * 2 + (index >> component & 1)) + 0.5
            }
            _ => 0.1 + 0.8 * unit(hash) + 0.01 * unit(mix(hash, index.into())),
        }
    }

    fn built_in(
        &self,
        program: &Program,
        built_in: BuiltIn,
        component: u32,
        at: Invocation,
    ) -> u32 {
        let (axis, size, index) = (component as usize % 3, program.workgroup_size, at.index);
        let local = [index % size[0], index / size[0] % size[1], index / (size[0] * size[1])][axis];
        let lane = index % SUBGROUP_SIZE;
        let below = (1u32 << lane) - 1;
        let hash = (mix(self.seed, built_in.0.into()) >> 32) as u32;
        match built_in {
            BuiltIn::LocalInvocationIndex => index,
            BuiltIn::LocalInvocationId => local,
            BuiltIn::GlobalInvocationId => {
                at.group[axis].wrapping_mul(size[axis]).wrapping_add(local)
            }
            BuiltIn::WorkgroupId => at.group[axis],
            BuiltIn::NumWorkgroups => at.dispatch.end[axis],
            BuiltIn::WorkgroupSize => size[axis],
            BuiltIn::SubgroupSize => SUBGROUP_SIZE,
            BuiltIn::NumSubgroups => program.invocations().div_ceil(SUBGROUP_SIZE),
            BuiltIn::SubgroupId => index / SUBGROUP_SIZE,
            BuiltIn::SubgroupLocalInvocationId => lane,
            _ if component > 0 => 0,
            BuiltIn::SubgroupEqMask => 1 << lane,
            BuiltIn::SubgroupLtMask => below,
            BuiltIn::SubgroupLeMask => below | 1 << lane,
            BuiltIn::SubgroupGeMask => !below,
            BuiltIn::SubgroupGtMask => !below << 1,
            BuiltIn::VertexIndex | BuiltIn::VertexId => index + u32::from(self.seed % 4 == 3),
            BuiltIn::InstanceIndex | BuiltIn::InstanceId => hash % 3,
            BuiltIn::BaseVertex | BuiltIn::BaseInstance => 0,
            BuiltIn::HelperInvocation => self.helpers(program) >> lane & 1,
            BuiltIn::SampleMask => 1 | (hash % 16),
            BuiltIn::ShadingRateKHR => hash & 0b0101,
            _ => hash % 2,
        }
    }
}
