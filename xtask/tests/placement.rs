//! Pins the placement rules that are ours alone, so that `cross` checks them on other platforms.
//! The numbers stand for users' stored data: never change them.

use keyslot_core::Crc16;
use keyslot_plan::{Plan, Template};
use keyslot_ring::{Ring, Scheme, Server};

/// A digest of the answers for keys of every length up to 300.
fn digest(answer: impl Fn(&[u8]) -> String) -> u16 {
    let bytes: Vec<u8> = (0..300_u32).map(|i| (i * 167 % 256) as u8).collect();
    (0..=bytes.len())
        .fold(Crc16::new(), |crc, len| crc.update(answer(&bytes[..len]).as_bytes()))
        .get()
}

#[test]
fn a_spread_plan_gives_the_same_hashtags_everywhere() {
    let plan = Plan::spread(&Template::new("app:", ":x").unwrap(), 1_000).unwrap();
    assert_eq!(digest(|seed| plan.hashtag(seed).into()), 21_123);
}

#[test]
fn the_balanced_ring_gives_the_same_servers_everywhere() {
    let servers = (1..=9)
        .map(|i| Server::new("cache.example.com", 7_000 + i).with_weight((i % 3 + 1).into()));
    let ring = Ring::builder(Scheme::Balanced).build(servers).unwrap();
    assert_eq!(digest(|key| ring.locate(key).to_string()), 39_303);
}
