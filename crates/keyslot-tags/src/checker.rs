use std::borrow::Cow;
use std::ops::Range;

use smallvec::SmallVec;

use crate::namespaced::Namespaced;
use crate::{Conflict, CrossSlot, Style, StyleError};

static BUILT_IN: [Style; 2] = [Style::Redis, Style::Enterprise];

/// Proves that keys share a slot under each of its styles. The default has both built-in ones.
#[derive(Clone, Debug)]
pub struct Checker {
    styles: Cow<'static, [Style]>,
    /// The namespace and its colon, or nothing.
    prefix: Vec<u8>,
    /// Whether keys with one plain tag hash that tag under every style, namespace and all.
    plain_tags_decide: bool,
}

impl Default for Checker {
    fn default() -> Self {
        Self { styles: Cow::Borrowed(&BUILT_IN), prefix: Vec::new(), plain_tags_decide: true }
    }
}

impl Checker {
    /// A checker of these styles.
    ///
    /// # Errors
    /// If there are none, as every check would pass.
    pub fn new(styles: impl IntoIterator<Item = Style>) -> Result<Self, StyleError> {
        let styles: Cow<_> = styles.into_iter().collect();
        if styles.is_empty() {
            return Err(StyleError::NoStyles);
        }
        Ok(Self::from_parts(styles, Vec::new()))
    }

    /// Checks each key as `namespace:key`. An empty namespace still adds the colon.
    #[must_use]
    pub fn with_namespace(self, namespace: impl AsRef<[u8]>) -> Self {
        Self::from_parts(self.styles, [namespace.as_ref(), b":"].concat())
    }

    fn from_parts(styles: Cow<'static, [Style]>, prefix: Vec<u8>) -> Self {
        let built_in = styles.iter().all(|style| matches!(style, Style::Redis | Style::Enterprise));
        Self {
            plain_tags_decide: built_in && special_bytes(&prefix).next().is_none(),
            styles,
            prefix,
        }
    }

    /// The styles that are checked.
    #[must_use]
    pub fn styles(&self) -> &[Style] {
        &self.styles
    }

    /// The key as the server sees it, behind the namespace if there is one.
    #[must_use]
    pub fn full_key(&self, key: impl AsRef<[u8]>) -> Vec<u8> {
        [&self.prefix, key.as_ref()].concat()
    }

    /// Whether the keys provably share a slot. No keys, or one, do.
    ///
    /// It stops reading at the first key that fails. With the built-in styles it never allocates.
    pub fn same_slot(&self, keys: impl IntoIterator<Item: AsRef<[u8]>>) -> bool {
        let mut keys = keys.into_iter();
        let Some(first) = keys.next() else { return true };
        let Some(second) = keys.next() else { return true };
        let mut reference = Reference::new(self, first.as_ref());
        reference.agrees_with(second.as_ref())
            && keys.all(|key| reference.agrees_with(key.as_ref()))
    }

    /// As [`Checker::same_slot`], with the reason for a failure.
    ///
    /// The error holds every key, and an iterator can be read only once, so keys are set aside as
    /// they pass. The first 1,024 stay on the stack; to pass more than that with no allocation, call
    /// `same_slot` first.
    ///
    /// # Errors
    /// If any style cannot prove that the keys share a slot.
    pub fn check(&self, keys: impl IntoIterator<Item: AsRef<[u8]>>) -> Result<(), CrossSlot> {
        let mut kept = SmallVec::<[_; 1_024]>::new();
        kept.extend(keys);
        if self.same_slot(&kept) {
            return Ok(());
        }
        Err(self.explain(kept.iter().map(|key| key.as_ref().to_vec()).collect()))
    }

    #[cold]
    fn explain(&self, keys: Vec<Vec<u8>>) -> CrossSlot {
        CrossSlot {
            namespace: self.prefix.strip_suffix(b":").map(<[u8]>::to_vec),
            conflicts: self
                .styles
                .iter()
                .filter_map(|style| Conflict::find(style, &self.prefix, &keys))
                .collect(),
            keys,
        }
    }
}

/// The first key, which all others are compared with.
struct Reference<'a> {
    checker: &'a Checker,
    key: &'a [u8],
    plain_tag: Option<&'a [u8]>,
    /// For each style; filled when a key first needs more than `plain_tag`.
    ranges: SmallVec<[Option<Range<usize>>; 4]>,
}

impl<'a> Reference<'a> {
    #[inline]
    fn new(checker: &'a Checker, key: &'a [u8]) -> Self {
        let plain_tag = if checker.plain_tags_decide { plain_tag(key) } else { None };
        Self { checker, key, plain_tag, ranges: SmallVec::new() }
    }

    #[inline]
    fn agrees_with(&mut self, key: &[u8]) -> bool {
        (self.plain_tag.is_some() && self.plain_tag == plain_tag(key)) || self.agrees_by_style(key)
    }

    fn agrees_by_style(&mut self, key: &[u8]) -> bool {
        if key == self.key {
            return true;
        }
        let Checker { styles, prefix, .. } = self.checker;
        let [ours, theirs] = [self.key, key].map(|key| Namespaced { prefix, key });
        if self.ranges.is_empty() {
            styles.iter().for_each(|style| self.ranges.push(ours.proven_range(style)));
        }
        styles.iter().zip(&self.ranges).all(|(style, our_range)| {
            match (our_range, theirs.proven_range(style)) {
                (Some(a), Some(b)) => same_bytes(ours.split(a.clone()), theirs.split(b)),
                _ => false,
            }
        })
    }
}

/// The tag of a key that has one pair of braces and no line feed. Both built-in styles hash it.
#[inline]
fn plain_tag(key: &[u8]) -> Option<&[u8]> {
    let mut specials = special_bytes(key);
    match &key[specials.next()?..=specials.next()?] {
        [b'{', tag @ .., b'}'] if !tag.is_empty() && specials.next().is_none() => Some(tag),
        _ => None,
    }
}

#[inline]
fn special_bytes(key: &[u8]) -> impl Iterator<Item = usize> {
    memchr::memchr3_iter(b'{', b'}', b'\n', key)
}

fn same_bytes((a_head, a_tail): (&[u8], &[u8]), (b_head, b_tail): (&[u8], &[u8])) -> bool {
    if a_head.len() == b_head.len() {
        // glibc's AVX-512 memcmp is very slow on the dangling pointer of an empty prefix.
        (a_head.is_empty() || a_head == b_head) && a_tail == b_tail
    } else {
        a_head.iter().chain(a_tail).eq(b_head.iter().chain(b_tail))
    }
}
