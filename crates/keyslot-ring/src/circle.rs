//! The engine that all schemes share: sorted points, and finding the first at or after a position.

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;

/// How many points a lookup compares at once, without a branch.
const WINDOW: usize = 4;
const HIGH_HALF: u64 = u64::MAX << 32;

#[derive(Clone)]
pub(crate) struct Circle {
    /// Each point's high half of the position, then its owner: one load gives both. `WINDOW` more
    /// entries at the end stand for the first point, so that a lookup wraps round by itself.
    points: Box<[u64]>,
    /// The low halves of the positions. Empty for 32-bit hashes.
    low_halves: Box<[u32]>,
    /// For each value of a position's top bits, the first point that is not below it.
    index: Box<[u32]>,
    index_shift: u32,
}

impl Circle {
    /// Takes at least one (position, rank). The lowest rank wins a shared position, and `owner_of`
    /// turns a rank into an owner.
    pub(crate) fn new(mut points: Vec<(u64, u32)>, owner_of: impl Fn(u32) -> u32) -> Self {
        let is_wide = points.iter().any(|&(position, _)| position as u32 != 0);
        let pack = |&(position, rank): &(u64, u32)| position & HIGH_HALF | u64::from(rank);
        let mut packed = Vec::with_capacity(points.len() + WINDOW);
        if is_wide {
            points.sort_unstable();
        }
        packed.extend(points.iter().map(pack));
        if !is_wide {
            // Plain integers sort much faster than pairs.
            points = Vec::new();
            packed.sort_unstable();
        }

        let index_bits = packed.len().next_power_of_two().ilog2().max(1);
        let index_shift = 64 - index_bits;
        let mut index = vec![0; 1 << index_bits];
        for point in &mut packed {
            *point = *point & HIGH_HALF | u64::from(owner_of(*point as u32));
            index[(*point >> index_shift) as usize] += 1;
        }
        index.iter_mut().fold(0, |before, count| before + core::mem::replace(count, before));
        packed.extend([HIGH_HALF | packed[0]; WINDOW]);
        let low_halves = points.iter().map(|&(position, _)| position as u32).collect();
        Self { points: packed.into(), low_halves, index: index.into(), index_shift }
    }

    pub(crate) fn len(&self) -> usize {
        self.points.len() - WINDOW
    }

    /// The first point at or after `position`. It is `len()`, which stands for point 0, if none is.
    #[inline]
    pub(crate) fn find(&self, position: u64) -> usize {
        let high_half = position & HIGH_HALF;
        let mut found = self.index[(position >> self.index_shift) as usize] as usize;
        let below =
            self.points[found..found + WINDOW].iter().filter(|&&point| point < high_half).count();
        found += below;
        if below == WINDOW
            || (!self.low_halves.is_empty() && self.points[found] & HIGH_HALF == high_half)
        {
            found = self.search_from(found, position);
        }
        found
    }

    #[cold]
    fn search_from(&self, mut found: usize, position: u64) -> usize {
        // Weak hashes such as Java's put thousands of points under one index entry.
        found += self.points[found..].partition_point(|&point| point < position & HIGH_HALF);
        while found < self.len() && self.position(found) < position {
            found += 1;
        }
        found
    }

    #[inline]
    pub(crate) fn owner(&self, point: usize) -> usize {
        self.points[point] as u32 as usize
    }

    pub(crate) fn position(&self, point: usize) -> u64 {
        self.points[point] & HIGH_HALF | self.low_halves.get(point).map_or(0, |&low| u64::from(low))
    }

    /// Every point once, starting with the one that `find` gives.
    #[inline]
    pub(crate) fn points_from(&self, position: u64) -> impl Iterator<Item = usize> + use<> {
        let first = self.find(position);
        (first..self.len()).chain(0..first)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_indexed_lookup_equals_a_binary_search() {
        let mut rng = fastrand::Rng::with_seed(1);
        // 64-bit, 32-bit, crowded at either end, and few distinct values.
        let shapes: [fn(u64) -> u64; 6] =
            [|n| n, |n| n << 32, |n| n >> 28, |n| !(n >> 28), |n| !(n >> 58) << 32, |n| n << 61];
        for shape in shapes.into_iter().cycle().take(600) {
            let most = [3, 40, 2_000][rng.usize(..3)];
            let mut points: Vec<_> =
                (0..rng.usize(1..most)).map(|_| (shape(rng.u64(..)), rng.u32(..9))).collect();
            let circle = Circle::new(points.clone(), |rank| rank + 100);
            points.sort_unstable();
            let near_points =
                points.iter().flat_map(|&(at, _)| [at.wrapping_sub(1), at, at.wrapping_add(1)]);
            let is_narrow = circle.low_halves.is_empty();
            for position in
                near_points.chain([0, u64::MAX]).chain((0..200).map(|_| shape(rng.u64(..))))
            {
                let position = if is_narrow { position & HIGH_HALF } else { position };
                let expected = points.partition_point(|&(at, _)| at < position);
                assert_eq!(circle.find(position), expected);
                assert_eq!(
                    circle.owner(expected),
                    points[expected % points.len()].1 as usize + 100
                );
            }
        }
    }
}
