//! Lints the trace of a real application: RQ, a Python job queue that does not work on a cluster.

use std::process::Command;

use crate::process::{Monitor, Redis, keyslot};

const PROGRAM: &str = r#"
import sys
from redis import Redis
from rq import Queue, SimpleWorker

redis = Redis("127.0.0.1", int(sys.argv[1]))
queue = Queue(connection=redis)
jobs = [queue.enqueue("os.path.basename", "private/payload") for _ in range(10)]
SimpleWorker([queue], connection=redis).work(burst=True, logging_level="ERROR")
assert all(job.is_finished for job in jobs)
"#;

#[test]
fn rq_gives_a_short_report_without_its_payloads() {
    let (server, file) = (Redis::start(""), tempfile::NamedTempFile::new().unwrap());
    let mut monitor = Monitor::start(&server);
    // Debian's python3-rq is installed for Debian's Python, which may not be first on the PATH.
    let status =
        Command::new("/usr/bin/python3").args(["-c", PROGRAM, &server.port.to_string()]).status();
    assert!(status.unwrap().success(), "is python3-rq installed?");
    let trace = monitor.take_trace();
    std::fs::write(&file, &trace).unwrap();

    let (status, report) = keyslot(&format!("lint {}", file.path().display()), "");
    assert_eq!(status, 1, "{report}");
    assert!(report.contains("10x transaction: SADD + HSET \"rq:queues\" \"rq:job:*\""), "{report}");
    assert!(
        report.contains("all start with \"rq:\"") && !report.contains("not checked"),
        "{report}"
    );
    assert!(report.lines().count() < 80, "{report}");
    assert!(trace.contains("payload") && !report.contains("payload"), "{report}");
}
