//! `demo`.

mod stories;

use super::{Dial, Exit, Outcome, output, values};
use crate::demo::traffic;
use crate::proto;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  fieldwarden demo
  fieldwarden demo --traffic --duration 10m")]
pub struct Demo {
    /// Instead, play controllers against --server, for its dashboards. It applies policies for kinds named demo.*
    #[arg(long)]
    traffic: bool,
    /// Stop after this long
    #[arg(long, requires = "traffic", value_parser = values::parse_duration)]
    duration: Option<proto::Duration>,
}

impl Demo {
    pub async fn run(self, dial: &Dial) -> Outcome {
        match self.traffic {
            true => {
                traffic::run(dial.connect().await?, self.duration.map(TryInto::try_into).transpose()?, output::note)
                    .await
                    .map(|()| Exit::Done)
            }
            false => stories::run().await,
        }
    }
}
