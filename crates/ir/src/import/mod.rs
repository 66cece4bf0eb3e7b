//! From indexed words to the IR.

mod body;
mod header;

use crate::{
    Annotation, Args, Block, Error, Global, GlobalData, Globals, Inst, Loc, Location, Module, Span,
    Type, Value, Views,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirula_spirv::{self as spirv, Class, ExtSet, Id, Op};

type Result<T = ()> = std::result::Result<T, Error>;

/// Passes list the components of a vector or a matrix one by one. No instruction could list more.
const MAX_COMPONENTS: u32 = 0xffff;

/// Few shaders have more instructions outside their functions.
const USUAL_GLOBALS: usize = 1024;

/// What an instruction of the input became.
#[derive(Clone, Copy)]
enum Imported {
    Nothing,
    Global(Global),
    /// With the position of its function.
    Local(Inst, u32),
    Block(Block),
}

struct Importer<'a> {
    source: &'a spirv::Module<'a>,
    globals: Globals,
    /// By instruction index.
    imported: Vec<Imported>,
    /// Decorations of local values and of groups, by the index of their target.
    annotations: FxHashMap<usize, Vec<Annotation>>,
    /// Names of local values and labels, by the index of their target.
    names: FxHashMap<usize, Span>,
    /// By instruction index: whether `annotations` or `names` may have it.
    annotated: Vec<bool>,
    /// How many decorations groups may still expand to.
    group_budget: usize,
    location: Location,
    /// `location`, once an instruction has needed it.
    loc: Option<Loc>,
}

fn refuse<T>(inst: spirv::Inst, message: impl std::fmt::Display) -> Result<T> {
    Err(refusal(inst, &message))
}

#[cold]
fn refusal(inst: spirv::Inst, message: &dyn std::fmt::Display) -> Error {
    Error::Import { offset: inst.offset(), message: format!("{}: {message}", inst.op()) }
}

/// Out of line, so that the look-up of an operand is small enough to be inlined.
#[cold]
fn undefined(user: spirv::Inst, id: Id, wanted: &str) -> Error {
    refusal(user, &format_args!("%{id} is not {wanted}"))
}

fn continues_a_global(op: Op) -> bool {
    matches!(
        op,
        Op::TypeStructContinuedINTEL
            | Op::ConstantCompositeContinuedINTEL
            | Op::SpecConstantCompositeContinuedINTEL
    )
}

impl Module {
    /// Builds the IR. Refuses a module whose layout, ids or control flow it cannot hold, but does not
    /// check types: that is the validator's work.
    pub fn import(source: &spirv::Module) -> Result<Module> {
        let mut importer = Importer {
            source,
            globals: Globals::new(source.header.version, source.header.generator),
            imported: vec![Imported::Nothing; source.inst_count()],
            annotations: FxHashMap::default(),
            names: FxHashMap::default(),
            annotated: vec![false; source.inst_count()],
            group_budget: spirula_spirv::MAX_DECORATIONS,
            location: Location::default(),
            loc: None,
        };
        let (outside, id_bound) = importer.reserve_globals()?;
        let had_decoration_groups = importer.define_globals(&outside)?;
        let mut functions = Vec::new();
        for pair in outside.windows(2).filter(|pair| source.inst(pair[0]).op() == Op::Function) {
            functions.push(importer.function(pair[0], pair[1], functions.len() as u32)?);
        }
        Ok(Module {
            globals: importer.globals,
            functions,
            compact_ids: false,
            had_decoration_groups,
            id_bound,
        })
    }
}

impl<'a> Importer<'a> {
    /// Gives every module-scope definition its global, so that forward references resolve. Returns
    /// the instructions outside function bodies, `OpFunction` and `OpFunctionEnd` among them, and the
    /// id bound.
    fn reserve_globals(&mut self) -> Result<(Vec<usize>, Id)> {
        let mut outside = Vec::with_capacity(self.source.inst_count().min(USUAL_GLOBALS));
        let (mut open, mut largest) = (None, 0);
        for inst in self.source.insts() {
            largest = largest.max(inst.result_id());
            match (inst.op(), open) {
                (Op::Function, None) => open = Some(inst),
                (Op::FunctionEnd, Some(_)) => open = None,
                (Op::Function | Op::FunctionEnd, _) => {
                    return refuse(inst, "functions start and end out of turn");
                }
                (_, Some(_)) => continue,
                (_, None) => {}
            }
            outside.push(inst.index());
        }
        if let Some(function) = open {
            return refuse(
                function,
                "the function has no OpFunctionEnd; the module may be cut off",
            );
        }
        self.globals.data.reserve(outside.len() / 2 + 32);
        for inst in outside.iter().map(|&index| self.source.inst(index)) {
            if (inst.result_id() != 0 && inst.op() != Op::DecorationGroup)
                || inst.op().info().class == Class::Graph
            {
                let set = match inst.op() {
                    Op::ExtInstImport => self.source.ext_set(inst.result_id()),
                    _ => None,
                };
                let data = GlobalData {
                    id: inst.result_id(),
                    set,
                    ..GlobalData::new(inst.op(), None, &[])
                };
                self.imported[inst.index()] = Imported::Global(self.globals.data.push(data));
            }
        }
        Ok((outside, largest.saturating_add(1)))
    }

    /// Returns whether there were decoration groups.
    fn define_globals(&mut self, outside: &[usize]) -> Result<bool> {
        let (mut last, mut after_function, mut in_graph) = (None, false, false);
        let (mut has_groups, mut has_memory_model, mut groups) = (false, false, Vec::new());
        for inst in outside.iter().map(|&index| self.source.inst(index)) {
            if inst.op() == Op::DecorationGroup {
                has_groups = true;
                groups.push(inst.index());
            } else if !groups.is_empty() && inst.op().is_type() {
                self.retire_groups(&std::mem::take(&mut groups));
            }
            has_memory_model |= inst.op() == Op::MemoryModel;
            in_graph |= matches!(inst.op(), Op::GraphARM | Op::GraphEntryPointARM);
            if let Imported::Global(global) = self.imported[inst.index()] {
                self.define_global(inst, global)?;
                let names_function =
                    |g: Global| self.globals[g].op == Op::Function || self.globals[g].trailing;
                let late = after_function && self.globals[global].references().any(names_function);
                self.globals[global].trailing = inst.op() != Op::Function && (in_graph || late);
                last = Some(global);
            } else if let (true, Some(last)) = (continues_a_global(inst.op()), last) {
                let args: Args = self.global_args(inst, 0)?;
                self.globals[last].args.extend(args);
            } else if inst.op() == Op::FunctionEnd {
                after_function = true;
                self.set_location(Location::default());
            } else if !self.track_location(inst)? {
                self.header_instruction(inst)?;
            }
        }
        if !has_memory_model {
            return Err(Error::Import {
                offset: 0,
                message: "the module has no OpMemoryModel".into(),
            });
        }
        self.globals.reserve_interned();
        for global in self.globals.data.keys() {
            self.check_order(global)?;
            self.globals.register(global);
        }
        Ok(has_groups)
    }

    fn define_global(&mut self, inst: spirv::Inst, global: Global) -> Result {
        if matches!(inst.op(), Op::Label | Op::FunctionParameter | Op::Phi) {
            return refuse(inst, "it is outside a function");
        }
        if matches!(inst.op(), Op::TypeVector | Op::TypeMatrix)
            && inst.as_type_vector().component_count() > MAX_COMPONENTS
        {
            return refuse(
                inst,
                format_args!("it is over the limit of {MAX_COMPONENTS} components"),
            );
        }
        let (ty, args, loc) = (self.result_type(inst)?, self.global_args(inst, 0)?, self.loc());
        let data = &mut self.globals[global];
        (data.ty, data.args, data.loc) = (ty, args, loc);
        Ok(())
    }

    /// Types and constants may not be cyclic, other than through a forward pointer.
    fn check_order(&self, global: Global) -> Result {
        let data = &self.globals[global];
        let may_look_ahead = self.globals.ext_inst(global).is_some() || data.trailing;
        let ahead = |&used: &Global| {
            let target = &self.globals[used];
            used >= global && !target.forward && target.op != Op::Function
        };
        let operands = data.args.iter().filter_map(|arg| arg.global()).filter(|_| !may_look_ahead);
        let used = data.ty.map(Type::global).into_iter().chain(operands).find(ahead);
        match used.and_then(|used| Some((used, self.source.def(data.id)?))) {
            Some((used, inst)) => refuse(
                inst,
                format_args!("%{} is used before its definition", self.globals[used].id),
            ),
            _ => Ok(()),
        }
    }

    #[inline]
    fn lookup(&self, id: Id) -> Imported {
        self.source.def_index(id).map_or(Imported::Nothing, |index| self.imported[index])
    }

    #[inline]
    fn global(&self, user: spirv::Inst, id: Id) -> Result<Global> {
        match self.lookup(id) {
            Imported::Global(global) => Ok(global),
            _ => Err(undefined(user, id, "defined at module scope")),
        }
    }

    #[inline]
    fn result_type(&self, inst: spirv::Inst) -> Result<Option<Type>> {
        match inst.type_id() {
            0 => Ok(None),
            id => Ok(Some(Type(self.global(inst, id)?))),
        }
    }

    /// The operands after the first `skip`, all of which must be globals or literals.
    fn global_args<const N: usize>(
        &self,
        inst: spirv::Inst,
        skip: usize,
    ) -> Result<SmallVec<[Value; N]>> {
        let mut args = SmallVec::with_capacity(inst.args().len().saturating_sub(skip));
        for operand in inst.operands().skip(skip) {
            if operand.kind.is_id() {
                args.push(self.global(inst, operand.word())?.into());
            } else {
                operand.words.iter().for_each(|&word| args.push(Value::Literal(word)));
            }
        }
        Ok(args)
    }

    #[inline]
    fn loc(&mut self) -> Loc {
        *self.loc.get_or_insert_with(|| self.globals.locations.intern(self.location))
    }

    fn set_location(&mut self, location: Location) {
        self.location = location;
        self.loc = None;
    }

    /// Follows an instruction that only sets the location. Returns whether `inst` is one.
    fn track_location(&mut self, inst: spirv::Inst) -> Result<bool> {
        use spirv::ShaderDebug as Debug;
        let mut location = self.location;
        let global = |id| self.global(inst, id);
        match (inst.op(), inst.ext_inst().filter(|(set, _)| set.is_debug_info())) {
            (Op::Line, _) => {
                let line = inst.as_line();
                location.line = Some((global(line.file())?, line.line(), line.column()));
            }
            (Op::NoLine, _) => location.line = None,
            (_, Some((set, number))) => {
                match Debug(number) {
                    Debug::DebugScope => {
                        let marker = inst.as_debug_scope();
                        let inlined_at = marker.inlined_at().map(global).transpose()?;
                        location.scope =
                            Some(crate::Scope { scope: global(marker.scope())?, inlined_at });
                    }
                    Debug::DebugNoScope => location.scope = None,
                    Debug::DebugLine if set == ExtSet::ShaderDebug => {
                        let line = inst.as_debug_line();
                        // A line that is computed at run time has no place in a location.
                        let operands = || {
                            Ok::<_, Error>([
                                global(line.source())?,
                                global(line.line_start())?,
                                global(line.line_end())?,
                                global(line.column_start())?,
                                global(line.column_end())?,
                            ])
                        };
                        location.debug_line = operands().ok();
                    }
                    Debug::DebugNoLine if set == ExtSet::ShaderDebug => location.debug_line = None,
                    _ => return Ok(false),
                }
            }
            _ => return Ok(false),
        }
        self.set_location(location);
        Ok(true)
    }
}
