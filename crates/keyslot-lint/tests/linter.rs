//! Verdicts and reports. Real clusters' verdicts are in conformance and `live`.

use keyslot_lint::{Checker, Kind, Linter};
use keyslot_tags::Style;

/// Runs `client: COMMAND argument ...` steps, separated by commas. The client `lua` is a script.
fn run(linter: &mut Linter, steps: &str) -> Vec<Kind> {
    let verdicts = steps.split(", ").zip(1..).filter_map(|(step, line)| {
        let (client, command) = step.split_once(": ").unwrap_or(("a", step));
        let arguments: Vec<_> = command.split(' ').collect();
        if client == "lua" {
            linter.script_command(line, &arguments)
        } else {
            linter.command(line, client, &arguments)
        }
    });
    verdicts.collect()
}

#[test]
fn verdicts() {
    use Kind::{CrossSlot, Database, SortPattern, Transaction, UndeclaredKey};
    let cases: &[(&str, &[Kind])] = &[
        ("MULTI, b: MULTI, SET x 1, b: SET y 1, EXEC, b: EXEC", &[]),
        ("MULTI, b: DISCARD, SET x 1, SET y 1, EXEC", &[Transaction]),
        ("MULTI, SET x 1, SET y 1, DISCARD, EXEC", &[]),
        ("WATCH x, RESET, MULTI, SET y 1, EXEC", &[]),
        ("WATCH x, GET y, MULTI, SET x 1, EXEC", &[]),
        ("WATCH x, WATCH y, MULTI, EXEC", &[Transaction]),
        ("WATCH x, MULTI, UNWATCH, SET y 1, EXEC", &[Transaction]),
        ("WATCH x, MULTI, EXEC, MULTI, SET y 1, EXEC", &[]),
        ("WATCH x, CLIENT SETINFO lib-name new, MULTI, SET y 1, EXEC", &[]),
        ("MULTI, SET x 1, SPUBLISH y hi, EXEC", &[Transaction]),
        ("MULTI, SET x 1, EVAL s 0, lua: GET y, EXEC", &[Transaction]),
        ("MULTI, FCALL f 1 x, lua: GET y, SET x 1, EXEC", &[UndeclaredKey]),
        ("EVAL s 1 x, lua: GET x, EVAL s 1 y, lua: GET y", &[]),
        ("EVAL s 2 x y, lua: GET x, lua: GET y", &[CrossSlot]),
        ("EVAL s 1 x, lua: GET y, lua: GET z", &[UndeclaredKey]),
        ("EVAL s 0, lua: GET x", &[]),
        ("EVAL s 1 x, lua: SELECT 1", &[Database]),
        ("COPY x {x}2 DB 0, COPY {db}1 db, SELECT 0", &[]),
        ("COPY x {x}2 replace db 1, SWAPDB 0 1, MOVE x 1", &[Database; 3]),
        ("SORT x GET # BY store GET {x}*->f LIMIT 0 1 STORE {x}by", &[]),
        ("SORT x GET y, SORT_RO {x} BY *{x}", &[SortPattern; 2]),
        ("MGET {x}{1} {x}{2}", &[CrossSlot]),
    ];
    for (steps, expected) in cases {
        assert_eq!(run(&mut Linter::default(), steps), *expected, "{steps}");
    }
}

#[test]
fn the_styles_can_be_chosen() {
    assert_eq!(
        run(&mut Linter::new(Checker::new([Style::Redis]).unwrap()), "MGET {x}{1} {x}{2}"),
        []
    );
}

#[test]
fn a_split_command_is_accepted_only_outside_transactions_and_scripts() {
    let mut linter = Linter::default();
    linter.allow("del").unwrap();
    assert_eq!(linter.allow("dell").unwrap_err().to_string(), "unknown command \"dell\"");
    assert_eq!(run(&mut linter, "DEL x y"), []);
    assert_eq!(
        run(&mut linter, "MULTI, DEL x y, EXEC, EVAL s 1 x, lua: DEL x y"),
        [Kind::CrossSlot, Kind::UndeclaredKey]
    );
}

#[test]
fn credentials_are_never_taken_for_keys() {
    let command =
        ["MIGRATE", "h", "1", "", "0", "5", "AUTH2", "keys", "secret", "KEYS", "a", "auth"];
    assert_eq!(keyslot_lint::keys(&command).unwrap(), [&b"a"[..], b"auth"]);
    assert_eq!(
        keyslot_lint::keys(&["MIGRATE", "h", "1", "k", "0", "5", "AUTH", "keys", "COPY"]).unwrap(),
        [b"k"]
    );
}

#[test]
fn malformed_commands_do_not_panic() {
    let words = [
        "EVAL",
        "XREAD",
        "SORT",
        "MIGRATE",
        "MSETEX",
        "BLPOP",
        "OBJECT",
        "STREAMS",
        "STORE",
        "KEYS",
        "2",
        "-1",
        "18446744073709551615",
        "",
    ];
    let (mut rng, mut linter) = (fastrand::Rng::with_seed(1), Linter::default());
    for line in 0..50_000 {
        let arguments: Vec<_> =
            (0..rng.usize(..9)).map(|_| words[rng.usize(..words.len())]).collect();
        linter.command(line, "a", &arguments);
        assert!(keyslot_lint::keys(&arguments).is_none_or(|keys| keys.len() < arguments.len()));
    }
}

#[test]
fn the_report_groups_by_shape_and_prints_no_values() {
    let mut linter = Linter::default();
    run(
        &mut linter,
        "SELECT 2, MSET user:1 secret cart:1 secret, MSET user:22 secret cart:22 secret, AUTH secret, \
         json.set k secret, JSON.SET k secret, OBJECT new k, EXEC, \
         WATCH {q}:\u{1b}[2J, MULTI, SET jobs secret, EXEC, EVAL secret 0 secret, lua: GET k",
    );
    insta::assert_snapshot!(linter.report());
}

#[test]
fn memory_is_bounded_and_nothing_goes_uncounted() {
    let mut linter = Linter::default();
    let allocations = allocation_counter::measure(|| {
        for line in 0..200_000_u64 {
            let word: String =
                line.to_string().bytes().map(|digit| char::from(digit + b'k' - b'0')).collect();
            linter.command(line, &word, &["WATCH", &word, "other"]);
            linter.command(line, &word, &[format!("module.{word}")]);
        }
    });
    assert!(allocations.bytes_max < 40 << 20, "{allocations:?}");
    let report = linter.report();
    assert_eq!(report.findings.iter().map(|finding| finding.count).sum::<u64>(), 200_000);
    assert_eq!(report.unknown_commands.iter().map(|(_, count)| count).sum::<u64>(), 200_000);
    assert!(report.forgotten_clients > 100_000);
}

#[test]
fn a_prefix_of_all_findings_is_pointed_out() {
    let mut linter = Linter::default();
    run(&mut linter, "DEL jobs:mail:wait jobs:mail:1, SELECT 1, MGET jobs:mail:a jobs:mail:b");
    assert_eq!(linter.report().shared_prefix(), Some("jobs:mail:"));
    run(&mut linter, "DEL jobs:1 other");
    assert_eq!(linter.report().shared_prefix(), None);
}
