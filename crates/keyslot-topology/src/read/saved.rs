//! Tells the forms of a saved topology apart.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use redis::Value;

use super::{ReadError, nodes, piped, terminal};
use crate::Topology;

impl Topology {
    /// The most text that [`Topology::parse`] takes. It leaves room for 1,000 shards with 16,384
    /// separate ranges.
    pub const MAX_TEXT_BYTES: usize = 32 << 20;

    /// Reads a saved topology, and tells the form by its content:
    ///
    /// - `CLUSTER SHARDS` or `SLOTS` as wire bytes, or from redis-cli with `--json` or on a terminal;
    /// - `CLUSTER SHARDS` from redis-cli through a pipe;
    /// - `CLUSTER NODES`, or a `nodes.conf`;
    /// - this type's own JSON, as `keyslot topology --json` prints it.
    ///
    /// # Errors
    /// If the text is a saved error reply, too long, malformed or in none of these forms.
    pub fn parse(text: impl AsRef<[u8]>) -> Result<Self, ReadError> {
        let bytes = text.as_ref();
        if bytes.len() > Self::MAX_TEXT_BYTES {
            return Err(ReadError::malformed(
                "size",
                format!("over the limit of {} MiB", Self::MAX_TEXT_BYTES >> 20),
            ));
        }
        let text = str::from_utf8(bytes)
            .map_err(|_| ReadError::UnknownFormat)?
            .trim_start_matches('\u{feff}');
        let mut lines = text.lines().map(str::trim);
        let first_line =
            lines.find(|line| !line.is_empty() && !line.starts_with('#')).unwrap_or_default();
        if let Some(reply) = error_reply(first_line) {
            return Err(ReadError::from_reply(reply));
        }
        let reply = match first_line.as_bytes() {
            [b'{', ..] => return serde_json::from_str(text).map_err(bad_json),
            [b'[' | b'"', ..] => from_json(serde_json::from_str(text).map_err(bad_json)?),
            [b'*', ..] => from_wire(&restore_line_ends(text))?,
            [b'$' | b'=', ..] => from_wire(text.trim_start())?,
            [b'1', b')', ..] => terminal::to_value(text)?,
            b"(empty array)" => Value::Array(Vec::new()),
            b"slots" => piped::to_value(text)?,
            _ if nodes::is_line(first_line) => return Ok(Self::new(nodes::read(text)?)?),
            _ => return Err(ReadError::UnknownFormat),
        };
        Self::from_reply(&reply)
    }
}

/// redis-cli prints an error reply where the output would be, and exits with 0.
fn error_reply(line: &str) -> Option<&str> {
    let marked = ["-", "(error) ", "error:\""].iter().find_map(|mark| line.strip_prefix(mark));
    let reply = marked.map_or(line, |reply| reply.trim_end_matches('"'));
    let (code, _) = reply.split_once(' ')?;
    let codes =
        ["ERR", "NOPERM", "NOAUTH", "WRONGPASS", "LOADING", "BUSY", "DENIED", "CLUSTERDOWN"];
    let looks_like_code = !code.is_empty() && code.bytes().all(|byte| byte.is_ascii_uppercase());
    (codes.contains(&code) || marked.is_some() && looks_like_code).then_some(reply)
}

/// Editors change line ends and add blank lines. No string in SHARDS or SLOTS holds a line break,
/// so the wire form can be restored without doubt.
fn restore_line_ends(text: &str) -> String {
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    lines.flat_map(|line| [line, if line == "$0" { "\r\n\r\n" } else { "\r\n" }]).collect()
}

fn from_wire(wire: &str) -> Result<Value, ReadError> {
    redis::parse_redis_value(wire.as_bytes()).map_err(|_| {
        ReadError::malformed(
            "reply",
            "not valid RESP; it is cut short, damaged or nested too deeply",
        )
    })
}

fn bad_json(error: serde_json::Error) -> ReadError {
    ReadError::malformed("JSON", error)
}

fn from_json(json: serde_json::Value) -> Value {
    use serde_json::Value as Json;
    let bulk = |text: String| Value::BulkString(text.into());
    match json {
        Json::Null => Value::Nil,
        Json::Bool(boolean) => Value::Boolean(boolean),
        Json::Number(number) => {
            number.as_i64().map_or_else(|| bulk(number.to_string()), Value::Int)
        }
        Json::String(text) => bulk(text),
        Json::Array(items) => Value::Array(items.into_iter().map(from_json).collect()),
        Json::Object(fields) => Value::Map(
            fields.into_iter().map(|(key, value)| (bulk(key), from_json(value))).collect(),
        ),
    }
}
