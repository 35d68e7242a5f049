//! Finding the pins of a lock that have no wheel for some system.

use std::collections::BTreeMap;
use std::path::Path;

use super::installer::{Installer, package_without_wheel};
use super::uv;
use crate::environments::errors::SetupWarning;
use crate::skill::packages::Requirements;
use crate::system::Result;

/// uv's name for each system, and ours.
const SYSTEMS: [(&str, &str); 4] = [
    ("x86_64-manylinux_2_34", "Linux"),
    ("aarch64-apple-darwin", "macOS on Apple silicon"),
    ("x86_64-apple-darwin", "macOS on Intel"),
    ("x86_64-pc-windows-msvc", "Windows"),
];

const MACOS_VERSION: &str = "14.0";

/// uv pretends to install on each system. It stops at one package, so that is left out of the
/// next try.
pub(super) fn check(
    installer: &Installer,
    program: &Path,
    pins: &Requirements,
) -> Result<Vec<SetupWarning>> {
    let mut warnings = Vec::new();
    let mut lacking: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for (platform, system) in SYSTEMS {
        let mut rest = pins.clone();
        while !rest.lines.is_empty() {
            let mut command = uv::command(installer, program, "install");
            command.args(["--dry-run", "--no-deps", "--python-platform", platform]);
            command.env("MACOSX_DEPLOYMENT_TARGET", MACOS_VERSION);
            // Without that permission, `add_requirements` passes this.
            if installer.job.allow.scripts {
                command.arg("--only-binary=:all:");
            }
            installer.add_requirements(&mut command, Some("-r"), &rest)?;
            let Err(failure) = installer.job.try_run(command)? else {
                break;
            };
            match package_without_wheel(&failure) {
                Some(package) if rest.names(&package) => {
                    rest.forget(&package);
                    lacking.entry(package).or_default().push(system);
                }
                _ => {
                    warnings.push(SetupWarning::WheelsNotChecked(system));
                    break;
                }
            }
        }
    }
    for (package, systems) in lacking {
        warnings.push(SetupWarning::NoWheel { package, systems });
    }
    Ok(warnings)
}
