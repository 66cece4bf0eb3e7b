pub(crate) mod types {
    use crate::prelude::*;
    pub fn match_logically(_: &Cx, _: Ty, _: Ty, _: impl Fn(Ty, Ty) -> bool) -> bool {
        true
    }
}
pub(crate) mod memory {
    use crate::prelude::*;
    pub enum Access {
        Read,
        Write,
    }
    pub fn memory_operands(_: &Cx, _: Inst, _: usize, _: Id, _: Access) -> Check {
        Ok(())
    }
}
impl crate::prelude::Cx<'_> {
    pub fn storage_only(&self) -> crate::prelude::Contains {
        crate::prelude::Contains::NOTHING
    }
}
