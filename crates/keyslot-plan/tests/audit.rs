//! Audits of plans, and the skew of real keys.

use keyslot_plan::{Audit, Plan, Skew, Slot, Template, Topology};
use keyslot_topology::{Health, Node, Shard, SlotRange};

fn spread(count: usize) -> Plan {
    Plan::spread(&Template::new("app:", "").unwrap(), count).unwrap()
}

/// Shard i is named i.
fn layout(shards: usize, owners: &[Option<usize>]) -> Topology {
    let owned = |shard| {
        SlotRange::ALL
            .slots()
            .filter(move |slot| owners[slot.index()] == Some(shard))
            .map(SlotRange::from)
    };
    Topology::new((0..shards).map(|shard| Shard::new(Node::new(shard.to_string()), owned(shard))))
        .unwrap()
}

#[test]
fn the_moves_restore_balance_and_no_fewer_would() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..100 {
        let (shards, count) = (rng.usize(1..7), rng.usize(1..60));
        let parts: Vec<_> =
            (0..8).map(|_| Some(rng.usize(..=shards)).filter(|&shard| shard < shards)).collect();
        let mut owners: Vec<_> = (0..Slot::COUNT).map(|slot| parts[slot / 2_048]).collect();
        let (plan, topology) = (spread(count), layout(shards, &owners));
        let audit = plan.audit(&topology);

        // Each move fills one vacancy, whichever shards get the larger shares.
        let vacancies = |larger: u32| -> usize {
            let share = |shard| count / shards + (larger >> shard & 1) as usize;
            audit
                .hashtags_per_shard
                .iter()
                .enumerate()
                .map(|(shard, &held)| share(shard).saturating_sub(held))
                .sum()
        };
        let choices =
            (0..1 << shards).filter(|larger: &u32| larger.count_ones() as usize == count % shards);
        assert_eq!(Some(audit.moves.len()), choices.map(vacancies).min());
        assert_eq!(audit.has_drifted(0.0), !audit.moves.is_empty());

        for step in &audit.moves {
            assert_eq!(step.from, topology.shard_index(step.slot));
            owners[step.slot.index()] = topology.shards()[step.to].primary.id.parse().ok();
        }
        let after = plan.audit(&layout(shards, &owners));
        assert!(
            after
                .hashtags_per_shard
                .iter()
                .all(|&held| held == count / shards || held == count / shards + 1)
        );
        assert!(after.moves.is_empty() && !after.has_drifted(0.0));
    }
}

#[test]
fn an_idle_new_node_is_drift_even_in_a_large_cluster() {
    let shards =
        [Topology::even(100).unwrap().shards(), &[Shard::new(Node::new("new"), [])]].concat();
    assert!(
        spread(1_000).audit(&Topology::new(shards).unwrap()).has_drifted(Audit::DEFAULT_TOLERANCE)
    );
}

#[test]
fn nothing_moves_to_or_from_a_dead_shard() {
    let mut shards = Topology::even(4).unwrap().shards().to_vec();
    shards[3].primary.health = Health::Fail;
    let shown = spread(64).audit(&Topology::new(shards.clone()).unwrap());
    assert_eq!(
        (shown.on_failed_shards.len(), shown.moves.len(), shown.has_drifted(9.0)),
        (16, 0, true)
    );
    shards[3].ranges.clear();
    let hidden = spread(64).audit(&Topology::new(shards).unwrap());
    assert_eq!(
        (hidden.uncovered.len(), hidden.moves.len(), hidden.has_drifted(9.0)),
        (16, 0, true)
    );
}

#[test]
fn skew_names_the_tag_that_makes_a_slot_hot() {
    let hot = Slot::for_tag("hot");
    let mut skew = Skew::new();
    skew.add(hot.example_tag());
    skew.add(format!("{{{}}}", hot.example_tag()));
    (0..6).for_each(|i| skew.add(format!("{{hot}}{i}")));
    skew.add(Slot::MAX.example_tag());
    skew.add(Slot::MIN.example_tag());
    let shards = Topology::even(3).unwrap().shards()[..2].to_vec();
    let report = skew.report(&Topology::new(shards).unwrap(), 2);
    assert_eq!(
        (report.keys, report.uncovered_keys, &report.keys_per_shard[..]),
        (10, 1, &[1, 8][..])
    );
    assert_eq!(report.peak_to_mean, 8.0 / 4.5);
    let hottest: Vec<_> =
        report.hottest.iter().map(|hot| (hot.slot, hot.keys, &hot.example_tag[..])).collect();
    assert_eq!(hottest, [(hot, 8, &b"hot"[..]), (Slot::MIN, 1, b"06S")]);
}
