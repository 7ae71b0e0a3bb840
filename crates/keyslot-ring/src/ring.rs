use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;
use core::fmt;

use crate::circle::Circle;
use crate::eject::Ejecting;
use crate::hash::{md5_words, widen};
use crate::layout::{KeyRules, Layout, WhenDown};
use crate::shortcut::Shortcut;
use crate::{Builder, RingError, Scheme, Server};

/// An immutable ring. Its answers are indexes into the servers as they were given.
#[derive(Clone)]
pub struct Ring {
    servers: Box<[Server]>,
    pub(crate) keys: KeyRules,
    pub(crate) circle: Circle,
    /// For each point, how far back its server's previous point is. A walk that has come a shorter
    /// way has not met that server yet, so it needs no record of whom it met.
    gaps: Box<[u32]>,
    /// The servers that have points. A very light one may have none.
    pub(crate) placed: Box<[usize]>,
    failover: Failover,
    shortcut: Shortcut,
}

#[derive(Clone)]
enum Failover {
    None,
    NextPoint,
    Rehash,
    Eject(Box<Ejecting>),
}

impl Ring {
    /// The most servers that a ring takes.
    pub const MAX_SERVERS: usize = 1 << 16;
    /// The most points that a ring takes, over all its servers.
    pub const MAX_POINTS: usize = 1 << 24;

    /// The ring of aredis's `ConsistentKeyHasher`, with its defaults: 180 points a server and CRC32.
    ///
    /// # Errors
    /// As for [`Builder::build`].
    pub fn new(servers: impl IntoIterator<Item = Server>) -> Result<Self, RingError> {
        Self::builder(Scheme::Aredis).build(servers)
    }

    /// Starts a ring of any scheme, with that client's defaults.
    pub fn builder(scheme: Scheme) -> Builder {
        Builder::new(scheme)
    }

    pub(crate) fn from_layout(servers: Vec<Server>, layout: &Layout) -> Result<Self, RingError> {
        let by_rank = layout.servers_by_rank();
        let points = layout.points(|server| layout.labels[server].count, |rank, _| rank as u32)?;
        let circle = Circle::new(points, |rank| by_rank[rank as usize] as u32);
        Ok(Self {
            keys: layout.keys,
            shortcut: Shortcut::new(&circle),
            gaps: gaps(&circle, servers.len()),
            placed: (0..servers.len()).filter(|&server| layout.labels[server].count > 0).collect(),
            failover: match &layout.when_down {
                WhenDown::Stay => Failover::None,
                WhenDown::NextPoint => Failover::NextPoint,
                WhenDown::Rehash => Failover::Rehash,
                WhenDown::Eject(weights) => {
                    Failover::Eject(Box::new(Ejecting::new(layout, weights)?))
                }
            },
            servers: servers.into(),
            circle,
        })
    }

    /// The servers, as given.
    #[must_use]
    pub fn servers(&self) -> &[Server] {
        &self.servers
    }

    /// The key's server when all are up.
    #[inline]
    #[must_use]
    pub fn locate(&self, key: impl AsRef<[u8]>) -> usize {
        self.owner_at(self.keys.position(key.as_ref()))
    }

    /// The key's server under the scheme's own rule for servers that are down.
    ///
    /// The answer is always an active server. It is `None` where the client would use one that is
    /// down: when all are, when the scheme moves no keys, or when spymemcached runs out of tries.
    /// That client's choice is then [`Ring::locate`].
    #[inline]
    pub fn locate_active(
        &self,
        key: impl AsRef<[u8]>,
        is_active: impl Fn(usize) -> bool,
    ) -> Option<usize> {
        let key = key.as_ref();
        let position = self.keys.position(key);
        let usual = || Some(self.owner_at(position)).filter(|&server| is_active(server));
        match &self.failover {
            Failover::None => usual(),
            Failover::NextPoint => usual().or_else(|| self.next_active(position, &is_active)),
            Failover::Rehash => usual().or_else(|| {
                let rehashed = (b'0'..b'6').scan(position, |position, attempt| {
                    *position = position.wrapping_add(widen(md5_words(&[&[attempt], key])[0]));
                    Some(*position)
                });
                rehashed.map(|at| self.owner_at(at)).find(|&server| is_active(server))
            }),
            Failover::Eject(ejecting) => ejecting.locate(position, is_active),
        }
    }

    /// The servers in ring order from the key, each once, for replicas and retries.
    ///
    /// The first is [`Ring::locate`]'s. A server too light to have a point is left out.
    pub fn walk<K: AsRef<[u8]>>(&self, key: K) -> impl Iterator<Item = usize> + use<'_, K> {
        let points = self.circle.points_from(self.keys.position(key.as_ref()));
        let first_meetings = points.zip(0..).filter(|&(point, walked)| self.gaps[point] > walked);
        first_meetings.map(|(point, _)| self.circle.owner(point)).take(self.placed.len())
    }

    /// The key's hash, after the scheme's tag rule, as an unsigned number.
    #[must_use]
    pub fn key_hash(&self, key: impl AsRef<[u8]>) -> u64 {
        let position = KeyRules { backwards: false, ..self.keys }.position(key.as_ref());
        if self.keys.hash == crate::Hash::Murmur64 { position } else { position >> 32 }
    }

    /// The owner of the first point from `position` whose server is active.
    #[inline]
    fn next_active(&self, position: u64, is_active: impl Fn(usize) -> bool) -> Option<usize> {
        let mut owners = self.circle.points_from(position).map(|point| self.circle.owner(point));
        let nearby = owners.by_ref().take(self.placed.len()).find(|&server| is_active(server));
        // After as many points as there are servers, go on only if the search can succeed.
        if nearby.is_some() || !self.placed.iter().any(|&server| is_active(server)) {
            return nearby;
        }
        owners.find(|&server| is_active(server))
    }

    #[inline]
    fn owner_at(&self, position: u64) -> usize {
        self.shortcut
            .owner_at(position)
            .unwrap_or_else(|| self.circle.owner(self.circle.find(position)))
    }
}

fn gaps(circle: &Circle, servers: usize) -> Box<[u32]> {
    // Points count from `len`, so that each server's last point can stand one turn earlier.
    let mut previous = vec![0; servers];
    (0..circle.len()).for_each(|point| previous[circle.owner(point)] = point);
    let gap = |point| {
        let now = circle.len() + point;
        (now - core::mem::replace(&mut previous[circle.owner(point)], now)) as u32
    };
    (0..circle.len()).map(gap).collect()
}

impl fmt::Debug for Ring {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ring")
            .field("servers", &self.servers)
            .field("points", &self.circle.len())
            .finish_non_exhaustive()
    }
}
