//! The projects, their skills and their locked packages, as a CycloneDX 1.6 bill of materials.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use percent_encoding::utf8_percent_encode;
use serde_json::{Value, json};
use skillpkg_index_format::Digest;

use super::{AuditReport, AuditedProject, AuditedSkill, URL_PART};
use crate::skill::imports::Ecosystem;
use crate::skill::license;
use crate::system::Machine;
use crate::system::paths::relative;

/// Each component by its `bom-ref`, and the ones that it depends on.
#[derive(Default)]
struct Graph {
    components: BTreeMap<String, Value>,
    edges: BTreeMap<String, BTreeSet<String>>,
}

impl AuditReport {
    pub fn to_cyclonedx(&self, machine: &Machine) -> Value {
        let mut graph = Graph::default();
        for project in &self.projects {
            graph.add_project(machine, project);
        }
        let dependency = |(from, to)| json!({ "ref": from, "dependsOn": to });
        let version = env!("CARGO_PKG_VERSION");
        let tool = json!({ "type": "application", "name": "skillpkg", "version": version });
        json!({
            "bomFormat": "CycloneDX",
            "specVersion": "1.6",
            "version": 1,
            "metadata": {
                "timestamp": format!("{:.0}", Timestamp::now()),
                "tools": { "components": [tool] },
            },
            "components": Vec::from_iter(graph.components.values()),
            "dependencies": Vec::from_iter(graph.edges.iter().map(dependency)),
            // A package that no lock pins is not known until it is installed.
            "compositions": [{ "aggregate": "incomplete" }],
        })
    }
}

impl Graph {
    fn add(&mut self, id: &str, mut component: Value) {
        component["bom-ref"] = id.into();
        self.components.insert(id.to_owned(), component);
    }

    fn link(&mut self, from: &str, to: &str) {
        self.edges
            .entry(from.to_owned())
            .or_default()
            .insert(to.to_owned());
    }

    fn add_project(&mut self, machine: &Machine, project: &AuditedProject) {
        let path = relative(&project.path, &machine.cwd);
        let project_id = format!("project:{path}");
        self.add(&project_id, json!({ "type": "application", "name": path }));
        let mut ids = BTreeMap::new();
        for skill in &project.skills {
            let id = self.add_skill(skill);
            self.link(&project_id, &id);
            ids.insert(&skill.name, id);
        }
        for skill in &project.skills {
            for dependant in skill.needed_by.iter().filter_map(|name| ids.get(name)) {
                self.link(dependant, &ids[&skill.name]);
            }
        }
    }

    /// Projects share a component only if they have the same skill with the same packages.
    fn add_skill(&mut self, skill: &AuditedSkill) -> String {
        let component = skill_component(skill);
        let digest = Digest::of(format!("{component} {:?}", skill.packages)).short();
        let id = format!("skill:{}@{}#{digest}", skill.name, skill.version);
        self.add(&id, component);
        for (ecosystem, name, version) in &skill.packages {
            let purl = purl(*ecosystem, name, version.as_deref());
            let mut package = json!({ "type": "library", "name": name, "purl": purl });
            if let Some(version) = version {
                package["version"] = version.as_str().into();
            }
            self.add(&purl, package);
            self.link(&id, &purl);
        }
        id
    }
}

fn skill_component(skill: &AuditedSkill) -> Value {
    let property =
        |name: &str, value: &str| json!({ "name": format!("skillpkg:{name}"), "value": value });
    let mut properties = vec![
        property("source", &skill.source),
        property("tree", &skill.tree.to_string()),
    ];
    properties.extend(skill.commit.iter().map(|it| property("commit", it)));
    properties.extend(skill.alias_of.iter().map(|it| property("alias-of", it)));
    if skill.patched {
        properties.push(property("patched", "true"));
    }
    let mut component = json!({
        "type": "library",
        "name": skill.name,
        "version": skill.version,
        "properties": properties,
    });
    if let Some(sha256) = skill.sha256 {
        component["hashes"] = json!([{ "alg": "SHA-256", "content": sha256 }]);
    }
    if let Some(expression) = skill.license.as_deref().and_then(license::parse) {
        component["licenses"] = json!([{ "expression": expression.to_string() }]);
    }
    component
}

fn purl(ecosystem: Ecosystem, name: &str, version: Option<&str>) -> String {
    let kind = match ecosystem {
        Ecosystem::Python => "pypi",
        Ecosystem::Node => "npm",
    };
    let encode = |part| utf8_percent_encode(part, URL_PART).to_string();
    let name = Vec::from_iter(name.split('/').map(encode)).join("/");
    match version {
        Some(version) => format!("pkg:{kind}/{name}@{}", encode(version)),
        None => format!("pkg:{kind}/{name}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_package_url_escapes_a_scope_and_a_local_version() {
        assert_eq!(
            purl(Ecosystem::Node, "@acme/ui", Some("1.0.0")),
            "pkg:npm/%40acme/ui@1.0.0"
        );
        assert_eq!(
            purl(Ecosystem::Python, "torch", Some("2.1+cpu")),
            "pkg:pypi/torch@2.1%2Bcpu"
        );
    }
}
