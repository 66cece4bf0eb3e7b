//! Runs a rule on one lane of values.

use spirula_rules::{Condition, Fact, Form, Kind, Operation, Rule, Signature};
use spirula_scalar::{self as scalar, Fault, Scalar, Type};
use spirula_spirv::{ExtSet, Glsl, Op};

/// What an expression gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Value(Scalar),
    /// It may run, but its value is undefined.
    Undefined,
    /// Running it is undefined behaviour, or the instruction is invalid.
    Fault,
}

impl Outcome {
    pub fn value(self) -> Option<Scalar> {
        if let Outcome::Value(value) = self { Some(value) } else { None }
    }

    /// Whether it may stand in for `original`.
    pub fn refines(self, original: Outcome) -> bool {
        match original {
            Outcome::Value(_) => self == original,
            Outcome::Undefined => self != Outcome::Fault,
            Outcome::Fault => true,
        }
    }

    fn show(self) -> String {
        match self {
            Outcome::Value(it) if it.ty.is_float() => format!("{:?} ({:?})", it.to_f64(), it.ty),
            Outcome::Value(it) => format!("{:#x} ({:?})", it.bits, it.ty),
            other => format!("{other:?}"),
        }
    }
}

/// An operation, as `spirula_scalar` knows it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Code {
    Core(Op),
    Glsl(Glsl),
}

impl Code {
    pub fn of(operation: &Operation) -> Code {
        let code = match operation.is_glsl {
            true => {
                ExtSet::Glsl.instruction_named(operation.name).map(|it| Code::Glsl(Glsl(it.value)))
            }
            false => Op::from_name(&format!("Op{}", operation.name)).map(Code::Core),
        };
        code.unwrap_or_else(|| panic!("the grammar has no {}", operation.name))
    }

    pub fn apply(self, ty: Type, operands: &[Outcome]) -> Outcome {
        use Op::{FConvert, SConvert, SDiv, SMod, SRem, Select, UConvert, UDiv, UMod};
        match (self, operands) {
            _ if operands.contains(&Outcome::Fault) => return Outcome::Fault,
            (Code::Core(Select), &[Outcome::Value(condition), a, b])
                if a == Outcome::Undefined || b == Outcome::Undefined =>
            {
                return if condition.bits != 0 { a } else { b };
            }
            // An undefined divisor may be zero.
            (Code::Core(UDiv | SDiv | UMod | SRem | SMod), [_, divisor])
                if divisor.value().is_none_or(|it| it.bits == 0) =>
            {
                return Outcome::Fault;
            }
            (Code::Core(UConvert | SConvert | FConvert), [Outcome::Value(a)]) if a.ty == ty => {
                return Outcome::Fault;
            }
            _ => {}
        }
        let mut values = [Scalar::default(); 3];
        for (slot, operand) in values.iter_mut().zip(operands) {
            let Outcome::Value(value) = operand else { return Outcome::Undefined };
            *slot = *value;
        }
        let values = &values[..operands.len()];
        let result = match self {
            Code::Core(op) => scalar::eval(op, ty, values),
            Code::Glsl(op) => scalar::eval_glsl(op, ty, values),
        };
        match result {
            Ok(value) => Outcome::Value(value),
            Err(Fault::UndefinedValue) => Outcome::Undefined,
            Err(Fault::NotHandled) => panic!("`scalar` does not know an operation on {values:?}"),
            Err(_) => Outcome::Fault,
        }
    }
}

pub const INTEGERS: [Type; 4] = [Type::I8, Type::I16, Type::I32, Type::I64];

/// A rule with a type for each of its classes.
pub struct Typed<'a> {
    pub rule: &'a Rule,
    pub types: Vec<Type>,
    pub codes: Vec<Option<Code>>,
    /// The nodes that the optimizer computes when the rule applies.
    computed: Vec<usize>,
}

impl<'a> Typed<'a> {
    /// Every way to give the rule types under which its pattern is valid. `any` has those to try
    /// where the rule leaves the kind open.
    pub fn all(rule: &'a Rule, any: &[Type]) -> Vec<Typed<'a>> {
        let mut choices = vec![Vec::new()];
        for kind in &rule.kinds {
            let types: &[Type] = match kind {
                Kind::Any => any,
                Kind::Bool => &[Type::Bool],
                Kind::Int => &INTEGERS,
                Kind::Float => &[Type::F16, Type::F32, Type::F64],
            };
            let extended =
                |start: Vec<Type>| types.iter().map(move |&ty| [&start[..], &[ty]].concat());
            choices = choices.into_iter().flat_map(extended).collect();
        }
        let nodes = 0..rule.nodes.len();
        let codes: Vec<_> = nodes.clone().map(|node| rule.operation(node).map(Code::of)).collect();
        let computed: Vec<_> = nodes.filter(|&node| rule.is_constant(node)).collect();
        let typed = |types| Typed { rule, types, codes: codes.clone(), computed: computed.clone() };
        let is_valid = |it: &Typed| (0..=rule.pattern).all(|node| it.is_valid(node));
        choices.into_iter().map(typed).filter(is_valid).collect()
    }

    pub fn ty(&self, node: usize) -> Type {
        self.types[self.rule.nodes[node].class]
    }

    /// A conversion must change the type.
    pub fn is_valid(&self, node: usize) -> bool {
        let converts = |it: &Operation| matches!(it.signature, Signature::Convert(..));
        !self.rule.operation(node).is_some_and(converts)
            || self.ty(node) != self.ty(self.rule.operands(node)[0])
    }

    /// The nodes whose values are chosen: the variables, and each float 0 of the pattern, which
    /// matches either sign.
    pub fn inputs(&self) -> Vec<usize> {
        let is_input = |&node: &usize| match self.rule.nodes[node].form {
            Form::Variable { .. } => true,
            Form::Number(number) => number == 0.0 && self.ty(node).is_float(),
            _ => false,
        };
        (0..=self.rule.pattern).filter(is_input).collect()
    }

    /// A place for each node's outcome, with those of the literals filled in.
    pub fn start(&self) -> Vec<Outcome> {
        let literal = |node: usize| {
            let ty = self.ty(node);
            Outcome::Value(match self.rule.nodes[node].form {
                Form::Number(number) if ty.is_float() => Scalar::from_f64(ty, number),
                Form::Number(number) => Scalar::new(ty, number as i64 as u64),
                Form::Truth(truth) => Scalar::bool(truth),
                Form::Width => Scalar::new(ty, ty.width().into()),
                _ => return Outcome::Undefined,
            })
        };
        (0..self.rule.nodes.len()).map(literal).collect()
    }

    /// Computes the operations from the inputs.
    pub fn run(&self, outcomes: &mut [Outcome]) {
        for (node, code) in self.codes.iter().enumerate() {
            if let Some(code) = code {
                let (operands, mut values) = (self.rule.operands(node), [Outcome::Undefined; 3]);
                values.iter_mut().zip(operands).for_each(|(slot, &it)| *slot = outcomes[it]);
                outcomes[node] = code.apply(self.ty(node), &values[..operands.len()]);
            }
        }
    }

    pub fn holds(&self, condition: &Condition, outcomes: &[Outcome]) -> bool {
        let (fact, nodes) = match condition {
            Condition::Holds(node) => return outcomes[*node] == Outcome::Value(Scalar::bool(true)),
            Condition::Policy(..) => return true,
            Condition::Fact(fact, nodes) => (*fact, nodes),
        };
        let value = |at: usize| outcomes[nodes[at]].value();
        match fact {
            Fact::PowerOfTwo => value(0).is_some_and(Scalar::is_power_of_two),
            Fact::ProductFits => value(0).zip(value(1)).is_some_and(|(a, b)| {
                u128::from(a.bits) * u128::from(b.bits) <= a.ty.mask().into()
            }),
            Fact::Wider => self.ty(nodes[0]).width() > self.ty(nodes[1]).width(),
            // What rounding gives: an infinity or a NaN too.
            Fact::Whole => {
                value(0).map(Scalar::to_f64).is_some_and(|it| it.is_nan() || it == it.floor())
            }
            Fact::Defined => value(0).is_some() || value(1).is_none(),
        }
    }

    /// Whether the optimizer may apply the rule. It does not if it cannot compute a constant.
    pub fn applies(&self, outcomes: &[Outcome]) -> bool {
        self.computed.iter().all(|&node| outcomes[node].value().is_some())
            && self.rule.conditions.iter().all(|condition| self.holds(condition, outcomes))
    }

    /// The inputs and the two sides, for a message.
    pub fn show(&self, outcomes: &[Outcome]) -> String {
        let input = |node: usize| match &self.rule.nodes[node].form {
            Form::Variable { name, .. } => format!("{name} = {}, ", outcomes[node].show()),
            _ => format!("0 = {}, ", outcomes[node].show()),
        };
        let inputs: String = self.inputs().into_iter().map(input).collect();
        let [before, after] = [self.rule.pattern, self.rule.result].map(|it| outcomes[it].show());
        format!("with {inputs}{before} becomes {after}")
    }
}

/// Calls `visit` with each combination of the values that `domains` has for some nodes.
pub fn each_combination(
    domains: &[(usize, Vec<Outcome>)],
    outcomes: &mut [Outcome],
    visit: &mut impl FnMut(&mut [Outcome]) -> Result<(), String>,
) -> Result<(), String> {
    let Some(((node, values), rest)) = domains.split_first() else { return visit(outcomes) };
    for &value in values {
        outcomes[*node] = value;
        each_combination(rest, outcomes, visit)?;
    }
    Ok(())
}
