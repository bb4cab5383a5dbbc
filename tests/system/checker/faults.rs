//! Three brokers, each with a proxy of its own before one Postgres, and what can happen to them.

use std::sync::{Arc, RwLock};
use std::time::Duration;

use fieldwarden::client::Client;
use rand::RngExt;
use rand::rngs::StdRng;
use tokio::task::block_in_place;

use crate::postgres::Postgres;
use crate::proxy::Proxy;
use crate::support::{Server, eventually, signal};

pub const BROKERS: usize = 3;

pub type Remotes = Arc<RwLock<Vec<Client>>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    KillBroker,
    FreezeBroker,
    CrashPostgres,
    CutConnections,
    StallConnections,
    CutAfterCommit,
    FailOver,
}
impl Fault {
    pub const ALL: [Self; 7] = [
        Self::KillBroker,
        Self::FreezeBroker,
        Self::CrashPostgres,
        Self::CutConnections,
        Self::StallConnections,
        Self::CutAfterCommit,
        Self::FailOver,
    ];
}

pub struct System {
    pub postgres: Postgres,
    pub remotes: Remotes,
    replicas: Vec<(Proxy, Server)>,
}

fn serve(proxy: &Proxy) -> Server {
    block_in_place(|| Server::start(&["--database-url", &proxy.database_url]))
}

impl System {
    pub async fn start() -> Self {
        let (postgres, mut replicas, mut remotes) = (Postgres::start(), Vec::new(), Vec::new());
        for _ in 0..BROKERS {
            let proxy = Proxy::start(postgres.port).await;
            let server = serve(&proxy);
            remotes.push(server.remote().await);
            replicas.push((proxy, server));
        }
        Self { postgres, remotes: Arc::new(remotes.into()), replicas }
    }

    /// Returns once the fault has been repaired.
    pub async fn suffer(&mut self, fault: Fault, random: &mut StdRng) {
        let chosen = random.random_range(0..BROKERS);
        let (proxy, server) = &mut self.replicas[chosen];
        // Sometimes longer than a broker waits for its database, and than a client for its broker.
        let a_while = tokio::time::sleep(Duration::from_millis(random.random_range(100..2_500)));
        match fault {
            Fault::KillBroker => {
                signal(server.id(), "KILL");
                *server = serve(proxy);
                let remote = server.remote().await;
                self.remotes.write().unwrap()[chosen] = remote;
            }
            Fault::FreezeBroker => {
                signal(server.id(), "STOP");
                a_while.await;
                signal(server.id(), "CONT");
            }
            Fault::CrashPostgres => block_in_place(|| {
                self.postgres.crash();
                self.postgres.resume();
            }),
            Fault::FailOver => {
                let standby = block_in_place(|| self.postgres.standby());
                self.postgres.sql("ALTER SYSTEM SET synchronous_standby_names = '*'; SELECT pg_reload_conf()");
                eventually("sync", async || self.postgres.sql("SELECT sync_state FROM pg_stat_replication")).await;
                a_while.await;
                block_in_place(|| {
                    self.postgres = standby;
                    self.postgres.sql("SELECT pg_promote()");
                });
                self.replicas.iter().for_each(|(proxy, _)| proxy.lead_to(self.postgres.port));
            }
            Fault::CutConnections => proxy.cut(),
            Fault::StallConnections => {
                proxy.stall(true);
                a_while.await;
                proxy.stall(false);
            }
            Fault::CutAfterCommit => proxy.cut_after_next_commit(),
        }
    }

    pub fn stop_brokers(self) -> Postgres {
        drop(self.replicas);
        self.postgres.sql(
            "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE application_name = 'fieldwarden'",
        );
        self.postgres
    }
}
