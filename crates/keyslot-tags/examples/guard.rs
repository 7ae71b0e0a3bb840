//! A CROSSSLOT guard for a test suite that runs on a standalone server.
//!
//! Call `guard` wherever the application builds a multi-key command. A test then fails with the
//! reason, although its own server would have accepted the command.

use keyslot_tags::Checker;

#[track_caller]
fn guard(keys: &[String]) {
    Checker::default().with_namespace("shop").check(keys).unwrap();
}

fn checkout_keys(user: u64) -> [String; 2] {
    [format!("{{user:{user}}}:cart"), format!("{{user:{user}}}:orders")]
}

fn main() {
    guard(&checkout_keys(7));
    println!("checkout is safe on a cluster");

    let gift = [checkout_keys(7), checkout_keys(8)].concat();
    if let Err(error) = Checker::default().check(&gift) {
        println!("a gift from one user to another is not: {error}");
    }
}

#[test]
fn checkout_is_safe_on_a_cluster() {
    guard(&checkout_keys(7));
}
