//! A sensor that writes straight to the right node, with no allocator and no redirect.
//!
//! Everything but `main` builds for a microcontroller with `default-features = false`.

use keyslot_core::{Slot, SlotRange, SlotSet};

/// This key never changes, so its slot costs nothing at run time.
const HEARTBEAT: Slot = Slot::for_key_const(b"fleet:heartbeat");

/// The slots of the node on the local network, kept in flash.
const LOCAL_SLOTS: SlotSet = {
    let mut slots = SlotSet::new();
    slots.insert_range(SlotRange::new(0, 8191).unwrap());
    slots
};

fn link_for(slot: Slot) -> &'static str {
    if LOCAL_SLOTS.contains(slot) { "ethernet" } else { "modem" }
}

fn main() {
    println!("heartbeat: slot {HEARTBEAT}, over the {}", link_for(HEARTBEAT));
    let mut key = *b"{sensor:0}:temperature";
    for sensor in b'0'..=b'3' {
        key[8] = sensor;
        let slot = Slot::for_key(key);
        println!("{}: slot {slot}, over the {}", key.escape_ascii(), link_for(slot));
    }
}
