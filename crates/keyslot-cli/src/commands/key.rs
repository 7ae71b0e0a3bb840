use std::path::PathBuf;

use anyhow::{Result, ensure};
use keyslot_plan::Plan;
use serde_json::{Value, json};

use crate::keys::Keys;
use crate::plan_file;
use crate::rows::{self, Line, Row};

/// Print each seed's key under a saved plan: its hashtag, then the seed
#[derive(clap::Args)]
#[command(after_help = "Example:\n  keyslot key --plan plan.json alice bob", mut_arg("keys", |seeds| seeds.value_name("SEED")))]
pub(crate) struct KeyCommand {
    /// A file from `keyslot plan --out`
    #[arg(long, value_name = "FILE")]
    plan: PathBuf,
    #[command(flatten)]
    seeds: Keys,
}

impl KeyCommand {
    pub(super) fn run(self, json: bool) -> Result<()> {
        let mut plan = plan_file::load(&self.plan)?;
        // Escaping it, as other commands do, would hand a script the wrong key.
        let has_line_feed =
            self.seeds.has_line_feed() || plan.hashtags().any(|hashtag| hashtag.contains('\n'));
        ensure!(
            json || self.seeds.hex || !has_line_feed,
            "a key with a line feed cannot be printed on one line; use --hex or --json"
        );
        rows::print(&self.seeds, json, &mut plan)
    }
}

impl Row for Plan {
    #[inline]
    fn text(&mut self, seed: &[u8], line: &mut Line) -> Result<()> {
        line.push_key(self.hashtag(seed).as_bytes());
        line.push_key(seed);
        Ok(())
    }

    fn json(&mut self, seed: &[u8], show: fn(&[u8]) -> Value) -> Result<Value> {
        let mut key = Vec::new();
        self.append_key(seed, &mut key);
        Ok(
            json!({ "key": show(&key), "seed": show(seed), "hashtag": self.hashtag(seed), "slot": self.slot(seed).get() }),
        )
    }
}
