//! An entry point, decoded for execution.
//!
//! Every value is a run of slots, one per scalar, in one register file. Shaders cannot recurse, so
//! each value, parameter and private variable has a fixed place there. A pointer to such a variable
//! holds a slot, and any other pointer an address.

mod actions;
pub mod registers;

pub use actions::{Collective, Cooperative, Field, Matrix, Signal, Storage, Transfer};
pub use registers::SUBGROUP_SIZE;

use crate::Binding;
use crate::address::Address;
use crate::error::Stop;
use crate::hazards::Watched;
use crate::qualifiers::Qualifiers;
use crate::stage::Stage;
use crate::types::{Image, TypeId, Types};
use registers::Kernel;
use smallvec::SmallVec;
use spirula_scalar::{Conversion, Scalar, Type};
use spirula_spirv::{BuiltIn, FPRoundingMode, Glsl, Id, Op, OpenCl, StorageClass};
use std::rc::Rc;

/// A register. Slot 0 holds no value, and so serves as the null pointer.
pub type Slot = u32;

/// An operand or a result: at least one slot.
#[derive(Clone, Copy, Debug)]
pub struct Arg {
    pub slot: Slot,
    pub len: u32,
    pub ty: Type,
}

impl Arg {
    /// Stands in for what an instruction lacks.
    pub const NONE: Arg = Arg { slot: 0, len: 1, ty: Type::I32 };

    /// The slot of a component. A scalar is each of its components.
    #[inline(always)]
    pub fn at(self, component: u32) -> Slot {
        self.slot + component.min(self.len - 1)
    }
}

#[derive(Clone, Debug)]
pub struct Operation {
    pub op: Op,
    /// A [`Function`], a group operation or a storage class.
    pub literal: u32,
    pub to: Arg,
    pub args: SmallVec<[Arg; 3]>,
}

impl Operation {
    #[inline(always)]
    pub fn arg(&self, index: usize) -> Arg {
        self.args.get(index).copied().unwrap_or(Arg::NONE)
    }

    pub fn glsl(&self) -> Option<Glsl> {
        (self.op == Op::ExtInst && self.literal >> 16 == 0).then_some(Glsl(self.literal))
    }

    /// What an arithmetic operation computes.
    #[inline]
    pub fn function(&self) -> Function {
        Function::of(self.op, self.literal)
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Function {
    /// The opcode says it all.
    Core,
    Glsl(Glsl),
    OpenCl(OpenCl),
    /// The result that it stores through a pointer.
    OpenClStored(OpenCl),
    /// The opcode, as its decorations change it.
    Conversion(Conversion),
}

impl Function {
    #[inline]
    pub fn of(op: Op, literal: u32) -> Function {
        let number = literal & 0xffff;
        match literal >> 16 {
            0 if op == Op::ExtInst => Function::Glsl(Glsl(number)),
            0 => Function::Core,
            1 => Function::OpenCl(OpenCl(number)),
            2 => Function::OpenClStored(OpenCl(number)),
            _ => Function::Conversion(Conversion {
                rounding: (number >> 1).checked_sub(1).map(FPRoundingMode),
                saturates: number & 1 != 0,
            }),
        }
    }

    /// The inverse of [`Operation::function`].
    pub fn literal(self) -> u32 {
        let (kind, number) = match self {
            Function::Core => (0, 0),
            Function::Glsl(number) => (0, number.0),
            Function::OpenCl(number) => (1, number.0),
            Function::OpenClStored(number) => (2, number.0),
            Function::Conversion(Conversion { rounding, saturates }) => {
                (3, rounding.map_or(0, |mode| mode.0 % 4 + 1) << 1 | u32::from(saturates))
            }
        };
        kind << 16 | number.min(0xffff)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Move {
    pub to: Slot,
    pub from: Slot,
    pub len: u32,
}

/// An index of an access chain that is not known to be in range.
#[derive(Clone, Copy, Debug)]
pub struct Index {
    pub value: Arg,
    /// Added to the pointer first.
    pub offset: u64,
    pub stride: u64,
    pub bound: Bound,
}

#[derive(Clone, Copy, Debug)]
pub enum Bound {
    Count(u32),
    EndOfBuffer,
    None,
}

/// The offset and the type of each scalar of a value in memory.
pub type Scalars = Rc<[(u64, Type)]>;

#[derive(Clone, Debug)]
pub struct ImageAccess {
    /// The operands are the image, the coordinate, and the texel, sample or reference if any.
    pub operation: Operation,
    pub image: Image,
    /// The optional operands, each with its bit in the mask.
    pub optional: SmallVec<[(u32, Arg); 2]>,
}

/// How far a float result may stray from the interpreter's in a conforming implementation.
#[derive(Clone, Copy, Debug)]
pub struct Leeway {
    pub relative_error: f64,
    /// Whether infinities, NaNs and the sign of zero can be relied on.
    pub keeps_specials: bool,
}

#[derive(Clone, Debug)]
pub enum Action {
    Copy(Move),
    Forget {
        to: Slot,
        len: u32,
    },
    /// Works component by component; the kernel is a shortcut for the ordinary case.
    Map(Operation, Option<Kernel>),
    /// Component by component, with a second result of the given type after the first.
    Pair(Operation, Type),
    Whole(Operation),
    Select(Operation),
    /// Extracts or inserts a vector's component at a computed index.
    Component(Operation),
    Jitter(Arg, Leeway),
    Chain {
        to: Slot,
        base: Slot,
        indices: SmallVec<[Index; 1]>,
        offset: u64,
    },
    LoadLocal {
        to: Slot,
        pointer: Slot,
        len: u32,
    },
    StoreLocal {
        from: Slot,
        pointer: Slot,
        len: u32,
    },
    /// An image or a sampler is the address of its descriptor.
    LoadHandles {
        to: Slot,
        pointer: Slot,
        len: u32,
    },
    Load {
        to: Slot,
        pointer: Slot,
        scalars: Scalars,
    },
    Store {
        from: Slot,
        pointer: Slot,
        scalars: Scalars,
    },
    ArrayLength {
        to: Slot,
        pointer: Slot,
        offset: u64,
        stride: u64,
    },
    /// The operands are the pointer, the value and the comparator.
    Atomic {
        operation: Operation,
        result_used: bool,
    },
    Image(Box<ImageAccess>),
    /// Derivatives, interpolation, helper invocations and subgroup operations.
    Group(Operation),
    /// Records an event.
    Signal(Rc<Signal>),
    /// The first operand points to the query.
    RayQuery(Operation),
    Cooperative(Box<Cooperative>),
    /// Comes before an access of a kernel, whose pointers may point anywhere.
    CheckBounds {
        pointer: Slot,
        size: u64,
    },
    ForgetBytes {
        pointer: Slot,
        size: u64,
    },
    CastPointer(Operation),
    Transfer(Box<Transfer>),
    Collective(Box<Collective>),
    Print(Box<str>, Box<[Arg]>),
    /// Notes what the operand asks of the application: see [`crate::hazards`].
    Watch(Arg, Watched),
    Barrier,
    Call {
        function: u32,
    },
    Jump {
        edge: u32,
    },
    /// Takes the first edge if true.
    Branch {
        condition: Slot,
        edges: [u32; 2],
    },
    /// Takes `edge` by default; `cases` is sorted by value.
    Switch {
        selector: Slot,
        edge: u32,
        cases: Box<[(u64, u32)]>,
    },
    Return,
    Kill,
    Trap(Stop),
    /// A trap for the constant in this slot, which is no good as a length.
    BadLength(Slot, Stop),
}

#[derive(Debug)]
pub struct Step {
    pub action: Action,
    /// The index of the instruction that it comes from.
    pub inst: u32,
}

/// A function's blocks are numbered so that a construct's merge block and a loop's continue target
/// come after all that leads to them. Always running the lowest waiting block then reconverges.
#[derive(Clone, Copy, Debug, Default)]
pub struct Block {
    pub first_step: u32,
    /// Without labels, merges and debug instructions.
    pub instructions: u32,
    /// What it counts toward the step limit.
    pub cost: u32,
}

/// When the lanes that wait for a block get to run it: the lowest turn comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Turn(u64);

impl Turn {
    /// The turn of `block` at the place of the block `after`. Those differ on the way back to the
    /// header of a kernel's loop, which waits for the whole body, as a continue target would.
    pub fn new(block: u32, after: u32) -> Turn {
        Turn(u64::from(after) << 32 | u64::from(!block))
    }

    #[inline]
    pub fn block(self) -> u32 {
        !(self.0 as u32)
    }
}

#[derive(Debug)]
pub struct Edge {
    pub turn: Turn,
    /// Give the phis their values, in this order.
    pub moves: Vec<Move>,
}

/// Identifies a scalar of a stage input or output, whatever variable holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PortKey {
    /// `element` counts the vertices or primitives of a variable from 1; 0 if it is not for several.
    Location { element: u32, location: u32, component: u32, blend_index: u32 },
    /// The low half of the number counts scalars, and the high half is the element.
    BuiltIn(BuiltIn, u32),
    /// A scalar of a payload or of the attributes of a hit.
    Data(StorageClass, u32),
}

/// A scalar of a stage input or output.
#[derive(Clone, Copy, Debug)]
pub struct Port {
    pub key: PortKey,
    /// For a shared output, its place among those.
    pub slot: Slot,
    pub ty: TypeId,
    pub qualifiers: Qualifiers,
    pub variable: Variable,
}

#[derive(Clone, Copy, Debug)]
pub struct Variable {
    pub id: Id,
    pub ty: TypeId,
    pub slot: Slot,
}

/// HLSL numbers each of these from zero, so a binding alone does not identify a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ResourceClass {
    Uniform,
    Storage,
    Opaque,
}

/// A buffer, image or sampler, or an array of them.
#[derive(Clone, Copy, Debug)]
pub struct Resource {
    pub binding: Binding,
    pub class: ResourceClass,
    /// A storage buffer that is not declared read-only.
    pub is_output: bool,
    /// Its slot holds its address, and is 0 if the entry point does not use it.
    pub variable: Variable,
}

impl Resource {
    pub fn is_buffer_at(&self, binding: Binding) -> bool {
        self.binding == binding && self.class != ResourceClass::Opaque
    }
}

/// A variable of a kernel, in memory.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub class: StorageClass,
    pub size: u64,
}

impl Window {
    /// The distance to the next window, or to the next invocation's part of this one.
    pub fn room(self) -> u64 {
        let is_private = self.class == StorageClass::Function;
        1 << if is_private { Address::INVOCATION_SHIFT } else { Address::WINDOW_SHIFT }
    }
}

/// The initial value of a scalar in memory.
#[derive(Clone, Copy, Debug)]
pub struct Preset {
    pub address: u64,
    pub ty: Type,
    pub bits: u64,
}

#[derive(Debug, Default)]
pub struct Program {
    pub stage: Stage,
    /// Also that of a patch. A kernel may leave it open.
    pub workgroup_size: Option<[u32; 3]>,
    /// How often a geometry shader runs for each primitive.
    pub instances: u32,
    pub types: Types,
    pub steps: Vec<Step>,
    pub blocks: Vec<Block>,
    pub edges: Vec<Edge>,
    /// The first block of each function. The entry point is the first function.
    pub functions: Vec<u32>,
    pub slots: u32,
    pub constants: Vec<(Slot, u64)>,
    /// The first slot of each specialization constant, and of each constant that is made from one.
    pub specialized: Vec<(Slot, Id)>,
    /// Private and output variables; those without an initializer copy from slot 0.
    pub variables: Vec<Move>,
    pub presets: Vec<Preset>,
    pub windows: Vec<Window>,
    /// The slot that holds the index of the invocation, or 0.
    pub invocation: Slot,
    pub inputs: Vec<Port>,
    /// The values of the inputs that the stage before keeps constant.
    pub constant_inputs: Vec<Scalar>,
    /// Sorted by key.
    pub outputs: Vec<Port>,
    pub resources: Vec<Resource>,
    pub asks_array_length: bool,
    /// Whether it indexes the push constants or promises that a value is uniform.
    pub has_uniform_operands: bool,
}
