use alloc::string::String;
use core::fmt;
use core::str::FromStr;

use crate::RingError;

/// A server as the other clients of the fleet are configured with it.
///
/// Spelling matters: `localhost` and `127.0.0.1` get different keys.
///
/// It parses from, and prints as, `HOST:PORT[/DB] [weight=N] [name=NAME] [ip=IP]`. It also parses
/// from twemproxy's `HOST:PORT:WEIGHT [NAME]`. An IPv6 host goes in brackets, which are dropped.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Server {
    /// The hostname or IP address.
    pub host: String,
    /// The port.
    pub port: u16,
    /// The database number; 0 by default.
    pub db: u32,
    /// The relative share of keys; 1 by default.
    pub weight: u32,
    /// A name that places the server instead of its address.
    pub name: Option<String>,
    /// The address that `host` resolves to, which spymemcached hashes too.
    pub ip: Option<String>,
}

impl Server {
    /// An unnamed server of weight 1, on database 0.
    pub fn new(host: impl Into<String>, port: u16) -> Self {
        Self { host: host.into(), port, db: 0, weight: 1, name: None, ip: None }
    }

    /// Sets the database.
    #[must_use]
    pub fn with_db(self, db: u32) -> Self {
        Self { db, ..self }
    }

    /// Sets the weight.
    #[must_use]
    pub fn with_weight(self, weight: u32) -> Self {
        Self { weight, ..self }
    }

    /// Sets the name.
    #[must_use]
    pub fn with_name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Sets the resolved address.
    #[must_use]
    pub fn with_ip(self, ip: impl Into<String>) -> Self {
        Self { ip: Some(ip.into()), ..self }
    }

    /// Where the server's data lies: its host, port and database.
    #[must_use]
    pub fn address(&self) -> (&str, u16, u32) {
        (&self.host, self.port, self.db)
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port, db, weight, name, ip } = self;
        let (open, close) = if host.contains(':') { ("[", "]") } else { ("", "") };
        write!(f, "{open}{host}{close}:{port}")?;
        if *db != 0 {
            write!(f, "/{db}")?;
        }
        if *weight != 1 {
            write!(f, " weight={weight}")?;
        }
        name.iter().try_for_each(|name| write!(f, " name={name}"))?;
        ip.iter().try_for_each(|ip| write!(f, " ip={ip}"))
    }
}

impl FromStr for Server {
    type Err = RingError;

    fn from_str(text: &str) -> Result<Self, RingError> {
        parse(text).map_err(|problem| {
            // What comes before an `@` may be a password.
            let shown = text.rsplit('@').next().unwrap_or_default();
            RingError::BadServer { text: shown.chars().take(100).collect(), problem }
        })
    }
}

fn parse(text: &str) -> Result<Server, &'static str> {
    let mut words = text.split_whitespace();
    let address = words.next().unwrap_or_default();
    if address.contains("://") || address.contains('@') {
        return Err("a server is not a URL");
    }
    let (address, db) = address.split_once('/').unwrap_or((address, "0"));
    let host_and_rest = match address.strip_prefix('[') {
        Some(bracketed) => bracketed.split_once("]:"),
        None => address.split_once(':'),
    };
    let (host, rest) = host_and_rest.ok_or("the port is missing")?;
    if host.is_empty() || !host.chars().all(|c| c.is_alphanumeric() || "-._:%".contains(c)) {
        return Err("the host is not a hostname or an IP address");
    }
    let (port, mut weight) =
        rest.split_once(':').map_or((rest, None), |(port, weight)| (port, Some(weight)));
    let is_twemproxy_form = weight.is_some();
    let (mut name, mut ip) = (None, None);
    for word in words {
        let (setting, value) = match word.split_once('=') {
            Some(("weight", value)) => (&mut weight, value),
            Some(("name", value)) => (&mut name, value),
            Some(("ip", value)) => (&mut ip, value),
            None if is_twemproxy_form => (&mut name, word),
            _ => return Err("only weight=, name= and ip= may follow the address"),
        };
        if value.is_empty() || setting.replace(value).is_some() {
            return Err("a setting is empty or given twice");
        }
    }
    Ok(Server {
        host: host.into(),
        port: port.parse().map_err(|_| "the port is not a number up to 65535")?,
        db: db.parse().map_err(|_| "the database is not a whole number")?,
        weight: weight.map_or(Ok(1), str::parse).map_err(|_| "the weight is not a whole number")?,
        name: name.map(Into::into),
        ip: ip.map(Into::into),
    })
}
