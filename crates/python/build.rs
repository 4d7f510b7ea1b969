//! Cargo does not know that the crate embeds this folder.

fn main() {
    println!("cargo::rerun-if-changed=py");
}
