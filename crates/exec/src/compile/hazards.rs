//! Puts a watch on each access to a resource, and on each value that must be uniform.

use super::{Compiler, args_from};
use crate::hazards::{Marking, Watched};
use crate::program::{Action, Arg, Step};
use crate::types::{Packing, Shape, View};
use spirula_spirv::{Class, Id, Inst, Op, StorageClass, Views};

/// How many instructions before an access are searched for `NonUniform` and for indices. Compilers
/// write fewer than half as many, and the bound keeps a long chain from taking quadratic time.
const MAX_SOURCES: usize = 32;

/// The position of the base among the arguments of an access chain.
fn base_of(op: Op) -> Option<usize> {
    use Op::*;
    match op {
        AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain => Some(0),
        UntypedAccessChainKHR
        | UntypedInBoundsAccessChainKHR
        | UntypedPtrAccessChainKHR
        | UntypedInBoundsPtrAccessChainKHR => Some(1),
        _ => None,
    }
}

/// The operands of `inst` through which it may reach a resource. Making a pointer or a handle, and
/// passing one on, is no access: Vulkan needs a descriptor only once its memory is used.
fn accessed(inst: Inst<'_>) -> &[Id] {
    use Op::*;
    let range = match inst.op() {
        SampledImage | Image | ImageTexelPointer | ImageSparseTexelsResident => 0..0,
        Load | Store | ArrayLength | CooperativeMatrixLoadKHR | CooperativeMatrixStoreKHR => 0..1,
        CooperativeMatrixLoadNV | CooperativeMatrixStoreNV => 0..1,
        TraceRayKHR | TraceRayMotionNV | TraceNV | TraceMotionNV => 0..1,
        CopyMemory | CopyMemorySized => 0..2,
        UntypedArrayLengthKHR | RayQueryInitializeKHR => 1..2,
        op if matches!(op.info().class, Class::Atomic | Class::Image) => 0..1,
        _ => 0..0,
    };
    inst.args().get(range).unwrap_or(&[])
}

impl Compiler<'_> {
    /// Comes before the steps of `inst`. What cannot be decoded is left to those to report.
    pub(super) fn watch_operands(&mut self, inst: Inst) {
        use StorageClass as C;
        for &id in accessed(inst) {
            let Ok(value) = self.lookup(id) else { continue };
            let watched = match self.program.types[value.ty].shape {
                Shape::Image(_) | Shape::Handle => Watched::Handle,
                Shape::Pointer { class: C::PushConstant, .. } => {
                    self.watch_array_indices(id);
                    continue;
                }
                Shape::Pointer {
                    class: C::Uniform | C::StorageBuffer | C::PhysicalStorageBuffer | C::Image,
                    ..
                } => Watched::Pointer,
                _ => continue,
            };
            if let Ok(arg) = self.arg(id) {
                self.watch(arg, watched(self.marking(id)));
            }
        }
    }

    /// Comes after the steps of `inst`.
    pub(super) fn watch_result(&mut self, inst: Inst) {
        if inst.type_id() != 0
            && self.decorated(inst.result_id()).uniform
            && self.values[inst.index()].is_some_and(|value| self.len(value.ty) > 0)
            && let Ok(arg) = self.arg(inst.result_id())
        {
            self.watch(arg, Watched::Promise);
        }
    }

    /// It is no work of the shader's, and so has no cost.
    fn watch(&mut self, arg: Arg, watched: Watched) {
        self.program.has_uniform_operands |=
            matches!(watched, Watched::PushConstantIndex | Watched::Promise);
        self.program.steps.push(Step { action: Action::Watch(arg, watched), inst: self.inst });
    }

    fn marking(&self, operand: Id) -> Marking {
        if self.decorated(operand).non_uniform {
            return Marking::Operand;
        }
        let mut sources = smallvec::SmallVec::<[Id; 8]>::from_slice(&[operand]);
        for _ in 0..MAX_SOURCES {
            let Some(def) = sources.pop().and_then(|id| self.module.def(id)) else { break };
            if self.decorated(def.result_id()).non_uniform {
                return Marking::Source;
            }
            match def.op() {
                Op::Load | Op::CopyObject | Op::Image | Op::ImageTexelPointer => {
                    sources.push(def.arg(0))
                }
                // The first index is the one that picks the descriptor.
                op if base_of(op).is_some() || op == Op::SampledImage => {
                    sources.extend(args_from(def, base_of(op).unwrap_or(0)).iter().copied().take(2))
                }
                _ => {}
            }
        }
        Marking::Nowhere
    }

    /// Watches the indices into arrays that lead to `pointer`. Vulkan asks nothing of an index into
    /// a vector or a matrix of the push constants.
    fn watch_array_indices(&mut self, mut pointer: Id) -> Option<()> {
        for _ in 0..MAX_SOURCES {
            let chain = self.module.def(pointer)?;
            if chain.op() == Op::CopyObject {
                pointer = chain.arg(0);
                continue;
            }
            let base = base_of(chain.op())?;
            pointer = chain.arg(base);
            let ty = if base == 0 {
                self.pointee(pointer)
            } else {
                self.ty(chain.as_untyped_chain().base_type())
            };
            let mut view = View::new(ty.ok()?, Packing::REGISTERS);
            for &index in args_from(chain, base + 1) {
                let (types, known) = (&self.program.types, self.constant_scalar(index));
                let is_array = matches!(types[view.ty].shape, Shape::Array { .. });
                view = match types.elements(view) {
                    Some(elements) => elements.view,
                    None => types.child(view, known?)?.0,
                };
                if is_array && known.is_none() {
                    let arg = self.arg(index).ok()?;
                    self.watch(arg, Watched::PushConstantIndex);
                }
            }
        }
        None
    }
}
