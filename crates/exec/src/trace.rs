//! How the values of one run came from its inputs: a graph with a node for each scalar, which can
//! be computed again for other inputs without running the shader.
//!
//! It follows one invocation where that is running and a neighbour elsewhere, and leaves out the
//! later rounds of long loops. So it only guides the search: a run decides.

use crate::overrides::Spot;
use crate::program::Function;
use smallvec::SmallVec;
use spirula_scalar::{Scalar, Type};
use spirula_spirv::Op;

/// A node comes after its operands. The first is a constant, and also stands for no node.
pub type NodeId = u32;

/// An input that the search can set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Knob {
    /// It starts at bit `shift` of a spot whose bits are `around`.
    Input { spot: Spot, shift: u32, around: u32 },
    /// A specialization constant.
    Constant { id: u32, signed: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Fixed,
    /// By its index among the trace's knobs.
    Knob(u32),
    /// The value of its first operand, a knob, read at a place that the others give.
    Read,
    /// A constant that was picked by the way that a branch went. The operand is its condition.
    Guarded,
    /// With the literal of its operation.
    Map(Op, u32),
    /// One of the `len` components of a result. `lens` splits the operands into vectors.
    Whole {
        op: Op,
        literal: u32,
        component: u8,
        len: u8,
        lens: [u8; 3],
    },
    /// Depends on its operands in a way that is not modelled.
    Opaque,
}

#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub kind: Kind,
    pub ty: Type,
    pub bits: u64,
    pub defined: bool,
    /// Whether a knob flows into it.
    pub steerable: bool,
    /// Whether a guarded constant does.
    pub guarded: bool,
    /// The instruction that computed it, or 0.
    pub inst: u32,
    operands: (u32, u32),
}

/// A cast between types of one width makes no node, so a use has a type of its own.
#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub node: NodeId,
    pub ty: Type,
}

/// A branch or a switch that ran.
#[derive(Clone, Copy, Debug)]
pub struct Decision {
    pub step: u32,
    pub node: NodeId,
}

#[derive(Clone, Copy, Debug)]
pub enum Test {
    Is(u64),
    IsNot(u64),
    Below(u64),
    Defined,
    /// A change of the operand at this position shows in the result.
    Passes(usize),
}

/// What another run should have at a node.
#[derive(Clone, Copy, Debug)]
pub struct Want {
    pub node: NodeId,
    pub test: Test,
}

pub struct Trace {
    pub nodes: Vec<Node>,
    operands: Vec<Operand>,
    /// Each with its node.
    pub knobs: Vec<(Knob, NodeId)>,
    pub decisions: Vec<Decision>,
}

impl std::ops::Index<NodeId> for Trace {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }
}

impl Trace {
    pub fn new() -> Trace {
        let mut trace = Trace { nodes: vec![], operands: vec![], knobs: vec![], decisions: vec![] };
        trace.add(Kind::Fixed, Type::I32, Some(0), 0, &[]);
        trace
    }

    pub fn add(
        &mut self,
        kind: Kind,
        ty: Type,
        bits: Option<u64>,
        inst: u32,
        operands: &[Operand],
    ) -> NodeId {
        let any = |flag: fn(&Node) -> bool| operands.iter().any(|used| flag(&self[used.node]));
        let steerable = match kind {
            Kind::Knob(_) => true,
            Kind::Guarded => false,
            _ => any(|node| node.steerable),
        };
        let guarded = kind == Kind::Guarded || any(|node| node.guarded);
        let start = self.operands.len() as u32;
        self.operands.extend_from_slice(operands);
        let (operands, defined) = ((start, self.operands.len() as u32), bits.is_some());
        let bits = bits.unwrap_or(0);
        self.nodes.push(Node { kind, ty, bits, defined, steerable, guarded, inst, operands });
        self.nodes.len() as NodeId - 1
    }

    pub fn add_knob(&mut self, knob: Knob, value: Scalar) -> NodeId {
        let kind = Kind::Knob(self.knobs.len() as u32);
        let node = self.add(kind, value.ty, Some(value.bits), 0, &[]);
        self.knobs.push((knob, node));
        node
    }

    pub fn operands(&self, id: NodeId) -> &[Operand] {
        let (start, end) = self[id].operands;
        &self.operands[start as usize..end as usize]
    }

    /// The operands from which [`Trace::compute`] gives a node's value.
    pub fn sources(&self, id: NodeId) -> &[Operand] {
        match self[id].kind {
            Kind::Map(..) | Kind::Whole { .. } => self.operands(id),
            Kind::Read => &self.operands(id)[..1],
            _ => &[],
        }
    }

    pub fn scalar(&self, operand: Operand) -> Scalar {
        Scalar::new(operand.ty, self[operand.node].bits)
    }

    /// The node in which an undefined value arose.
    pub fn first_undefined(&self, mut id: NodeId) -> NodeId {
        while let Some(used) = self.operands(id).iter().find(|used| !self[used.node].defined) {
            id = used.node;
        }
        id
    }

    /// The bits of a node if `value` gives those of its operands; `None` if they are undefined.
    pub fn compute(&self, id: NodeId, value: impl Fn(usize, NodeId) -> u64) -> Option<u64> {
        let node = &self[id];
        let scalar = |(at, used): (usize, &Operand)| Scalar::new(used.ty, value(at, used.node));
        let args: SmallVec<[Scalar; 8]> = self.sources(id).iter().enumerate().map(scalar).collect();
        let result = match node.kind {
            Kind::Read if args[0] != self.scalar(self.operands(id)[0]) => args[0],
            Kind::Map(op, literal) => Function::of(op, literal).eval(op, node.ty, &args).ok()?,
            Kind::Whole { op, literal, component, len, lens } => {
                let (mut rest, mut vectors) = (&args[..], SmallVec::<[&[Scalar]; 3]>::new());
                for len in lens.into_iter().filter(|&len| len > 0) {
                    let (vector, later) = rest.split_at_checked(len.into())?;
                    vectors.push(vector);
                    rest = later;
                }
                let all = Function::of(op, literal).eval_whole(op, node.ty, len.into(), &vectors);
                *all.ok()?.get(usize::from(component))?
            }
            _ => return Some(node.bits),
        };
        Some(result.bits)
    }
}

/// The value of a float or of a signed integer.
pub fn real(value: Scalar) -> f64 {
    if value.ty.is_float() { value.to_f64() } else { value.signed() as f64 }
}
