//! Who gets in, and what they may do.

mod every_rpc;
mod files;
mod jwt;
mod tls;
mod visibility;

use fieldwarden::client::Client;
use sha2::{Digest, Sha256};

use crate::support::Server;

pub const EVERYTHING: &str = "[propose, force, observe, read, hold, pause, policies, admin]";

pub fn secret(name: &str) -> String {
    format!("fw_secret-of-{name}")
}

/// The `tokens` of an access file.
pub fn tokens(names: &[&str]) -> String {
    let entry =
        |name: &&str| format!("  - {{name: {name}, sha256: '{}'}}\n", hex::encode(Sha256::digest(secret(name))));
    format!("tokens:\n{}", String::from_iter(names.iter().map(entry)))
}

pub async fn holder_of(server: &Server, token_name: &str) -> Client {
    Client::builder(&server.url).token(secret(token_name)).build().unwrap()
}
