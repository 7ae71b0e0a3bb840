//! Saved forms that the recorded replies lack, and bad input. The recorded ones are in conformance.

use keyslot_topology::Topology;

const NODES: &str = "a 192.0.2.1:7000@17000 master - 0 0 1 connected 0-16383\n";

#[test]
fn other_forms_give_the_same_model() {
    let expected = Topology::parse(NODES).unwrap();
    let terminal_resp3 = r#"
1) 1# "slots" =>
      1) (integer) 0
      2) (integer) 16383
   2# "nodes" =>
      1) 1# "id" => "a"
         2# "port" => (integer) 7000
         3# "endpoint" => "192.0.2.1"
         4# "role" => "master"
         5# "health" => "online"
"#;
    let terminal_slots = r#"
1) 1) (integer) 0
   2) (integer) 16383
   3) 1) "192.0.2.1"
      2) (integer) 7000
      3) "a"
      4) (empty hash)
"#;
    let forms = [
        terminal_resp3,
        terminal_slots,
        r#"[["slots",[0,16383],"nodes",[["id","a","port",7000,"endpoint","192.0.2.1","role","master","health","online"]]]]"#,
        &format!("${}\r\n{NODES}\r\n", NODES.len()),
        &format!("# saved before the upgrade\nvars currentEpoch 1 lastVoteEpoch 0\n\n{NODES}"),
        &serde_json::to_string(&expected).unwrap(),
    ];
    for form in forms {
        assert_eq!(Topology::parse(form).unwrap(), expected, "{form}");
    }
}

#[test]
fn a_replica_of_a_replica_joins_the_shard() {
    let text = format!("c :1@2 slave b 0 0 1 connected\nb :3@4 slave a 0 0 1 connected\n{NODES}");
    assert_eq!(Topology::parse(text).unwrap().shards()[0].replicas.len(), 2);
}

#[test]
fn errors_name_the_field() {
    let shard = |slots: &str, node: &str| format!(r#"[{{"slots":{slots},"nodes":[{{{node}}}]}}]"#);
    let node = r#""id":"a","role":"master","health":"online""#;
    let inputs = [
        String::new(),
        "hello world".into(),
        shard("[0,16384]", node),
        shard("[-1,5]", node),
        shard("[0,65541]", node),
        shard("[9,5]", node),
        shard("[0,1.5]", node),
        shard("[0,5,7]", node),
        shard("[0,5,5,7]", node),
        shard("null", node),
        shard("[0,5]", &format!(r#"{node},"port":70000"#)),
        shard("[0,5]", r#""id":"a","role":"master""#),
        shard("[0,5]", r#""id":"a","role":"replica","health":"online""#),
        r#"[[0,5,["h",1]]]"#.into(),
        r#"{"shards":[{"ranges":[[0,20000]]}]}"#.into(),
        "[".repeat(1_000),
        "*1\r\n".repeat(1_000),
        "*99999999999\r\n".into(),
        "1) ".repeat(1_000),
        "1) 1) \"slots\"\n   3) \"nodes\"".into(),
        "slots\n0\n5\n".into(),
        NODES.replace("16383", "16384"),
        NODES.replace(":7000", ":x"),
        format!("{NODES}b :1@2 master - 0"),
        format!("{NODES}b :1@2 slave gone 0 0 1 connected"),
        " ".repeat(Topology::MAX_TEXT_BYTES + 1),
        "NOAUTH Authentication required.".into(),
        "-LOADING Redis is loading the dataset in memory\r\n".into(),
    ];
    insta::assert_snapshot!(
        inputs.map(|input| Topology::parse(input).unwrap_err().to_string()).join("\n")
    );
}
