use alloc::format;

use crate::hash::Dialect;
use crate::layout::{KeyRules, Labels, Layout, PointHash, Ties, WhenDown};
use crate::{Builder, Hash, Server};

pub(super) fn layout(options: &Builder, hash: Hash, servers: &[Server]) -> Layout {
    let points = u64::from(options.points.unwrap_or(180));
    let (point_hash, count) = if hash == Hash::Md5 {
        (PointHash::Md5Words, points / 4)
    } else {
        (PointHash::SameAsKeys, points)
    };
    let labels = servers.iter().map(|Server { host, port, db, .. }| {
        // Two digits of the address's Java hash salt the labels. Each keeps the hash's sign.
        let salt = (Hash::Java
            .position(Dialect::Standard, format!("{host}:{port}/{db}").as_bytes())
            >> 32) as i32;
        let (ones, tens) = (salt % 10, salt / 10 % 10);
        let parts = [
            format!("{ones}{tens}-"),
            format!("-{host}-{tens}{ones}:{port}/{db}-"),
            format!("-{tens}{ones}"),
        ];
        Labels { parts: parts.into(), count }
    });
    Layout {
        keys: KeyRules::new(hash),
        labels: labels.collect(),
        point_hash,
        ties: Ties::FirstListed,
        when_down: WhenDown::NextPoint,
    }
}
