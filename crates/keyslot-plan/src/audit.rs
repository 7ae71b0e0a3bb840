//! How well a saved plan fits a cluster as it is now.

use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Reverse;
use core::iter;

use keyslot_core::Slot;
use keyslot_topology::Topology;

use crate::Plan;

/// The result of [`Plan::audit`]. Shards are indexes into [`Topology::shards`], and hashtags are
/// indexes into [`Plan::hashtags`].
///
/// Balance is judged among the live shards. That includes one that has no slots yet, and leaves
/// out one whose nodes have all failed, which can neither give nor take a slot.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Audit {
    /// How many hashtags each shard holds.
    pub hashtags_per_shard: Vec<usize>,
    /// The hashtags in slots that no shard owns.
    pub uncovered: Vec<usize>,
    /// The hashtags on shards that have failed.
    pub on_failed_shards: Vec<usize>,
    /// How far the worst shard is above or below a fair share, as a fraction of the mean. Either
    /// whole number next to the mean is fair, so this is 0 if no move would help.
    pub imbalance: f64,
    /// The fewest slot moves after which live shards differ by at most one hashtag. No key is renamed.
    pub moves: Vec<Move>,
}

/// One slot to move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Move {
    /// The slot, which holds one hashtag.
    pub slot: Slot,
    /// Its owner, or `None` if it is uncovered and only needs assigning.
    pub from: Option<usize>,
    /// Its new owner.
    pub to: usize,
}

impl Audit {
    /// The imbalance that `keyslot audit` accepts by default.
    pub const DEFAULT_TOLERANCE: f64 = 0.1;

    /// Whether the imbalance is past `tolerance`, or some hashtag has no live shard.
    #[must_use]
    pub fn has_drifted(&self, tolerance: f64) -> bool {
        self.imbalance > tolerance
            || !self.uncovered.is_empty()
            || !self.on_failed_shards.is_empty()
    }
}

impl Plan {
    /// Counts the hashtags on each shard, and finds the slot moves that would even them out.
    #[must_use]
    pub fn audit(&self, topology: &Topology) -> Audit {
        let has_failed: Vec<_> = topology.shards().iter().map(|shard| shard.has_failed()).collect();
        let mut held = vec![Vec::new(); has_failed.len()];
        let (mut uncovered, mut on_failed_shards, mut unassigned) =
            (Vec::new(), Vec::new(), Vec::new());
        for (hashtag, slot) in self.slots().enumerate() {
            if let Some(shard) = topology.shard_index(slot) {
                held[shard].push(slot);
                on_failed_shards.extend(has_failed[shard].then_some(hashtag));
            } else {
                uncovered.push(hashtag);
                unassigned.push(slot);
            }
        }
        // Assigning a dead shard's slots elsewhere would abandon its data.
        if topology.shard_that_may_hide_slots().is_some() {
            unassigned.clear();
        }
        let live: Vec<_> = held
            .iter()
            .map(Vec::as_slice)
            .enumerate()
            .filter(|&(shard, _)| !has_failed[shard])
            .collect();
        Audit {
            hashtags_per_shard: held.iter().map(Vec::len).collect(),
            uncovered,
            on_failed_shards,
            imbalance: imbalance(&live),
            moves: fewest_moves(live, &unassigned),
        }
    }
}

/// A shard's index, and the slots of its hashtags.
type Holding<'a> = (usize, &'a [Slot]);

fn imbalance(shards: &[Holding]) -> f64 {
    let counts = shards.iter().map(|(_, slots)| slots.len());
    let total: usize = counts.clone().sum();
    if total == 0 {
        return 0.0;
    }
    let (low, high) = (total / shards.len(), total.div_ceil(shards.len()));
    let worst = counts.map(|count| count.abs_diff(count.clamp(low, high))).max().unwrap_or(0);
    worst as f64 * shards.len() as f64 / total as f64
}

fn fewest_moves(mut shards: Vec<Holding>, unassigned: &[Slot]) -> Vec<Move> {
    let total = shards.iter().map(|(_, slots)| slots.len()).sum::<usize>() + unassigned.len();
    // The larger shares go to the fullest shards, which then give up the least.
    shards.sort_by_key(|(_, slots)| Reverse(slots.len()));
    let mut spare: Vec<_> = unassigned.iter().map(|&slot| (slot, None)).collect();
    let mut vacancies = Vec::new();
    for (rank, &(shard, slots)) in shards.iter().enumerate() {
        let share = total / shards.len() + usize::from(rank < total % shards.len());
        spare.extend(slots.iter().skip(share).map(|&slot| (slot, Some(shard))));
        vacancies.extend(iter::repeat_n(shard, share.saturating_sub(slots.len())));
    }
    let mut moves: Vec<_> =
        iter::zip(spare, vacancies).map(|((slot, from), to)| Move { slot, from, to }).collect();
    moves.sort_by_key(|step| step.slot);
    moves
}
