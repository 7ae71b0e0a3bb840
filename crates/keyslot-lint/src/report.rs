//! What the linter found, and its text.

use std::fmt;

/// The text shows this many findings, and as many cautions.
const SHOWN_FINDINGS: usize = 50;

/// The result of linting. All keys in it are already escaped, and long ones cut short.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// How many commands were seen.
    pub commands: u64,
    /// What would fail on a cluster, most frequent first.
    pub findings: Vec<Finding>,
    /// What may fail, depending on something that the commands do not show.
    pub cautions: Vec<Finding>,
    /// The commands that could not be checked, such as a module's, with counts; most frequent first.
    pub unknown_commands: Vec<(String, u64)>,
    /// How many times an EXEC came with no MULTI before it. Its commands were checked one by one.
    pub unchecked_transactions: u64,
    /// How many clients' open WATCH or MULTI was dropped to bound memory, after tens of thousands
    /// of newer ones.
    pub forgotten_clients: u64,
}

/// All occurrences of one kind of problem, with the same commands and key shapes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// What is wrong.
    pub kind: Kind,
    /// The command or, for a transaction or script, the commands that bring the two keys.
    pub commands: Vec<&'static str>,
    /// The keys with `*` in place of ids.
    pub shapes: Vec<String>,
    /// How often it occurs.
    pub count: u64,
    /// The line of the example, which is the first occurrence.
    pub first_line: u64,
    /// The example's keys: the one that decides the node, and the first that does not belong with it.
    pub keys: Vec<String>,
    /// Each style that fails, and the tag that it sees in each key, unless that is in doubt.
    pub tags: Vec<(String, Vec<Option<String>>)>,
    /// Names under which the example's keys would pass; empty if no fix is plain.
    pub suggestion: Vec<String>,
}

/// A kind of problem. It prints as a name such as `cross-slot`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// One command has keys in different slots.
    CrossSlot,
    /// A transaction's keys, watched ones included, are in different slots.
    Transaction,
    /// A script or function touches a key outside the slot of its declared keys, or of its first.
    UndeclaredKey,
    /// SORT's BY or GET pattern can form keys outside the sorted key's slot.
    SortPattern,
    /// A command needs a database other than 0.
    Database,
    /// A script declares no keys and touches some. This is only a caution, as it works if the client
    /// sends the script to the right node.
    KeylessScript,
}

impl Kind {
    /// How to fix it.
    #[must_use]
    pub fn advice(self) -> &'static str {
        match self {
            Self::CrossSlot => {
                "give the keys one {tag}, or split the command if it need not be atomic"
            }
            Self::Transaction => {
                "give all keys of the transaction, watched ones too, one {tag}, or use a plain pipeline"
            }
            Self::UndeclaredKey => {
                "pass the key in KEYS, and give all of the script's keys one {tag}"
            }
            Self::SortPattern => "put the sorted key's {tag} in the pattern, before any wildcard",
            Self::Database => "a cluster has only database 0; use a key prefix instead",
            Self::KeylessScript => {
                "pass the key in KEYS, or the client may send the script to any node"
            }
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::CrossSlot => "cross-slot",
            Self::Transaction => "transaction",
            Self::UndeclaredKey => "undeclared-key",
            Self::SortPattern => "sort-pattern",
            Self::Database => "database",
            Self::KeylessScript => "keyless-script",
        })
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quoted =
            |keys: &[String]| keys.iter().map(|key| format!(" \"{key}\"")).collect::<String>();
        writeln!(
            f,
            "{}x {}: {}{}",
            self.count,
            self.kind,
            self.commands.join(" + "),
            quoted(&self.shapes)
        )?;
        let example =
            if self.keys.is_empty() { String::new() } else { format!(":{}", quoted(&self.keys)) };
        writeln!(f, "  first on line {}{example}", self.first_line)?;
        // Styles usually agree, and then share a line.
        for styles in self.tags.chunk_by(|a, b| a.1 == b.1) {
            let names: Vec<_> = styles.iter().map(|(style, _)| style.as_str()).collect();
            if styles[0].1.iter().flatten().eq(&self.keys) {
                writeln!(f, "  tags ({}): none, so each key is hashed whole", names.join(", "))?;
                continue;
            }
            let tags: Vec<_> = styles[0]
                .1
                .iter()
                .map(|tag| tag.as_ref().map_or("(unproven)".into(), |tag| format!("\"{tag}\"")))
                .collect();
            writeln!(f, "  tags ({}): {}", names.join(", "), tags.join(" "))?;
        }
        writeln!(f, "  fix: {}", self.kind.advice())?;
        if !self.suggestion.is_empty() {
            writeln!(f, "  for example:{}", quoted(&self.suggestion))?;
        }
        Ok(())
    }
}

impl Report {
    /// A start, up to a colon, that the keys of two or more findings all have. Libraries such as job
    /// queues let you configure it, and making it a tag fixes all their findings at once.
    #[must_use]
    pub fn shared_prefix(&self) -> Option<&str> {
        let keys: Vec<_> = self.findings.iter().flat_map(|finding| &finding.shapes).collect();
        let first =
            keys.first().filter(|_| keys.len() > 2 && !keys.iter().any(|key| key.contains('{')))?;
        let mut prefixes = first.rmatch_indices(':').map(|(colon, _)| &first[..=colon]);
        prefixes
            .find(|prefix| !prefix.contains('*') && keys.iter().all(|key| key.starts_with(prefix)))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (label, list) in [("", &self.findings), ("caution: ", &self.cautions)] {
            list.iter()
                .take(SHOWN_FINDINGS)
                .try_for_each(|finding| writeln!(f, "{label}{finding}"))?;
            if list.len() > SHOWN_FINDINGS {
                writeln!(f, "{label}and {} less frequent ones\n", list.len() - SHOWN_FINDINGS)?;
            }
        }
        if let Some(prefix) = self.shared_prefix() {
            let tag = prefix.trim_end_matches(':');
            writeln!(
                f,
                "hint: these keys all start with \"{prefix}\". Making that \"{{{tag}}}:\" would put them in one slot, on one node."
            )?;
        }
        if !self.unknown_commands.is_empty() {
            let names: Vec<_> = self
                .unknown_commands
                .iter()
                .map(|(name, count)| format!("{name} ({count}x)"))
                .collect();
            writeln!(f, "not checked, unknown commands: {}", names.join(", "))?;
        }
        if self.unchecked_transactions > 0 {
            writeln!(
                f,
                "not checked, transactions whose MULTI is missing: {}",
                self.unchecked_transactions
            )?;
        }
        if self.forgotten_clients > 0 {
            writeln!(
                f,
                "not checked, clients that left a WATCH or MULTI open: {}",
                self.forgotten_clients
            )?;
        }
        let failures: u64 = self.findings.iter().map(|finding| finding.count).sum();
        writeln!(
            f,
            "commands: {}, findings: {}, occurrences: {failures}",
            self.commands,
            self.findings.len()
        )
    }
}
