//! Variables, pointers, and the instructions that go through them.

mod access;
mod chains;
mod classes;
pub(crate) mod dynamic;
mod operands;
mod pointers;
mod variable_pointers;
mod variables;
mod vulkan_variables;

pub(crate) use access::{copy, load, store};
pub(crate) use chains::{array_length, buffer_pointer, chain, raw_chain};
pub(crate) use classes::check_use;
pub(crate) use operands::{Access, memory_operands};
pub(crate) use pointers::{comparison, logical_operands, logical_result};
pub(crate) use variable_pointers::check_module;
pub(crate) use variables::variable;

use crate::prelude::*;

/// The type and storage class of an operand that must be a pointer.
#[inline(always)]
fn pointer<'a>(cx: &'a Cx, id: Id, role: &str) -> Check<(Ty<'a>, StorageClass)> {
    let ty = cx.type_of(id);
    match ty.storage_class() {
        Some(class) => Ok((ty, class)),
        None => bail!("the {role} %{id} is not a pointer"),
    }
}
