//! Builds keyslot-lint's command table from the `COMMAND` replies in `xtask/data/commands`.
//!
//! To add a server, save the output of `redis-cli --json command` there.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use xshell::Shell;

/// The positions of two fields in a command's entry.
const KEY_SPECS: usize = 8;
const SUBCOMMANDS: usize = 9;

pub(super) fn table(sh: &Shell) -> Result<String> {
    let mut commands = BTreeMap::new();
    for path in sh.read_dir("xtask/data/commands")? {
        let reply: Value = serde_json::from_str(&sh.read_file(&path)?)?;
        for entry in items(&reply).flat_map(|entry| items(&entry[SUBCOMMANDS]).chain([entry])) {
            let name = entry[0]
                .as_str()
                .context("a command has no name")?
                .to_uppercase()
                .replace('|', " ");
            let specs =
                specs(&name, entry).with_context(|| format!("{name} in {}", path.display()))?;
            let known = commands.entry(name.clone()).or_insert_with(|| specs.clone());
            ensure!(*known == specs, "the servers disagree on {name}: {known} and {specs}");
        }
    }
    let rows: String =
        commands.iter().map(|(name, specs)| format!("    ({name:?}, &[{specs}]),\n")).collect();
    Ok(format!(
        "
use crate::key_spec::Extent::{{Counted, Fixed, Half, Rest}};
use crate::key_spec::KeySpec;
use crate::key_spec::Start::{{After, At}};

pub(crate) static COMMANDS: &[(&str, &[KeySpec])] = &[
{rows}];
"
    ))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn specs(name: &str, entry: &Value) -> Result<String> {
    let mut specs = Vec::new();
    for spec in items(&entry[KEY_SPECS]) {
        let has_flag = |flag: &str| items(&spec["flags"]).any(|found| found == flag);
        let is_vague = has_flag("incomplete") || spec["begin_search"]["type"] == "unknown";
        // The linter reads these commands' options itself. Any other vague spec fails below.
        let is_hand_written = is_vague && matches!(name, "SORT" | "SORT_RO" | "MIGRATE");
        // Shard channels are flagged `not_key` too, and they do have slots.
        let is_cursor = has_flag("not_key") && name == "CLUSTERSCAN";
        if !is_hand_written && !is_cursor {
            ensure!(!is_vague, "the key spec is incomplete; write its rule in keyslot-lint");
            specs.push(format!(
                "KeySpec({}, {})",
                start(&spec["begin_search"]["spec"])?,
                extent(&spec["find_keys"]["spec"])?
            ));
        }
    }
    Ok(specs.join(", "))
}

fn start(spec: &Value) -> Result<String> {
    Ok(match (spec["index"].as_u64(), spec["keyword"].as_str(), spec["startfrom"].as_u64()) {
        (Some(index), ..) => format!("At({index})"),
        (_, Some(keyword), Some(from)) => format!("After({keyword:?}, {from})"),
        _ => bail!("unsupported begin_search {spec}"),
    })
}

fn extent(spec: &Value) -> Result<String> {
    let fields =
        ["lastkey", "limit", "keynumidx", "firstkey", "keystep"].map(|field| spec[field].as_i64());
    Ok(match fields {
        [Some(last @ 0..), Some(0), None, None, Some(1)] => format!("Fixed({})", last + 1),
        [Some(last @ ..0), Some(0), None, None, Some(step @ 1..)] => {
            format!("Rest {{ leave: {}, step: {step} }}", -1 - last)
        }
        [Some(-1), Some(2), None, None, Some(1)] => "Half".to_owned(),
        [None, None, Some(0), Some(1), Some(step @ 1..)] => format!("Counted {{ step: {step} }}"),
        _ => bail!("unsupported find_keys {spec}"),
    })
}
