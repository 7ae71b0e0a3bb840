//! A test double that lints each command as the application sends it, with no MONITOR.

use keyslot_lint::Linter;

#[derive(Default)]
struct RecordingClient {
    linter: Linter,
}

impl RecordingClient {
    /// A real one would also pass the command on. The report points at the caller's line.
    #[track_caller]
    fn send(&mut self, command: &[&str]) {
        self.linter.command(std::panic::Location::caller().line().into(), "test", command);
    }
}

fn check_out(redis: &mut RecordingClient, user: u64) {
    let (cart, orders) = (format!("cart:{user}"), format!("orders:{user}"));
    redis.send(&["WATCH", &cart]);
    redis.send(&["MULTI"]);
    redis.send(&["RPUSH", &orders, "2 apples"]);
    redis.send(&["DEL", &cart]);
    redis.send(&["EXEC"]);
}

fn main() {
    let mut redis = RecordingClient::default();
    (1..=3).for_each(|user| check_out(&mut redis, user));
    print!("{}", redis.linter.report());
}
