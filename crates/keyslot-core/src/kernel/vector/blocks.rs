//! The algorithm that all vector kernels share.
//!
//! Input is read as a polynomial over GF(2), in blocks that line up with its *end*. This CRC starts
//! at 0, so the zeros that fill the front of the first block change nothing, and a key that fits in
//! a block needs no loop. Everything here is inlined into a function that enables the CPU features.

use super::constants::{FOLD_64_BYTES, FOLD_128_BYTES};

/// Vector operations on a block of bytes. A value of the type proves that the CPU has them.
pub(super) trait Blocks: Copy {
    /// A block in memory order.
    type Bytes: Copy;
    /// A block as 128-bit polynomials, one for each 16 bytes.
    type Sum: Copy;
    /// The size of a block, at most 64.
    const BYTES: usize;

    /// The first `len` of `bytes` at the end of a block, after zeros. `len` is at most a block.
    fn load_front(self, bytes: &[u8], len: usize) -> Self::Bytes;
    /// Bit i is set where byte i of the block is `byte`.
    fn positions(self, block: Self::Bytes, byte: u8) -> u64;
    /// Whether any byte of the block is `byte`.
    fn contains(self, block: Self::Bytes, byte: u8) -> bool;
    fn start(self, block: Self::Bytes) -> Self::Sum;
    /// The CRC of the input that `sum` stands for.
    fn finish(self, sum: Self::Sum) -> u16;
}

/// Blocks of 64 bytes that can be chained, for longer input.
pub(super) trait Folding: Blocks {
    fn load(self, bytes: &[u8; 64]) -> Self::Bytes;
    /// `sum` moved up by the distance that `factors` stands for, plus `next`.
    fn fold(self, sum: Self::Sum, factors: &[u64; 2], next: Self::Sum) -> Self::Sum;
}

/// The outcome of one pass over a key.
pub(super) enum Scanned<'key> {
    /// The key has no hash tag, and this is its CRC.
    Crc(u16),
    /// The key has this hash tag, which is yet to be hashed.
    Tag(&'key [u8]),
}

#[inline(always)]
pub(super) fn fits<B: Blocks>(_: B, bytes: &[u8]) -> bool {
    bytes.len() <= B::BYTES
}

/// The CRC of input that fits in one block.
#[inline(always)]
pub(super) fn short_crc(cpu: impl Blocks, bytes: &[u8]) -> u16 {
    cpu.finish(cpu.start(cpu.load_front(bytes, bytes.len())))
}

/// Scans a key that fits in one block.
#[inline(always)]
pub(super) fn short_key_crc<B: Blocks>(cpu: B, key: &[u8]) -> Scanned<'_> {
    let block = cpu.load_front(key, key.len());
    if cpu.contains(block, b'{') {
        let padding = B::BYTES - key.len();
        let open = cpu.positions(block, b'{').trailing_zeros() as usize;
        let tag_len = (cpu.positions(block, b'}') >> open >> 1).trailing_zeros() as usize;
        // Without a `}`, the length is 64 and reaches past the key.
        let start = open + 1 - padding;
        if let Some(tag @ [_, ..]) = key.get(start..start + tag_len) {
            return Scanned::Tag(tag);
        }
    }
    Scanned::Crc(cpu.finish(cpu.start(block)))
}

/// Scans more than 64 bytes. Braces count only with `IS_KEY`.
#[inline(always)]
pub(super) fn long_crc<const IS_KEY: bool>(cpu: impl Folding, bytes: &[u8]) -> Scanned<'_> {
    let mut may_have_tag = IS_KEY;
    // Starts a block, unless it opens a tag. Only the first `{` counts, so that is settled once.
    macro_rules! start {
        ($block:expr) => {{
            let block = $block;
            if may_have_tag && cpu.contains(block, b'{') {
                match long_tag(cpu, bytes) {
                    Some(tag) => return Scanned::Tag(tag),
                    None => may_have_tag = false,
                }
            }
            cpu.start(block)
        }};
    }

    let (front, mut blocks) = bytes.as_rchunks::<64>();
    let mut sum = start!(cpu.load_front(bytes, front.len()));
    if let [first, rest @ ..] = blocks
        && rest.len() >= 4
    {
        // Two sums hide the multiplier's latency.
        let mut odd_sum = start!(cpu.load(first));
        blocks = rest;
        while let [even, odd, rest @ ..] = blocks {
            sum = cpu.fold(sum, &FOLD_128_BYTES, start!(cpu.load(even)));
            odd_sum = cpu.fold(odd_sum, &FOLD_128_BYTES, start!(cpu.load(odd)));
            blocks = rest;
        }
        sum = cpu.fold(sum, &FOLD_64_BYTES, odd_sum);
    }
    for next in blocks {
        sum = cpu.fold(sum, &FOLD_64_BYTES, start!(cpu.load(next)));
    }
    Scanned::Crc(cpu.finish(sum))
}

/// The hash tag of a key of more than 64 bytes.
#[inline(always)]
fn long_tag(cpu: impl Folding, key: &[u8]) -> Option<&[u8]> {
    let start = find(cpu, b'{', key, 0)? + 1;
    let tag = &key[start..find(cpu, b'}', key, start)?];
    (!tag.is_empty()).then_some(tag)
}

/// The index of the first `needle` at or after `from`, in a key of more than 64 bytes.
#[inline(always)]
fn find(cpu: impl Folding, needle: u8, key: &[u8], mut from: usize) -> Option<usize> {
    for block in key[from..].as_chunks().0 {
        let block = cpu.load(block);
        if cpu.contains(block, needle) {
            return Some(from + cpu.positions(block, needle).trailing_zeros() as usize);
        }
        from += 64;
    }
    // The last 0 to 63 bytes come from the key's last block.
    let found =
        cpu.positions(cpu.load(key.last_chunk()?), needle) >> 1 >> (63 - (key.len() - from));
    (found != 0).then_some(from + found.trailing_zeros() as usize)
}
