//! Passwords, ACLs and TLS, through the binary.

use std::path::Path;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use serde_json::Value;

use crate::process::{Redis, eventually, free_port, keyslot};

fn lone_node(options: &str) -> Redis {
    let node = Redis::start(&format!("--cluster-enabled yes {options}"));
    node.run::<()>("CLUSTER ADDSLOTSRANGE 0 16383");
    node.run::<()>("ACL SETUSER slots-only on >hunter2 +cluster|slots");
    node
}

/// The only primary, if the binary can read the topology, or else its error.
fn primary(arguments: &str, password: &str) -> Result<Value, String> {
    let (status, text) =
        keyslot(&format!("topology --json --timeout 30 --cluster {arguments}"), password);
    assert!(!text.contains("hunter"), "a password was printed: {text}");
    match status {
        0 => Ok(serde_json::from_str::<Value>(&text).unwrap()["shards"][0]["primary"].take()),
        _ => Err(text),
    }
}

#[test]
fn passwords_and_acls() {
    let node = lone_node("");
    node.run::<()>("ACL SETUSER limited on >hunter2 +get");
    node.run::<()>("CONFIG SET requirepass hunter2@/");
    let with = |credentials: &str, password| {
        primary(&format!("redis://{credentials}127.0.0.1:{}", node.port), password)
    };
    for (credentials, password) in [
        (":hunter2%40%2F@", "hunter9"),
        ("", "hunter2@/"),
        ("slots-only@", "hunter2"),
        ("slots-only:hunter2@", ""),
    ] {
        assert_eq!(with(credentials, password).unwrap()["port"], node.port);
    }
    for (credentials, password) in
        [("", ""), (":hunter9@", ""), ("", "hunter9"), ("limited:hunter9@", "")]
    {
        assert!(with(credentials, password).unwrap_err().contains("authentication failed"));
    }
    assert!(with("limited:hunter2@", "").unwrap_err().contains("ACL refuses"));
}

#[test]
fn a_standalone_server_is_named() {
    let server = Redis::start("");
    assert!(primary(&server.url(), "").unwrap_err().contains("standalone"));
}

/// Writes ca.crt, and a certificate and key for 127.0.0.1 that both server and client use.
fn write_certificates(folder: &Path) {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(DnType::CommonName, "keyslot test CA");
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let certificate =
        CertificateParams::new(["127.0.0.1".into()]).unwrap().signed_by(&key, &authority).unwrap();
    for (name, pem) in [
        ("ca.crt", authority.pem()),
        ("node.crt", certificate.pem()),
        ("node.key", key.serialize_pem()),
    ] {
        std::fs::write(folder.join(name), pem).unwrap();
    }
}

#[test]
fn tls_with_a_client_certificate() {
    let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
    write_certificates(folder.path());
    let files = folder.path().display();
    let _node = lone_node(&format!(
        "--tls-port {port} --tls-cluster yes --tls-ca-cert-file {files}/ca.crt --tls-cert-file {files}/node.crt --tls-key-file {files}/node.key"
    ));
    eventually("TLS listens", || std::net::TcpStream::connect(("127.0.0.1", port)).is_ok());
    let (trust, identity) = (
        format!("--cacert {files}/ca.crt"),
        format!("--cert {files}/node.crt --key {files}/node.key"),
    );
    for user in ["", "slots-only:hunter2@"] {
        assert_eq!(
            primary(&format!("rediss://{user}127.0.0.1:{port} {trust} {identity}"), "").unwrap()["tls_port"],
            port
        );
    }
    for incomplete in [trust, identity] {
        assert!(
            primary(&format!("rediss://127.0.0.1:{port} {incomplete}"), "")
                .unwrap_err()
                .contains("--cacert")
        );
    }
}
