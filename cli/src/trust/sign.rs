//! Signing releases with `ssh-keygen`, which knows about passphrases, agents and hardware keys.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use fs_err as fs;
use skillpkg_index_format::signature;
use skillpkg_registry::Wait;
use skillpkg_registry::publish::Upload;
use tempfile::{NamedTempFile, TempPath};

use super::errors::{SignError, SignFault};
use crate::project::Context;
use crate::system::Result;
use crate::system::text::{decode, read_bytes};

/// No key is as large as this.
const KEY_BYTES: u64 = 64 << 10;

/// Signs all with one run of the program, so that a passphrase is asked for once.
pub(crate) fn sign(context: Context, key: &Path, uploads: &mut [Upload]) -> Result<()> {
    let failed = |fault| SignError {
        key: key.to_owned(),
        fault,
    };
    let Some(program) = context.machine.program("ssh-keygen") else {
        return Err(failed(SignFault::NoProgram).into());
    };
    let scratch = context.client.cache().scratch()?;
    let mut command = Command::new(program);
    command.args(["-Y", "sign", "-q", "-n", signature::NAMESPACE]);
    let tidied = tidied_key(key)?;
    command.arg("-f").arg(tidied.as_deref().unwrap_or(key));
    command.current_dir(scratch.path());
    if !context.client.settings.interactive {
        let askpass = context.machine.var("SSH_ASKPASS").unwrap_or("false");
        command.env("SSH_ASKPASS", askpass);
        command.env("SSH_ASKPASS_REQUIRE", "force");
    }
    for (index, upload) in uploads.iter().enumerate() {
        let name = index.to_string();
        fs::write(
            scratch.path().join(&name),
            signature::message(&upload.release),
        )?;
        command.arg(name);
    }
    command.stdin(Stdio::null());
    let child = command
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()?;
    let output = context
        .client
        .wait_for("ssh-keygen", child, Wait::Signing)?;
    if !output.status.success() {
        let reason = decode(&output.stderr).trim().to_owned();
        return Err(failed(SignFault::Refused(reason)).into());
    }
    for (index, upload) in uploads.iter_mut().enumerate() {
        let signature = fs::read_to_string(scratch.path().join(format!("{index}.sig")))?;
        upload.release.signatures = vec![signature];
        if signature::signers(&upload.release).contains(&None) {
            return Err(failed(SignFault::UnsupportedKey).into());
        }
    }
    Ok(())
}

/// A private copy of a key that `ssh-keygen` would refuse only for how it was saved. A CI system
/// writes a secret with no final newline, and a Windows editor changes the line ends.
fn tidied_key(key: &Path) -> Result<Option<TempPath>> {
    // What is wrong with any other file is for `ssh-keygen` to say.
    let Ok(bytes) = read_bytes(key, KEY_BYTES) else {
        return Ok(None);
    };
    let text = decode(&bytes);
    let lines = text.trim().lines();
    let tidy: String = lines.map(|line| format!("{}\n", line.trim())).collect();
    if !tidy.starts_with("-----BEGIN") || tidy.as_bytes() == bytes {
        return Ok(None);
    }
    // It stays out of the cache, which CI systems save.
    let mut copy = NamedTempFile::new()?;
    copy.write_all(tidy.as_bytes())?;
    Ok(Some(copy.into_temp_path()))
}
