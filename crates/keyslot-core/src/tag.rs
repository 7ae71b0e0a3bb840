//! The hash-tag rule.

use crate::SMALL_CODE;

/// The bytes between a key's first `{` and the next `}`.
///
/// `None` if either brace is missing or nothing lies between them. The server then hashes the whole
/// key; it never tries a later pair.
///
/// ```
/// use keyslot_core::hash_tag;
///
/// assert_eq!(hash_tag(b"{a}b{c}"), Some(&b"a"[..]));
/// assert_eq!(hash_tag(b"{}b{c}"), None);
/// ```
#[inline]
#[must_use]
pub const fn hash_tag(key: &[u8]) -> Option<&[u8]> {
    let Some((_, after_open)) = key.split_at_checked(find(b'{', key, 0) + 1) else {
        return None;
    };
    let close = find(b'}', key, key.len() - after_open.len());
    match after_open.split_at_checked(after_open.len() - (key.len() - close)) {
        Some((tag @ [_, ..], [_, ..])) => Some(tag),
        _ => None,
    }
}

/// The tag, or else the whole key.
#[inline]
pub(crate) const fn hashed_part(key: &[u8]) -> &[u8] {
    match hash_tag(key) {
        Some(tag) => tag,
        None => key,
    }
}

/// The index of the first `needle` at or after `from`, or the key's length.
#[inline]
pub(crate) const fn find(needle: u8, key: &[u8], mut from: usize) -> usize {
    let (Some(last_word), false) = (key.last_chunk(), SMALL_CODE) else {
        while from < key.len() && key[from] != needle {
            from += 1;
        }
        return from;
    };
    while let Some(word) = key.split_at(from).1.first_chunk() {
        let found = find_in_word(needle, u64::from_le_bytes(*word));
        if found < 8 {
            return from + found;
        }
        from += 8;
    }
    // The last 0 to 7 bytes come from the key's last word. Two shifts, as one of 64 would overflow.
    let left = key.len() - from;
    let found = find_in_word(needle, u64::from_le_bytes(*last_word) >> 8 >> (56 - 8 * left));
    from + if found < left { found } else { left }
}

/// The index of the lowest byte that equals `needle`, or 8.
#[inline]
const fn find_in_word(needle: u8, word: u64) -> usize {
    const ONES: u64 = u64::MAX / 0xFF;
    let zero_where_equal = word ^ (ONES * needle as u64);
    let borrows = zero_where_equal.wrapping_sub(ONES) & !zero_where_equal & (ONES << 7);
    borrows.trailing_zeros() as usize / 8
}
