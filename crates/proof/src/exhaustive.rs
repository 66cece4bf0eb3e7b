//! Checks an integer rule on every value at 8 bits.
//!
//! Three variables have 16 million combinations, which is too many to send through `spirula_scalar`
//! one by one. So each operation goes through it once, into a table, and the last variable takes all
//! its values at once, as a column.

use crate::evaluate::{Code, Outcome, Typed, each_combination};
use spirula_rules::{Condition, Rule};
use spirula_scalar::{Scalar, Type};
use spirula_spirv::Op;
use std::collections::HashMap;

/// A fourth integer would make a rule take half a minute. A rule that has one gets all values for
/// two, and [`FEW`] for the others.
const MAX_INTEGERS: usize = 3;
const FEW: [u64; 6] = [0, 1, 0x55, 0x7f, 0x80, 0xff];

/// An [`Outcome`] of a known type: its bits, or one of the next two.
type Cell = u16;
const UNDEFINED: Cell = 256;
const FAULT: Cell = 257;
const CELLS: usize = 258;

type Column = [Cell; 256];

fn cell(outcome: Outcome) -> Cell {
    match outcome {
        Outcome::Value(value) => value.bits as Cell,
        Outcome::Undefined => UNDEFINED,
        Outcome::Fault => FAULT,
    }
}

fn outcome(ty: Type, cell: Cell) -> Outcome {
    match cell {
        UNDEFINED => Outcome::Undefined,
        FAULT => Outcome::Fault,
        bits => Outcome::Value(Scalar::new(ty, bits.into())),
    }
}

/// The results of each operation of one or two operands, by the first and then the last.
#[derive(Default)]
pub struct Tables(HashMap<Code, Vec<[Cell; CELLS]>>);

impl Tables {
    fn add(&mut self, typed: &Typed, node: usize) {
        let operands = typed.rule.operands(node);
        let Some(code) = typed.codes[node].filter(|_| operands.len() <= 2) else { return };
        let result = |a: usize, b: usize| {
            let both = [a, b].map(|it| outcome(typed.ty(operands[0]), it as Cell));
            cell(code.apply(typed.ty(node), &both[..operands.len()]))
        };
        let row = |a| std::array::from_fn(|b| result(a, b));
        self.0.entry(code).or_insert_with(|| (0..CELLS).map(row).collect());
    }
}

pub fn check(rule: &Rule, tables: &mut Tables) -> Result<(), String> {
    let is_small = |typed: &Typed| typed.types.iter().all(|ty| matches!(ty, Type::I8 | Type::Bool));
    let Some(typed) = Typed::all(rule, &[Type::I8]).into_iter().find(is_small) else {
        return Ok(());
    };
    let mut inputs = typed.inputs();
    // Conditions are mostly on constants, and rule out whole columns if those are not in one.
    inputs.sort_by_key(|&node| (typed.ty(node) == Type::I8, !rule.is_constant(node)));
    let integers = inputs.iter().filter(|&&node| typed.ty(node) == Type::I8).count();
    // Booleans alone have no values but their edges.
    let Some(last) = inputs.pop().filter(|_| integers > 0) else { return Ok(()) };
    let domain = |(at, &node): (usize, &usize)| {
        let ty = typed.ty(node);
        let is_sampled = integers > MAX_INTEGERS && ty == Type::I8 && at + 1 < inputs.len();
        let bits: Vec<u64> = if is_sampled { FEW.into() } else { (0..=ty.mask()).collect() };
        (node, bits.into_iter().map(|bits| Outcome::Value(Scalar::new(ty, bits))).collect())
    };
    let domains: Vec<_> = inputs.iter().enumerate().map(domain).collect();
    let mut sweep = Sweep::new(&typed, last, tables);
    each_combination(&domains, &mut typed.start(), &mut |outcomes| sweep.check(outcomes))
}

/// Takes one variable through all its values.
struct Sweep<'a> {
    typed: &'a Typed<'a>,
    variable: usize,
    /// Whether each node depends on the variable.
    varies: Vec<bool>,
    tables: Vec<Option<&'a [[Cell; CELLS]]>>,
    columns: Vec<Column>,
}

impl<'a> Sweep<'a> {
    fn new(typed: &'a Typed, variable: usize, tables: &'a mut Tables) -> Sweep<'a> {
        let mut varies: Vec<bool> = Vec::new();
        for node in 0..typed.rule.nodes.len() {
            varies.push(node == variable || typed.rule.operands(node).iter().any(|&it| varies[it]));
            tables.add(typed, node);
        }
        let tables = &tables.0;
        let tables =
            typed.codes.iter().map(|code| Some(&tables.get(code.as_ref()?)?[..])).collect();
        let mut columns = vec![[0; 256]; varies.len()];
        columns[variable] = std::array::from_fn(|bits| bits as Cell);
        Sweep { typed, variable, varies, tables, columns }
    }

    /// `outcomes` has the other variables.
    fn check(&mut self, outcomes: &mut [Outcome]) -> Result<(), String> {
        let (typed, rule, variable) = (self.typed, self.typed.rule, self.variable);
        let run = |outcomes: &mut [Outcome], bits: usize| {
            outcomes[variable] = outcome(Type::I8, bits as Cell);
            typed.run(outcomes);
        };
        run(outcomes, 0);
        let is_settled = |condition: &&Condition| match condition {
            Condition::Holds(node) => !self.varies[*node],
            Condition::Fact(_, nodes) => nodes.iter().all(|&node| !self.varies[node]),
            Condition::Policy(..) => true,
        };
        if !rule.conditions.iter().filter(is_settled).all(|it| typed.holds(it, outcomes)) {
            return Ok(());
        }
        for node in (0..outcomes.len()).filter(|&node| node != variable) {
            self.columns[node] = match self.varies[node] {
                true => self.compute(node),
                false => [cell(outcomes[node]); 256],
            };
        }
        let (before, after) = (&self.columns[rule.pattern], &self.columns[rule.result]);
        if before == after {
            return Ok(());
        }
        let may_hold = |bits: usize, condition: &Condition| match condition {
            Condition::Holds(node) => self.columns[*node][bits] == 1,
            _ => true,
        };
        for bits in 0..256 {
            if !outcome(Type::I8, after[bits]).refines(outcome(Type::I8, before[bits]))
                && rule.conditions.iter().all(|condition| may_hold(bits, condition))
            {
                run(outcomes, bits);
                if typed.applies(outcomes) {
                    return Err(typed.show(outcomes));
                }
            }
        }
        Ok(())
    }

    fn compute(&self, node: usize) -> Column {
        let (typed, operands) = (self.typed, self.typed.rule.operands(node));
        let column = |at: usize| &self.columns[operands[at]];
        let (first, last) = (column(0), column(operands.len() - 1));
        match (self.tables[node], typed.codes[node]) {
            (Some(table), _) if !self.varies[operands[0]] => {
                let row = &table[usize::from(first[0])];
                last.map(|cell| row[usize::from(cell)])
            }
            (Some(table), _) => {
                std::array::from_fn(|at| table[usize::from(first[at])][usize::from(last[at])])
            }
            (None, Some(Code::Core(Op::Select))) if !self.varies[operands[0]] && first[0] <= 1 => {
                let (taken, other) =
                    if first[0] == 1 { (column(1), last) } else { (last, column(1)) };
                std::array::from_fn(|at| if other[at] == FAULT { FAULT } else { taken[at] })
            }
            (None, code) => std::array::from_fn(|at| {
                let values = [0, 1, 2].map(|it| outcome(typed.ty(operands[it]), column(it)[at]));
                code.map_or(FAULT, |code| cell(code.apply(typed.ty(node), &values)))
            }),
        }
    }
}
