//! Writes the sections that define nothing.

use super::{Exporter, Section};
use spirula_spirv::Op;
use spirula_spirv::binary::push_string;

impl Exporter<'_> {
    /// Capabilities and extensions; the memory model, entry points and modes; sources; and
    /// `OpModuleProcessed`.
    pub(super) fn header(&mut self) -> [Section; 4] {
        let globals = self.globals;
        let [mut features, mut modes, mut sources, mut processed] = <[Section; 4]>::default();
        globals
            .capabilities
            .iter()
            .for_each(|capability| features.write(Op::Capability, [capability.0]));
        self.directives(&mut features, &[Op::ConditionalCapabilityINTEL]);
        for extension in &globals.extensions {
            features.begin(Op::Extension);
            push_string(&mut features.words, extension.as_bytes());
            features.end();
        }
        self.directives(&mut features, &[Op::ConditionalExtensionINTEL]);

        modes.write(Op::MemoryModel, [globals.addressing_model.0, globals.memory_model.0]);
        self.directives(&mut modes, &[Op::SamplerImageAddressingModeNV]);
        for entry in &globals.entry_points {
            modes.begin(if entry.condition.is_some() {
                Op::ConditionalEntryPointINTEL
            } else {
                Op::EntryPoint
            });
            modes.words.extend(entry.condition.map(|condition| self.ids.global(condition)));
            modes.words.extend([entry.model.0, self.ids.global(entry.function)]);
            modes.words.extend(globals.words(entry.name));
            let interface =
                entry.interface.iter().filter(|&&variable| !globals.is_removed(variable));
            modes.words.extend(interface.map(|&variable| self.ids.global(variable)));
            modes.end();
        }
        for mode in &globals.modes {
            let target = [self.ids.global(mode.function), mode.mode.0];
            modes.write(
                mode.op,
                target.into_iter().chain(mode.args.iter().map(|&arg| self.ids.word(arg))),
            );
        }
        self.directives(&mut sources, &[Op::Source, Op::SourceContinued, Op::SourceExtension]);
        self.directives(&mut processed, &[Op::ModuleProcessed]);
        [features, modes, sources, processed]
    }

    fn directives(&mut self, section: &mut Section, ops: &[Op]) {
        for directive in
            self.globals.directives.iter().filter(|directive| ops.contains(&directive.op))
        {
            section.write(directive.op, directive.args.iter().map(|&arg| self.ids.word(arg)));
        }
    }
}
