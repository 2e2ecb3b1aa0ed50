//! Stages the demo workspace for embedding, without the run history that using it in place leaves.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=assets");
    let staged = Path::new(&env::var_os("OUT_DIR").expect("set by Cargo")).join("demo-workspace");
    if staged.exists() {
        fs::remove_dir_all(&staged)?;
    }
    stage(Path::new("demo-workspace"), &staged)
}

fn stage(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (source, name) = (entry.path(), entry.file_name());
        if name.to_string_lossy().starts_with('.') {
            continue;
        }
        println!("cargo::rerun-if-changed={}", source.display());
        if source.is_dir() {
            stage(&source, &to.join(name))?;
        } else {
            fs::copy(&source, to.join(name))?;
        }
    }
    Ok(())
}
