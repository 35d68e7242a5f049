//! `skillpkg outdated`.

use crate::support::*;

#[test]
fn output() {
    snapshot("outdated", |transcript| {
        let user = two_releases();
        user.skill("plan", "1.0.0").at("../repo/plan");
        transcript.redact_commit(&user.commit(user.outside("repo")));
        user.run(&format!("install {}", file_url(user.outside("repo"))))
            .ok();
        transcript.case("all up to date", &user, "outdated", 0);
        user.skill("pdf", "2.0.0").publish();
        user.run("yank pdf@1.1.0 --reason 'drops tables'").ok();
        user.skill("plan", "1.1.0").at("../repo/plan");
        transcript.redact_commit(&user.commit(user.outside("repo")));
        transcript.case("a yanked release and a moved branch", &user, "outdated", 0);
        transcript.case("an unknown skill", &user, "outdated nothing", 1);
    });
}
