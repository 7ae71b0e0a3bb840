//! What each command means to a cluster: the recorded key specs, and what they miss.

use std::hash::{Hash, Hasher};
use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};

use crate::key_spec::{Arguments, Indexes, KeySpec};
use crate::table::COMMANDS;

pub(crate) struct Command {
    /// In capitals, with its subcommand after a space.
    pub(crate) name: &'static str,
    pub(crate) role: Role,
    specs: &'static [KeySpec],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Plain,
    /// It only selects a subcommand.
    Container,
    Multi,
    Exec,
    Discard,
    Watch,
    Unwatch,
    /// It ends a connection, or shows that a new one has taken its address.
    Reset,
    Script,
    Select,
    Copy,
    /// It needs a second database.
    Forbidden,
    Sort,
    Migrate,
}

/// A command's name in any letter case, and its container's if it is a subcommand.
#[derive(Eq)]
struct Name<'a> {
    container: Option<&'a str>,
    word: &'a [u8],
}

impl PartialEq for Name<'_> {
    fn eq(&self, other: &Self) -> bool {
        (self.word == other.word || self.word.eq_ignore_ascii_case(other.word))
            && self.container == other.container
    }
}

/// A few letters tell the names apart well enough, and need no copy in one case.
impl Hash for Name<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let len = self.word.len();
        let letters = [0, 1, len / 2, len.wrapping_sub(1)]
            .map(|at| self.word.get(at).map_or(0, |letter| letter | 0x20));
        let lengths = (len << 8) + self.container.map_or(0, str::len);
        hasher.write_u64(u64::from(u32::from_le_bytes(letters)) ^ (lengths as u64) << 32);
    }
}

static ALL: LazyLock<Vec<Command>> = LazyLock::new(|| {
    let containers: HashSet<_> =
        COMMANDS.iter().filter_map(|(name, _)| Some(name.split_once(' ')?.0)).collect();
    let role = |name| if containers.contains(name) { Role::Container } else { role_of(name) };
    COMMANDS.iter().map(|&(name, specs)| Command { name, role: role(name), specs }).collect()
});

static BY_NAME: LazyLock<HashMap<Name, &Command>> = LazyLock::new(|| {
    let name_of = |name: &'static str| match name.split_once(' ') {
        Some((container, word)) => Name { container: Some(container), word: word.as_bytes() },
        None => Name { container: None, word: name.as_bytes() },
    };
    ALL.iter().map(|command| (name_of(command.name), command)).collect()
});

fn role_of(name: &str) -> Role {
    match name {
        "MULTI" => Role::Multi,
        "EXEC" => Role::Exec,
        "DISCARD" => Role::Discard,
        "WATCH" => Role::Watch,
        "UNWATCH" => Role::Unwatch,
        "RESET" | "QUIT" | "CLIENT SETINFO" => Role::Reset,
        "EVAL" | "EVAL_RO" | "EVALSHA" | "EVALSHA_RO" | "FCALL" | "FCALL_RO" => Role::Script,
        "SELECT" => Role::Select,
        "COPY" => Role::Copy,
        "MOVE" | "SWAPDB" => Role::Forbidden,
        "SORT" | "SORT_RO" => Role::Sort,
        "MIGRATE" => Role::Migrate,
        _ => Role::Plain,
    }
}

/// The keys and shard channels of a command, whose name is the first argument.
///
/// `None` if it is not a Redis 8 or Valkey 9 command. SORT's patterns are not keys.
///
/// ```
/// let keys = keyslot_lint::keys(&["mset", "a", "1", "b", "2"]);
/// assert_eq!(keys.unwrap(), [b"a", b"b"]);
/// ```
#[must_use]
pub fn keys(arguments: &[impl AsRef<[u8]>]) -> Option<Vec<&[u8]>> {
    Some(Command::find(arguments)?.keys(arguments).collect())
}

impl Command {
    pub(crate) fn find(arguments: &(impl Arguments + ?Sized)) -> Option<&'static Self> {
        match Self::named(arguments.at(0))? {
            command if command.role == Role::Container && arguments.count() > 1 => {
                command.subcommand(arguments.at(1))
            }
            command => Some(command),
        }
    }

    pub(crate) fn named(word: &[u8]) -> Option<&'static Self> {
        BY_NAME.get(&Name { container: None, word }).copied()
    }

    pub(crate) fn subcommand(&self, word: &[u8]) -> Option<&'static Self> {
        BY_NAME.get(&Name { container: Some(self.name), word }).copied()
    }

    /// Whether the next argument can matter. A reader skips the others, which may be huge values.
    pub(crate) fn needs_next(&self, so_far: &impl Arguments) -> bool {
        match self.role {
            Role::Container | Role::Select | Role::Copy | Role::Sort | Role::Migrate => true,
            _ => self.specs.iter().any(|spec| spec.needs_next(so_far)),
        }
    }

    pub(crate) fn keys<'a, A: Arguments + ?Sized>(
        &self,
        arguments: &'a A,
    ) -> impl Iterator<Item = &'a [u8]> + use<'a, A> {
        let (specs, extra) = match self.role {
            Role::Sort => (
                self.specs,
                sort_options(arguments, "STORE").last().map(|index| (index..index + 1).step_by(1)),
            ),
            Role::Migrate => (&[][..], migrated_keys(arguments)),
            _ => (self.specs, None),
        };
        specs
            .iter()
            .filter_map(|spec| spec.indexes(arguments))
            .chain(extra)
            .flatten()
            .map(|index| arguments.at(index))
    }

    /// The patterns from which SORT forms other keys.
    pub(crate) fn sort_patterns<A: Arguments + ?Sized>(
        arguments: &A,
    ) -> impl Iterator<Item = &[u8]> {
        let values = |option| sort_options(arguments, option).map(|index| arguments.at(index));
        // BY without `*` only turns sorting off, and GET # is the element itself.
        values("BY")
            .filter(|pattern| pattern.contains(&b'*'))
            .chain(values("GET").filter(|pattern| pattern != b"#"))
    }

    /// Whether a cluster, which has only database 0, refuses the command.
    pub(crate) fn needs_another_database(&self, arguments: &(impl Arguments + ?Sized)) -> bool {
        let is_another = |index| arguments.number(index).is_some_and(|database| database != 0);
        match self.role {
            Role::Forbidden => true,
            Role::Select => is_another(1),
            Role::Copy => (3..arguments.count())
                .any(|index| arguments.is(index, "DB") && is_another(index + 1)),
            _ => false,
        }
    }
}

/// The indexes of the values of one of SORT's options. A value may itself read like an option.
fn sort_options<A: Arguments + ?Sized>(
    arguments: &A,
    option: &'static str,
) -> impl Iterator<Item = usize> {
    let options = options(arguments, 2, &[("LIMIT", 2), ("BY", 1), ("GET", 1), ("STORE", 1)]);
    options
        .filter(move |&index| arguments.is(index, option) && index + 1 < arguments.count())
        .map(|index| index + 1)
}

/// `MIGRATE host port key db timeout [options]`, where `KEYS` replaces an empty key. A password
/// may read `KEYS` too.
fn migrated_keys(arguments: &(impl Arguments + ?Sized)) -> Option<Indexes> {
    let keyword = options(arguments, 6, &[("AUTH", 1), ("AUTH2", 2)])
        .find(|&index| arguments.is(index, "KEYS"));
    let range = keyword.map_or(3..4, |index| index + 1..arguments.count());
    (range.end <= arguments.count()).then(|| range.step_by(1))
}

/// The indexes of the options from `first` on, given how many values some of them take.
fn options<A: Arguments + ?Sized>(
    arguments: &A,
    first: usize,
    arities: &'static [(&str, usize)],
) -> impl Iterator<Item = usize> {
    let values = move |index| {
        arities.iter().find(|(word, _)| arguments.is(index, word)).map_or(0, |(_, values)| *values)
    };
    std::iter::successors(Some(first), move |&index| Some(index + 1 + values(index)))
        .take_while(|&index| index < arguments.count())
}
