//! A shell that outlives this process, even if that is killed, and clears up after it.

use std::collections::BTreeSet;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

use anyhow::Context;

/// Each line has the processes that are running. The input ends when this process does.
const SCRIPT: &str =
    r#"while read -r line; do running=$line; done; [ -z "$running" ] || kill $running; rm -rf -- "$@""#;

pub struct Janitor {
    shell: Mutex<(Child, BTreeSet<u32>)>,
    is_on_terminal: bool,
}

impl Janitor {
    pub fn start<'p>(leftovers: impl Iterator<Item = &'p Path>, is_on_terminal: bool) -> anyhow::Result<Self> {
        let shell = Command::new("/bin/sh")
            .args(["-c", SCRIPT, "fieldwarden-janitor"])
            .args(leftovers)
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .context("cannot run /bin/sh")?;
        Ok(Self { shell: Mutex::new((shell, BTreeSet::new())), is_on_terminal })
    }

    /// Away from a terminal the child gets a process group of its own, so that it hears of a signal only once.
    pub fn spawn(&self, command: &mut tokio::process::Command) -> std::io::Result<(tokio::process::Child, u32)> {
        if !self.is_on_terminal {
            command.process_group(0);
        }
        let child = command.spawn()?;
        let id = child.id().unwrap_or_default();
        self.tell(|running| running.insert(id));
        Ok((child, id))
    }

    /// Its number may soon be another's.
    pub fn forget(&self, id: u32) {
        self.tell(|running| running.remove(&id));
    }

    fn tell(&self, change: impl FnOnce(&mut BTreeSet<u32>) -> bool) {
        let (shell, running) = &mut *self.shell.lock().expect("no holder panics");
        if let Some(input) = shell.stdin.as_mut().filter(|_| change(running)) {
            let _ = writeln!(input, "{}", Vec::from_iter(running.iter().map(u32::to_string)).join(" "));
        }
    }

    pub async fn finish(&self) {
        let _ = tokio::task::block_in_place(|| self.shell.lock().expect("no holder panics").0.wait());
    }
}
