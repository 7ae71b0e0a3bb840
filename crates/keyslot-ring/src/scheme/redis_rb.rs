use alloc::format;

use crate::layout::{KeyRules, Labels, Layout, PointHash, Ties, WhenDown};
use crate::tag::TagRule;
use crate::{Builder, Hash, Scheme, Server};

pub(super) fn layout(options: &Builder, hash: Hash, servers: &[Server]) -> Layout {
    let is_version_5 = options.scheme == Scheme::RedisRb5;
    let labels = servers.iter().map(|Server { host, port, db, name, .. }| {
        let start = match name {
            Some(name) => format!("{name}:"),
            None if *db == 0 && is_version_5 && !options.keep_db0 => {
                format!("redis://{host}:{port}:")
            }
            None => format!("redis://{host}:{port}/{db}:"),
        };
        Labels::numbered(start, options.points.unwrap_or(160).into())
    });
    Layout {
        keys: KeyRules { tags: Some(TagRule::RedisRb), backwards: true, ..KeyRules::new(hash) },
        labels: labels.collect(),
        point_hash: if is_version_5 { PointHash::Md5BigEndian } else { PointHash::SameAsKeys },
        ties: Ties::LastListed,
        when_down: WhenDown::Stay,
    }
}
