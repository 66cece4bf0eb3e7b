//! Reads one line of the table.
//!
//! ```text
//! line        name ":" expression "=>" expression ["if" condition {"," condition}] ["changes" {mark}]
//! expression  operand | operand operator operand | operand "?" operand ":" operand
//! operand     operator operand | "(" expression ")" | "[" expression "]" | name "@" operand
//!             | Name "(" expression {"," expression} ")" | name | number
//! ```
//!
//! Operators have no precedence, so a rule shows its tree.

use crate::{Condition, Fact, Form, Mark, Node, OPERATIONS, Operation, Rule, types};

/// The rules of a line: none for a comment, and one for each alternative in braces.
pub fn parse(line: &str) -> Result<Vec<Rule>, String> {
    let line = line.trim();
    if line.is_empty() || line.starts_with('#') {
        return Ok(Vec::new());
    }
    let (name, rest) = line.split_once(": ").ok_or("a rule starts with its name and a colon")?;
    if !name.chars().all(|it| it.is_ascii_lowercase() || it == '-') {
        return Err(format!("`{name}` is not a name of small letters and hyphens"));
    }
    alternatives(rest)?.iter().map(|text| parse_case(name, text)).collect()
}

/// `{a,b} + {c,d}` gives `a + c` and `b + d`: all braces of a line advance together.
fn alternatives(text: &str) -> Result<Vec<String>, String> {
    let mut pieces = text.split('{');
    let mut cases = vec![pieces.next().unwrap_or_default().to_owned()];
    for (at, piece) in pieces.enumerate() {
        let (group, after) = piece.split_once('}').ok_or("a brace is not closed")?;
        let choices: Vec<&str> = group.split(',').collect();
        if at == 0 {
            cases = vec![cases[0].clone(); choices.len()];
        } else if choices.len() != cases.len() {
            return Err(format!("`{{{group}}}` does not have {} alternatives", cases.len()));
        }
        for (case, choice) in cases.iter_mut().zip(choices) {
            case.push_str(choice);
            case.push_str(after);
        }
    }
    Ok(cases)
}

fn tokens(mut text: &str) -> Result<Vec<&str>, String> {
    let punctuation = ["=>", "(", ")", "[", "]", ",", ":", "@"];
    let symbols = OPERATIONS.iter().map(|it| it.symbol).chain(punctuation);
    let mut found = Vec::new();
    loop {
        text = text.trim_start();
        let Some(first) = text.chars().next() else { return Ok(found) };
        let length = if first.is_ascii_alphanumeric() {
            let is_in_word = |it: char| it.is_ascii_alphanumeric() || it == '_' || it == '.';
            text.find(|it| !is_in_word(it)).unwrap_or(text.len())
        } else {
            symbols.clone().filter(|it| text.starts_with(it)).map(str::len).max().unwrap_or(0)
        };
        if length == 0 {
            return Err(format!("no operator starts `{text}`"));
        }
        found.push(&text[..length]);
        text = &text[length..];
    }
}

fn parse_case(name: &str, text: &str) -> Result<Rule, String> {
    let tokens = tokens(text)?;
    let mut parser =
        Parser { rest: &tokens, nodes: Vec::new(), names: Vec::new(), is_in_pattern: true };
    let pattern = parser.expression()?;
    parser.expect("=>")?;
    parser.is_in_pattern = false;
    let result = parser.expression()?;
    parser.names.push(("result", pattern));
    let mut conditions = Vec::new();
    while parser.accept(if conditions.is_empty() { "if" } else { "," }) {
        conditions.push(parser.condition()?);
    }
    let mut marks = Vec::new();
    if !parser.rest.is_empty() {
        parser.expect("changes")?;
        for &word in parser.rest {
            let mark = Mark::ALL.into_iter().find(|mark| mark.name() == word);
            marks.push(mark.ok_or_else(|| format!("`{word}` is not a mark"))?);
        }
    }
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let (name, nodes) = (name.to_owned(), parser.nodes);
    let mut rule =
        Rule { name, text, nodes, pattern, result, conditions, marks, kinds: Vec::new() };
    if rule.operation(pattern).is_none() {
        return Err("the pattern is not an instruction".into());
    }
    types::infer(&mut rule)?;
    Ok(rule)
}

struct Parser<'a> {
    rest: &'a [&'a str],
    nodes: Vec<Node>,
    /// The variables, and the names that `@` gives.
    names: Vec<(&'a str, usize)>,
    is_in_pattern: bool,
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> Result<&'a str, String> {
        let (first, rest) = self.rest.split_first().ok_or("the line ends too early")?;
        self.rest = rest;
        Ok(first)
    }

    fn accept(&mut self, token: &str) -> bool {
        self.rest.first() == Some(&token) && self.next().is_ok()
    }

    fn expect(&mut self, token: &str) -> Result<(), String> {
        match self.next()? {
            found if found == token => Ok(()),
            found => Err(format!("expected `{token}`, found `{found}`")),
        }
    }

    fn add(&mut self, form: Form) -> usize {
        self.nodes.push(Node { form, class: 0 });
        self.nodes.len() - 1
    }

    fn apply(&mut self, name: &str, operands: Vec<usize>) -> Result<usize, String> {
        let operation = Operation::named(name)
            .or(Operation::with_symbol(name, operands.len()))
            .filter(|it| it.arity() == operands.len())
            .ok_or_else(|| format!("no operation `{name}` has {} operands", operands.len()))?;
        Ok(self.add(Form::Apply { operation, operands, is_sole: false }))
    }

    fn expression(&mut self) -> Result<usize, String> {
        let mut operands = vec![self.operand()?];
        let is_infix = |it: &str| it == "?" || Operation::with_symbol(it, 2).is_some();
        if !self.rest.first().is_some_and(|it| is_infix(it)) {
            return Ok(operands[0]);
        }
        let symbol = self.next()?;
        operands.push(self.operand()?);
        if symbol == "?" {
            self.expect(":")?;
            operands.push(self.operand()?);
        }
        self.apply(symbol, operands)
    }

    fn operand(&mut self) -> Result<usize, String> {
        let token = self.next()?;
        let starts_number = |it: &str| it.starts_with(|it: char| it.is_ascii_digit());
        match token {
            "(" => {
                let inner = self.expression()?;
                self.expect(")").map(|()| inner)
            }
            "[" if self.is_in_pattern => {
                let inner = self.expression()?;
                let Form::Apply { is_sole, .. } = &mut self.nodes[inner].form else {
                    return Err("square brackets go round an instruction".into());
                };
                *is_sole = true;
                self.expect("]").map(|()| inner)
            }
            "true" | "false" => Ok(self.add(Form::Truth(token == "true"))),
            "undef" if self.is_in_pattern => Ok(self.add(Form::Undefined)),
            "width" if !self.is_in_pattern => Ok(self.add(Form::Width)),
            "-" if self.rest.first().is_some_and(|it| starts_number(it)) => {
                let digits = self.next()?;
                self.number(digits, -1.0)
            }
            _ if starts_number(token) => self.number(token, 1.0),
            _ if !token.starts_with(char::is_alphabetic) => {
                let operand = self.operand()?;
                self.apply(token, vec![operand])
            }
            _ if self.is_in_pattern && self.accept("@") => {
                let inner = self.operand()?;
                self.names.push((token, inner));
                Ok(inner)
            }
            _ if self.accept("(") => {
                let operands = self.arguments()?;
                self.apply(token, operands)
            }
            _ => self.variable(token),
        }
    }

    fn number(&mut self, digits: &str, sign: f64) -> Result<usize, String> {
        let number: f64 = digits.parse().map_err(|_| format!("`{digits}` is not a number"))?;
        Ok(self.add(Form::Number(sign * number)))
    }

    fn variable(&mut self, name: &'a str) -> Result<usize, String> {
        if let Some(&(_, node)) = self.names.iter().find(|it| it.0 == name) {
            return Ok(node);
        } else if !self.is_in_pattern || name.len() > 1 {
            return Err(format!("`{name}` is not a variable of the pattern, which has one letter"));
        }
        let is_constant = name.starts_with(char::is_uppercase);
        let node = self.add(Form::Variable { name: name.to_owned(), is_constant });
        self.names.push((name, node));
        Ok(node)
    }

    /// What follows an opening parenthesis.
    fn arguments(&mut self) -> Result<Vec<usize>, String> {
        let mut arguments = Vec::new();
        while !self.accept(")") {
            if !arguments.is_empty() {
                self.expect(",")?;
            }
            arguments.push(self.expression()?);
        }
        Ok(arguments)
    }

    fn condition(&mut self) -> Result<Condition, String> {
        let name = match *self.rest {
            [name, "(", ..] if name.starts_with(char::is_lowercase) => name,
            _ => return Ok(Condition::Holds(self.expression()?)),
        };
        self.rest = &self.rest[2..];
        let arguments = self.arguments()?;
        match Fact::ALL.iter().find(|it| it.1 == name) {
            Some(&(fact, _, count)) if count == arguments.len() => {
                Ok(Condition::Fact(fact, arguments))
            }
            Some(&(_, _, count)) => Err(format!("`{name}` takes {count} arguments")),
            None => Ok(Condition::Policy(name.to_owned(), arguments)),
        }
    }
}
