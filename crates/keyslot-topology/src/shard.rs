//! The parts of a topology.

use alloc::string::String;
use alloc::vec::Vec;
use core::{fmt, iter};

use keyslot_core::SlotRange;

/// A primary, its replicas and the slots that they serve.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Shard {
    /// In a [`Topology`](crate::Topology), ascending and merged. A new node's shard has none.
    #[cfg_attr(feature = "serde", serde(with = "crate::document::ranges"))]
    pub ranges: Vec<SlotRange>,
    /// The node that owns the slots.
    pub primary: Node,
    /// In a [`Topology`](crate::Topology), ordered by id.
    pub replicas: Vec<Node>,
    /// Primaries that were replaced in a failover and have not rejoined.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Vec::is_empty"))]
    pub former_primaries: Vec<Node>,
}

impl Shard {
    /// A shard with no replicas.
    pub fn new(primary: Node, ranges: impl IntoIterator<Item = SlotRange>) -> Self {
        Self {
            ranges: ranges.into_iter().collect(),
            primary,
            replicas: Vec::new(),
            former_primaries: Vec::new(),
        }
    }

    /// How many slots the shard owns.
    #[must_use]
    pub fn slot_count(&self) -> usize {
        self.ranges.iter().map(|range| range.slot_count()).sum()
    }

    /// The primary, the replicas, then the former primaries.
    pub fn nodes(&self) -> impl Iterator<Item = &Node> {
        iter::once(&self.primary).chain(&self.replicas).chain(&self.former_primaries)
    }

    /// Whether every node of the shard has failed.
    #[must_use]
    pub fn has_failed(&self) -> bool {
        self.nodes().all(|node| node.health == Health::Fail)
    }
}

/// One server. It prints as its address, or as its id if it has none.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Node {
    /// The cluster's id for the node.
    pub id: String,
    /// The endpoint that the cluster wants clients to use, if it offers one. IPv6 has no brackets.
    pub host: Option<String>,
    /// The plain port. Saved `CLUSTER SLOTS` and `NODES` output has a single port, which is given
    /// here although it may be a TLS port.
    pub port: Option<u16>,
    /// The TLS port.
    pub tls_port: Option<u16>,
    /// The cluster's view of the node.
    pub health: Health,
    /// The IP address, where it differs from `host`.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub ip: Option<String>,
    /// The hostname that the node announces.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub hostname: Option<String>,
}

impl Node {
    /// An online node with no address.
    pub fn new(id: impl Into<String>) -> Self {
        Self {
            id: id.into(),
            host: None,
            port: None,
            tls_port: None,
            health: Health::Online,
            ip: None,
            hostname: None,
        }
    }

    /// The same node at a plain address.
    #[must_use]
    pub fn at(self, host: impl Into<String>, port: u16) -> Self {
        Self { host: Some(host.into()), port: Some(port), ..self }
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.host.as_ref().or(self.ip.as_ref()), self.port.or(self.tls_port)) {
            (Some(host), Some(port)) if host.contains(':') => write!(f, "[{host}]:{port}"),
            (Some(host), Some(port)) => write!(f, "{host}:{port}"),
            _ => f.write_str(&self.id),
        }
    }
}

/// A node's state, in the words of `CLUSTER SHARDS`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "lowercase")
)]
#[non_exhaustive]
pub enum Health {
    /// Not marked as failed. That includes a node that is only suspected, and every node read from
    /// `CLUSTER SLOTS`, which marks none.
    Online,
    /// A replica at offset 0, which a synced replica of an idle new cluster can be.
    Loading,
    /// The cluster agrees that the node is down.
    Fail,
}

impl fmt::Display for Health {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Online => "online",
            Self::Loading => "loading",
            Self::Fail => "fail",
        })
    }
}
