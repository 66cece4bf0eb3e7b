//! What a run reads. Each value is a function of the seed and of its place in the interface (a
//! binding and an offset, a location, a built-in), so ids, names and order do not matter.

mod given;
mod overrides;
mod stage;
mod style;

pub use stage::{Dispatch, Invocation};
pub use style::{STYLE_COUNT, mix, unit};

use crate::address::Address;
use crate::error::{Result, Stop};
use crate::overrides::Overrides;
use crate::program::{PortKey, Program, Resource, ResourceClass};
use crate::types::{DESCRIPTOR_SHIFT, Packing, Shape, TypeId, Types, View};
use crate::{Binding, ErrorKind, Number};
use rustc_hash::FxHashMap;
use style::Style;

pub const DESCRIPTORS_PER_RUNTIME_ARRAY: u32 = 1024;

/// The elements of a runtime array: few if the shader asks, since it may loop over all of them.
/// On half of the later seeds they are fewer than a workgroup has invocations, which tests the guard.
const TINY_ARRAY: u64 = 5;
const SHORT_ARRAY: u64 = 256;
const LONG_ARRAY: u64 = 1 << 24;

const MAX_BUFFER_BYTES: u64 = 1 << 31;
const MAX_RESOURCES: usize = 0x7fff;

/// Device addresses of one type point to one of 2 to this power buffers, so that some alias.
const DEVICE_BUFFER_BITS: u32 = 2;

/// A storage image keeps each of a texel's four components in this many bytes.
pub const TEXEL_COMPONENT_BYTES: u64 = 8;

/// A made-up pointer of the type `ty`.
fn device_address(ty: TypeId, hash: u64) -> u64 {
    let buffer = u64::from(ty) << DEVICE_BUFFER_BITS | hash >> (64 - DEVICE_BUFFER_BITS);
    Address::DEVICE | buffer << DESCRIPTOR_SHIFT
}

/// The initial contents of a resource.
pub struct Region<'a> {
    pub resource: Resource,
    /// The type behind one descriptor.
    pub ty: TypeId,
    /// In bytes.
    pub size: u64,
    /// Stands for its binding.
    key: u64,
    given: Option<&'a [u8]>,
    /// The index of the region whose memory it uses: its own, unless it has an alias.
    home: usize,
    /// A kernel's buffer of bytes, which it may read as any type.
    is_untyped: bool,
}

/// The inputs of one seed. They follow the types of one program, and can be given to any other
/// with the same interface.
pub struct Inputs<'a> {
    pub types: &'a Types,
    pub seed: u64,
    /// How many quads a fragment shader runs for.
    pub quads: u32,
    /// The workgroup size of a kernel that does not fix it.
    pub kernel_size: [u32; 3],
    pub overrides: Overrides,
    style: Style,
    /// Sorted by binding and class.
    regions: Vec<Region<'a>>,
    /// The scalars of stage inputs that the user gave: of one invocation after the other.
    pub given_ports: FxHashMap<PortKey, Vec<Number>>,
}

impl<'a> Inputs<'a> {
    pub fn new(program: &'a Program, seed: u64) -> Result<Inputs<'a>> {
        let types = &program.types;
        let mut resources = program.resources.clone();
        // Of several variables with one binding, a used one decides the types.
        resources.sort_by_key(|r| (r.binding, r.class, r.variable.slot == 0));
        resources.dedup_by_key(|r| (r.binding, r.class));
        if resources.len() > MAX_RESOURCES {
            return Err(Stop::unsupported(format_args!("more than {MAX_RESOURCES} resources")));
        }
        let length = match program.asks_array_length {
            true if seed >= STYLE_COUNT && mix(seed, 2).is_multiple_of(2) => TINY_ARRAY,
            true => SHORT_ARRAY,
            false => LONG_ARRAY,
        };
        let region = |(home, resource): (usize, Resource)| {
            let ty = types.without_arrays(resource.variable.ty);
            let (fixed, stride) = types.extent(View::new(ty, Packing::Explicit));
            let size = fixed.saturating_add(stride.saturating_mul(length)).min(MAX_BUFFER_BYTES);
            let place = match resource.binding {
                Binding::Descriptor { set, binding } => u64::from(set) << 32 | u64::from(binding),
                Binding::PushConstants => u64::MAX,
                Binding::ShaderRecord => u64::MAX - 1,
                Binding::ResourceHeap => u64::MAX - 2,
                Binding::SamplerHeap => u64::MAX - 3,
            };
            let key = mix(mix(seed, resource.class as u64), place);
            let is_untyped = program.stage.is_kernel && stride == 1;
            Region { resource, ty, size, key, given: None, home, is_untyped }
        };
        let regions = resources.into_iter().enumerate().map(region).collect();
        Ok(Inputs {
            types,
            seed,
            quads: 1,
            kernel_size: stage::kernel_size(seed),
            overrides: Overrides::default(),
            style: Style::of(seed),
            regions,
            given_ports: FxHashMap::default(),
        })
    }

    /// Replaces the made-up contents of a buffer; of each, if it is an array of them.
    pub fn give_buffer(&mut self, binding: Binding, bytes: &'a [u8]) -> Result<()> {
        let mut result = Err(Stop::bad_option(format_args!("there is no buffer at {binding}")));
        for region in self.regions.iter_mut().filter(|region| region.resource.is_buffer_at(binding))
        {
            let (needed, _) = self.types.extent(View::new(region.ty, Packing::Explicit));
            let size = bytes.len() as u64;
            if !(needed..=MAX_BUFFER_BYTES).contains(&size) {
                return Err(Stop::bad_option(format_args!(
                    "{binding} takes {needed} to {MAX_BUFFER_BYTES} bytes, and got {size}"
                )));
            }
            (region.size, region.given, result) = (size, Some(bytes), Ok(()));
        }
        result
    }

    /// Makes two bindings one buffer; element by element, if they are arrays. It has the contents
    /// that were given for either, and otherwise the type of the one that can be written.
    pub fn alias(&mut self, first: Binding, second: Binding) -> Result<()> {
        let home_of = |binding| {
            let region = self.regions.iter().rfind(|region| region.resource.is_buffer_at(binding));
            let found = region.filter(|_| binding != Binding::PushConstants);
            let missing = || Stop::bad_option(format_args!("there is no buffer at {binding}"));
            found.map(|region| region.home).ok_or_else(missing)
        };
        let mut homes = [home_of(first)?, home_of(second)?];
        homes.sort_by_key(|&home| (!self.regions[home].resource.is_output, home));
        let [kept, other] = homes.map(|home| &self.regions[home]);
        let (given, size) = match (kept.given, other.given) {
            (Some(a), Some(b)) if a != b => {
                return Err(Stop::bad_option(format_args!(
                    "{first} and {second} are one buffer, and were given different bytes"
                )));
            }
            (Some(bytes), _) | (_, Some(bytes)) => (Some(bytes), bytes.len() as u64),
            (None, None) => (None, kept.size.max(other.size)),
        };
        for region in self.regions.iter_mut().filter(|region| homes.contains(&region.home)) {
            (region.home, region.given, region.size) = (homes[0], given, size);
        }
        Ok(())
    }

    /// Makes the storage buffers that are not read-only start as zeros.
    pub fn clear_outputs(&mut self) {
        for region in self.regions.iter_mut().filter(|region| region.resource.is_output) {
            region.given = Some(&[]);
        }
    }

    /// The address of a resource of this or another program.
    pub fn address_of(&self, resource: &Resource) -> Result<u64> {
        let key = |resource: &Resource| (resource.binding, resource.class);
        match self.regions.binary_search_by_key(&key(resource), |region| key(&region.resource)) {
            Ok(index) => {
                Ok(Address::RESOURCES
                    | (self.regions[index].home as u64) << Address::RESOURCE_SHIFT)
            }
            Err(_) => Err(Stop::new(
                ErrorKind::Unsupported,
                format_args!(
                    "the interfaces differ: only this module has such a resource at {}",
                    resource.binding
                ),
            )),
        }
    }

    pub fn region(&self, address: u64) -> Option<&Region<'a>> {
        let index = address.checked_sub(Address::RESOURCES)? >> Address::RESOURCE_SHIFT;
        self.regions.get(index as usize)
    }

    /// The index of the descriptor that an address belongs to, within its array.
    pub fn element(address: u64) -> u16 {
        (address >> DESCRIPTOR_SHIFT) as u16
    }

    /// A number that stands for the descriptor or the device buffer at `address`.
    pub fn key(&self, address: u64) -> u64 {
        match self.region(address) {
            Some(region) => mix(region.key, Inputs::element(address).into()),
            None => mix(self.seed, address >> DESCRIPTOR_SHIFT & ((1 << DEVICE_BUFFER_BITS) - 1)),
        }
    }

    /// The bytes from `address` to the end of its buffer.
    pub fn bytes_left(&self, address: u64) -> u64 {
        let size = self.region(address).map_or(MAX_BUFFER_BYTES, |region| region.size);
        size.saturating_sub(address & Address::OFFSET_MASK)
    }

    /// The address and the type of the scalar that covers a byte; `None` for padding. `path` is as
    /// in [`Types::scalar_at`].
    pub fn scalar_at(&self, address: u64, path: impl FnMut(TypeId, u64)) -> Option<(u64, TypeId)> {
        let mut offset = address & Address::OFFSET_MASK;
        let ty = match self.region(address) {
            Some(region) => region.ty,
            None => {
                let number = address.checked_sub(Address::DEVICE)? >> DESCRIPTOR_SHIFT;
                let pointer = TypeId::try_from(number >> DEVICE_BUFFER_BITS).ok()?;
                let Shape::Pointer { pointee, stride, .. } = self.types[pointer].shape else {
                    return None;
                };
                offset = offset.checked_rem(stride.into()).unwrap_or(offset);
                pointee?
            }
        };
        if let Shape::Image(image) = self.types[ty].shape {
            return Some((address - offset % TEXEL_COMPONENT_BYTES, image.texel));
        }
        let (start, ty) = self.types.scalar_at(View::new(ty, Packing::Explicit), offset, path)?;
        Some((address - (offset - start), ty))
    }

    /// The initial value of the word at `address`; `None` in shared memory.
    pub fn word(&self, address: u64) -> Option<u32> {
        if address >= Address::SHARED {
            return None;
        }
        let (region, offset) = (self.region(address), address & Address::OFFSET_MASK);
        if let Some(given) = region.and_then(|region| region.given) {
            let byte = |at| given.get(offset as usize + at).copied().unwrap_or(0);
            return Some(u32::from_le_bytes([0, 1, 2, 3].map(byte)));
        }
        if let Some(chosen) = self.chosen_word(address) {
            return Some(chosen);
        }
        let is_data = region.is_some_and(|region| region.resource.class != ResourceClass::Uniform);
        let (key, mut bits, mut byte) = (self.key(address), 0, 0);
        if region.is_some_and(|region| region.is_untyped)
            && let Some(word) = style::untyped_word(key, mix(key, offset))
        {
            return Some(word);
        }
        while byte < 4 {
            let (start, ty) = match self.scalar_at(address + byte, |_, _| {}) {
                Some(found) => found,
                None if byte == 0 => return Some((mix(key, offset) % 8) as u32),
                None => break,
            };
            let hash = mix(key, start & Address::OFFSET_MASK);
            let value = match self.types[ty].shape {
                Shape::Pointer { .. } => device_address(ty, hash),
                _ => self.style.scalar(hash, self.types[ty].scalar, is_data).bits,
            };
            let skipped = address + byte - start;
            bits |= ((value >> (8 * skipped)) << (8 * byte)) as u32;
            byte += self.types.scalar_size(ty).saturating_sub(skipped).max(1);
        }
        Some(bits)
    }
}
