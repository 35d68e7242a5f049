//! A test for each row of the placement's table.

use super::*;
use crate::agents::Layout;
use crate::project::choices::Choices;
use crate::project::manifest::{Requirements, Settings};
use crate::system::paths::portable;

/// Where `pin` goes in two targets, after `change` has been made to the placer.
fn places(pin: Pin, change: impl FnOnce(&mut Placer)) -> String {
    let root = |path: &str, layout| Root::new(path.into(), layout);
    let roots = [
        root("/plain", Layout::Plain),
        root("/versioned", Layout::Versioned),
    ];
    let pins = Pins::from([(pin.name.clone(), pin)]);
    let activation = Activation {
        pins: &pins,
        skills: &Requirements::new(),
        settings: &Settings::default(),
        choices: &Choices::default(),
    };
    let target = |own| Target {
        root: own,
        inactive: root("/inactive", Layout::Plain),
        refuses_links: None,
        belonging: pins.keys().collect(),
        on: pins.keys().collect(),
    };
    let mut placer = Placer {
        activation,
        targets: roots.iter().map(target).collect(),
        sources: SourceFolders::new(),
        links: BTreeMap::new(),
    };
    change(&mut placer);
    let copies = placer.copies().into_iter().chain(placer.inactive_copies());
    let mut places: Vec<String> = copies.map(|it| portable(&it.folder)).collect();
    places.extend(
        placer
            .links()
            .iter()
            .map(|it| format!("link {}", portable(&it.folder))),
    );
    places.join(", ")
}

fn pdf() -> Pin {
    Pin::example("pdf", "1.2.0")
}

#[test]
fn a_skill_goes_into_every_target_by_its_layout() {
    assert_eq!(places(pdf(), |_| {}), "/plain/pdf, /versioned/pdf-1.2.0");
}

#[test]
fn a_bundle_gets_nothing() {
    let bundle = Pin {
        is_bundle: true,
        ..pdf()
    };
    assert_eq!(places(bundle, |_| {}), "");
}

#[test]
fn a_root_of_other_agents_gets_nothing() {
    let places = places(pdf(), |placer| placer.targets[1].belonging.clear());
    assert_eq!(places, "/plain/pdf");
}

#[test]
fn a_root_that_holds_the_source_gets_no_copy() {
    let places = places(pdf(), |placer| {
        placer
            .sources
            .insert(pdf().name, real("/plain/draft".as_ref()));
    });
    assert_eq!(places, "/versioned/pdf-1.2.0");
}

#[test]
fn a_linked_skill_gets_a_link_only_where_it_is_on() {
    let places = places(pdf(), |placer| {
        let name = placer.targets[0].on.pop_first().unwrap();
        placer.links.insert(name, real("/work".as_ref()));
    });
    assert_eq!(places, "/inactive/pdf, /inactive/pdf, link /versioned/pdf");
}
