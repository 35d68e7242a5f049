//! Changing a manifest, and keeping the user's comments and layout.

use skillpkg_index_format::Name;
use skillpkg_registry::disk::Pending;
use toml_edit::{
    Array, ArrayOfTables, Decor, DocumentMut, InlineTable, Item, Table, TableLike, Value,
};

use super::{Manifest, RegistryEntry, Requirement, Requirements};
use crate::project::errors::{ManifestError, ManifestFault};
use crate::system::Result;

impl Manifest {
    /// `change` returns `None` if the document is not in the shape that it expects.
    fn edit(&mut self, change: impl FnOnce(&mut DocumentMut) -> Option<()>) -> Result<()> {
        let unusual = || ManifestError {
            path: self.file.path.clone(),
            fault: ManifestFault::UnusualLayout,
        };
        let mut document: DocumentMut = self.text.parse().map_err(|_| unusual())?;
        change(&mut document).ok_or_else(unusual)?;
        self.text = document.to_string();
        if !self.exists() {
            self.text = self.text.trim_start().replace("]\n[", "]\n\n[");
        }
        Ok(())
    }

    /// Writes the edited text beside the file, if there is anything new in it.
    pub(crate) fn prepare(&self) -> Result<Option<Pending>> {
        self.file.prepare(&self.text)
    }

    pub(crate) fn save(&self) -> Result<()> {
        if let Some(pending) = self.prepare()? {
            pending.commit()?;
        }
        Ok(())
    }

    /// Adds or changes entries. New ones are added in the order given.
    pub(crate) fn set_skills(&mut self, skills: &[(Name, Requirement)]) -> Result<()> {
        let mut changed = skills.to_vec();
        changed.retain(|(name, requirement)| self.skills.get(name) != Some(requirement));
        if changed.is_empty() {
            return Ok(());
        }
        self.edit(|document| {
            let skills = document.entry("skills").or_insert(toml_edit::table());
            let skills = skills.as_table_like_mut()?;
            for (name, requirement) in &changed {
                set_entry(skills, name, value_of(requirement));
            }
            Some(())
        })?;
        self.contents.skills.extend(changed);
        Ok(())
    }

    pub(crate) fn remove_skill(&mut self, name: &Name) -> Result<()> {
        self.contents.skills.remove(name);
        self.edit(|document| {
            let skills = document.get_mut("skills")?.as_table_like_mut()?;
            let key = key_of(skills, name)?;
            let comment = comment_in(skills.key(&key)?.leaf_decor());
            let keys = skills.iter().map(|(key, _)| key.to_owned());
            let next = keys.skip_while(|other| *other != key).nth(1);
            skills.remove(&key);
            // A comment above the entry may be about those that follow, so it stays.
            match (comment, next) {
                (None, _) => {}
                (Some(comment), None) => prepend_to_trailing(document, &comment),
                (Some(comment), Some(next)) => {
                    let mut next = skills.key_mut(&next)?;
                    let prefix = comment + prefix_of(next.leaf_decor());
                    next.leaf_decor_mut().set_prefix(prefix);
                }
            }
            Some(())
        })
    }

    pub(crate) fn add_agent(&mut self, id: &str) -> Result<()> {
        if self.agents.iter().any(|known| known == id) {
            return Ok(());
        }
        self.contents.agents.push(id.to_owned());
        self.edit(|document| {
            document
                .entry("agents")
                .or_insert(Array::new().into())
                .as_array_mut()?
                .push(id);
            Some(())
        })
    }

    pub(crate) fn add_registry(&mut self, entry: RegistryEntry) -> Result<()> {
        let mut table = Table::new();
        table["name"] = entry.name.as_str().into();
        table["url"] = entry.url.as_str().into();
        if let Some(signers) = &entry.signers {
            table["signers"] = Array::from_iter(signers.iter().map(ToString::to_string)).into();
        }
        if let Some(age) = &entry.minimum_age {
            table["minimum-age"] = age.to_string().into();
        }
        self.contents.registries.push(entry);
        self.edit(|document| {
            match document
                .entry("registry")
                .or_insert(ArrayOfTables::new().into())
            {
                Item::ArrayOfTables(tables) => tables.push(table),
                other => other.as_array_mut()?.push(table.into_inline_table()),
            }
            Some(())
        })
    }

    pub(crate) fn remove_registry(&mut self, index: usize) -> Result<()> {
        self.contents.registries.remove(index);
        self.edit(|document| {
            let registries = document.get_mut("registry")?;
            let Some(tables) = registries.as_array_of_tables_mut() else {
                registries.as_array_mut()?.remove(index);
                return Some(());
            };
            let comment = comment_in(tables.get(index)?.decor());
            tables.remove(index);
            if let Some(comment) = comment {
                prepend_to_trailing(document, &comment);
            }
            Some(())
        })
    }

    /// What `[skills]` would be with `changes`.
    pub(crate) fn skills_with(&self, changes: &[(Name, Requirement)]) -> Requirements {
        let mut skills = self.skills.clone();
        skills.extend(changes.iter().cloned());
        skills
    }
}

/// The key that spells `name`, whether with `_` or `-`.
fn key_of(table: &dyn TableLike, name: &Name) -> Option<String> {
    let is_same = |key: &&str| key.parse::<Name>().is_ok_and(|key| key == *name);
    table
        .iter()
        .map(|(key, _)| key)
        .find(is_same)
        .map(str::to_owned)
}

fn set_entry(skills: &mut dyn TableLike, name: &Name, mut value: Value) {
    let key = key_of(skills, name).unwrap_or_else(|| name.to_string());
    match (skills.get_mut(&key), value.as_inline_table()) {
        (Some(Item::Table(old)), Some(new)) => set_table(old, new),
        (Some(Item::Value(old)), _) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        _ => {
            skills.insert(&key, value.into());
        }
    }
}

/// Gives a `[skills.name]` table the keys of `new`, and keeps the comments on those that stay.
fn set_table(old: &mut Table, new: &InlineTable) {
    old.retain(|key, _| new.contains_key(key));
    for (key, value) in new {
        let decor = old.get(key).and_then(Item::as_value).map(Value::decor);
        let mut value = value.clone();
        *value.decor_mut() = decor.cloned().unwrap_or_default();
        old[key] = value.into();
    }
}

fn prefix_of(decor: &Decor) -> &str {
    decor
        .prefix()
        .and_then(|raw| raw.as_str())
        .unwrap_or_default()
}

/// The lines above an item, if they have a comment.
fn comment_in(decor: &Decor) -> Option<String> {
    Some(prefix_of(decor))
        .filter(|text| text.contains('#'))
        .map(str::to_owned)
}

fn prepend_to_trailing(document: &mut DocumentMut, comment: &str) {
    let trailing = format!(
        "{comment}{}",
        document.trailing().as_str().unwrap_or_default()
    );
    document.set_trailing(trailing);
}

fn value_of(requirement: &Requirement) -> Value {
    match requirement {
        Requirement::Release {
            range,
            registry: None,
        } => range.to_string().into(),
        Requirement::Release {
            range,
            registry: Some(registry),
        } => {
            let keys = [
                ("version", range.to_string()),
                ("registry", registry.clone()),
            ];
            InlineTable::from_iter(keys).into()
        }
        Requirement::Source(source) => InlineTable::from_iter(source.keys()).into(),
    }
}
