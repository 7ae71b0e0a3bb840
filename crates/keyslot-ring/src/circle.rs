//! The engine that all schemes share: sorted points, and finding the first at or after a position.

use alloc::boxed::Box;
use alloc::vec::Vec;

const HIGH_HALF: u64 = u64::MAX << 32;

#[derive(Clone)]
pub(crate) struct Circle {
    /// Each point's high half of the position, then its owner. One more entry at the end stands for
    /// the first point, so that a search wraps round by itself.
    points: Box<[u64]>,
    /// The low halves of the positions. Empty for 32-bit hashes.
    low_halves: Box<[u32]>,
}

impl Circle {
    /// Takes at least one (position, rank). The lowest rank wins a shared position, and `owner_of`
    /// turns a rank into an owner.
    pub(crate) fn new(mut points: Vec<(u64, u32)>, owner_of: impl Fn(u32) -> u32) -> Self {
        let is_wide = points.iter().any(|&(position, _)| position as u32 != 0);
        if is_wide {
            points.sort_unstable();
        }
        let mut packed = Vec::with_capacity(points.len() + 1);
        packed
            .extend(points.iter().map(|&(position, rank)| position & HIGH_HALF | u64::from(rank)));
        if !is_wide {
            // Plain integers sort much faster than pairs.
            points = Vec::new();
            packed.sort_unstable();
        }
        for point in &mut packed {
            *point = *point & HIGH_HALF | u64::from(owner_of(*point as u32));
        }
        packed.push(HIGH_HALF | packed[0]);
        Self {
            points: packed.into(),
            low_halves: points.iter().map(|&(position, _)| position as u32).collect(),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.points.len() - 1
    }

    /// The first point at or after `position`. It is `len()`, which stands for point 0, if none is.
    pub(crate) fn find(&self, position: u64) -> usize {
        let mut found = self.points.partition_point(|&point| point < position & HIGH_HALF);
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
