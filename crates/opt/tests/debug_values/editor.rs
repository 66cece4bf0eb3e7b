//! Copies a module, with prints added.

use spirula_spirv::binary::push_string;
use spirula_spirv::{BuiltIn, Decoration, Id, Inst, Module, Op, StorageClass};
use std::collections::HashMap;

pub struct Editor<'a> {
    module: &'a Module<'a>,
    next: Id,
    constants: HashMap<u32, Id>,
    globals: Vec<u32>,
    /// The functions so far.
    pub code: Vec<u32>,
    void: Id,
    uint: Id,
    printf: Id,
    format: Id,
    lane: Id,
}

fn write(out: &mut Vec<u32>, op: Op, operands: &[u32]) {
    out.push(op as u32 | (operands.len() as u32 + 1) << 16);
    out.extend(operands);
}

fn write_text(out: &mut Vec<u32>, op: Op, id: Id, text: &str) {
    let mut operands = vec![id];
    push_string(&mut operands, text.as_bytes());
    write(out, op, &operands);
}

impl<'a> Editor<'a> {
    pub fn new(module: &'a Module<'a>) -> Editor<'a> {
        let find = |op, args: &[u32]| module.insts().find(|it| it.op() == op && it.args() == args);
        let is_lane = |it: &Inst| {
            it.op() == Op::Decorate
                && it.args()[1..] == [Decoration::BuiltIn.0, BuiltIn::LocalInvocationIndex.0]
        };
        let bound = module.header.bound;
        Editor {
            module,
            next: bound + 3,
            constants: HashMap::new(),
            globals: Vec::new(),
            code: Vec::new(),
            void: find(Op::TypeVoid, &[]).unwrap().result_id(),
            uint: find(Op::TypeInt, &[32, 0]).unwrap().result_id(),
            printf: bound,
            format: bound + 1,
            lane: module.insts().find(is_lane).map_or(bound + 2, |it| it.arg(0)),
        }
    }

    fn id(&mut self) -> Id {
        self.next += 1;
        self.next - 1
    }

    pub fn constant(&mut self, value: u32) -> Id {
        if !self.constants.contains_key(&value) {
            let id = self.id();
            write(&mut self.globals, Op::Constant, &[self.uint, id, value]);
            self.constants.insert(value, id);
        }
        self.constants[&value]
    }

    pub fn value(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.id();
        write(&mut self.code, op, &[&[ty, id], operands].concat());
        id
    }

    pub fn store(&mut self, pointer: Id, value: Id) {
        write(&mut self.code, Op::Store, &[pointer, value]);
    }

    /// Prints the invocation's number, `tag` and a scalar.
    pub fn print(&mut self, tag: u32, scalar: Id) {
        let (lane, tag) = (self.value(Op::Load, self.uint, &[self.lane]), self.constant(tag));
        self.value(Op::ExtInst, self.void, &[self.printf, 1, self.format, lane, tag, scalar]);
    }

    pub fn finish(mut self) -> Vec<u32> {
        let is_new = self.module.def(self.lane).is_none();
        if is_new {
            let (pointer, input) = (self.id(), StorageClass::Input.0);
            write(&mut self.globals, Op::TypePointer, &[pointer, input, self.uint]);
            write(&mut self.globals, Op::Variable, &[pointer, self.lane, input]);
        }
        let mut out = self.module.words()[..5].to_vec();
        out[3] = self.next;
        for inst in self.module.insts().take_while(|inst| inst.op() != Op::Function) {
            if inst.op() == Op::MemoryModel {
                write_text(&mut out, Op::ExtInstImport, self.printf, "NonSemantic.DebugPrintf");
            } else if inst.op() == Op::TypeVoid && is_new {
                let lane = [self.lane, Decoration::BuiltIn.0, BuiltIn::LocalInvocationIndex.0];
                write(&mut out, Op::Decorate, &lane);
            }
            let lane = (inst.op() == Op::EntryPoint && is_new).then_some(self.lane);
            write(&mut out, inst.op(), &[&inst.words()[1..], lane.as_slice()].concat());
            if inst.op() == Op::ExecutionMode {
                write_text(&mut out, Op::String, self.format, "%u %u %x");
            }
        }
        [out, self.globals, self.code].concat()
    }
}
