//! Upgrades the GLSL450 memory model to Vulkan's, which has operands on each access in place of the
//! `Coherent` and `Volatile` decorations.
//!
//! ```text
//! coherent x;  load x   =>   x;  load x MakePointerVisible|NonPrivatePointer QueueFamily
//! ```

use super::qualifiers::Qualified;
use crate::prelude::*;
use crate::tools::emit::Emit;
use crate::tools::masks::{Mask, split_copy};
use crate::tools::variables::{self, StaticUses};
use spirula_spirv::{
    Capability, Class, ExecutionModel, Glsl, ImageOperands, Kind, MemoryAccess, MemoryModel,
    MemorySemantics as Semantics, Scope, TensorOperands, Version,
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Read,
    Write,
}

/// An error says which access has no form in the new model.
type Expressed = Result<(), &'static str>;

struct Upgrade {
    coherent: Qualified,
    volatile: Qualified,
    /// What tessellation control shaders use: their barriers also order their outputs.
    tessellating: EntitySet<Global>,
}

pub fn upgrade_memory_model(module: &mut Module, context: &mut Context) -> Result<(), Refusal> {
    if module.globals.memory_model != MemoryModel::GLSL450 {
        return Ok(());
    }
    context.require_version(&mut module.globals, Version::new(1, 3), "the Vulkan memory model")?;
    let tessellates = |entry: &EntryPoint| entry.model == ExecutionModel::TessellationControl;
    let upgrade = Upgrade {
        coherent: Qualified::new(module, Decoration::Coherent),
        volatile: Qualified::new(module, Decoration::Volatile),
        tessellating: StaticUses::new(module).of_entries(&module.globals, tessellates),
    };
    let is_kept = |at: &Annotation| !matches!(at.kind, Decoration::Coherent | Decoration::Volatile);
    let g = &mut module.globals;
    for f in &mut module.functions {
        for inst in f.all_insts().collect::<Vec<_>>() {
            if f.decor(inst).has_others() {
                let kept: Vec<_> = g.decor_annotations(f.decor(inst)).filter(is_kept).collect();
                f.set_decor(inst, g.make_decor(kept));
            }
            upgrade.inst(f, g, inst).map_err(|what| {
                let function = variables::describe(g, f.global);
                Refusal(format!("the Vulkan memory model cannot express {what} in {function}"))
            })?;
        }
    }
    variables::all(g).into_iter().for_each(|global| g[global].annotations.retain(is_kept));
    g.memory_model = MemoryModel::Vulkan;
    g.add_capability(Capability::VulkanMemoryModel);
    if g.version < Version::new(1, 5) {
        g.add_extension("SPV_KHR_vulkan_memory_model");
    }
    Ok(())
}

impl Upgrade {
    fn inst(&self, f: &mut Function, g: &mut Globals, inst: Inst) -> Expressed {
        use Direction::*;
        match f.op(inst) {
            Op::Load => self.access(f, g, inst, Read, 1),
            Op::Store => self.access(f, g, inst, Write, 2),
            Op::CooperativeVectorLoadNV => self.access(f, g, inst, Read, 2),
            Op::CooperativeVectorStoreNV | Op::PredicatedStoreINTEL => {
                self.access(f, g, inst, Write, 3)
            }
            Op::CooperativeMatrixLoadKHR
            | Op::CooperativeMatrixLoadNV
            | Op::PredicatedLoadINTEL => self.access(f, g, inst, Read, 3),
            Op::CooperativeMatrixStoreKHR | Op::CooperativeMatrixStoreNV => {
                self.access(f, g, inst, Write, 4)
            }
            Op::CopyMemory => self.copy(f, g, inst, 2)?,
            Op::CopyMemorySized => self.copy(f, g, inst, 3)?,
            Op::TensorReadARM => self.element(f, g, inst, Read, 2)?,
            Op::TensorWriteARM => self.element(f, g, inst, Write, 3)?,
            Op::ImageRead | Op::ImageSparseRead => self.texel(f, g, inst, Read, 2),
            Op::ImageWrite => self.texel(f, g, inst, Write, 3),
            Op::ExtInst => _ = self.split_off_store(f, g, inst),
            op if matches!(op.info().class, Class::Atomic | Class::Barrier) => {
                self.order(f, g, inst)
            }
            _ => {}
        }
        Ok(())
    }

    /// Adds to `mask` what an access through `pointer` needs. Returns whether that is anything.
    fn qualify(
        &self,
        f: &Function,
        g: &mut Globals,
        pointer: Value,
        direction: Direction,
        mask: &mut Mask,
    ) -> bool {
        use StorageClass as S;
        let scope = match f.type_of(g, pointer).and_then(|ty| g.storage_class(ty)) {
            Some(S::Workgroup) => Some(Scope::Workgroup),
            Some(class) if is_shared_class(class) => {
                self.coherent.applies(f, g, pointer).then_some(Scope::QueueFamily)
            }
            // The decorations of an image are about its texels, not its descriptor.
            Some(S::UniformConstant) => return false,
            _ => None,
        };
        if let Some(scope) = scope {
            let bit = match direction {
                Direction::Read => MemoryAccess::MakePointerVisible,
                Direction::Write => MemoryAccess::MakePointerAvailable,
            };
            mask.set(bit.0, &[g.u32_constant(scope.0)]);
            mask.set(MemoryAccess::NonPrivatePointer.0, &[]);
        }
        (self.volatile.applies(f, g, pointer) && mask.set(MemoryAccess::Volatile.0, &[]))
            || scope.is_some()
    }

    /// A load or a store, whose memory operands start at `fixed`.
    fn access(&self, f: &mut Function, g: &mut Globals, inst: Inst, way: Direction, fixed: usize) {
        let mut args = Args::from_slice(f.args(inst));
        let (mut mask, _) = Mask::of_memory(args.get(fixed..).unwrap_or(&[]));
        if self.qualify(f, g, args[0], way, &mut mask) {
            // A cooperative matrix's stride is optional, but comes before the mask.
            args.resize(fixed, g.u32_constant(0));
            args.extend(mask.operands());
            f.set_args(inst, &args);
        }
    }

    fn copy(&self, f: &mut Function, g: &mut Globals, inst: Inst, fixed: usize) -> Expressed {
        let mut args = Args::from_slice(f.args(inst));
        let has_two_masks = g.version >= Version::new(1, 4);
        let [mut target, mut source] = Mask::of_copy(&args[fixed..]);
        let writes =
            self.qualify(f, g, f.as_any_copy_memory(inst).target(), Direction::Write, &mut target);
        // `NonPrivatePointer` on a copy must suit both pointers, so a private side needs its own access.
        let is_private = |&pointer: &Value| {
            let class = f.type_of(g, pointer).and_then(|ty| g.storage_class(ty));
            !class.is_some_and(is_shared_class)
        };
        let content = args[..2].iter().find_map(|&pointer| g.pointee(f.type_of(g, pointer)?));
        let has_private_side = args[..2].iter().any(is_private);
        let apart = content.filter(|_| f.op(inst) == Op::CopyMemory && has_private_side);
        let source_mask = if has_two_masks || apart.is_some() { &mut source } else { &mut target };
        if !(self.qualify(f, g, f.as_any_copy_memory(inst).source(), Direction::Read, source_mask)
            || writes)
        {
            return Ok(());
        }
        if let Some(content) = apart {
            split_copy(&mut Emit::before(f, g, inst), inst, content, [target, source]);
            return Ok(());
        }
        let non_private = MemoryAccess::NonPrivatePointer.0;
        if has_private_side && (target.has(non_private) || source.has(non_private)) {
            return Err("an OpCopyMemorySized between coherent and private memory");
        }
        args.truncate(fixed);
        for mask in [target, source].iter().take(if has_two_masks { 2 } else { 1 }) {
            let operands = mask.operands();
            args.extend(
                operands.is_empty().then_some(Value::Literal(0)).into_iter().chain(operands),
            );
        }
        f.set_args(inst, &args);
        Ok(())
    }

    /// A read or a write of a tensor, whose operands start at `fixed`.
    fn element(
        &self,
        f: &mut Function,
        g: &mut Globals,
        inst: Inst,
        way: Direction,
        fixed: usize,
    ) -> Expressed {
        let (head, rest) = f.args(inst).split_at(fixed);
        if self.volatile.applies(f, g, head[0]) {
            return Err("an access to a volatile tensor");
        }
        if self.coherent.applies(f, g, head[0]) {
            let (mut mask, _) = Mask::read(Kind::TensorOperands, rest);
            let bit = match way {
                Direction::Read => TensorOperands::MakeElementVisibleARM,
                Direction::Write => TensorOperands::MakeElementAvailableARM,
            };
            mask.set(bit.0, &[g.u32_constant(Scope::QueueFamily.0)]);
            mask.set(TensorOperands::NonPrivateElementARM.0, &[]);
            let args = [head, &mask.operands()].concat();
            f.set_args(inst, &args);
        }
        Ok(())
    }

    fn texel(&self, f: &mut Function, g: &mut Globals, inst: Inst, way: Direction, fixed: usize) {
        let (head, rest) = f.args(inst).split_at(fixed);
        let (mut mask, _) = Mask::read(Kind::ImageOperands, rest);
        if self.coherent.applies(f, g, head[0]) {
            let bit = match way {
                Direction::Read => ImageOperands::MakeTexelVisible,
                Direction::Write => ImageOperands::MakeTexelAvailable,
            };
            mask.set(bit.0, &[g.u32_constant(Scope::QueueFamily.0)]);
            mask.set(ImageOperands::NonPrivateTexel.0, &[]);
        }
        if self.volatile.applies(f, g, head[0]) {
            mask.set(ImageOperands::VolatileTexel.0, &[]);
        }
        let args = [head, &mask.operands()].concat();
        f.set_args(inst, &args);
    }

    /// `Modf` and `Frexp` write through a pointer but take no memory operands, so where those are
    /// needed they become their struct forms and a store.
    fn split_off_store(&self, f: &mut Function, g: &mut Globals, inst: Inst) -> Option<()> {
        let (which, value, pointer) = match f.glsl(g, inst)? {
            (Glsl::Modf, &[value, pointer]) => (Glsl::ModfStruct, value, pointer),
            (Glsl::Frexp, &[value, pointer]) => (Glsl::FrexpStruct, value, pointer),
            _ => return None,
        };
        let (returned, stored) = (f.ty(inst)?, g.pointee(f.type_of(g, pointer)?)?);
        let mut mask = Mask::default();
        if !self.qualify(f, g, pointer, Direction::Write, &mut mask) {
            return None;
        }
        let pair = g.add_type(GlobalData::new(
            Op::TypeStruct,
            None,
            &[returned.operand(), stored.operand()],
        ));
        let mut emit = Emit::before(f, g, inst);
        let both = emit.glsl(which, pair, &[value]);
        let part = emit.extract(stored, both, 1);
        let store = emit.store(pointer, part);
        f.set_args(store, &[&[pointer, part], &mask.operands()[..]].concat());
        f.rewrite(inst, Op::CompositeExtract, &[both, Value::Literal(0)]);
        Some(())
    }

    /// Restates the scope and the semantics of an atomic or a barrier.
    fn order(&self, f: &mut Function, g: &mut Globals, inst: Inst) {
        let op = f.op(inst);
        let kinds = op.info().operands().iter().map(|operand| operand.kind);
        let Some(first) = kinds.clone().position(|kind| kind == Kind::IdMemorySemantics) else {
            return;
        };
        let edit = |f: &mut Function, g: &mut Globals, at, change: &dyn Fn(u32) -> u32| {
            let old = f.arg(inst, at);
            let (Some(bits), Some(ty)) = (g.int_value(old), f.type_of(g, old)) else { return };
            f.set_arg(inst, at, g.scalar_constant(ty, change(bits as u32).into()));
        };
        // Device scope meant what is now called the queue family.
        edit(f, g, first - 1, &|at| {
            if Scope(at) == Scope::Device { Scope::QueueFamily.0 } else { at }
        });
        let is_volatile = op.info().class == Class::Atomic
            && self.volatile.applies(f, g, f.as_atomic(inst).pointer());
        // An invocation sees its own accesses in order anyway, and the new model forbids asking for it.
        let is_alone = g.int_value(f.arg(inst, first - 1)) == Some(Scope::Invocation.0.into());
        let orders_outputs = op == Op::ControlBarrier && self.tessellating.contains(f.global);
        if orders_outputs {
            // The old model orders the outputs of the whole patch, whatever the operands say.
            edit(f, g, first - 1, &|at| match Scope(at) {
                Scope::Invocation | Scope::Subgroup => Scope::Workgroup.0,
                _ => at,
            });
        }
        for (at, _) in kinds.enumerate().filter(|(_, kind)| *kind == Kind::IdMemorySemantics) {
            let strongest = match op {
                Op::AtomicStore | Op::AtomicFlagClear => Semantics::Release,
                _ if op == Op::AtomicLoad || at > first => Semantics::Acquire,
                _ => Semantics::AcquireRelease,
            };
            edit(f, g, at, &|old| {
                let volatile = if is_volatile { Semantics::Volatile.0 } else { 0 };
                restate(Semantics(if is_alone { 0 } else { old }), strongest, orders_outputs)
                    | volatile
            });
        }
        if op == Op::MemoryBarrier && g.int_value(f.arg(inst, first)) == Some(0) {
            f.remove(inst);
        }
    }
}

/// The new model has no sequential consistency, and wants an order and storage classes together.
fn restate(old: Semantics, strongest: Semantics, orders_outputs: bool) -> u32 {
    use Semantics as S;
    let orders = S::Acquire | S::Release | S::AcquireRelease | S::SequentiallyConsistent;
    let classes = S::UniformMemory | S::WorkgroupMemory | S::ImageMemory | S::OutputMemory;
    let is_strongest = orders_outputs || old.contains(S::SequentiallyConsistent);
    let order = if is_strongest { strongest.0 } else { old.0 & orders.0 };
    let memory = old.0 & !orders.0 | if orders_outputs { S::OutputMemory.0 } else { 0 };
    if order != 0 && memory & classes.0 != 0 { order | memory } else { 0 }
}

fn is_shared_class(class: StorageClass) -> bool {
    use StorageClass as S;
    matches!(
        class,
        S::Workgroup | S::Uniform | S::StorageBuffer | S::PhysicalStorageBuffer | S::Image
    )
}
