//! A git host on loopback, which stands in for the well-known ones.

use super::{Server, User};

const HOSTS: [&str; 6] = [
    "git.example.com",
    "github.com",
    "gist.github.com",
    "gitlab.com",
    "bitbucket.org",
    "dev.azure.com",
];

impl User {
    /// A user for whom `o/r`, on any of those hosts, is the repository `../o/r`. They have no ssh.
    pub(crate) fn with_hub() -> (Self, Server) {
        Self::new().and_hub()
    }

    /// This user, with those hosts.
    pub(crate) fn and_hub(&self) -> (Self, Server) {
        let user = self.with("GIT_SSH_COMMAND", "false");
        let server = Server::git(user.outside(""));
        let mut config = format!("[url \"{}/\"]\n", server.url);
        for host in HOSTS {
            config += &format!("insteadOf = https://{host}/\n");
        }
        // Teammates have it too.
        user.write("../gitconfig", config);
        let config = user.outside("gitconfig");
        (user.with("GIT_CONFIG_GLOBAL", config), server)
    }

    /// Commits skills to `../o/r`, each given by its name and folder. A skill's text is its folder.
    pub(crate) fn upstream(&self, skills: &[(&str, &str)]) -> String {
        for (name, folder) in skills {
            let skill = self.skill(name, "").file("from", folder);
            skill.at(&format!("../o/r/{folder}"));
        }
        self.commit(self.outside("o/r"))
    }

    /// The folder that [`User::upstream`] put the installed skill in.
    #[track_caller]
    pub(crate) fn from(&self, name: &str) -> String {
        self.run(&format!("read {name} from")).ok().stdout.clone()
    }

    /// The `path` of each skill that `--list` gives a row.
    #[track_caller]
    pub(crate) fn listed(&self, source: &str) -> Vec<String> {
        let document = self.json(&format!("add {source} --list"));
        let rows = document["skills"].as_array().unwrap().iter();
        rows.map(|row| row["path"].as_str().unwrap().to_owned())
            .collect()
    }
}
