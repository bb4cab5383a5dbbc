//! A Kubernetes API server of a test's own.

use std::path::PathBuf;
use std::process::Command;

use kube::config::{KubeConfigOptions, Kubeconfig};

use crate::support::{Process, Ran, Server, command, eventually, repository, run, signal};

pub struct Cluster(tempfile::TempDir);

impl Cluster {
    /// `controllers` are those of kube-controller-manager to run, separated by commas.
    pub fn start(controllers: &str) -> Self {
        Self::start_with(controllers, "")
    }

    pub fn start_with(controllers: &str, manager_flags: &str) -> Self {
        let cluster = Self(tempfile::tempdir().unwrap());
        run(cluster.kube_up("up").env("KUBE_CONTROLLERS", controllers).env("KUBE_MANAGER_FLAGS", manager_flags), "")
            .success();
        cluster
    }

    fn kube_up(&self, verb: &str) -> Command {
        let mut command = Command::new(repository("tests/tools/kube-up"));
        command.arg(verb).arg(self.0.path());
        command
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes a file that lasts as long as the cluster, and gives its path.
    pub fn file(&self, name: &str, text: &str) -> String {
        std::fs::write(self.path(name), text).unwrap();
        self.path(name).display().to_string()
    }

    /// A program that finds this cluster, and none of the user's settings.
    pub fn tool(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env("HOME", self.0.path()).env("KUBECONFIG", self.path("kubeconfig"));
        command
    }

    #[track_caller]
    pub fn kubectl(&self, arguments: &[&str], stdin: &str) -> String {
        run(self.tool("kubectl").args(arguments), stdin).success()
    }

    /// Its words are separated by spaces.
    #[track_caller]
    pub fn ask(&self, words: &str) -> String {
        self.kubectl(&Vec::from_iter(words.split(' ')), "")
    }

    /// Runs Helm on the tests' chart, as the release `web`.
    pub fn helm(&self, verb: &str, flags: &str) -> Ran {
        let mut helm = self.tool("helm");
        run(helm.args([verb, "web"]).arg(repository("tests/fixtures/chart")).args(flags.split_whitespace()), "")
    }

    /// A `kube` command for this cluster.
    pub fn fieldwarden(&self, broker: &str, words: &str) -> Command {
        let mut command = command();
        command.env("KUBECONFIG", self.path("kubeconfig")).arg("kube").args(words.split_whitespace());
        command.args(["--server", broker]);
        command
    }

    /// Starts an agent, and waits until it has caught up.
    pub async fn agent(&self, broker: &str, flags: &str) -> Process {
        let agent = Process::start(&mut self.fieldwarden(broker, &format!("agent {flags}")));
        logs(&agent, "watching https").await;
        agent
    }

    pub fn apply(&self, server: &Server, flags: &str, manifests: &str) -> Ran {
        run(&mut self.fieldwarden(&server.url, &format!("apply -f - {flags}")), manifests)
    }

    /// Kills the API server, and starts another on the same etcd. That one ends when the result is dropped.
    pub async fn restart(&self, earlier: Option<Process>) -> Process {
        let id = earlier.as_ref().map_or_else(|| self.first_process("kube-apiserver"), |own| own.child.id());
        let mut command = kill_for_restart("kube-apiserver", id);
        let is_ready = async || run(self.tool("kubectl").args(["get", "--raw", "/readyz"]), "").code == 0;
        eventually(false, is_ready).await;
        let restarted = Process::start(&mut command);
        eventually(true, is_ready).await;
        restarted
    }

    /// Copies etcd's data, for [`Self::restore`].
    pub fn back_up(&self) {
        let etcd = self.first_process("etcd");
        signal(etcd, "STOP");
        run(Command::new("cp").arg("-a").args([self.path("etcd"), self.path("backup")]), "").success();
        signal(etcd, "CONT");
    }

    /// Starts etcd and the API server again on the backup. They end when the result is dropped.
    pub async fn restore(&self) -> [Process; 2] {
        let is_ready = async || run(self.tool("kubectl").args(["get", "--raw", "/readyz"]), "").code == 0;
        let mut commands =
            ["kube-apiserver", "etcd"].map(|program| kill_for_restart(program, self.first_process(program)));
        eventually(false, is_ready).await;
        std::fs::remove_dir_all(self.path("etcd")).unwrap();
        std::fs::rename(self.path("backup"), self.path("etcd")).unwrap();
        commands.reverse();
        let restarted = commands.map(|mut command| Process::start(&mut command));
        eventually(true, is_ready).await;
        restarted
    }

    fn first_process(&self, program: &str) -> u32 {
        std::fs::read_to_string(self.path(&format!("{program}.pid")))
            .unwrap()
            .split(' ')
            .next()
            .unwrap()
            .parse()
            .unwrap()
    }

    pub fn get(&self, object: &str) -> String {
        self.kubectl(&["get", object, "-o", "json", "--show-managed-fields"], "")
    }

    pub fn define(&self, definition: &str) {
        self.kubectl(&["create", "-f", "-"], definition);
        self.kubectl(&["wait", "--for", "condition=Established", "-f", "-"], definition);
    }

    pub async fn client(&self) -> kube::Client {
        let file = Kubeconfig::read_from(self.path("kubeconfig")).unwrap();
        let mut config = kube::Config::from_custom_kubeconfig(file, &KubeConfigOptions::default()).await.unwrap();
        config.proxy_url = None;
        config.try_into().unwrap()
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        run(&mut self.kube_up("down"), "");
    }
}

pub async fn logs(process: &Process, text: &str) {
    eventually(text, async || Some(process.log()).filter(|log| !log.contains(text)).unwrap_or(text.to_owned())).await;
}

/// Gives the command that starts it again.
fn kill_for_restart(program: &str, id: u32) -> Command {
    let words = std::fs::read_to_string(format!("/proc/{id}/cmdline")).unwrap();
    signal(id, "KILL");
    let mut command = Command::new(program);
    command.args(words.split_terminator('\0').skip(1));
    command
}
