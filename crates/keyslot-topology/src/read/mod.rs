//! Turns what servers and redis-cli produce into a topology.
//!
//! Saved replies of every form first become a `redis::Value`, so each command has one reader. A
//! reader rejects what it does not understand: a router is corrected by the next redirect, but a
//! saved plan is not.

mod error;
mod field;
mod nodes;
mod piped;
mod saved;
mod shards;
mod slots;
mod terminal;

use redis::{RedisError, Value};

pub use error::ReadError;

use crate::Topology;

impl Topology {
    /// Reads a `CLUSTER SHARDS`, `SLOTS` or `NODES` reply, in RESP2 or RESP3.
    ///
    /// # Errors
    /// If the reply is an error, or malformed. The message names the field.
    pub fn from_reply(reply: &Value) -> Result<Self, ReadError> {
        let shards = match reply {
            Value::ServerError(error) => return Err(RedisError::from(error.clone()).into()),
            Value::Array(entries) if entries.first().is_none_or(slots::is_entry) => {
                slots::read(entries)?
            }
            Value::Array(entries) => shards::read(entries)?,
            text => nodes::read(field::text("reply", text).map_err(|_| ReadError::UnknownFormat)?)?,
        };
        Ok(Self::new(shards)?)
    }
}
