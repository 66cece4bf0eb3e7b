//! An allocator that keeps freed small blocks in a list for each size, in front of the system's.
//!
//! The passes make thousands of short-lived vectors. Taking one from a list costs a tenth of what
//! `malloc` and `free` do, which would be 9% of the work on a small shader.
//!
//! Invariant: every small block, live or listed, came from [`System`] with the layout of its class. So
//! any thread may list or free any block. A listed block belongs to its list alone, and its first word
//! points to the next one.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr;

/// The alignment of `malloc`, and the step from one class to the next.
const STEP: usize = 16;
/// glibc's blocks have 24, 40, 56, ... usable bytes, so classes of those sizes waste nothing.
const SMALLEST: usize = 24;
/// Up to 1 KiB. Larger blocks are few, and the system joins them again when they are free.
const CLASSES: usize = 64;
/// What one thread's lists may hold, since no other size can use that memory.
const MOST_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
struct Class(usize);

impl Class {
    #[inline]
    fn of(size: usize, align: usize) -> Option<Class> {
        let class = size.saturating_sub(SMALLEST).div_ceil(STEP);
        (class < CLASSES && align <= STEP).then_some(Class(class))
    }

    #[inline]
    fn layout(self) -> Layout {
        // SAFETY: the alignment is a power of two, and the size is far from overflowing.
        unsafe { Layout::from_size_align_unchecked(SMALLEST + self.0 * STEP, STEP) }
    }
}

struct Lists {
    heads: [Cell<*mut u8>; CLASSES],
    /// How many more bytes they may hold. 0 outside [`reusing_blocks`].
    room: Cell<usize>,
}

thread_local! {
    /// Constant and without a destructor, so using it never allocates and never fails.
    static LISTS: Lists = const {
        Lists { heads: [const { Cell::new(ptr::null_mut()) }; CLASSES], room: Cell::new(0) }
    };
}

impl Lists {
    #[inline]
    fn take(&self, class: Class) -> Option<*mut u8> {
        let block = Some(self.heads[class.0].get()).filter(|block| !block.is_null())?;
        // SAFETY: the block is listed, so its first word is the next one.
        self.heads[class.0].set(unsafe { block.cast::<*mut u8>().read() });
        self.room.set(self.room.get() + class.layout().size());
        Some(block)
    }

    /// # Safety
    ///
    /// `block` is of this class, and the caller gives it up.
    #[inline]
    unsafe fn give(&self, block: *mut u8, class: Class) {
        let Some(room) = self.room.get().checked_sub(class.layout().size()) else {
            // SAFETY: it came from the system with this layout.
            return unsafe { System.dealloc(block, class.layout()) };
        };
        self.room.set(room);
        // SAFETY: each class has the size and the alignment for a pointer.
        unsafe { block.cast::<*mut u8>().write(self.heads[class.0].replace(block)) };
    }

    fn close(&self) {
        for class in (0..CLASSES).map(Class) {
            while let Some(block) = self.take(class) {
                // SAFETY: it came from the system with this layout, and is no longer listed.
                unsafe { System.dealloc(block, class.layout()) };
            }
        }
        self.room.set(0);
    }
}

/// Runs `work` with this thread's lists in use. They are empty afterwards, so a thread that ends
/// leaves nothing behind.
pub fn reusing_blocks<T>(work: impl FnOnce() -> T) -> T {
    LISTS.with(|lists| lists.room.set(MOST_BYTES));
    let result = work();
    LISTS.with(Lists::close);
    result
}

struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

// SAFETY, here and in each method: a layout has the same class when its block is made and when it is
// freed, and the layout of a class is at least as large and as aligned as each layout in it. What has no
// class goes to the system unchanged. Nothing unwinds.
unsafe impl GlobalAlloc for Allocator {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let Some(class) = Class::of(layout.size(), layout.align()) else {
            return unsafe { System.alloc(layout) };
        };
        let listed = LISTS.with(|lists| lists.take(class));
        listed.unwrap_or_else(|| unsafe { System.alloc(class.layout()) })
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match Class::of(layout.size(), layout.align()) {
            Some(class) => LISTS.with(|lists| unsafe { lists.give(block, class) }),
            None => unsafe { System.dealloc(block, layout) },
        }
    }

    #[inline(never)]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        if Class::of(layout.size(), layout.align()).is_none() {
            return unsafe { System.alloc_zeroed(layout) };
        }
        let block = unsafe { self.alloc(layout) };
        if !block.is_null() {
            unsafe { block.write_bytes(0, layout.size()) };
        }
        block
    }

    #[inline(never)]
    unsafe fn realloc(&self, block: *mut u8, old: Layout, size: usize) -> *mut u8 {
        match (Class::of(old.size(), old.align()), Class::of(size, old.align())) {
            (None, None) => unsafe { System.realloc(block, old, size) },
            (before, after) if before == after => block,
            // The caller promises that `size` and the old alignment make a layout.
            _ => unsafe {
                let moved = self.alloc(Layout::from_size_align_unchecked(size, old.align()));
                if !moved.is_null() {
                    moved.copy_from_nonoverlapping(block, size.min(old.size()));
                    self.dealloc(block, old);
                }
                moved
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listed_bytes() -> usize {
        MOST_BYTES - LISTS.with(|lists| lists.room.get())
    }

    #[test]
    fn each_small_layout_fits_its_class() {
        for size in 1..2048 {
            let Some(class) = Class::of(size, 1) else { continue };
            assert!((size..size + SMALLEST).contains(&class.layout().size()), "{size}");
        }
        assert!(Class::of(1024, STEP).is_some() && Class::of(8, 2 * STEP).is_none());
    }

    #[test]
    fn a_block_keeps_its_bytes_through_every_class_and_is_cleared_when_asked() {
        reusing_blocks(|| {
            let mut bytes = Vec::new();
            for size in 1..1200 {
                bytes.reserve_exact(1);
                bytes.push(size as u8 | 1);
                drop(std::hint::black_box(bytes.clone()));
                assert!(std::hint::black_box(vec![0u8; size]).iter().all(|&byte| byte == 0));
            }
            while bytes.pop().is_some() {
                bytes.shrink_to_fit();
                assert!(bytes.iter().zip(1usize..).all(|(&byte, size)| byte == size as u8 | 1));
            }
        });
    }

    #[test]
    fn the_lists_take_blocks_of_other_threads_up_to_their_limit_and_end_empty() {
        let blocks = std::thread::spawn(|| vec![vec![1u8; 1000]; 2000]).join().unwrap();
        reusing_blocks(|| {
            drop(blocks);
            assert!((MOST_BYTES - 1000..=MOST_BYTES).contains(&listed_bytes()));
        });
        drop(std::hint::black_box(vec![1u8; 1000]));
        LISTS.with(|lists| assert!(lists.heads.iter().all(|head| head.get().is_null())));
    }
}
