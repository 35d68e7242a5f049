//! Changing a manifest, and keeping the user's comments and layout.

use std::collections::{BTreeMap, BTreeSet};

use skillpkg_index_format::Name;
use toml_edit::{
    Array, ArrayOfTables, Decor, DocumentMut, InlineTable, Item, KeyMut, Table, TableLike, Value,
};

use super::{Manifest, PatchPath, RegistryEntry, Requirement, Requirements};
use crate::project::errors::{ManifestError, ManifestFault};
use crate::skill::alias::AuthorsName;
use crate::skill::packages::Added;
use crate::system::Result;
use crate::system::text::Replacement;

/// The keys of an entry that stay when its version or source changes.
const EXTRA_KEYS: [&str; 7] = [
    "python", "node", "bins", "skill", "patch", "agents", "enabled",
];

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

    pub(crate) fn check_unchanged(&self) -> Result<()> {
        self.file.check_unchanged()
    }

    /// Writes the edited text beside the file, if there is anything new in it.
    pub(crate) fn prepare(&self) -> Result<Option<Replacement>> {
        self.file.prepare(&self.text)
    }

    pub(crate) fn save(&self) -> Result<()> {
        self.file.write(&self.text)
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
            let mut keys = keys_of(skills);
            for (name, requirement) in &changed {
                let key = keys.entry(name.clone()).or_insert_with(|| name.to_string());
                // A table stays one, since it may have comments inside it.
                let is_table = skills.get(key).is_some_and(Item::is_table);
                let value = match requirement {
                    Requirement::Release {
                        range,
                        registry: None,
                    } if !is_table && !has_extra_keys(skills, key) => range.to_string().into(),
                    _ => table_of(requirement).into(),
                };
                set_entry(skills, key, value);
            }
            Some(())
        })?;
        self.contents.skills.extend(changed);
        Ok(())
    }

    /// Appends to a skill's `python`, `node` and `bins`. A skill with no entry gets one that has
    /// only those.
    pub(crate) fn add_packages(&mut self, name: &Name, more: &Added) -> Result<()> {
        let added = self.contents.added.entry(name.clone()).or_default();
        added.extend(more);
        let lists = added.lists();
        self.edit_table(name, |entry| {
            for (list, values) in lists {
                append_missing(entry, list, &values)?;
            }
            Some(())
        })
    }

    /// Changes a skill's entry, after making it a table.
    fn edit_table(
        &mut self,
        name: &Name,
        change: impl FnOnce(&mut Item) -> Option<()>,
    ) -> Result<()> {
        let requirement = self.skills.get(name).map(table_of);
        if requirement.is_none() {
            self.contents.added.entry(name.clone()).or_default();
        }
        self.edit(|document| {
            let skills = document.entry("skills").or_insert(toml_edit::table());
            let skills = skills.as_table_like_mut()?;
            let key = key_of(skills, name);
            // Without a key, a table that gains `python` would no longer ask for the skill.
            let entry = skills.get(&key).and_then(Item::as_table_like);
            if entry.is_none_or(TableLike::is_empty) {
                set_entry(skills, &key, requirement.unwrap_or_default().into());
            }
            let entry = skills.get_mut(&key)?;
            change(entry)?;
            if let Some(table) = entry.as_inline_table_mut()
                && !table.to_string().contains('\n')
            {
                table.fmt();
            }
            Some(())
        })
    }

    fn set_key(&mut self, name: &Name, key: &str, text: &str) -> Result<()> {
        self.edit_table(name, |entry| {
            entry.as_table_like_mut()?.insert(key, text.into());
            Some(())
        })
    }

    pub(crate) fn set_alias(&mut self, name: &Name, of: &AuthorsName) -> Result<()> {
        let aliases = &mut self.contents.settings.aliases;
        if aliases.insert(name.clone(), of.clone()).as_ref() == Some(of) {
            return Ok(());
        }
        self.set_key(name, "skill", of.as_str())
    }

    pub(crate) fn set_patch(&mut self, name: &Name, path: &PatchPath) -> Result<()> {
        let patches = &mut self.contents.settings.patches;
        if patches.insert(name.clone(), path.clone()).as_ref() == Some(path) {
            return Ok(());
        }
        self.set_key(name, "patch", path.as_str())
    }

    /// An entry that is left with only a range is written as that, and one with nothing goes.
    pub(crate) fn remove_patch(&mut self, name: &Name) -> Result<()> {
        if self.contents.settings.patches.remove(name).is_none() {
            return Ok(());
        }
        let mut is_empty = false;
        self.edit_table(name, |entry| {
            let table = entry.as_table_like_mut()?;
            table.remove("patch");
            is_empty = table.is_empty();
            if let Some(table) = entry.as_inline_table()
                && let (1, Some(range)) = (table.len(), table.get("version"))
            {
                let mut range = range.clone();
                *range.decor_mut() = table.decor().clone();
                *entry = range.into();
            }
            Some(())
        })?;
        if is_empty {
            self.remove_skills(&[name])?;
        }
        Ok(())
    }

    /// Stops asking for a skill that is no alias, but keeps its added packages and its settings.
    pub(crate) fn keep_only_extras(&mut self, name: &Name) -> Result<()> {
        self.contents.skills.remove(name);
        self.contents.added.entry(name.clone()).or_default();
        self.edit(|document| {
            let skills = document.get_mut("skills")?.as_table_like_mut()?;
            let key = key_of(skills, name);
            set_entry(skills, &key, InlineTable::new().into());
            Some(())
        })
    }

    pub(crate) fn remove_skills(&mut self, names: &[&Name]) -> Result<()> {
        if names.is_empty() {
            return Ok(());
        }
        for name in names {
            self.contents.skills.remove(*name);
            self.contents.added.remove(*name);
            self.contents.settings.remove(name);
        }
        self.edit(|document| {
            let skills = document.get_mut("skills")?;
            let position = skills.as_table().and_then(header_position);
            let skills = skills.as_table_like_mut()?;
            let keys = keys_of(skills);
            let leaving = names.iter().map(|name| keys.get(*name));
            let leaving: BTreeSet<&String> = leaving.collect::<Option<_>>()?;
            let in_order: Vec<String> = skills.iter().map(|(key, _)| key.to_owned()).collect();
            // A comment above an entry may be about those that follow, so it stays.
            let mut comments = String::new();
            let mut after_tables = BTreeMap::new();
            for key in &in_order {
                if let Some(table) = skills.get(key)?.as_table()
                    && !table.is_dotted()
                {
                    if leaving.contains(key)
                        && let Some(comment) = comment_in(table.decor())
                    {
                        after_tables.insert(header_position(table), comment);
                    }
                    continue;
                }
                let mut line = first_line(skills, key)?;
                if !comments.is_empty() {
                    let prefix = std::mem::take(&mut comments) + prefix_of(line.leaf_decor());
                    line.leaf_decor_mut().set_prefix(prefix);
                }
                if leaving.contains(key) {
                    comments = comment_in(line.leaf_decor()).unwrap_or_default();
                }
            }
            if !comments.is_empty() {
                after_tables
                    .entry(position)
                    .or_default()
                    .push_str(&comments);
            }
            // Each removal moves all that follows it.
            for key in in_order.iter().rev().filter(|key| leaving.contains(key)) {
                skills.remove(key);
            }
            for (position, comment) in after_tables.iter().rev() {
                put_after_table(document, *position, comment);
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
            let table = tables.get(index)?;
            let (position, comment) = (header_position(table), comment_in(table.decor()));
            tables.remove(index);
            if let Some(comment) = comment {
                put_after_table(document, position, &comment);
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

/// The key that spells each name, whether with `_` or `-`.
fn keys_of(skills: &dyn TableLike) -> BTreeMap<Name, String> {
    let with_name = |(key, _): (&str, _)| Some((key.parse().ok()?, key.to_owned()));
    skills.iter().filter_map(with_name).collect()
}

/// The key that `name` has, or would get.
fn key_of(skills: &dyn TableLike, name: &Name) -> String {
    let key = keys_of(skills).remove(name);
    key.unwrap_or_else(|| name.to_string())
}

fn has_extra_keys(skills: &dyn TableLike, key: &str) -> bool {
    let entry = skills.get(key);
    entry.is_some_and(|entry| EXTRA_KEYS.iter().any(|key| entry.get(key).is_some()))
}

/// Appends to the list `key` of an entry those of `values` that it lacks.
fn append_missing(entry: &mut Item, key: &str, values: &[String]) -> Option<()> {
    for value in values {
        let table = entry.as_table_like_mut()?;
        let list = table
            .entry(key)
            .or_insert(Array::new().into())
            .as_array_mut()?;
        if list
            .iter()
            .all(|old| old.as_str().map(str::trim) != Some(value))
        {
            list.push(value);
        }
    }
    Some(())
}

/// Replaces an entry, but for its added packages and its settings.
fn set_entry(skills: &mut dyn TableLike, key: &str, mut value: Value) {
    match (skills.get_mut(key), value.as_inline_table_mut()) {
        (Some(Item::Table(old)), Some(new)) => set_table(old, new),
        (Some(Item::Value(old)), new) => {
            if let (Some(old), Some(new)) = (old.as_inline_table(), new) {
                new.extend(old.iter().filter(|(key, _)| EXTRA_KEYS.contains(key)));
                new.fmt();
            }
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        _ => {
            skills.insert(key, value.into());
        }
    }
}

/// Gives a `[skills.name]` table the keys of `new`, and keeps the comments on those that stay.
fn set_table(old: &mut Table, new: &InlineTable) {
    old.retain(|key, _| new.contains_key(key) || EXTRA_KEYS.contains(&key));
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

/// The key that has the comments above an entry which is no `[table]`.
fn first_line<'a>(skills: &'a mut dyn TableLike, key: &str) -> Option<KeyMut<'a>> {
    if !skills.get(key)?.is_table() {
        return skills.key_mut(key);
    }
    let dotted = skills.get_mut(key)?.as_table_mut()?;
    dotted.iter_mut().next().map(|(key, _)| key)
}

/// A table's place among those of the file, if it has a `[header]` line.
fn header_position(table: &Table) -> Option<isize> {
    if table.is_implicit() || table.is_dotted() {
        return None;
    }
    table.position()
}

/// Puts `comment` above the first table that comes after `position`, or else at the file's end.
fn put_after_table(document: &mut DocumentMut, position: Option<isize>, comment: &str) {
    let mut later = BTreeSet::new();
    for_each_table(document, &mut |table| {
        later.extend(header_position(table).filter(|it| Some(*it) > position));
    });
    let Some(&next) = later.first() else {
        let trailing = document.trailing().as_str().unwrap_or_default();
        document.set_trailing(format!("{comment}{trailing}"));
        return;
    };
    for_each_table(document, &mut |table| {
        if header_position(table) == Some(next) {
            let prefix = format!("{comment}{}", prefix_of(table.decor()));
            table.decor_mut().set_prefix(prefix);
        }
    });
}

/// Visits every table within `outer`, at any depth.
fn for_each_table(outer: &mut Table, visit: &mut dyn FnMut(&mut Table)) {
    for (_, item) in outer.iter_mut() {
        let tables = match item {
            Item::Table(table) => vec![table],
            Item::ArrayOfTables(tables) => tables.iter_mut().collect(),
            Item::None | Item::Value(_) => continue,
        };
        for table in tables {
            visit(table);
            for_each_table(table, visit);
        }
    }
}

fn table_of(requirement: &Requirement) -> InlineTable {
    match requirement {
        Requirement::Release { range, registry } => {
            let mut table = InlineTable::from_iter([("version", range.to_string())]);
            table.extend(registry.iter().map(|registry| ("registry", registry)));
            table
        }
        Requirement::Source(source) => InlineTable::from_iter(source.keys()),
    }
}
