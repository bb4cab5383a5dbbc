//! Embeds the shipped policies. `policies` is a link to `deploy/policies`, so that the package has them.

use std::fmt::Write;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=policies");
    let mut files = fs::read_dir("policies")?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    files.sort();
    let mut list = String::new();
    for file in files.iter().filter(|file| file.extension().is_some_and(|ending| ending == "yaml")) {
        // No path of this checkout goes into the output, which another one may share.
        let name = file.file_name().unwrap_or_default();
        writeln!(list, r#"({name:?}, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/policies/", {name:?}))),"#)?;
    }
    Ok(fs::write(format!("{}/shipped.rs", env::var("OUT_DIR")?), format!("&[{list}]"))?)
}
