//! Replaces three AMD extensions by core and Khronos instructions.

mod ballot;

use crate::prelude::*;
use crate::tools::emit::Emit;
use crate::tools::variables;
use spirula_spirv::{
    AmdBallot, AmdGcn, AmdTrinaryMinMax, Capability, ExtSet, Glsl, Scope, Version,
};

const BALLOT: &str = "SPV_AMD_shader_ballot";
const EXTENSIONS: [&str; 3] = [BALLOT, "SPV_AMD_gcn_shader", "SPV_AMD_shader_trinary_minmax"];

pub fn replace_amd_extensions(module: &mut Module, context: &mut Context) -> Result<(), Refusal> {
    let g = &mut module.globals;
    let (mut has_replaced, mut uses_groups) = (false, false);
    for f in &mut module.functions {
        for inst in f.all_insts().collect::<Vec<_>>() {
            has_replaced |= replace_inst(&mut Emit::before(f, g, inst), inst)?;
            uses_groups |= f.op(inst).info().requires.capabilities() == [Capability::Groups];
        }
    }
    if has_replaced && g.has_capability(Capability::GroupNonUniform) {
        context.require_version(g, Version::new(1, 3), "a subgroup operation")?;
    }
    for import in variables::all(g) {
        if g[import].op == Op::ExtInstImport && EXTENSIONS.contains(&&*g.string(import)) {
            g.remove(import);
        }
    }
    // For a shader, the extension is also what allows the core instructions of `Groups`.
    if g.has_extension(BALLOT) && !uses_groups {
        g.capabilities.retain(|&capability| capability != Capability::Groups);
    }
    g.extensions.retain(|name| !EXTENSIONS.contains(&&**name) || (name == BALLOT && uses_groups));
    Ok(())
}

fn replace_inst(emit: &mut Emit, inst: Inst) -> Result<bool, Refusal> {
    if let Some(op) = subgroup_form(emit.f.op(inst)) {
        emit.g.add_capability(Capability::GroupNonUniformArithmetic);
        let args = Args::from_slice(emit.f.args(inst));
        if emit.g.int_value(args[0]) != Some(Scope::Subgroup.0.into()) {
            return Err(Refusal(format!("{op} exists only for a subgroup")));
        }
        let is_unsigned = matches!(op, Op::GroupNonUniformUMin | Op::GroupNonUniformUMax);
        match emit.f.ty(inst).filter(|_| is_unsigned).and_then(|ty| unsigned_form(emit.g, ty)) {
            Some(unsigned) => {
                let value = emit.op(Op::Bitcast, unsigned, &args[2..]);
                let result = emit.op(op, unsigned, &[args[0], args[1], value]);
                emit.f.rewrite(inst, Op::Bitcast, &[result]);
            }
            None => emit.f.rewrite(inst, op, &args),
        }
        return Ok(true);
    }
    let (Some((set, number, args)), Some(ty)) = (emit.f.ext_inst(emit.g, inst), emit.f.ty(inst))
    else {
        return Ok(false);
    };
    let args = Args::from_slice(args);
    let result = match set {
        ExtSet::AmdTrinaryMinMax => trinary(emit, AmdTrinaryMinMax(number), ty, &args),
        ExtSet::AmdGcn => gcn(emit, AmdGcn(number), ty, &args),
        ExtSet::AmdBallot => ballot::replace(emit, AmdBallot(number), ty, &args),
        _ => return Ok(false),
    };
    let name = set.instruction(number).map_or("an AMD instruction", |info| info.name());
    let result = result.ok_or_else(|| Refusal(format!("{name} has operands of the wrong kind")))?;
    emit.decorate(result, emit.f.decor(inst));
    emit.f.replace(inst, result);
    Ok(true)
}

/// `None` unless `ty` is made of signed integers.
fn unsigned_form(g: &mut Globals, ty: Type) -> Option<Type> {
    let (component, count) = g.components(ty);
    let Shape::Int { width, signed: true } = g.shape(component) else { return None };
    let unsigned = g.int_type(width, false);
    Some(if count == 1 { unsigned } else { g.vector_type(unsigned, count) })
}

fn subgroup_form(op: Op) -> Option<Op> {
    Some(match op {
        Op::GroupIAddNonUniformAMD => Op::GroupNonUniformIAdd,
        Op::GroupFAddNonUniformAMD => Op::GroupNonUniformFAdd,
        Op::GroupFMinNonUniformAMD => Op::GroupNonUniformFMin,
        Op::GroupUMinNonUniformAMD => Op::GroupNonUniformUMin,
        Op::GroupSMinNonUniformAMD => Op::GroupNonUniformSMin,
        Op::GroupFMaxNonUniformAMD => Op::GroupNonUniformFMax,
        Op::GroupUMaxNonUniformAMD => Op::GroupNonUniformUMax,
        Op::GroupSMaxNonUniformAMD => Op::GroupNonUniformSMax,
        _ => return None,
    })
}

fn trinary(emit: &mut Emit, which: AmdTrinaryMinMax, ty: Type, args: &[Value]) -> Option<Value> {
    use AmdTrinaryMinMax as T;
    let &[a, b, c] = args else { return None };
    let (min, max) = match which {
        T::FMin3AMD | T::FMax3AMD | T::FMid3AMD => (Glsl::FMin, Glsl::FMax),
        T::UMin3AMD | T::UMax3AMD | T::UMid3AMD => (Glsl::UMin, Glsl::UMax),
        _ => (Glsl::SMin, Glsl::SMax),
    };
    let mut apply = |which, x, y| emit.glsl(which, ty, &[x, y]);
    Some(match which {
        T::FMin3AMD | T::UMin3AMD | T::SMin3AMD => {
            let low = apply(min, a, b);
            apply(min, low, c)
        }
        T::FMax3AMD | T::UMax3AMD | T::SMax3AMD => {
            let high = apply(max, a, b);
            apply(max, high, c)
        }
        _ => {
            let (low, high) = (apply(min, a, b), apply(max, a, b));
            let capped = apply(min, high, c);
            apply(max, low, capped)
        }
    })
}

fn gcn(emit: &mut Emit, which: AmdGcn, ty: Type, args: &[Value]) -> Option<Value> {
    if which == AmdGcn::TimeAMD {
        emit.g.add_capability(Capability::ShaderClockKHR);
        emit.g.add_extension("SPV_KHR_shader_clock");
        let scope = emit.g.u32_constant(Scope::Subgroup.0);
        return Some(emit.op(Op::ReadClockKHR, ty, &[scope]));
    }
    let cube = Cube::new(emit, *args.first()?)?;
    if which == AmdGcn::CubeFaceIndexAMD {
        let faces = [0f32, 1.0, 2.0, 3.0, 4.0, 5.0];
        let faces = faces.map(|face| emit.g.scalar_constant(cube.float, face.to_bits().into()));
        return Some(cube.by_face(emit, faces));
    }
    // Vulkan's table "Cube map face and coordinate selection".
    let [x, y, z] = cube.direction;
    let [minus_x, minus_y, minus_z] =
        [x, y, z].map(|axis| emit.op(Op::FNegate, cube.float, &[axis]));
    let s = cube.by_face(emit, [minus_z, z, x, x, x, minus_x]);
    let t = cube.by_face(emit, [minus_y, minus_y, z, minus_z, minus_y, minus_y]);
    let half = emit.g.scalar_constant(cube.float, 0.5f32.to_bits().into());
    let side = emit.op(Op::FAdd, cube.float, &[cube.major, cube.major]);
    let coordinates = [s, t].map(|coordinate| {
        let centred = emit.op(Op::FDiv, cube.float, &[coordinate, side]);
        emit.op(Op::FAdd, cube.float, &[centred, half])
    });
    Some(emit.op(Op::CompositeConstruct, ty, &coordinates))
}

/// Which face of a cube a direction points to. Of equal axes z wins, and then y.
struct Cube {
    float: Type,
    direction: [Value; 3],
    is_negative: [Value; 3],
    /// The magnitude of the longest axis.
    major: Value,
    z_is_major: Value,
    y_beats_x: Value,
}

impl Cube {
    fn new(emit: &mut Emit, vector: Value) -> Option<Cube> {
        let (float, count) = emit.g.components(emit.type_of(vector)?);
        if count != 3 || emit.g.shape(float) != (Shape::Float { width: 32 }) {
            return None;
        }
        let (bool, zero) = (emit.g.bool_type(), emit.g.null_constant(float));
        let direction = [0, 1, 2].map(|axis| emit.extract(float, vector, axis));
        let is_negative = direction.map(|axis| emit.op(Op::FOrdLessThan, bool, &[axis, zero]));
        let [x, y, z] = direction.map(|axis| emit.glsl(Glsl::FAbs, float, &[axis]));
        let planar = emit.glsl(Glsl::FMax, float, &[x, y]);
        Some(Cube {
            float,
            direction,
            is_negative,
            major: emit.glsl(Glsl::FMax, float, &[planar, z]),
            z_is_major: emit.op(Op::FOrdGreaterThanEqual, bool, &[z, planar]),
            y_beats_x: emit.op(Op::FOrdGreaterThanEqual, bool, &[y, x]),
        })
    }

    /// Chooses among values for the faces +x, -x, +y, -y, +z and -z.
    fn by_face(&self, emit: &mut Emit, values: [Value; 6]) -> Value {
        let mut select = |condition, a, b| {
            if a == b { a } else { emit.op(Op::Select, self.float, &[condition, a, b]) }
        };
        let [x, y, z] =
            [0, 1, 2].map(|at| select(self.is_negative[at], values[2 * at + 1], values[2 * at]));
        let planar = select(self.y_beats_x, y, x);
        select(self.z_is_major, z, planar)
    }
}
