//! The error of a failed check.

use std::collections::HashMap;
use std::fmt;

use crate::namespaced::Namespaced;
use crate::{Escaped, Style};

/// How many entries of each list the text shows.
const SHOWN_ITEMS: usize = 4;
/// How many bytes of each key or tag the text shows.
const SHOWN_BYTES: usize = 64;

/// Keys that may not share a slot. The text starts with `CROSSSLOT`, and stays short.
#[derive(Clone)]
#[non_exhaustive]
pub struct CrossSlot {
    /// The checker's namespace.
    pub namespace: Option<Vec<u8>>,
    /// The keys as given, without the namespace.
    pub keys: Vec<Vec<u8>>,
    /// One entry for each style that fails.
    pub conflicts: Vec<Conflict>,
}

/// How one style splits the keys.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Conflict {
    /// The style that fails.
    pub style: Style,
    /// The distinct tags, in order of first use.
    pub groups: Vec<TagGroup>,
    /// The keys whose tag is in doubt, for a line feed or for matching no rule, as indexes into
    /// [`CrossSlot::keys`].
    pub unproven: Vec<usize>,
}

/// The keys behind one tag.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TagGroup {
    /// The hashed bytes. For a key without a tag, that is the whole key with its namespace.
    pub tag: Vec<u8>,
    /// Indexes into [`CrossSlot::keys`].
    pub keys: Vec<usize>,
}

impl Conflict {
    /// `keys` must not all be the same.
    pub(crate) fn find(style: &Style, prefix: &[u8], keys: &[Vec<u8>]) -> Option<Self> {
        let (mut groups, mut unproven) = (Vec::new(), Vec::new());
        let mut group_of_tag = HashMap::new();
        for (index, key) in keys.iter().enumerate() {
            let key = Namespaced { prefix, key };
            let Some(range) = key.proven_range(style) else {
                unproven.push(index);
                continue;
            };
            let group = *group_of_tag.entry(key.joined(range)).or_insert_with_key(|tag| {
                groups.push(TagGroup { tag: tag.to_vec(), keys: Vec::new() });
                groups.len() - 1
            });
            groups[group].keys.push(index);
        }
        (groups.len() > 1 || !unproven.is_empty()).then(|| Self {
            style: style.clone(),
            groups,
            unproven,
        })
    }
}

impl fmt::Display for CrossSlot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let keys_at = |indexes: &[usize]| {
            list(indexes, |&index| self.keys.get(index).map(|key| quoted(key)).unwrap_or_default())
        };
        write!(f, "CROSSSLOT keys {}", list(&self.keys, |key| quoted(key)))?;
        if let Some(namespace) = &self.namespace {
            write!(f, " in namespace {}", quoted(namespace))?;
        }
        f.write_str(" may not share a slot")?;
        for Conflict { style, groups, unproven } in &self.conflicts {
            if groups.len() > 1 {
                let tags = list(groups, |group| {
                    format!("{} ({})", quoted(&group.tag), keys_at(&group.keys))
                });
                write!(f, "; style {style} sees {} tags: {tags}", groups.len())?;
            }
            if !unproven.is_empty() {
                let cause = match style {
                    Style::Enterprise => "a line feed comes before the last }",
                    _ => "no rule matches, or there is a line feed",
                };
                write!(f, "; style {style} leaves {} unproven: {cause}", keys_at(unproven))?;
            }
        }
        Ok(())
    }
}

/// The same short text, as `unwrap` and `main` print this form.
impl fmt::Debug for CrossSlot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for CrossSlot {}

fn quoted(bytes: &[u8]) -> String {
    format!("\"{:.SHOWN_BYTES$}\"", Escaped(bytes))
}

fn list<T>(items: &[T], show: impl Fn(&T) -> String) -> String {
    let shown = items.iter().take(SHOWN_ITEMS).map(show).collect::<Vec<_>>().join(", ");
    match items.len().saturating_sub(SHOWN_ITEMS) {
        0 => shown,
        hidden => format!("{shown} and {hidden} more"),
    }
}
