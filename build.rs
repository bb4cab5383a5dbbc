//! Has a new migration rebuild the crate that embeds them.

fn main() {
    println!("cargo::rerun-if-changed=migrations");
}
