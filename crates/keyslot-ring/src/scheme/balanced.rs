use alloc::format;

use crate::layout::{KeyRules, Labels, Layout, PointHash, Ties, WhenDown};
use crate::tag::TagRule;
use crate::{Builder, Hash, Server};

/// A share's standard deviation is one over the root of this, 1.6%. The busiest of 100 servers is
/// about 2.5 deviations above the mean.
const POINTS: u32 = 4_096;

/// A server's points and its rank in a tie depend on nothing but that server.
pub(super) fn layout(options: &Builder, hash: Hash, servers: &[Server]) -> Layout {
    let points = u64::from(options.points.unwrap_or(POINTS));
    let labels = servers.iter().map(|Server { host, port, db, weight, name, .. }| {
        let identity = name.clone().unwrap_or_else(|| format!("{host}:{port}/{db}"));
        Labels::numbered(identity + "-", points * u64::from(*weight))
    });
    Layout {
        keys: KeyRules {
            tags: options.tag_delimiters.map(TagRule::Between),
            ..KeyRules::new(hash)
        },
        labels: labels.collect(),
        point_hash: PointHash::SameAsKeys,
        ties: Ties::ShortestName,
        when_down: WhenDown::NextPoint,
    }
}
