//! Decides which calls to inline, and in what order.
//!
//! A function with several calls is finished first, callees before callers, so that its own calls
//! are inlined once. A function with one call is copied as it is, and its calls follow in the caller:
//! finishing it first would copy a long chain of calls over and over.

use super::aborts::{self, Site};
use super::ration::Ration;
use super::{aliased, returns, splice, worth};
use crate::prelude::*;
use crate::tools::budget::{Budget, Bulk};
use crate::tools::graph::split::can_split_at;
use spirula_analysis::CallGraph;
use spirula_spirv::FunctionParameterAttribute;

/// Which calls are wanted gone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Policy {
    All,
    /// As `All`, but for those whose early returns would need a switch with one case. Whoever wants
    /// that form asks for `--merge-return`.
    Plain,
    /// Those that pass or return a handle such as an image, or a pointer to one.
    Opaque,
    /// Those that shrink the module, or that a driver would not accept.
    Size,
}

/// What is known about a function once it is ready to be copied.
#[derive(Clone)]
struct Callee {
    calls: Vec<Site>,
    has_dead_end: bool,
    has_plain_return: bool,
    /// The most constructs around any block.
    depth: u32,
    bulk: Bulk,
    variables: usize,
}

/// Functions are named by their position in the module.
pub struct Inliner {
    policy: Policy,
    structured: bool,
    graph: CallGraph,
    targets: Vec<u32>,
    roots: EntitySet<u32>,
    sites: SideMap<u32, usize>,
    recursive: EntitySet<u32>,
    /// Functions with one call, whose own calls wait for their caller.
    absorbed: EntitySet<u32>,
    /// These three are filled on first need.
    run_in_continues: Option<EntitySet<u32>>,
    callees: SideMap<u32, Option<Callee>>,
    shrinks: SideMap<u32, Option<bool>>,
    /// How many variables the function that is being filled has.
    variables: usize,
    ration: Option<Ration>,
    map: CloneMap,
}

impl Inliner {
    pub fn new(module: &Module, policy: Policy) -> Inliner {
        let graph = CallGraph::new(module);
        let roots = super::dead::roots(module, &graph);
        let mut targets = graph.bottom_up(roots.iter());
        let (mut sites, mut recursive) = (SideMap::default(), EntitySet::default());
        let mut finished = EntitySet::default();
        for &caller in &targets {
            for &callee in graph.calls.successors(caller) {
                sites[callee] += 1;
                if !finished.contains(callee) {
                    recursive.insert(callee);
                }
            }
            finished.insert(caller);
        }
        let is_absorbed = |&position: &u32| sites[position] == 1 && !roots.contains(position);
        let absorbed: EntitySet<u32> = targets.iter().copied().filter(is_absorbed).collect();
        targets.retain(|&at| !absorbed.contains(at) && module.functions[at as usize].has_body());
        Inliner {
            policy,
            structured: module.globals.is_structured(),
            graph,
            targets,
            roots,
            sites,
            recursive,
            absorbed,
            run_in_continues: None,
            callees: SideMap::default(),
            shrinks: SideMap::default(),
            variables: 0,
            ration: None,
            map: CloneMap::default(),
        }
    }

    /// Stops early where not all calls can go. It is for a caller that cleans each target.
    pub fn ration(&mut self, module: &Module, budget: &Budget) {
        let order = self.graph.bottom_up(self.roots.iter());
        let stays = |at| self.roots.contains(at);
        let is_copied = |at: u32| {
            !self.recursive.contains(at)
                && is_inlinable(&module.functions[at as usize], &module.globals)
        };
        self.ration =
            Some(Ration::new(module, budget, &self.graph.calls, &order, stays, is_copied));
    }

    /// The functions to call [`Inliner::inline_into`] on, in order. Each may be optimized then.
    pub fn targets(&self) -> Vec<u32> {
        self.targets.clone()
    }

    pub fn is_called(&self, position: u32) -> bool {
        self.sites[position] > 0
    }

    /// Inlines the calls of one function, and those that this brings in. Returns whether any function
    /// has changed.
    pub fn inline_into(&mut self, module: &mut Module, context: &mut Context, target: u32) -> bool {
        let (mut targets, mut changed) = (vec![target], false);
        while let Some(target) = targets.pop() {
            let graph_edits = module.functions[target as usize].graph_edits();
            let f = &module.functions[target as usize];
            self.variables = if f.has_body() { f.variables().count() } else { 0 };
            // Last calls first, so that splitting a block moves each instruction once.
            let mut work = aborts::calls(&module.functions[target as usize]);
            while let Some(site) = work.pop() {
                let Some(source) = self.graph.positions[site.callee] else { continue };
                if self.wants(module, target, site, source)
                    && self.prepare(module, context, source, &mut changed)
                    && self.fits(module, context, target, site, source)
                {
                    self.inline(module, context, target, site, source, &mut work);
                    changed = true;
                } else if self.absorbed.remove(source) {
                    self.callees[source] = None;
                    targets.push(source);
                }
            }
            let f = &mut module.functions[target as usize];
            if f.graph_edits() != graph_edits {
                f.prune_unreachable(&mut module.globals);
            }
        }
        // A variable may have become `Aliased`.
        context.refresh_legality(&module.globals);
        changed
    }

    fn wants(&mut self, module: &Module, target: u32, site: Site, source: u32) -> bool {
        let (f, g) = (&module.functions[target as usize], &module.globals);
        let body = &module.functions[source as usize];
        let (sites, stays) = (self.sites[source], self.roots.contains(source));
        let mut shrinks =
            || *self.shrinks[source].get_or_insert_with(|| worth::shrinks(body, sites, stays));
        !self.recursive.contains(source)
            && is_inlinable(body, g)
            && f.args(site.call).len() == body.params().len() + 1
            && match self.policy {
                // The function stays anyway, and a wrapper gives its copy nothing to fold.
                Policy::All if stays && worth::is_wrapper(f) => {
                    shrinks() || worth::is_illegal(f, g, site.call)
                }
                Policy::All | Policy::Plain => true,
                Policy::Opaque => worth::passes_handle(f, g, site.call),
                Policy::Size => shrinks() || worth::is_illegal(f, g, site.call),
            }
    }

    /// Gives a function the single return that copying needs. Returns whether it has one.
    fn prepare(
        &mut self,
        module: &mut Module,
        context: &mut Context,
        source: u32,
        changed: &mut bool,
    ) -> bool {
        let allows_switch = matches!(self.policy, Policy::All | Policy::Size);
        let callee = self.callees[source].get_or_insert_with(|| {
            let (f, g) = (&mut module.functions[source as usize], &mut module.globals);
            let mut has_plain_return = returns::has_plain_return(f, &context.legality);
            if !has_plain_return && merge_returns(f, g, context, allows_switch) {
                (has_plain_return, *changed) = (true, true);
            }
            Callee {
                calls: aborts::calls(f),
                has_dead_end: aborts::has_dead_end(f),
                depth: returns::depth(f),
                bulk: Bulk::of(f, f.blocks()),
                variables: f.variables().count(),
                has_plain_return,
            }
        });
        callee.has_plain_return
    }

    /// Whether the structure of the caller and the budget have room for the callee.
    fn fits(
        &mut self,
        module: &Module,
        context: &mut Context,
        target: u32,
        site: Site,
        source: u32,
    ) -> bool {
        let Some(callee) = self.callees[source].as_ref() else { return false };
        let has_dead_end = self.structured && callee.has_dead_end;
        let mut continues = || {
            let find = || aborts::run_in_continues(module, &self.graph);
            site.continues || self.run_in_continues.get_or_insert_with(find).contains(target)
        };
        if (has_dead_end && continues())
            || !can_split_at(&module.functions[target as usize], site.call)
        {
            return false;
        }
        let (f, body) = (&module.functions[target as usize], &module.functions[source as usize]);
        let (sites, stays) = (self.sites[source], self.roots.contains(source));
        // One with a single call is not cleaned yet, and leaves the module no larger.
        let mut is_rationed_out = || {
            sites > 1
                && self
                    .ration
                    .as_mut()
                    .is_some_and(|it| !it.spend(source, callee.bulk.instructions))
                && !*self.shrinks[source].get_or_insert_with(|| worth::shrinks(body, sites, stays))
                && !worth::is_illegal(f, &module.globals, site.call)
        };
        let budget = &mut context.budget;
        let limit = if callee.depth > 0 && !budget.allows_depth(site.depth + callee.depth) {
            "they would nest constructs past the limit"
        } else if !budget.allows_variables(self.variables + callee.variables) {
            "a function would have more variables than the limit"
        } else if is_rationed_out() || !budget.spend(callee.bulk) {
            Budget::SPENT
        } else {
            return true;
        };
        context.warn(format!("some calls stay: {limit}"));
        false
    }

    fn inline(
        &mut self,
        module: &mut Module,
        context: &mut Context,
        target: u32,
        site: Site,
        source: u32,
        work: &mut Vec<Site>,
    ) {
        let pair = module.functions.get_disjoint_mut([target as usize, source as usize]);
        let (Ok([f, body]), Some(callee)) = (pair, &self.callees[source]) else { return };
        self.variables += callee.variables;
        aliased::pass_on(f, &mut module.globals, site.call, body);
        // Each call adds a `DebugInlinedAt`. A new legality for each caller would take quadratic time.
        context.keeping_legality(&mut module.globals, |g| {
            splice::splice(f, g, site.call, body, self.structured, &mut self.map)
        });
        work.extend(callee.calls.iter().filter_map(|inner| {
            let call = self.map.value(inner.call.into()).local()?;
            let (continues, depth) = (site.continues || inner.continues, site.depth + inner.depth);
            Some(Site { call, continues, depth, ..*inner })
        }));
    }
}

/// Returns whether the function now has one return. If not, it is as it was.
fn merge_returns(
    f: &mut Function,
    g: &mut Globals,
    context: &mut Context,
    allows_switch: bool,
) -> bool {
    let switches = |f: &Function| {
        f.blocks()
            .filter(|&it| f.op(f.terminator(it)) == Op::Switch && f.succs(it).len() == 1)
            .count()
    };
    let original = (!allows_switch).then(|| f.clone());
    let before = f.edits();
    returns::merge_returns(f, g, context);
    if f.edits() == before {
        return false;
    }
    crate::tools::graph::clean_graph(f, g, context);
    match original.filter(|original| switches(f) > switches(original)) {
        Some(original) => {
            *f = original;
            false
        }
        None => true,
    }
}

/// Whether a copy of the body means the same as a call, and the user allows it.
fn is_inlinable(f: &Function, g: &Globals) -> bool {
    let changes_access = |annotation: &Annotation| match annotation.kind {
        Decoration::FuncParamAttr => {
            annotation.literal() == Some(FunctionParameterAttribute::ByVal.0)
        }
        kind => matches!(kind, Decoration::Volatile | Decoration::Coherent),
    };
    let is_special = |&param: &Inst| g.other_annotations(f.decor(param)).iter().any(changes_access);
    f.has_body() && !g.forbids_inlining(f.global) && !f.params().iter().any(is_special)
}
