//! Properties of rings. The clients' recorded answers are in conformance.

use std::cell::Cell;

use keyslot_ring::{Builder, Hash, Ring, Scheme, Server};

fn fleet(count: usize) -> Vec<Server> {
    (0..count).map(|i| Server::new(format!("10.0.{}.{}", i / 200, i % 200 + 1), 6379)).collect()
}

fn keys() -> impl Iterator<Item = String> {
    (0..2_000).map(|i| format!("user:{i}"))
}

fn every_kind() -> impl Iterator<Item = Builder> {
    let hashes = Scheme::ALL.into_iter().flat_map(|scheme| {
        scheme.hashes().iter().map(move |&(_, hash)| Ring::builder(scheme).hash(hash))
    });
    hashes.chain([
        Ring::builder(Scheme::Twemproxy).auto_eject(true).tag_delimiters(*b"{}"),
        Ring::builder(Scheme::Jedis).key_tags(true),
        Ring::builder(Scheme::Aredis)
            .hash(Hash::Custom(|bytes| crc32fast::hash(bytes).rotate_left(7))),
    ])
}

#[test]
fn lookups_take_any_bytes_agree_with_each_other_and_allocate_nothing() {
    let mut rng = fastrand::Rng::with_seed(1);
    for builder in every_kind() {
        let ring = builder.build(fleet(7)).unwrap();
        for _ in 0..300 {
            let key: Vec<u8> =
                (0..rng.usize(..12)).map(|_| b"{}\na\xc3\xa9\xff\xf0"[rng.usize(..8)]).collect();
            let up = rng.u8(..128);
            let allocations = allocation_counter::measure(|| {
                assert_eq!(ring.locate_active(&key, |_| true), Some(ring.locate(&key)));
                assert_eq!(ring.walk(&key).next(), Some(ring.locate(&key)));
                assert_eq!(
                    ring.walk(&key).map(|server| 1 << (4 * server)).sum::<u32>(),
                    0x111_1111
                );
                assert!(
                    ring.locate_active(&key, |server| up >> server & 1 == 1)
                        .is_none_or(|server| up >> server & 1 == 1)
                );
            });
            assert_eq!(allocations.count_total, 0);
        }
    }
}

#[test]
fn with_every_server_down_the_answer_is_none_at_once() {
    for builder in every_kind() {
        let asked = Cell::new(0);
        let answer = builder
            .build(fleet(10))
            .unwrap()
            .locate_active("key", |_| asked.replace(asked.get() + 1) > 1_000);
        assert!(answer.is_none() && asked.get() <= 21, "{builder:?}");
    }
}

#[test]
fn the_last_active_server_gets_every_key() {
    let ring = Ring::new(fleet(10)).unwrap();
    assert!(keys().all(|key| ring.locate_active(key, |server| server == 6) == Some(6)));
}

#[test]
fn invalid_utf8_is_replaced_only_for_hashes_of_java_text() {
    let ring = |hash| Ring::builder(Scheme::Aredis).hash(hash).build(fleet(1)).unwrap();
    for hash in [Hash::Java, Hash::Aredis, Hash::Fnv1a32] {
        assert_eq!(ring(hash).key_hash(b"a\xffb"), ring(hash).key_hash("a\u{fffd}b"));
    }
    assert_eq!(ring(Hash::Crc32).key_hash(b"\xff"), 0xff00_0000);
    let jedis = Ring::builder(Scheme::Jedis).key_tags(true).build(fleet(1)).unwrap();
    assert_eq!(jedis.key_hash("{a}b"), jedis.key_hash("a"));
    assert_ne!(jedis.key_hash(b"{a}\xff"), jedis.key_hash("a"));
}

#[test]
fn ejecting_answers_as_a_rebuilt_ring() {
    let mut rng = fastrand::Rng::with_seed(2);
    for scheme in [Scheme::Twemproxy, Scheme::Libmemcached].into_iter().cycle().take(60) {
        let heaviest = [1, 5, 1_000][rng.usize(..3)];
        let servers: Vec<_> = fleet(rng.usize(2..60))
            .into_iter()
            .map(|server| server.with_weight(rng.u32(1..=heaviest)))
            .collect();
        let ring = Ring::builder(scheme).auto_eject(true).build(servers.clone()).unwrap();
        let kept = rng.usize(1..servers.len());
        let mut active = rng.choose_multiple(0..servers.len(), kept);
        active.sort_unstable();
        let rebuilt = Ring::builder(scheme)
            .build(active.iter().map(|&server| servers[server].clone()))
            .unwrap();
        for key in keys() {
            assert_eq!(
                ring.locate_active(&key, |server| active.contains(&server)),
                Some(active[rebuilt.locate(&key)])
            );
        }
    }
}

#[test]
fn keys_move_only_to_an_added_server_or_from_a_removed_one() {
    let mut rng = fastrand::Rng::with_seed(3);
    for scheme in [Scheme::Balanced, Scheme::Aredis].into_iter().cycle().take(20) {
        let heaviest = if scheme == Scheme::Balanced { 4 } else { 1 };
        let all: Vec<_> = fleet(rng.usize(2..12))
            .into_iter()
            .map(|server| server.with_weight(rng.u32(1..=heaviest)))
            .collect();
        let (mut rest, changed) = (all.clone(), rng.usize(..all.len()));
        rest.remove(changed);
        rng.shuffle(&mut rest);
        let [large, small] =
            [all, rest].map(|servers| Ring::builder(scheme).build(servers).unwrap());

        let removal = large.diff(&small).unwrap();
        assert!(removal.iter().all(|transfer| transfer.from == changed));
        assert_eq!(
            removal.iter().map(|transfer| transfer.share).sum::<f64>(),
            large.shares()[changed]
        );
        assert!(small.diff(&large).unwrap().iter().all(|transfer| transfer.to == changed));
        for key in keys() {
            let without = large.locate_active(&key, |server| server != changed).unwrap();
            assert_eq!(large.servers()[without], small.servers()[small.locate(&key)]);
        }
    }
}

#[test]
fn balanced_breaks_ties_without_regard_to_order() {
    let crowded = Ring::builder(Scheme::Balanced)
        .points(50)
        .hash(Hash::Custom(|bytes| crc32fast::hash(bytes) << 26));
    let [forwards, backwards] = [fleet(12), fleet(12).into_iter().rev().collect()]
        .map(|servers| crowded.build(servers).unwrap());
    assert_eq!(forwards.diff(&backwards).unwrap(), []);
}

#[test]
fn balanced_keeps_the_busiest_server_within_five_percent() {
    for count in [10, 100] {
        let peak_to_mean = |fleet: u16| {
            let server = |i: u16| match fleet % 3 {
                0 => Server::new(format!("10.{fleet}.0.{i}"), 6379),
                1 => Server::new(format!("cache-{i}.zone-{fleet}.example.com"), 11211),
                _ => Server::new(format!("host-{}.example.com", i / 4), 7000 + 10 * fleet + i % 4),
            };
            let ring = Ring::builder(Scheme::Balanced).build((1..=count).map(server)).unwrap();
            ring.peak_to_mean()
        };
        let mut ratios: Vec<_> = (0..20).map(peak_to_mean).collect();
        ratios.sort_by(f64::total_cmp);
        println!("{count} servers: median peak-to-mean {:.3}", ratios[10]);
        assert!(ratios[10] <= 1.05);
    }
}

/// These stand for users' stored data: never change them.
#[test]
fn balanced_placement_is_pinned() {
    let servers =
        ["a.example.com:6379", "b.example.com:6379/2 weight=2", "c.example.com:6379 name=c"];
    let ring = Ring::builder(Scheme::Balanced)
        .build(servers.map(|server| server.parse().unwrap()))
        .unwrap();
    let placement: String = keys().take(60).map(|key| ring.locate(key).to_string()).collect();
    assert_eq!(placement, "011201002111101021001112111022210210110101111220211121101001");
}

#[test]
fn shares_and_transfers_match_where_keys_go() {
    for scheme in Scheme::ALL {
        let [before, after] = [fleet(3), fleet(5).split_off(1)]
            .map(|servers| Ring::builder(scheme).build(servers).unwrap());
        let mut rng = fastrand::Rng::with_seed(4);
        let mut sampled = [[0.0; 4]; 3];
        for key in (0..100_000).map(|_| rng.u128(..).to_le_bytes()) {
            sampled[before.locate(key)][after.locate(key)] += 1e-5;
        }
        let (shares, transfers) = (before.shares(), before.diff(&after).unwrap());
        assert!((shares.iter().sum::<f64>() - 1.0).abs() < 1e-12);
        for (from, row) in sampled.iter().enumerate() {
            assert!((row.iter().sum::<f64>() - shares[from]).abs() < 0.01, "{scheme}");
            for (to, &seen) in row.iter().enumerate() {
                let exact =
                    transfers.iter().find(|transfer| (transfer.from, transfer.to) == (from, to));
                let expected = if from == to + 1 { 0.0 } else { seen };
                assert!(
                    (exact.map_or(0.0, |transfer| transfer.share) - expected).abs() < 0.01,
                    "{scheme}"
                );
            }
        }
    }
}

#[test]
fn servers_parse_and_print() {
    for text in ["a:1", "[::1]:6379/2", "a.b:1 weight=0 name=x ip=192.0.2.1"] {
        assert_eq!(text.parse::<Server>().unwrap().to_string(), text);
    }
    assert_eq!(" a:1:3 x ".parse(), Ok(Server::new("a", 1).with_weight(3).with_name("x")));
}

#[test]
fn errors_name_the_cause() {
    let build = |builder: Builder, servers: &[&str]| {
        builder.build(servers.iter().map(|text| text.parse().unwrap())).unwrap_err()
    };
    let of = Ring::builder;
    let mut errors = vec![
        build(of(Scheme::Aredis), &[]),
        build(of(Scheme::Jedis), &["a:1", "a:1"]),
        build(of(Scheme::Twemproxy), &["a:1 name=x", "b:1 name=x"]),
        build(of(Scheme::Aredis).points(0), &["a:1"]),
        build(of(Scheme::Aredis).points(3).hash(Hash::Md5), &["a:1"]),
        build(of(Scheme::Balanced).points(u32::MAX), &["a:1:4294967295", "b:1:4294967295"]),
        build(of(Scheme::Jedis).points(10), &["a:1"]),
        build(of(Scheme::Jedis).hash(Hash::Crc32), &["a:1"]),
        build(of(Scheme::Aredis), &["a:1:2"]),
        build(of(Scheme::Libmemcached), &["a:1 name=x"]),
        build(of(Scheme::Twemproxy), &["a:1/2"]),
        build(of(Scheme::Spymemcached), &["a:1"]),
        Ring::new(std::iter::repeat(Server::new("a", 1))).unwrap_err(),
        Scheme::Twemproxy.hash_named("crc32").unwrap_err(),
        "ketama".parse::<Scheme>().unwrap_err(),
        Ring::new(fleet(1)).unwrap().diff(&of(Scheme::Jedis).build(fleet(1)).unwrap()).unwrap_err(),
    ];
    errors.extend(
        ["a", "a:x", "::1:2", "a:1 b", "a:1:2 weight=3", "redis://u:secret@a:1"]
            .map(|text| text.parse::<Server>().unwrap_err()),
    );
    insta::assert_snapshot!(errors.iter().map(|error| format!("{error}\n")).collect::<String>());
}

#[test]
fn a_ring_is_send_and_sync() {
    let ring = std::sync::Arc::new(Ring::new(fleet(1)).unwrap());
    assert_eq!(std::thread::spawn(move || ring.locate("key")).join().unwrap(), 0);
}

#[test]
fn a_point_takes_at_most_21_bytes() {
    for count in [10, 100, 1_000] {
        let kept = allocation_counter::measure(|| std::mem::forget(Ring::new(fleet(count))));
        let bytes_per_point = kept.bytes_current as f64 / (180 * count) as f64;
        println!("{count} servers: {bytes_per_point:.1} bytes a point");
        assert!(bytes_per_point <= 21.0);
    }
}
