//! Restores the nesting of `redis-cli cluster shards > file`, which has one item on each line.

use alloc::vec;
use alloc::vec::Vec;

use redis::Value;

use super::ReadError;
use super::field;

/// The keys that can follow an empty value.
const KEYS: [&str; 4] = ["endpoint", "hostname", "nodename", "role"];

pub(super) fn to_value(text: &str) -> Result<Value, ReadError> {
    let lines: Vec<_> = text.lines().map(str::trim).collect();
    let mut rest = skip_blank(&lines);
    let mut shards = Vec::new();
    while let ["slots", after @ ..] = rest {
        let Some(end) = after.iter().position(|&line| line == "nodes") else {
            return Err(ReadError::malformed("nodes", "missing; is the file cut short?"));
        };
        let slots =
            after[..end].iter().filter(|line| !line.is_empty()).map(|line| bulk(line)).collect();
        rest = skip_blank(&after[end + 1..]);
        let nodes = take_nodes(&mut rest);
        shards.push(Value::Map(vec![
            (bulk("slots"), Value::Array(slots)),
            (bulk("nodes"), Value::Array(nodes)),
        ]));
    }
    match rest {
        [] => Ok(Value::Array(shards)),
        [line, ..] => Err(field::unexpected("shard", "slots", line)),
    }
}

/// Reads keys and values up to the next shard. Each `id` starts a node, except that Valkey puts
/// the shard's own `id` after its last node; no field of a node follows that one.
fn take_nodes(rest: &mut &[&str]) -> Vec<Value> {
    let mut nodes: Vec<Vec<(&str, &str)>> = Vec::new();
    while let [key, after @ ..] = *rest
        && *key != "slots"
    {
        let (value, after) = take_value(key, after);
        *rest = skip_blank(after);
        match nodes.last_mut() {
            Some(node) if *key != "id" => node.push((key, value)),
            _ => nodes.push(vec![(key, value)]),
        }
    }
    if nodes.len() > 1 {
        nodes.pop_if(|last| {
            !last.iter().any(|(key, _)| matches!(*key, "port" | "tls-port" | "ip" | "role"))
        });
    }
    let to_map = |node: Vec<_>| {
        Value::Map(node.into_iter().map(|(key, value)| (bulk(key), bulk(value))).collect())
    };
    nodes.into_iter().map(to_map).collect()
}

/// A blank line is an empty value where one is possible, and is otherwise skipped.
fn take_value<'a, 'b>(key: &str, lines: &'a [&'b str]) -> (&'b str, &'a [&'b str]) {
    let is_empty = lines.first() == Some(&"")
        && match key {
            "id" | "port" | "tls-port" | "role" | "replication-offset" | "health" => false,
            "ip" | "endpoint" | "hostname" => {
                skip_blank(lines).first().is_none_or(|next| KEYS.contains(next))
            }
            _ => true,
        };
    match skip_blank(lines) {
        [value, rest @ ..] if !is_empty => (value, rest),
        rest => ("", rest),
    }
}

fn skip_blank<'a, 'b>(lines: &'a [&'b str]) -> &'a [&'b str] {
    &lines[lines.iter().take_while(|line| line.is_empty()).count()..]
}

fn bulk(text: &str) -> Value {
    Value::BulkString(text.into())
}
