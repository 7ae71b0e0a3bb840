use alloc::string::String;

use keyslot_core::Slot;

use crate::Plan;

/// Why a template or a plan could not be made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant and fields")]
pub enum PlanError {
    #[error(
        "the {part} {text:?} contains a brace; remove it, as the plan adds the only pair that may be there"
    )]
    BraceInTemplate { part: &'static str, text: String },
    #[error("a plan needs 1 to {} hashtags, not {count}", Slot::COUNT)]
    HashtagCount { count: usize },
    #[error("the hashtags would take more than {} MiB; shorten the template", Plan::MAX_BYTES >> 20)]
    TooLarge,
    #[error("the topology has no shards with slots")]
    NoShards,
    #[error("hashtags per node must be at least 1, not 0")]
    ZeroPerNode,
    #[error("shard {shard:?} owns {slots} slots, fewer than the {per_node} hashtags per node")]
    TooFewSlots { shard: String, slots: usize, per_node: usize },
    #[error(
        "failed shard {shard:?} shows no slots while some are uncovered, so they may be its own; read the layout from CLUSTER NODES or SLOTS, or repair or forget the shard"
    )]
    HiddenSlots { shard: String },
    #[error("hashtag {hashtag:?} is not one pair of braces around some text")]
    BadHashtag { hashtag: String },
    #[error("hashtag {hashtag:?} is in slot {slot}, as an earlier one is")]
    SharedSlot { hashtag: String, slot: Slot },
}
