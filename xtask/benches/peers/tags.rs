//! The checker, beside the same check on the `regex` crate.

use keyslot_tags::{Checker, Style, Unmatched};
use regex::bytes::Regex;

use crate::chart::Bar;
use crate::keys::Keys;
use crate::measure::{alone, compare, contender, over, race};

fn tag<'a>(regex: &Regex, key: &'a [u8]) -> &'a [u8] {
    regex.captures(key).and_then(|groups| groups.get(1)).map_or(key, |tag| tag.as_bytes())
}

pub(crate) fn run() -> Vec<Bar> {
    let mut rng = fastrand::Rng::with_seed(1);
    let group = |_| {
        let user = rng.u64(..) >> rng.u32(20..60);
        ["cart", "orders:recent", "profile"].map(|part| format!("app:{{user:{user}}}:{part}"))
    };
    let groups: Vec<_> = (0..30_000).map(group).collect();
    let groups: Vec<_> = groups.iter().collect();
    let regexes = [r"(?-u)^[^{]*\{([^}]+)\}", r"(?-u).*\{(.*)\}.*"]
        .map(|pattern| Regex::new(pattern).unwrap());
    let by_regex = |keys: &[String; 3]| {
        regexes.iter().all(|regex| {
            let first = tag(regex, keys[0].as_bytes());
            keys[1..].iter().all(|key| tag(regex, key.as_bytes()) == first)
        })
    };
    let (plain, namespaced) = (Checker::default(), Checker::default().with_namespace("shop"));
    let times = race(
        groups.len(),
        vec![
            over("keyslot", &groups, |keys| plain.check(keys).is_ok().into()),
            over("keyslot", &groups, |keys| namespaced.check(keys).is_ok().into()),
            over("regex", &groups, |keys| by_regex(keys).into()),
        ],
    );
    let ratio = compare("check, three tagged keys", times[0], times[2], Some(15.0));
    compare("  with a namespace", times[1], times[2], None);

    for count in [10_000, 100_000, 1_000_000] {
        let [passing, failing] = [1, count]
            .map(|tags| Vec::from_iter((0..count).map(|i| format!("{{u{}}}:{i}", i % tags))));
        alone(
            count,
            contender(&format!("check, {count} passing keys, each"), || {
                plain.check(&passing).is_ok()
            }),
        );
        alone(
            count,
            contender(&format!("check, {count} failing keys, each"), || {
                plain.check(&failing).is_ok()
            }),
        );
    }
    let keys = Keys::tagged(10..=58);
    let keys = keys.slices();
    let policy =
        Style::policy([r"user:(?<tag>\d+)", r".*\{(?<tag>.*)\}"], Unmatched::Refuse).unwrap();
    for (name, style) in [
        ("enterprise", Style::Enterprise),
        ("pattern", Style::pattern(r"\{(\w+)\}").unwrap()),
        ("policy", policy),
    ] {
        alone(
            keys.len(),
            over(&format!("Style::slot, {name}"), &keys, |key| style.slot(key).unwrap().index()),
        );
    }
    vec![Bar { label: "check: three keys, against regex".into(), ratio }]
}
