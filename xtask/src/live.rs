//! Runs the tests in `tests/live` once for each server.

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::tools;

pub(crate) fn run(sh: &Shell, filter: Option<String>) -> Result<()> {
    sh.set_var("KEYSLOT_BINARY", tools::build_binary(sh, "dev")?);
    // The first is the system's server. Valkey's package also has redis-server and redis-cli.
    let mut folders = vec![None];
    if tools::is_installed(sh, "micromamba") {
        for spec in ["redis-server=8.8", "valkey-server=9.1"] {
            folders.push(Some(tools::conda_package(sh, spec)?.join("bin")));
        }
    } else {
        println!("micromamba is not installed, so only the system's redis-server is tested");
    }
    for folder in folders {
        // Debian puts nutcracker in /usr/sbin.
        let _path =
            sh.push_env("PATH", tools::path_with(folder.into_iter().chain(["/usr/sbin".into()]))?);
        cmd!(sh, "redis-server --version").run().context("install redis-server")?;
        let filter = filter.as_deref();
        cmd!(sh, "cargo test -p xtask --features live --test live -- --nocapture {filter...}")
            .run()?;
    }
    Ok(())
}
