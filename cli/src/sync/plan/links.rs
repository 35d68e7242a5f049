//! The part of a plan that is about links to working folders. `--force` does not reach them.

use std::path::Path;

use super::{Action, Inputs, NewLink, Plan};
use crate::installed::survey::Foreign;
use crate::project::placement::LinkPlacement;
use crate::sync::errors::Obstacle;

/// `plan` has all actions on copies already, some of which may make room for a link.
pub(super) fn plan(inputs: &Inputs, plan: &mut Plan) {
    for root in &inputs.survey.roots {
        for (folder, link) in &root.links {
            if !inputs.current_links.contains(folder) {
                let (folder, link) = (folder.clone(), link.clone());
                plan.actions.push(Action::Unlink { folder, link });
            }
        }
    }
    for link in inputs.links {
        let root = inputs.survey.target(link.target.root);
        let place = root.occupant(&link.folder);
        let foreign = root.foreign.get(place);
        if inputs.current_links.contains(place) || leads_to_other_link(foreign, link, inputs.links)
        {
            continue;
        }
        let (name, folder) = (link.name.clone(), link.folder.clone());
        if foreign.is_some() || (root.names.contains_key(place) && !is_vacated(plan, place)) {
            let folder = place.clone();
            plan.block(link.name, Obstacle::InTheWayOfLink { name, folder });
        } else {
            plan.actions.push(Action::Link(NewLink {
                name,
                working_folder: link.working_folder.clone(),
                folder,
                refused_by: link.target.refuses_links.map(str::to_owned),
            }));
        }
    }
}

/// Whether what is at a link's place leads to its place in another target, as the `skills` installer
/// leaves it.
fn leads_to_other_link(
    found: Option<&Foreign>,
    link: &LinkPlacement,
    all: &[LinkPlacement],
) -> bool {
    let Some(Foreign::Link(end)) = found else {
        return false;
    };
    all.iter().any(|other| {
        let place = other.target.root.real.join(link.name.as_str());
        other.name == link.name && other.folder != link.folder && place == *end
    })
}

fn is_vacated(plan: &Plan, place: &Path) -> bool {
    plan.actions.iter().any(|action| match action {
        Action::Move { copy, .. } | Action::Remove { copy, .. } => copy.path == place,
        _ => false,
    })
}
