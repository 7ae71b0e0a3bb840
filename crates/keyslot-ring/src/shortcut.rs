//! Answers about 99% of lookups with one read of memory, however large the ring.
//!
//! The circle is cut into equal cells, more of them than it has points. Each point sits in its own
//! cell or, if that is taken, in the next free one, and an empty cell repeats the next point. So
//! the cells are sorted, and a key's point is in the key's cell or a few cells later.

use alloc::boxed::Box;
use alloc::vec::Vec;

use wide::i32x8;

use crate::circle::Circle;

/// How many cells a lookup reads.
const WINDOW: usize = 8;
/// A cell is divided into 2^11 steps.
const STEP_BITS: u32 = 11;
const STEPS: i32 = 1 << STEP_BITS;

#[derive(Clone)]
pub(crate) struct Shortcut {
    /// In the high half, how many steps after the cell's start its point lies; in the low half, the
    /// point's owner. Distances past the 16 bits are clamped, which keeps their order.
    cells: Box<[i32]>,
    /// How many cells make one turn. Those after it take the overflow.
    cells_per_turn: u64,
}

impl Shortcut {
    /// The circle's owners fit in 16 bits.
    pub(crate) fn new(circle: &Circle) -> Self {
        // More room makes the window reach further, but a large table falls out of the CPU's cache.
        let cells_per_turn = (circle.len() + circle.len().min(32_768).max(circle.len() / 2)) as u64;
        let mut cells = Vec::with_capacity(cells_per_turn as usize + 4 * WINDOW);
        let cell = |distance: i64, point| {
            (distance.clamp(i16::MIN.into(), i16::MAX.into()) << 16) as i32
                | circle.owner(point) as i32
        };
        for point in 0..circle.len() {
            let step = step_of(circle.position(point), cells_per_turn) as i64;
            loop {
                let distance = step - ((cells.len() as i64) << STEP_BITS);
                cells.push(cell(distance, point));
                if distance < STEPS.into() {
                    break;
                }
            }
        }
        cells.resize(cells.len().max(cells_per_turn as usize) + WINDOW, cell(i64::MAX, 0));
        Self { cells: cells.into(), cells_per_turn }
    }

    /// The owner of the first point at or after `position`, unless that point is too far on or too
    /// close to the position to tell.
    #[inline]
    pub(crate) fn owner_at(&self, position: u64) -> Option<usize> {
        let step = step_of(position, self.cells_per_turn);
        let window = self.cells.get((step >> STEP_BITS) as usize..)?.first_chunk::<WINDOW>()?;
        // The key's own distance from the start of each of these cells.
        let key = |index: usize| ((step as i32 & (STEPS - 1)) - index as i32 * STEPS) << 16;
        let keys = i32x8::splat(key(0))
            - i32x8::from(core::array::from_fn::<_, WINDOW, _>(|index| {
                (index as i32 * STEPS) << 16
            }));
        let before = i32x8::from(*window).simd_lt(keys).to_bitmask().trailing_ones() as usize;
        let found = *window.get(before)?;
        (found > key(before) | 0xffff).then_some(usize::from(found as u16))
    }
}

#[inline]
fn step_of(position: u64, cells_per_turn: u64) -> u64 {
    ((position >> 32) * cells_per_turn) >> (32 - STEP_BITS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shortcut_and_the_circle_equal_a_plain_binary_search() {
        let mut rng = fastrand::Rng::with_seed(1);
        // 64-bit, 32-bit, crowded at either end, and few distinct values.
        let shapes: [fn(u64) -> u64; 6] =
            [|n| n, |n| n << 32, |n| n >> 28, |n| !(n >> 28), |n| !(n >> 58) << 32, |n| n << 61];
        for (shape_index, shape) in shapes.into_iter().enumerate().cycle().take(600) {
            let most = [3, 40, 2_000][rng.usize(..3)];
            let mut points: Vec<_> =
                (0..rng.usize(1..most)).map(|_| (shape(rng.u64(..)), rng.u32(..9))).collect();
            let circle = Circle::new(points.clone(), |rank| 65_535 - rank);
            let shortcut = Shortcut::new(&circle);
            points.sort_unstable();

            let random: Vec<_> = (0..1_000).map(|_| shape(rng.u64(..))).collect();
            let answered =
                random.iter().filter_map(|&position| shortcut.owner_at(position)).count();
            assert!(answered > 950 || shape_index > 1, "the shortcut answered only {answered}");
            let near = points.iter().flat_map(|&(at, _)| {
                [0, 1, u64::MAX, 1 << 32, u64::MAX << 32].map(|by| at.wrapping_add(by))
            });
            for position in near.chain([0, u64::MAX]).chain(random) {
                let point = points.partition_point(|&(at, _)| at < position);
                let owner = 65_535 - points[point % points.len()].1 as usize;
                assert_eq!(circle.owner(circle.find(position)), owner);
                assert!(shortcut.owner_at(position).is_none_or(|found| found == owner));
            }
        }
    }
}
