//! Everything that CI checks.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::{codegen, cross, live, package, tools};

pub(crate) fn run(sh: &Shell, quick: bool) -> Result<()> {
    cmd!(sh, "cargo fmt --all --check").run()?;
    for outsider in ["firmware", "fuzz"] {
        cmd!(sh, "cargo fmt --check --manifest-path xtask/{outsider}/Cargo.toml").run()?;
    }
    codegen::run(sh, true)?;
    cmd!(sh, "cargo clippy --locked --workspace --all-targets --all-features -- -D warnings")
        .run()?;
    for tools::Crate { name, features, .. } in tools::crates(sh)? {
        for feature in features.iter().map(String::as_str).chain([""]) {
            cmd!(
                sh,
                "cargo clippy -p {name} --no-default-features --features={feature} -- -D warnings"
            )
            .run()?;
        }
    }
    cmd!(sh, "cargo doc --workspace --exclude xtask --no-deps --all-features")
        .env("RUSTDOCFLAGS", "-D warnings")
        .run()?;
    cmd!(sh, "cargo test --locked --workspace --quiet").run()?;
    if !quick {
        live::run(sh, None)?;
        cross::run(sh)?;
        package::run(sh)?;
    }
    Ok(())
}
