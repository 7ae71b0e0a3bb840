//! The clients' rules for hashing only part of a key.

use memchr::memchr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TagRule {
    /// From the first opening byte to the next closing byte, unless that is empty.
    Between([u8; 2]),
    /// The first `\{(.+?)\}` anywhere in the key.
    Jedis,
    /// The first `\{(.+?)\}` at the start of a line.
    RedisRb,
}

impl TagRule {
    pub(crate) fn tag(self, key: &[u8]) -> Option<&[u8]> {
        match self {
            Self::Between([open, close]) => {
                let rest = &key[memchr(open, key)? + 1..];
                Some(&rest[..memchr(close, rest)?]).filter(|tag| !tag.is_empty())
            }
            Self::Jedis => {
                // If a line's first `{` has no tag, no later one in that line has.
                let text = str::from_utf8(key).ok().filter(|text| text.contains('{'))?;
                let mut lines =
                    text.split(['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}']).map(str::as_bytes);
                lines.find_map(|line| shortest_tag(&line[memchr(b'{', line)? + 1..]))
            }
            Self::RedisRb => {
                let mut line_starts =
                    memchr::memchr_iter(b'{', key).filter(|&at| at == 0 || key[at - 1] == b'\n');
                line_starts.find_map(|open| {
                    let rest = &key[open + 1..];
                    shortest_tag(&rest[..memchr(b'\n', rest).unwrap_or(rest.len())])
                })
            }
        }
    }
}

/// Up to the first `}` that leaves at least one byte.
fn shortest_tag(after_open: &[u8]) -> Option<&[u8]> {
    Some(&after_open[..memchr(b'}', after_open.get(1..)?)? + 1])
}
