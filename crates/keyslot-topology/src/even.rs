//! The layout of a new cluster.

use alloc::format;

use keyslot_core::{Slot, SlotRange};

use crate::{Node, Shard, Topology, TopologyError};

impl Topology {
    /// The split that `redis-cli --cluster create` makes for `count` primaries, here named `node-0`
    /// onwards.
    ///
    /// For some counts from 7,542 up, redis-cli runs out of slots. The last nodes then get one each.
    ///
    /// # Errors
    /// Unless `count` is 1 to 16,384.
    pub fn even(count: usize) -> Result<Self, TopologyError> {
        if !(1..=Slot::COUNT).contains(&count) {
            return Err(TopologyError::NodeCount { count });
        }
        // redis-cli adds in 32-bit floats, and its rounding errors move the boundaries.
        let width = Slot::COUNT as f32 / count as f32;
        let mut cursor = 0.0;
        let mut start = 0;
        Self::new((0..count).map(|index| {
            cursor += width;
            let rounded = (f64::from(cursor - 1.0) + 0.5) as u16;
            let latest_end = (Slot::COUNT - count + index) as u16;
            let end =
                if index + 1 == count { latest_end } else { rounded.clamp(start, latest_end) };
            let range = SlotRange::new(start, end);
            start = end + 1;
            Shard::new(Node::new(format!("node-{index}")), range)
        }))
    }
}
