//! Exact shares of the hash space.

use alloc::collections::BTreeMap;
use alloc::vec;
use alloc::vec::Vec;

use crate::circle::Circle;
use crate::{Ring, RingError};

/// A part of the hash space that changes hands between two rings.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Transfer {
    /// An index into the first ring's servers.
    pub from: usize,
    /// An index into the second ring's servers.
    pub to: usize,
    /// A fraction of the whole space.
    pub share: f64,
}

const TURN: u128 = 1 << 64;

impl Ring {
    /// Each server's fraction of the hash space. It is measured, not sampled.
    #[must_use]
    pub fn shares(&self) -> Vec<f64> {
        let mut lengths = vec![0; self.servers().len()];
        for_each_arc(&self.circle, &self.circle, |server, _, length| lengths[server] += length);
        lengths.into_iter().map(fraction).collect()
    }

    /// The busiest server's share over the share that its weight calls for. 1 is perfect balance.
    #[must_use]
    pub fn peak_to_mean(&self) -> f64 {
        // A server of weight 0 has points only where the client counts that as 1.
        let weight = |server: usize| f64::from(self.servers()[server].weight.max(1));
        let (shares, total_weight) =
            (self.shares(), self.placed.iter().copied().map(weight).sum::<f64>());
        self.placed
            .iter()
            .map(|&server| shares[server] * total_weight / weight(server))
            .fold(0.0, f64::max)
    }

    /// What would move if `next` took this ring's place, ordered by `from` and `to`.
    ///
    /// A server is the same in both rings if its [address](crate::Server::address) is.
    ///
    /// # Errors
    /// If the rings differ in their key hash, tag rule or direction.
    pub fn diff(&self, next: &Self) -> Result<Vec<Transfer>, RingError> {
        if self.keys != next.keys {
            return Err(RingError::Incomparable);
        }
        let mut ids = BTreeMap::new();
        let [ours, theirs] = [self, next].map(|ring| {
            let id_of = |server| {
                let unused = ids.len();
                *ids.entry(crate::Server::address(server)).or_insert(unused)
            };
            ring.servers().iter().map(id_of).collect::<Vec<_>>()
        });
        let mut lengths = BTreeMap::new();
        for_each_arc(&self.circle, &next.circle, |from, to, length| {
            if ours[from] != theirs[to] && length > 0 {
                *lengths.entry((from, to)).or_insert(0) += length;
            }
        });
        Ok(lengths
            .into_iter()
            .map(|((from, to), length)| Transfer { from, to, share: fraction(length) })
            .collect())
    }
}

/// Cuts the space at the points of both circles, and gives each arc's two owners and its length.
fn for_each_arc(a: &Circle, b: &Circle, mut visit: impl FnMut(usize, usize, u128)) {
    // Past its last point, a circle belongs to its first point's owner until the end of the turn.
    let end = |circle: &Circle, point| {
        if point < circle.len() { circle.position(point).into() } else { TURN }
    };
    let (mut in_a, mut in_b, mut start) = (0, 0, 0);
    while start < TURN {
        let (end_a, end_b) = (end(a, in_a), end(b, in_b));
        visit(a.owner(in_a), b.owner(in_b), end_a.min(end_b) - start);
        start = end_a.min(end_b);
        in_a += usize::from(end_a == start);
        in_b += usize::from(end_b == start);
    }
}

fn fraction(length: u128) -> f64 {
    length as f64 / TURN as f64
}
