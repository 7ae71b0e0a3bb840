#![doc = include_str!("../README.md")]
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

#[cfg(feature = "serde")]
mod document;
mod even;
#[cfg(feature = "redis")]
mod fetch;
#[cfg(feature = "redis")]
mod read;
mod shard;
mod topology;

#[cfg(feature = "redis")]
pub use fetch::Transport;
pub use keyslot_core::{Slot, SlotRange, SlotSet};
#[cfg(feature = "redis")]
pub use read::ReadError;
pub use shard::{Health, Node, Shard};
pub use topology::{Topology, TopologyError};
