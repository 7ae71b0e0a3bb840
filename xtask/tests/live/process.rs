//! Starts servers, and runs the binary.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU16, Ordering};
use std::time::{Duration, Instant};

use redis::{Connection, FromRedisValue, IntoConnectionInfo};
use tempfile::TempDir;

/// A child process that ends when this is dropped.
pub(crate) struct Process(Child);

impl Process {
    /// Starts a server, and waits until it listens.
    pub(crate) fn listen(command: &mut Command, port: u16) -> Self {
        let child = command.stdin(Stdio::null()).stdout(Stdio::null()).spawn();
        let mut process = Self(
            child.unwrap_or_else(|error| panic!("cannot start {command:?}: {error}; install it")),
        );
        eventually("a server listens", || {
            assert_eq!(process.0.try_wait().unwrap(), None, "{command:?} ended");
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        process
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

pub(crate) struct Redis {
    pub(crate) port: u16,
    _process: Process,
    _folder: TempDir,
}

impl Redis {
    pub(crate) fn start(options: &str) -> Self {
        let (port, folder) = (free_port(), TempDir::new().unwrap());
        let mut command = Command::new("redis-server");
        command.current_dir(&folder).args([
            "--bind",
            "127.0.0.1",
            "--save",
            "",
            "--port",
            &port.to_string(),
        ]);
        Self {
            port,
            _process: Process::listen(command.args(options.split_whitespace()), port),
            _folder: folder,
        }
    }

    pub(crate) fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    pub(crate) fn connect(&self) -> Connection {
        connect(self.port)
    }

    /// Runs a command whose arguments have no spaces.
    #[track_caller]
    pub(crate) fn run<T: FromRedisValue>(&self, words: &str) -> T {
        command(&Vec::from_iter(words.split(' '))).query(&mut self.connect()).unwrap()
    }

    /// Valkey calls itself 7.2.
    pub(crate) fn is_redis_7_0(&self) -> bool {
        self.run::<String>("INFO server").contains("redis_version:7.0.")
    }
}

/// Records what a server runs.
pub(crate) struct Monitor {
    feed: BufReader<TcpStream>,
    marker: Connection,
}

impl Monitor {
    pub(crate) fn start(server: &Redis) -> Self {
        let mut feed = BufReader::new(TcpStream::connect(("127.0.0.1", server.port)).unwrap());
        feed.get_mut().write_all(b"MONITOR\r\n").unwrap();
        feed.read_line(&mut String::new()).unwrap();
        Self { feed, marker: server.connect() }
    }

    /// The lines since the last call.
    pub(crate) fn take_trace(&mut self) -> String {
        command(&["ECHO", "end of trace"]).exec(&mut self.marker).unwrap();
        let lines = (&mut self.feed).lines().map(Result::unwrap);
        lines
            .take_while(|line| !line.ends_with("\"end of trace\""))
            .map(|line| line + "\n")
            .collect()
    }
}

pub(crate) fn connect(port: u16) -> Connection {
    // twemproxy hangs up on CLIENT SETINFO.
    let settings = redis::RedisConnectionInfo::default().set_skip_set_lib_name();
    let info = ("127.0.0.1", port).into_connection_info().unwrap().set_redis_settings(settings);
    let connection = redis::Client::open(info).unwrap().get_connection().unwrap();
    connection.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    connection
}

pub(crate) fn command(words: &[impl AsRef<[u8]>]) -> redis::Cmd {
    let mut command = redis::Cmd::new();
    for word in words {
        command.arg(word.as_ref());
    }
    command
}

/// A free port whose cluster bus port is free too. Both lie below the kernel's ephemeral ports.
pub(crate) fn free_port() -> u16 {
    static TAKEN: AtomicU16 = AtomicU16::new(0);
    let first = 12_000 + (std::process::id() % 40) as u16 * 200;
    let mut ports = std::iter::repeat_with(|| first + TAKEN.fetch_add(1, Ordering::Relaxed));
    ports
        .find(|port| {
            [*port, port + 10_000]
                .iter()
                .all(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok())
        })
        .unwrap()
}

#[track_caller]
pub(crate) fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_secs(90), "timed out waiting until {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// Runs the binary, and returns its exit status and all that it printed.
pub(crate) fn keyslot(arguments: &str, password: &str) -> (i32, String) {
    let binary =
        std::env::var_os("KEYSLOT_BINARY").expect("run these tests with `cargo xtask live`");
    let output = Command::new(binary)
        .args(arguments.split_whitespace())
        .env("REDISCLI_AUTH", password)
        .output()
        .unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}
