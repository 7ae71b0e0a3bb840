//! Runs generated scenarios on a standalone server under MONITOR and on a cluster, and compares the
//! linter's verdict on the trace with the cluster's.

use keyslot_lint::{Checker, Linter};
use keyslot_tags::{Slot, Style};
use redis::ConnectionLike;

use crate::cluster::Cluster;
use crate::process::{Monitor, Redis, command};

/// One on each of three even shards, so that a stray key is always on another node.
const TAGS: [&str; 3] = ["b", "c", "a"];

/// Each `K` becomes a new key, and `P` a pattern. The first few can run in a script.
const COMMANDS: [&str; 24] = [
    "GET K",
    "MSET K x K y",
    "del K K K",
    "SMOVE K K m",
    "ZUNIONSTORE K 2 K K WEIGHTS 1 2",
    "BITOP AND K K K",
    "LMPOP 2 K K LEFT",
    "PFMERGE K K",
    "SPUBLISH K hello",
    "COPY K K DB 0",
    "SORT K LIMIT 0 1 STORE K",
    "GEORADIUS K 0 0 1 km STORE K",
    "XREAD COUNT 1 STREAMS K K 0 0",
    "PUBLISH news hello",
    "OBJECT ENCODING K",
    "MEMORY USAGE K",
    "BLPOP K K 0.001",
    "SORT K BY nosort",
    "SELECT 0",
    "COPY K K DB 1",
    "MOVE K 1",
    "SWAPDB 0 1",
    "SORT K BY P",
    "SORT_RO K GET # GET P",
];
const IN_SCRIPTS: usize = 14;
/// Redis 7.0 refuses all of SORT's patterns.
const WITHOUT_PATTERNS: usize = 22;

const RUN_ARGV: &str = "return redis.call(unpack(ARGV))";
const LIBRARY: &str = "#!lua name=lib\nredis.register_function('run', function(_, args) return redis.call(unpack(args)) end)";

type Words = Vec<String>;

struct Generator {
    rng: fastrand::Rng,
    commands: usize,
    /// Once one command of a script has had keys in two slots, Valkey 9.1.0 refuses the commands of all
    /// later scripts. There, such a command keeps to one tag, which may still be a stray one.
    is_valkey: bool,
    /// The tags of the current scenario's keys, in order.
    tags: Vec<&'static str>,
    home: &'static str,
}

impl Generator {
    fn pick_tag(&mut self) -> &'static str {
        if self.rng.u8(..) < 30 { TAGS[self.rng.usize(..3)] } else { self.home }
    }

    fn fill(&mut self, template: &str) -> Words {
        self.fill_with(template, None)
    }

    fn fill_with(&mut self, template: &str, only_tag: Option<&'static str>) -> Words {
        let fill = |word| {
            if !matches!(word, "K" | "P") {
                return word.to_owned();
            }
            let tag = only_tag.unwrap_or_else(|| self.pick_tag());
            self.tags.push(tag);
            match word {
                "K" => format!("k\n\"{{{tag}}}{}", self.rng.u64(..)),
                _ if self.rng.bool() => format!("{{{tag}}}*"),
                _ => format!("*{{{tag}}}"),
            }
        };
        template.split(' ').map(fill).collect()
    }

    fn step(&mut self) -> Words {
        let (start, choices) = match self.rng.u8(..8) {
            0 => (vec!["EVAL".into(), RUN_ARGV.into()], IN_SCRIPTS),
            1 => (vec!["FCALL".into(), "run".into()], IN_SCRIPTS),
            _ => (Vec::new(), self.commands),
        };
        let declared = if start.is_empty() {
            Vec::new()
        } else {
            self.fill(["1 K", "2 K K"][self.tags.len() % 2])
        };
        let template = COMMANDS[self.rng.usize(..choices)];
        let tag = (self.is_valkey && !start.is_empty()).then(|| self.pick_tag());
        [start, declared, self.fill_with(template, tag)].concat()
    }

    /// Commands for one connection to one node, which is that of `self.tags[0]`.
    fn scenario(&mut self) -> Vec<Words> {
        self.tags.clear();
        self.home = TAGS[self.rng.usize(..3)];
        if self.rng.bool() {
            return vec![self.step()];
        }
        let mut steps = Vec::from_iter(self.rng.bool().then(|| self.fill("WATCH K")));
        if self.rng.u8(..) < 40 {
            let release = ["UNWATCH", "RESET"][self.rng.usize(..2)];
            steps.push(self.fill(release));
        }
        steps.push(self.fill("MULTI"));
        steps.extend((0..self.rng.usize(1..4)).map(|_| self.step()));
        steps.push(self.fill("EXEC"));
        steps
    }
}

/// The first error in a reply, if any.
fn refusal(connection: &mut redis::Connection, words: &Words) -> Option<String> {
    connection
        .req_command(&command(words))
        .and_then(redis::Value::extract_error)
        .err()
        .map(|error| error.to_string())
}

#[test]
fn verdicts_equal_a_clusters() {
    let (cluster, standalone) = (Cluster::create(0), Redis::start(""));
    let topology = cluster.settle("it is up", |_| true);
    let node_of = |tag: &str| cluster.node(&topology.shard_of(Slot::for_tag(tag)).unwrap().primary);
    for server in TAGS.map(node_of).into_iter().chain([&standalone]) {
        command(&["FUNCTION", "LOAD", LIBRARY]).exec(&mut server.connect()).unwrap();
    }
    let commands = if standalone.is_redis_7_0() { WITHOUT_PATTERNS } else { COMMANDS.len() };
    let is_valkey = standalone.run::<String>("INFO server").contains("valkey_version");
    let mut generator = Generator {
        rng: fastrand::Rng::with_seed(1),
        commands,
        is_valkey,
        tags: Vec::new(),
        home: TAGS[0],
    };
    let (mut client, mut bystander) = (standalone.connect(), standalone.connect());
    let mut nodes = TAGS.map(|tag| node_of(tag).connect());
    let mut monitor = Monitor::start(&standalone);

    let mut refused = 0;
    for _ in 0..3_000 {
        let steps = generator.scenario();
        for words in &steps {
            assert_eq!(refusal(&mut client, words), None, "{steps:?}");
            command(&["GET", "bystander"]).exec(&mut bystander).unwrap();
        }
        let trace = monitor.take_trace();
        let mut linter = Linter::new(Checker::new([Style::Redis]).unwrap());
        keyslot_lint::trace::read(trace.as_bytes(), &mut linter).unwrap();

        // Like a cluster client, follow the first key, and choose again once nothing is watched.
        let is_released =
            steps.get(1).is_some_and(|words| matches!(&words[0][..], "UNWATCH" | "RESET"));
        let skipped = if is_released { 2 } else { 0 };
        let first_tag = generator.tags.get(skipped / 2).unwrap_or(&TAGS[0]);
        let node = &mut nodes[TAGS.iter().position(|tag| tag == first_tag).unwrap()];
        let errors: Vec<_> =
            steps[skipped..].iter().filter_map(|words| refusal(node, words)).collect();
        assert_eq!(
            linter.report().findings.is_empty(),
            errors.is_empty(),
            "{trace}\n{errors:?}\n{}",
            linter.report()
        );
        refused += usize::from(!errors.is_empty());
    }
    println!("the cluster refused {refused} of 3,000 scenarios");
    assert!((500..2_500).contains(&refused));
}
