//! The two ways to choose hashtags.

use alloc::string::ToString;
use alloc::vec;

use keyslot_core::{Slot, SlotSet};
use keyslot_topology::Topology;

use crate::seed::SeedRule;
use crate::{Plan, PlanError, Template};

impl Plan {
    /// `count` hashtags, evenly spaced over the slots. This is the plan to choose.
    ///
    /// Hashtag i has the slot in the middle of the i-th of `count` equal parts of the slot space, and
    /// the smallest value that hashes there. It needs no topology, so resharding renames nothing.
    ///
    /// Choose a power of two. Up to 1,024 of them then differ by at most one between the nodes of any
    /// even layout of up to `count` nodes. Other counts from 170 up can differ by two.
    ///
    /// # Errors
    /// Unless `count` is 1 to 16,384.
    pub fn spread(template: &Template, count: usize) -> Result<Self, PlanError> {
        if !(1..=Slot::COUNT).contains(&count) {
            return Err(PlanError::HashtagCount { count });
        }
        let middle = |part| Slot::from_crc(((2 * part + 1) * Slot::COUNT / (2 * count)) as u16);
        let mut missing: SlotSet = (0..count).map(middle).collect();
        let mut values = vec![(0, Slot::MIN); count];
        template.search(count, |value, slot| {
            let is_wanted = missing.contains(slot);
            if is_wanted {
                missing.remove(slot);
                // Measured from the slot's far edge, as `middle` rounds down.
                values[((slot.index() + 1) * 2 * count - 1 - Slot::COUNT) / (2 * Slot::COUNT)] =
                    (value, slot);
            }
            is_wanted
        });
        Self::from_values(SeedRule::Fnv64Mixed, template, &values)
    }

    /// `per_node` hashtags for each shard that has slots, exactly as platform-go's `slots` package
    /// chooses them for shards in this order.
    ///
    /// Another topology gives another plan, and with it new keys for most seeds. So generate the
    /// plan once and save it; never call this at start-up.
    ///
    /// # Errors
    /// If no shard has slots, `per_node` is 0 or more than a shard's slots, or the topology
    /// [may hide slots](Topology::shard_that_may_hide_slots).
    pub fn per_node(
        template: &Template,
        topology: &Topology,
        per_node: usize,
    ) -> Result<Self, PlanError> {
        if per_node == 0 {
            return Err(PlanError::ZeroPerNode);
        }
        if let Some(shard) = topology.shard_that_may_hide_slots() {
            return Err(PlanError::HiddenSlots { shard: shard.primary.to_string() });
        }
        let shards = topology.shards();
        let shards = &shards[..shards.partition_point(|shard| !shard.ranges.is_empty())];
        if shards.is_empty() {
            return Err(PlanError::NoShards);
        }
        if let Some(small) = shards.iter().find(|shard| shard.slot_count() < per_node) {
            return Err(PlanError::TooFewSlots {
                shard: small.primary.to_string(),
                slots: small.slot_count(),
                per_node,
            });
        }

        let mut values = vec![(0, Slot::MIN); shards.len() * per_node];
        let mut counts = vec![0; shards.len()];
        let mut taken = SlotSet::new();
        template.search(values.len(), |value, slot| match topology.shard_index(slot) {
            Some(shard) if counts[shard] < per_node && taken.insert(slot) => {
                values[shard * per_node + counts[shard]] = (value, slot);
                counts[shard] += 1;
                true
            }
            _ => false,
        });
        Self::from_values(SeedRule::Fnv32Modulo, template, &values)
    }
}
