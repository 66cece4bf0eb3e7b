//! Where pointers point, which may overlap, and what each instruction reads and writes.

use super::{Effect, Legality};
use smallvec::SmallVec;
use spirula_ir::{Function, Global, Globals, Inst, Shape, Traits, Value};
use spirula_spirv::{Decoration, ImageOperands, MemoryAccess, Op, StorageClass};

/// How many access chains and copies are followed back from a pointer.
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
    /// The pointer that the path starts from.
    pub fn value(self) -> Value {
        match self {
            Root::Local(inst) | Root::Parameter(inst) => inst.into(),
            Root::Global(global) => global.into(),
            Root::Unknown(value) => value,
        }
    }
}

impl Address {
    pub fn of(f: &Function, g: &Globals, mut pointer: Value) -> Address {
        let class = f
            .type_of(g, pointer)
            .and_then(|ty| g.storage_class(ty))
            .unwrap_or(StorageClass::Generic);
        let mut path = SmallVec::new();
        for _ in 0..MAX_CHAIN_DEPTH {
            match pointer.local().map(|inst| (f.op(inst), f.args(inst))) {
                Some((
                    Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject,
                    [base, indices @ ..],
                )) => {
                    path.insert_from_slice(0, indices);
                    pointer = *base;
                }
                _ => break,
            }
        }
        let root = match pointer {
            Value::Local(inst) if f.op(inst) == Op::Variable => Root::Local(inst),
            Value::Local(inst) if f.op(inst) == Op::FunctionParameter => Root::Parameter(inst),
            Value::Global(global) if g[global].op == Op::Variable => Root::Global(global),
            other => Root::Unknown(other),
        };
        Address { root, class, path }
    }

    /// Whether only this invocation can see the memory.
    pub fn is_private(&self) -> bool {
        matches!(self.class, StorageClass::Function | StorageClass::Private)
    }

    /// Whether a computed index chooses a descriptor or a push constant. It must then be the same in
    /// all invocations that run the access together.
    pub fn has_uniform_index(&self, f: &Function, g: &Globals) -> bool {
        let depth = match self.class {
            StorageClass::UniformConstant | StorageClass::PushConstant => self.path.len(),
            _ => self.descriptor_depth(f, g),
        };
        self.path.iter().take(depth).any(|index| index.local().is_some())
    }

    /// How many leading indices choose a descriptor, not a place in memory. Two descriptors of one
    /// array may name the same buffer.
    pub fn descriptor_depth(&self, f: &Function, g: &Globals) -> usize {
        if !matches!(self.class, StorageClass::Uniform | StorageClass::StorageBuffer) {
            return 0;
        }
        let (mut ty, mut depth) = (f.type_of(g, self.root.value()).and_then(|ty| g.pointee(ty)), 0);
        while let Some(Shape::Array { element, .. } | Shape::RuntimeArray { element }) =
            ty.map(|ty| g.shape(ty))
        {
            (ty, depth) = (Some(element), depth + 1);
        }
        let is_block = |ty| {
            g.has_decoration(ty, Decoration::Block) || g.has_decoration(ty, Decoration::BufferBlock)
        };
        if ty.is_some_and(is_block) { depth } else { 0 }
    }
}

/// What an instruction does to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Touch {
    Nothing,
    /// A plain load through this pointer.
    Load(Value),
    /// A plain store through this pointer.
    Store(Value),
    /// Reads texels of a storage image. Texels never overlap what pointers reach, atomics aside.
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

/// Whether the two storage classes can name the same memory.
fn classes_overlap(a: StorageClass, b: StorageClass) -> bool {
    use StorageClass as S;
    let is_buffer = |class| {
        matches!(
            class,
            S::Uniform
                | S::StorageBuffer
                | S::PhysicalStorageBuffer
                | S::CrossWorkgroup
                | S::DeviceOnlyINTEL
                | S::HostOnlyINTEL
        )
    };
    a == b || a == S::Generic || b == S::Generic || (is_buffer(a) && is_buffer(b))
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
        let member_is = || {
            let block = g.without_arrays(g.pointee(g[variable].ty?)?);
            let member = g.int_value(*address.path.get(address.descriptor_depth(f, g))?)?;
            g.member_decoration(block, member as u32, Decoration::NonWritable)
        };
        let is_buffer =
            matches!(address.class, StorageClass::Uniform | StorageClass::StorageBuffer);
        facts.read_only || (is_buffer && !facts.volatile && !facts.aliased && member_is().is_some())
    }

    /// Whether the memory is volatile or coherent, so that each access must stay as it is.
    pub fn is_volatile(&self, f: &Function, g: &Globals, address: &Address) -> bool {
        let marked = |inst| {
            let decor = f.decor(inst);
            decor.has_others()
                && (g.decor_has(decor, Decoration::Volatile)
                    || g.decor_has(decor, Decoration::Coherent))
        };
        match address.root {
            Root::Global(variable) => self.variables.facts[variable].volatile,
            Root::Local(variable) => marked(variable),
            _ if address.class == StorageClass::Function => self.variables.any_volatile_local,
            _ => self.variables.any_volatile,
        }
    }

    /// Whether anything derived from one root may overlap anything derived from another, different
    /// one. As the specification has it, distinct variables overlap only if `Aliased`.
    pub fn roots_may_alias(&self, a: &Address, b: &Address) -> bool {
        classes_overlap(a.class, b.class)
            && match (a.root, b.root) {
                (Root::Unknown(_), _) | (_, Root::Unknown(_)) => true,
                (Root::Local(_), _) | (_, Root::Local(_)) => false,
                (Root::Global(a), Root::Global(b)) => {
                    self.variables.facts[a].aliased || self.variables.facts[b].aliased
                }
                _ => true,
            }
    }

    /// Whether a root is a variable that overlaps no other variable.
    pub fn stands_alone(&self, root: Root) -> bool {
        match root {
            Root::Local(_) => true,
            Root::Global(variable) => !self.variables.facts[variable].aliased,
            Root::Parameter(_) | Root::Unknown(_) => false,
        }
    }

    /// Whether two addresses may overlap. Only constant indices tell places apart, so the answer
    /// holds across loop iterations too, as long as an unknown root is the same in them.
    pub fn may_alias(&self, f: &Function, g: &Globals, a: &Address, b: &Address) -> bool {
        if a.root != b.root {
            return self.roots_may_alias(a, b);
        }
        let differ = |(&a, &b): (&Value, &Value)| {
            a != b && matches!((g.int_value(a), g.int_value(b)), (Some(a), Some(b)) if a != b)
        };
        !a.path.iter().zip(&b.path).skip(a.descriptor_depth(f, g)).any(differ)
    }

    /// Whether a load or store has no operand or decoration that orders it.
    pub fn is_plain_access(&self, f: &Function, g: &Globals, inst: Inst) -> bool {
        const HINTS: u32 = MemoryAccess::Aligned.0 | MemoryAccess::Nontemporal.0;
        let args = f.args(inst);
        let operands = &args[if f.op(inst) == Op::Load { 1 } else { 2 }..];
        // A copy may have a second mask.
        let plain_mask =
            operands.first().is_none_or(|mask| mask.word() & !HINTS == 0) && operands.len() <= 2;
        let plain_memory = |pointer: Value| match pointer {
            Value::Global(variable) if g[variable].op == Op::Variable => {
                !self.variables.facts[variable].volatile
            }
            Value::Local(variable)
                if f.op(variable) == Op::Variable && !f.decor(variable).has_others() =>
            {
                true
            }
            _ => !self.is_volatile(f, g, &Address::of(f, g, pointer)),
        };
        plain_mask
            && plain_memory(args[0])
            && (f.op(inst) != Op::CopyMemory || (operands.is_empty() && plain_memory(args[1])))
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
        let address = Address::of(f, g, f.arg(inst, 0));
        (f.args(inst).get(2..2 + masks)?.iter().all(is_relaxed)
            && address.class != StorageClass::Image
            && !self.is_volatile(f, g, &address))
        .then_some(address)
    }

    pub fn touch(&self, f: &Function, g: &Globals, inst: Inst) -> Touch {
        let ordered = || {
            let class = f.type_of(g, f.arg(inst, 0)).and_then(|ty| g.storage_class(ty));
            let may_be_private = matches!(
                class,
                Some(StorageClass::Function | StorageClass::Private | StorageClass::Generic)
            );
            if may_be_private { Touch::Everything } else { Touch::Shared }
        };
        match self.effect(f, g, inst) {
            Effect::Load if self.is_plain_access(f, g, inst) => Touch::Load(f.arg(inst, 0)),
            Effect::Store if self.is_plain_access(f, g, inst) => Touch::Store(f.arg(inst, 0)),
            Effect::Load | Effect::Store | Effect::Atomic => ordered(),
            Effect::ImageRead if self.is_plain_image_access(f, inst) => Touch::ImageRead,
            Effect::ImageWrite if self.is_plain_image_access(f, inst) => Touch::ImageWrite,
            Effect::ImageRead | Effect::ImageWrite | Effect::Barrier => Touch::Shared,
            Effect::Observe => Touch::Reads,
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
            Touch::Nothing
            | Touch::Load(_)
            | Touch::ImageRead
            | Touch::ImageWrite
            | Touch::Reads => false,
        };
        writes && !self.is_read_only(f, g, address)
    }
}
