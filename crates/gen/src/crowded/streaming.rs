//! The same loops, with counts that no analysis can limit and the idioms of loops that stream through
//! memory: a sum in a buffer, a sliding window, a ring, a row and a column from one counter, a
//! product of a matrix and a vector. Plain statements come between, and often spoil them.

use super::{Array, Form, LENGTH, Writer};
use crate::{Choices, Program};

/// More trips than a driver unrolls.
const LONG: u32 = 129;

/// What the idioms of one program share.
pub(super) struct Idioms {
    /// None of these is zero.
    divisors: Vec<String>,
    /// For inner loops that run equally often each time.
    row: Form,
    /// Whether a counter may pass the end of the arrays.
    pub is_long: bool,
}

impl Program {
    /// A compute shader whose loops can keep values in registers, or share work between iterations.
    pub fn streaming(choices: &mut Choices) -> Program {
        let arrays = match choices.below(6) {
            0 => vec![Array::Buffer(0), Array::Twin],
            1 => vec![Array::Buffer(0), Array::Buffer(1)],
            2 => vec![Array::Buffer(0), Array::Local],
            _ => vec![Array::Buffer(0)],
        };
        let mut out = Writer::new(choices, arrays);
        let row = Form { count: out.opaque_count(), ..out.form() };
        out.idioms = Some(Idioms { divisors: out.divisors(), row, is_long: false });
        for _ in 0..out.choices.between(1, 2) {
            let mut form = out.form();
            let is_long = out.choices.one_in(8);
            if is_long {
                let more = out.choices.below(8);
                form.count = out.number(LONG + more);
            }
            out.idioms.as_mut().expect("it was just set").is_long = is_long;
            out.counted("%outer", &form);
        }
        out.finish()
    }
}

impl Writer<'_, '_> {
    /// Any constant. It is declared in front of the function.
    fn number(&mut self, number: u32) -> String {
        let (id, at) = (self.id(), self.text.find("%Laid = ").expect("the types are there"));
        self.text.insert_str(at, &format!("{id} = OpConstant %uint {number}\n"));
        id
    }

    fn divisors(&mut self) -> Vec<String> {
        let unknown = self.unknown.clone();
        let small = self.binary("IAdd", &unknown, "%u1");
        let negative = self.binary("ISub", "%u0", &small);
        let (pointer, by) = (self.element(Array::Buffer(2), "%u2"), self.input(3, LENGTH));
        let bits = self.load(&pointer);
        let bits = self.binary("ShiftRightLogical", &bits, &by);
        vec![small.clone(), small, negative, self.binary("BitwiseOr", &bits, "%u2")]
    }

    /// From 0 to 6.
    pub(super) fn opaque_count(&mut self) -> String {
        let (pointer, unknown) = (self.element(Array::Buffer(2), "%u1"), self.unknown.clone());
        let (bits, below) = (self.load(&pointer), self.binary("IAdd", &unknown, "%u4"));
        self.binary("UMod", &bits, &below)
    }

    /// Mostly an array that the program does not write.
    fn read(&mut self, source: Option<Array>, index: &str) -> String {
        let pointer = self.element(source.unwrap_or(Array::Buffer(1)), index);
        self.load(&pointer)
    }

    fn source(&mut self) -> Option<Array> {
        self.choices.one_in(4).then(|| self.choices.pick(&self.arrays))
    }

    /// Updates a place with `value`, in a way that shows the order of the updates.
    fn update(&mut self, place: &str, value: &str) {
        let old = self.load(place);
        let scaled = self.binary("IMul", &old, "%u3");
        let new = self.binary("IAdd", &scaled, value);
        self.line(format!("OpStore {place} {new}"));
    }

    pub(super) fn idiom(&mut self, counter: &str, form: &Form) {
        let value = match self.choices.below(if self.is_nested { 8 } else { 13 }) {
            0 => return self.work(counter),
            1..4 => self.window(counter),
            4..7 => self.division(counter, form),
            7 => self.ring(counter),
            _ => return self.product(counter),
        };
        let place = match self.choices.below(4) {
            0 => "%sum".into(),
            1 => self.place(Some(counter)),
            2 if self.is_nested => self.place(Some("%outer")),
            _ => self.place(None),
        };
        match self.choices.one_in(5) {
            true => self.line(format!("OpStore {place} {value}")),
            false => self.update(&place, &value),
        }
    }

    fn window(&mut self, counter: &str) -> String {
        let (source, at) = (self.source(), self.position(counter));
        let (mut sum, mut factor) = (self.constant(4), self.constant(4));
        let wraps = self.choices.one_in(4);
        for tap in 0..self.choices.between(2, 4) {
            let mut index = self.binary("IAdd", &at, &format!("%u{tap}"));
            if wraps {
                index = self.binary("BitwiseAnd", &index, "%u3");
            }
            if self.choices.one_in(4) {
                factor = self.constant(4);
            }
            let read = self.read(source, &index);
            let (term, rest) =
                (self.binary("BitwiseXor", &read, &factor), self.binary("IMul", &sum, "%u5"));
            sum = self.binary("ISub", &rest, &term);
        }
        sum
    }

    fn ring(&mut self, counter: &str) -> String {
        let (source, at, mut sum) = (self.source(), self.load(counter), "%u0".to_owned());
        let [stride, mask] = [["%u2", "%u4", "%u6", "%u8"], ["%u3", "%u7", "%u31", "%u29"]]
            .map(|numbers| self.choices.pick(&numbers));
        let base = self.binary("IMul", &at, stride);
        for _ in 0..self.choices.between(2, 4) {
            let offset = self.constant(6);
            let index = self.binary("IAdd", &base, &offset);
            let index = self.binary("BitwiseAnd", &index, mask);
            let (read, rest) = (self.read(source, &index), self.binary("IMul", &sum, "%u5"));
            sum = self.binary("IAdd", &rest, &read);
        }
        sum
    }

    fn division(&mut self, counter: &str, form: &Form) -> String {
        let (at, is_signed) = (self.load(counter), self.choices.one_in(3));
        let offset = match self.choices.below(7) {
            0 => self.unknown.clone(),
            1 => self.constant(LENGTH),
            // These wrap within a few trips.
            2 => self.number(u32::MAX - 2),
            3 => self.number(i32::MAX as u32 - 2),
            4 => self.window(counter),
            _ => "%u0".into(),
        };
        let dividend = self.binary("IAdd", &at, &offset);
        let divisor = match &self.idioms {
            // The count is zero only if a loop that tests first does not run.
            Some(idioms) if form.tests_last || !self.choices.one_in(4) => {
                self.choices.pick(&idioms.divisors)
            }
            _ => form.count.clone(),
        };
        let ops: &[&str] =
            if is_signed { &["SDiv", "SDiv", "SRem", "SMod"] } else { &["UDiv", "UMod"] };
        let [first, second] = [(); 2].map(|()| {
            let op = self.choices.pick(ops);
            self.binary(op, &dividend, &divisor)
        });
        let scaled = self.binary("IMul", &first, "%u31");
        self.binary("IAdd", &scaled, &second)
    }

    /// An inner loop with a read that is the same for each row.
    fn product(&mut self, counter: &str) {
        let (source, row) = (self.source(), self.position(counter));
        let steady = self.idioms.as_ref().map(|idioms| idioms.row.clone());
        let inner = steady.filter(|_| !self.choices.one_in(6)).unwrap_or_else(|| self.form());
        if !self.choices.one_in(6) {
            self.line(format!("OpStore %sum {row}"));
        }
        self.is_nested = true;
        self.looping("%inner", &inner, |out, _| {
            let column = out.position("%inner");
            let shared = out.read(source, &column);
            let term = out.binary("BitwiseXor", &shared, &row);
            out.update("%sum", &term);
            if out.choices.one_in(4) {
                out.statement(Some("%inner"));
            }
        });
        self.is_nested = false;
        let (sum, place) = (self.load("%sum"), self.place(Some(counter)));
        self.line(format!("OpStore {place} {sum}"));
    }
}
