//! The clients' placements and hash values.

use std::iter::zip;
use std::path::Path;

use keyslot_ring::{Builder, Ring, RingError, Scheme, Server};
use serde_json::Value;

use crate::json::{each_case, list, load, number, text, texts};

pub(crate) fn hashes(path: &Path) -> usize {
    let key_sets = load(&path.with_file_name("keys.json"));
    each_case(&load(path), |case| {
        let scheme: Scheme = text(&case["scheme"]).parse().unwrap();
        let hash = scheme.hash_named(text(&case["hash"])).unwrap();
        let ring = Ring::builder(scheme).hash(hash).build([Server::new("host", 1)]).unwrap();
        let ours: Vec<_> =
            texts(&key_sets[text(&case["keys"])]).iter().map(|key| ring.key_hash(key)).collect();
        let theirs: Vec<_> = texts(&case["expect"])
            .iter()
            .map(|hex| u64::from_str_radix(hex, 16).unwrap())
            .collect();
        assert_eq!(ours, theirs, "{scheme} {hash:?}");
    })
}

pub(crate) fn placements(path: &Path) -> usize {
    let scheme: Scheme = path.file_stem().unwrap().to_str().unwrap().parse().unwrap();
    let key_sets = load(&path.with_file_name("keys.json"));
    each_case(&load(path), |case| check(scheme, case, &texts(&key_sets[text(&case["keys"])])))
}

fn check(scheme: Scheme, case: &Value, keys: &[&str]) {
    let (name, builder) = (&case["name"], builder(scheme, case));
    let servers: Vec<_> = list(&case["servers"]).iter().map(server).collect();
    if case["expect"].is_null() {
        return assert_eq!(builder.build(servers).unwrap_err(), RingError::ZeroPoints, "{name}");
    }

    // We refuse a server that is listed twice. In aredis its copies have the same points, so the
    // ring without them must give the recorded answers too.
    let distinct =
        servers.iter().enumerate().filter(|&(index, server)| !servers[..index].contains(server));
    let ring = builder
        .build(distinct.map(|(_, server)| server.clone()))
        .unwrap_or_else(|error| panic!("{name}: {error}"));
    if ring.servers().len() < servers.len() {
        assert!(
            matches!(builder.build(servers.clone()), Err(RingError::DuplicateServer { .. })),
            "{name}"
        );
    }
    let first_copy = |server: usize, is_usable: &dyn Fn(usize) -> bool| {
        (0..servers.len()).find(|&copy| servers[copy] == ring.servers()[server] && is_usable(copy))
    };

    let has = |indexes: &Value, server: usize| {
        indexes.as_array().is_some_and(|indexes| indexes.contains(&server.into()))
    };
    let ignores_state = scheme == Scheme::Aredis && case["options"]["use_only_active"] != true;
    let is_up = |server| ignores_state || !has(&case["down"], server);
    let is_healthy =
        |server| is_up(server) && (ignores_state || !has(&case["options"]["retry"], server));

    assert_eq!(keys.len(), list(&case["expect"]).len(), "{name}");
    for (key, expected) in zip(keys, list(&case["expect"])) {
        let among = |is_usable: &dyn Fn(usize) -> bool| {
            first_copy(
                ring.locate_active(key, |server| first_copy(server, is_usable).is_some())?,
                is_usable,
            )
        };
        // aredis prefers healthy servers to those waiting to retry. Where we answer none, the
        // clients use the key's usual server, although it is down.
        let usual = || first_copy(ring.locate(key), &|_| true).filter(|&server| !is_up(server));
        let answer = among(&is_healthy).or_else(|| among(&is_up)).or_else(usual);
        assert_eq!(answer, Some(number(expected)), "{name}, key {key:?}");
        if (0..servers.len()).all(is_healthy) {
            assert_eq!(
                ring.servers()[ring.locate(key)],
                servers[number::<usize>(expected)],
                "{name}, key {key:?}"
            );
        }
    }
}

fn builder(scheme: Scheme, case: &Value) -> Builder {
    let options = &case["options"];
    // The option, not the file's name, tells the redis-rb versions apart.
    let scheme = match options["point_hash"].as_str() {
        Some("crc32") => Scheme::RedisRb4,
        Some("md5_be") => Scheme::RedisRb5,
        _ => scheme,
    };
    let mut builder = Ring::builder(scheme)
        .hash(scheme.hash_named(text(&case["hash"])).unwrap())
        .auto_eject(options["auto_eject"] == true)
        .weighted(options["weighted"] == true)
        .libmemcached_format(options["format"] == "LIBMEMCACHED")
        .key_tags(options["key_tag"] == true)
        .weight_in_label(options["weight_in_label"] == true)
        .keep_db0(scheme == Scheme::RedisRb5 && options["omit_db0"] != true);
    if case["points"] != if scheme == Scheme::Aredis { 180 } else { 160 } {
        builder = builder.points(number(&case["points"]));
    }
    match options["hash_tag"].as_str().map(str::as_bytes) {
        Some(&[open, close]) => builder.tag_delimiters([open, close]),
        _ => builder,
    }
}

fn server(fields: &Value) -> Server {
    let mut server = Server::new(text(&fields["host"]), number(&fields["port"]))
        .with_db(number(&fields["db"]))
        .with_weight(number(&fields["weight"]));
    server.name = fields["name"].as_str().map(Into::into);
    server.ip = fields["ip"].as_str().map(Into::into);
    server
}
