//! `SetPrintAll` and `SetTimeReport`.

use spirula::{DisassembleOptions, Observer, Progress};
use std::ffi::{c_char, c_void};
use std::time::Instant;

/// `spirula_stream`: a `std::ostream`.
#[repr(C)]
pub struct Stream {
    pub data: *mut c_void,
    pub write: unsafe extern "C" fn(*mut c_void, *const c_char, usize),
}

impl Stream {
    pub fn unless_null(self) -> Option<Stream> {
        (!self.data.is_null()).then_some(self)
    }

    fn print(&self, text: &str) {
        // SAFETY: rule 5, and the text has that length.
        unsafe { (self.write)(self.data, text.as_ptr().cast(), text.len()) }
    }
}

pub struct Watch<'a> {
    /// Where modules are printed, and the latest one.
    modules: Option<(&'a Stream, Vec<u32>)>,
    /// Where times are printed, and when the running pass started.
    times: Option<(&'a Stream, Instant)>,
}

impl<'a> Watch<'a> {
    pub fn new(input: &[u32], modules: Option<&'a Stream>, times: Option<&'a Stream>) -> Self {
        Watch {
            modules: modules.map(|stream| (stream, input.to_vec())),
            times: times.map(|stream| (stream, Instant::now())),
        }
    }

    pub fn finish(self) {
        self.print_module("after last pass");
    }

    fn print_module(&self, when: &str) {
        let Some((stream, words)) = &self.modules else { return };
        let mut plain = DisassembleOptions::default();
        (plain.header, plain.indent) = (false, false);
        let text = spirula::disassemble(words, &plain).unwrap_or_else(|why| format!("; {why}\n"));
        stream.print(&format!("; IR {when}\n{text}\n"));
    }
}

impl Observer for Watch<'_> {
    fn before(&mut self, _: &'static str) {
        if let Some((_, start)) = &mut self.times {
            *start = Instant::now();
        }
    }

    /// Prints here, and not in `before`, which also hears of stages that are no passes.
    fn after(&mut self, progress: &Progress) -> Result<(), String> {
        let name = progress.pass.strip_prefix("--").unwrap_or(progress.pass);
        let time = self.times.map(|(stream, start)| (stream, start.elapsed()));
        if self.modules.is_some() {
            self.print_module(&format!("before pass {name}"));
        }
        if let Some((stream, time)) = time {
            stream.print(&format!("{name:40}{:12.3} ms\n", time.as_secs_f64() * 1e3));
        }
        if let Some((_, words)) = self.modules.as_mut().filter(|_| progress.changed) {
            *words = progress.words().map_err(|error| error.to_string())?;
        }
        Ok(())
    }
}
