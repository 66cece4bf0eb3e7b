//! Connects a test of the prelude `values` to buffers.
//!
//! There, a load of `%any_TYPE` stands for an unknown value, and a store keeps a result alive. Run as
//! they stand, such tests compute with undefined values and write nothing that can be compared. Here
//! each of those loads and stores gets buffer elements of its own.

const DECLARATIONS: &str = "
OpDecorate %live_Ts ArrayStride 4
OpDecorate %live_Block_T Block
OpMemberDecorate %live_Block_T 0 Offset 0
OpDecorate %live_T DescriptorSet 7
%live_Ts = OpTypeRuntimeArray %T
%live_Block_T = OpTypeStruct %live_Ts
%live_to_block_T = OpTypePointer StorageBuffer %live_Block_T
%live_to_T = OpTypePointer StorageBuffer %T
%live_T = OpVariable %live_to_block_T StorageBuffer
";

/// The source of a test, without its prelude, with those loads and stores replaced.
pub fn connect(source: &str) -> String {
    let mut text = Text::default();
    for line in source.lines() {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [id, "=", "OpLoad", ty, from] if from.starts_with("%any_") => text.read(id, &ty[1..]),
            ["OpStore", to, value] if to.starts_with("%any_") => text.write(value, &to[5..]),
            _ => text.line(line.into()),
        }
    }
    let mut globals = String::new();
    for (binding, ty) in ["uint", "int", "float"].into_iter().enumerate() {
        globals += &DECLARATIONS.replace("_T", &format!("_{ty}")).replace("%T", &format!("%{ty}"));
        globals += &format!("OpDecorate %live_{ty} Binding {binding}\n");
    }
    for index in 0..text.elements {
        globals += &format!("%live_at_{index} = OpConstant %uint {index}\n");
    }
    globals + &text.code
}

/// The types of the parts of one of the prelude's types; none for a scalar.
fn parts(ty: &str) -> Vec<&str> {
    match ty.as_bytes() {
        b"mat2" => vec!["v2float"; 2],
        b"Pair" => vec!["uint", "float"],
        [b'v', count, ..] => vec![&ty[2..]; usize::from(count - b'0')],
        _ => Vec::new(),
    }
}

#[derive(Default)]
struct Text {
    code: String,
    ids: usize,
    elements: usize,
}

impl Text {
    fn line(&mut self, line: String) {
        self.code += &(line + "\n");
    }

    fn id(&mut self) -> String {
        self.ids += 1;
        format!("%live_{}", self.ids)
    }

    /// A pointer to an element that nothing else uses.
    fn element(&mut self, ty: &str) -> String {
        let (id, at) = (self.id(), self.elements);
        self.elements += 1;
        self.line(format!("{id} = OpAccessChain %live_to_{ty} %live_{ty} %uint_0 %live_at_{at}"));
        id
    }

    fn read(&mut self, id: &str, ty: &str) {
        let instruction = if ty == "bool" {
            let (a, b) = (self.read_new("uint"), self.read_new("uint"));
            format!("OpULessThan %bool {a} {b}")
        } else if parts(ty).is_empty() {
            format!("OpLoad %{ty} {}", self.element(ty))
        } else {
            let values: Vec<String> = parts(ty).iter().map(|part| self.read_new(part)).collect();
            format!("OpCompositeConstruct %{ty} {}", values.join(" "))
        };
        // Through the variable, so that the rules see a load, as they do in the test itself.
        let value = self.id();
        self.line(format!("{value} = {instruction}"));
        self.line(format!("OpStore %any_{ty} {value}"));
        self.line(format!("{id} = OpLoad %{ty} %any_{ty}"));
    }

    fn read_new(&mut self, ty: &str) -> String {
        let id = self.id();
        self.read(&id, ty);
        id
    }

    fn write(&mut self, value: &str, ty: &str) {
        if ty == "bool" {
            let number = self.id();
            self.line(format!("{number} = OpSelect %uint {value} %uint_1 %uint_0"));
            self.write(&number, "uint");
        } else if parts(ty).is_empty() {
            let element = self.element(ty);
            self.line(format!("OpStore {element} {value}"));
        }
        for (index, part) in parts(ty).into_iter().enumerate() {
            let id = self.id();
            self.line(format!("{id} = OpCompositeExtract %{part} {value} {index}"));
            self.write(&id, part);
        }
    }
}
