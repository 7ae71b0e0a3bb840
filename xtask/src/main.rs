//! Development tasks: run `cargo xtask --help`.

#![forbid(unsafe_code)]

mod codegen;

use std::path::Path;

use anyhow::Result;
use clap::Parser;
use xshell::{Shell, cmd};

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Write the CRC tables, folding constants and command key table
    Codegen {
        /// Compare with the committed files instead
        #[arg(long)]
        check: bool,
    },
    /// Time the crates and the binary beside their peers
    Bench {
        /// Run only these suites
        suites: Vec<String>,
    },
}

fn main() -> Result<()> {
    let task = Task::parse();
    let sh = &Shell::new()?;
    sh.change_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
    match task {
        Task::Codegen { check } => codegen::run(sh, check),
        Task::Bench { suites } => {
            Ok(cmd!(sh, "cargo bench -p xtask --features bench --bench peers -- {suites...}")
                .run()?)
        }
    }
}
