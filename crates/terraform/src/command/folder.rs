//! A folder that `init` has prepared, and the providers that it uses.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, anyhow, bail, ensure};
use hcl_edit::structure::Body;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::{Invocation, dev_overrides};

pub const REATTACH_VARIABLE: &str = "TF_REATTACH_PROVIDERS";

pub struct Folder {
    pub path: PathBuf,
    /// Its `.terraform`.
    data: PathBuf,
}

pub struct Provider {
    /// Such as `registry.opentofu.org/hashicorp/aws`.
    pub address: String,
    pub source: Source,
}

pub enum Source {
    Program(PathBuf),
    /// Somebody runs it already, as under a debugger.
    Running {
        url: String,
        protocol: u32,
    },
}

#[derive(Deserialize)]
struct Schemas {
    #[serde(default)]
    provider_schemas: BTreeMap<String, IgnoredAny>,
}

impl Folder {
    pub fn of(invocation: &Invocation) -> anyhow::Result<Self> {
        let path = env::current_dir()?.join(&invocation.folder);
        ensure!(path.is_dir(), "there is no folder {}", invocation.folder.display());
        let data = path.join(env::var_os("TF_DATA_DIR").filter(|data| !data.is_empty()).unwrap_or(".terraform".into()));
        let folder = Self { path, data };
        let backend = folder.json("terraform.tfstate");
        ensure!(
            !matches!(backend["backend"]["type"].as_str(), Some("cloud" | "remote"))
                || env::var_os("TF_FORCE_LOCAL_BACKEND").is_some_and(|value| !value.is_empty()),
            "this backend can run Terraform on its own machines, where nothing would be kept or held; \
             set TF_FORCE_LOCAL_BACKEND=1 to run it here"
        );
        Ok(folder)
    }

    /// Null if there is no such file. Terraform reports one that is damaged.
    fn json(&self, name: &str) -> Value {
        let bytes = std::fs::read(self.data.join(name)).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    /// `None` for the default one.
    pub fn workspace(&self) -> Option<String> {
        let named = env::var("TF_WORKSPACE").ok().filter(|name| !name.is_empty());
        let selected = named.or_else(|| std::fs::read_to_string(self.data.join("environment")).ok())?;
        Some(selected.trim().to_owned()).filter(|name| !["", "default"].contains(&name.as_str()))
    }

    /// The folders of the root module, and of all that it calls.
    pub fn modules(&self) -> Vec<PathBuf> {
        let manifest = self.json("modules/modules.json");
        let called = manifest["Modules"].as_array().into_iter().flatten().filter_map(|module| module["Dir"].as_str());
        let mut folders = Vec::from_iter(called.chain(["."]).filter_map(|dir| self.path.join(dir).canonicalize().ok()));
        folders.sort();
        folders.dedup();
        folders
    }

    /// Terraform checks neither the hash nor the version of a provider that is proxied, so a plain command loads them all first.
    pub async fn providers(&self, invocation: &Invocation) -> anyhow::Result<Vec<Provider>> {
        let mut addresses = tokio::task::block_in_place(|| {
            // OpenTofu needs the variables that a backend or a module's source reads. Terraform refuses the option.
            match self.addresses(invocation, &[]) {
                Err(error) if !invocation.variables.is_empty() => {
                    self.addresses(invocation, &invocation.variables).map_err(|_| error)
                }
                loaded => loaded,
            }
        })?;
        let running = env::var(REATTACH_VARIABLE).unwrap_or_default();
        let running: BTreeMap<String, Value> = serde_json::from_str(&running).unwrap_or_default();
        let (overrides, versions) = (dev_overrides::read(), self.locked_versions()?);
        // A saved plan has its own configuration, which the folder may lack.
        addresses.extend(versions.keys().cloned());
        let provider = |address: String| {
            let is_it = |source: &str| address == source || address.ends_with(&format!("/{source}"));
            let source = if let Some((_, entry)) = running.iter().find(|(source, _)| is_it(&source.to_lowercase())) {
                running_source(entry)
            } else if let Some((_, folder)) = overrides.iter().find(|(source, _)| is_it(source)) {
                program_in(&self.path.join(folder), &address)?
            } else {
                let version = versions.get(&address).with_context(|| format!("the lock file lacks {address}"))?;
                program_in(&self.data.join("providers").join(&address).join(version).join(platform()), &address)?
            };
            Ok(Provider { address, source })
        };
        addresses.into_iter().filter(|address| !address.starts_with("terraform.io/builtin/")).map(provider).collect()
    }

    fn addresses(&self, invocation: &Invocation, options: &[String]) -> anyhow::Result<BTreeSet<String>> {
        let (program, mut errors) = (&invocation.program, tempfile::tempfile()?);
        let mut child = Command::new(program)
            .arg(format!("-chdir={}", self.path.display()))
            .args(["providers", "schema", "-json", "-no-color"])
            .args(options)
            .env_remove("TF_CLI_ARGS")
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(errors.try_clone()?)
            .spawn()
            .map_err(|error| invocation.cannot_start(&error))?;
        let mut output = BufReader::new(child.stdout.take().context("its output is piped")?);
        // A warning, as of a development override, may come before it.
        while std::io::BufRead::fill_buf(&mut output)?.first().is_some_and(|first| *first != b'{') {
            std::io::BufRead::skip_until(&mut output, b'\n')?;
        }
        let schemas = Schemas::deserialize(&mut serde_json::Deserializer::from_reader(&mut output));
        std::io::copy(&mut output, &mut std::io::sink())?;
        if !child.wait()?.success() {
            std::io::Seek::rewind(&mut errors)?;
            let errors = std::io::read_to_string(errors)?;
            let advice = if self.data.exists() { String::new() } else { format!("; run `{program} init` first") };
            bail!("{program} cannot load this folder{advice}. It says:\n{}", errors.trim_end());
        }
        let schemas = schemas.map_err(|_| anyhow!("{program} does not answer as Terraform or OpenTofu does"))?;
        Ok(schemas.provider_schemas.into_keys().collect())
    }

    fn locked_versions(&self) -> anyhow::Result<BTreeMap<String, String>> {
        let text = std::fs::read_to_string(self.path.join(".terraform.lock.hcl")).unwrap_or_default();
        let body: Body = text.trim_start_matches('\u{feff}').parse().context("cannot read .terraform.lock.hcl")?;
        let versions = body.get_blocks("provider").filter_map(|block| {
            let version = block.body.get_attribute("version")?.value.as_str()?;
            Some((block.labels.first()?.as_str().to_owned(), version.to_owned()))
        });
        Ok(versions.collect())
    }
}

fn running_source(entry: &Value) -> Source {
    let scheme = if entry["Addr"]["Network"] == "unix" { "unix" } else { "http" };
    Source::Running {
        url: format!("{scheme}://{}", entry["Addr"]["String"].as_str().unwrap_or_default()),
        protocol: if entry["ProtocolVersion"] == 6 { 6 } else { 5 },
    }
}

/// As Go names it.
fn platform() -> String {
    let system = if env::consts::OS == "macos" { "darwin" } else { env::consts::OS };
    let processor = match env::consts::ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        "x86" => "386",
        other => other,
    };
    format!("{system}_{processor}")
}

/// The one that Terraform would choose.
fn program_in(folder: &Path, address: &str) -> anyhow::Result<Source> {
    let start = format!("terraform-provider-{}", address.rsplit('/').next().unwrap_or_default());
    let is_program = |path: &PathBuf| {
        let rest = path.file_name().and_then(|name| name.to_str()?.strip_prefix(&start));
        path.is_file() && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['_', '.']))
    };
    let files = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let program = files.filter(is_program).min();
    program.map(Source::Program).with_context(|| format!("there is no program for {address} in {}", folder.display()))
}
