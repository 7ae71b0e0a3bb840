#![doc = include_str!("../README.md")]
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

mod analysis;
mod builder;
mod circle;
mod crc32;
mod eject;
mod error;
mod hash;
mod layout;
mod ring;
mod scheme;
mod server;
mod shortcut;
mod tag;

pub use analysis::Transfer;
pub use builder::Builder;
pub use error::RingError;
pub use hash::Hash;
pub use ring::Ring;
pub use scheme::Scheme;
pub use server::Server;
