//! Proposes new names for keys that fail a check.

use std::collections::HashSet;

use keyslot_core::hash_tag;

use crate::{Checker, Style};

impl Checker {
    /// New names under which the keys pass, where one tag is the plain choice: a tag that they
    /// already have, or an id that they share. `None` if there is no such tag, or they pass already.
    ///
    /// ```
    /// let fixed = keyslot_tags::Checker::default().suggest(&["user:7:cart", "orders:7"]);
    /// assert_eq!(fixed.unwrap(), [&b"user:{7}:cart"[..], b"orders:{7}"]);
    /// ```
    #[must_use]
    pub fn suggest(&self, keys: &[impl AsRef<[u8]>]) -> Option<Vec<Vec<u8>>> {
        if self.same_slot(keys) {
            return None;
        }
        let keys: Vec<&[u8]> = keys.iter().map(AsRef::as_ref).collect();
        let tag = if keys.iter().any(|key| hash_tag(key).is_some()) {
            only_tag(&keys, &Style::Redis).or_else(|| only_tag(&keys, &Style::Enterprise))
        } else {
            shared_id(&keys)
        };
        // Every key gets a copy of the tag, so a huge one is no fix.
        let tag = tag.filter(|tag| tag.len() <= 256)?;
        let renamed: Vec<_> = keys.iter().map(|key| with_only_tag(key, tag)).collect();
        let stay_distinct =
            HashSet::<_>::from_iter(&renamed).len() == HashSet::<_>::from_iter(&keys).len();
        (stay_distinct && self.same_slot(&renamed)).then_some(renamed)
    }
}

/// The tag of all the keys that have one.
fn only_tag<'a>(keys: &[&'a [u8]], style: &Style) -> Option<&'a [u8]> {
    let mut tags = keys
        .iter()
        .filter_map(|key| style.hashed_part(key).ok().filter(|tag| tag.len() < key.len()));
    tags.next().filter(|first| tags.all(|tag| tag == *first))
}

/// A segment that is in every key and looks like an id. A word such as `user` would also pass the
/// check, but would put all users in one slot.
fn shared_id<'a>(keys: &[&'a [u8]]) -> Option<&'a [u8]> {
    let is_id = |segment: &&[u8]| {
        segment.iter().filter(|byte| byte.is_ascii_digit()).count() * 3 > segment.len()
            && !segment.starts_with(b"v")
    };
    let mut shared: Vec<_> = segments(keys.first()?).filter(is_id).take(8).collect();
    for key in keys {
        shared.retain(|id| segments(key).any(|segment| segment == *id));
    }
    shared.pop()
}

fn segments(key: &[u8]) -> impl Iterator<Item = &[u8]> {
    key.split(|byte| b":/".contains(byte))
}

/// Puts braces around `tag`, adding it in front if the key lacks it. Other braces become brackets.
fn with_only_tag(key: &[u8], tag: &[u8]) -> Vec<u8> {
    let find = |haystack: &[u8], before: &[u8], after: &[u8]| {
        memchr::memmem::find(haystack, &[before, tag, after].concat())
    };
    let delimited: Vec<u8> = [b":", key, b":"]
        .concat()
        .iter()
        .map(|&byte| if byte == b'/' { b':' } else { byte })
        .collect();
    let (before, colon, after): (&[u8], &[u8], &[u8]) =
        match (find(key, b"{", b"}"), find(&delimited, b":", b":")) {
            (Some(start), _) => (&key[..start], b"", &key[start + tag.len() + 2..]),
            (None, Some(start)) => (&key[..start], b"", &key[start + tag.len()..]),
            (None, None) => (b"", b":", key),
        };
    [&without_braces(before)[..], b"{", tag, b"}", colon, &without_braces(after)].concat()
}

fn without_braces(bytes: &[u8]) -> Vec<u8> {
    let replace = |&byte| match byte {
        b'{' => b'(',
        b'}' => b')',
        _ => byte,
    };
    bytes.iter().map(replace).collect()
}
