//! Splits combined image samplers, in variables and in parameters, into an image and a sampler.
//!
//! ```text
//! binding 1: SampledImage t;        binding 1: Texture t_image;  binding 1: Sampler t_sampler;
//! sample(t, uv)                =>   sample(SampledImage(t_image, t_sampler), uv)
//! ```

use crate::prelude::*;
use crate::tools::emit::Emit;
use crate::tools::global_pointers::{derives_pointer, in_order};
use crate::tools::variables::{self, describe, with_element};

/// An image and a sampler, or pointers to them, or arrays of them.
type Pair<T> = [T; 2];

const SUFFIXES: Pair<&str> = ["_image", "_sampler"];

/// The types that stand for a sampled image, an array of them, or a pointer to such descriptors.
fn split_type(g: &mut Globals, ty: Type) -> Option<Pair<Type>> {
    let is_descriptor = g.storage_class(ty) == Some(StorageClass::UniformConstant);
    let content = if is_descriptor { g.pointee(ty)? } else { ty };
    let combined = &g[g.without_arrays(content)];
    if combined.op != Op::TypeSampledImage {
        return None;
    }
    let image = combined.as_type_sampled_image().image_type()?;
    let sampler = g.intern_type(Op::TypeSampler, &[]);
    Some([image, sampler].map(|element| {
        let part = with_element(g, content, element);
        if is_descriptor { g.pointer_type(StorageClass::UniformConstant, part) } else { part }
    }))
}

pub fn split_samplers(module: &mut Module, _: &mut Context) -> Result<(), Refusal> {
    let g = &mut module.globals;
    let mut successors: FxHashMap<Global, Vec<Global>> = FxHashMap::default();
    for variable in variables::all(g) {
        let (Op::Variable, Some(ty)) = (g[variable].op, g[variable].ty) else { continue };
        let Some(pointers) = split_type(g, ty) else { continue };
        for (pointer, suffix) in pointers.into_iter().zip(SUFFIXES) {
            let part = g.pointee(pointer).map(|ty| variables::derive(g, variable, ty, suffix));
            successors.entry(variable).or_default().extend(part);
        }
    }
    variables::ensure_only_code_uses(g, |variable| successors.contains_key(&variable))?;
    for f in &mut module.functions {
        Splitter { f, g, variables: &successors, pairs: FxHashMap::default() }.run()?;
    }
    variables::replace(g, &successors);
    Ok(())
}

struct Splitter<'a> {
    f: &'a mut Function,
    g: &'a mut Globals,
    variables: &'a FxHashMap<Global, Vec<Global>>,
    pairs: FxHashMap<Inst, Pair<Value>>,
}

impl Splitter<'_> {
    fn run(mut self) -> Result<(), Refusal> {
        let order = in_order(self.f);
        let params = self.split_params();
        let mut split = Vec::new();
        for inst in order {
            match self.f.op(inst) {
                Op::FunctionCall => self.split_arguments(inst)?,
                Op::Image => {
                    if let Some([image, _]) = self.pair(self.f.arg(inst, 0)) {
                        self.f.replace(inst, image);
                    }
                }
                op if derives_pointer(op) || matches!(op, Op::Load | Op::CompositeExtract) => {
                    split.extend(self.split_step(inst));
                }
                _ => {}
            }
        }
        // Users come after their operands, so from the back each value has only its real users left.
        for &old in split.iter().rev().chain(&params) {
            self.retire(old)?;
        }
        for position in (0..self.f.params().len()).rev() {
            if self.pairs.contains_key(&self.f.params()[position]) {
                self.f.remove_param(position);
            }
        }
        if !params.is_empty() {
            self.update_signature();
        }
        self.ensure_no_variable_is_left()
    }

    fn pair(&self, value: Value) -> Option<Pair<Value>> {
        match value {
            Value::Local(inst) => self.pairs.get(&inst).copied(),
            _ => self.variables.get(&value.global()?).map(|new| [new[0].into(), new[1].into()]),
        }
    }

    /// Adds two parameters after each combined one. Returns the combined ones.
    fn split_params(&mut self) -> Vec<Inst> {
        let (f, g) = (&mut *self.f, &mut *self.g);
        let mut combined = Vec::new();
        for (position, old) in f.params().to_vec().into_iter().enumerate().rev() {
            let Some(types) = f.ty(old).and_then(|ty| split_type(g, ty)) else { continue };
            let pair = [0, 1].map(|half| {
                let new = f.insert_param(position + 1 + half, types[half]);
                f.set_decor(new, f.decor(old));
                if let Some(name) = g.text(f.name(old)) {
                    f.set_name(new, g.add_text(&(name + SUFFIXES[half])));
                }
                new.into()
            });
            self.pairs.insert(old, pair);
            combined.push(old);
        }
        combined
    }

    /// Repeats an access chain, a copy, a load or an extract for both halves of its operand.
    fn split_step(&mut self, inst: Inst) -> Option<Inst> {
        let bases = self.pair(self.f.arg(inst, 0))?;
        let types = split_type(self.g, self.f.ty(inst)?)?;
        let pair = [0, 1].map(|half| {
            let copy = self.f.insert_copy(At::Before(inst), inst);
            self.f.set_type(copy, types[half]);
            self.f.set_arg(copy, 0, bases[half]);
            copy.into()
        });
        self.pairs.insert(inst, pair);
        Some(inst)
    }

    fn split_arguments(&mut self, call: Inst) -> Result<(), Refusal> {
        let old = Args::from_slice(self.f.args(call));
        let mut new = Args::from_slice(&old[..1]);
        for &arg in &old[1..] {
            if self.f.type_of(self.g, arg).and_then(|ty| split_type(self.g, ty)).is_none() {
                new.push(arg);
                continue;
            }
            let made = self.f.def(arg, Op::SampledImage);
            let made = made
                .map(|made| self.f.as_sampled_image(made))
                .map(|made| [made.image(), made.sampler()]);
            new.extend(self.pair(arg).or(made).ok_or_else(|| self.refusal(Op::FunctionCall))?);
        }
        if new != old {
            self.f.set_args(call, &new);
        }
        Ok(())
    }

    /// Gives the remaining users of a split value a sampled image made of its halves.
    fn retire(&mut self, old: Inst) -> Result<(), Refusal> {
        let (pair, is_param) = (self.pairs[&old], self.f.op(old) == Op::FunctionParameter);
        let combined = self.f.ty(old).filter(|&ty| self.g[ty].op == Op::TypeSampledImage);
        let user =
            self.f.users(old).map(|user| self.f.op(user)).find(|&user| {
                combined.is_none() || user.info().class != spirula_spirv::Class::Image
            });
        if let Some(user) = user {
            return Err(self.refusal(user));
        }
        match combined.filter(|_| self.f.is_used(old)) {
            Some(ty) if is_param => {
                let made = Emit::after(self.f, self.g, old.into()).op(Op::SampledImage, ty, &pair);
                self.f.replace_uses(old, made);
            }
            Some(_) => self.f.rewrite(old, Op::SampledImage, &pair),
            None if is_param => {}
            None => self.f.remove(old),
        }
        // An image that is only fetched from needs no sampler.
        let sampler = pair[1].local().filter(|&half| !is_param && !self.f.is_used(half));
        sampler.into_iter().for_each(|half| self.f.remove(half));
        Ok(())
    }

    fn update_signature(&mut self) {
        let params = self.f.params().iter().filter_map(|&param| self.f.ty(param));
        let types: Args =
            self.g[self.f.global].ty.into_iter().chain(params).map(Type::operand).collect();
        let signature = self.g.intern_type(Op::TypeFunction, &types);
        self.g[self.f.global].args[view::Function::FUNCTION_TYPE] = signature.operand();
    }

    fn ensure_no_variable_is_left(&self) -> Result<(), Refusal> {
        let is_split =
            |arg: &Value| arg.global().is_some_and(|at| self.variables.contains_key(&at));
        let user = self.f.all_insts().find(|&inst| self.f.args(inst).iter().any(is_split));
        user.map_or(Ok(()), |user| Err(self.refusal(self.f.op(user))))
    }

    fn refusal(&self, user: Op) -> Refusal {
        let function = describe(self.g, self.f.global);
        Refusal(format!(
            "cannot split the combined image sampler that an {user} takes in {function}"
        ))
    }
}
