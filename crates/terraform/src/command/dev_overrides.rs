//! The `dev_overrides` of Terraform's CLI configuration. That is HCL 1, which the HCL libraries do not read.

use std::env::var_os;
use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;

/// Each provider's source, as it is written, with the folder that has its program.
pub fn read() -> Vec<(String, PathBuf)> {
    let home = PathBuf::from(var_os("HOME").unwrap_or_default());
    let named = ["TF_CLI_CONFIG_FILE", "TERRAFORM_CONFIG"].into_iter().find_map(var_os);
    let files = named.map(|file| vec![file.into()]).unwrap_or_else(|| {
        let by_xdg = var_os("XDG_CONFIG_HOME").map(|folder| PathBuf::from(folder).join("opentofu/tofurc"));
        [home.join(".tofurc"), home.join(".terraformrc")].into_iter().chain(by_xdg).collect()
    });
    files.iter().find_map(|file| std::fs::read_to_string(file).ok()).map(|text| parse(&text)).unwrap_or_default()
}

fn parse(text: &str) -> Vec<(String, PathBuf)> {
    static TOKEN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"|#.*|//.*|/\*(?s:.*?)\*/|\w+|\}"#).expect("it is valid"));
    let tokens = TOKEN.find_iter(text).map(|token| token.as_str()).skip_while(|token| *token != "dev_overrides");
    let strings = tokens.take_while(|token| *token != "}").filter_map(|token| serde_json::from_str(token).ok());
    Vec::<String>::from_iter(strings).chunks_exact(2).map(|pair| (pair[0].to_lowercase(), (&pair[1]).into())).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn what_is_commented_out_does_not_count() {
        let text = r#"
            # dev_overrides { "a/old" = "/old" }
            provider_installation {
              dev_overrides {
                // "a/off" = "/off"
                "Acme/Cloud" = "/go//bin#1" /* "a/b" = "/c" */
              }
              filesystem_mirror { path = "/mirror" }
            }"#;
        assert_eq!(super::parse(text), [("acme/cloud".to_owned(), "/go//bin#1".into())]);
    }
}
