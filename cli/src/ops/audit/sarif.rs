//! The findings as SARIF 2.1.0, which code scanning tools show beside the lockfile's lines.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::Path;

use percent_encoding::utf8_percent_encode;
use serde_json::{Value, json};
use url::Url;

use super::{AuditReport, AuditedProject, Finding, URL_PART};
use crate::project::Scope;
use crate::system::{Code, Machine, Message};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

impl AuditReport {
    pub fn to_sarif(&self, machine: &Machine) -> Value {
        let mut codes = BTreeSet::new();
        let mut results = Vec::new();
        for project in &self.projects {
            for finding in &project.findings {
                codes.insert(finding.message.code);
                results.push(result(machine, project, finding));
            }
        }
        let rule = |code| json!({ "id": code, "shortDescription": { "text": title(code) } });
        json!({
            "$schema": SCHEMA,
            "version": "2.1.0",
            "runs": [{
                "tool": { "driver": {
                    "name": "skillpkg",
                    "version": env!("CARGO_PKG_VERSION"),
                    "rules": Vec::from_iter(codes.into_iter().map(rule)),
                } },
                "invocations": [{ "executionSuccessful": self.is_complete }],
                "results": results,
            }],
        })
    }
}

fn title(code: Code) -> &'static str {
    match code {
        Code::Revoked => "A locked release is revoked",
        Code::Yanked => "A locked release is yanked",
        Code::Deprecated => "A locked skill is deprecated",
        Code::Unsigned => "A locked skill is not signed",
        Code::BadSignature => "A locked release lacks the signature that is demanded",
        Code::Policy => "A policy does not allow a locked skill",
        Code::DigestMismatch => "A lockfile and its registry disagree",
        Code::IndexRewritten => "A registry's index was rewritten",
        Code::Notice => "A project patches a signed release",
        Code::Ignored => "A setting has no effect",
        _ => "A project could not be audited in full",
    }
}

fn result(machine: &Machine, project: &AuditedProject, finding: &Finding) -> Value {
    let scope = Scope::project_at(&project.path);
    let files = [scope.lockfile_path(), scope.manifest_path()];
    let file = files
        .iter()
        .find(|file| file.exists())
        .unwrap_or(&project.path);
    json!({
        "ruleId": finding.message.code,
        "level": finding.severity,
        "message": { "text": plain_text(&finding.message) },
        "locations": [{ "physicalLocation": {
            "artifactLocation": { "uri": uri(machine, file) },
            "region": { "startLine": finding.line.unwrap_or(1) },
        } }],
    })
}

/// A viewer makes a link of `[words](address)`, and a placeholder of `{0}`.
fn plain_text(message: &Message) -> String {
    let mut text = message.text.clone();
    for hint in &message.hints {
        text += &format!("\nhint: {hint}");
    }
    text.replace("](", "] (")
        .replace('{', "{{")
        .replace('}', "}}")
}

/// Relative to the current folder, where the file is in that.
fn uri(machine: &Machine, file: &Path) -> String {
    match (file.strip_prefix(&machine.cwd), Url::from_file_path(file)) {
        (Err(_), Ok(url)) => url.to_string(),
        (inside, _) => {
            let parts = inside.unwrap_or(file).iter();
            let encode =
                |part: &OsStr| utf8_percent_encode(&part.to_string_lossy(), URL_PART).to_string();
            Vec::from_iter(parts.map(encode)).join("/")
        }
    }
}
