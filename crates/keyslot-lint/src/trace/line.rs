//! Parses one line: `1700000000.000000 [0 127.0.0.1:50000] "SET" "key" "value"`.

use std::io::Read;

use memchr::{memchr, memchr2};

use super::TraceError;
use super::pieces::Pieces;
use crate::command::{Command, Role};
use crate::key_spec::Arguments;

const MAX_KEY_BYTES: usize = 1 << 20;
/// For all the keys of one command, with four bytes for each argument up to the last key.
const MAX_KEPT_BYTES: usize = 32 << 20;

/// The parts of the last line parsed. Its buffers are reused.
#[derive(Default)]
pub(super) struct Line {
    pub(super) client: Vec<u8>,
    pub(super) arguments: Kept,
}

pub(super) enum Parsed {
    /// A blank line, or redis-cli's `OK`.
    Nothing,
    Command {
        command: Option<&'static Command>,
        in_another_database: bool,
    },
}

/// The texts never quote the line, which may hold values.
pub(super) enum Fault {
    /// The line is right as far as it goes.
    Cut(&'static str),
    Damaged(&'static str),
    Read(TraceError),
}

impl From<TraceError> for Fault {
    fn from(error: TraceError) -> Self {
        Self::Read(error)
    }
}

/// The arguments that matter, unescaped. The others count, and read as empty.
#[derive(Default)]
pub(super) struct Kept {
    bytes: Vec<u8>,
    ends: Vec<u32>,
    count: usize,
}

impl Arguments for Kept {
    fn count(&self) -> usize {
        self.count
    }

    fn at(&self, index: usize) -> &[u8] {
        let Some(&end) = self.ends.get(index) else { return &[] };
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.bytes[start as usize..end as usize]
    }
}

impl Line {
    pub(super) fn parse(&mut self, pieces: &mut Pieces<impl Read>) -> Result<Parsed, Fault> {
        let start = pieces.rest()?;
        // A trace taken straight from the socket has a `+` before each line.
        let text = start.trim_ascii_start();
        let text = text.strip_prefix(b"+").unwrap_or(text);
        if matches!(text, b"" | b"OK") {
            return Ok(Parsed::Nothing);
        }
        let [database, client, rest] = split_header(text)?;
        let (in_another_database, header_bytes) = (database != b"0", start.len() - rest.len());
        client.clone_into(&mut self.client);
        pieces.consume(header_bytes);

        let kept = &mut self.arguments;
        kept.bytes.clear();
        kept.ends.clear();
        kept.count = 0;
        let mut command: Option<&Command> = None;
        loop {
            match pieces.rest()? {
                [] => return Ok(Parsed::Command { command, in_another_database }),
                [b' ', b'"', ..] => pieces.consume(2),
                [b'\r', ..] => return Err(LONE_CR),
                _ => return Err(Fault::Damaged("expected a quoted argument")),
            }
            if kept.count == 0 || command.is_some_and(|command| command.needs_next(kept)) {
                kept.read_argument(pieces)?;
            } else {
                skip_argument(pieces)?;
            }
            kept.count += 1;
            match command {
                None if kept.count == 1 => command = Command::named(kept.at(0)),
                Some(container) if container.role == Role::Container => {
                    command = container.subcommand(kept.at(1))
                }
                _ => {}
            }
        }
    }
}

/// Splits `time [database client] "...` into the database, the client and the arguments.
fn split_header(text: &[u8]) -> Result<[&[u8]; 3], Fault> {
    const EXPECTED: &str = "expected a time, [database client] and a command";
    let after_time = match split_time(text) {
        ([_, ..], [b' ', b'[', rest @ ..]) => rest,
        (_, []) => return Err(Fault::Cut(EXPECTED)),
        _ if text.starts_with(b"OK\r") => return Err(LONE_CR),
        _ if [&b"NOAUTH"[..], b"NOPERM", b"WRONGPASS"]
            .iter()
            .any(|code| text.starts_with(code)) =>
        {
            return Err(Fault::Damaged("the server refused MONITOR; check the user and password"));
        }
        _ => return Err(Fault::Damaged(EXPECTED)),
    };
    let digits = after_time.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let (database, client_and_rest) = match after_time.split_at(digits) {
        (database @ [_, ..], [b' ', rest @ ..]) => (database, rest),
        (_, []) => return Err(Fault::Cut(EXPECTED)),
        _ => return Err(Fault::Damaged(EXPECTED)),
    };
    // An IPv6 address has brackets of its own, and a socket's path may hold anything.
    let mut quotes = memchr::memchr_iter(b'"', client_and_rest);
    let quote = quotes
        .find(|&quote| client_and_rest[..quote].ends_with(b"] "))
        .ok_or(Fault::Cut(EXPECTED))?;
    Ok([database, &client_and_rest[..quote - 2], &client_and_rest[quote - 1..]])
}

/// Splits after any digits and points.
#[inline]
fn split_time(text: &[u8]) -> (&[u8], &[u8]) {
    let is_part = |byte: &u8| byte.is_ascii_digit() | (*byte == b'.');
    // A time has 17 such bytes, and checking 16 at once takes one vector instruction.
    let checked = match text.first_chunk::<16>() {
        Some(chunk) if chunk.iter().fold(true, |all, byte| all & is_part(byte)) => 16,
        _ => 0,
    };
    text.split_at(checked + text[checked..].iter().take_while(|byte| is_part(byte)).count())
}

const LONE_CR: Fault = Fault::Damaged("a line ends in a carriage return alone");
const UNCLOSED: Fault = Fault::Cut("an argument has no closing quote");

impl Kept {
    fn read_argument(&mut self, pieces: &mut Pieces<impl Read>) -> Result<(), Fault> {
        let start = self.bytes.len();
        if start + 4 * self.count > MAX_KEPT_BYTES {
            return Err(Fault::Damaged("the command's keys are past the limit of 32 MiB"));
        }
        self.ends.resize(self.count, start as u32);
        loop {
            if self.bytes.len() - start > MAX_KEY_BYTES {
                return Err(Fault::Damaged("a key is past the limit of 1 MiB"));
            }
            let used = match pieces.rest()? {
                [] => return Err(UNCLOSED),
                [b'"', ..] => break,
                [b'\\', escape @ ..] => {
                    let (byte, length) = unescape(escape)?;
                    self.bytes.push(byte);
                    1 + length
                }
                rest => {
                    let plain = &rest[..memchr2(b'"', b'\\', rest).unwrap_or(rest.len())];
                    self.bytes.extend_from_slice(plain);
                    plain.len()
                }
            };
            pieces.consume(used);
        }
        pieces.consume(1);
        self.ends.push(self.bytes.len() as u32);
        Ok(())
    }
}

/// The byte that the text after a backslash stands for, and that text's length.
fn unescape(escape: &[u8]) -> Result<(u8, usize), Fault> {
    const BAD_ESCAPE: Fault = Fault::Damaged("bad escape");
    let digit = |byte| char::from(byte).to_digit(16).map(|digit| digit as u8).ok_or(BAD_ESCAPE);
    let byte = match *escape {
        [b'x', high, low, ..] => return Ok((digit(high)? << 4 | digit(low)?, 3)),
        [] | [b'x', ..] => return Err(UNCLOSED),
        [byte @ (b'\\' | b'"'), ..] => byte,
        [b'n', ..] => b'\n',
        [b'r', ..] => b'\r',
        [b't', ..] => b'\t',
        [b'a', ..] => 0x07,
        [b'b', ..] => 0x08,
        _ => return Err(BAD_ESCAPE),
    };
    Ok((byte, 1))
}

/// Jumps from quote to quote. One after an odd number of backslashes is escaped.
fn skip_argument(pieces: &mut Pieces<impl Read>) -> Result<(), Fault> {
    let ends_in_escape =
        |text: &[u8]| text.iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1;
    loop {
        let rest = pieces.rest()?;
        let (used, is_closed) = match memchr(b'"', rest) {
            Some(quote) => (quote + 1, !ends_in_escape(&rest[..quote])),
            // A backslash at the end of a piece stays, to be seen with what it escapes.
            None => (rest.len() - usize::from(ends_in_escape(rest)), false),
        };
        pieces.consume(used);
        if is_closed {
            return Ok(());
        } else if used == 0 {
            return Err(UNCLOSED);
        }
    }
}
