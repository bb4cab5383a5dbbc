//! Plays scenarios and made-up controllers against a real broker.

mod remote;
pub mod traffic;

pub use remote::RemoteBroker;
use tokio::net::TcpListener;
use tokio::runtime::Handle;
use tokio::sync::oneshot;

use crate::broker::{Broker, ManualClock, Options};
use crate::client::Client;
use crate::grpc;
use crate::server::database;
use crate::store::Store;

pub async fn on_temporary_broker(
    play: impl FnOnce(&mut RemoteBroker) -> anyhow::Result<()> + Send + 'static,
) -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let (database, running) = database::start_embedded(folder.path().to_owned()).await?;
    let (store, clock) = (Store::open(&database).await?, ManualClock::default());
    let broker = Broker::start(store.clone(), Options { clock: Some(clock.clone()), ..Options::default() }).await?;
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let (address, (stop, stopped)) = (listener.local_addr()?, oneshot::channel::<()>());
    let serving = tokio::spawn(grpc::serve(broker, listener, grpc::Options::default(), async { drop(stopped.await) }));

    let mut remote =
        RemoteBroker { remote: Client::new(format!("http://{address}"))?, clock, runtime: Handle::current() };
    let played = tokio::task::spawn_blocking(move || play(&mut remote)).await?;
    drop(stop);
    serving.await??;
    database::stop(&store, running).await?;
    played
}
