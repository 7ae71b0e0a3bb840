use alloc::format;
use alloc::string::{String, ToString};
use core::fmt::Display;

use redis::{ErrorKind, RedisError};

use crate::TopologyError;

/// Why a topology could not be read or fetched.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant and fields")]
pub enum ReadError {
    #[error("the server is standalone, not a cluster node ({reply})")]
    Standalone { reply: String },
    #[error("authentication failed: the user or password is wrong or missing ({reply})")]
    Authentication { reply: String },
    #[error("the server's ACL refuses the command; grant +cluster|shards +cluster|slots ({reply})")]
    Denied { reply: String },
    #[error(
        "the server does not know the command; before Redis 7.0, use CLUSTER SLOTS or NODES ({reply})"
    )]
    UnknownCommand { reply: String },
    #[error("the server answered with an error: {reply}")]
    Server { reply: String },
    #[error("timed out waiting for the server")]
    TimedOut,
    #[error("the connection failed: {0}")]
    Connection(RedisError),
    #[error(
        "not a topology; expected the output of CLUSTER SHARDS, SLOTS or NODES, or a nodes.conf"
    )]
    UnknownFormat,
    #[error("{field}: {problem}")]
    Malformed { field: String, problem: String },
    #[error(transparent)]
    Invalid(#[from] TopologyError),
}

impl ReadError {
    pub(crate) fn malformed(field: impl Display, problem: impl Display) -> Self {
        Self::Malformed { field: field.to_string(), problem: problem.to_string() }
    }

    /// Says which larger part a malformed field is in.
    pub(crate) fn within(self, outer: impl Display) -> Self {
        match self {
            Self::Malformed { field, problem } => {
                Self::Malformed { field: format!("{outer}, {field}"), problem }
            }
            other => other,
        }
    }

    /// Sorts the text of an error reply.
    pub(crate) fn from_reply(reply: &str) -> Self {
        // A server that does not know HELLO or AUTH repeats its arguments, password and all.
        let reply = reply.split(", with args beginning with").next().unwrap_or_default();
        let reply: String =
            reply.chars().take(300).map(|c| if c.is_control() { ' ' } else { c }).collect();
        let says = |words| reply.to_ascii_lowercase().contains(words);
        if says("cluster support disabled") {
            Self::Standalone { reply }
        } else if reply.starts_with("NOAUTH") || reply.starts_with("WRONGPASS") {
            Self::Authentication { reply }
        } else if reply.starts_with("NOPERM") {
            Self::Denied { reply }
        } else if says("unknown subcommand") || says("unknown command") {
            Self::UnknownCommand { reply }
        } else {
            Self::Server { reply }
        }
    }
}

/// Also sorts the errors of opening a connection, such as a wrong password.
impl From<RedisError> for ReadError {
    fn from(error: RedisError) -> Self {
        if error.is_timeout() {
            Self::TimedOut
        } else if error.kind() == ErrorKind::AuthenticationFailed {
            Self::Authentication { reply: error.to_string() }
        } else if let Some(code) = error.code() {
            Self::from_reply(&format!("{code} {}", error.detail().unwrap_or_default()))
        } else {
            Self::Connection(error)
        }
    }
}
