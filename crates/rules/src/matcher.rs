//! Compiles rules to methods of the optimizer's `Rules`.
//!
//! Each opcode gets a method that looks at its operands once, and calls the rules whose outermost
//! operands fit. Each rule gets a method that tests the rest. `x - (x + y) => -y` becomes:
//!
//! ```text
//! fn subtract_own_sum_7(&mut self, v0: Value, v1: Value) -> Outcome {
//!     let n0 = v0;
//!     for [n2_0, n2_1] in self.either_order(v1, Core(Op::IAdd), Core(Op::IAdd)) {
//!         if n2_0 == n0 {
//!             let n1 = n2_1;
//!             if let Some(it) = self.build(&Apply(Op::SNegate, &[Matched(n1)]), ..) { return Some(it) }
//! ```
//!
//! The methods that this code calls are in `passes/simplify/rules/table` of `spirula-opt`.

use crate::{Condition, Fact, Form, OPERATIONS, Operation, Permission, Rule, Signature};

/// The items of an `impl Rules`. The entry points are `core_table` and `glsl_table`.
pub fn compile(rules: &[Rule]) -> Result<String, String> {
    let (mut methods, mut core_arms, mut glsl_arms) = (String::new(), String::new(), String::new());
    for operation in OPERATIONS {
        let calls: String =
            rules.iter().enumerate().map(|(at, rule)| calls(rule, at, operation)).collect();
        if calls.is_empty() {
            continue;
        }
        let (name, skipped) = (operation.name, if operation.is_glsl { 2 } else { 0 });
        let operands = list((0..operation.arity()).map(|at| format!("o{at}")));
        methods += &format!(
            "fn on_{name}(&mut self) -> Outcome {{\n\
             let [{operands}] = self.root_operands({skipped})?;\n{calls}None\n}}\n"
        );
        let arms = if operation.is_glsl { &mut glsl_arms } else { &mut core_arms };
        *arms += &format!("{} => self.on_{name}(),\n", opcode(operation));
    }
    for (name, ty, arms) in [("core_table", "Op", core_arms), ("glsl_table", "Glsl", glsl_arms)] {
        methods += &format!(
            "#[inline]\npub(in crate::passes::simplify) fn {name}(&mut self, op: {ty}) -> Outcome {{\n\
             match op {{\n{arms}_ => None,\n}}\n}}\n"
        );
    }
    for (at, rule) in rules.iter().enumerate() {
        methods += &method(rule, at).map_err(|error| format!("{}: {error}", rule.name))?;
    }
    Ok(methods)
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn opcode(operation: &Operation) -> String {
    format!("{}::{}", if operation.is_glsl { "Glsl" } else { "Op" }, operation.name)
}

/// The optimizer's `Operation`.
fn tagged(operation: &Operation) -> String {
    format!("{}({})", if operation.is_glsl { "Extended" } else { "Core" }, opcode(operation))
}

fn method_name(rule: &Rule, index: usize) -> String {
    format!("{}_{index}", rule.name.replace('-', "_"))
}

/// The statements that try a rule on an instruction with this operation.
fn calls(rule: &Rule, index: usize, operation: &Operation) -> String {
    let root = rule.operation(rule.pattern);
    let mut orders = Vec::new();
    if root == Some(operation) {
        orders.push(Vec::from_iter(0..operation.arity()));
    }
    if root.and_then(|it| it.swapped) == Some(operation.name)
        && (orders.is_empty() || !is_symmetric(rule))
    {
        orders.push(vec![1, 0]);
    }
    let call = |order: &Vec<usize>| {
        let operands = rule.operands(rule.pattern).iter().zip(order);
        let tests: String = operands
            .filter_map(|(&node, at)| Some(format!("o{at}.{} && ", outer_test(rule, node)?)))
            .collect();
        let values = list(order.iter().map(|at| format!("o{at}.value")));
        let name = method_name(rule, index);
        format!("if {tests}let Some(it) = self.{name}({values}) {{ return Some(it); }}\n")
    };
    orders.iter().map(call).collect()
}

/// Whether swapping the two outermost operands only renames variables, so that one try is enough.
fn is_symmetric(rule: &Rule) -> bool {
    fn outline(rule: &Rule, node: usize, seen: &mut Vec<usize>) -> String {
        match &rule.nodes[node].form {
            Form::Variable { is_constant, .. } => {
                seen.push(node);
                format!("{is_constant} {:?}", seen.iter().position(|&it| it == node))
            }
            Form::Apply { operation, operands, is_sole } => {
                let operands = list(operands.iter().map(|&it| outline(rule, it, seen)));
                format!("{} {is_sole} ({operands})", operation.name)
            }
            literal => format!("{literal:?}"),
        }
    }
    let both = |order: [usize; 2]| {
        let mut seen = Vec::new();
        order.map(|at| outline(rule, rule.operands(rule.pattern)[at], &mut seen))
    };
    rule.conditions.is_empty() && both([0, 1]) == both([1, 0])
}

/// What the optimizer's `Operand` shows of a value that matches the node.
fn outer_test(rule: &Rule, node: usize) -> Option<String> {
    Some(match &rule.nodes[node].form {
        Form::Variable { is_constant: true, .. } => "op == Op::Constant".into(),
        Form::Variable { .. } | Form::Width => return None,
        Form::Number(number) => format!("is({number:?})"),
        Form::Truth(truth) => format!("truth == Some({truth})"),
        Form::Undefined => "op == Op::Undef".into(),
        Form::Apply { operation, .. } if operation.is_glsl => "op == Op::ExtInst".into(),
        Form::Apply { operation, .. } => match operation.swapped {
            Some(other) if other != operation.name => {
                format!("is_either({}, Op::{other})", opcode(operation))
            }
            _ => format!("op == {}", opcode(operation)),
        },
    })
}

/// The body of a rule's method, as nested blocks. The value of node 3 is called `n3`.
struct Tests<'a> {
    rule: &'a Rule,
    code: String,
    depth: usize,
    bound: Vec<usize>,
}

impl Tests<'_> {
    fn open(&mut self, head: String) {
        self.code += &format!("{head} {{\n");
        self.depth += 1;
    }

    /// Goes on only if `value` matches the node. The caller has made an outermost one's outer test.
    fn add(&mut self, node: usize, value: &str, is_outermost: bool) {
        if self.bound.contains(&node) {
            return self.open(format!("if {value} == n{node}"));
        }
        self.bound.push(node);
        self.code += &format!("let n{node} = {value};\n");
        let Some(operation) = self.rule.operation(node) else {
            if let Some(test) = outer_test(self.rule, node).filter(|_| !is_outermost) {
                self.open(format!("if self.operand({value}).{test}"));
            }
            return;
        };
        let names = list((0..operation.arity()).map(|at| format!("n{node}_{at}")));
        let own = tagged(operation);
        self.open(match operation.swapped.and_then(Operation::named) {
            Some(other) => {
                format!("for [{names}] in self.either_order({value}, {own}, {})", tagged(other))
            }
            None => format!("if let Some([{names}]) = self.operands_of({value}, {own})"),
        });
        for (at, &operand) in self.rule.operands(node).iter().enumerate() {
            self.add(operand, &format!("n{node}_{at}"), false);
        }
    }
}

fn method(rule: &Rule, index: usize) -> Result<String, String> {
    let code = format!("let n{} = Value::Local(self.inst);\n", rule.pattern);
    let mut tests = Tests { rule, code, depth: 0, bound: Vec::new() };
    let operands = rule.operands(rule.pattern);
    for (at, &operand) in operands.iter().enumerate() {
        tests.add(operand, &format!("v{at}"), true);
    }
    for node in 0..rule.pattern {
        if let Form::Apply { is_sole: true, .. } = rule.nodes[node].form {
            tests.open(format!("if self.sole(n{node}).is_some()"));
        }
    }
    for condition in &rule.conditions {
        tests.open(format!("if {}", test(rule, condition)?));
    }
    let floats = list(rule.float_instructions().iter().map(|node| format!("n{node}")));
    let permission = rule.permission();
    if permission != Permission::None {
        tests.open(format!("if self.may_relax_all(&[{floats}])"));
    }
    if permission == Permission::RelaxedAndFinite {
        tests.open(format!("if self.may_assume_finite(&[{floats}])"));
    }
    let constants = if permission == Permission::None { "Folded" } else { "Regrouped" };
    let result = term(rule, rule.result, false)?;
    tests.open(format!("if let Some(it) = self.build(&{result}, Constants::{constants})"));
    Ok(format!(
        "// {}\nfn {}(&mut self, {}) -> Outcome {{\n{}return Some(it);\n{}\nNone\n}}\n",
        rule.text,
        method_name(rule, index),
        list((0..operands.len()).map(|at| format!("v{at}: Value"))),
        tests.code,
        "}".repeat(tests.depth),
    ))
}

/// A condition, as a Rust expression.
fn test(rule: &Rule, condition: &Condition) -> Result<String, String> {
    let (name, arguments) = match condition {
        Condition::Holds(node) => return expression_test(rule, *node),
        Condition::Policy(name, arguments) => (name.as_str(), arguments),
        Condition::Fact(fact, arguments) => {
            (Fact::ALL.iter().find(|it| it.0 == *fact).map_or("", |it| it.1), arguments)
        }
    };
    let argument = |&node: &usize| match rule.is_matched(node) {
        true => Ok(format!("n{node}")),
        false => Ok(format!("&{}", term(rule, node, true)?)),
    };
    let arguments: Vec<String> = arguments.iter().map(argument).collect::<Result<_, String>>()?;
    Ok(format!("self.{name}({})", arguments.join(", ")))
}

fn expression_test(rule: &Rule, node: usize) -> Result<String, String> {
    if rule.is_constant(node) {
        return Ok(format!("self.holds(&{})", term(rule, node, true)?));
    }
    let is = |node: usize, name: &str| rule.operation(node).is_some_and(|it| it.name == name);
    let is_simple = |node: usize| rule.is_matched(node) || rule.is_constant(node);
    if let (Some(operation), &[a, b]) = (rule.operation(node), rule.operands(node)) {
        if is(node, "IEqual")
            && is(a, "BitwiseAnd")
            && rule.nodes[b].form == Form::Number(0.0)
            && let &[value, mask] = rule.operands(a)
            && rule.is_matched(value)
            && rule.is_constant(mask)
        {
            return Ok(format!("self.lacks_bits(n{value}, &{})", term(rule, mask, true)?));
        } else if operation.signature == Signature::Test(crate::Kind::Int)
            && rule.is_matched(a)
            && is_simple(b)
        {
            let (op, limit) = (opcode(operation), term(rule, b, false)?);
            return Ok(format!("self.is_known({op}, n{a}, &{limit})"));
        }
    }
    Err("of a value that is not constant, only `x < y` and the like, or `(x & M) == 0`, can be known"
        .into())
}

/// The optimizer's `Term` for a node, which may be part of a constant one.
fn term(rule: &Rule, node: usize, is_in_constant: bool) -> Result<String, String> {
    if rule.is_matched(node) {
        return Ok(format!("Matched(n{node})"));
    } else if rule.is_constant(node) && !is_in_constant {
        return Ok(format!("Computed(&{})", term(rule, node, true)?));
    }
    let (operation, operands) = match &rule.nodes[node].form {
        Form::Apply { operation, operands, .. } => (*operation, operands),
        Form::Number(number) => return Ok(format!("Number({number:?})")),
        Form::Truth(truth) => return Ok(format!("Number({}.0)", u8::from(*truth))),
        _ => return Ok("Width".into()),
    };
    if operation.is_misread() && !is_in_constant {
        return Err(format!("other tools misread {}, so no rule may make one", operation.name));
    }
    let terms = operands.iter().map(|&operand| term(rule, operand, is_in_constant));
    let (op, terms) = (opcode(operation), terms.collect::<Result<Vec<_>, _>>()?.join(", "));
    Ok(match operation.signature {
        Signature::Test(_) | Signature::Convert(..) => {
            let like = outermost(rule, rule.pattern, rule.nodes[operands[0]].class);
            let like = like.ok_or("an operand has a type that nothing in the pattern has")?;
            format!("Across({op}, n{like}, &[{terms}])")
        }
        _ if operation.is_glsl => {
            let is_glsl = |&it: &usize| rule.operation(it).is_some_and(|it| it.is_glsl);
            let like = (0..=rule.pattern).find(is_glsl).or(is_in_constant.then_some(rule.pattern));
            let like = like.ok_or("a module may lack GLSL.std.450, unless the pattern uses it")?;
            format!("Call({op}, n{like}, &[{terms}])")
        }
        _ => format!("Apply({op}, &[{terms}])"),
    })
}

/// The first node of a class, going down from `node`. It is never the amount of a shift, whose true
/// type may be another.
fn outermost(rule: &Rule, node: usize, class: usize) -> Option<usize> {
    if rule.nodes[node].class == class {
        return Some(node);
    }
    rule.operands(node).iter().find_map(|&operand| outermost(rule, operand, class))
}
