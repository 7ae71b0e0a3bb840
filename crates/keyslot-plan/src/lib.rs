#![doc = include_str!("../README.md")]
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

mod audit;
mod error;
#[cfg(feature = "serde")]
mod file;
mod generate;
mod plan;
mod seed;
mod skew;
mod template;

pub use audit::{Audit, Move};
pub use error::PlanError;
pub use keyslot_core::Slot;
pub use keyslot_topology::Topology;
pub use plan::Plan;
pub use skew::{HotSlot, Skew, SkewReport};
pub use template::Template;
