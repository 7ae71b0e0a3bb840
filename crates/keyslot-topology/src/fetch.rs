//! Asks a cluster for its topology. It only ever sends `CLUSTER SHARDS` and `CLUSTER SLOTS`.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::mem;

use redis::{Cmd, RedisResult, Value};

use crate::{Health, ReadError, Shard, Topology};

/// How a connection is made. `CLUSTER SLOTS` gives each node one unlabelled port, of the same kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transport {
    /// Without TLS.
    Plain,
    /// With TLS.
    Tls,
}

impl Topology {
    /// Fetches the topology over a single-node or cluster connection, or a test's fake.
    ///
    /// It asks for `CLUSTER SHARDS`, and then for `CLUSTER SLOTS` if SHARDS is unknown or denied, or
    /// leaves a slot's owner in doubt. The connection's time limits apply, and a plain blocking
    /// connection has none until you set them.
    ///
    /// # Errors
    /// A standalone server, a wrong password, a refused ACL and a silent peer each have a variant.
    pub fn fetch(
        connection: &mut impl redis::ConnectionLike,
        transport: Transport,
    ) -> Result<Self, ReadError> {
        match read(connection.req_command(&cluster("SHARDS"))) {
            shards if needs_slots(&shards) => {
                combine(shards, read(connection.req_command(&cluster("SLOTS"))), transport)
            }
            shards => shards,
        }
    }

    /// [`Topology::fetch`] over an async connection.
    ///
    /// # Errors
    /// As for `fetch`.
    #[cfg(feature = "tokio")]
    pub async fn fetch_async(
        connection: &mut impl redis::aio::ConnectionLike,
        transport: Transport,
    ) -> Result<Self, ReadError> {
        match read(connection.req_packed_command(&cluster("SHARDS")).await) {
            shards if needs_slots(&shards) => combine(
                shards,
                read(connection.req_packed_command(&cluster("SLOTS")).await),
                transport,
            ),
            shards => shards,
        }
    }
}

type Answer = Result<Topology, ReadError>;

fn cluster(subcommand: &str) -> Cmd {
    let mut command = redis::cmd("CLUSTER");
    command.arg(subcommand);
    command
}

fn read(reply: RedisResult<Value>) -> Answer {
    Topology::from_reply(&reply?)
}

fn is_refusal(error: &ReadError) -> bool {
    matches!(
        error,
        ReadError::UnknownCommand { .. } | ReadError::Denied { .. } | ReadError::Server { .. }
    )
}

fn needs_slots(shards: &Answer) -> bool {
    let has_rival_primaries = |shard: &Shard| {
        shard
            .former_primaries
            .iter()
            .any(|former| shard.primary.health == Health::Fail || former.health != Health::Fail)
    };
    match shards {
        Ok(topology) => {
            topology.shard_that_may_hide_slots().is_some()
                || topology.shards().iter().any(has_rival_primaries)
        }
        // While a new replica's shard id spreads, SHARDS can list its primary's slots twice.
        Err(error) => {
            is_refusal(error)
                || matches!(error, ReadError::Invalid(_) | ReadError::Malformed { .. })
        }
    }
}

fn combine(shards: Answer, slots: Answer, transport: Transport) -> Answer {
    let (detailed, owners) = match (shards, slots) {
        (
            shards @ (Ok(_) | Err(ReadError::Invalid(_) | ReadError::Malformed { .. })),
            Err(error),
        ) if is_refusal(&error) => return shards,
        (shards, slots) => {
            (shards.map(|topology| topology.shards().to_vec()).unwrap_or_default(), slots?)
        }
    };
    Ok(Topology::new(reassign(detailed, owners.shards(), transport))?)
}

/// Takes ownership wholly from SLOTS, as the two replies may come from different nodes or moments,
/// and keeps what only SHARDS has: health, both ports and slotless shards.
fn reassign(mut shards: Vec<Shard>, owners: &[Shard], transport: Transport) -> Vec<Shard> {
    let mut shard_of_node = BTreeMap::new();
    for (index, shard) in shards.iter_mut().enumerate() {
        shard.ranges.clear();
        shard_of_node.extend(shard.nodes().map(|node| (node.id.clone(), index)));
    }
    for owner in owners {
        if let Some(&index) = shard_of_node.get(&owner.primary.id) {
            let Shard { ranges, primary, replicas, former_primaries } = &mut shards[index];
            ranges.extend(&owner.ranges);
            if let Some(node) =
                former_primaries.iter_mut().chain(replicas).find(|node| node.id == owner.primary.id)
            {
                mem::swap(node, primary);
            }
        } else {
            let mut shard = owner.clone();
            shard.replicas.retain(|replica| !shard_of_node.contains_key(&replica.id));
            if transport == Transport::Tls {
                for node in shard.replicas.iter_mut().chain([&mut shard.primary]) {
                    node.tls_port = node.port.take();
                }
            }
            shards.push(shard);
        }
    }
    shards
}
