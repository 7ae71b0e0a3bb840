//! The three clients that descend from libketama.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::hash::Dialect;
use crate::layout::{KeyRules, Labels, Layout, PointHash, Ties, WhenDown, weighted_label_count};
use crate::tag::TagRule;
use crate::{Builder, Hash, Server};

pub(super) fn spymemcached(options: &Builder, hash: Hash, servers: &[Server]) -> Layout {
    let identity = |server: &Server| match server {
        _ if options.libmemcached_format => memcached_identity(server),
        Server { host, port, ip: Some(ip), .. } if ip != host => format!("{host}/{ip}:{port}"),
        Server { host, port, .. } => format!("{host}:{port}"),
    };
    let mut layout = weighted(options, hash, servers, identity, |server| server.weight);
    if !options.weighted {
        layout.labels.iter_mut().for_each(|labels| labels.count = 40);
    }
    Layout { ties: Ties::LastListed, when_down: WhenDown::Rehash, ..layout }
}

pub(super) fn twemproxy(options: &Builder, hash: Hash, servers: &[Server]) -> Layout {
    let identity =
        |server: &Server| server.name.clone().unwrap_or_else(|| memcached_identity(server));
    let layout = weighted(options, hash, servers, identity, |server| server.weight);
    let keys = KeyRules {
        dialect: Dialect::Twemproxy,
        tags: options.tag_delimiters.map(TagRule::Between),
        ..layout.keys
    };
    Layout { keys, ties: Ties::ShortestName, ..layout }
}

pub(super) fn libmemcached(options: &Builder, hash: Hash, servers: &[Server]) -> Layout {
    weighted(options, hash, servers, memcached_identity, |server| server.weight.max(1))
}

fn memcached_identity(Server { host, port, .. }: &Server) -> String {
    if *port == 11211 { host.clone() } else { format!("{host}:{port}") }
}

fn weighted(
    options: &Builder,
    hash: Hash,
    servers: &[Server],
    identity: impl Fn(&Server) -> String,
    weight: impl Fn(&Server) -> u32,
) -> Layout {
    let weights: Vec<_> = servers.iter().map(weight).collect();
    let total_weight = weights.iter().copied().map(u64::from).sum();
    let labels = servers.iter().zip(&weights).map(|(server, &weight)| {
        Labels::numbered(
            identity(server) + "-",
            weighted_label_count(weight, total_weight, servers.len()),
        )
    });
    Layout {
        keys: KeyRules::new(hash),
        labels: labels.collect(),
        point_hash: PointHash::Md5Words,
        ties: Ties::FirstListed,
        when_down: if options.auto_eject { WhenDown::Eject(weights) } else { WhenDown::Stay },
    }
}
