//! A Postgres inside this process, kept in a folder.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use oliphaunt_pgwire_server::{DatabaseStorage, OliphauntServer, ServerListen};

use super::Database;

/// The running database. It stops when this is dropped, which blocks.
pub struct Embedded {
    server: OliphauntServer,
    data: PathBuf,
    /// A folder that only this user can enter. A new one each time leaves no stale socket in the
    /// way, and its path is short enough for a socket however deep the data folder is.
    _socket_folder: tempfile::TempDir,
    _lock: File,
}

#[derive(Debug, thiserror::Error)]
pub enum EmbeddedError {
    #[error("the data folder {} is in use by another fieldwarden; stop it, or pass another --data-dir", .0.display())]
    InUse(PathBuf),
    #[error("cannot use the data folder {}: {}", .0.display(), .1)]
    Folder(PathBuf, std::io::Error),
    #[error("cannot start the embedded database in {}: {}", .0.display(), .1)]
    Start(PathBuf, String),
}

impl Embedded {
    /// Starts the database in `folder`, making it if need be. It blocks for some seconds the first time.
    pub fn start(folder: &Path) -> Result<Self, EmbeddedError> {
        let unusable = |error| EmbeddedError::Folder(folder.to_owned(), error);
        let data = folder.join("postgres");
        DirBuilder::new().recursive(true).mode(0o700).create(&data).map_err(unusable)?;
        let lock = File::create(folder.join("lock")).map_err(unusable)?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => EmbeddedError::InUse(folder.to_owned()),
            TryLockError::Error(error) => unusable(error),
        })?;
        let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
        let socket_folder = tempfile::Builder::new()
            .prefix("fieldwarden-")
            .permissions(private)
            .tempdir_in("/tmp")
            .map_err(unusable)?;
        // A folder whose first start was cut short has no data yet, and may be in any state.
        let unfinished = folder.join("unfinished");
        let sync = || File::open(folder)?.sync_all();
        if fs::read_dir(&data).map_err(unusable)?.next().is_none() {
            File::create(&unfinished).and_then(|_| sync()).map_err(unusable)?;
        }
        let data = fs::canonicalize(&data).map_err(unusable)?;
        let start = || {
            OliphauntServer::builder()
                .storage(DatabaseStorage::Directory(data.clone()))
                .listen(ServerListen::unix(socket_folder.path()))
                .startup_gucs([("shared_buffers", "32MB"), ("max_wal_size", "128MB")])
                .start()
                .map_err(|error| EmbeddedError::Start(folder.to_owned(), error.to_string()))
        };
        let server = match start() {
            Err(_) if unfinished.exists() => {
                fs::remove_dir_all(&data)
                    .and_then(|()| DirBuilder::new().mode(0o700).create(&data))
                    .map_err(unusable)?;
                start()
            }
            started => started,
        }?;
        if unfinished.exists() {
            fs::remove_file(&unfinished).and_then(|()| sync()).map_err(unusable)?;
        }
        Ok(Self { server, data, _socket_folder: socket_folder, _lock: lock })
    }

    pub fn database(&self) -> Database {
        Database { connections: 1, folder: Some(self.data.clone()), ..Database::at(self.server.connection_string()) }
    }
}
