//! Compiles the API without `protoc`. `proto` is a link to the folder at the top, so that the package has it.

use std::path::{Path, PathBuf};
use std::{env, fs};

use prost::Message;

type Failure = Box<dyn std::error::Error>;

fn main() -> Result<(), Failure> {
    println!("cargo::rerun-if-changed=proto");
    compile_api(Path::new(&env::var("OUT_DIR")?))
}

fn files_in(folder: &str, ending: &str) -> Result<Vec<PathBuf>, Failure> {
    let mut files = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, Failure>>()?;
    files.retain(|file| file.to_string_lossy().ends_with(ending));
    files.sort();
    Ok(files)
}

fn compile_api(out: &Path) -> Result<(), Failure> {
    let descriptors = protox::compile(files_in("proto/fieldwarden/v1", ".proto")?, ["proto"])?;
    let encoded = descriptors.encode_to_vec();
    fs::write(out.join("descriptors.bin"), &encoded)?;
    tonic_prost_build::configure()
        .compile_well_known_types(true)
        .extern_path(".google.protobuf", "::pbjson_types")
        .btree_map(".")
        // The API will grow, and must not break programs that build or match these types. The broker and its own
        // tools, which alone turn `engine` on, grow with it.
        .type_attribute(".fieldwarden", r#"#[cfg_attr(not(feature = "engine"), non_exhaustive)]"#)
        .server_mod_attribute(".", "#[doc(hidden)]")
        .compile_fds(descriptors)?;
    pbjson_build::Builder::new().register_descriptors(&encoded)?.btree_map(["."]).build(&[".fieldwarden"])?;
    keep_unknown_enum_values(&out.join("fieldwarden.v1.serde.rs"))
}

/// pbjson fails on an enum value that it does not know, where protobuf's JSON has the number.
fn keep_unknown_enum_values(generated: &Path) -> Result<(), Failure> {
    const FAILURE: &str = r#".map_err(|_| serde::ser::Error::custom(format!("Invalid variant {}", "#;
    let code = fs::read_to_string(generated)?;
    if !code.contains(FAILURE) {
        return Err("pbjson's code for enum values has changed".into());
    }
    Ok(fs::write(generated, code.replace(FAILURE, ".or_number::<S::Error>((("))?)
}
