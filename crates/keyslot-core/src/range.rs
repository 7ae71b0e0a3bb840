use core::fmt;

use crate::Slot;

/// A run of one or more slots, both ends included. It prints as `0-5460`, or `7` for one slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SlotRange {
    pub(crate) start: Slot,
    pub(crate) end: Slot,
}

impl SlotRange {
    /// Every slot.
    pub const ALL: Self = Self { start: Slot::MIN, end: Slot::MAX };

    /// The slots `start..=end`, or `None` if `start` is after `end` or `end` is past 16383.
    #[must_use]
    pub const fn new(start: u16, end: u16) -> Option<Self> {
        match (Slot::new(start), Slot::new(end)) {
            (Some(start), Some(end)) if start.get() <= end.get() => Some(Self { start, end }),
            _ => None,
        }
    }

    /// The lowest slot.
    #[must_use]
    pub const fn start(self) -> Slot {
        self.start
    }

    /// The highest slot.
    #[must_use]
    pub const fn end(self) -> Slot {
        self.end
    }

    /// How many slots the range holds.
    #[must_use]
    pub const fn slot_count(self) -> usize {
        self.end.index() - self.start.index() + 1
    }

    /// Whether `slot` lies in the range.
    #[must_use]
    pub const fn contains(self, slot: Slot) -> bool {
        self.start.get() <= slot.get() && slot.get() <= self.end.get()
    }

    /// The slots in ascending order.
    pub fn slots(self) -> impl DoubleEndedIterator<Item = Slot> + ExactSizeIterator + Clone {
        (self.start.get()..self.end.get() + 1).map(Slot::from_crc)
    }
}

impl From<Slot> for SlotRange {
    fn from(slot: Slot) -> Self {
        Self { start: slot, end: slot }
    }
}

impl fmt::Display for SlotRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.start == self.end {
            write!(f, "{}", self.start)
        } else {
            write!(f, "{}-{}", self.start, self.end)
        }
    }
}
