use anyhow::{Result, ensure};
use keyslot_tags::{Slot, Style};
use keyslot_topology::{SlotRange, Topology};
use serde_json::{Value, json};

use crate::keys::Keys;
use crate::output::node_name;
use crate::rows::{self, Line, Row};
use crate::source::Source;
use crate::styles::Styles;

/// Print each key's slot and, given a source, its node
#[derive(clap::Args)]
#[command(after_help = "Example:\n  keyslot slot --nodes 3 'cart:{7}' user:42")]
pub(crate) struct SlotCommand {
    #[command(flatten)]
    keys: Keys,
    #[command(flatten)]
    styles: Styles,
    #[command(flatten)]
    source: Source,
}

impl SlotCommand {
    pub(super) fn run(self, json: bool) -> Result<()> {
        let mut styles = self.styles.chosen()?;
        ensure!(styles.len() <= 1, "slot takes one style; `keyslot check` compares several");
        let topology = self.source.optional()?;
        let shards = topology.iter().flat_map(Topology::shards);
        let mut row = SlotRow {
            style: styles.pop().unwrap_or(Style::Redis),
            slot_cells: SlotRange::ALL.slots().map(|slot| format!("{slot}\t")).collect(),
            nodes: shards.map(|shard| node_name(&shard.primary)).collect(),
            topology,
        };
        rows::print(&self.keys, json, &mut row)
    }
}

struct SlotRow {
    style: Style,
    slot_cells: Vec<String>,
    topology: Option<Topology>,
    nodes: Vec<String>,
}

impl SlotRow {
    fn node(&self, slot: Slot) -> Option<&str> {
        Some(&self.nodes[self.topology.as_ref()?.shard_index(slot)?])
    }
}

impl Row for SlotRow {
    #[inline]
    fn text(&mut self, key: &[u8], line: &mut Line) -> Result<()> {
        let slot = self.style.slot(key)?;
        line.push(self.slot_cells[slot.index()].as_bytes());
        line.push_key(key);
        if self.topology.is_some() {
            line.push(b"\t");
            line.push(self.node(slot).unwrap_or("(uncovered)").as_bytes());
        }
        Ok(())
    }

    fn json(&mut self, key: &[u8], show: fn(&[u8]) -> Value) -> Result<Value> {
        let slot = self.style.slot(key)?;
        let mut object = json!({ "slot": slot.get(), "key": show(key) });
        if self.topology.is_some() {
            object["node"] = self.node(slot).into();
        }
        Ok(object)
    }
}
