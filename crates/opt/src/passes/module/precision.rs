//! Relaxes the precision of float arithmetic, and turns relaxed precision into 16-bit arithmetic.
//!
//! ```text
//! relaxed c = a * b;  relaxed d = c + 1   =>   c = half(a) * half(b);  d = float(c + 1h)
//! ```

use crate::prelude::*;
use crate::tools::emit::Emit;
use crate::tools::global_pointers::in_order;
use crate::tools::variables;
use spirula_spirv::{Capability, Class, Glsl};

/// Whether a type is a scalar, a vector or a matrix of 32-bit floats.
fn is_single(g: &Globals, ty: Type) -> bool {
    let column = if let Shape::Matrix { column, .. } = g.shape(ty) { column } else { ty };
    g.shape(g.components(column).0) == Shape::Float { width: 32 }
}

fn holds_single(f: &Function, g: &Globals, value: Value) -> bool {
    let is_function = value.global().is_some_and(|global| g[global].op == Op::Function);
    !is_function && f.type_of(g, value).is_some_and(|ty| is_single(g, ty))
}

/// Whether it only rearranges its operands.
fn moves_data(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        Phi | Select
            | CopyObject
            | Transpose
            | CompositeConstruct
            | CompositeExtract
            | CompositeInsert
            | VectorShuffle
            | VectorExtractDynamic
            | VectorInsertDynamic
    )
}

/// Whether it computes a float in a way that exists for every width.
fn computes(f: &Function, g: &Globals, inst: Inst) -> bool {
    match f.glsl(g, inst) {
        Some((which, _)) => {
            (Glsl::Round..=Glsl::Ldexp).contains(&which)
                || (Glsl::Length..=Glsl::Refract).contains(&which)
                || matches!(which, Glsl::NMin | Glsl::NMax | Glsl::NClamp)
        }
        None => {
            f.op(inst).info().class == Class::Arithmetic
                || matches!(f.op(inst), Op::ConvertSToF | Op::ConvertUToF)
        }
    }
}

pub fn relax_floats(f: &mut Function, g: &mut Globals, context: &mut Context) {
    for inst in in_order(f).into_iter().filter(|_| context.legality.features.structured) {
        let (op, class) = (f.op(inst), f.op(inst).info().class);
        let is_operation = computes(f, g, inst)
            || moves_data(op)
            || matches!(op, Op::Load | Op::FConvert)
            || matches!(class, Class::Image | Class::Derivative);
        let compares = class == Class::RelationalAndLogical && holds_single(f, g, f.arg(inst, 0));
        if compares || (is_operation && holds_single(f, g, inst.into())) {
            f.set_decor(inst, f.decor(inst).with(Decor::RELAXED_PRECISION));
        }
    }
}

pub fn convert_to_half(module: &mut Module, _: &mut Context) -> Result<(), Refusal> {
    let g = &mut module.globals;
    for f in &mut module.functions {
        let narrow = choose(f, g);
        if narrow.iter().next().is_some() {
            g.add_capability(Capability::Float16);
            narrow_all(f, g, &narrow);
        }
        for inst in f.all_insts().collect::<Vec<_>>() {
            f.set_decor(inst, f.decor(inst).without(Decor::RELAXED_PRECISION));
        }
    }
    for global in variables::all(g) {
        g[global].annotations.retain(|annotation| annotation.kind != Decoration::RelaxedPrecision);
    }
    Ok(())
}

/// Whether an instruction has the same form for 16-bit floats.
fn can_narrow(f: &Function, g: &Globals, inst: Inst) -> bool {
    let has_half_form = |&arg: &Value| {
        let may_hold_floats = Traits::FLOAT.or(Traits::POINTER).or(Traits::ADDRESS);
        f.type_of(g, arg).is_none_or(|ty| is_single(g, ty) || !g.traits(ty).has(may_hold_floats))
    };
    (moves_data(f.op(inst)) || computes(f, g, inst))
        && holds_single(f, g, inst.into())
        && !f.decor(inst).has_others()
        && f.args(inst).iter().all(has_half_form)
}

/// The instructions to do in 16 bits: the relaxed ones, and those that only move their results or
/// their operands.
fn choose(f: &Function, g: &Globals) -> EntitySet<Inst> {
    let (mut candidates, mut chosen) = (in_order(f), EntitySet::default());
    candidates.retain(|&inst| can_narrow(f, g, inst));
    for &inst in &candidates {
        // A constant may need all its bits.
        let floats =
            || f.args(inst).iter().filter(|&&arg| holds_single(f, g, arg) && !g.is_undef(arg));
        let is_narrow = |arg: &Value| arg.local().is_some_and(|def| chosen.contains(def));
        let follows =
            moves_data(f.op(inst)) && floats().next().is_some() && floats().all(is_narrow);
        if follows || f.decor(inst).has(Decor::RELAXED_PRECISION) {
            chosen.insert(inst);
        }
    }
    // A phi whose users all round it can hold the rounded value, which saves a loop two conversions
    // each time round. That alone is no reason to require the capability.
    if chosen.iter().next().is_some() || g.capabilities.contains(&Capability::Float16) {
        for &inst in candidates.iter().rev() {
            let forwards = matches!(f.op(inst), Op::Phi | Op::CopyObject);
            if forwards && f.users(inst).all(|user| chosen.contains(user)) {
                chosen.insert(inst);
            }
        }
    }
    chosen
}

fn narrow_all(f: &mut Function, g: &mut Globals, narrow: &EntitySet<Inst>) {
    f.salvage_records(g);
    for inst in narrow.iter() {
        let Some(ty) = f.ty(inst) else { continue };
        let wide_uses: Vec<Use> = f.uses(inst).filter(|at| !narrow.contains(at.user)).collect();
        f.set_type(inst, with_width(g, ty, 16));
        let mut shown = None;
        if !wide_uses.is_empty() {
            let wide = convert(&mut Emit::after(f, g, inst.into()), inst.into(), ty, 32);
            wide_uses.into_iter().for_each(|at| f.set_arg(at.user, at.index, wide));
            shown = wide.local();
        }
        // A debugger reads a value by the source variable's type, which has 32 bits.
        f.replace_in_records(inst, shown, |_| true);
    }
    let mut halves: FxHashMap<Value, Value> = FxHashMap::default();
    for inst in narrow.iter() {
        for index in 0..f.args(inst).len() {
            let arg = f.arg(inst, index);
            let Some(ty) = f.type_of(g, arg).filter(|&ty| is_single(g, ty)) else { continue };
            let half = *halves.entry(arg).or_insert_with(|| {
                half_constant(g, arg, ty)
                    .unwrap_or_else(|| convert(&mut Emit::after(f, g, arg), arg, ty, 16))
            });
            f.set_arg(inst, index, half);
        }
    }
}

/// A scalar, vector or matrix type like `ty`, of floats with `width` bits.
fn with_width(g: &mut Globals, ty: Type, width: u32) -> Type {
    if let Shape::Matrix { column, count } = g.shape(ty) {
        let column = with_width(g, column, width);
        return g.intern_type(Op::TypeMatrix, &[column.operand(), Value::Literal(count)]);
    }
    let float = g.float_type(width);
    g.vector_type(float, g.components(ty).1)
}

/// Converts a value that is shaped like `ty` to `width` bits, from the other of 16 and 32.
fn convert(emit: &mut Emit, value: Value, ty: Type, width: u32) -> Value {
    let result = with_width(emit.g, ty, width);
    let Shape::Matrix { column, count } = emit.g.shape(ty) else {
        return emit.op(Op::FConvert, result, &[value]);
    };
    let old_column = with_width(emit.g, column, if width == 16 { 32 } else { 16 });
    let columns = (0..count).map(|index| {
        let old = emit.extract(old_column, value, index);
        convert(emit, old, column, width)
    });
    let columns: Args = columns.collect();
    emit.op(Op::CompositeConstruct, result, &columns)
}

fn half_constant(g: &mut Globals, value: Value, ty: Type) -> Option<Value> {
    let half = with_width(g, ty, 16);
    match g.constant(value)? {
        Constant::Undef => Some(g.undef(half)),
        Constant::Scalar(bits) => {
            let rounded = spirula_scalar::f16_from_f64(f32::from_bits(bits as u32).into());
            Some(g.scalar_constant(half, rounded.into()))
        }
        _ => {
            let member_type = g.member_type(ty, 0)?;
            let members = (0..g.member_count(ty)?).map(|index| {
                let member = g.constant_member(value, index)?;
                half_constant(g, member, member_type)
            });
            let members: Args = members.collect::<Option<_>>()?;
            Some(g.composite_constant(half, &members))
        }
    }
}
