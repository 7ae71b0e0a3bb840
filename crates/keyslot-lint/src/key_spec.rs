//! The servers' own descriptions of where a command's keys are.

use std::iter::StepBy;
use std::ops::Range;

/// A command's name and arguments.
pub(crate) trait Arguments {
    fn count(&self) -> usize;
    /// Empty if there is no such argument, or it was not kept.
    fn at(&self, index: usize) -> &[u8];

    fn is(&self, index: usize, word: &str) -> bool {
        self.at(index).eq_ignore_ascii_case(word.as_bytes())
    }

    fn number(&self, index: usize) -> Option<usize> {
        str::from_utf8(self.at(index)).ok()?.parse().ok()
    }
}

impl<T: AsRef<[u8]>> Arguments for [T] {
    fn count(&self) -> usize {
        self.len()
    }

    fn at(&self, index: usize) -> &[u8] {
        self.get(index).map_or(&[], T::as_ref)
    }
}

/// One run of keys. Indexes count from the command's name.
pub(crate) struct KeySpec(pub(crate) Start, pub(crate) Extent);

#[derive(Clone, Copy)]
pub(crate) enum Start {
    At(usize),
    /// After this keyword, which is sought from this index on.
    After(&'static str, usize),
}

#[derive(Clone, Copy)]
pub(crate) enum Extent {
    /// This many arguments.
    Fixed(usize),
    /// Up to the last argument but `leave`.
    Rest { leave: usize, step: usize },
    /// The first half of the remaining arguments.
    Half,
    /// A number, then that many keys.
    Counted { step: usize },
}

pub(crate) type Indexes = StepBy<Range<usize>>;

impl KeySpec {
    /// `None` if the arguments do not fit, which the server would refuse anywhere.
    pub(crate) fn indexes(&self, arguments: &(impl Arguments + ?Sized)) -> Option<Indexes> {
        let count = arguments.count();
        let start = match self.0 {
            Start::At(index) => index,
            Start::After(word, from) => (from..count).find(|&index| arguments.is(index, word))? + 1,
        };
        let (range, step) = match self.1 {
            Extent::Fixed(keys) => (start..start + keys, 1),
            Extent::Rest { leave, step } => (start..count.checked_sub(leave)?, step),
            Extent::Half => (start..start + count.checked_sub(start)? / 2, 1),
            Extent::Counted { step } => (counted(arguments, start, step)?, step),
        };
        (range.end <= count).then(|| range.step_by(step))
    }

    /// Whether `indexes` may need the next argument, or yield it, given those so far.
    pub(crate) fn needs_next(&self, so_far: &impl Arguments) -> bool {
        let (index, Start::At(start)) = (so_far.count(), self.0) else { return true };
        let Some(offset) = index.checked_sub(start) else { return false };
        match self.1 {
            Extent::Fixed(keys) => offset < keys,
            Extent::Rest { step, .. } => offset % step == 0,
            Extent::Half => true,
            Extent::Counted { step } => {
                offset == 0
                    || (offset - 1) % step == 0
                        && counted(so_far, start, step).is_some_and(|keys| index < keys.end)
            }
        }
    }
}

fn counted(
    arguments: &(impl Arguments + ?Sized),
    count_at: usize,
    step: usize,
) -> Option<Range<usize>> {
    let first = count_at + 1;
    Some(first..arguments.number(count_at)?.checked_mul(step)?.checked_add(first)?)
}
