//! Typed access to the fields of a reply. Each error names its field.

use alloc::borrow::ToOwned;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use keyslot_core::{Slot, SlotRange};
use redis::Value;

use super::ReadError;

type Result<T> = core::result::Result<T, ReadError>;

pub(super) fn list<'a>(field: &str, value: &'a Value) -> Result<&'a [Value]> {
    value
        .as_sequence()
        .filter(|_| *value != Value::Nil)
        .ok_or_else(|| ReadError::malformed(field, "expected a list"))
}

pub(super) fn text<'a>(field: &str, value: &'a Value) -> Result<&'a str> {
    let text = match value {
        Value::BulkString(bytes) => str::from_utf8(bytes).ok(),
        Value::SimpleString(text) | Value::VerbatimString { text, .. } => Some(text.as_str()),
        _ => None,
    };
    text.ok_or_else(|| ReadError::malformed(field, "expected UTF-8 text"))
}

/// A host. Servers say that they have none with null, `""` or `"?"`.
pub(super) fn host(field: &str, value: Option<&Value>) -> Result<Option<String>> {
    match value {
        None | Some(Value::Nil) => Ok(None),
        Some(value) => Ok(known_host(text(field, value)?)),
    }
}

pub(super) fn known_host(host: &str) -> Option<String> {
    (!matches!(host, "" | "?")).then(|| host.to_owned())
}

/// A number, which Redis 7.0.0 and the text formats give as text.
pub(super) trait Number: Copy {
    fn integer(self, field: &str) -> Result<i64>;

    fn up_to(self, field: &str, most: u16) -> Result<u16> {
        let number = self.integer(field)?;
        let in_range = u16::try_from(number).ok().filter(|&number| number <= most);
        in_range.ok_or_else(|| {
            ReadError::malformed(field, format!("{number} is out of range (0 to {most})"))
        })
    }

    /// Port 0 means none.
    fn port(self, field: &str) -> Result<Option<u16>> {
        Ok(Some(self.up_to(field, u16::MAX)?).filter(|&port| port != 0))
    }

    fn range_to(self, end: Self) -> Result<SlotRange> {
        let (start, end) =
            (self.up_to("slots", Slot::MAX.get())?, end.up_to("slots", Slot::MAX.get())?);
        SlotRange::new(start, end).ok_or_else(|| {
            ReadError::malformed("slots", format!("range {start}-{end} ends before it starts"))
        })
    }
}

impl Number for &str {
    fn integer(self, field: &str) -> Result<i64> {
        self.parse().map_err(|_| unexpected(field, "a whole number", self))
    }
}

impl Number for &Value {
    fn integer(self, field: &str) -> Result<i64> {
        match self {
            Value::Int(number) => Ok(*number),
            _ => text(field, self)
                .map_err(|_| ReadError::malformed(field, "expected a whole number"))?
                .integer(field),
        }
    }
}

pub(super) fn unexpected(field: &str, expected: &str, found: &str) -> ReadError {
    let found: String = found.chars().take(60).collect();
    ReadError::malformed(field, format!("expected {expected}, found {found:?}"))
}

/// A RESP3 map, or the flat list of keys and values that RESP2 has in its place.
pub(super) struct Fields<'a>(Vec<(&'a Value, &'a Value)>);

impl<'a> Fields<'a> {
    pub(super) fn new(value: &'a Value) -> Result<Self> {
        let pairs = value
            .as_map_iter()
            .ok_or_else(|| ReadError::malformed("fields", "expected keys and values"))?;
        Ok(Self(pairs.collect()))
    }

    pub(super) fn get(&self, name: &str) -> Option<&'a Value> {
        let is_name = |key: &Value| text(name, key).is_ok_and(|key| key == name);
        self.0.iter().find(|(key, _)| is_name(key)).map(|(_, value)| *value)
    }

    pub(super) fn required(&self, name: &str) -> Result<&'a Value> {
        self.get(name).ok_or_else(|| ReadError::malformed(name, "missing"))
    }
}
