//! What each operand of a debug instruction refers to.
//!
//! The two sets number their common instructions alike, so both are read as [`ShaderDebug`].

use crate::operation::*;
use ShaderDebug as D;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Refers {
    Anything,
    /// A literal in OpenCL.DebugInfo.100; a constant's id in the non-semantic set.
    Number,
    /// A number that spirv-val does not check.
    StrictNumber,
    /// A 32-bit constant that may be specialized.
    Parameter,
    Text,
    Constant,
    ConstantOrNone,
    To(D),
    Type,
    TypeOrNone,
    /// A type, or a template parameter that stands for one.
    Generic,
    ReturnType,
    Lexical,
    Member,
    TemplateTarget,
    TemplateParameter,
    /// An array's length, or an index.
    Count,
    Index,
    Function,
    FunctionOrNone,
    Global,
    Local,
}

use Refers::*;

const SOURCE: Refers = To(D::DebugSource);
const BASIC: Refers = To(D::DebugTypeBasic);

/// An instruction's leading operands, and those that then repeat.
pub(super) fn of(op: D, non_semantic: bool) -> (&'static [Refers], &'static [Refers]) {
    const N: Refers = Number;
    let variable = &[To(D::DebugLocalVariable), Local, To(D::DebugExpression)];
    let leading: &[Refers] = match op {
        D::DebugTypeArray => return (&[TypeOrNone], &[Count]),
        D::DebugTypeFunction => return (&[N, ReturnType], &[Generic]),
        D::DebugTypeEnum => {
            return (&[Text, TypeOrNone, SOURCE, N, N, Lexical, Constant, N], &[Constant, Text]);
        }
        D::DebugTypeComposite => {
            return (
                &[Text, StrictNumber, SOURCE, N, N, Lexical, Text, ConstantOrNone, N],
                &[Member],
            );
        }
        D::DebugTypeTemplate => return (&[TemplateTarget], &[TemplateParameter]),
        D::DebugDeclare => return (variable, &[Index]),
        D::DebugValue => {
            return (&[To(D::DebugLocalVariable), Anything, To(D::DebugExpression)], &[Index]);
        }
        D::DebugOperation => return (&[], &[N]),
        D::DebugExpression => return (&[], &[To(D::DebugOperation)]),
        D::DebugCompilationUnit => &[N, N, SOURCE, N],
        D::DebugSource | D::DebugSourceContinued => &[Text, Text],
        D::DebugTypeBasic => &[Text, Constant, N, N, N],
        D::DebugTypePointer => &[TypeOrNone, N, N],
        D::DebugTypeQualifier => &[TypeOrNone, N],
        D::DebugTypeVector => &[BASIC, N],
        D::DebugTypeMatrix => &[To(D::DebugTypeVector), N],
        D::DebugTypeVectorIdEXT => &[BASIC, Parameter],
        D::DebugTypeCooperativeMatrixKHR => &[BASIC, Parameter, Parameter, Parameter, Parameter],
        D::DebugTypedef => &[Text, Type, SOURCE, N, N, Lexical],
        D::DebugTypeMember if non_semantic => {
            &[Text, Generic, SOURCE, N, N, Constant, Constant, N, Constant]
        }
        D::DebugTypeMember => &[
            Text,
            Generic,
            SOURCE,
            N,
            N,
            To(D::DebugTypeComposite),
            Constant,
            Constant,
            N,
            Constant,
        ],
        D::DebugTypeInheritance if non_semantic => &[Type, Constant, Constant, N],
        D::DebugTypeInheritance => {
            &[To(D::DebugTypeComposite), To(D::DebugTypeComposite), Constant, Constant]
        }
        D::DebugTypeTemplateParameter => &[Text, TypeOrNone, ConstantOrNone, SOURCE, N, N],
        D::DebugGlobalVariable => &[
            Text,
            TypeOrNone,
            SOURCE,
            N,
            N,
            Lexical,
            Text,
            Global,
            StrictNumber,
            To(D::DebugTypeMember),
        ],
        D::DebugLocalVariable => &[Text, Generic, SOURCE, N, N, Lexical, N, N],
        D::DebugFunctionDeclaration => {
            &[Text, To(D::DebugTypeFunction), SOURCE, N, N, Lexical, Text, N]
        }
        D::DebugFunction if non_semantic => &[
            Text,
            To(D::DebugTypeFunction),
            SOURCE,
            N,
            N,
            Lexical,
            Text,
            N,
            N,
            To(D::DebugFunctionDeclaration),
        ],
        D::DebugFunction => &[
            Text,
            To(D::DebugTypeFunction),
            SOURCE,
            N,
            N,
            Lexical,
            Text,
            N,
            N,
            FunctionOrNone,
            To(D::DebugFunctionDeclaration),
        ],
        D::DebugFunctionDefinition => &[To(D::DebugFunction), Function],
        D::DebugLexicalBlock => &[SOURCE, N, N, Lexical, Text],
        D::DebugScope => &[Lexical, To(D::DebugInlinedAt)],
        D::DebugInlinedAt => &[N, Lexical, To(D::DebugInlinedAt)],
        D::DebugLine => &[SOURCE, N, N, N, N],
        D::DebugBuildIdentifier => &[Text, N],
        D::DebugStoragePath => &[Text],
        D::DebugEntryPoint => &[To(D::DebugFunction), To(D::DebugCompilationUnit), Text, Text],
        _ => &[],
    };
    (leading, &[])
}

/// The debug instruction that `inst` is, if it is one.
pub(super) fn debug_op(inst: Inst) -> Option<D> {
    let (set, number) = inst.ext_inst()?;
    matches!(set, ExtSet::OpenClDebug | ExtSet::ShaderDebug).then_some(D(number))
}

fn is_type(op: D) -> bool {
    (D::DebugTypeBasic..=D::DebugTypeTemplate).contains(&op)
        || (D::DebugTypeMatrix..=D::DebugTypeCooperativeMatrixKHR).contains(&op)
}

impl Refers {
    pub fn admits(self, cx: &Cx, id: Id) -> bool {
        let Some(def) = cx.def(id) else { return false };
        let (op, ty) = (def.op(), cx.result_type(def));
        if let Some(debug) = debug_op(def) {
            return self.admits_debug(cx, def, debug);
        }
        match self {
            Anything => true,
            Number | StrictNumber => op == Op::Constant && U32.holds(ty),
            Parameter => U32.holds(ty) && op.is_constant(),
            Text => op == Op::String,
            Constant | ConstantOrNone => op == Op::Constant,
            ReturnType => op == Op::TypeVoid,
            Count => INT.bits(32 | 64).holds(ty) && op.is_constant(),
            Index => ty.is_int(),
            Function | FunctionOrNone => op == Op::Function,
            Global => matches!(op, Op::Variable | Op::UntypedVariableKHR) || op.is_constant(),
            Local => {
                matches!(op, Op::Variable | Op::UntypedVariableKHR | Op::FunctionParameter)
                    || ty.is_pointer()
            }
            _ => false,
        }
    }

    fn admits_debug(self, cx: &Cx, def: Inst, op: D) -> bool {
        let none = op == D::DebugInfoNone;
        let parameter =
            (D::DebugTypeTemplateParameter..=D::DebugTypeTemplateParameterPack).contains(&op);
        let variable = matches!(op, D::DebugLocalVariable | D::DebugGlobalVariable);
        match self {
            Anything => true,
            To(wanted) => op == wanted,
            Type => is_type(op),
            TypeOrNone => is_type(op) || none,
            Generic | ReturnType => is_type(op) || parameter || none,
            ConstantOrNone | FunctionOrNone | Global | Local => none,
            Lexical => matches!(
                op,
                D::DebugCompilationUnit
                    | D::DebugFunction
                    | D::DebugLexicalBlock
                    | D::DebugTypeComposite
            ),
            Member => matches!(op, D::DebugTypeMember | D::DebugFunction | D::DebugTypeInheritance),
            TemplateTarget => matches!(op, D::DebugTypeComposite | D::DebugFunction),
            TemplateParameter => parameter,
            Count => {
                variable && is_unsigned_count(cx, def.as_debug_local_variable().described_type())
            }
            Index => variable,
            _ => false,
        }
    }

    /// Completes "must be ...".
    pub fn describe(self) -> String {
        let words = match self {
            To(op) => return format!("a {op}"),
            Anything => "defined",
            Number | StrictNumber => "a 32-bit unsigned OpConstant",
            Parameter => "a 32-bit unsigned constant",
            Text => "an OpString",
            Constant => "an OpConstant",
            ConstantOrNone => "an OpConstant or DebugInfoNone",
            Type => "a debug type",
            TypeOrNone => "a debug type or DebugInfoNone",
            Generic => "a debug type or a template parameter",
            ReturnType => "a debug type or OpTypeVoid",
            Lexical => "a lexical scope",
            Member => "a DebugTypeMember, a DebugFunction or a DebugTypeInheritance",
            TemplateTarget => "a DebugTypeComposite or a DebugFunction",
            TemplateParameter => "a template parameter",
            Count => {
                "a 32- or 64-bit integer constant, or a debug variable of such an unsigned type"
            }
            Index => "an integer or a debug variable",
            Function => "an OpFunction",
            FunctionOrNone => "an OpFunction or DebugInfoNone",
            Global => "a variable, a constant or DebugInfoNone",
            Local => "a variable, a parameter or DebugInfoNone",
        };
        words.to_string()
    }
}

/// Whether `id` describes a 32- or 64-bit unsigned integer.
fn is_unsigned_count(cx: &Cx, id: Id) -> bool {
    cx.def(id).filter(|&def| debug_op(def) == Some(D::DebugTypeBasic)).is_some_and(|basic| {
        let unsigned = ShaderDebugBaseTypeAttributeEncoding::Unsigned.0;
        super::number(cx, basic, 2) == unsigned
            && matches!(cx.int_constant(basic.as_debug_type_basic().size()), Some(32 | 64))
    })
}
