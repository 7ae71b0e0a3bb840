use alloc::format;

use crate::layout::{KeyRules, Labels, Layout, PointHash, Ties, WhenDown};
use crate::tag::TagRule;
use crate::{Builder, Hash, Server};

pub(super) fn layout(options: &Builder, hash: Hash, servers: &[Server]) -> Layout {
    let labels = servers.iter().enumerate().map(|(place, Server { name, weight, .. })| {
        let start = match name {
            None => format!("SHARD-{place}-NODE-"),
            Some(name) if options.weight_in_label => format!("{name}*{weight}"),
            Some(name) => format!("{name}*"),
        };
        Labels::numbered(start, 160 * u64::from(*weight))
    });
    Layout {
        keys: KeyRules { tags: options.key_tags.then_some(TagRule::Jedis), ..KeyRules::new(hash) },
        labels: labels.collect(),
        point_hash: PointHash::SameAsKeys,
        ties: Ties::LastListed,
        when_down: WhenDown::Stay,
    }
}
