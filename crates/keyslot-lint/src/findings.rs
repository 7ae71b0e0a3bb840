//! Groups problems by kind, command and key shape, in bounded memory.

use foldhash::HashMap;
use keyslot_tags::{Checker, Escaped};

use crate::shape::append_shape;
use crate::{Finding, Kind};

/// Past this many groups, new shapes share one group for each kind and command.
const MAX_GROUPS: usize = 5_000;
/// Examples show this much of a key or tag.
const EXAMPLE_BYTES: usize = 200;

/// One occurrence of a problem.
pub(crate) struct Problem<'a> {
    pub(crate) kind: Kind,
    pub(crate) line: u64,
    /// The commands involved, such as a script and the command that it ran.
    pub(crate) commands: &'a [&'static str],
    /// None, one, or two that do not belong together.
    pub(crate) keys: &'a [&'a [u8]],
}

#[derive(Default)]
pub(crate) struct Findings {
    pub(crate) groups: Vec<Finding>,
    by_identity: HashMap<Vec<u8>, usize>,
    identity: Vec<u8>,
}

impl Findings {
    pub(crate) fn add(&mut self, checker: &Checker, problem: &Problem) {
        self.identity.clear();
        self.identity.push(problem.kind as u8);
        for command in problem.commands {
            self.identity.extend_from_slice(command.as_bytes());
            self.identity.push(0);
        }
        let without_shapes = self.identity.len();
        for key in problem.keys {
            append_shape(key, &mut self.identity);
            self.identity.push(0);
        }
        let mut group = self.by_identity.get(&self.identity);
        let is_overflow = group.is_none() && self.groups.len() >= MAX_GROUPS;
        if is_overflow {
            self.identity.truncate(without_shapes);
            group = self.by_identity.get(&self.identity);
        }
        if let Some(&group) = group {
            let group = &mut self.groups[group];
            group.count += 1;
            return;
        }
        self.by_identity.insert(self.identity.clone(), self.groups.len());
        self.groups.push(first_of_group(checker, problem, is_overflow));
    }
}

fn first_of_group(
    checker: &Checker,
    &Problem { kind, line, commands, keys }: &Problem,
    is_overflow: bool,
) -> Finding {
    let shown = |bytes: &[u8]| format!("{:.EXAMPLE_BYTES$}", Escaped(bytes));
    let shape_of = |key: &&[u8]| {
        let mut shape = Vec::new();
        append_shape(if is_overflow { b"*" } else { key }, &mut shape);
        shown(&shape)
    };
    let tags =
        checker.check(keys).err().into_iter().flat_map(|error| error.conflicts).map(|conflict| {
            let tag_of = |key| {
                conflict
                    .groups
                    .iter()
                    .find(|group| group.keys.contains(&key))
                    .map(|group| shown(&group.tag))
            };
            (conflict.style.to_string(), (0..keys.len()).map(tag_of).collect())
        });
    let suggestion = (kind != Kind::SortPattern).then(|| checker.suggest(keys)).flatten();
    Finding {
        kind,
        commands: commands.to_vec(),
        shapes: keys.iter().map(shape_of).collect(),
        count: 1,
        first_line: line,
        keys: keys.iter().map(|key| shown(key)).collect(),
        tags: tags.collect(),
        suggestion: suggestion.iter().flatten().map(|key| shown(key)).collect(),
    }
}
