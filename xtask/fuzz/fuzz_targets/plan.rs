#![no_main]

use keyslot_plan::{Plan, Slot};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let plans = [serde_json::from_str(text).ok(), Plan::from_go_hashtags(text.lines()).ok()];
    for plan in plans.into_iter().flatten() {
        assert_eq!(plan.slot(text), Slot::for_key(plan.key(text)));
        assert_eq!(
            serde_json::from_slice::<Plan>(&serde_json::to_vec(&plan).unwrap()).unwrap(),
            plan
        );
    }
});
