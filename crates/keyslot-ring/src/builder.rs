use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::ToString;
use alloc::vec::Vec;

use crate::{Hash, Ring, RingError, Scheme, Server};

/// A scheme and its options; see [`Ring::builder`].
///
/// Each option names the schemes that have it. Setting it on another is an error in
/// [`Builder::build`], as a setting that was ignored would put keys on the wrong server.
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder {
    pub(crate) scheme: Scheme,
    pub(crate) hash: Option<Hash>,
    pub(crate) points: Option<u32>,
    pub(crate) tag_delimiters: Option<[u8; 2]>,
    pub(crate) key_tags: bool,
    pub(crate) auto_eject: bool,
    pub(crate) weighted: bool,
    pub(crate) libmemcached_format: bool,
    pub(crate) weight_in_label: bool,
    pub(crate) keep_db0: bool,
}

impl Builder {
    pub(crate) fn new(scheme: Scheme) -> Self {
        Self {
            scheme,
            hash: None,
            points: None,
            tag_delimiters: None,
            key_tags: false,
            auto_eject: false,
            weighted: false,
            libmemcached_format: false,
            weight_in_label: false,
            keep_db0: false,
        }
    }

    /// One of [`Scheme::hashes`] or, for aredis and balanced, [`Hash::Custom`].
    pub fn hash(self, hash: Hash) -> Self {
        Self { hash: Some(hash), ..self }
    }

    /// aredis, redis-rb and balanced: the points for each server or unit of weight.
    pub fn points(self, points: u32) -> Self {
        Self { points: Some(points), ..self }
    }

    /// twemproxy and balanced: hashes only what is between these two bytes, as `hash_tag` does.
    pub fn tag_delimiters(self, open_and_close: [u8; 2]) -> Self {
        Self { tag_delimiters: Some(open_and_close), ..self }
    }

    /// Jedis: uses `DEFAULT_KEY_TAG_PATTERN`. Jedis applies it to `String` keys only.
    pub fn key_tags(self, on: bool) -> Self {
        Self { key_tags: on, ..self }
    }

    /// twemproxy and libmemcached: [`Ring::locate_active`] answers as a ring rebuilt from the active
    /// servers, as with `auto_eject_hosts` or `REMOVE_FAILED_SERVERS`.
    pub fn auto_eject(self, on: bool) -> Self {
        Self { auto_eject: on, ..self }
    }

    /// spymemcached: the client is given weights. Equal weights can place keys unlike none.
    pub fn weighted(self, on: bool) -> Self {
        Self { weighted: on, ..self }
    }

    /// spymemcached: names servers in the `LIBMEMCACHED` format.
    pub fn libmemcached_format(self, on: bool) -> Self {
        Self { libmemcached_format: on, ..self }
    }

    /// Jedis: labels named shards as versions 2.8 and 2.9 do.
    pub fn weight_in_label(self, on: bool) -> Self {
        Self { weight_in_label: on, ..self }
    }

    /// redis-rb 5: keeps `/0` in a server's identity, as redis-client before 0.21.0 does.
    pub fn keep_db0(self, on: bool) -> Self {
        Self { keep_db0: on, ..self }
    }

    /// Builds the ring. List the servers in the order that the other clients have them.
    ///
    /// # Errors
    /// If there are no servers or duplicates, no points or too many, or the scheme lacks an option
    /// that is set here or on a server.
    pub fn build(&self, servers: impl IntoIterator<Item = Server>) -> Result<Ring, RingError> {
        let servers: Vec<_> = servers.into_iter().take(Ring::MAX_SERVERS + 1).collect();
        match servers.len() {
            0 => return Err(RingError::NoServers),
            count if count > Ring::MAX_SERVERS => return Err(RingError::TooManyServers),
            _ => {}
        }
        self.check_options()?;
        let layout = self.scheme.layout(self, self.chosen_hash()?, &servers)?;
        check_distinct(&servers, servers.iter().map(|server| (server.address(), &server.name)))?;
        check_distinct(&servers, layout.labels.iter().map(|labels| &labels.parts))?;
        Ring::from_layout(servers, &layout)
    }

    fn check_options(&self) -> Result<(), RingError> {
        use Scheme::{
            Aredis, Balanced, Jedis, Libmemcached, RedisRb4, RedisRb5, Spymemcached, Twemproxy,
        };
        let options: [(_, _, &[Scheme]); 8] = [
            ("points", self.points.is_some(), &[Aredis, RedisRb4, RedisRb5, Balanced]),
            ("tag-delimiters", self.tag_delimiters.is_some(), &[Twemproxy, Balanced]),
            ("key-tags", self.key_tags, &[Jedis]),
            ("auto-eject", self.auto_eject, &[Twemproxy, Libmemcached]),
            ("weighted", self.weighted, &[Spymemcached]),
            ("libmemcached-format", self.libmemcached_format, &[Spymemcached]),
            ("weight-in-label", self.weight_in_label, &[Jedis]),
            ("keep-db0", self.keep_db0, &[RedisRb5]),
        ];
        match options.iter().find(|(_, is_set, schemes)| *is_set && !schemes.contains(&self.scheme))
        {
            Some((option, ..)) => Err(RingError::UnsupportedOption { scheme: self.scheme, option }),
            None => Ok(()),
        }
    }

    fn chosen_hash(&self) -> Result<Hash, RingError> {
        let offered = self.scheme.hashes();
        match self.hash {
            None => Ok(offered[0].1),
            Some(hash @ Hash::Custom(_))
                if matches!(self.scheme, Scheme::Aredis | Scheme::Balanced) =>
            {
                Ok(hash)
            }
            Some(hash) if offered.iter().any(|&(_, known)| known == hash) => Ok(hash),
            Some(Hash::Custom(_)) => {
                Err(RingError::UnsupportedOption { scheme: self.scheme, option: "custom hash" })
            }
            Some(hash) => {
                Err(RingError::UnsupportedHash { scheme: self.scheme, hash: format!("{hash:?}") })
            }
        }
    }
}

fn check_distinct(
    servers: &[Server],
    identities: impl Iterator<Item: Ord>,
) -> Result<(), RingError> {
    let mut seen = BTreeMap::new();
    for (server, identity) in servers.iter().zip(identities) {
        if let Some(first) = seen.insert(identity, server) {
            return Err(RingError::DuplicateServer {
                first: first.to_string(),
                second: server.to_string(),
            });
        }
    }
    Ok(())
}
