//! Look-ups in the grammar's tables.

use super::names::{Capability, Class, ExtSet, Kind, Op};
use super::tables::{
    CAPABILITIES, ENUMERANTS, GENERATORS, KINDS, NAMES, OP_NAMES, OPERANDS, OPS, ROW_OF_OPCODE, S,
    SETS, TEXTS,
};
use crate::Version;

/// How an operand kind is encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    Id,
    Literal,
    ValueEnum,
    BitEnum,
    /// A pair of two other kinds: see [`Kind::pair`].
    Composite,
}

/// How often an operand occurs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantifier {
    One,
    Optional,
    Any,
}

/// One operand of an instruction, or one parameter of an enumerant.
#[derive(Clone, Copy, Debug)]
pub struct OperandSpec {
    pub kind: Kind,
    pub quantifier: Quantifier,
    pub(super) name: S,
}

impl OperandSpec {
    /// The specification's name for the operand; may be empty.
    pub fn name(&self) -> &'static str {
        self.name.text()
    }
}

/// What a module must declare to use an instruction or an enumerant.
#[derive(Clone, Copy, Debug)]
pub struct Requirements {
    pub(super) first: u8,
    pub(super) last: u8,
    pub(super) capabilities: S,
    pub(super) extensions: S,
}

impl Requirements {
    /// The first core version that has it; `None` if no core version does.
    pub fn first_version(&self) -> Option<Version> {
        (self.first != u8::MAX).then_some(Version::new(1, self.first))
    }

    /// The last core version that has it; `None` if it was never removed.
    pub fn last_version(&self) -> Option<Version> {
        (self.last != u8::MAX).then_some(Version::new(1, self.last))
    }

    /// Any one of these enables it. For a capability: those that it implies.
    pub fn capabilities(&self) -> &'static [Capability] {
        self.capabilities.of(&CAPABILITIES)
    }

    /// Any one of these enables it below its first version.
    pub fn extensions(&self) -> impl ExactSizeIterator<Item = &'static str> + Clone + use<> {
        self.extensions.of(&TEXTS).iter().map(|span| span.text())
    }
}

/// The grammar's row for an opcode.
#[derive(Debug)]
pub struct OpInfo {
    pub op: Op,
    pub class: Class,
    pub has_type: bool,
    pub has_result: bool,
    pub requires: Requirements,
    pub(super) name: S,
    pub(super) operands: S,
}

impl OpInfo {
    /// The operands after the result type and the result id.
    #[inline]
    pub fn operands(&self) -> &'static [OperandSpec] {
        &self.operands.of(&OPERANDS)[usize::from(self.has_type) + usize::from(self.has_result)..]
    }
}

/// The grammar's row for an enumerant, one bit of a mask, or an extended instruction.
#[derive(Debug)]
pub struct Enumerant {
    pub value: u32,
    pub requires: Requirements,
    pub(super) name: S,
    pub(super) operands: S,
}

impl Enumerant {
    pub fn name(&self) -> &'static str {
        self.name.text()
    }

    /// The operands that follow it.
    #[inline]
    pub fn operands(&self) -> &'static [OperandSpec] {
        self.operands.of(&OPERANDS)
    }
}

pub(super) struct KindInfo {
    pub kind: Kind,
    pub category: Category,
    pub name: S,
    pub enumerants: S,
    pub names: S,
}

fn value_named(index: S, name: &str) -> Option<u32> {
    let index = index.of(&NAMES);
    index.binary_search_by(|(span, _)| span.text().cmp(name)).ok().map(|at| index[at].1)
}

#[inline]
fn with_value(rows: &'static [Enumerant], value: u32) -> Option<&'static Enumerant> {
    let direct = rows.get(value as usize).filter(|row| row.value == value);
    direct.or_else(|| rows.binary_search_by_key(&value, |row| row.value).ok().map(|at| &rows[at]))
}

impl Op {
    /// The grammar's row for an opcode number.
    #[inline]
    pub fn lookup(opcode: u32) -> Option<&'static OpInfo> {
        OPS.get(usize::from(*ROW_OF_OPCODE.get(opcode as usize)?))
    }

    /// The opcode with this name or alias, such as `OpIAdd`.
    pub fn from_name(name: &str) -> Option<Op> {
        Some(Op::lookup(value_named(OP_NAMES, name)?)?.op)
    }

    /// Every opcode, in ascending order.
    pub fn all() -> impl Iterator<Item = Op> {
        OPS.iter().map(|info| info.op)
    }

    #[inline]
    pub fn info(self) -> &'static OpInfo {
        &OPS[usize::from(ROW_OF_OPCODE[self as usize])]
    }

    /// The name with its `Op` prefix.
    pub fn name(self) -> &'static str {
        self.info().name.text()
    }

    /// Whether it ends a block.
    #[inline]
    pub fn is_terminator(self) -> bool {
        use Op::*;
        matches!(self, Branch | BranchConditional | Switch | Return | ReturnValue | Unreachable)
            || self.is_abort()
    }

    /// Whether it ends a block by ending the invocation.
    #[inline]
    pub fn is_abort(self) -> bool {
        use Op::*;
        matches!(
            self,
            Kill | TerminateInvocation
                | TerminateRayKHR
                | IgnoreIntersectionKHR
                | EmitMeshTasksEXT
                | AbortKHR
        )
    }

    /// Whether its result is a type.
    #[inline]
    pub fn is_type(self) -> bool {
        use Op::*;
        let info = self.info();
        match info.class {
            Class::TypeDeclaration => info.has_result,
            Class::Reserved => self == TypeNodePayloadArrayAMDX,
            Class::Vendor => {
                let is_other = matches!(
                    self,
                    AsmTargetINTEL
                        | AliasDomainDeclINTEL
                        | AliasScopeDeclINTEL
                        | AliasScopeListDeclINTEL
                );
                info.has_result && !info.has_type && !is_other
            }
            _ => false,
        }
    }

    /// Whether its result is a constant or a specialization constant.
    pub fn is_constant(self) -> bool {
        use Op::*;
        let info = self.info();
        (info.class == Class::ConstantCreation && info.has_result)
            || matches!(self, ConstantPipeStorage | ConstantFunctionPointerINTEL)
            || matches!(self, ConstantStringAMDX | SpecConstantStringAMDX)
    }

    /// Whether its result is a specialization constant.
    pub fn is_spec_constant(self) -> bool {
        use Op::*;
        matches!(
            self,
            SpecConstantTrue
                | SpecConstantFalse
                | SpecConstant
                | SpecConstantComposite
                | SpecConstantOp
                | SpecConstantCompositeReplicateEXT
                | SpecConstantDataKHR
                | SpecConstantStringAMDX
                | SpecConstantTargetINTEL
                | SpecConstantArchitectureINTEL
                | SpecConstantCapabilitiesINTEL
        )
    }
}

impl std::fmt::Display for Op {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

impl Kind {
    /// Every operand kind.
    pub fn all() -> impl Iterator<Item = Kind> {
        KINDS.iter().map(|info| info.kind)
    }

    #[inline]
    pub fn category(self) -> Category {
        KINDS[self as usize].category
    }

    /// Whether an operand of this kind is an id.
    #[inline]
    pub fn is_id(self) -> bool {
        matches!(
            self,
            Kind::IdRef
                | Kind::IdScope
                | Kind::IdMemorySemantics
                | Kind::IdResult
                | Kind::IdResultType
        )
    }

    pub fn name(self) -> &'static str {
        KINDS[self as usize].name.text()
    }

    /// Its enumerants by ascending value; empty unless it is an enumeration or a mask.
    #[inline]
    pub fn enumerants(self) -> &'static [Enumerant] {
        KINDS[self as usize].enumerants.of(&ENUMERANTS)
    }

    /// The enumerant with this value; for a mask, one bit or zero.
    #[inline]
    pub fn enumerant(self, value: u32) -> Option<&'static Enumerant> {
        with_value(self.enumerants(), value)
    }

    /// The enumerant with this name or alias.
    pub fn enumerant_named(self, name: &str) -> Option<&'static Enumerant> {
        self.enumerant(value_named(KINDS[self as usize].names, name)?)
    }

    /// The two halves of a composite kind.
    pub fn pair(self) -> Option<[Kind; 2]> {
        match self {
            Kind::PairLiteralIntegerIdRef => {
                Some([Kind::LiteralContextDependentNumber, Kind::IdRef])
            }
            Kind::PairIdRefLiteralInteger => Some([Kind::IdRef, Kind::LiteralInteger]),
            Kind::PairIdRefIdRef => Some([Kind::IdRef, Kind::IdRef]),
            _ => None,
        }
    }
}

impl ExtSet {
    /// The set that `OpExtInstImport` names.
    pub fn from_name(name: &str) -> ExtSet {
        const VERSIONED: [(&str, ExtSet); 6] = [
            ("NonSemantic.Shader.DebugInfo.", ExtSet::ShaderDebug),
            ("NonSemantic.Graph.DebugInfo.", ExtSet::GraphDebug),
            ("NonSemantic.ClspvReflection.", ExtSet::ClspvReflection),
            ("NonSemantic.VkspReflection.", ExtSet::VkspReflection),
            ("Arm.ExperimentalMLOperations.", ExtSet::ArmExperimentalMl),
            ("NonSemantic.", ExtSet::OtherNonSemantic),
        ];
        match name {
            "GLSL.std.450" => ExtSet::Glsl,
            "OpenCL.std" => ExtSet::OpenCl,
            "DebugInfo" => ExtSet::DebugInfo,
            "OpenCL.DebugInfo.100" => ExtSet::OpenClDebug,
            "NonSemantic.DebugPrintf" => ExtSet::DebugPrintf,
            "NonSemantic.DebugBreak" => ExtSet::DebugBreak,
            "SPV_AMD_gcn_shader" => ExtSet::AmdGcn,
            "SPV_AMD_shader_ballot" => ExtSet::AmdBallot,
            "SPV_AMD_shader_explicit_vertex_parameter" => ExtSet::AmdVertexParameter,
            "SPV_AMD_shader_trinary_minmax" => ExtSet::AmdTrinaryMinMax,
            "TOSA.001000.1" => ExtSet::Tosa,
            "Arm.MotionEngine.100" => ExtSet::ArmMotionEngine,
            _ => VERSIONED
                .iter()
                .find(|(prefix, _)| name.starts_with(prefix))
                .map_or(ExtSet::Unknown, |row| row.1),
        }
    }

    /// Whether its name starts with `NonSemantic.`; all operands of such a set are ids.
    pub fn is_non_semantic(self) -> bool {
        use ExtSet::*;
        matches!(
            self,
            ShaderDebug
                | GraphDebug
                | DebugPrintf
                | DebugBreak
                | ClspvReflection
                | VkspReflection
                | OtherNonSemantic
        )
    }

    /// Whether it is one of the three sets that describe source scopes, variables and types.
    pub fn is_debug_info(self) -> bool {
        matches!(self, ExtSet::DebugInfo | ExtSet::OpenClDebug | ExtSet::ShaderDebug)
    }

    /// Its instructions by ascending number; empty for a set without a grammar.
    pub fn instructions(self) -> &'static [Enumerant] {
        SETS.get(self as usize).map_or(&[], |(rows, _)| rows.of(&ENUMERANTS))
    }

    pub fn instruction(self, number: u32) -> Option<&'static Enumerant> {
        with_value(self.instructions(), number)
    }

    pub fn instruction_named(self, name: &str) -> Option<&'static Enumerant> {
        self.instruction(value_named(SETS.get(self as usize)?.1, name)?)
    }
}

/// The vendor and tool that registered a generator number (the high half of the header's word).
pub fn generator_name(tool: u16) -> Option<&'static str> {
    GENERATORS.iter().find(|row| row.0 == tool).map(|row| row.1.text())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn types_and_constants_are_what_their_names_say() {
        for op in Op::all() {
            let is_named = |prefix| op.info().has_result && op.name().starts_with(prefix);
            assert_eq!(op.is_type(), is_named("OpType"), "{op}");
            assert_eq!(op.is_spec_constant(), is_named("OpSpecConstant"), "{op}");
            assert_eq!(op.is_constant(), is_named("OpConstant") || op.is_spec_constant(), "{op}");
        }
    }
}
