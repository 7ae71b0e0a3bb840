#![no_main]

use keyslot_topology::Topology;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    if let Ok(topology) = Topology::parse(text) {
        assert_eq!(Topology::parse(serde_json::to_vec(&topology).unwrap()).unwrap(), topology);
    }
});
