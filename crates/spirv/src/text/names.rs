//! Friendly names for ids, from debug names, built-ins, types and constant values.

use super::NumberType;
use super::number::write_decimal;
use crate::binary::string_bytes;
use crate::{
    AccessQualifier, BuiltIn, Decoration, FPEncoding, Id, Inst, Module, Op, StorageClass, Views,
    view,
};
use rustc_hash::FxHashMap;

/// A name made from other names is dropped past this length. Nested types would otherwise make the
/// text quadratic, and arrays of constants of arrays exponential.
const MAX_DERIVED_NAME: usize = 4096;

/// A unique name for each id. The default has none, and shows every id as its number.
#[derive(Debug, Default)]
pub struct Names {
    by_id: FxHashMap<Id, Box<str>>,
}

impl Names {
    /// Takes time linear in the module: build it once, and only when there is something to print.
    pub fn new(module: &Module) -> Names {
        let mut namer =
            Namer { names: Names::default(), used: FxHashMap::default(), digits: false };
        module.insts().for_each(|inst| namer.visit(inst));
        namer.names
    }

    /// The name of `id` without the `%`; `None` if it goes by its number.
    pub fn get(&self, id: Id) -> Option<&str> {
        self.by_id.get(&id).map(|name| &**name)
    }

    /// `%name` or `%12`.
    pub fn format(&self, id: Id) -> String {
        format!("%{}", self.bare(id))
    }

    fn bare(&self, id: Id) -> String {
        self.get(id).map_or_else(|| id.to_string(), str::to_owned)
    }

    #[inline]
    pub(super) fn write(&self, id: Id, out: &mut Vec<u8>) {
        out.push(b'%');
        match self.get(id) {
            Some(name) => out.extend_from_slice(name.as_bytes()),
            None => write_decimal(id.into(), out),
        }
    }
}

struct Namer {
    names: Names,
    /// Each name that is taken, with the next suffix to try for it.
    used: FxHashMap<Box<str>, u32>,
    /// Whether some name is all digits, and so can clash with an id that goes by its number.
    digits: bool,
}

impl Namer {
    fn visit(&mut self, inst: Inst) {
        let id = inst.result_id();
        match inst.op() {
            Op::Name => self.suggest(
                inst,
                inst.as_name().target(),
                string_bytes(&inst.args()[view::Name::NAME..]),
            ),
            Op::Decorate if inst.as_decorate().decoration() == Decoration::BuiltIn => {
                if let Some(name) = built_in_name(BuiltIn(inst.arg(view::Decorate::PARAMETERS))) {
                    self.suggest(inst, inst.as_decorate().target(), name.bytes());
                }
            }
            _ if id == 0 => {}
            _ => match self.derive(inst).filter(|name| name.len() <= MAX_DERIVED_NAME) {
                Some(name) => self.suggest(inst, id, name.bytes()),
                None if self.digits && self.used.contains_key(id.to_string().as_str()) => {
                    self.suggest(inst, id, id.to_string().bytes());
                }
                None => {}
            },
        }
    }

    /// Whether `id` was defined before `now` and goes by its number.
    fn is_numbered(&self, now: Inst, id: Id) -> bool {
        self.names.get(id).is_none()
            && now.module().def_index(id).is_some_and(|at| at < now.index())
    }

    /// The first suggestion for an id wins. A name that is taken gets a suffix.
    fn suggest(&mut self, now: Inst, id: Id, name: impl Iterator<Item = u8>) {
        if self.names.get(id).is_some() || self.is_numbered(now, id) {
            return;
        }
        let clean = |byte: u8| if byte.is_ascii_alphanumeric() { char::from(byte) } else { '_' };
        let mut name: String = name.map(clean).collect();
        if name.is_empty() {
            name.push('_');
        }
        if let Some(number) = name.parse().ok().filter(|number: &Id| number.to_string() == name) {
            self.digits = true;
            if self.is_numbered(now, number) {
                self.used.entry(name.as_str().into()).or_insert(0);
            }
        }
        if let Some(&first) = self.used.get(name.as_str()) {
            let candidates = (first..).map(|suffix| (suffix, format!("{name}_{suffix}")));
            let mut free = candidates.filter(|(_, name)| !self.used.contains_key(name.as_str()));
            let Some((suffix, unique)) = free.next() else { return };
            self.used.insert(std::mem::replace(&mut name, unique).into(), suffix + 1);
        }
        self.used.insert(name.as_str().into(), 0);
        self.names.by_id.insert(id, name.into());
    }

    /// The name that a type or a constant has by its content.
    fn derive(&self, inst: Inst) -> Option<String> {
        let name = |at| self.names.bare(inst.arg(at));
        let first = inst.arg(0);
        Some(match inst.op() {
            Op::TypeVoid => "void".to_owned(),
            Op::TypeBool => "bool".to_owned(),
            Op::TypeInt => int_name(first, inst.as_type_int().signedness() != 0),
            Op::TypeFloat => float_name(first, inst.as_type_float().floating_point_encoding()),
            Op::TypeVector => format!("v{}{}", inst.as_type_vector().component_count(), name(0)),
            Op::TypeMatrix => format!("mat{}{}", inst.as_type_vector().component_count(), name(0)),
            Op::TypeArray => format!("_arr_{}_{}", name(0), name(1)),
            Op::TypeRuntimeArray => format!("_runtimearr_{}", name(0)),
            Op::TypeNodePayloadArrayAMDX => format!("_payloadarr_{}", name(0)),
            Op::TypePointer => format!("_ptr_{}_{}", StorageClass(first), name(1)),
            Op::TypeUntypedPointerKHR => format!("_ptr_{}", StorageClass(first)),
            Op::TypeStruct => format!("_struct_{}", inst.result_id()),
            Op::TypeOpaque => format!("Opaque_{}", inst.string_arg(0)),
            Op::TypePipe => format!("Pipe{}", AccessQualifier(first)),
            Op::TypeEvent
            | Op::TypeDeviceEvent
            | Op::TypeReserveId
            | Op::TypeQueue
            | Op::TypePipeStorage
            | Op::TypeNamedBarrier => inst.op().name()["OpType".len()..].to_owned(),
            Op::ConstantTrue => "true".to_owned(),
            Op::ConstantFalse => "false".to_owned(),
            Op::Constant => {
                let ty = NumberType::of(inst.module().def(inst.type_id())?)?;
                let value = ty.format(inst.operand(0)?.bits()).replace('-', "n");
                format!("{}_{value}", self.names.bare(inst.type_id()))
            }
            _ => return None,
        })
    }
}

fn int_name(width: u32, signed: bool) -> String {
    let sign = if signed { "" } else { "u" };
    match width {
        8 => format!("{sign}char"),
        16 => format!("{sign}short"),
        32 => format!("{sign}int"),
        64 => format!("{sign}long"),
        _ => format!("{}{width}", if signed { "i" } else { "u" }),
    }
}

fn float_name(width: u32, encoding: Option<FPEncoding>) -> String {
    let name = match (width, encoding) {
        (_, Some(FPEncoding::BFloat16KHR)) => "bfloat16",
        (_, Some(FPEncoding::Float8E4M3EXT)) => "fp8e4m3",
        (_, Some(FPEncoding::Float8E5M2EXT)) => "fp8e5m2",
        (_, Some(FPEncoding::Float8UnsignedE8M0EXT)) => "fp8e8m0",
        (_, Some(FPEncoding::Float6E2M3EXT)) => "fp6e2m3",
        (_, Some(FPEncoding::Float6E3M2EXT)) => "fp6e3m2",
        (_, Some(FPEncoding::Float4E2M1EXT)) => "fp4e2m1",
        (_, Some(FPEncoding::MXInt8EXT)) => "mxint8",
        (16, _) => "half",
        (32, _) => "float",
        (64, _) => "double",
        _ => return format!("fp{width}"),
    };
    name.to_owned()
}

/// The name in GLSL or OpenCL C, for the built-ins that have one in the reference disassembler.
fn built_in_name(built_in: BuiltIn) -> Option<String> {
    use BuiltIn as B;
    let within = |first: B, last: B| (first..=last).contains(&built_in);
    let name = built_in.info()?.name();
    if within(B::Position, B::LocalInvocationIndex)
        || within(B::VertexIndex, B::InstanceIndex)
        || built_in == B::BaseInstance
    {
        Some(format!("gl_{}", name.replace("Workgroup", "WorkGroup").replace("Id", "ID")))
    } else if within(B::SubgroupEqMask, B::SubgroupLtMask) {
        Some(format!("{name}KHR"))
    } else {
        within(B::WorkDim, B::SubgroupLocalInvocationId).then(|| name.to_owned())
    }
}
