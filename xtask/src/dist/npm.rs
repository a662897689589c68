//! A launcher, and a package with the binary for each platform, of which npm installs the one that fits.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use super::files::{self, File};
use super::{Build, DESCRIPTION, PACKAGE, PLATFORMS, Platform, VERSION};
use crate::shell::root;

pub fn pack_launcher(build: &Build) -> Result<PathBuf> {
    let binaries: Value = PLATFORMS.iter().map(|(.., platform)| (name_for(*platform), VERSION)).collect();
    let fields = json!({"bin": {"mcpd": "launcher.cjs"}, "engines": {"node": ">=18"}, "optionalDependencies": binaries});
    let launcher = File::program("package/launcher.cjs", fs::read(root().join("packaging/launcher.cjs"))?);
    pack(build, PACKAGE, fields, launcher)
}

pub fn pack_binary(build: &Build) -> Result<PathBuf> {
    let Platform { os, cpu } = build.platform;
    // Yarn would otherwise keep the binary in a zip, where it cannot run.
    let mut fields = json!({"os": [os], "cpu": [cpu], "preferUnplugged": true});
    if os == "linux" {
        fields["libc"] = json!(["glibc"]);
    }
    pack(build, &name_for(build.platform), fields, build.binary_in("package"))
}

fn name_for(Platform { os, cpu }: Platform) -> String {
    format!("{PACKAGE}-{os}-{cpu}")
}

fn pack(build: &Build, name: &str, fields: Value, program: File) -> Result<PathBuf> {
    let common = json!({"name": name, "version": VERSION, "description": DESCRIPTION, "license": "MIT"});
    let mut contents =
        vec![File::json("package/package.json", &testkit::workflows::patched(common, fields)), program];
    contents.extend(File::copies("packaging/README.md", "package/README.md")?);
    contents.extend(File::copies("LICENSE", "package/LICENSE")?);
    files::tarball(build.out.join(format!("{name}-{VERSION}.tgz")), &contents)
}
