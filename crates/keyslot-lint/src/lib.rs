#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod clients;
mod command;
mod findings;
mod key_spec;
mod linter;
mod report;
mod shape;
#[rustfmt::skip]
mod table;
pub mod trace;

pub use command::keys;
pub use keyslot_tags::Checker;
pub use linter::{Linter, UnknownCommand};
pub use report::{Finding, Kind, Report};
