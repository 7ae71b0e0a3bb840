//! The clients' hash functions.

use md5::{Digest, Md5};

use crate::crc32::crc32;

/// A hash of keys. [`Scheme::hashes`](crate::Scheme::hashes) lists those that a scheme has.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Hash {
    /// zlib's CRC-32.
    Crc32,
    /// The first four bytes of MD5, little-endian: the ketama hash.
    Md5,
    /// Java's `String.hashCode`.
    Java,
    /// aredis's own: Java's hash of the text reordered and padded.
    Aredis,
    /// 32-bit FNV-1. For all FNV hashes, aredis feeds UTF-16 units and twemproxy signed bytes.
    Fnv1_32,
    /// 32-bit FNV-1a.
    Fnv1a32,
    /// The low half of 64-bit FNV-1.
    Fnv1_64,
    /// The low half of 64-bit FNV-1a.
    Fnv1a64,
    /// twemproxy's MurmurHash2.
    Murmur2,
    /// Jedis's MurmurHash64A.
    Murmur64,
    /// The top half of 64-bit XXH3.
    Xxh3,
    /// Your own, for aredis and `balanced`. It hashes both keys and the servers' labels.
    Custom(fn(&[u8]) -> u32),
}

impl PartialEq for Hash {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Custom(ours), Self::Custom(theirs)) => core::ptr::fn_addr_eq(*ours, *theirs),
            _ => core::mem::discriminant(self) == core::mem::discriminant(other),
        }
    }
}

/// Whose reading of a [`Hash`] applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    Standard,
    /// FNV takes sign-extended bytes, and the empty key hashes to 0.
    Twemproxy,
}

impl Hash {
    /// The hash, aligned to the top of 64 bits so that all widths share one circle.
    #[inline(always)]
    pub(crate) fn position(self, dialect: Dialect, bytes: &[u8]) -> u64 {
        // The default hash is so quick that calling a function for all hashes would show.
        if matches!(self, Self::Crc32) {
            widen(crc32(bytes))
        } else {
            self.any_position(dialect, bytes)
        }
    }

    #[inline(never)]
    fn any_position(self, dialect: Dialect, bytes: &[u8]) -> u64 {
        widen(match self {
            Self::Crc32 => crc32(bytes),
            Self::Xxh3 => (xxhash_rust::xxh3::xxh3_64(bytes) >> 32) as u32,
            Self::Murmur64 => return murmur2::murmur64a(bytes, 0x1234_abcd),
            _ if dialect == Dialect::Twemproxy && bytes.is_empty() => 0,
            Self::Md5 => md5_words(&[bytes])[0],
            Self::Java => fold_units(bytes, 0, java_step),
            Self::Aredis => aredis_hash(bytes),
            Self::Fnv1_32 => fnv(dialect, bytes, FNV_32, fnv1_step),
            Self::Fnv1a32 => fnv(dialect, bytes, FNV_32, fnv1a_step),
            Self::Fnv1_64 => fnv(dialect, bytes, FNV_64_LOW_HALF, fnv1_step),
            Self::Fnv1a64 => fnv(dialect, bytes, FNV_64_LOW_HALF, fnv1a_step),
            Self::Murmur2 => {
                murmur2::murmur2(bytes, 0xdead_beef_u32.wrapping_mul(bytes.len() as u32))
            }
            Self::Custom(hash) => hash(bytes),
        })
    }
}

#[inline]
pub(crate) fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32
}

/// The MD5 of the parts, joined, as four little-endian words.
pub(crate) fn md5_words(parts: &[&[u8]]) -> [u32; 4] {
    let digest = parts.iter().fold(Md5::new(), Md5::chain_update).finalize();
    let words = digest.as_chunks().0;
    core::array::from_fn(|i| u32::from_le_bytes(words[i]))
}

/// Folds over the UTF-16 units that Java would see. Invalid UTF-8 becomes U+FFFD.
#[inline]
fn fold_units<T>(bytes: &[u8], start: T, mut step: impl FnMut(T, u32) -> T) -> T {
    if bytes.is_ascii() {
        return bytes.iter().fold(start, |state, &byte| step(state, byte.into()));
    }
    let units = bytes.utf8_chunks().flat_map(|chunk| {
        chunk.valid().encode_utf16().chain((!chunk.invalid().is_empty()).then_some(0xfffd))
    });
    units.fold(start, |state, unit| step(state, unit.into()))
}

fn java_step(hash: u32, unit: u32) -> u32 {
    hash.wrapping_mul(31).wrapping_add(unit)
}

/// Java's hash of the units in the order last, first, second last, second and so on, padded to
/// eight with 257. Each half adds its own terms to the sum, so nothing has to be reordered.
fn aredis_hash(bytes: &[u8]) -> u32 {
    let count = fold_units(bytes, 0_usize, |count, _| count + 1);
    // In the new order, units of one half are two places apart.
    let (front_weight, mut back_weight) = if count % 2 == 0 { (1, 31) } else { (31, 1) };
    let (mut front, mut back) = (0_u32, 0_u32);
    fold_units(bytes, 0, |index, unit| {
        if index < count / 2 {
            front = java_step(front.wrapping_mul(31), unit);
        } else {
            back = back.wrapping_add(unit.wrapping_mul(back_weight));
            back_weight = back_weight.wrapping_mul(31 * 31);
        }
        index + 1
    });
    (count..8)
        .fold(front.wrapping_mul(front_weight).wrapping_add(back), |hash, _| java_step(hash, 257))
}

/// FNV's start and prime. The `fnv` crate takes only unsigned bytes, which neither client feeds.
const FNV_32: (u32, u32) = (0x811c_9dc5, 0x0100_0193);
const FNV_64_LOW_HALF: (u32, u32) = (0x8422_2325, 0x0000_01b3);

#[inline]
fn fnv(
    dialect: Dialect,
    bytes: &[u8],
    (start, prime): (u32, u32),
    step: impl Fn(u32, u32, u32) -> u32,
) -> u32 {
    match dialect {
        Dialect::Standard => fold_units(bytes, start, |hash, unit| step(hash, unit, prime)),
        Dialect::Twemproxy => {
            bytes.iter().fold(start, |hash, &byte| step(hash, byte as i8 as u32, prime))
        }
    }
}

fn fnv1_step(hash: u32, value: u32, prime: u32) -> u32 {
    hash.wrapping_mul(prime) ^ value
}

fn fnv1a_step(hash: u32, value: u32, prime: u32) -> u32 {
    (hash ^ value).wrapping_mul(prime)
}
