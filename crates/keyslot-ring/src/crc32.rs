//! Feeds short keys to crc32fast in the form that it hashes fastest.

use wide::u64x2;

/// crc32fast takes 16 bytes in one step, but fewer in loops whose lengths no CPU can predict. So
/// short input gets zeros in front, and a correction for them.
#[inline]
pub(crate) fn crc32(bytes: &[u8]) -> u32 {
    let len = bytes.len();
    if !(4..=16).contains(&len) {
        return crc32fast::hash(bytes);
    }
    // Four overlapping words cover each of these lengths with no branch.
    let word = |start: usize| {
        u64::from(u32::from_le_bytes(*bytes[start..].first_chunk().unwrap_or(&[0; 4])))
    };
    let step = len.min(8) - 4;
    let first = (word(0) | word(step) << 32).unbounded_shl(8 * (16 - len as u32));
    let last = word(len - 4) << 32 | word(len - 4 - step) << (32 - 8 * step);
    // Vector arithmetic makes this one store. crc32fast's load would have to wait for two.
    let padded = u64x2::from([first.to_le(), last.to_le()]) ^ u64x2::from(CORRECTIONS[16 - len]);
    crc32fast::hash(wide::bytemuck::bytes_of(&padded))
}

/// Entry n, added to the front of the input, cancels n leading zeros. It is the difference between
/// the CRC's start value and the state that n zero bytes turn into that value.
static CORRECTIONS: [[u64; 2]; 13] = {
    const POLYNOMIAL: u32 = 0xedb8_8320;
    let (mut table, mut state, mut bits) = ([[0; 2]; 13], u32::MAX, 0);
    while bits < 8 * 12 {
        state = state.rotate_left(1) ^ ((state >> 31) * (POLYNOMIAL << 1));
        bits += 1;
        if bits % 8 == 0 {
            table[bits / 8][0] = (!state as u64).to_le();
        }
    }
    table
};

#[cfg(test)]
mod tests {
    #[test]
    fn padding_changes_no_crc() {
        let mut rng = fastrand::Rng::with_seed(1);
        for len in (0..20).cycle().take(2_000) {
            let bytes: alloc::vec::Vec<_> = (0..len).map(|_| rng.u8(..)).collect();
            assert_eq!(super::crc32(&bytes), crc32fast::hash(&bytes));
        }
    }
}
