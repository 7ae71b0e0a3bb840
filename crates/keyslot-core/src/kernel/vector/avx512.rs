//! The kernel for x86-64 CPUs with AVX-512 and VPCLMULQDQ: a block is one register, and a key of
//! up to 64 bytes is one masked load.

use core::arch::x86_64::*;

use super::avx2::Avx2;
use super::blocks::{self, Blocks, Folding};
use super::constants::{FINISH, REVERSE};
use super::lanes::Lane;

define_kernel!(
    "avx512",
    is_x86_feature_detected,
    ["avx512f", "avx512bw", "avx512vl", "bmi1", "bmi2", "pclmulqdq", "vpclmulqdq"],
    Avx512::new(),
    Avx512::new()
);

/// Proof that the CPU has the features that `new` enables.
#[derive(Clone, Copy)]
struct Avx512(Avx2);

impl Avx512 {
    #[inline]
    #[target_feature(enable = "avx512f,avx512bw,bmi2,vpclmulqdq")]
    fn new() -> Self {
        Self(Avx2::new())
    }

    /// Each 64-bit word times its factor, summed within each 128-bit lane.
    #[inline(always)]
    fn scale(self, sum: __m512i, factors: __m512i) -> __m512i {
        // SAFETY: `self` proves the CPU features.
        unsafe {
            _mm512_xor_si512(
                _mm512_clmulepi64_epi128::<0x00>(sum, factors),
                _mm512_clmulepi64_epi128::<0x11>(sum, factors),
            )
        }
    }
}

impl Blocks for Avx512 {
    type Bytes = __m512i;
    type Sum = __m512i;
    const BYTES: usize = 64;

    #[inline(always)]
    fn load_front(self, bytes: &[u8], len: usize) -> __m512i {
        let padding = 64 - bytes[..len].len();
        // SAFETY: `self` proves the CPU features. The mask has only its top `len` bits set, so only
        // `bytes[..len]` is read; masked-off bytes are not accessed and cannot fault.
        unsafe {
            let mask = !_bzhi_u64(u64::MAX, padding as u32);
            _mm512_maskz_loadu_epi8(mask, bytes.as_ptr().wrapping_sub(padding).cast())
        }
    }

    #[inline(always)]
    fn positions(self, block: __m512i, byte: u8) -> u64 {
        // SAFETY: `self` proves the CPU features.
        unsafe { _mm512_cmpeq_epi8_mask(block, _mm512_set1_epi8(byte as i8)) }
    }

    #[inline(always)]
    fn contains(self, block: __m512i, byte: u8) -> bool {
        self.positions(block, byte) != 0
    }

    #[inline(always)]
    fn start(self, block: __m512i) -> __m512i {
        // SAFETY: `self` proves the CPU features.
        unsafe { _mm512_shuffle_epi8(block, _mm512_broadcast_i32x4(self.0.load(&REVERSE))) }
    }

    #[inline(always)]
    fn finish(self, sum: __m512i) -> u16 {
        // SAFETY: `self` proves the CPU features, and `FINISH` is 64 bytes long.
        let lanes_summed = unsafe {
            let sum = self.scale(sum, _mm512_loadu_si512(FINISH.as_ptr().cast()));
            let sum =
                _mm256_xor_si256(_mm512_castsi512_si256(sum), _mm512_extracti64x4_epi64::<1>(sum));
            _mm_xor_si128(_mm256_castsi256_si128(sum), _mm256_extracti128_si256::<1>(sum))
        };
        self.0.reduce(lanes_summed)
    }
}

impl Folding for Avx512 {
    #[inline(always)]
    fn load(self, bytes: &[u8; 64]) -> __m512i {
        // SAFETY: `self` proves the CPU features, and the reference covers the 64 bytes read.
        unsafe { _mm512_loadu_si512(bytes.as_ptr().cast()) }
    }

    #[inline(always)]
    fn fold(self, sum: __m512i, factors: &[u64; 2], next: __m512i) -> __m512i {
        // SAFETY: `self` proves the CPU features.
        unsafe {
            let factors = _mm512_broadcast_i32x4(self.0.join_halves(*factors));
            _mm512_xor_si512(self.scale(sum, factors), next)
        }
    }
}
