//! Makes the heap cheaper on Linux: huge pages under it, and [lists of small blocks](small) in front.
//!
//! Faulting in 4 KiB pages one by one takes a sixth of the time of a typical run, and more on a
//! large module, where the TLB misses too.

#[cfg(target_os = "linux")]
mod small;

#[cfg(target_os = "linux")]
pub use small::reusing_blocks;

#[cfg(not(target_os = "linux"))]
pub fn reusing_blocks<T>(work: impl FnOnce() -> T) -> T {
    work()
}

/// Below this size of input, clearing one huge page costs more than the faults that it saves.
const SMALLEST_INPUT: u64 = 6 << 10;
/// Bytes of heap for each byte of input. Addresses that stay unused cost nothing.
const HEAP_PER_BYTE: u64 = 32;
const MOST_HEAP: u64 = 1 << 30;
/// Enough for modules of 2 MiB. A larger one goes on in small pages.
const HEAP_FOR_MANY: usize = 64 << 20;

/// Prepares for the work on a file, on this thread. Does nothing where it cannot.
pub fn prepare_for(path: &std::path::Path) {
    let bytes = path.metadata().map_or(0, |found| found.len());
    if bytes >= SMALLEST_INPUT {
        use_huge_pages(bytes.saturating_mul(HEAP_PER_BYTE).min(MOST_HEAP) as usize);
    }
}

/// Prepares for the work on one module after another. Without this, the allocator hands each module's
/// memory back to the system, and the next one faults it in again.
pub fn prepare_for_many() {
    use_huge_pages(HEAP_FOR_MANY);
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code)]
fn use_huge_pages(bytes: usize) {
    use nix::libc;
    const HUGE_PAGE: usize = 2 << 20;

    // Large blocks come from the heap too, and it never shrinks: its addresses keep their advice.
    // SAFETY: both settings only choose where the allocator gets memory from.
    unsafe {
        libc::mallopt(libc::M_MMAP_MAX, 0);
        libc::mallopt(libc::M_TRIM_THRESHOLD, libc::c_int::MAX);
    }
    let span = bytes.next_multiple_of(HUGE_PAGE) + HUGE_PAGE;
    let mut block = Vec::<u8>::new();
    if block.try_reserve_exact(span + HUGE_PAGE).is_err() {
        return;
    }
    let skipped = block.as_ptr().align_offset(HUGE_PAGE);
    let start = block.as_mut_ptr().wrapping_add(skipped);
    // SAFETY: the range lies inside `block`, and this advice changes no content and no mapping.
    if unsafe { libc::madvise(start.cast(), span, libc::MADV_HUGEPAGE) } == 0 {
        // The small pages in front stay taken, so that the next allocation is in a huge one.
        block.shrink_to(skipped);
        std::mem::forget(block);
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn use_huge_pages(_bytes: usize) {}
