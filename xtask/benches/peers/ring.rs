//! The default ring beside pingora-ketama and hashring, and the other schemes alone.

use std::net::{Ipv4Addr, SocketAddr};

use keyslot_ring::{Ring, Scheme, Server};
use pingora_ketama::{Bucket, Continuum};

use crate::chart::Bar;
use crate::keys::Keys;
use crate::measure::{alone, compare, contender, fastest, mean, over, race};

fn addresses(count: u32) -> Vec<SocketAddr> {
    (1..=count).map(|i| (Ipv4Addr::from(0x0a00_0000 + i), 6379).into()).collect()
}

fn servers(count: u32) -> Vec<Server> {
    addresses(count)
        .iter()
        .map(|address| Server::new(address.ip().to_string(), address.port()))
        .collect()
}

fn pingora(count: u32) -> Continuum {
    Continuum::new(&Vec::from_iter(
        addresses(count).into_iter().map(|address| Bucket::new(address, 1)),
    ))
}

fn hashring(count: u32) -> hashring::HashRing<(u32, u32)> {
    let mut ring = hashring::HashRing::new();
    ring.batch_add(
        (0..count).flat_map(|server| (0..180).map(move |point| (server, point))).collect(),
    );
    ring
}

pub(crate) fn run() -> Vec<Bar> {
    let shapes = [
        ("6-16", Keys::plain(6..=16)),
        ("17-64", Keys::plain(17..=64)),
        ("44", Keys::plain(44..=44)),
    ];
    let mut ratios = Vec::new();
    for count in [10, 100, 1_000] {
        let (ours, pingora, hashring) =
            (Ring::new(servers(count)).unwrap(), pingora(count), hashring(count));
        for (shape, keys) in &shapes {
            let keys = keys.slices();
            let contenders = vec![
                over("keyslot", &keys, |key| ours.locate(key)),
                over("pingora-ketama", &keys, |key| {
                    pingora.node(key).unwrap().ip().is_loopback().into()
                }),
                over("hashring", &keys, |key| hashring.get(&key).unwrap().0 as usize),
            ];
            let times = race(keys.len(), contenders);
            ratios.push(compare(
                &format!("locate, {count} servers, {shape} bytes"),
                times[0],
                fastest(&times[1..]),
                Some(1.5),
            ));
        }
    }
    let ratio = mean("locate, geometric mean", &ratios, 2.5);

    let builds = vec![
        contender("keyslot", || Ring::new(servers(1_000))),
        contender("pingora-ketama", || pingora(1_000)),
        contender("hashring", || hashring(1_000)),
    ];
    let times = race(1, builds);
    compare("build, 1000 servers", times[0], fastest(&times[1..]), None);
    every_scheme(&shapes[1].1.slices());
    vec![Bar { label: "ring: locate, mean of nine cases".into(), ratio }]
}

fn every_scheme(keys: &[&[u8]]) {
    let schemes = Scheme::ALL.map(|scheme| (scheme.to_string(), Ring::builder(scheme)));
    let ejecting =
        ("twemproxy, ejecting".into(), Ring::builder(Scheme::Twemproxy).auto_eject(true));
    for (name, builder) in schemes.into_iter().chain([ejecting]) {
        let (ring, smaller) =
            (builder.build(servers(100)).unwrap(), builder.build(servers(99)).unwrap());
        alone(
            keys.len(),
            over(&format!("{name}: locate, 100 servers"), keys, |key| ring.locate(key)),
        );
        alone(
            keys.len(),
            over("  90% down", keys, |key| {
                ring.locate_active(key, |server| server % 10 == 0).unwrap_or(0)
            }),
        );
        alone(keys.len(), over("  three replicas", keys, |key| ring.walk(key).take(3).sum()));
        alone(1, contender("  shares and diff", || (ring.shares(), ring.diff(&smaller))));
        alone(1, contender("  build, 1000 servers", || builder.build(servers(1_000))));
    }
}
