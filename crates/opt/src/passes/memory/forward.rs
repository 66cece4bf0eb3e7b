//! Replaces a load by what a dominating store or load showed the memory to hold.
//!
//! ```text
//! Store p x                    Store p x
//! y = Load p             =>    use x
//! use y
//! ```
//!
//! A load from a local copy of other memory reads the original instead, which leaves the copy dead.

use super::timeline::{Time, Timeline};
use crate::prelude::*;
use crate::tools::loads::{alignment_of_part, stated_alignment};
use crate::tools::pointers::pointee_of;
use spirula_analysis::{Address, Legality, Root, Touch};
use spirula_graph::Dominators;
use spirula_spirv::MemoryAccess;

/// Which loads are looked at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    All,
    Locals,
    LocalsInBlock,
}

/// The latest load or store through a pointer.
#[derive(Clone, Copy)]
struct Known {
    access: Inst,
    time: Time,
}

struct Forwarder<'a> {
    f: &'a mut Function,
    g: &'a mut Globals,
    legality: &'a Legality,
    scope: Scope,
    dominators: &'a Dominators<Block>,
    timeline: Timeline,
    known: FxHashMap<Value, Known>,
    /// When each load that could be the source of a copy ran.
    load_times: FxHashMap<Inst, Time>,
}

pub fn forward_loads(f: &mut Function, g: &mut Globals, context: &mut Context) {
    forward_within(f, g, context, Scope::All);
}

pub fn forward_within(f: &mut Function, g: &mut Globals, context: &mut Context, scope: Scope) {
    let legality = &context.legality;
    let is_candidate = |inst| {
        matches!(f.op(inst), Op::Load | Op::ImageTexelPointer)
            && !legality.is_read_only(f, g, &Address::of(f, g, f.arg(inst, 0)))
    };
    if !f.all_insts().any(is_candidate) {
        return;
    }
    let dominators = f.dominators();
    let structured = legality.features.structured.then(|| f.structured_order());
    let order = structured.as_deref().unwrap_or(dominators.reverse_post_order());
    let timeline = Timeline::new(f, order);
    let (known, load_times) = Default::default();
    let mut pass =
        Forwarder { f, g, legality, scope, dominators: &dominators, timeline, known, load_times };
    for (place, &block) in order.iter().enumerate() {
        pass.timeline.enter(pass.f, pass.g, legality, order, place);
        let mut next = pass.f.first_inst(block);
        while let Some(inst) = next {
            next = pass.f.next_inst(inst);
            pass.visit(inst);
        }
    }
}

impl Forwarder<'_> {
    fn visit(&mut self, inst: Inst) {
        let touch = self.legality.touch(self.f, self.g, inst);
        match touch {
            Touch::Load(pointer) => return self.load(inst, pointer),
            Touch::Store(pointer) if self.is_redundant_store(inst, pointer) => {
                return self.f.remove(inst);
            }
            Touch::Nothing if self.f.op(inst) == Op::ImageTexelPointer => self.texel_pointer(inst),
            _ => self.timeline.log(self.f, self.g, self.legality, inst, touch),
        }
        if let Touch::Store(pointer) = touch {
            self.known.insert(pointer, Known { access: inst, time: self.timeline.now() });
        }
    }

    /// What the memory behind `pointer` holds just before `user`, as far as `address` goes.
    fn content(&self, user: Inst, pointer: Value, address: &Address) -> Option<Value> {
        let (f, g) = (&*self.f, &*self.g);
        let Known { access, time } = *self.known.get(&pointer)?;
        let (from, to) = (f.block_of(access), f.block_of(user));
        let in_scope = match self.scope {
            Scope::All => true,
            Scope::Locals => address.class == StorageClass::Function,
            Scope::LocalsInBlock => address.class == StorageClass::Function && from == to,
        };
        let value =
            if f.op(access) == Op::Store { f.as_store(access).object() } else { access.into() };
        // A conversion with a rounding mode may be used by nothing but its store.
        let is_shareable = value.local().is_none_or(|def| !f.decor(def).has_others());
        let is_relaxed = |inst| f.decor(inst).has(Decor::RELAXED_PRECISION);
        let is_precise_enough = !is_relaxed(access) || is_relaxed(user);
        (in_scope
            && (f.op(access) != Op::Store || self.legality.stores_always_happen(address))
            && is_shareable
            && is_precise_enough
            && self.dominators.dominates(from, to)
            && f.type_of(g, value) == pointee_of(f, g, pointer)
            && self.timeline.is_unchanged(f, g, self.legality, address, time))
        .then_some(value)
    }

    fn is_redundant_store(&self, store: Inst, pointer: Value) -> bool {
        let address = Address::of(self.f, self.g, pointer);
        address.is_private()
            && self.content(store, pointer, &address) == Some(self.f.as_store(store).object())
    }

    fn load(&mut self, load: Inst, pointer: Value) {
        let Some(ty) = self.f.ty(load) else { return };
        if self.g.member_count(ty).is_some() {
            self.load_times.insert(load, self.timeline.now());
        }
        let address = Address::of(self.f, self.g, pointer);
        if self.legality.is_read_only(self.f, self.g, &address) {
            return;
        }
        let content = self.content(load, pointer, &address);
        if let Some(value) = content.filter(|&value| self.f.type_of(self.g, value) == Some(ty)) {
            return self.f.replace(load, value);
        }
        self.known.insert(pointer, Known { access: load, time: self.timeline.now() });
        let root = address.root.value();
        if !address.path.is_empty()
            && !matches!(address.root, Root::Unknown(_))
            && let Some(whole) = self.content(load, root, &address)
        {
            self.load_part(load, &address, whole);
        }
    }

    /// A texel pointer into a local copy of an image points into the descriptor's image.
    fn texel_pointer(&mut self, inst: Inst) {
        let (f, g, pointer) = (&*self.f, &*self.g, self.f.as_image_access(inst).image());
        let address = Address::of(f, g, pointer);
        let load = self.content(inst, pointer, &address).and_then(|image| f.def(image, Op::Load));
        if let Some(load) = load.filter(|&load| self.legality.is_constant_load(f, g, load)) {
            self.f.set_arg(inst, view::ImageAccess::IMAGE, self.f.as_load(load).pointer());
            self.f.inherit(inst, self.f.decor(load));
        }
    }

    /// Serves a load of a part of a variable that is known to hold `whole`.
    fn load_part(&mut self, load: Inst, address: &Address, whole: Value) {
        let (f, g) = (&*self.f, &*self.g);
        let mut ty = f.type_of(g, whole).filter(|&ty| self.legality.is_plain_data(g, ty));
        let mut literal = |&index: &Value| {
            let at = u32::try_from(g.int_value(index)?).ok()?;
            ty = g.member_type(ty?, at).filter(|_| Some(at) < ty.and_then(|ty| g.member_count(ty)));
            ty.map(|_| Value::Literal(at))
        };
        let path: Option<Args> = address.path.iter().map(&mut literal).collect();
        match path {
            Some(mut args) => {
                args.insert(0, whole);
                self.f.rewrite(load, Op::CompositeExtract, &args);
            }
            None if address.class == StorageClass::Function => {
                self.read_original(load, address, whole);
            }
            None => {}
        }
    }

    /// Makes `load` read the memory that `whole` was loaded from, if that has not changed.
    fn read_original(&mut self, load: Inst, address: &Address, whole: Value) -> Option<()> {
        let (f, g) = (&mut *self.f, &mut *self.g);
        let (source, inner) = super::copies::origin(f, g, whole)?;
        let (time, base) = (*self.load_times.get(&source)?, f.as_load(source).pointer());
        let original = Address::of(f, g, base);
        let mut ty = pointee_of(f, g, base)?;
        for at in inner.iter().copied().chain(address.path.iter().map(|&index| {
            g.int_value(index).unwrap_or(0) as u32 // Only a struct's index matters, and is constant.
        })) {
            ty = g.member_type(ty, at)?;
        }
        // An index into push constants must be dynamically uniform. So must one that chose the
        // descriptor.
        if f.ty(load) != Some(ty)
            || original.root == address.root
            || original.class == StorageClass::PushConstant
            || (f.block_of(source) != f.block_of(load) && self.legality.is_picked(f, g, base))
            || !self.timeline.is_unchanged(f, g, self.legality, &original, time)
        {
            return None;
        }
        let mut operands = Args::new();
        if let Some(alignment) = stated_alignment(f, source)? {
            let known = address.path.iter().map(|&index| g.int_value(index).map(|at| at as u32));
            let path = inner.iter().copied().map(Some).chain(known);
            let alignment = alignment_of_part(g, f.ty(source)?, alignment, path)?;
            operands.extend([MemoryAccess::Aligned.0, alignment].map(Value::Literal));
        }
        let inner = inner.into_iter().map(|at| g.u32_constant(at));
        let args: Args = [base].into_iter().chain(inner).chain(address.path.clone()).collect();
        let chain =
            f.insert(At::Before(load), Op::AccessChain, g.pointer_type(original.class, ty), &args);
        if original.class != StorageClass::UniformConstant
            && original.path.len() >= original.descriptor_depth(f, g)
        {
            // The new indices pick no descriptor, so their decorations are not the chain's.
            f.set_decor(chain, Decor::NONE.inheriting(f.decor_of(base)));
        }
        f.inherit(chain, f.decor(source));
        operands.insert(0, chain.into());
        f.rewrite(load, Op::Load, &operands);
        Some(())
    }
}
