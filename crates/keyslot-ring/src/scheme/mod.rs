//! The schemes. Each says how points are labelled and hashed, how ties fall and what happens when a
//! server is down. They decide where users' data lies, so none ever changes.

mod aredis;
mod balanced;
mod jedis;
mod ketama;
mod redis_rb;

use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;
use core::str::FromStr;

use crate::layout::Layout;
use crate::{Builder, Hash, RingError, Server};

/// Whose placement a ring follows. It parses from, and prints as, its [name](Scheme::name).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scheme {
    /// aredis's `ConsistentKeyHasher`.
    Aredis,
    /// spymemcached's `KetamaNodeLocator`.
    Spymemcached,
    /// twemproxy with `distribution: ketama`.
    Twemproxy,
    /// libmemcached with `MEMCACHED_BEHAVIOR_KETAMA_WEIGHTED`.
    Libmemcached,
    /// Jedis's `Sharded`.
    Jedis,
    /// `Redis::Distributed` of redis-rb 4.
    RedisRb4,
    /// `Redis::Distributed` of redis-rb 5.
    RedisRb5,
    /// For new fleets. It ignores the order of the servers, and moves keys only to an added server
    /// or from a removed one. Each unit of weight has 4,096 points, so keep weights small.
    Balanced,
}

impl Scheme {
    /// Every scheme.
    pub const ALL: [Self; 8] = [
        Self::Aredis,
        Self::Spymemcached,
        Self::Twemproxy,
        Self::Libmemcached,
        Self::Jedis,
        Self::RedisRb4,
        Self::RedisRb5,
        Self::Balanced,
    ];

    /// The name in lower case, such as `redis-rb-5`.
    #[must_use]
    pub fn name(self) -> &'static str {
        match self {
            Self::Aredis => "aredis",
            Self::Spymemcached => "spymemcached",
            Self::Twemproxy => "twemproxy",
            Self::Libmemcached => "libmemcached",
            Self::Jedis => "jedis",
            Self::RedisRb4 => "redis-rb-4",
            Self::RedisRb5 => "redis-rb-5",
            Self::Balanced => "balanced",
        }
    }

    /// The scheme's hashes as its client spells them. The first is the default.
    #[must_use]
    pub fn hashes(self) -> &'static [(&'static str, Hash)] {
        match self {
            Self::Aredis => &[
                ("CRC_HASH", Hash::Crc32),
                ("NATIVE_HASH", Hash::Java),
                ("AREDIS_HASH", Hash::Aredis),
                ("FNV1_32_HASH", Hash::Fnv1_32),
                ("FNV1A_32_HASH", Hash::Fnv1a32),
                ("FNV1_64_HASH", Hash::Fnv1_64),
                ("FNV1A_64_HASH", Hash::Fnv1a64),
                ("KETAMA_HASH", Hash::Md5),
            ],
            Self::Spymemcached => &[("KETAMA_HASH", Hash::Md5)],
            // twemproxy's `crc32` is another function than its `crc32a`, and is not offered.
            Self::Twemproxy => &[
                ("fnv1a_64", Hash::Fnv1a64),
                ("fnv1_64", Hash::Fnv1_64),
                ("fnv1a_32", Hash::Fnv1a32),
                ("fnv1_32", Hash::Fnv1_32),
                ("md5", Hash::Md5),
                ("crc32a", Hash::Crc32),
                ("murmur", Hash::Murmur2),
            ],
            Self::Libmemcached => &[("md5", Hash::Md5)],
            Self::Jedis => &[("MURMUR_HASH", Hash::Murmur64), ("MD5", Hash::Md5)],
            Self::RedisRb4 | Self::RedisRb5 => &[("crc32", Hash::Crc32)],
            Self::Balanced => &[("xxh3", Hash::Xxh3)],
        }
    }

    /// The hash that the scheme's client calls `name`, in any letter case.
    ///
    /// # Errors
    /// If it is not one of [`Scheme::hashes`].
    pub fn hash_named(self, name: &str) -> Result<Hash, RingError> {
        let found = self.hashes().iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        found
            .map(|&(_, hash)| hash)
            .ok_or_else(|| RingError::UnsupportedHash { scheme: self, hash: name.into() })
    }

    pub(crate) fn hash_names(self) -> String {
        self.hashes().iter().map(|&(name, _)| name).collect::<Vec<_>>().join(", ")
    }

    pub(crate) fn layout(
        self,
        options: &Builder,
        hash: Hash,
        servers: &[Server],
    ) -> Result<Layout, RingError> {
        for server in servers {
            if let Some(problem) = self.objection(options, server) {
                return Err(RingError::UnsuitableServer {
                    scheme: self,
                    server: server.to_string(),
                    problem,
                });
            }
        }
        let layout = match self {
            Self::Aredis => aredis::layout,
            Self::Spymemcached => ketama::spymemcached,
            Self::Twemproxy => ketama::twemproxy,
            Self::Libmemcached => ketama::libmemcached,
            Self::Jedis => jedis::layout,
            Self::RedisRb4 | Self::RedisRb5 => redis_rb::layout,
            Self::Balanced => balanced::layout,
        };
        Ok(layout(options, hash, servers))
    }

    /// Why the client could not be configured with this server.
    fn objection(self, options: &Builder, server: &Server) -> Option<&'static str> {
        use Scheme::{Aredis, Balanced, Libmemcached, RedisRb4, RedisRb5, Spymemcached, Twemproxy};
        let is_hostname = server.host.parse::<core::net::IpAddr>().is_err();
        Some(match self {
            Aredis | RedisRb4 | RedisRb5 if server.weight != 1 => "it has no weights",
            Spymemcached if server.weight != 1 && !options.weighted => {
                "weights need the option weighted"
            }
            Twemproxy | Balanced if server.weight == 0 => "a weight of 0 would give it zero points",
            Aredis | Spymemcached | Libmemcached if server.name.is_some() => "it has no names",
            Spymemcached | Twemproxy | Libmemcached if server.db != 0 => {
                "its servers have no database number"
            }
            Spymemcached if is_hostname && server.ip.is_none() && !options.libmemcached_format => {
                "it hashes the address that a hostname resolves to, so give the ip too"
            }
            _ if self != Spymemcached && server.ip.is_some() => "it does not use a resolved ip",
            _ => return None,
        })
    }
}

impl fmt::Display for Scheme {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Scheme {
    type Err = RingError;

    fn from_str(name: &str) -> Result<Self, RingError> {
        Self::ALL
            .into_iter()
            .find(|scheme| scheme.name() == name)
            .ok_or_else(|| RingError::UnknownScheme { name: name.into() })
    }
}
