//! Runs the `console` blocks of the README and the manual, and compares their output.

use std::path::Path;

use crate::Shell;

#[test]
fn the_manual_shows_what_the_binary_prints() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let pages = std::fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut commands = 0;
    for page in pages.chain([root.join("README.md")]) {
        let (text, shell) = (std::fs::read_to_string(&page).unwrap(), Shell::new());
        let blocks =
            text.split("```console").skip(1).map(|rest| rest.split_once("\n```").unwrap().0);
        for example in blocks.flat_map(|block| block.split("\n$ ").skip(1)) {
            let (line, shown) = example.split_once('\n').unwrap_or((example, ""));
            let (_, printed) =
                shell.run(&line.replace("cargo run -q -p keyslot-cli --", "keyslot"));
            assert_eq!(printed.trim_end(), shown, "{}: {line}", page.display());
            commands += 1;
        }
    }
    assert!(commands >= 10, "only {commands} examples were found");
}
