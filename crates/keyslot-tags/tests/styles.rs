//! Styles, and the errors of building them.

use keyslot_tags::{Checker, Slot, Style, Unmatched};
use regex::bytes::Regex;

#[test]
fn built_in_styles_follow_their_regex_definitions() {
    let definitions = [
        (Style::Redis, Regex::new(r"(?s-u)\A[^{]*\{([^}]+)\}").unwrap()),
        (Style::Enterprise, Regex::new(r"(?s-u)\A.*\{(.*)\}.*").unwrap()),
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..50_000 {
        let key: Vec<u8> = (0..rng.usize(..40)).map(|_| b"{}aaab:\n\xff"[rng.usize(..9)]).collect();
        for (style, regex) in &definitions {
            let expected =
                regex.captures(&key).map_or(&key[..], |groups| groups.get(1).unwrap().as_bytes());
            assert_eq!(style.hashed_part(&key), Ok(expected), "{style} {}", key.escape_ascii());
            assert_eq!(style.slot(&key), Ok(Slot::for_tag(expected)));
        }
    }
}

#[test]
fn a_pattern_is_unanchored_and_matches_any_bytes() {
    let style = Style::pattern("<(.+)>").unwrap();
    assert_eq!(style.hashed_part(b"\xfe<\xff>z").unwrap(), b"\xff");
    assert_eq!(style.hashed_part(b"none").unwrap(), b"none");
    assert_eq!(Style::pattern("(a)?b").unwrap().hashed_part(b"xb").unwrap(), b"xb");
    assert_eq!(Style::pattern("(a|b):(?<tag>.)").unwrap().hashed_part(b"a:c").unwrap(), b"c");
}

#[test]
fn a_policy_is_anchored_and_its_first_match_wins() {
    let rules = [r"user:(?<tag>\d+)|id(?:x)", r"(?<tag>[a-z]+):"];
    let refusing = Style::policy(rules, Unmatched::Refuse).unwrap();
    assert_eq!(refusing.hashed_part(b"user:7:\xff").unwrap(), b"7");
    assert_eq!(refusing.hashed_part(b"my:user:7").unwrap(), b"my");
    assert!(refusing.hashed_part(b"idx:1").is_err());
    insta::assert_snapshot!(refusing.slot("7idx").unwrap_err(), @r#"key "7idx" matches no rule of the policy"#);
    assert_eq!(
        Style::policy(rules, Unmatched::HashWhole).unwrap().hashed_part(b"7idx").unwrap(),
        b"7idx"
    );
}

#[test]
fn a_policy_may_reach_its_limits() {
    let longest = format!("(?<tag>{})", "é".repeat(248));
    assert!(Style::policy(vec![longest; 32], Unmatched::Refuse).is_ok());
}

#[test]
fn construction_errors_name_the_cause() {
    let policy = |rules: &[&str]| Style::policy(rules, Unmatched::Refuse);
    let errors = [
        "cluster".parse::<Style>(),
        Style::pattern("("),
        Style::pattern("abc"),
        Style::pattern("(?<=a)(b)"),
        Style::pattern(r"(a)\1"),
        policy(&["(a)"]),
        policy(&["(?<tag>a))|((b)"]),
        policy(&[]),
        policy(&["(?<tag>a)"; 33]),
        policy(&[&format!("(?<tag>{})", "a".repeat(249))]),
    ];
    let mut texts = errors.map(|result| result.unwrap_err().to_string()).to_vec();
    texts.push(Checker::new([]).unwrap_err().to_string());
    insta::assert_snapshot!(texts.join("\n"));
}
