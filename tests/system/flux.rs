//! Flux, as far as its own apply library goes.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::cluster::Cluster;
use crate::support::{BINARY, Ran, repository, run};

static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
    let (program, mut go) = (Path::new(BINARY).with_file_name("flux"), Command::new("go"));
    go.current_dir(repository("tests/tools/flux")).env("GOWORK", "off");
    run(go.args(["build", "-buildvcs=false", "-o"]).arg(&program).arg("."), "").success();
    program
});

impl Cluster {
    /// Reconciles a Kustomization once. It succeeds where Flux would be Ready.
    pub fn flux(&self, kustomization: &str, manifests: &str) -> Ran {
        self.flux_with(kustomization, "{}", manifests)
    }

    pub fn flux_with(&self, kustomization: &str, spec: &str, manifests: &str) -> Ran {
        let mut flux = self.tool(PROGRAM.to_str().unwrap());
        flux.args(["-name", kustomization, "-spec", &self.file("kustomization.yaml", spec), "-inventory"]);
        // A text that starts with a brace would be read as JSON.
        run(flux.arg(self.path(&format!("{kustomization}.inventory"))), &format!("---\n{manifests}"))
    }
}
