//! Reads `CLUSTER NODES` and `nodes.conf`.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::vec::Vec;

use keyslot_core::SlotRange;

use super::ReadError;
use super::field::{self, Number};
use crate::{Health, Node, Shard};

struct Line<'a> {
    id: &'a str,
    node: Node,
    /// The id of the node that a replica follows.
    follows: Option<&'a str>,
    shard_id: Option<&'a str>,
    ranges: Vec<SlotRange>,
}

/// Whether a file that starts with this line is in this format.
pub(super) fn is_line(line: &str) -> bool {
    line.starts_with("vars ")
        || line
            .split_whitespace()
            .nth(1)
            .is_some_and(|address| address.contains(':') && address.contains('@'))
}

pub(super) fn read(text: &str) -> Result<Vec<Shard>, ReadError> {
    let (mut primaries, mut replicas) = (Vec::new(), Vec::new());
    for (index, line) in text.lines().enumerate() {
        match read_line(line).map_err(|error| error.within(format_args!("line {}", index + 1)))? {
            Some(line) if line.follows.is_some() => replicas.push(line),
            line => primaries.extend(line),
        }
    }
    if primaries.is_empty() {
        return Err(ReadError::malformed("nodes", "no line describes a primary"));
    }

    // Only `shard-id` ties a failed ex-primary to its successor, which this order puts first.
    let is_former = |line: &Line| line.ranges.is_empty() && line.node.health == Health::Fail;
    primaries.sort_by_key(is_former);
    let mut shards: Vec<Shard> = Vec::new();
    let (mut by_shard_id, mut by_node_id) = (BTreeMap::new(), BTreeMap::new());
    for line in primaries {
        let successor = line.shard_id.map(|id| *by_shard_id.entry(id).or_insert(shards.len()));
        let index = successor.filter(|_| is_former(&line)).unwrap_or(shards.len());
        by_node_id.insert(line.id, index);
        match shards.get_mut(index) {
            Some(shard) => shard.former_primaries.push(line.node),
            None => shards.push(Shard::new(line.node, line.ranges)),
        }
    }

    // For a moment after a failover, a replica can follow another replica.
    let follows: BTreeMap<_, _> =
        replicas.iter().filter_map(|line| Some((line.id, line.follows?))).collect();
    for line in replicas {
        let mut leaders =
            core::iter::successors(line.follows, |id| follows.get(id).copied()).take(8);
        let Some(&index) = leaders.find_map(|id| by_node_id.get(id)) else {
            let problem =
                format!("replica {:?} follows no listed primary; is a line missing?", line.id);
            return Err(ReadError::malformed("nodes", problem));
        };
        shards[index].replicas.push(line.node);
    }
    Ok(shards)
}

/// `None` for a line that describes no member of a shard.
fn read_line(line: &str) -> Result<Option<Line<'_>>, ReadError> {
    let words: Vec<_> = line.split_whitespace().collect();
    let (id, address, flags, follows, slots) = match words[..] {
        [] | ["vars", ..] => return Ok(None),
        [comment, ..] if comment.starts_with('#') => return Ok(None),
        [id, address, flags, follows, _, _, _, "connected" | "disconnected", ref slots @ ..] => {
            (id, address, flags, follows, slots)
        }
        _ => {
            return Err(field::unexpected("node", "eight fields that end in the link state", line));
        }
    };
    let has_flag = |flag| flags.split(',').any(|found| found == flag);

    // Markers of open migrations, in brackets, confer no ownership.
    let owned = slots.iter().filter(|slots| !(slots.starts_with('[') && slots.ends_with(']')));
    let ranges = owned.map(|slots| {
        let (start, end) = slots.split_once('-').unwrap_or((slots, slots));
        start.range_to(end)
    });
    let ranges = ranges.collect::<Result<Vec<_>, _>>()?;
    let follows = match (has_flag("master"), ranges.is_empty()) {
        (true, _) => None,
        (false, false) => {
            return Err(field::unexpected("flags", "master on a node with slots", flags));
        }
        (false, true) if has_flag("slave") && follows != "-" => Some(follows),
        // A handshake, or a node whose role or primary is not known yet.
        (false, true) => return Ok(None),
    };

    // `ip:port@busport[,hostname[,key=value]...]`, where IPv6 has no brackets.
    let mut parts = address.split(',');
    let endpoint = parts.next().and_then(|part| part.split('@').next()?.rsplit_once(':'));
    let (ip, port) =
        endpoint.ok_or_else(|| field::unexpected("address", "ip:port@busport", address))?;
    let mut node = Node::new(id);
    node.host = field::known_host(ip);
    node.port = port.port("port")?;
    node.hostname = parts.next().and_then(field::known_host);
    node.health = if has_flag("fail") { Health::Fail } else { Health::Online };
    let mut shard_id = None;
    for (key, value) in parts.filter_map(|part| part.split_once('=')) {
        match key {
            "tls-port" => node.tls_port = value.port(key)?,
            "tcp-port" => node.tls_port = core::mem::replace(&mut node.port, value.port(key)?),
            "shard-id" => shard_id = Some(value),
            _ => {}
        }
    }
    Ok(Some(Line { id, node, follows, shard_id, ranges }))
}
