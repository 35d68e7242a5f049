//! What the user's own git configuration sets, as far as it changes how skillpkg runs git.

use std::sync::OnceLock;

use gix::config::File;

pub(super) struct UserConfig {
    /// Whether it has transport settings, some of which gix would silently ignore.
    pub has_transport_settings: bool,
    pub sets_ssh_command: bool,
}

pub(super) fn user_config() -> &'static UserConfig {
    static CONFIG: OnceLock<UserConfig> = OnceLock::new();
    CONFIG.get_or_init(read)
}

fn read() -> UserConfig {
    let (Ok(globals), Ok(variables)) = (File::from_globals(), File::from_environment_overrides())
    else {
        // It may set anything, so everything is left to git.
        return UserConfig {
            has_transport_settings: true,
            sets_ssh_command: true,
        };
    };
    let files = [globals, variables];
    let has = |section| {
        files
            .iter()
            .any(|file| file.sections_by_name(section).is_some())
    };
    UserConfig {
        has_transport_settings: has("http") || has("url") || has("includeIf"),
        sets_ssh_command: files
            .iter()
            .any(|file| file.string("core.sshCommand").is_some()),
    }
}
