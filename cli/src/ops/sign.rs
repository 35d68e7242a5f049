//! Signing releases with `ssh-keygen`, which knows about passphrases, agents and hardware keys.

use std::path::Path;
use std::process::Command;

use fs_err as fs;
use skillpkg_index_format::signature;
use skillpkg_registry::publish::Upload;

use crate::{Code, Context, Error, Result};

pub(super) fn sign(context: Context, key: &Path, uploads: &mut [Upload]) -> Result<()> {
    let failed = |why: &str| {
        Error::new(
            Code::Credentials,
            format!("cannot sign with {}: {why}", key.display()),
        )
        .hint("give a private key's file, or the .pub file of a key that is in the ssh agent")
    };
    let program = context
        .machine
        .program("ssh-keygen")
        .ok_or_else(|| failed("`ssh-keygen` is not on the PATH"))?;
    let scratch = context.client.cache().scratch()?;
    let mut command = Command::new(program);
    command
        .args(["-Y", "sign", "-q", "-n", signature::NAMESPACE, "-f"])
        .arg(key)
        .current_dir(scratch.path());
    if !context.client.settings.interactive {
        command.env("SSH_ASKPASS_REQUIRE", "force").env(
            "SSH_ASKPASS",
            context.machine.var("SSH_ASKPASS").unwrap_or("false"),
        );
    }
    for (index, upload) in uploads.iter().enumerate() {
        fs::write(
            scratch.path().join(index.to_string()),
            signature::message(&upload.release),
        )?;
        command.arg(index.to_string());
    }
    let output = command.output()?;
    if !output.status.success() {
        return Err(failed(String::from_utf8_lossy(&output.stderr).trim()));
    }
    for (index, upload) in uploads.iter_mut().enumerate() {
        upload.release.signatures = vec![fs::read_to_string(
            scratch.path().join(format!("{index}.sig")),
        )?];
        if signature::signers(&upload.release).contains(&None) {
            return Err(failed("skillpkg cannot verify that kind of key"));
        }
    }
    Ok(())
}
