//! The plan file. The files in `data` and the answers here stand for users' stored data: never
//! change them.

use keyslot_plan::{Plan, Template, Topology};

const SPREAD: &str = include_str!("data/spread-v1.json");
const PER_NODE: &str = include_str!("data/per-node-v1.json");
const SEEDS: [&[u8]; 7] = [b"", b"alice", b"bob", b"7:7", b"42", "josé".as_bytes(), b"\xff\0"];

fn load(text: &str) -> serde_json::Result<Plan> {
    serde_json::from_str(text)
}

fn indexes(plan: &Plan) -> [usize; 7] {
    SEEDS.map(|seed| plan.hashtags().position(|hashtag| hashtag == plan.hashtag(seed)).unwrap())
}

#[test]
fn version_1_files_keep_their_answers() {
    assert_eq!(indexes(&load(SPREAD).unwrap()), [6, 1, 6, 5, 3, 4, 2]);
    assert_eq!(indexes(&load(PER_NODE).unwrap())[..3], [1, 2, 2]);
}

#[test]
fn the_same_inputs_give_the_same_plans() {
    let template = Template::new("example:v1:", "").unwrap();
    let spread = Plan::spread(&template, 7).unwrap();
    assert_eq!(serde_json::to_string_pretty(&spread).unwrap(), SPREAD.trim_end());
    assert_eq!(
        Plan::per_node(&template, &Topology::even(3).unwrap(), 1).unwrap(),
        load(PER_NODE).unwrap()
    );
    assert_eq!(
        indexes(&Plan::spread(&template, 16_384).unwrap()),
        [15348, 3393, 15762, 11753, 8258, 10024, 6565]
    );
}

#[test]
fn no_cut_or_changed_byte_gives_another_plan() {
    let original = load(SPREAD).unwrap();
    for at in 0..SPREAD.trim_end().len() {
        assert!(load(&SPREAD[..at]).is_err());
        for replacement in ["", "0", "9", " ", "\"", "}"] {
            let damaged = format!("{}{replacement}{}", &SPREAD[..at], &SPREAD[at + 1..]);
            assert!(load(&damaged).ok().is_none_or(|plan| plan == original), "{damaged}");
        }
    }
}

#[test]
fn errors_name_the_cause() {
    let files = [
        r#"{"version": 2, "hashtags": {}}"#.to_owned(),
        PER_NODE.replace("fnv1a-32-modulo", "crc"),
        PER_NODE.replace("fnv1a-32-modulo", "fnv1a-64-mixed"),
        PER_NODE.replace("\"{example:v1:0}\",", ""),
        PER_NODE.replace("{example:v1:0}", "example"),
        format!(r#"{{"hashtags": [{}""]}}"#, r#""","#.repeat(20_000)),
        "7".to_owned(),
    ];
    insta::assert_snapshot!(files.map(|file| load(&file).unwrap_err().to_string()).join("\n"));
}
