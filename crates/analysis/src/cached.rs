//! The analyses that depend on nothing but one function, and so live in its cache.

use crate::{Constructs, Liveness, LoopNest};
use spirula_ir::Function;
use std::sync::Arc;

/// Each handle is a snapshot, which stays usable while the function is edited. Asking again after an
/// edit costs a walk over the whole function, so a loop that edits holds on to its handle.
pub trait Analyses {
    fn constructs(&self) -> Arc<Constructs>;

    fn loops(&self) -> Arc<LoopNest>;

    /// Unlike the others, it is outdated by any edit, and not only by one to the graph.
    fn liveness(&self) -> Arc<Liveness>;
}

impl Analyses for Function {
    fn constructs(&self) -> Arc<Constructs> {
        self.cached(self.graph_edits(), Constructs::new)
    }

    fn loops(&self) -> Arc<LoopNest> {
        self.cached(self.graph_edits(), LoopNest::new)
    }

    fn liveness(&self) -> Arc<Liveness> {
        self.cached(self.edits(), Liveness::new)
    }
}

#[cfg(test)]
mod tests {
    use super::Analyses;
    use spirula_ir::{At, Module};
    use spirula_spirv::Op;
    use std::sync::Arc;

    const TEXT: &str = "
        OpCapability Shader
        OpMemoryModel Logical GLSL450
        %void = OpTypeVoid
        %uint = OpTypeInt 32 0
        %zero = OpConstant %uint 0
        %fn = OpTypeFunction %void
        %main = OpFunction %void None %fn
        %entry = OpLabel
        OpSelectionMerge %end None
        OpSwitch %zero %case 1 %end
        %case = OpLabel
        OpBranch %end
        %end = OpLabel
        OpReturn
        OpFunctionEnd";

    #[test]
    fn an_analysis_is_kept_until_an_edit_outdates_it() {
        let words = spirula_spirv::text::assemble(TEXT).unwrap();
        let mut module = Module::import(&spirula_spirv::Module::parse(&words).unwrap()).unwrap();
        let (f, g) = (&mut module.functions[0], &mut module.globals);
        let (entry, &[case, end]) = (f.entry(), f.succs(f.entry())) else { panic!("two targets") };
        let (constructs, loops, liveness) = (f.constructs(), f.loops(), f.liveness());
        assert!(Arc::ptr_eq(&liveness, &f.liveness()));

        f.insert(At::End(case), Op::Nop, None, &[]);
        assert!(Arc::ptr_eq(&constructs, &f.constructs()) && Arc::ptr_eq(&loops, &f.loops()));
        assert!(!Arc::ptr_eq(&liveness, &f.liveness()));

        // The edges stay, and yet the construct is another.
        assert_eq!(f.constructs().enclosing_breakable(case), Some(entry));
        f.set_conditional(entry, g.bool_constant(true), case, end);
        assert_eq!(f.constructs().enclosing_breakable(case), None);

        let middle = f.split_edge(case, end);
        assert_eq!(f.constructs().enclosing(middle), Some(entry));
        assert_eq!(constructs.enclosing(middle), None);
    }
}
