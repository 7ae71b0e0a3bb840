//! Slots, the checker and the main job, on a new cluster.

use keyslot_core::Slot;
use keyslot_plan::Topology;
use keyslot_tags::{Checker, Style};

use crate::cluster::Cluster;
use crate::process::{command, keyslot};

fn random_key(rng: &mut fastrand::Rng, longest: usize) -> Vec<u8> {
    let braces = rng.u8(..60);
    (0..rng.usize(..=longest))
        .map(|_| if rng.u8(..) < braces { b"{}"[rng.usize(..2)] } else { rng.u8(..) })
        .collect()
}

#[test]
fn slots_equal_cluster_keyslot() {
    let (cluster, mut rng) = (Cluster::create(0), fastrand::Rng::with_seed(1));
    let keys: Vec<_> = (0..100_000).map(|i| random_key(&mut rng, [16, 70, 600][i % 3])).collect();
    for keys in keys.chunks(5_000) {
        let mut pipeline = redis::pipe();
        for key in keys {
            pipeline.cmd("CLUSTER").arg("KEYSLOT").arg(key);
        }
        let theirs: Vec<u16> = pipeline.query(&mut cluster.nodes[0].connect()).unwrap();
        assert_eq!(Vec::from_iter(keys.iter().map(|key| Slot::for_key(key).get())), theirs);
    }
}

#[test]
fn the_cluster_accepts_every_group_that_the_redis_style_passes() {
    let (cluster, mut rng) = (Cluster::create(0), fastrand::Rng::with_seed(2));
    let topology = cluster.settle("it is up", |_| true);
    let mut connections: Vec<_> =
        topology.shards().iter().map(|shard| cluster.node(&shard.primary).connect()).collect();
    let checker = Checker::new([Style::Redis]).unwrap();
    let mut passed = 0;
    for _ in 0..10_000 {
        let shared = [b"{", &random_key(&mut rng, 4)[..], b"}"].concat();
        let keys = [(); 3]
            .map(|()| [random_key(&mut rng, 4), shared.clone(), random_key(&mut rng, 4)].concat());
        let node = &mut connections[topology.shard_index(Slot::for_key(&keys[0])).unwrap()];
        let is_accepted = redis::cmd("EXISTS").arg(&keys[..]).exec(node).is_ok();
        assert_eq!(
            is_accepted,
            keys.iter().all(|key| Slot::for_key(key) == Slot::for_key(&keys[0]))
        );
        assert!(is_accepted || !checker.same_slot(&keys), "{keys:?}");
        passed += usize::from(checker.same_slot(&keys));
    }
    assert!((2_000..9_000).contains(&passed), "{passed} groups passed");
}

#[test]
fn keys_planned_by_the_binary_land_evenly() {
    let (cluster, folder) = (Cluster::create(0), tempfile::tempdir().unwrap());
    let ranges = |topology: Topology| {
        Vec::from_iter(topology.shards().iter().map(|shard| shard.ranges.clone()))
    };
    assert_eq!(ranges(cluster.settle("it is up", |_| true)), ranges(Topology::even(3).unwrap()));

    let file = folder.path().join("plan.json");
    let plan_from = |node: usize| {
        keyslot(
            &format!(
                "plan --prefix app: --per-node 4 --cluster {} --out {}",
                cluster.nodes[node].url(),
                file.display()
            ),
            "",
        )
        .0
    };
    assert_eq!([0, 1, 2].map(plan_from), [0; 3], "each node gives the same plan");
    let seeds: String = (0..30_000).map(|user| format!(" u{user}")).collect();
    let (_, keys) = keyslot(&format!("key --plan {}{seeds}", file.display()), "");

    // redis-rs routes the keys, so nothing of ours decides where they go.
    let mut connection = redis::cluster::ClusterClient::new([cluster.nodes[0].url()])
        .unwrap()
        .get_connection()
        .unwrap();
    keys.lines().for_each(|key| command(&["SET", key, "1"]).exec(&mut connection).unwrap());
    let counts: Vec<u32> = cluster.nodes.iter().map(|node| node.run("DBSIZE")).collect();
    assert!(
        counts.iter().sum::<u32>() == 30_000
            && counts.iter().all(|count| count.abs_diff(10_000) < 300),
        "{counts:?}"
    );
}
