//! Hands out each line in pieces, so that a line of any length takes little memory.

use std::io::{BufRead, ErrorKind};

use super::TraceError;

const PIECE_BYTES: usize = 64 << 10;
/// Enough for an escape, and for a line end after it.
const LOOKAHEAD: usize = 8;
/// The server's largest value, 512 MiB, takes 2 GiB when every byte is escaped.
pub(super) const MAX_LINE_BYTES: u64 = 4 << 30;

pub(super) struct Pieces<R> {
    input: R,
    buffer: Vec<u8>,
    consumed: usize,
    line_number: u64,
    line_bytes: u64,
    state: State,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    MidLine,
    AtLineEnd,
    AtInputEnd,
}

impl<R: BufRead> Pieces<R> {
    pub(super) fn new(input: R) -> Self {
        Self {
            input,
            buffer: Vec::new(),
            consumed: 0,
            line_number: 0,
            line_bytes: 0,
            state: State::AtLineEnd,
        }
    }

    /// Starts a line, or returns false if there is none. The one before must have been read whole.
    pub(super) fn next_line(&mut self) -> Result<bool, TraceError> {
        if self.state == State::AtInputEnd {
            return Ok(false);
        }
        (self.consumed, self.line_bytes) = (self.buffer.len(), 0);
        self.line_number += 1;
        self.refill()?;
        Ok(self.line_bytes > 0)
    }

    /// The next part of the line, without its line end. It is at least eight bytes long, or else all
    /// that is left.
    #[inline]
    pub(super) fn rest(&mut self) -> Result<&[u8], TraceError> {
        if self.state == State::MidLine && self.buffer.len() - self.consumed < LOOKAHEAD {
            self.refill()?;
        }
        Ok(&self.buffer[self.consumed..])
    }

    #[inline]
    pub(super) fn consume(&mut self, count: usize) {
        self.consumed += count;
    }

    /// Drops the rest of the line. Returns false if it gave up after `patience` bytes.
    pub(super) fn skip_line(&mut self, patience: u64) -> Result<bool, TraceError> {
        while self.state == State::MidLine && self.line_bytes < patience {
            self.consumed = self.buffer.len();
            self.refill()?;
        }
        Ok(self.state != State::MidLine)
    }

    pub(super) fn line_number(&self) -> u64 {
        self.line_number
    }

    pub(super) fn lacks_line_end(&self) -> bool {
        self.state == State::AtInputEnd
    }

    fn refill(&mut self) -> Result<(), TraceError> {
        self.buffer.drain(..self.consumed);
        self.consumed = 0;
        self.state = State::MidLine;
        while self.state == State::MidLine && self.buffer.len() < PIECE_BYTES {
            let available = match self.input.fill_buf() {
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                result => result?,
            };
            let mut piece = &available[..available.len().min(PIECE_BYTES)];
            if let Some(end) = memchr::memchr(b'\n', piece) {
                (piece, self.state) = (&piece[..=end], State::AtLineEnd);
            } else if piece.is_empty() {
                self.state = State::AtInputEnd;
            }
            self.buffer.extend_from_slice(piece);
            let count = piece.len();
            self.input.consume(count);
            self.line_bytes += count as u64;
        }
        if self.state != State::MidLine {
            self.buffer.truncate(self.buffer.trim_ascii_end().len());
        }
        if self.line_bytes > MAX_LINE_BYTES {
            return Err(TraceError::LineTooLong { line: self.line_number });
        }
        Ok(())
    }
}
