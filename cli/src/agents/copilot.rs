//! GitHub Copilot's command-line program, whose settings can switch skills off.

use serde::Deserialize;

use super::settings::SettingsReader;
use super::visibility::Selector;
use super::{Behavior, Locations, Setup, Visibility};
use crate::system::json_file::Dialect;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Settings {
    disabled_skills: Vec<String>,
}

pub(super) struct Copilot;

impl Behavior for Copilot {
    fn configure(&self, setup: &mut Setup, locations: Locations, reader: &mut SettingsReader) {
        let file = locations.locate_default("${COPILOT_HOME:-~/.copilot}/settings.json");
        let settings: Settings = reader.json(&file, Dialect::Json5);
        for name in settings.disabled_skills {
            setup.switch(Selector::Name(name), Visibility::Off, &file);
        }
    }
}
