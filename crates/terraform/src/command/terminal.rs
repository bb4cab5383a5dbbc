//! Runs Terraform so that each signal reaches it once: a second interrupt makes it quit without saving its state.

use std::os::unix::process::ExitStatusExt;

use rustix::process::{Pid, Signal, getpgrp, kill_process};
use tokio::process::Command;
use tokio::signal::unix::{self, SignalKind};

use super::{Invocation, Janitor, REATTACH_VARIABLE};

pub struct Terminal {
    /// This process is in the foreground of one, which sends Ctrl-C to Terraform too.
    pub is_ours: bool,
    interrupts: unix::Signal,
    terminations: unix::Signal,
}

impl Terminal {
    /// From here on, a signal no longer ends this process.
    pub fn take_signals() -> anyhow::Result<Self> {
        let foreground = std::fs::File::open("/dev/tty").ok().and_then(|tty| rustix::termios::tcgetpgrp(tty).ok());
        Ok(Self {
            is_ours: foreground == Some(getpgrp()),
            interrupts: unix::signal(SignalKind::interrupt())?,
            terminations: unix::signal(SignalKind::terminate())?,
        })
    }

    /// Gives the exit code, as a shell would.
    pub async fn run(mut self, invocation: &Invocation, reattach: &str, janitor: &Janitor) -> anyhow::Result<u8> {
        tokio::select! {
            biased;
            _ = self.interrupts.recv() => anyhow::bail!("interrupted before {} began", invocation.program),
            _ = self.terminations.recv() => anyhow::bail!("stopped before {} began", invocation.program),
            () = std::future::ready(()) => {}
        }
        let mut command = Command::new(&invocation.program);
        command.args(&invocation.arguments).env(REATTACH_VARIABLE, reattach);
        let (mut child, id) = janitor.spawn(&mut command).map_err(|error| invocation.cannot_start(&error))?;
        let pass_on = |signal| Pid::from_raw(id.cast_signed()).map(|pid| kill_process(pid, signal));
        let status = loop {
            tokio::select! {
                status = child.wait() => break status?,
                _ = self.interrupts.recv(), if !self.is_ours => pass_on(Signal::INT),
                _ = self.terminations.recv() => pass_on(Signal::TERM),
            };
        };
        janitor.forget(id);
        Ok(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8)
    }
}
