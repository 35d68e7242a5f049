//! Agents' settings: reading them, and adding a hook to them.

use serde_json::json;

use super::{Scratch, Target, texts};
use crate::agents::{Agents, Locations};
use crate::system::json_edit::JsonText;
use crate::system::json_file::Dialect;
use crate::system::text::TextFile;
use crate::system::{Code, Diagnostics};

pub(super) const TARGET: Target = Target {
    name: "settings",
    seeds,
    run,
};

fn seeds() -> Vec<Vec<u8>> {
    texts(&[
        "{}",
        "{\n\t\"skillOverrides\": {\"a\": \"off\"}, // why\n\t\"skillListingBudgetFraction\": 1e9\n}",
        "/* é */ {\"permission\": {\"skill\": {\"a*\": \"deny\"}}, \"skills\": {\"disabled\": [\"a\"]}}",
        "{\"enabledPlugins\": {\"a@b\": true}, \"plugins\": {\"a@b\": [{\"installPath\": \"x\"}]}}",
    ])
}

fn run(input: &[u8]) -> bool {
    let scratch = Scratch::new();
    read_as_each_agents(&scratch, input);
    let Ok(file) = TextFile::from_bytes(&scratch.path().join("a"), input, Code::Io) else {
        return false;
    };
    let mut text = JsonText::of(&file, Dialect::Comments);
    let Some(mut expected) = text.value().ok().filter(|it| it.is_object()) else {
        return false;
    };
    expected["added"] = json!([{ "a": "b" }]);
    text.push("", Some("added"), &expected["added"]).unwrap();
    assert_eq!(text.value().unwrap(), expected);
    text.remove("/added").unwrap();
    assert_eq!(Some(text.text), file.text);
    true
}

fn read_as_each_agents(scratch: &Scratch, input: &[u8]) {
    std::fs::create_dir_all(scratch.path().join("plugins")).unwrap();
    let file = scratch.write("settings.json", input);
    for name in [
        "config.toml",
        "opencode.json",
        "plugins/installed_plugins.json",
    ] {
        scratch.write(name, input);
    }
    let folder = scratch.path();
    let variables = [
        ("CLAUDE_CONFIG_DIR", folder),
        ("CODEX_HOME", folder),
        ("COPILOT_HOME", folder),
        ("GEMINI_CLI_SYSTEM_SETTINGS_PATH", &file),
        ("OPENCLAW_CONFIG_PATH", &file),
    ];
    let locations = Locations {
        machine: &super::machine(&folder.join("home"), &variables),
        project: Some(folder),
    };
    for agent in Agents::new(&[]).all().iter().filter(|agent| agent.checked) {
        agent.setup(locations, folder, &mut Diagnostics::default());
    }
}
