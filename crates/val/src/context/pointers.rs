//! Variables and access chains, typed and untyped alike, and where a pointer comes from.

use super::{Cx, Ty};
use spirula_spirv::*;

/// An `OpVariable` or an `OpUntypedVariableKHR`.
#[derive(Clone, Copy)]
pub(crate) struct Variable<'a> {
    pub inst: Inst<'a>,
    pub class: StorageClass,
    /// What it holds; no type if an untyped variable does not say.
    pub ty: Ty<'a>,
    pub initializer: Option<Id>,
}

impl<'a> Variable<'a> {
    #[inline]
    pub fn new(cx: &'a Cx<'a>, inst: Inst<'a>) -> Option<Self> {
        let (ty, initializer) = match inst.op() {
            Op::Variable => (cx.result_type(inst).pointee(), inst.as_variable().initializer()),
            Op::UntypedVariableKHR => {
                let variable = inst.as_untyped_variable();
                (cx.ty(variable.data_type().unwrap_or(0)), variable.initializer())
            }
            _ => return None,
        };

        Some(Variable { inst, class: inst.as_any_variable().storage_class(), ty, initializer })
    }

    pub fn with_id(cx: &'a Cx<'a>, id: Id) -> Option<Self> {
        Self::new(cx, cx.def(id)?)
    }

    pub fn id(self) -> Id {
        self.inst.result_id()
    }

    /// The type of one descriptor, where the variable is an array of them.
    pub fn resource(self) -> Ty<'a> {
        if self.ty.is_array() { self.ty.element() } else { self.ty }
    }

    /// Whether it is the heap of samplers or of resources.
    pub fn is_heap(self, cx: &Cx) -> bool {
        let builtin = cx.decoration(self.id(), Decoration::BuiltIn).map(BuiltIn);
        matches!(builtin, Some(BuiltIn::SamplerHeapEXT | BuiltIn::ResourceHeapEXT))
    }
}

/// Any of the eight access chain instructions.
#[derive(Clone, Copy)]
pub(crate) struct Chain<'a> {
    pub is_untyped: bool,
    pub base: Id,
    /// The type that the first index selects from.
    pub base_type: Ty<'a>,
    /// The operand that steps from `base` to its neighbours in an array.
    pub element: Option<Id>,
    pub indexes: &'a [Id],
}

impl<'a> Chain<'a> {
    #[inline]
    pub fn new(cx: &'a Cx<'a>, inst: Inst<'a>) -> Option<Self> {
        use Op::*;
        let (is_untyped, has_element) = match inst.op() {
            AccessChain | InBoundsAccessChain => (false, false),
            PtrAccessChain | InBoundsPtrAccessChain => (false, true),
            UntypedAccessChainKHR | UntypedInBoundsAccessChainKHR => (true, false),
            UntypedPtrAccessChainKHR | UntypedInBoundsPtrAccessChainKHR => (true, true),
            _ => return None,
        };
        let (&base, rest) = inst.args().get(usize::from(is_untyped)..)?.split_first()?;
        let (element, indexes) = rest.split_at_checked(usize::from(has_element))?;
        let base_type = if is_untyped {
            cx.ty(inst.as_untyped_chain().base_type())
        } else {
            cx.type_of(base).pointee()
        };
        Some(Chain { is_untyped, base, base_type, element: element.first().copied(), indexes })
    }
}

impl Cx<'_> {
    /// The pointer that `id` is derived from by access chains and copies; often a variable. The
    /// first call indexes the whole module, so that long derivations stay linear.
    pub fn root(&self, id: Id) -> Id {
        let root_in = |roots: &[Id], id| {
            self.module.def_index(id).and_then(|at| roots.get(at)).map_or(id, |&root| root)
        };
        let roots = self.roots.get_or_init(|| {
            let mut roots = Vec::with_capacity(self.module.inst_count());
            for inst in self.module.insts() {
                let base = match inst.op() {
                    Op::CopyObject | Op::RawAccessChainNV => Some(inst.arg(0)),
                    _ => Chain::new(self, inst).map(|chain| chain.base),
                };
                roots.push(base.map_or(inst.result_id(), |base| root_in(&roots, base)));
            }
            roots
        });
        root_in(roots, id)
    }

    /// Whether pointers into `class` have no address.
    #[inline]
    pub fn is_logical(&self, class: StorageClass) -> bool {
        matches!(
            self.addressing,
            AddressingModel::Logical | AddressingModel::PhysicalStorageBuffer64
        ) && class != StorageClass::PhysicalStorageBuffer
    }

    /// Whether logical pointers into `class` may be selected, stored and returned.
    pub fn allows_variable_pointers(&self, class: StorageClass) -> bool {
        match class {
            StorageClass::StorageBuffer => self.has(Capability::VariablePointersStorageBuffer),
            StorageClass::Workgroup => self.has(Capability::VariablePointers),
            _ => false,
        }
    }
}
