use alloc::boxed::Box;
use alloc::collections::BTreeSet;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;
use core::fmt;

use keyslot_core::{Slot, SlotRange, SlotSet};

use crate::Shard;

const UNCOVERED: u16 = u16::MAX;

/// A validated layout of a cluster.
#[derive(Clone, PartialEq, Eq)]
pub struct Topology {
    shards: Vec<Shard>,
    /// For each slot, an index into `shards`. Shards with slots come first, so it fits.
    owners: Box<[u16]>,
}

/// Why some shards do not make a topology.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant and fields")]
pub enum TopologyError {
    #[error("ranges overlap: slot {slot} is given to node {first:?} and again to node {second:?}")]
    Overlap { slot: Slot, first: String, second: String },
    #[error("node id {id:?} appears twice")]
    DuplicateNode { id: String },
    #[error("the node count must be 1 to {}, not {count}", Slot::COUNT)]
    NodeCount { count: usize },
}

impl Topology {
    /// Validates shards and puts them in order. Every other constructor ends here.
    ///
    /// ```
    /// use keyslot_topology::{Node, Shard, SlotRange, Topology};
    ///
    /// let shard = Shard::new(Node::new("a").at("192.0.2.1", 6379), SlotRange::new(0, 99));
    /// assert_eq!(Topology::new([shard])?.uncovered().len(), 16_284);
    /// # Ok::<(), keyslot_topology::TopologyError>(())
    /// ```
    ///
    /// # Errors
    /// If a slot or a node id appears twice.
    pub fn new(shards: impl IntoIterator<Item = Shard>) -> Result<Self, TopologyError> {
        let mut shards: Vec<_> = shards.into_iter().collect();
        shards.iter_mut().for_each(put_in_order);
        let lowest_slot =
            |shard: &Shard| shard.ranges.first().map_or(Slot::COUNT, |range| range.start().index());
        shards
            .sort_by(|a, b| (lowest_slot(a), &a.primary.id).cmp(&(lowest_slot(b), &b.primary.id)));

        let mut ids = BTreeSet::new();
        if let Some(twin) = shards.iter().flat_map(Shard::nodes).find(|node| !ids.insert(&node.id))
        {
            return Err(TopologyError::DuplicateNode { id: twin.id.clone() });
        }

        let mut owners = vec![UNCOVERED; Slot::COUNT].into_boxed_slice();
        for (index, shard) in (0..UNCOVERED).zip(&shards) {
            for slot in shard.ranges.iter().flat_map(|range| range.slots()) {
                let earlier = core::mem::replace(&mut owners[slot.index()], index);
                if earlier != UNCOVERED {
                    let first = shards[usize::from(earlier)].primary.id.clone();
                    return Err(TopologyError::Overlap {
                        slot,
                        first,
                        second: shard.primary.id.clone(),
                    });
                }
            }
        }
        Ok(Self { shards, owners })
    }

    /// The shards by lowest slot. Those without slots come last, by primary id.
    #[must_use]
    pub fn shards(&self) -> &[Shard] {
        &self.shards
    }

    /// The index in [`Topology::shards`] of the slot's owner, in constant time.
    #[inline]
    #[must_use]
    pub fn shard_index(&self, slot: Slot) -> Option<usize> {
        let owner = self.owners[slot.index()];
        (owner != UNCOVERED).then_some(owner.into())
    }

    /// The slot's owner, in constant time.
    #[inline]
    #[must_use]
    pub fn shard_of(&self, slot: Slot) -> Option<&Shard> {
        self.shards.get(self.shard_index(slot)?)
    }

    /// The slots that no shard owns.
    #[must_use]
    pub fn uncovered(&self) -> SlotSet {
        self.shards
            .iter()
            .flat_map(|shard| shard.ranges.iter().copied())
            .collect::<SlotSet>()
            .complement()
    }

    /// A wholly failed shard without slots, if there are uncovered slots that may really be its own.
    ///
    /// From Redis 7.2, `CLUSTER SHARDS` leaves out a dead shard's slots, although they are still
    /// assigned. `CLUSTER SLOTS` and `CLUSTER NODES` show them.
    #[must_use]
    pub fn shard_that_may_hide_slots(&self) -> Option<&Shard> {
        let dead =
            self.shards.iter().find(|shard| shard.ranges.is_empty() && shard.has_failed())?;
        self.owners.contains(&UNCOVERED).then_some(dead)
    }
}

/// Merges only ranges that touch, so that overlaps remain to be reported.
fn put_in_order(shard: &mut Shard) {
    shard.ranges.sort_unstable();
    shard.ranges.dedup_by(|next, kept| {
        let touches = kept.end().get() + 1 == next.start().get();
        let merged = SlotRange::new(kept.start().get(), next.end().get()).filter(|_| touches);
        merged.inspect(|&merged| *kept = merged).is_some()
    });
    for nodes in [&mut shard.replicas, &mut shard.former_primaries] {
        nodes.sort_by(|a, b| a.id.cmp(&b.id));
    }
}

impl fmt::Debug for Topology {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Topology").field("shards", &self.shards).finish_non_exhaustive()
    }
}
