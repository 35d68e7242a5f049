//! SSH signatures on releases, in the form that `ssh-keygen -Y sign` makes.

use std::fmt;
use std::str::FromStr;

use ssh_key::{HashAlg, PublicKey, SshSig};

use crate::Release;
use crate::value::{InvalidValue, serde_as_text};

/// The namespace that keeps these signatures from meaning anything elsewhere.
pub const NAMESPACE: &str = "skillpkg";

/// The text that is signed. No value in it can hold a line break.
pub fn message(release: &Release) -> String {
    let Release {
        name,
        version,
        sha256,
        tree,
        dependencies,
        ..
    } = release;
    let mut text = format!(
        "skillpkg release 1\nname {name}\nversion {version}\nsha256 {sha256}\ntree {tree}\n"
    );
    text.extend(
        dependencies
            .iter()
            .map(|(name, range)| format!("dependency {name} {range}\n")),
    );
    text
}

/// A public key, written as in `authorized_keys`. Keys are equal whatever their comments.
#[derive(Debug, Clone)]
pub struct Signer(PublicKey);

impl Signer {
    /// The fingerprint that `ssh-keygen -l` prints.
    pub fn fingerprint(&self) -> String {
        self.0.fingerprint(HashAlg::Sha256).to_string()
    }

    /// The comment after the key, which usually says whose it is.
    pub fn comment(&self) -> String {
        self.0.comment().to_string()
    }
}

/// For each of a release's signatures, its key, or `None` if it is not a signature of this release.
pub fn signers(release: &Release) -> Vec<Option<Signer>> {
    let message = message(release);
    let verify = |armoured: &String| {
        let signature = SshSig::from_pem(armoured).ok()?;
        let key = PublicKey::from(signature.public_key().clone());
        key.verify(NAMESPACE, message.as_bytes(), &signature).ok()?;
        Some(Signer(key))
    };
    release.signatures.iter().map(verify).collect()
}

impl FromStr for Signer {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        // A private key pasted by mistake must not be echoed.
        let shown = text.split_whitespace().next().unwrap_or_default();
        PublicKey::from_openssh(text.trim())
            .map(Self)
            .map_err(|_| InvalidValue::new("SSH public key", shown, "copy the line of a .pub file"))
    }
}

impl fmt::Display for Signer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.to_openssh().unwrap_or_else(|_| self.fingerprint()))
    }
}

impl PartialEq for Signer {
    fn eq(&self, other: &Self) -> bool {
        self.0.key_data() == other.0.key_data()
    }
}

impl Eq for Signer {}

serde_as_text!(Signer);
