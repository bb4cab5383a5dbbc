//! `access`.

use std::path::PathBuf;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};

use super::output::{self, count};
use super::{Exit, Outcome, Usage, files};
use crate::document::Value;
use crate::grpc::{Rules, hash_token};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print a new token to stdout, and its entry for the access file to stderr
    #[command(after_help = "Example:\n  fieldwarden access token ci > ci.token")]
    Token {
        /// Grants and the history then know its holder as token:NAME
        name: String,
    },
    /// Check an access file, with no broker
    Check {
        /// The access file
        file: PathBuf,
    },
}

impl Command {
    pub fn run(self) -> Outcome {
        match self {
            Self::Token { name } => {
                // The prefix lets a scanner for leaked secrets know it.
                let token = format!("fw_{}", BASE64.encode(rand::random::<[u8; 32]>()));
                let entry = format!(
                    "tokens:\n  - name: {}\n    sha256: \"{}\"",
                    Value::from(name),
                    hex::encode(hash_token(&token))
                );
                Rules::read("NAME".as_ref(), entry.as_bytes())
                    .map_err(|_| Usage("a token's name is plain text, without `:` or `*`".to_owned()))?;
                output::note(format_args!(
                    "Add this to the access file. The token itself is stored nowhere.\n\n{entry}\n"
                ));
                output::say(token)?;
            }
            Self::Check { file } => {
                let rules = Rules::read(&file, files::read(&file)?.as_bytes())?;
                rules.warnings.iter().for_each(|warning| output::note(format_args!("warning: {warning}")));
                let [tokens, issuers, grants] = rules.counts();
                let counts = [count(tokens, "token"), count(issuers, "issuer"), count(grants, "grant")];
                output::say(format_args!("{} is valid: {}", file.display(), counts.join(", ")))?;
            }
        }
        Ok(Exit::Done)
    }
}
