//! Which invocations run, and their stage inputs and built-ins.

use super::{Inputs, device_address, mix, unit};
use crate::program::{Port, PortKey, Program, SUBGROUP_SIZE, Variable};
use crate::stage::Team;
use crate::types::{Shape, TypeId};
use spirula_scalar::{Scalar, Type};
use spirula_spirv::{BuiltIn, Decoration, StorageClass};

/// The vertices, primitives or rays, or the fragments of one quad, that a shader runs for.
const GRAPHICS_INVOCATIONS: u32 = 4;

/// The 64-bit arguments of kernels are mostly offsets and strides in bytes. They are made multiples
/// of this, which aligns them for a vector of four floats.
const BYTE_OFFSET_UNIT: u64 = 16;

/// The width and height of a launch of rays.
const LAUNCH_SIDE: u32 = 16;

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

/// A workgroup size for a kernel. Each assumes its own, so the seeds go through the usual ones. There
/// are nine, which pairs each with every style of input.
pub fn kernel_size(seed: u64) -> [u32; 3] {
    const SIZES: [[u32; 3]; 9] = [
        [32, 1, 1],
        [4, 4, 1],
        [64, 1, 1],
        [16, 16, 1],
        [8, 1, 1],
        [256, 1, 1],
        [2, 2, 2],
        [1, 1, 1],
        [8, 8, 1],
    ];
    SIZES[(seed % SIZES.len() as u64) as usize]
}

impl Inputs<'_> {
    /// How many invocations of `program` run together on these inputs.
    pub fn invocations(&self, program: &Program) -> u32 {
        match program.stage.team {
            Team::Workgroup | Team::Patch => self.workgroup_size(program).iter().product(),
            Team::Quad => GRAPHICS_INVOCATIONS * self.quads,
            Team::Strangers => GRAPHICS_INVOCATIONS,
        }
    }

    pub fn workgroup_size(&self, program: &Program) -> [u32; 3] {
        program.workgroup_size.unwrap_or(self.kernel_size)
    }

    /// A scalar of what the event with this number gets back.
    pub fn reply(
        &self,
        program: &Program,
        ty: TypeId,
        scalar: u32,
        event: u32,
        invocation: u32,
    ) -> Scalar {
        let key = PortKey::Data(StorageClass::RayPayloadKHR, scalar);
        let port = Port {
            key,
            slot: 0,
            ty,
            qualifiers: Default::default(),
            variable: Variable { id: 0, ty, slot: 0 },
        };
        let index = event.wrapping_mul(GRAPHICS_INVOCATIONS).wrapping_add(invocation);
        self.port(program, &port, Invocation { dispatch: Dispatch::of(0), group: [0; 3], index })
    }

    /// The fragments that start as helper invocations, one bit each.
    pub fn helpers(&self, program: &Program) -> u32 {
        if program.stage.is_fragment() && self.seed % 4 == 3 { 0b1000 } else { 0 }
    }

    /// The value of one scalar of a stage input of `program`.
    pub fn port(&self, program: &Program, port: &Port, invocation: Invocation) -> Scalar {
        let (ty, index) = (program.types[port.ty].scalar, invocation.index);
        if let Some(given) = self.given_ports.get(&port.key) {
            return given[index as usize % given.len()].to_scalar(ty);
        }
        if let Some(bits) = self.chosen(|| self.spot_of_port(program, port)) {
            // Neighbours keep their distance in the built-ins that tell them apart.
            let value = Scalar::new(ty, bits);
            return match port.key {
                PortKey::BuiltIn(BuiltIn::VertexIndex, _) => {
                    Scalar::new(ty, bits.wrapping_add(index.into()))
                }
                PortKey::BuiltIn(BuiltIn::FragCoord, axis @ (0 | 1)) if ty.is_float() => {
                    let pixel = value.to_f64().floor() + f64::from(index >> axis & 1);
                    Scalar::from_f64(ty, pixel + 0.5)
                }
                _ => value,
            };
        }
        let hash = match port.key {
            PortKey::Location { element, location, component, .. } => mix(
                mix(!self.seed, location.into()),
                u64::from(element) << 32 | u64::from(component),
            ),
            PortKey::Data(class, scalar) => mix(mix(self.seed, class.0.into()), scalar.into()),
            PortKey::BuiltIn(built_in, component) if ty.is_float() => {
                return Scalar::from_f64(
                    ty,
                    self.float_built_in(program, built_in, component, index),
                );
            }
            PortKey::BuiltIn(built_in, component) => {
                return Scalar::new(
                    ty,
                    self.built_in(program, built_in, component, invocation).into(),
                );
            }
        };
        let index = if program.stage.shares_inputs() { 0 } else { index };
        let own = mix(hash, index.into());
        // Each quad is of another primitive.
        let hash = if index < GRAPHICS_INVOCATIONS { hash } else { mix(!hash, (index / 4).into()) };
        match program.stage.team {
            _ if matches!(program.types[port.ty].shape, Shape::Pointer { .. }) => {
                Scalar::new(ty, device_address(port.ty, own))
            }
            _ if program.stage.is_kernel && ty == Type::I64 && self.seed % 4 != 3 => Scalar::new(
                ty,
                self.style.scalar(own, ty, false).bits.wrapping_mul(BYTE_OFFSET_UNIT),
            ),
            Team::Quad if port.qualifiers.has(Decoration::Flat) || !ty.is_float() => {
                self.style.scalar(hash, ty, false)
            }
            Team::Quad if self.style.smooth => {
                Scalar::from_f64(ty, self.style.float(hash) + 0.01 * unit(own))
            }
            _ => self.style.scalar(own, ty, false),
        }
    }

    fn float_built_in(
        &self,
        program: &Program,
        built_in: BuiltIn,
        component: u32,
        index: u32,
    ) -> f64 {
        let hash = mix(mix(self.seed, built_in.0.into()), component.into());
        let own = unit(mix(hash, if program.stage.shares_inputs() { 0 } else { index.into() }));
        match (built_in, component) {
            (BuiltIn::FragCoord, 0 | 1) => {
                f64::from(hash as u32 % 8 * 2 + index / 4 * 2 + (index >> component & 1)) + 0.5
            }
            _ if program.stage.is_fragment() => 0.1 + 0.8 * unit(hash) + 0.01 * own,
            (BuiltIn::RayTminKHR, _) => 0.1 * own,
            (BuiltIn::RayTmaxKHR | BuiltIn::HitTNV, _) => 0.5 + 4.0 * own,
            (BuiltIn::TessCoord | BuiltIn::PointSize | BuiltIn::CurrentRayTimeNV, _) => own,
            (BuiltIn::TessLevelInner | BuiltIn::TessLevelOuter, _) => 1.0 + 7.0 * own,
            // The `w` of a position keeps the point in view.
            (BuiltIn::Position, _) if component & 3 == 3 => 1.0 + own,
            _ => 2.0 * own - 1.0,
        }
    }

    fn built_in(
        &self,
        program: &Program,
        built_in: BuiltIn,
        component: u32,
        at: Invocation,
    ) -> u32 {
        let (axis, size, index) = (component as usize % 3, self.workgroup_size(program), at.index);
        let local = [index % size[0], index / size[0] % size[1], index / (size[0] * size[1])][axis];
        let lane = index % SUBGROUP_SIZE;
        let below = (1u32 << lane) - 1;
        let hash = (mix(self.seed, built_in.0.into()) >> 32) as u32;
        let base = u32::from(self.seed % 4 == 3);
        let global_size = |axis: usize| at.dispatch.end[axis].wrapping_mul(size[axis]);
        match built_in {
            BuiltIn::LocalInvocationIndex => index,
            BuiltIn::LocalInvocationId => local,
            BuiltIn::GlobalInvocationId => {
                at.group[axis].wrapping_mul(size[axis]).wrapping_add(local)
            }
            BuiltIn::WorkgroupId => at.group[axis],
            BuiltIn::NumWorkgroups => at.dispatch.end[axis],
            BuiltIn::WorkgroupSize | BuiltIn::EnqueuedWorkgroupSize => size[axis],
            BuiltIn::GlobalSize => global_size(axis),
            BuiltIn::GlobalOffset => 0,
            BuiltIn::GlobalLinearId => (0..3).rev().fold(0u32, |linear, axis| {
                let id = self.built_in(program, BuiltIn::GlobalInvocationId, axis, at);
                linear.wrapping_mul(global_size(axis as usize)).wrapping_add(id)
            }),
            BuiltIn::WorkDim => {
                (1..3).rfind(|&axis| global_size(axis) > 1).map_or(1, |axis| axis as u32 + 1)
            }
            BuiltIn::LaunchSizeKHR => [LAUNCH_SIDE, LAUNCH_SIDE, 1][axis],
            BuiltIn::LaunchIdKHR => {
                let corner = (hash >> (8 * axis)) % (LAUNCH_SIDE / 2) * 2;
                [corner + index % 2, corner + index / 2, 0][axis]
            }
            BuiltIn::SubgroupSize if program.stage.is_kernel => {
                SUBGROUP_SIZE.min(self.invocations(program) - (index - lane))
            }
            BuiltIn::SubgroupSize | BuiltIn::SubgroupMaxSize => SUBGROUP_SIZE,
            BuiltIn::NumSubgroups | BuiltIn::NumEnqueuedSubgroups => {
                self.invocations(program).div_ceil(SUBGROUP_SIZE)
            }
            BuiltIn::SubgroupId => index / SUBGROUP_SIZE,
            BuiltIn::SubgroupLocalInvocationId => lane,
            _ if component > 0 => 0,
            BuiltIn::SubgroupEqMask => 1 << lane,
            BuiltIn::SubgroupLtMask => below,
            BuiltIn::SubgroupLeMask => below | 1 << lane,
            BuiltIn::SubgroupGeMask => !below,
            BuiltIn::SubgroupGtMask => !below << 1,
            BuiltIn::VertexIndex | BuiltIn::VertexId => index + base,
            BuiltIn::InstanceIndex | BuiltIn::InstanceId => hash % 3 + base,
            BuiltIn::BaseVertex | BuiltIn::BaseInstance => base,
            BuiltIn::HelperInvocation => self.helpers(program) >> lane & 1,
            BuiltIn::SampleMask => 1 | (hash % 16),
            BuiltIn::ShadingRateKHR => hash & 0b0101,
            BuiltIn::InvocationId if program.stage.team == Team::Patch => index,
            BuiltIn::InvocationId => index % program.instances.max(1),
            BuiltIn::PatchVertices => 3 + hash % 2,
            BuiltIn::MeshViewCountNV => 1 + hash % 2,
            BuiltIn::HitKindKHR => 0xfe + (hash >> lane) % 2,
            BuiltIn::PrimitiveId
            | BuiltIn::InstanceCustomIndexKHR
            | BuiltIn::RayGeometryIndexKHR
                if program.stage.team == Team::Strangers =>
            {
                (hash >> lane) % 8
            }
            _ => hash % 2,
        }
    }
}
