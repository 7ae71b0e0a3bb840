//! Checks the recorded slots, which `cargo xtask cross` packs into the image.

#![no_std]
#![no_main]

use keyslot_core::Slot;

static CASES: &[u8] = include_bytes!(env!("KEYSLOT_CASES"));

#[unsafe(no_mangle)]
extern "C" fn reset() -> ! {
    let mut cases = core::hint::black_box(CASES);
    while let [slot_low, slot_high, len_low, len_high, rest @ ..] = cases {
        let key;
        (key, cases) = rest.split_at(u16::from_le_bytes([*len_low, *len_high]).into());
        let slot = Slot::for_key(key);
        assert!(slot.get() == u16::from_le_bytes([*slot_low, *slot_high]));
        assert!(Slot::for_tag(slot.example_tag()) == slot);
    }
    firmware::exit(!CASES.is_empty())
}
