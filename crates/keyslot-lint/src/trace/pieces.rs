//! Hands out each line in pieces, so that a line of any length takes little memory.

use std::io::{ErrorKind, Read};

use super::TraceError;

const BUFFER_BYTES: usize = 128 << 10;
/// Enough for an escape, and for a line end after it.
const LOOKAHEAD: usize = 8;
/// The server's largest value, 512 MiB, takes 2 GiB when every byte is escaped.
pub(super) const MAX_LINE_BYTES: u64 = 4 << 30;

pub(super) struct Pieces<R> {
    input: R,
    buffer: Box<[u8]>,
    /// The unread part of the current piece is `start..end`, and the input after it `next..filled`.
    start: usize,
    end: usize,
    next: usize,
    filled: usize,
    line_number: u64,
    line_bytes: u64,
    state: State,
}

/// Where the current piece ends.
#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    MidLine,
    AtLineEnd,
    AtInputEnd,
}

impl<R: Read> Pieces<R> {
    pub(super) fn new(input: R) -> Self {
        let buffer = vec![0; BUFFER_BYTES].into();
        Self {
            input,
            buffer,
            start: 0,
            end: 0,
            next: 0,
            filled: 0,
            line_number: 0,
            line_bytes: 0,
            state: State::AtLineEnd,
        }
    }

    /// Starts a line, or returns false if there is none. The one before must have been read whole.
    #[inline]
    pub(super) fn next_line(&mut self) -> Result<bool, TraceError> {
        if self.state == State::AtInputEnd {
            return Ok(false);
        }
        (self.start, self.line_bytes) = (self.next, 0);
        self.line_number += 1;
        self.extend_piece()?;
        Ok(self.line_bytes > 0)
    }

    /// The next part of the line, without its line end. It is at least eight bytes long, or else all
    /// that is left.
    #[inline(always)]
    pub(super) fn rest(&mut self) -> Result<&[u8], TraceError> {
        if self.state == State::MidLine && self.end - self.start < LOOKAHEAD {
            self.extend_piece()?;
        }
        Ok(&self.buffer[self.start..self.end])
    }

    #[inline]
    pub(super) fn consume(&mut self, count: usize) {
        self.start += count;
    }

    /// Drops the rest of the line. Returns false if it gave up after `patience` bytes.
    pub(super) fn skip_line(&mut self, patience: u64) -> Result<bool, TraceError> {
        while self.state == State::MidLine && self.line_bytes < patience {
            self.start = self.end;
            self.extend_piece()?;
        }
        Ok(self.state != State::MidLine)
    }

    pub(super) fn line_number(&self) -> u64 {
        self.line_number
    }

    pub(super) fn lacks_line_end(&self) -> bool {
        self.state == State::AtInputEnd
    }

    /// Extends the piece to the line's end, or as far as the buffer allows.
    #[inline(never)]
    fn extend_piece(&mut self) -> Result<(), TraceError> {
        self.state = loop {
            let unseen = &self.buffer[self.next..self.filled];
            let line_end = memchr::memchr(b'\n', unseen);
            let count = line_end.map_or(unseen.len(), |end| end + 1);
            self.next += count;
            self.line_bytes += count as u64;
            if line_end.is_some() {
                break State::AtLineEnd;
            } else if self.next - self.start == BUFFER_BYTES {
                break State::MidLine;
            } else if self.read_more()? == 0 {
                break State::AtInputEnd;
            }
        };
        let piece = &self.buffer[self.start..self.next];
        self.end = self.start
            + if self.state == State::MidLine { piece } else { piece.trim_ascii_end() }.len();
        Ok(())
    }

    /// Moves the piece to the front of the buffer, and reads after it.
    #[cold]
    fn read_more(&mut self) -> Result<usize, TraceError> {
        if self.line_bytes > MAX_LINE_BYTES {
            return Err(TraceError::LineTooLong { line: self.line_number });
        }
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.next, 0);
            (self.start, self.next) = (0, self.next - self.start);
        }
        let count = loop {
            match self.input.read(&mut self.buffer[self.next..]) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                result => break result?,
            }
        };
        self.filled = self.next + count;
        Ok(count)
    }
}
