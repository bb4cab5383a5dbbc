//! Keys and certificates of a test's own, from OpenSSL.

use std::process::Command;

use crate::support::run;
use fieldwarden_service::listen::{Entrance, Port, bind, serve};
use fieldwarden_service::tls::Tls;

pub struct Keys(tempfile::TempDir);

impl Keys {
    /// Answers over TLS on loopback for as long as the test's runtime lasts, and gives the address.
    pub async fn serve(&self, routes: axum::Router) -> std::net::SocketAddr {
        let [certificate, key] = ["server.crt", "server.key"].map(|name| self.path(name).into());
        let tls = Tls::load("http/1.1", certificate, key, None).await.unwrap();
        let socket = bind("a test", "127.0.0.1:0").await.unwrap();
        let address = socket.local_addr().unwrap();
        tokio::spawn(serve(Port::Network(socket), Entrance::http(Some(tls), 100), routes, std::future::pending()));
        address
    }

    /// With the authority `ca`, and its certificate `server` for 127.0.0.1.
    pub fn new() -> Self {
        let keys = Self(tempfile::tempdir().unwrap());
        keys.authority("ca");
        keys.issue("ca", "server", "IP:127.0.0.1");
        keys
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, text: &str) -> String {
        std::fs::write(self.path(name), text).unwrap();
        self.path(name)
    }

    pub fn openssl(&self, words: &str) {
        run(Command::new("openssl").current_dir(&self.0).args(words.split_whitespace()), "").success();
    }

    fn certify(&self, name: &str, more: &str) {
        self.openssl(&format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN={name} -keyout {name}.key -out {name}.crt {more}"
        ));
    }

    pub fn authority(&self, name: &str) {
        self.certify(name, "");
    }

    /// Makes NAME.crt and NAME.key. `alternative_names` may be empty.
    pub fn issue(&self, authority: &str, name: &str, alternative_names: &str) {
        let names = if alternative_names.is_empty() {
            String::new()
        } else {
            format!("-addext subjectAltName={alternative_names}")
        };
        self.certify(
            name,
            &format!("-CA {authority}.crt -CAkey {authority}.key -addext basicConstraints=critical,CA:FALSE {names}"),
        );
    }
}
