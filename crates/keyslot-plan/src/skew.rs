//! Where real keys land.

use alloc::borrow::ToOwned;
use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Reverse;

use keyslot_core::{Slot, SlotRange, hash_tag};
use keyslot_topology::Topology;

/// Examples are cut to this length, which bounds the memory.
const EXAMPLE_BYTES: usize = 256;

/// Counts keys by slot, in about 5 MiB at most.
///
/// ```
/// use keyslot_plan::{Skew, Topology};
///
/// let mut skew = Skew::new();
/// ["{hot}1", "{hot}2", "cold"].iter().for_each(|key| skew.add(key));
/// assert_eq!(skew.report(&Topology::even(3)?, 1).hottest[0].example_tag, b"hot");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Skew {
    counts: Vec<u64>,
    examples: Vec<Example>,
}

#[derive(Clone, Debug, Default)]
struct Example {
    tag: Vec<u8>,
    /// The tag's lead in a Boyer-Moore majority vote among the slot's tagged keys.
    lead: u64,
}

/// The result of [`Skew::report`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SkewReport {
    /// How many keys were counted.
    pub keys: u64,
    /// How many each of [`Topology::shards`] holds.
    pub keys_per_shard: Vec<u64>,
    /// How many are in slots that no shard owns.
    pub uncovered_keys: u64,
    /// The fullest shard's keys over the mean of the shards that have slots; 0 without keys.
    pub peak_to_mean: f64,
    /// The slots with the most keys, fullest first.
    pub hottest: Vec<HotSlot>,
}

/// A slot with many keys.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HotSlot {
    /// The slot.
    pub slot: Slot,
    /// How many keys it has.
    pub keys: u64,
    /// Up to 256 bytes of a tag in it: that of most of its tagged keys, if one has a majority. If
    /// none of its keys has a tag, its first key.
    pub example_tag: Vec<u8>,
}

impl Skew {
    /// No keys yet.
    #[must_use]
    pub fn new() -> Self {
        Self { counts: vec![0; Slot::COUNT], examples: vec![Example::default(); Slot::COUNT] }
    }

    /// Counts one key.
    #[inline]
    pub fn add(&mut self, key: impl AsRef<[u8]>) {
        let key = key.as_ref();
        let slot = Slot::for_key(key).index();
        self.counts[slot] += 1;
        if let Some(tag) = hash_tag(key) {
            self.examples[slot].vote(shortened(tag));
        } else if self.counts[slot] == 1 {
            self.examples[slot].tag = shortened(key).to_vec();
        }
    }

    /// Sums the counts by shard, and lists up to `hottest` slots.
    #[must_use]
    pub fn report(&self, topology: &Topology, hottest: usize) -> SkewReport {
        let count = |slot: Slot| self.counts[slot.index()];
        let shards = topology.shards();
        let keys_per_shard: Vec<u64> = shards
            .iter()
            .map(|shard| shard.ranges.iter().flat_map(|range| range.slots()).map(count).sum())
            .collect();
        let (keys, covered) = (self.counts.iter().sum(), keys_per_shard.iter().sum::<u64>());
        let peak = keys_per_shard.iter().copied().max().unwrap_or(0);
        let with_slots = shards.iter().filter(|shard| !shard.ranges.is_empty()).count();

        let mut used: Vec<_> = SlotRange::ALL.slots().filter(|&slot| count(slot) > 0).collect();
        used.sort_by_key(|&slot| Reverse(count(slot)));
        let describe = |&slot: &Slot| HotSlot {
            slot,
            keys: count(slot),
            example_tag: self.examples[slot.index()].tag.clone(),
        };
        SkewReport {
            keys,
            keys_per_shard,
            uncovered_keys: keys - covered,
            peak_to_mean: peak as f64 * with_slots as f64 / covered.max(1) as f64,
            hottest: used.iter().take(hottest).map(describe).collect(),
        }
    }
}

impl Default for Skew {
    fn default() -> Self {
        Self::new()
    }
}

impl Example {
    #[inline]
    fn vote(&mut self, tag: &[u8]) {
        if self.lead == 0 {
            tag.clone_into(&mut self.tag);
            self.lead = 1;
        } else if self.tag == tag {
            self.lead += 1;
        } else {
            self.lead -= 1;
        }
    }
}

fn shortened(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.len().min(EXAMPLE_BYTES)]
}
