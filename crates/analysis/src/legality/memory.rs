//! Where pointers point, and what each instruction reads and writes.

use super::{Effect, Legality, effect_of_op};
use smallvec::SmallVec;
use spirula_ir::{Function, Global, Globals, Inst, Shape, Traits, Type, Value, ViewsAt, view};
use spirula_spirv::{Decoration, ImageOperands, MemoryAccess, Op, StorageClass};

/// How many access chains and copies are followed back from a pointer. Every access asks, so
/// without a bound a long chain would take quadratic time.
const MAX_CHAIN_DEPTH: usize = 32;

/// The object that a pointer is derived from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Root {
    /// A variable of this function.
    Local(Inst),
    Global(Global),
    Parameter(Inst),
    /// Any other pointer: loaded, selected, cast or offset.
    Unknown(Value),
}

/// A pointer as a root and the indices of the access chains on it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub root: Root,
    pub class: StorageClass,
    pub path: SmallVec<[Value; 4]>,
}

impl Root {
    /// That of [`Address::of`], for less than the whole address costs.
    #[inline]
    pub fn of(f: &Function, g: &Globals, mut pointer: Value) -> Root {
        for _ in 0..MAX_CHAIN_DEPTH {
            let Some((base, _)) = derivation(f, pointer) else { break };
            pointer = base;
        }
        Root::at(f, g, pointer)
    }

    #[inline]
    fn at(f: &Function, g: &Globals, pointer: Value) -> Root {
        match pointer {
            Value::Local(inst) if f.op(inst) == Op::Variable => Root::Local(inst),
            Value::Local(inst) if f.op(inst) == Op::FunctionParameter => Root::Parameter(inst),
            Value::Global(global) if g[global].op == Op::Variable => Root::Global(global),
            other => Root::Unknown(other),
        }
    }

    /// The pointer that the path starts from.
    pub fn value(self) -> Value {
        match self {
            Root::Local(inst) | Root::Parameter(inst) => inst.into(),
            Root::Global(global) => global.into(),
            Root::Unknown(value) => value,
        }
    }
}

/// The base and the indices of an access chain or a copy.
#[inline]
fn derivation(f: &Function, pointer: Value) -> Option<(Value, &[Value])> {
    let inst = pointer.local()?;
    if !matches!(f.op(inst), Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject) {
        return None;
    }
    f.args(inst).split_first().map(|(&base, indices)| (base, indices))
}

#[inline]
fn class_of(f: &Function, g: &Globals, pointer: Value) -> StorageClass {
    f.type_of(g, pointer).and_then(|ty| g.storage_class(ty)).unwrap_or(StorageClass::Generic)
}

impl Address {
    pub fn of(f: &Function, g: &Globals, mut pointer: Value) -> Address {
        let class = class_of(f, g, pointer);
        let mut path = SmallVec::<[Value; 4]>::new();
        for _ in 0..MAX_CHAIN_DEPTH {
            let Some((base, indices)) = derivation(f, pointer) else { break };
            // Backwards, since the last chain is met first.
            indices.iter().rev().for_each(|&index| path.push(index));
            pointer = base;
        }
        path.reverse();
        Address { root: Root::at(f, g, pointer), class, path }
    }

    /// Whether only this invocation can see the memory.
    pub fn is_private(&self) -> bool {
        matches!(self.class, StorageClass::Function | StorageClass::Private)
    }

    /// How many leading indices choose a descriptor, not a place in memory. Two descriptors of one
    /// array may name the same buffer.
    pub fn descriptor_depth(&self, f: &Function, g: &Globals) -> usize {
        if !matches!(self.class, StorageClass::Uniform | StorageClass::StorageBuffer) {
            return 0;
        }
        let ty = f.type_of(g, self.root.value()).and_then(|ty| g.pointee(ty));
        ty.and_then(|ty| descriptor_arrays(g, ty)).unwrap_or(0)
    }
}

/// How many arrays lie around the block of a buffer; `None` for a type inside one.
pub(super) fn descriptor_arrays(g: &Globals, mut ty: Type) -> Option<usize> {
    let mut depth = 0;
    while let Shape::Array { element, .. } | Shape::RuntimeArray { element } = g.shape(ty) {
        (ty, depth) = (element, depth + 1);
    }
    let is_block =
        g.has_decoration(ty, Decoration::Block) || g.has_decoration(ty, Decoration::BufferBlock);
    is_block.then_some(depth)
}

/// What an instruction does to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Touch {
    Nothing,
    /// A plain load through this pointer.
    Load(Value),
    /// A plain store through this pointer.
    Store(Value),
    /// Reads texels that can change. See [`Legality::texels_overlap`] for what pointers reach.
    ImageRead,
    ImageWrite,
    /// May read any memory that it can reach.
    Reads,
    /// Orders or changes memory that other invocations see: a barrier, an atomic, a volatile or
    /// coherent access. No access to such memory moves across it. Private memory is untouched.
    Shared,
    /// May read and write any memory that it can reach.
    Everything,
}

impl Legality {
    /// Whether nothing can write the memory while the shader runs.
    pub fn is_read_only(&self, f: &Function, g: &Globals, address: &Address) -> bool {
        let Root::Global(variable) = address.root else {
            let constant =
                matches!(address.class, StorageClass::UniformConstant | StorageClass::PushConstant);
            return constant && !self.is_volatile(f, g, address);
        };
        let facts = self.variables.facts[variable];
        facts.read_only
            || (!facts.volatile
                && !facts.aliased
                && !facts.in_place
                && !self.can_store_to(f, g, address))
    }

    /// Whether the shader may store through this address. If not, the memory may still change through
    /// another.
    pub fn can_store_to(&self, f: &Function, g: &Globals, address: &Address) -> bool {
        use StorageClass as S;
        let Root::Global(variable) = address.root else {
            return !matches!(address.class, S::UniformConstant | S::PushConstant);
        };
        let non_writable_member = || {
            let block = g.without_arrays(g.pointee(g[variable].ty?)?);
            let member = g.int_value(*address.path.get(address.descriptor_depth(f, g))?)?;
            self.variables.non_writable_members.get(&(block.global(), member as u32))
        };
        let is_buffer = matches!(address.class, S::Uniform | S::StorageBuffer);
        !(self.variables.facts[variable].never_stored
            || (is_buffer && non_writable_member().is_some()))
    }

    /// Whether a load after a store to this address sees what was stored. The stores of a helper
    /// invocation have no effect on memory that others see, and what it loads can reach a derivative.
    pub fn stores_always_happen(&self, address: &Address) -> bool {
        !self.variables.may_have_helpers
            || address.is_private()
            || address.class == StorageClass::Output
    }

    /// Whether the memory is volatile or coherent, so that each access must stay as it is.
    pub fn is_volatile(&self, f: &Function, g: &Globals, address: &Address) -> bool {
        self.is_volatile_at(f, g, address.root, || address.class)
    }

    #[inline]
    fn is_volatile_at(
        &self,
        f: &Function,
        g: &Globals,
        root: Root,
        class: impl FnOnce() -> StorageClass,
    ) -> bool {
        let marked = |inst| {
            let decor = f.decor(inst);
            decor.has_others()
                && (g.decor_has(decor, Decoration::Volatile)
                    || g.decor_has(decor, Decoration::Coherent))
        };
        match root {
            Root::Global(variable) => self.variables.facts[variable].volatile,
            Root::Local(variable) => marked(variable),
            _ if class() == StorageClass::Function => self.variables.any_volatile_local,
            _ => self.variables.any_volatile,
        }
    }

    /// Whether a load or store has no operand or decoration that orders it.
    pub fn is_plain_access(&self, f: &Function, g: &Globals, inst: Inst) -> bool {
        const HINTS: u32 = MemoryAccess::Aligned.0 | MemoryAccess::Nontemporal.0;
        let args = f.args(inst);
        let operands = &args[if f.op(inst) == Op::Load { 1 } else { 2 }..];
        // A copy may have a second mask.
        let plain_mask =
            operands.first().is_none_or(|mask| mask.word() & !HINTS == 0) && operands.len() <= 2;
        let plain_memory = |pointer: Value| {
            !self.is_volatile_at(f, g, Root::of(f, g, pointer), || class_of(f, g, pointer))
        };
        plain_mask
            && plain_memory(f.as_access(inst).pointer())
            && (f.op(inst) != Op::CopyMemory
                || (operands.is_empty() && plain_memory(f.as_copy_memory(inst).source())))
    }

    /// Whether a read or write of a storage image has no operand or decoration that orders it.
    pub(super) fn is_plain_image_access(&self, f: &Function, inst: Inst) -> bool {
        use ImageOperands as I;
        let mask = f.args(inst).iter().find_map(|arg| arg.literal()).map_or(I::None, I);
        !self.variables.any_volatile
            && !mask.intersects(
                I::VolatileTexel | I::MakeTexelAvailable | I::MakeTexelVisible | I::NonPrivateTexel,
            )
    }

    /// The address of an atomic that orders no access to other memory, and touches no image.
    pub fn relaxed_atomic(&self, f: &Function, g: &Globals, inst: Inst) -> Option<Address> {
        let masks = match f.op(inst) {
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => 2,
            _ if self.effect(f, g, inst) == Effect::Atomic => 1,
            _ => return None,
        };
        let is_relaxed = |&semantics: &Value| g.int_value(semantics) == Some(0);
        let address = Address::of(f, g, f.as_atomic(inst).pointer());
        let semantics = f.args(inst).get(view::Atomic::SEMANTICS..)?.get(..masks)?;
        (semantics.iter().all(is_relaxed)
            && address.class != StorageClass::Image
            && !self.is_volatile(f, g, &address))
        .then_some(address)
    }

    #[inline]
    pub fn touch(&self, f: &Function, g: &Globals, inst: Inst) -> Touch {
        match effect_of_op(f.op(inst)) {
            Effect::Pure | Effect::Partial | Effect::Phi | Effect::Terminator => Touch::Nothing,
            _ => self.touch_by_operands(f, g, inst),
        }
    }

    /// Out of line, so that the common case is a look-up in the caller.
    #[inline(never)]
    fn touch_by_operands(&self, f: &Function, g: &Globals, inst: Inst) -> Touch {
        let ordered = || {
            let class =
                f.type_of(g, f.as_access(inst).pointer()).and_then(|ty| g.storage_class(ty));
            let may_be_private = matches!(
                class,
                Some(StorageClass::Function | StorageClass::Private | StorageClass::Generic)
            );
            if may_be_private { Touch::Everything } else { Touch::Shared }
        };
        match self.effect(f, g, inst) {
            Effect::Load if self.is_plain_access(f, g, inst) => {
                Touch::Load(f.as_load(inst).pointer())
            }
            Effect::Store if self.is_plain_access(f, g, inst) => {
                Touch::Store(f.as_store(inst).pointer())
            }
            Effect::Load | Effect::Store | Effect::Atomic => ordered(),
            Effect::ImageRead if self.is_plain_image_access(f, inst) => Touch::ImageRead,
            Effect::ImageWrite if self.is_plain_image_access(f, inst) => Touch::ImageWrite,
            Effect::ImageRead | Effect::ImageWrite | Effect::Barrier => Touch::Shared,
            Effect::Observe => Touch::Reads,
            Effect::Sample | Effect::Quad if self.samples_written_texels(f, g, inst) => {
                Touch::ImageRead
            }
            Effect::Call => match self.summary(f, inst) {
                summary if summary.writes => Touch::Everything,
                summary if summary.reads => Touch::Reads,
                _ => Touch::Nothing,
            },
            Effect::Copy | Effect::Unknown => Touch::Everything,
            _ => Touch::Nothing,
        }
    }

    /// Whether a pointer to a local variable can get anywhere other than through operands.
    pub fn locals_may_escape(&self) -> bool {
        self.features.physical_addressing || self.variables.any_holds_pointer
    }

    /// Whether an instruction that touches [`Touch::Reads`] or [`Touch::Everything`] can reach an
    /// address: a local variable is in reach only through a pointer operand.
    pub fn can_reach(&self, f: &Function, g: &Globals, inst: Inst, address: &Address) -> bool {
        let leads_there = |&arg: &Value| {
            let Some(ty) = f.type_of(g, arg).filter(|&ty| g.traits(ty).has(Traits::POINTER)) else {
                return false;
            };
            let is_simple =
                g.pointee(ty).is_some_and(|pointee| !g.traits(pointee).has(Traits::POINTER));
            !is_simple || self.may_alias(f, g, &Address::of(f, g, arg), address)
        };
        !matches!(address.root, Root::Local(_))
            || self.locals_may_escape()
            || f.args(inst).iter().any(leads_there)
    }

    /// Whether `inst` may change what a load from `address` gives.
    pub fn may_write(&self, f: &Function, g: &Globals, inst: Inst, address: &Address) -> bool {
        let writes = match self.touch(f, g, inst) {
            Touch::Store(pointer) => self.may_alias(f, g, &Address::of(f, g, pointer), address),
            Touch::Shared => !address.is_private(),
            Touch::Everything => self.can_reach(f, g, inst, address),
            Touch::ImageWrite => self.texels_overlap(f, g, inst, address),
            Touch::Nothing | Touch::Load(_) | Touch::ImageRead | Touch::Reads => false,
        };
        writes && !self.is_read_only(f, g, address)
    }
}
