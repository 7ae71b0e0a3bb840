//! Follows commands through transactions and scripts, as a cluster would judge them.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::{fmt, iter, mem};

use keyslot_tags::{Checker, Escaped, Slot};

use crate::clients::{Bytes, Clients, Stray, Transaction};
use crate::command::{Command, Role};
use crate::findings::{Findings, Problem};
use crate::key_spec::Arguments;
use crate::{Kind, Report};

/// Past this many names, unknown commands are counted together.
const MAX_UNKNOWN_NAMES: usize = 1_000;

/// Takes commands in the order that the server ran them, and collects a [`Report`].
///
/// Its memory is bounded however many commands and clients it sees.
#[derive(Default)]
pub struct Linter {
    checker: Checker,
    split_by_client: Vec<&'static str>,
    clients: Clients,
    /// Scripts run one at a time, so a script's commands follow it directly.
    script: Script,
    findings: Findings,
    /// The first finding of the current command.
    verdict: Option<Kind>,
    commands: u64,
    unknown: BTreeMap<Vec<u8>, u64>,
    unchecked_transactions: u64,
    has_seen_database: bool,
}

#[derive(Default)]
struct Script {
    /// `None` if no script is known to run.
    command: Option<&'static str>,
    /// The key that decides the script's node.
    anchor: Option<Bytes>,
    /// Whether a cluster would have stopped it by now. One run makes one finding at most.
    is_refused: bool,
}

/// A name that is no Redis 8 or Valkey 9 command.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown command {name:?}")]
#[non_exhaustive]
pub struct UnknownCommand {
    /// The name at fault.
    pub name: String,
}

impl Linter {
    /// A linter that compares keys with `checker`. The default checks both built-in styles.
    #[must_use]
    pub fn new(checker: Checker) -> Self {
        Self { checker, ..Self::default() }
    }

    /// Accepts a command, such as MGET or DEL, that your client splits by slot. No client can do
    /// that inside a transaction or script, so there it is still checked.
    ///
    /// # Errors
    /// If there is no such command.
    pub fn allow(&mut self, name: &str) -> Result<(), UnknownCommand> {
        let command = Command::named(name.as_bytes())
            .ok_or_else(|| UnknownCommand { name: name.to_owned() })?;
        self.split_by_client.push(command.name);
        Ok(())
    }

    /// Checks a client's command, whose name is the first argument, and returns what is wrong.
    ///
    /// `line` is any number by which you can find the command again, and `client` anything that tells
    /// connections apart. A transaction is judged at its EXEC.
    pub fn command(
        &mut self,
        line: u64,
        client: impl AsRef<[u8]>,
        arguments: &[impl AsRef<[u8]>],
    ) -> Option<Kind> {
        self.run(line, Some(client.as_ref()), Command::find(arguments), arguments)
    }

    /// Checks a command that was run by the script or function last passed to [`Linter::command`].
    pub fn script_command(&mut self, line: u64, arguments: &[impl AsRef<[u8]>]) -> Option<Kind> {
        self.run(line, None, Command::find(arguments), arguments)
    }

    /// What was found so far.
    #[must_use]
    pub fn report(&self) -> Report {
        let mut groups = self.findings.groups.clone();
        groups.sort_by_key(|finding| (Reverse(finding.count), finding.first_line));
        let (cautions, findings) =
            groups.into_iter().partition(|finding| finding.kind == Kind::KeylessScript);
        let mut unknown_commands: Vec<_> =
            self.unknown.iter().map(|(name, &count)| (Escaped(name).to_string(), count)).collect();
        unknown_commands.sort_by_key(|&(_, count)| Reverse(count));
        Report {
            commands: self.commands,
            findings,
            cautions,
            unknown_commands,
            unchecked_transactions: self.unchecked_transactions,
            forgotten_clients: self.clients.forgotten,
        }
    }

    /// `client` is `None` for a script's command, and `command` for an unknown one.
    pub(crate) fn run<A: Arguments + ?Sized>(
        &mut self,
        line: u64,
        client: Option<&[u8]>,
        command: Option<&Command>,
        arguments: &A,
    ) -> Option<Kind> {
        self.commands += 1;
        self.verdict = None;
        if let Some(client) = client {
            self.clients.switch_to(client);
            (self.script.command, self.script.anchor, self.script.is_refused) = (None, None, false);
        }
        let Some(command) = command else {
            self.count_unknown(arguments);
            return None;
        };
        if command.needs_another_database(arguments) {
            self.has_seen_database |= command.role == Role::Select;
            self.found(Kind::Database, line, &[command.name], &[]);
        }
        if command.role == Role::Sort {
            self.check_sort_patterns(line, command, arguments);
        }
        match client {
            Some(_) => self.follow_client(line, command, arguments),
            None => self.follow_script(line, command, arguments),
        }
        self.verdict
    }

    /// Reports a client outside database 0, if the SELECT that took it there came before the trace.
    pub(crate) fn saw_another_database(&mut self, line: u64) {
        if !mem::replace(&mut self.has_seen_database, true) {
            self.found(Kind::Database, line, &["SELECT"], &[]);
        }
    }

    fn follow_client<A: Arguments + ?Sized>(
        &mut self,
        line: u64,
        command: &Command,
        arguments: &A,
    ) {
        let is_in_multi = self.clients.current.is_open;
        let mut keys = command.keys(arguments);
        let first_key = keys.next();
        let pair = first_key.and_then(|first| Some([first, self.first_stray(first, keys)?]));
        if let Some(pair) = pair
            && (is_in_multi || !self.split_by_client.contains(&command.name))
        {
            self.found(Kind::CrossSlot, line, &[command.name], &pair);
        }
        let transaction = &mut self.clients.current;
        match (command.role, is_in_multi) {
            (Role::Reset, _) | (Role::Discard, true) | (Role::Unwatch, false) => {
                *transaction = Transaction::default()
            }
            (Role::Exec, true) => {
                if let Transaction { anchor: Some((first, anchor)), stray: Some(stray), .. } =
                    mem::take(transaction)
                {
                    self.found(
                        Kind::Transaction,
                        stray.line,
                        &[first, stray.command],
                        &[&anchor, &stray.key],
                    );
                }
            }
            (Role::Exec, false) => self.unchecked_transactions += 1,
            // A second MULTI most likely comes from a new client on the same address.
            (Role::Multi, true) => {
                *transaction = Transaction { is_open: true, ..Transaction::default() }
            }
            (Role::Multi, false) => transaction.is_open = true,
            // The server refuses WATCH inside MULTI.
            (Role::Watch, true) => {}
            (Role::Watch, false) | (_, true) => {
                first_key
                    .into_iter()
                    .for_each(|key| self.join_transaction(line, command.name, key));
            }
            (_, false) => {}
        }
        if command.role == Role::Script {
            self.script = Script {
                command: Some(command.name),
                anchor: first_key.map(Bytes::from_slice),
                is_refused: pair.is_some(),
            };
        }
    }

    fn follow_script<A: Arguments + ?Sized>(
        &mut self,
        line: u64,
        command: &Command,
        arguments: &A,
    ) {
        let mut keys = command.keys(arguments).peekable();
        let Some(&first_key) = keys.peek().filter(|_| !self.script.is_refused) else { return };
        let anchor = self.script.anchor.take().unwrap_or_else(|| {
            self.route_keyless_script(line, command, first_key);
            Bytes::from_slice(first_key)
        });
        if let Some(stray) = self.first_stray(&anchor, keys) {
            self.script.is_refused = true;
            let script = self.script.command.unwrap_or("EVAL");
            self.found(Kind::UndeclaredKey, line, &[script, command.name], &[&anchor, stray]);
        }
        self.script.anchor = Some(anchor);
    }

    /// A script that declares no keys runs on its transaction's node, or else on any.
    fn route_keyless_script(&mut self, line: u64, command: &Command, key: &[u8]) {
        let Some(script) = self.script.command else { return };
        let Transaction { is_open, ref anchor, .. } = self.clients.current;
        if !is_open || anchor.is_none() {
            self.found(Kind::KeylessScript, line, &[script, command.name], &[key]);
        }
        if is_open {
            self.join_transaction(line, script, key);
        }
    }

    fn join_transaction(&mut self, line: u64, command: &'static str, key: &[u8]) {
        let Transaction { anchor, stray, .. } = &mut self.clients.current;
        match anchor {
            None => *anchor = Some((command, Bytes::from_slice(key))),
            Some((_, anchor)) if stray.is_none() && !self.checker.same_slot([&anchor[..], key]) => {
                *stray = Some(Box::new(Stray { line, command, key: Bytes::from_slice(key) }));
            }
            Some(_) => {}
        }
    }

    fn check_sort_patterns<A: Arguments + ?Sized>(
        &mut self,
        line: u64,
        command: &Command,
        arguments: &A,
    ) {
        let key = arguments.at(1);
        let escapes = |pattern: &&[u8]| {
            Slot::for_pattern(pattern).is_none() || !self.checker.same_slot([key, pattern])
        };
        if let Some(pattern) = Command::sort_patterns(arguments).find(escapes) {
            self.found(Kind::SortPattern, line, &[command.name], &[key, pattern]);
        }
    }

    /// The first of the keys that does not belong with `anchor`.
    fn first_stray<'a>(
        &self,
        anchor: &[u8],
        keys: impl Iterator<Item = &'a [u8]>,
    ) -> Option<&'a [u8]> {
        let mut last_read = None;
        let keys = keys.map(|key| *last_read.insert(key) as &[u8]);
        let agree = self.checker.same_slot(iter::once(anchor).chain(keys));
        last_read.filter(|_| !agree)
    }

    fn found(&mut self, kind: Kind, line: u64, commands: &[&'static str], keys: &[&[u8]]) {
        if kind != Kind::KeylessScript {
            self.verdict.get_or_insert(kind);
        }
        self.findings.add(&self.checker, &Problem { kind, line, commands, keys });
    }

    fn count_unknown<A: Arguments + ?Sized>(&mut self, arguments: &A) {
        let words = if Command::named(arguments.at(0)).is_some() { 2 } else { 1 };
        let word = |index| &arguments.at(index)[..arguments.at(index).len().min(64)];
        let mut name = [word(0), word(1)][..words].join(&b' ');
        name.make_ascii_uppercase();
        if self.unknown.len() >= MAX_UNKNOWN_NAMES && !self.unknown.contains_key(&name) {
            name = b"(others)".to_vec();
        }
        *self.unknown.entry(name).or_default() += 1;
    }
}

impl fmt::Debug for Linter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Linter")
            .field("checker", &self.checker)
            .field("commands", &self.commands)
            .finish_non_exhaustive()
    }
}
