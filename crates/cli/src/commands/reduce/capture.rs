//! Keeps the end of what a test prints, however much that is.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::process::Command;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

const MAX_BYTES: usize = 16 << 20;

/// How long to wait for the end of the pipe, which a daemon that the test started may hold for ever.
const PATIENCE: Duration = Duration::from_secs(2);

pub struct Capture {
    tail: Tail,
    ended: Receiver<()>,
}

impl Capture {
    /// Takes the standard output and error of `command`.
    pub fn attach(command: &mut Command) -> io::Result<Capture> {
        let (mut reader, writer) = io::pipe()?;
        command.stdout(writer.try_clone()?).stderr(writer);
        let (tail, (end, ended)) = (Tail::default(), mpsc::channel());
        let mut sink = tail.clone();
        std::thread::Builder::new().spawn(move || {
            let _ = io::copy(&mut reader, &mut sink);
            let _ = end.send(());
        })?;
        Ok(Capture { tail, ended })
    }

    /// To be called once the test's processes have been ended.
    pub fn finish(self) -> String {
        let _ = self.ended.recv_timeout(PATIENCE);
        String::from_utf8_lossy(self.tail.bytes().make_contiguous()).into_owned()
    }
}

/// The last [`MAX_BYTES`] that were written.
#[derive(Clone, Default)]
struct Tail(Arc<Mutex<VecDeque<u8>>>);

impl Tail {
    fn bytes(&self) -> MutexGuard<'_, VecDeque<u8>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Write for Tail {
    fn write(&mut self, more: &[u8]) -> io::Result<usize> {
        let mut bytes = self.bytes();
        bytes.extend(more);
        let excess = bytes.len().saturating_sub(MAX_BYTES);
        bytes.drain(..excess);
        Ok(more.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
