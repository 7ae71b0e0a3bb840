//! What a scheme tells the engine.

use alloc::string::String;
use alloc::vec::Vec;

use crate::hash::{Dialect, Hash, md5_words, widen};
use crate::tag::TagRule;
use crate::{Ring, RingError};

/// A scheme, applied to a list of servers.
pub(crate) struct Layout {
    pub(crate) keys: KeyRules,
    /// For each server.
    pub(crate) labels: Vec<Labels>,
    pub(crate) point_hash: PointHash,
    pub(crate) ties: Ties,
    pub(crate) when_down: WhenDown,
}

/// How a key becomes a position on the circle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct KeyRules {
    pub(crate) hash: Hash,
    pub(crate) dialect: Dialect,
    pub(crate) tags: Option<TagRule>,
    /// Whether a key goes to the point before it. The circle is then mirrored.
    pub(crate) backwards: bool,
}

/// The texts that a server's points are hashed from.
pub(crate) struct Labels {
    /// Label i is these parts, joined by the number i.
    pub(crate) parts: Vec<String>,
    pub(crate) count: u64,
}

#[derive(Clone, Copy)]
pub(crate) enum PointHash {
    /// One point for each label.
    SameAsKeys,
    /// Four points for each label.
    Md5Words,
    /// One point for each label.
    Md5BigEndian,
}

/// Which server keeps a point that several claim.
#[derive(Clone, Copy)]
pub(crate) enum Ties {
    FirstListed,
    LastListed,
    /// The shortest label, then the bytewise lowest.
    ShortestName,
}

pub(crate) enum WhenDown {
    /// Keys wait for their server.
    Stay,
    /// Keys go to the next point of an active server.
    NextPoint,
    /// Keys are hashed again, up to six times.
    Rehash,
    /// The ring is rebuilt from the active servers, with these weights.
    Eject(Vec<u32>),
}

impl KeyRules {
    pub(crate) fn new(hash: Hash) -> Self {
        Self { hash, dialect: Dialect::Standard, tags: None, backwards: false }
    }

    #[inline(always)]
    pub(crate) fn position(&self, key: &[u8]) -> u64 {
        let hashed = self.tags.and_then(|rule| rule.tag(key)).unwrap_or(key);
        self.mirrored(self.hash.position(self.dialect, hashed))
    }

    #[inline]
    fn mirrored(&self, position: u64) -> u64 {
        position ^ if self.backwards { widen(u32::MAX) } else { 0 }
    }
}

impl Labels {
    /// Labels that end in their number.
    pub(crate) fn numbered(start: String, count: u64) -> Self {
        Self { parts: [start, String::new()].into(), count }
    }
}

impl Layout {
    /// The servers' indexes, ordered so that an earlier one wins a tie.
    pub(crate) fn servers_by_rank(&self) -> Vec<usize> {
        let mut servers: Vec<_> = (0..self.labels.len()).collect();
        match self.ties {
            Ties::FirstListed => {}
            Ties::LastListed => servers.reverse(),
            Ties::ShortestName => servers.sort_by_key(|&server| {
                let name = &self.labels[server].parts[0];
                (name.len(), name)
            }),
        }
        servers
    }

    /// Hashes the first `count_of(server)` labels of each server, in order of rank. Each position
    /// is paired with `rank_of(rank, label)`.
    pub(crate) fn points(
        &self,
        count_of: impl Fn(usize) -> u64,
        mut rank_of: impl FnMut(usize, u32) -> u32,
    ) -> Result<Vec<(u64, u32)>, RingError> {
        let per_label = if matches!(self.point_hash, PointHash::Md5Words) { 4 } else { 1 };
        let total = (0..self.labels.len())
            .map(&count_of)
            .fold(0, u64::saturating_add)
            .saturating_mul(per_label);
        if total == 0 {
            return Err(RingError::ZeroPoints);
        } else if total > Ring::MAX_POINTS as u64 {
            return Err(RingError::TooManyPoints { points: total });
        }

        let mut points = Vec::with_capacity(total as usize);
        let (mut label, mut digits) = (Vec::new(), itoa::Buffer::new());
        for (rank, server) in self.servers_by_rank().into_iter().enumerate() {
            let parts = &self.labels[server].parts;
            for number in 0..count_of(server) as u32 {
                let digits = digits.format(number);
                label.clear();
                label.extend_from_slice(parts[0].as_bytes());
                for part in &parts[1..] {
                    label.extend_from_slice(digits.as_bytes());
                    label.extend_from_slice(part.as_bytes());
                }
                let rank = rank_of(rank, number);
                let mut add = |position| points.push((self.keys.mirrored(position), rank));
                match self.point_hash {
                    PointHash::SameAsKeys => {
                        add(self.keys.hash.position(self.keys.dialect, &label))
                    }
                    PointHash::Md5Words => {
                        md5_words(&[&label]).map(widen).into_iter().for_each(add)
                    }
                    PointHash::Md5BigEndian => add(widen(md5_words(&[&label])[0].swap_bytes())),
                }
            }
        }
        Ok(points)
    }
}

/// How many labels the ketama clients give a server. They round to 32-bit floats after each step,
/// which is why equal weights sometimes give 39 and not 40.
#[inline]
pub(crate) fn weighted_label_count(weight: u32, total_weight: u64, servers: usize) -> u64 {
    (weight as f32 / total_weight as f32 * 160.0 / 4.0 * servers as f32) as u64
}
