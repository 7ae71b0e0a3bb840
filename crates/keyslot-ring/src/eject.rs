//! Answers as a ring rebuilt from the active servers would, without rebuilding it.
//!
//! Rebuilding changes only how many labels each server has. So one circle holds every label that a
//! server can ever have, and a lookup skips those that it would not have now.

use alloc::boxed::Box;
use alloc::vec::Vec;

use crate::RingError;
use crate::circle::Circle;
use crate::layout::{Layout, weighted_label_count};

#[derive(Clone)]
pub(crate) struct Ejecting {
    /// Its owners are indexes into `labels`.
    circle: Circle,
    /// A server's index, and the label's number.
    labels: Box<[(u32, u32)]>,
    weights: Box<[u32]>,
}

impl Ejecting {
    /// No weight is 0.
    pub(crate) fn new(layout: &Layout, weights: &[u32]) -> Result<Self, RingError> {
        // A server has 40 labels times its weight over the mean weight. That mean is lowest when
        // its only company is servers as light as the lightest. One more label covers rounding.
        let lightest = u64::from(weights.iter().copied().min().unwrap_or(1));
        let most_labels = |server: usize| {
            let total_weight = u64::from(weights[server]) + lightest * (weights.len() as u64 - 1);
            weighted_label_count(weights[server], total_weight, weights.len()) + 1
        };
        let servers = layout.servers_by_rank();
        let mut labels = Vec::new();
        let points = layout.points(most_labels, |rank, number| {
            labels.push((servers[rank] as u32, number));
            labels.len() as u32 - 1
        })?;
        Ok(Self {
            circle: Circle::new(points, |label| label),
            labels: labels.into(),
            weights: weights.into(),
        })
    }

    pub(crate) fn locate(&self, position: u64, is_active: impl Fn(usize) -> bool) -> Option<usize> {
        let active = self.weights.iter().enumerate().filter(|&(server, _)| is_active(server));
        let (count, total_weight) = active
            .fold((0, 0), |(count, total), (_, &weight)| (count + 1, total + u64::from(weight)));
        if count == 0 {
            return None;
        }
        self.circle.points_from(position).find_map(|point| {
            let (server, number) = self.labels[self.circle.owner(point)];
            let server = server as usize;
            (is_active(server)
                && u64::from(number)
                    < weighted_label_count(self.weights[server], total_weight, count))
            .then_some(server)
        })
    }
}
