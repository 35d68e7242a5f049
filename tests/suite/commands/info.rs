//! `skillpkg info`.

use crate::support::*;

#[test]
fn output() {
    snapshot("info", |transcript| {
        let user = User::new();
        let key = ssh_key(&user, "release");
        ssh_key(&user, "stranger");
        user.run("registry init ../team.git").ok();
        user.run(&format!("registry add team ../team.git --signer '{key}'"))
            .ok();
        user.skill("pdf", "1.0.0")
            .publish_with("--sign ../stranger")
            .ok();
        user.run("yank pdf@1.0.0 --reason 'drops tables'").ok();
        let entry = [
            "---",
            "name: pdf",
            "description: Reads PDF files.",
            "version: 1.1.0",
            "license: MIT",
            "metadata:",
            "  tags: [docs]",
            "  skillpkg: { dependencies: { skillpkg: ^1 } }",
            "  openclaw:",
            "    requires: { env: [PDF_KEY], bins: [no-such], anyBins: [no-a, no-b] }",
            "    os: [plan9]",
            "    install: [{ kind: brew, formula: no-such }]",
            "---\n",
        ];
        user.write("../repo/skills/pdf/SKILL.md", entry.join("\n"));
        transcript.redact_commit(&user.commit(user.outside("repo")));
        user.git(
            "../repo",
            "remote add origin https://example.com/acme/skills.git",
        );
        user.run("publish ../repo/skills/pdf --sign ../release")
            .ok();
        user.run("install pdf").ok();
        transcript.case("a signed release with every field", &user, "info pdf", 0);
        transcript.case("a yanked release", &user, "info pdf@1.0.0", 0);
        transcript.case("an unknown version", &user, "info pdf@9", 1);
        transcript.case("an unknown skill", &user, "info pfd", 1);
    });
}
