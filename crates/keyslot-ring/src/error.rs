use alloc::string::String;

use crate::{Ring, Scheme};

/// Why a ring could not be built or compared, or a name could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant and fields")]
pub enum RingError {
    #[error("a ring needs at least one server")]
    NoServers,
    #[error("a ring takes at most {} servers", Ring::MAX_SERVERS)]
    TooManyServers,
    #[error("server {second:?} duplicates {first:?}; remove one")]
    DuplicateServer { first: String, second: String },
    #[error("the ring would have zero points; raise the point count or the weights")]
    ZeroPoints,
    #[error(
        "the ring would have {points} points, past the limit of {}; lower the point count or the weights",
        Ring::MAX_POINTS
    )]
    TooManyPoints { points: u64 },
    #[error("scheme {scheme} has no option {option}")]
    UnsupportedOption { scheme: Scheme, option: &'static str },
    #[error("scheme {scheme} has no hash {hash:?}; it has {}", .scheme.hash_names())]
    UnsupportedHash { scheme: Scheme, hash: String },
    #[error("server {server:?} does not suit scheme {scheme}: {problem}")]
    UnsuitableServer { scheme: Scheme, server: String, problem: &'static str },
    #[error("unknown scheme {name:?}; use one of {}", Scheme::ALL.map(Scheme::name).join(", "))]
    UnknownScheme { name: String },
    #[error("bad server {text:?}: {problem}; write HOST:PORT[/DB] [weight=N] [name=NAME] [ip=IP]")]
    BadServer { text: String, problem: &'static str },
    #[error("the rings hash keys differently, so their hash spaces cannot be compared")]
    Incomparable,
}
