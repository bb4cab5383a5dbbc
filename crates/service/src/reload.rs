//! Follows files that change while a daemon runs. It compares contents, so it does not matter
//! whether a file is rewritten, renamed over, or behind a link that moves, as in a mounted Secret.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use tokio::sync::watch;

use crate::telemetry::count_reload;

const INTERVAL: Duration = Duration::from_millis(500);

async fn read(paths: &[PathBuf]) -> Result<Vec<Vec<u8>>, String> {
    let mut contents = Vec::new();
    for path in paths {
        contents.push(tokio::fs::read(path).await.map_err(|error| format!("cannot read {}: {error}", path.display()))?);
    }
    Ok(contents)
}

/// `build` gets the contents of `paths`, and what it built before. If it fails later, that stays in force.
pub async fn follow<T: Send + Sync + 'static>(
    what: &'static str,
    paths: Vec<PathBuf>,
    build: impl Fn(&[Vec<u8>], Option<&T>) -> anyhow::Result<T> + Send + 'static,
) -> anyhow::Result<watch::Receiver<Arc<T>>> {
    let mut tried = read(&paths).await;
    let first = tried.clone().map_err(anyhow::Error::msg).and_then(|contents| build(&contents, None));
    let (current, receiver) = watch::channel(Arc::new(first.with_context(|| format!("cannot load the {what}"))?));
    tokio::spawn(async move {
        let (mut latest, mut is_stale) = (tried.clone(), false);
        while !current.is_closed() {
            tokio::time::sleep(INTERVAL).await;
            let before = std::mem::replace(&mut latest, read(&paths).await);
            // A file that is still being written could grant more than the whole of it does.
            if latest != before || latest == tried {
                continue;
            }
            tried = before;
            let old = Arc::clone(&current.borrow());
            let built = tried.clone().map_err(anyhow::Error::msg).and_then(|contents| build(&contents, Some(&old)));
            let was_stale = std::mem::replace(&mut is_stale, built.is_err());
            count_reload(was_stale, is_stale);
            match built {
                Ok(new) => {
                    current.send_replace(Arc::new(new));
                    tracing::info!("reloaded the {what}");
                }
                Err(error) => {
                    tracing::error!("cannot reload the {what}, so nothing has changed: {error:#}");
                }
            }
        }
    });
    Ok(receiver)
}
