//! The operations that a rule may name. Each works on every lane of a vector alike.

/// What the lanes of a value are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Any,
    Bool,
    Int,
    Float,
}

/// The types of an operation's operands and result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signature {
    /// This many operands, of the result's type. The amount of a shift and the bounds of a bit field
    /// count as such: their own width has no bearing on the result.
    Same(Kind, usize),
    /// Two operands of one type, and a boolean result.
    Test(Kind),
    /// One operand, and a result of another type.
    Convert(Kind, Kind),
    Select,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Operation {
    /// The name in SPIR-V, without `Op`, or in GLSL.std.450.
    pub name: &'static str,
    pub is_glsl: bool,
    /// The operator, if it has one.
    pub symbol: &'static str,
    pub signature: Signature,
    /// The operation that gives the same result for swapped operands. A pattern matches that too.
    pub swapped: Option<&'static str>,
}

impl Operation {
    pub fn named(name: &str) -> Option<&'static Operation> {
        OPERATIONS.iter().find(|it| it.name == name)
    }

    pub(crate) fn with_symbol(symbol: &str, arity: usize) -> Option<&'static Operation> {
        OPERATIONS.iter().find(|it| it.symbol == symbol && it.arity() == arity)
    }

    pub fn arity(&self) -> usize {
        match self.signature {
            Same(_, count) => count,
            Test(_) => 2,
            Convert(..) => 1,
            Select => 3,
        }
    }

    /// Whether it computes with floats. A select only passes them on.
    pub fn is_on_floats(&self) -> bool {
        matches!(
            self.signature,
            Same(Float, _) | Test(Float) | Convert(Float, _) | Convert(_, Float)
        )
    }

    /// No shading language has these comparisons. SPIRV-Cross or naga turns each into the operator that
    /// differs from it for a NaN, which breaks tests such as `!(x < 0 || x > 0 || x == 0)`.
    pub(crate) fn is_misread(&self) -> bool {
        self.name == "FOrdNotEqual"
            || (self.name.starts_with("FUnord") && self.name != "FUnordNotEqual")
    }

    const fn commuting(self) -> Operation {
        Operation { swapped: Some(self.name), ..self }
    }

    const fn mirroring(self, name: &'static str) -> Operation {
        Operation { swapped: Some(name), ..self }
    }
}

const fn core(name: &'static str, symbol: &'static str, signature: Signature) -> Operation {
    Operation { name, is_glsl: false, symbol, signature, swapped: None }
}

const fn glsl(name: &'static str, kind: Kind, arity: usize) -> Operation {
    Operation { name, is_glsl: true, symbol: "", signature: Same(kind, arity), swapped: None }
}

use Kind::{Bool, Float, Int};
use Signature::{Convert, Same, Select, Test};

pub const OPERATIONS: &[Operation] = &[
    core("Select", "?", Select),
    core("LogicalNot", "!", Same(Bool, 1)),
    core("LogicalAnd", "&&", Same(Bool, 2)).commuting(),
    core("LogicalOr", "||", Same(Bool, 2)).commuting(),
    core("LogicalEqual", "", Same(Bool, 2)).commuting(),
    core("LogicalNotEqual", "", Same(Bool, 2)).commuting(),
    // Integers.
    core("SNegate", "-", Same(Int, 1)),
    core("IAdd", "+", Same(Int, 2)).commuting(),
    core("ISub", "-", Same(Int, 2)),
    core("IMul", "*", Same(Int, 2)).commuting(),
    core("UDiv", "/u", Same(Int, 2)),
    core("SDiv", "/s", Same(Int, 2)),
    core("UMod", "", Same(Int, 2)),
    core("SRem", "", Same(Int, 2)),
    core("SMod", "", Same(Int, 2)),
    core("Not", "~", Same(Int, 1)),
    core("BitwiseAnd", "&", Same(Int, 2)).commuting(),
    core("BitwiseOr", "|", Same(Int, 2)).commuting(),
    core("BitwiseXor", "^", Same(Int, 2)).commuting(),
    core("ShiftLeftLogical", "<<", Same(Int, 2)),
    core("ShiftRightLogical", ">>u", Same(Int, 2)),
    core("ShiftRightArithmetic", ">>s", Same(Int, 2)),
    core("BitReverse", "", Same(Int, 1)),
    core("BitFieldUExtract", "", Same(Int, 3)),
    core("BitFieldSExtract", "", Same(Int, 3)),
    core("UConvert", "", Convert(Int, Int)),
    core("SConvert", "", Convert(Int, Int)),
    core("IEqual", "==", Test(Int)).commuting(),
    core("INotEqual", "!=", Test(Int)).commuting(),
    core("ULessThan", "<u", Test(Int)).mirroring("UGreaterThan"),
    core("SLessThan", "<s", Test(Int)).mirroring("SGreaterThan"),
    core("ULessThanEqual", "<=u", Test(Int)).mirroring("UGreaterThanEqual"),
    core("SLessThanEqual", "<=s", Test(Int)).mirroring("SGreaterThanEqual"),
    core("UGreaterThan", ">u", Test(Int)),
    core("SGreaterThan", ">s", Test(Int)),
    core("UGreaterThanEqual", ">=u", Test(Int)),
    core("SGreaterThanEqual", ">=s", Test(Int)),
    glsl("SAbs", Int, 1),
    glsl("SSign", Int, 1),
    glsl("FindUMsb", Int, 1),
    glsl("UMin", Int, 2).commuting(),
    glsl("SMin", Int, 2).commuting(),
    glsl("UMax", Int, 2).commuting(),
    glsl("SMax", Int, 2).commuting(),
    glsl("UClamp", Int, 3),
    glsl("SClamp", Int, 3),
    // Floats.
    core("FNegate", "-.", Same(Float, 1)),
    core("FAdd", "+.", Same(Float, 2)).commuting(),
    core("FSub", "-.", Same(Float, 2)),
    core("FMul", "*.", Same(Float, 2)).commuting(),
    core("FDiv", "/.", Same(Float, 2)),
    core("VectorTimesScalar", "*v", Same(Float, 2)),
    core("MatrixTimesScalar", "", Same(Float, 2)),
    core("FConvert", "", Convert(Float, Float)),
    core("ConvertSToF", "", Convert(Int, Float)),
    core("ConvertUToF", "", Convert(Int, Float)),
    core("FOrdEqual", "==.", Test(Float)).commuting(),
    core("FUnordNotEqual", "!=.", Test(Float)).commuting(),
    core("FOrdNotEqual", "<>.", Test(Float)).commuting(),
    core("FOrdLessThan", "<.", Test(Float)).mirroring("FOrdGreaterThan"),
    core("FOrdLessThanEqual", "<=.", Test(Float)).mirroring("FOrdGreaterThanEqual"),
    core("FOrdGreaterThan", ">.", Test(Float)),
    core("FOrdGreaterThanEqual", ">=.", Test(Float)),
    core("FUnordLessThan", "", Test(Float)),
    core("FUnordLessThanEqual", "", Test(Float)),
    core("FUnordGreaterThan", "", Test(Float)),
    core("FUnordGreaterThanEqual", "", Test(Float)),
    glsl("FAbs", Float, 1),
    glsl("FSign", Float, 1),
    glsl("Floor", Float, 1),
    glsl("Ceil", Float, 1),
    glsl("Trunc", Float, 1),
    glsl("Round", Float, 1),
    glsl("RoundEven", Float, 1),
    glsl("Cos", Float, 1),
    glsl("Exp2", Float, 1),
    glsl("Sqrt", Float, 1),
    glsl("InverseSqrt", Float, 1),
    glsl("Pow", Float, 2),
    glsl("FMin", Float, 2).commuting(),
    glsl("FMax", Float, 2).commuting(),
    glsl("NMin", Float, 2).commuting(),
    glsl("NMax", Float, 2).commuting(),
    glsl("FClamp", Float, 3),
    glsl("NClamp", Float, 3),
    glsl("FMix", Float, 3),
    glsl("Fma", Float, 3),
];
