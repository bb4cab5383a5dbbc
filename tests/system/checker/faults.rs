//! Three brokers, each with two hosts in its URL, behind proxies of its own, and what can happen to them.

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
/// No server can listen on this port.
const NOWHERE: u16 = 0;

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
    FillDatabase,
}

impl Fault {
    pub const ALL: [Self; 8] = [
        Self::KillBroker,
        Self::FreezeBroker,
        Self::CrashPostgres,
        Self::CutConnections,
        Self::StallConnections,
        Self::CutAfterCommit,
        Self::FailOver,
        Self::FillDatabase,
    ];
}

pub struct System {
    pub postgres: Postgres,
    pub remotes: Remotes,
    replicas: Vec<([Proxy; 2], Server)>,
    /// Which of each broker's hosts it is. The other is down, or its standby.
    primary: usize,
}

fn serve([first, second]: &[Proxy; 2]) -> Server {
    let url =
        format!("postgres://warden@{},{}/postgres?target_session_attrs=read-write", first.address, second.address);
    block_in_place(|| Server::start(&["--database-url", &url]))
}

impl System {
    pub async fn start() -> Self {
        let (postgres, mut replicas, mut remotes) = (Postgres::start(), Vec::new(), Vec::new());
        for _ in 0..BROKERS {
            let proxies = [Proxy::start(postgres.port).await, Proxy::start(NOWHERE).await];
            let server = serve(&proxies);
            remotes.push(server.remote().await);
            replicas.push((proxies, server));
        }
        Self { postgres, remotes: Arc::new(remotes.into()), replicas, primary: 0 }
    }

    /// Returns once the fault has been repaired.
    pub async fn suffer(&mut self, fault: Fault, random: &mut StdRng) {
        let chosen = random.random_range(0..BROKERS);
        let (proxies, server) = &mut self.replicas[chosen];
        let proxy = &proxies[self.primary];
        // Sometimes longer than a broker waits for its database, and than a client for its broker.
        let a_while = tokio::time::sleep(Duration::from_millis(random.random_range(100..2_500)));
        match fault {
            Fault::KillBroker => {
                signal(server.id(), "KILL");
                *server = serve(proxies);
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
                let (former, next) = (self.primary, 1 - self.primary);
                self.replicas.iter().for_each(|(proxies, _)| proxies[next].lead_to(standby.port));
                self.postgres.sql("ALTER SYSTEM SET synchronous_standby_names = '*'; SELECT pg_reload_conf()");
                eventually("sync", async || self.postgres.sql("SELECT sync_state FROM pg_stat_replication")).await;
                a_while.await;
                block_in_place(|| {
                    self.postgres = standby;
                    self.postgres.sql("SELECT pg_promote()");
                });
                self.replicas.iter().for_each(|(proxies, _)| proxies[former].lead_to(NOWHERE));
                self.primary = next;
            }
            Fault::FillDatabase => {
                block_in_place(|| self.postgres.fill());
                a_while.await;
                block_in_place(|| self.postgres.make_room());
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
