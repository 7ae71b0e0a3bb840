//! The state of the clients that are in a transaction or watch keys.

use foldhash::HashMap;

/// A client that disconnects leaves no line in a trace, so old state has to be dropped. Each of
/// the two generations may hold this many bytes, enough for about 30,000 open transactions.
const GENERATION_BYTES: usize = 10 << 20;
/// What an entry costs besides its text, with room for the map to grow.
const ENTRY_BYTES: usize = 300;

#[derive(Default)]
pub(crate) struct Transaction {
    /// Whether MULTI was sent. Before that, the keys are watched ones.
    pub(crate) is_open: bool,
    /// The first key, which decides the node, and the command that brought it.
    pub(crate) anchor: Option<(&'static str, Vec<u8>)>,
    /// The first key that does not belong with the anchor.
    pub(crate) stray: Option<Stray>,
}

pub(crate) struct Stray {
    pub(crate) line: u64,
    pub(crate) command: &'static str,
    pub(crate) key: Vec<u8>,
}

#[derive(Default)]
pub(crate) struct Clients {
    recent: HashMap<Vec<u8>, Transaction>,
    older: HashMap<Vec<u8>, Transaction>,
    recent_bytes: usize,
    pub(crate) forgotten: u64,
}

impl Clients {
    /// Takes the client's state out, with the map's copy of its name for `put` to reuse.
    pub(crate) fn take(&mut self, client: &[u8]) -> Option<(Vec<u8>, Transaction)> {
        let recent = self.recent.remove_entry(client);
        self.recent_bytes -=
            recent.as_ref().map_or(0, |(client, transaction)| size(client, transaction));
        recent.or_else(|| self.older.remove_entry(client))
    }

    pub(crate) fn put(&mut self, client: Vec<u8>, transaction: Transaction) {
        if self.recent_bytes > GENERATION_BYTES {
            self.forgotten += self.older.len() as u64;
            self.older = std::mem::take(&mut self.recent);
            self.recent_bytes = 0;
        }
        self.recent_bytes += size(&client, &transaction);
        self.recent.insert(client, transaction);
    }
}

fn size(client: &[u8], Transaction { anchor, stray, .. }: &Transaction) -> usize {
    ENTRY_BYTES
        + client.len()
        + anchor.as_ref().map_or(0, |(_, key)| key.len())
        + stray.as_ref().map_or(0, |stray| stray.key.len())
}
