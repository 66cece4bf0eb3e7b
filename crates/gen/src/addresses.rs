//! The push constants, and the buffers behind their addresses:
//!
//! ```glsl
//! layout(buffer_reference) buffer Node { Node next; uint words[]; };
//! layout(push_constant) uniform Push { uint table[9]; Node first; Node second; };
//! ```
//!
//! Any two addresses may be of one buffer, in which each invocation has its own part.

use crate::Generator;
use crate::builder::Id;
use crate::types::{Scalar, Ty};
use crate::uniformity::TABLE_LENGTH;

const CLASS: &str = "PhysicalStorageBuffer";

#[derive(Clone, Copy)]
pub struct PushConstants {
    variable: Id,
    /// The type of a pointer to a node, from SPIR-V 1.3 on.
    address: Option<Id>,
}

impl Generator<'_, '_> {
    fn push_constants(&mut self) -> PushConstants {
        if let Some(declared) = self.push_constants {
            return declared;
        }
        let (uint, length) = (self.out.ty(&Ty::UINT), self.out.uint(TABLE_LENGTH));
        let table = self.out.global(&format!("OpTypeArray {uint} {length}"));
        self.out.decorate(table, "ArrayStride 4");
        let address = (self.interface.minor >= 3).then(|| self.declare_node());
        let after_table = (4 * TABLE_LENGTH).next_multiple_of(8);
        let block = match address {
            Some(address) => {
                self.laid_out(&[(table, 0), (address, after_table), (address, after_table + 8)])
            }
            None => self.laid_out(&[(table, 0)]),
        };
        let variable = self.interface.declarer(&mut self.out).global("PushConstant", block, None);
        *self.push_constants.insert(PushConstants { variable, address })
    }

    /// A block of these types at these offsets.
    fn laid_out(&mut self, members: &[(Id, u32)]) -> Id {
        let types: String = members.iter().map(|(ty, _)| format!(" {ty}")).collect();
        let block = self.out.global(&format!("OpTypeStruct{types}"));
        self.out.decorate(block, "Block");
        for (member, (_, offset)) in (0..).zip(members) {
            self.out.decorate_member(block, member, &format!("Offset {offset}"));
        }
        block
    }

    fn declare_node(&mut self) -> Id {
        self.require_extension("SPV_KHR_physical_storage_buffer", 5);
        self.out.capabilities.insert("PhysicalStorageBufferAddresses");
        let (address, uint) = (self.out.id(), self.out.ty(&Ty::UINT));
        self.out.global_line(&format!("OpTypeForwardPointer {address} {CLASS}"));
        let words = self.out.global(&format!("OpTypeRuntimeArray {uint}"));
        self.out.decorate(words, "ArrayStride 4");
        let node = self.laid_out(&[(address, 0), (words, 8)]);
        self.out.global_line(&format!("{address} = OpTypePointer {CLASS} {node}"));
        address
    }

    /// The index must be uniform.
    pub(crate) fn read_push_constant(&mut self, index: Id) -> Id {
        let (block, table) = (self.push_constants().variable, self.out.uint(0));
        let pointer = self.out.pointer("PushConstant", &Ty::UINT);
        let element = self.out.value(&format!("OpAccessChain {pointer} {block} {table} {index}"));
        self.out.emit("OpLoad", &Ty::UINT, &[element])
    }

    /// Loads the address in a member of a block.
    fn address_in(&mut self, class: &str, block: Id, member: u32, address: Id) -> Id {
        let pointer = self.out.intern(format!("OpTypePointer {class} {address}"));
        let (member, aligned) =
            (self.out.uint(member), if class == CLASS { "Aligned 8" } else { "" });
        let place = self.out.value(&format!("OpAccessChain {pointer} {block} {member}"));
        self.out.value(&format!("OpLoad {address} {place} {aligned}"))
    }

    /// The address of a node, in one of the ways that shaders come by one.
    fn node(&mut self) -> Id {
        let PushConstants { variable, address } = self.push_constants();
        let (address, member) = (address.expect("SPIR-V 1.3"), self.choices.between(1, 2));
        let node = self.address_in("PushConstant", variable, member, address);
        match self.choices.below(8) {
            4 => self.address_in(CLASS, node, 0, address),
            5 => {
                let ulong = Ty::Basic(Scalar::Int { width: 64, signed: false }, 1);
                let number = self.out.emit("OpConvertPtrToU", &ulong, &[node]);
                self.out.value(&format!("OpConvertUToPtr {address} {number}"))
            }
            6 => {
                let other = self.address_in("PushConstant", variable, 3 - member, address);
                let condition = self.uniform_condition();
                self.out.value(&format!("OpSelect {address} {condition} {node} {other}"))
            }
            7 => {
                let local = self.out.local_of(address, None);
                self.out.decorate(local, "AliasedPointer");
                self.out.store(local, node);
                self.out.value(&format!("OpLoad {address} {local}"))
            }
            _ => node,
        }
    }

    fn word_at_address(&mut self) -> Id {
        let (node, words, at) = (self.node(), self.out.uint(1), self.own_word());
        let pointer = self.out.pointer(CLASS, &Ty::UINT);
        self.out.value(&format!("OpAccessChain {pointer} {node} {words} {at}"))
    }

    pub(crate) fn read_at_address(&mut self) -> Id {
        let word = self.word_at_address();
        let load = self.out.instruction("OpLoad", &Ty::UINT, &[word]);
        let volatile = if self.choices.one_in(8) { "Volatile|" } else { "" };
        self.out.value(&format!("{load} {volatile}Aligned 4"))
    }

    /// Often between two reads, whose difference shows whether they were of the same word.
    pub(crate) fn write_at_address(&mut self, value: Id) {
        let before = self.choices.one_in(2).then(|| self.read_at_address());
        let word = self.word_at_address();
        self.out.line(&format!("OpStore {word} {value} Aligned 4"));
        if let Some(before) = before {
            let after = self.read_at_address();
            let change = self.out.emit("OpISub", &Ty::UINT, &[after, before]);
            self.accumulate(change);
        }
    }
}
