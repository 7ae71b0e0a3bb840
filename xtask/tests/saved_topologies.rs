//! Recorded topologies, as editors change them and as accidents damage them.

use std::fs;
use std::path::{Path, PathBuf};

use keyslot_topology::Topology;

/// The readable files of the cases that are small enough to mangle many times.
fn recorded() -> Vec<(PathBuf, String, Topology)> {
    let cases =
        fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("vectors/topology")).unwrap();
    let files = cases
        .filter_map(|case| fs::read_dir(case.unwrap().path()).ok())
        .flatten()
        .map(|file| file.unwrap().path());
    let mut readable: Vec<_> = files
        .filter_map(|path| {
            let text = fs::read_to_string(&path).ok().filter(|text| text.len() < 10_000)?;
            Topology::parse(&text).ok().map(|topology| (path, text, topology))
        })
        .collect();
    readable.sort_by(|a, b| a.0.cmp(&b.0));
    assert!(readable.len() > 250);
    readable
}

#[test]
fn line_ends_and_blank_lines_change_nothing() {
    for (path, text, expected) in recorded() {
        let plain = text.replace("\r\n", "\n");
        let variants =
            ["\n", "\r\n", "\r\r\n", "\n\n", " \n"].map(|line_end| plain.replace('\n', line_end));
        for variant in
            variants.into_iter().chain([format!("\u{feff}\n{text}\n\n"), text.trim_end().into()])
        {
            assert_eq!(
                Topology::parse(&variant).ok().as_ref(),
                Some(&expected),
                "{}: {variant:?}",
                path.display()
            );
        }
    }
}

#[test]
fn damage_gives_an_error_or_a_topology_that_survives_saving() {
    let mut rng = fastrand::Rng::with_seed(1);
    for (_, text, _) in recorded() {
        for _ in 0..30 {
            let mut bytes = text.clone().into_bytes();
            let start = rng.usize(..bytes.len());
            let end = (start + [0, 1, 20, 10_000][rng.usize(..4)]).min(bytes.len());
            bytes.splice(
                start..end,
                (0..rng.usize(..3)).map(|_| b"\n \"-09:,)[*$\xc3"[rng.usize(..13)]),
            );
            if let Ok(topology) = Topology::parse(&bytes) {
                assert_eq!(
                    Topology::parse(serde_json::to_vec(&topology).unwrap()).unwrap(),
                    topology
                );
            }
        }
    }
}
