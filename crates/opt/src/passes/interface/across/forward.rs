//! Makes a stage read fewer inputs, given what the stage before hands on.
//!
//! Both functions return the locations whose reads they have replaced.

use super::Values;
use crate::prelude::*;
use crate::tools::emit::Emit;
use crate::tools::variables;
use spirula_analysis::interface::{
    Access, AccessKind, Footprint, Indices, Interface, Leaf, Piece, Qualifiers, Slot, StageVariable,
};
use spirula_analysis::{Legality, scalar_type};
use spirula_scalar::Scalar;
use spirula_spirv::ExecutionModel;

/// A patch has at most this many vertices, and no longer array is worth a constant.
const MAX_CONSTANT_LENGTH: u32 = 32;

/// The reads that may be given another value.
fn plain_reads<'a>(module: &Module, legality: &Legality, inputs: &'a Interface) -> Vec<&'a Access> {
    let is_plain = |access: &&Access| {
        let f = &module.functions[access.function];
        let has_kind = match access.kind {
            AccessKind::Load => legality.is_plain_access(f, &module.globals, access.inst),
            kind => kind == AccessKind::Interpolate,
        };
        has_kind && f.is_used(access.inst)
    };
    inputs.accesses.iter().filter(is_plain).collect()
}

/// Replaces reads of constant inputs. A constant interpolates to itself, wherever it is asked for,
/// but a GPU may round on the way; so where floats are strict, what is interpolated stays.
pub fn take_constants(module: &mut Module, legality: &Legality, values: &Values) -> Footprint {
    let is_exact = legality.features.strict_floats;
    let (inputs, mut taken) = (Interface::inputs(module), Footprint::default());
    for access in plain_reads(module, legality, &inputs) {
        let constants = Constants { input: &inputs.variables[access.variable], values, is_exact };
        let pieces = match constants.covers(&module.globals, &access.indices) {
            true => [Piece { indices: access.indices.clone(), value: Some(access.inst) }]
                .into_iter()
                .collect(),
            false => access.pieces(module),
        };
        let (f, g) = (&mut module.functions[access.function], &mut module.globals);
        for Piece { mut indices, value } in pieces {
            if let Some((inst, ty)) = value.and_then(|inst| Some((inst, f.ty(inst)?)))
                && legality.is_plain_data(g, ty)
                && constants.covers(g, &indices)
                && let Some(constant) = constants.build(g, ty, &mut indices)
            {
                f.replace(inst, constant);
                constants.input.leaves_under(&indices).for_each(|(_, leaf)| taken.add(leaf.slot));
            }
        }
    }
    taken
}

struct Constants<'a> {
    input: &'a StageVariable,
    values: &'a Values,
    is_exact: bool,
}

impl Constants<'_> {
    fn of(&self, g: &Globals, leaf: &Leaf) -> Option<u64> {
        let bits = self.values.for_input(g, leaf)?.constant?;
        // Translators drop an input that nothing reads, and the shader would then run once a pixel.
        if leaf.qualifiers.has(Decoration::Sample) {
            return None;
        }
        if g[leaf.ty].op == Op::TypeInt {
            return Some(bits);
        }
        let is_interpolated = self.input.stage == ExecutionModel::Fragment
            && ![Decoration::Flat, Decoration::PerVertexKHR]
                .iter()
                .any(|&it| leaf.qualifiers.has(it));
        // An infinity interpolates to a NaN, and naga refuses both as constants.
        let is_finite = Scalar::new(scalar_type(g, leaf.ty)?, bits).to_f64().is_finite();
        (is_finite && !(self.is_exact && is_interpolated)).then_some(bits)
    }

    fn covers(&self, g: &Globals, indices: &Indices) -> bool {
        let mut leaves = self.input.leaves_under(indices).peekable();
        leaves.peek().is_some() && leaves.all(|(_, leaf)| self.of(g, leaf).is_some())
    }

    /// No struct is built: SPIRV-Cross has no type for the value of a block.
    fn build(&self, g: &mut Globals, ty: Type, indices: &mut Indices) -> Option<Value> {
        if g.scalar_width(ty).is_some() {
            let mut all = self.input.leaves_under(indices).map(|(_, leaf)| self.of(g, leaf));
            let bits = all.next()?.filter(|&bits| all.all(|other| other == Some(bits)))?;
            return Some(g.scalar_constant(ty, bits));
        }
        let length = g.member_count(ty).filter(|&length| length <= MAX_CONSTANT_LENGTH)?;
        let member = g.member_type(ty, 0).filter(|_| g[ty].op != Op::TypeStruct)?;
        let mut members = Args::new();
        for index in 0..length {
            indices.push(Some(index));
            let built = self.build(g, member, indices);
            indices.pop();
            members.push(built?);
        }
        Some(g.composite_constant(ty, &members))
    }
}

/// A variable or a part of one: its number, and the path within one vertex.
type Node = (usize, SmallVec<[u32; 4]>);

/// Makes the reads of equal inputs all go to one of them.
pub fn merge_duplicates(module: &mut Module, legality: &Legality, values: &Values) -> Footprint {
    let (inputs, mut merged) = (Interface::inputs(module), Footprint::default());
    let twins = twins(&module.globals, &inputs, values);
    for access in plain_reads(module, legality, &inputs) {
        let (f, g) = (&mut module.functions[access.function], &mut module.globals);
        let input = &inputs.variables[access.variable];
        let constant: SmallVec<[u32; 4]> =
            input.within_vertex(&access.indices).iter().map_while(|&index| index).collect();
        let twin_at =
            |depth| Some((depth, twins.get(&(access.variable, constant[..depth].into()))?));
        let Some((depth, (number, prefix))) = (0..=constant.len()).find_map(twin_at) else {
            continue;
        };
        let twin = inputs.variables[*number].global;
        let is_whole =
            depth == 0 && variables::content(g, twin) == variables::content(g, input.global);
        // Shading languages cannot interpolate every kind of part.
        let needs_whole =
            access.kind == AccessKind::Interpolate || (input.is_arrayed && access.path.is_empty());
        let old = f.type_of(g, f.arg(access.inst, access.operand));
        let Some(pointee) = old.and_then(|ty| g.pointee(ty)).filter(|_| is_whole || !needs_whole)
        else {
            continue;
        };
        let mut path: Args = access.path.iter().take(input.is_arrayed.into()).copied().collect();
        path.extend(prefix.iter().map(|&index| g.u32_constant(index)));
        path.extend_from_slice(&input.within_vertex(&access.path)[depth..]);
        let pointer = Emit::before(f, g, access.inst).chain(pointee, twin.into(), &path);
        f.set_arg(access.inst, access.operand, pointer);
        inputs.leaves(access).for_each(|leaf| merged.add(leaf.slot));
    }
    merged
}

/// Two nodes with this in common read the same, also under `InterpolateAt*`.
#[derive(PartialEq, Eq, Hash)]
struct Identity<'a> {
    ty: Type,
    vertices: Option<Option<u32>>,
    leaves: Vec<(usize, &'a Qualifiers)>,
}

/// For each node that has an equal at another location, the one that is to stay.
fn twins(g: &Globals, inputs: &Interface, values: &Values) -> FxHashMap<Node, Node> {
    // A large variable is the likelier to stay for its other parts.
    let mut order: Vec<_> =
        inputs.variables.iter().enumerate().filter(|it| !it.1.escapes).collect();
    order.sort_by_key(|(_, input)| std::cmp::Reverse(input.leaves.len()));
    let (mut firsts, mut twins) = (FxHashMap::default(), FxHashMap::default());
    for (number, input) in order {
        let deepest = input.leaves.iter().map(|leaf| leaf.path.len()).max().unwrap_or(0);
        for depth in 0..=deepest {
            for leaves in input.leaves.chunk_by(|a, b| a.path.get(..depth) == b.path.get(..depth)) {
                let Some(path) = leaves[0].path.get(..depth) else { continue };
                let Some(identity) = identity(g, input, path, leaves, values) else { continue };
                let Slot::Components { location, .. } = leaves[0].slot else { continue };
                let node: Node = (number, path.into());
                let (first, its_location) =
                    firsts.entry(identity).or_insert((node.clone(), location));
                if (first.0, *its_location) != (number, location) {
                    twins.insert(node, first.clone());
                }
            }
        }
    }
    twins
}

fn identity<'a>(
    g: &Globals,
    input: &StageVariable,
    path: &[u32],
    leaves: &'a [Leaf],
    values: &Values,
) -> Option<Identity<'a>> {
    let ty = path.iter().try_fold(input.content?, |ty, &index| g.member_type(ty, index))?;
    let whole = variables::content(g, input.global)?;
    let leaves =
        leaves.iter().map(|leaf| Some((values.for_input(g, leaf)?.class, &leaf.qualifiers)));
    let vertices = input.is_arrayed.then(|| g.member_count(whole));
    Some(Identity { ty, vertices, leaves: leaves.collect::<Option<_>>()? })
}
