//! A sharded cache client with failover. The servers are maps in memory; put your connections there.

use std::collections::HashMap;

use keyslot_ring::{Ring, RingError, Scheme, Server};

#[derive(Default)]
struct Connection {
    is_down: bool,
    data: HashMap<String, String>,
}

struct Client {
    ring: Ring,
    /// In the same order as the ring's servers.
    connections: Vec<Connection>,
}

impl Client {
    fn route(&self, key: &str) -> Option<usize> {
        self.ring.locate_active(key, |server| !self.connections[server].is_down)
    }

    /// Writes to two servers. The second is where reads go if the first fails.
    fn set(&mut self, key: &str, value: &str) {
        let active = self.ring.walk(key).filter(|&server| !self.connections[server].is_down);
        for server in active.take(2).collect::<Vec<_>>() {
            self.connections[server].data.insert(key.into(), value.into());
        }
    }

    fn get(&self, key: &str) -> Option<(&Server, &String)> {
        let server = self.route(key)?;
        Some((&self.ring.servers()[server], self.connections[server].data.get(key)?))
    }
}

fn main() -> Result<(), RingError> {
    let servers =
        ["a", "b", "c"].map(|name| Server::new(format!("cache-{name}.example.com"), 6379));
    let connections = servers.iter().map(|_| Connection::default()).collect();
    let mut client = Client { ring: Ring::builder(Scheme::Balanced).build(servers)?, connections };

    client.set("user:1", "alice");
    while let Some((server, value)) = client.get("user:1") {
        println!("read {value} from {server}, which now fails");
        let failed = client.route("user:1").expect("the read just used it");
        client.connections[failed].is_down = true;
    }
    println!("both copies are down: a cache miss");
    Ok(())
}
