//! The difference in size between `with_slot` and `without_slot` is what `Slot::for_key` costs.

#![no_std]
#![no_main]

#[unsafe(no_mangle)]
extern "C" fn reset() -> ! {
    let key: &[u8] = core::hint::black_box(b"key");
    firmware::exit(keyslot_core::Slot::for_key(key).get() == 12_539)
}
