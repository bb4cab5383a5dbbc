//! Stands between a broker and Postgres, and makes their connections go wrong.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{ReadHalf, WriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

/// Postgres sends this tag for a write of resources along with its answer to Sync, and so after the commit.
const WRITE_IS_DONE: &[u8] = b"INSERT 0 ";

#[derive(Clone)]
pub struct Proxy {
    pub address: std::net::SocketAddr,
    pub database_url: String,
    is_stalled: watch::Sender<bool>,
    /// That of Postgres. Setting it cuts every connection.
    port: watch::Sender<u16>,
    loses_next_commit: Arc<AtomicBool>,
}

impl Proxy {
    pub async fn start(postgres_port: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let proxy = Self {
            address: listener.local_addr().unwrap(),
            database_url: format!("postgres://warden@{}/postgres", listener.local_addr().unwrap()),
            is_stalled: watch::Sender::default(),
            port: watch::Sender::new(postgres_port),
            loses_next_commit: Arc::default(),
        };
        let serving = proxy.clone();
        tokio::spawn(async move {
            while let Ok((broker, _)) = listener.accept().await {
                tokio::spawn(serving.clone().carry(broker));
            }
        });
        proxy
    }

    /// While it is stalled, connections stay open and nothing moves.
    pub fn stall(&self, is_stalled: bool) {
        self.is_stalled.send_replace(is_stalled);
    }

    pub fn cut(&self) {
        self.port.send_modify(|_| ());
    }

    pub fn lead_to(&self, port: u16) {
        self.port.send_replace(port);
    }

    pub fn cut_after_next_commit(&self) {
        self.loses_next_commit.store(true, Ordering::SeqCst);
    }

    async fn carry(self, mut broker: TcpStream) -> std::io::Result<()> {
        let mut cuts = self.port.subscribe();
        let postgres_port = *cuts.borrow();
        let mut postgres = TcpStream::connect(("127.0.0.1", postgres_port)).await?;
        broker.set_nodelay(true).and(postgres.set_nodelay(true))?;
        let ((from_broker, to_broker), (from_postgres, to_postgres)) = (broker.split(), postgres.split());
        tokio::select! {
            ended = self.copy(from_broker, to_postgres) => ended,
            ended = self.copy(from_postgres, to_broker) => ended,
            _ = cuts.changed() => Ok(()),
        }
    }

    async fn copy(&self, mut from: ReadHalf<'_>, mut to: WriteHalf<'_>) -> std::io::Result<()> {
        let mut buffer = vec![0; 64 << 10];
        loop {
            let length = from.read(&mut buffer).await?;
            drop(self.is_stalled.subscribe().wait_for(|is_stalled| !is_stalled).await);
            let is_lost = self.loses_next_commit.load(Ordering::SeqCst)
                && buffer[..length].windows(WRITE_IS_DONE.len()).any(|bytes| bytes == WRITE_IS_DONE)
                && self.loses_next_commit.swap(false, Ordering::SeqCst);
            if length == 0 || is_lost {
                return Ok(());
            }
            to.write_all(&buffer[..length]).await?;
        }
    }
}
