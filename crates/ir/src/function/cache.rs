//! Keeps the analyses of a function for as long as its edit counters say that they hold.
//!
//! The cache is part of the function, so a copy starts with the same analyses, and a function that is
//! restored from a copy gets its old ones back with its old counters.

use super::Function;
use std::any::{Any, TypeId};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

#[derive(Clone, Debug)]
struct Entry {
    kind: TypeId,
    made_at: u64,
    analysis: Arc<dyn Any + Send + Sync>,
}

/// At most one analysis of each type. It has a lock because threads share the module that variants
/// are made from.
#[derive(Debug, Default)]
pub(super) struct Cache(Mutex<Vec<Entry>>);

impl Cache {
    fn entries(&self) -> MutexGuard<'_, Vec<Entry>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn find<T: Any + Send + Sync>(&self, edits: u64) -> Option<Arc<T>> {
        let entries = self.entries();
        let entry =
            entries.iter().find(|it| it.kind == TypeId::of::<T>() && it.made_at == edits)?;
        entry.analysis.clone().downcast().ok()
    }
}

impl Clone for Cache {
    fn clone(&self) -> Cache {
        Cache(Mutex::new(self.entries().clone()))
    }
}

impl Function {
    /// The `T` that was made at this count of `edits`, or else a new one. The count is that of
    /// [`Function::graph_edits`] or [`Function::edits`], whichever covers all that `make` reads.
    pub fn cached<T: Any + Send + Sync>(&self, edits: u64, make: fn(&Function) -> T) -> Arc<T> {
        if let Some(analysis) = self.cache.find(edits) {
            return analysis;
        }
        let kind = TypeId::of::<T>();
        // The old one goes first, so that its memory can be used again. The lock is not held while
        // `make` runs, since that may ask for other analyses.
        self.cache.entries().retain(|entry| entry.kind != kind);
        let analysis = Arc::new(make(self));
        self.cache.entries().push(Entry { kind, made_at: edits, analysis: analysis.clone() });
        analysis
    }
}
