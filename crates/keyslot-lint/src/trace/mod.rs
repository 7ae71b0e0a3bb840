//! Reads the output of `MONITOR`.

mod line;
mod pieces;

use std::io::{self, Read};

use line::{Fault, Line, Parsed};
use pieces::Pieces;

use crate::Linter;
use crate::command::Role;

/// Input that has shown no command after this many damaged lines, or bytes, is not a trace.
const PATIENCE_LINES: u64 = 100;
const PATIENCE_BYTES: u64 = 64 << 20;
/// A summary lists this many damaged lines.
const LISTED_LINES: usize = 20;

/// How the reading went.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// How many lines could not be read. With any, a report without findings proves nothing.
    pub damaged_count: u64,
    /// The numbers of the first 20 of them, each with its fault.
    pub damaged_lines: Vec<(u64, &'static str)>,
    /// The number of the last line, if the trace ends in the middle of it.
    pub cut_line: Option<u64>,
    /// Whether there were transactions on a Unix socket. MONITOR gives all its clients one name, so
    /// concurrent ones get mixed up.
    pub has_unix_transactions: bool,
}

/// Why a trace could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant and fields")]
pub enum TraceError {
    #[error(
        "not a MONITOR trace (line {line}: {fault}); record one with `redis-cli monitor > trace.txt`"
    )]
    NotATrace { line: u64, fault: &'static str },
    #[error("the trace holds no commands; start `redis-cli monitor` before the application")]
    NoCommands,
    #[error("line {line} is longer than the limit of {} GiB", pieces::MAX_LINE_BYTES >> 30)]
    LineTooLong { line: u64 },
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Passes each command of a trace to `linter`. Values are skipped unread, however large.
///
/// A damaged line is noted in the summary, and reading goes on.
///
/// # Errors
/// If the input is no trace, holds no commands or cannot be read.
pub fn read(input: impl Read, linter: &mut Linter) -> Result<Summary, TraceError> {
    let mut pieces = Pieces::new(input);
    let (mut line, mut summary) = (Line::default(), Summary::default());
    let mut has_commands = false;
    while pieces.next_line()? {
        let number = pieces.line_number();
        match line.parse(&mut pieces) {
            Ok(Parsed::Nothing) => {}
            Ok(Parsed::Command { command, in_another_database }) => {
                has_commands = true;
                let client = Some(&line.client[..]).filter(|client| client != b"lua");
                linter.run(number, client, command, &line.arguments);
                if in_another_database {
                    linter.saw_another_database(number);
                }
                summary.has_unix_transactions |= line.client.starts_with(b"unix:")
                    && command.is_some_and(|command| command.role == Role::Exec);
            }
            Err(Fault::Read(error)) => return Err(error),
            Err(Fault::Cut(_)) if pieces.lacks_line_end() && has_commands => {
                summary.cut_line = Some(number)
            }
            Err(Fault::Cut(fault) | Fault::Damaged(fault)) => {
                summary.damaged_count += 1;
                if summary.damaged_lines.len() < LISTED_LINES {
                    summary.damaged_lines.push((number, fault));
                }
                let was_skipped =
                    pieces.skip_line(if has_commands { u64::MAX } else { PATIENCE_BYTES })?;
                if !has_commands && (!was_skipped || summary.damaged_count >= PATIENCE_LINES) {
                    break;
                }
            }
        }
    }
    match summary.damaged_lines.first() {
        _ if has_commands => Ok(summary),
        Some(&(line, fault)) => Err(TraceError::NotATrace { line, fault }),
        None => Err(TraceError::NoCommands),
    }
}
