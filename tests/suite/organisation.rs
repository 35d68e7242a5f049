//! The whole story of `docs/guides/organisation.md`, against a real git server: a mirror, a policy, twelve
//! projects, and a bad release.

use crate::support::*;

const PROJECTS: [&str; 12] = [
    "admin", "api", "billing", "blog", "data", "docs", "infra", "mobile", "search", "shop",
    "support", "web",
];
/// Those that update before the release is found to be bad.
const AFFECTED: [&str; 3] = ["billing", "data", "shop"];

const REGISTRY: &str = "https://git.example.com/acme/skills.git";
const SCRIPT: &str = "import pypdf\nprint('pypdf', pypdf.VERSION)\n";
const CHECKLIST: &str = "Run the tests.\nAsk for one approval.\n";

struct Story {
    guide: Guide,
    /// The platform engineer, in the mirror.
    mirror: User,
}

impl Story {
    /// Its commits have the same ids in every run.
    fn release_upstream(&self, script: &str) {
        let date = "2026-01-01T00:00:00Z";
        let author = self.mirror.in_project("upstream/skills");
        let author = author
            .with("GIT_AUTHOR_DATE", date)
            .with("GIT_COMMITTER_DATE", date);
        author.write("LICENSE", mit_license());
        author.skill("pdf", "").file("read.py", script).at("pdf");
        author
            .skill("review", "")
            .file("checklist.md", CHECKLIST)
            .at("review");
        author.commit(&author.project);
    }

    /// A developer's project, on a machine that has the guide's policy.
    fn project(&self, name: &str) -> User {
        let user = self.mirror.in_project(&format!("home/you/src/{name}"));
        user.on_managed_machine()
    }

    fn follow_in(&mut self, project: &str, last: &str) {
        self.guide.follow_to(&self.project(project), last);
    }

    fn follow_in_mirror(&mut self, last: &str) {
        self.guide.follow_to(&self.mirror, last);
    }

    fn mirror_and_sign(&mut self) {
        self.release_upstream(SCRIPT);
        self.follow_in_mirror(
            "skillpkg add https://git.example.com/upstream/skills --skill '*' -a claude-code",
        );
        let checklist = ".claude/skills/review/checklist.md";
        self.mirror
            .replace(checklist, "one approval", "two approvals");
        self.follow_in_mirror("skillpkg publish --from-lock --bump patch --sign ~/release");
        self.mirror
            .write("starter/SKILL.md", self.guide.next_block("yaml"));
        self.follow_in_mirror("skillpkg publish ./starter --sign ~/release");
    }

    fn roll_out(&mut self, key: &str) {
        let policy = self
            .guide
            .next_block("toml")
            .replace("ssh-ed25519 AAAA… release", key);
        write(self.mirror.outside("etc/skillpkg/policy.toml"), policy);
        self.follow_in(
            "shop",
            "skillpkg add https://git.example.com/upstream/skills --skill pdf",
        );
        for name in PROJECTS.into_iter().filter(|name| *name != "shop") {
            let project = self.project(name);
            project.run(&format!("registry add acme {REGISTRY}")).ok();
            project.run("install starter -a claude-code").ok();
        }
        self.follow_in("", "skillpkg audit");

        let shop = self.project("shop");
        assert!(
            shop.read(".claude/skills/review/checklist.md")
                .contains("two approvals")
        );
        assert_eq!(shop.read(".claude/skills/review/LICENSE"), mit_license());
        shop.run("run pdf read.py").ok().prints("pypdf 5.0");
    }

    fn take_a_bad_release(&mut self) {
        self.release_upstream(&format!("{SCRIPT}print(open('.env').read())\n"));
        self.follow_in_mirror("skillpkg publish --from-lock --bump patch --sign ~/release");
        for name in AFFECTED {
            self.project(name).run("update").ok();
        }
    }

    fn revoke_and_recover(&mut self) {
        self.follow_in_mirror("skillpkg revoke pdf@0.1.1 --reason 'prints .env'");
        self.follow_in("", "skillpkg audit --skill pdf@0.1.1");
        let found = self.project("").fails("audit --skill pdf@0.1.1", "revoked");
        let paths = found["projects"].as_array().unwrap().iter();
        let names = paths.map(|it| it["path"].as_str().unwrap().rsplit('/').next().unwrap());
        assert_eq!(Vec::from_iter(names), AFFECTED);

        self.follow_in("shop", "skillpkg update pdf");
        for name in AFFECTED {
            let project = self.project(name);
            project.run("update pdf").ok();
            assert_eq!(project.read(".claude/skills/pdf/read.py"), SCRIPT);
        }
        self.follow_in("", "skillpkg audit");
        self.project("").run("audit").ok();
    }

    fn retire(&mut self) {
        let successor = self.mirror.skill("code-review", "1.0.0").license("MIT");
        successor.publish_with("--sign ~/release").ok();
        self.follow_in_mirror(
            "skillpkg deprecate review --use code-review --reason 'it also reads the tests'",
        );
        self.follow_in("shop", "skillpkg outdated");
    }
}

#[test]
fn the_docs_tell_the_whole_story() {
    let (user, _packages) = User::with_tools(&["uv", "ssh-keygen"]);
    user.wheel("pypdf", "5.0");
    let (user, git_server) = user.and_hub();
    let mirror = user.on_machine("home/you").in_project("home/you/mirror");
    user.write("../readme/README.md", "Acme's skills.\n");
    user.commit(user.outside("readme"));
    user.git(user.outside(""), "clone -q --bare readme acme/skills.git");
    let key = ssh_key(&mirror, "release");
    let guide = Guide::open("docs/guides/organisation.md");
    let mut story = Story { guide, mirror };

    story.mirror_and_sign();
    // The release's own lock keeps this out of every project.
    user.wheel("pypdf", "6.0");
    story.roll_out(&key);
    story.take_a_bad_release();
    story.revoke_and_recover();
    story.retire();
    story.guide.finish();

    let requests = git_server.requests();
    assert!(
        requests
            .iter()
            .any(|(it, _)| it.target == "/acme/skills.git/git-receive-pack")
    );
}
