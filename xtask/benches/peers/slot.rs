//! `Slot::for_key` and each kernel, beside the other slot functions.

use std::hint::black_box;

use keyslot_core::{Crc16, Kernel, Slot, SlotRange, SlotSet};

use crate::chart::Bar;
use crate::keys::Keys;
use crate::measure::{Contender, alone, compare, contender, fastest, mean, over, race};

static SIXTEEN_TABLES: crc::Crc<u16, crc::Table<16>> =
    crc::Crc::<u16, crc::Table<16>>::new(&crc::CRC_16_XMODEM);

#[inline]
fn hashed_part(key: &[u8]) -> &[u8] {
    let Some(open) = memchr::memchr(b'{', key) else { return key };
    match memchr::memchr(b'}', &key[open + 1..]) {
        Some(len @ 1..) => &key[open + 1..][..len],
        _ => key,
    }
}

/// redis-rs comes first.
fn peers<'a>(keys: &'a [&'a [u8]]) -> Vec<Contender<'a>> {
    let mut slicing_by_8 = crc_any::CRCu16::crc16xmodem();
    vec![
        over("redis-rs", keys, |key| {
            usize::from(
                Some(redis::cluster_routing::Slot::for_key(key))
                    == redis::cluster_routing::Slot::new(7),
            )
        }),
        over("redis-protocol", keys, |key| redis_protocol::redis_keyslot(key).into()),
        over("memchr + crc", keys, |key| {
            usize::from(SIXTEEN_TABLES.checksum(hashed_part(key))) % Slot::COUNT
        }),
        over("memchr + crc-any", keys, move |key| {
            slicing_by_8.reset();
            slicing_by_8.update(hashed_part(key));
            usize::from(slicing_by_8.get_crc()) % Slot::COUNT
        }),
        over("memchr + crc-fast", keys, |key| {
            crc_fast::checksum(crc_fast::CrcAlgorithm::Crc16Xmodem, hashed_part(key)) as usize
                % Slot::COUNT
        }),
    ]
}

pub(crate) fn run() -> Vec<Bar> {
    let shapes = [
        ("8 bytes", Keys::plain(8..=8), Some(1.2)),
        ("6-16 bytes", Keys::plain(6..=16), Some(3.0)),
        ("17-64 bytes", Keys::plain(17..=64), Some(3.0)),
        ("44 bytes", Keys::plain(44..=44), Some(3.0)),
        ("tagged, 10-58 bytes", Keys::tagged(10..=58), Some(3.0)),
        ("65-256 bytes", Keys::plain(65..=256), Some(2.0)),
        ("tagged, 65-256 bytes", Keys::tagged(65..=256), None),
        ("4 KiB", Keys::plain(4_096..=4_096), Some(1.0)),
    ];
    let forced: Vec<_> = Kernel::available().skip(1).collect();
    let mut over_redis_rs = vec![Vec::new(); forced.len()];
    let mut bars = Vec::new();
    for (shape, keys, target) in &shapes {
        let keys = keys.slices();
        let mut contenders = vec![over("keyslot", &keys, |key| Slot::for_key(key).index())];
        for &kernel in &forced {
            contenders.push(over(kernel.name(), &keys, |key| {
                Slot::from_crc(kernel.key_crc16(key)).index()
            }));
        }
        contenders.extend(peers(&keys));
        let times = race(keys.len(), contenders);
        let (ours, peers) = times.split_at(1 + forced.len());
        let ratio = compare(&format!("Slot::for_key, {shape}"), ours[0], fastest(peers), *target);
        bars.push(Bar { label: format!("slot: {shape}"), ratio });
        for (&kernel, ratios) in ours[1..].iter().zip(&mut over_redis_rs) {
            let peer = if kernel.name == "portable" { peers[0] } else { fastest(peers) };
            compare(&format!("  forced to {}", kernel.name), kernel, peer, Some(1.0));
            ratios.push(peers[0].nanos / kernel.nanos);
        }
    }
    for (kernel, ratios) in forced.iter().zip(&over_redis_rs) {
        let target = if kernel.name() == "portable" { 1.0 } else { 2.0 };
        mean(&format!("{} against redis-rs, geometric mean", kernel.name()), ratios, target);
    }
    other_features(&shapes[4].1.slices());
    bars
}

fn other_features(keys: &[&[u8]]) {
    alone(
        keys.len(),
        over("hash_tag", keys, |key| keyslot_core::hash_tag(key).map_or(0, <[u8]>::len)),
    );
    alone(keys.len(), over("Crc16::update", keys, |key| Crc16::new().update(key).get().into()));
    alone(
        keys.len(),
        over("Slot::for_pattern", keys, |key| Slot::for_pattern(key).map_or(0, Slot::index)),
    );
    let slots: Vec<_> = SlotRange::ALL.slots().collect();
    alone(
        slots.len(),
        over("Slot::example_tag", &slots, |slot| slot.example_tag().as_ref()[0].into()),
    );
    let alternating: SlotSet = slots.iter().copied().step_by(2).collect();
    alone(
        1,
        contender("SlotSet::ranges, 8,192 ranges", || black_box(&alternating).ranges().count()),
    );
}
