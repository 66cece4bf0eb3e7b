//! Buffers, storage images and shared variables: one sparse address space. A word gets its initial
//! value when it is first read, so the cost follows what a run touches and not what it declares.

use crate::address::Address;
use crate::error::{Result, Stop};
use crate::inputs::Inputs;
use rustc_hash::FxHashMap;

const PAGE_WORDS: u64 = 32;

/// Four bytes; the other fields have one bit for each.
#[derive(Clone, Copy, Default)]
struct Word {
    bits: u32,
    /// Not waiting for their initial value.
    present: u8,
    undefined: u8,
    written: u8,
}

type Page = [Word; PAGE_WORDS as usize];

/// The bits of the bytes that a four-bit mask selects.
fn bits_of(bytes: u8) -> u32 {
    (u32::from(bytes).wrapping_mul(0x0020_4081) & 0x0101_0101) * 0xff
}

/// Splits an access into words: the address of each, its bytes, and how far to shift it left to
/// line it up with the accessed value.
fn words_of(address: u64, size: u64) -> impl Iterator<Item = (u64, u8, i32)> {
    let (first, skipped) = (address & !3, address & 3);
    let bytes = ((1u32 << size) - 1) << skipped;
    (0..(skipped + size).div_ceil(4)).map(move |n| {
        (
            first.wrapping_add(4 * n),
            (bytes >> (4 * n)) as u8 & 15,
            32 * n as i32 - 8 * skipped as i32,
        )
    })
}

fn shifted(bits: u64, left: i32) -> u64 {
    if left >= 0 { bits << left } else { bits >> -left }
}

pub struct Memory<'a> {
    inputs: &'a Inputs<'a>,
    page_of: FxHashMap<u64, u32>,
    pages: Vec<Page>,
    shared_pages: Vec<u32>,
    limit: u64,
}

impl<'a> Memory<'a> {
    pub fn new(inputs: &'a Inputs<'a>, limit: u64) -> Memory<'a> {
        Memory {
            inputs,
            page_of: FxHashMap::default(),
            pages: Vec::new(),
            shared_pages: Vec::new(),
            limit,
        }
    }

    #[inline]
    fn word(&mut self, address: u64) -> Result<&mut Word> {
        let next = self.pages.len() as u32;
        let page = *self.page_of.entry(address / 4 / PAGE_WORDS).or_insert(next);
        if page == next {
            self.pages.push([Word::default(); PAGE_WORDS as usize]);
            self.shared_pages
                .extend((Address::SHARED..Address::LASTING).contains(&address).then_some(page));
            if u64::from(next) * size_of::<Page>() as u64 > self.limit {
                return Err(Stop::memory_limit(self.limit));
            }
        }
        Ok(&mut self.pages[page as usize][(address / 4 % PAGE_WORDS) as usize])
    }

    /// Gives the missing bytes of a word their initial value.
    fn complete(word: &mut Word, address: u64, inputs: &Inputs) {
        if word.present != 15 {
            match inputs.word(address) {
                Some(bits) => word.bits |= bits & !bits_of(word.present),
                None => word.undefined |= 15 & !word.present,
            }
            word.present = 15;
        }
    }

    /// `size` bytes, at most eight; `None` if any is undefined.
    #[inline]
    pub fn read(&mut self, address: u64, size: u64) -> Result<Option<u64>> {
        let (inputs, mut bits, mut undefined) = (self.inputs, 0, 0);
        for (address, bytes, shift) in words_of(address, size) {
            let word = self.word(address)?;
            Memory::complete(word, address, inputs);
            bits |= shifted((word.bits & bits_of(bytes)).into(), shift);
            undefined |= word.undefined & bytes;
        }
        Ok((undefined == 0).then_some(bits))
    }

    /// Like [`Memory::read`], but keeps nothing.
    pub fn peek(&self, address: u64, size: u64) -> Option<u64> {
        words_of(address, size).try_fold(0, |bits, (address, bytes, shift)| {
            let page = self.page_of.get(&(address / 4 / PAGE_WORDS));
            let at = (address / 4 % PAGE_WORDS) as usize;
            let mut word = page.map_or(Word::default(), |&page| self.pages[page as usize][at]);
            Memory::complete(&mut word, address, self.inputs);
            let part = shifted((word.bits & bits_of(bytes)).into(), shift);
            (word.undefined & bytes == 0).then_some(bits | part)
        })
    }

    #[inline]
    pub fn write(&mut self, address: u64, size: u64, value: Option<u64>) -> Result<()> {
        for (address, bytes, shift) in words_of(address, size) {
            let word = self.word(address)?;
            let bits = shifted(value.unwrap_or(0), -shift) as u32;
            word.bits = word.bits & !bits_of(bytes) | bits & bits_of(bytes);
            word.undefined = word.undefined & !bytes | if value.is_none() { bytes } else { 0 };
            word.present |= bytes;
            word.written |= bytes;
        }
        Ok(())
    }

    /// Makes a variable of a kernel undefined again. It starts a page, and shares none.
    pub fn forget(&mut self, address: u64, size: u64) {
        let first = address / 4 / PAGE_WORDS;
        for number in first..first + size.div_ceil(4 * PAGE_WORDS) {
            if let Some(&page) = self.page_of.get(&number) {
                self.pages[page as usize].fill(Word::default());
            }
        }
    }

    /// Makes shared memory undefined again, for the next workgroup.
    pub fn forget_shared(&mut self) {
        for &page in &self.shared_pages {
            self.pages[page as usize].fill(Word::default());
        }
    }

    /// The address of each written byte outside shared memory, ascending.
    pub fn written(&self) -> impl Iterator<Item = u64> {
        let starts = self.page_of.iter().map(|(&number, &page)| (number * PAGE_WORDS * 4, page));
        let mut pages: Vec<_> = starts.filter(|&(start, _)| start < Address::SHARED).collect();
        pages.sort_unstable();
        pages.into_iter().flat_map(|(start, page)| {
            let words = (0..).zip(&self.pages[page as usize]).filter(|(_, word)| word.written != 0);
            words.flat_map(move |(at, word)| {
                let bytes = (0..4).filter(|byte| word.written >> byte & 1 != 0);
                bytes.map(move |byte| start + at * 4 + byte)
            })
        })
    }
}
