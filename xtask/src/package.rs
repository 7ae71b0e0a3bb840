//! Checks that the crates are ready to publish, by using them as an outsider would.

use std::fmt::Write;
use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::tools::{self, Crate};

/// Uses each library through the names that other programs rely on.
const CONSUMER: &str = r#"
fn main() -> Result<(), Box<dyn std::error::Error>> {
    assert_eq!(keyslot_core::Slot::for_key("123456789").get(), 0x31C3);
    keyslot_tags::Checker::default().check(["{a}1", "{a}2"])?;
    let topology = keyslot_topology::Topology::even(3)?;
    let plan = keyslot_plan::Plan::per_node(&keyslot_plan::Template::new("example:v1:", "")?, &topology, 1)?;
    assert_eq!(plan.hashtag("alice"), "{example:v1:1}");
    assert_eq!(keyslot_ring::Ring::new([keyslot_ring::Server::new("a", 6379)])?.locate("user:1"), 0);
    assert!(keyslot_lint::Linter::default().command(1, "client", &["DEL", "a", "b"]).is_some());
    Ok(())
}
"#;

pub(crate) fn run(sh: &Shell) -> Result<()> {
    let crates = tools::crates(sh)?;
    check_dependencies(sh)?;
    check_minimum_rust(sh, &crates[0].minimum_rust)?;

    // With an old target folder, Cargo would verify against its cached copy of a sibling.
    let scratch = tempfile::tempdir()?;
    let scratch = scratch.path();
    cmd!(sh, "cargo package --locked --workspace --exclude xtask --allow-dirty --target-dir {scratch}/target").run()?;
    let git_url = format!("file://{}", sh.current_dir().display());
    let (mut by_version, mut patches, mut by_git) = (String::new(), String::new(), String::new());
    for Crate { name, version, .. } in crates.iter().filter(|library| library.name != "keyslot-cli")
    {
        cmd!(sh, "tar -xzf {scratch}/target/package/{name}-{version}.crate -C {scratch}")
            .quiet()
            .run()?;
        writeln!(by_version, "{name} = {version:?}")?;
        writeln!(patches, "{name} = {{ path = \"../{name}-{version}\" }}")?;
        writeln!(by_git, "{name} = {{ git = {git_url:?} }}")?;
    }
    run_consumer(sh, scratch, "packaged", &format!("{by_version}[patch.crates-io]\n{patches}"))?;
    run_consumer(sh, scratch, "from-git", &by_git)?;

    cmd!(sh, "cargo install --locked --git {git_url} keyslot-cli --root {scratch} --target-dir {scratch}/target").run()?;
    let plan = cmd!(sh, "{scratch}/bin/keyslot plan --prefix example:v1: --nodes 3 --per-node 1")
        .read()?;
    ensure!(plan.starts_with("{example:v1:2}"), "the installed binary printed {plan:?}");
    Ok(())
}

fn check_dependencies(sh: &Shell) -> Result<()> {
    let program = match tools::is_installed(sh, "cargo-deny") {
        true => "cargo-deny".into(),
        false => tools::conda_package(sh, "cargo-deny")?.join("bin/cargo-deny"),
    };
    cmd!(sh, "cargo fetch --locked").run()?;
    Ok(cmd!(sh, "{program} --offline check bans licenses sources").run()?)
}

fn check_minimum_rust(sh: &Shell, version: &str) -> Result<()> {
    let programs = tools::conda_package(sh, &format!("rust={version}"))?.join("bin");
    let target_dir = tools::target_dir(sh)?.join("minimum-rust");
    let check = cmd!(
        sh,
        "{programs}/cargo check --locked --workspace --exclude xtask --all-features --target-dir {target_dir}"
    );
    Ok(check
        .env("RUSTC", programs.join("rustc"))
        .env("CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER", "cc")
        .run()?)
}

fn run_consumer(sh: &Shell, scratch: &Path, name: &str, dependencies: &str) -> Result<()> {
    let manifest = scratch.join(name).join("Cargo.toml");
    sh.write_file(
        &manifest,
        format!("[package]\nname = {name:?}\nedition = \"2024\"\n[dependencies]\n{dependencies}"),
    )?;
    sh.write_file(manifest.with_file_name("src").join("main.rs"), CONSUMER)?;
    Ok(cmd!(sh, "cargo run --manifest-path {manifest} --target-dir {scratch}/target").run()?)
}
