//! Keys written through a real twemproxy are on the servers that the ring names.

use std::process::Command;

use keyslot_ring::{Ring, Scheme, Server};

use crate::process::{Process, Redis, command, connect, free_port};

#[test]
fn keys_are_on_the_server_that_we_name() {
    let (backends, folder) = ([(); 4].map(|()| Redis::start("")), tempfile::tempdir().unwrap());
    let mut direct = backends.each_ref().map(Redis::connect);
    let mut rng = fastrand::Rng::with_seed(1);
    for (round, &(hash_name, hash)) in Scheme::Twemproxy.hashes().iter().enumerate() {
        let lines = backends.iter().enumerate().map(|(i, backend)| {
            let name = if round % 2 == 1 { format!(" shard-{i}") } else { String::new() };
            format!("127.0.0.1:{}:{}{name}", backend.port, rng.u32(1..5))
        });
        let lines: Vec<_> = lines.collect();
        let servers = lines.iter().map(|line| line.parse::<Server>().unwrap());
        let ring = Ring::builder(Scheme::Twemproxy)
            .hash(hash)
            .tag_delimiters(*b"{}")
            .build(servers)
            .unwrap();

        let (port, config) = (free_port(), folder.path().join("nutcracker.yml"));
        let pool = format!(
            "pool:\n  listen: 127.0.0.1:{port}\n  redis: true\n  distribution: ketama\n  hash: {hash_name}\n  hash_tag: \"{{}}\"\n  servers:\n   - {}\n",
            lines.join("\n   - ")
        );
        std::fs::write(&config, pool).unwrap();
        let mut nutcracker = Command::new("nutcracker");
        nutcracker
            .args([
                "--verbose=0",
                "--stats-addr=127.0.0.1",
                &format!("--stats-port={}", free_port()),
                "--conf-file",
            ])
            .arg(&config);
        let _proxy = Process::listen(&mut nutcracker, port);

        let mut proxy = connect(port);
        for _ in 0..2_000 {
            let key: Vec<u8> = (0..rng.usize(1..30))
                .map(|_| if rng.u8(..) < 30 { b"{}"[rng.usize(..2)] } else { rng.u8(..) })
                .collect();
            command(&[b"SET", &key[..], hash_name.as_bytes()]).exec(&mut proxy).unwrap();
            let found: Option<String> =
                command(&[b"GET", &key[..]]).query(&mut direct[ring.locate(&key)]).unwrap();
            assert_eq!(found.as_deref(), Some(hash_name), "{}", key.escape_ascii());
        }
    }
}
