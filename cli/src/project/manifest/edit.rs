//! Changing a manifest, and keeping the user's comments and layout.

use skillpkg_index_format::Name;
use skillpkg_registry::disk::Pending;
use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, TableLike, Value};

use super::{Manifest, RegistryEntry, Requirement};
use crate::{Code, Error, Result};

impl Manifest {
    fn edit(&mut self, change: impl FnOnce(&mut DocumentMut) -> Option<()>) -> Result<()> {
        let unsure = || {
            let message = format!("{} is laid out in an unusual way", self.file.path.display());
            Error::new(Code::BadManifest, message).hint("make this change by hand")
        };
        let mut document: DocumentMut = self.text.parse().map_err(|_| unsure())?;
        change(&mut document).ok_or_else(unsure)?;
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
        Ok(self.prepare()?.map_or(Ok(()), Pending::commit)?)
    }

    pub(crate) fn set_skills(&mut self, skills: &[(Name, Requirement)]) -> Result<()> {
        let changed = |(name, new): &&(Name, Requirement)| self.skills.get(name) != Some(new);
        let changed: Vec<_> = skills.iter().filter(changed).cloned().collect();
        if changed.is_empty() {
            return Ok(());
        }
        self.edit(|document| {
            let table =
                document.entry("skills").or_insert(toml_edit::table()).as_table_like_mut()?;
            for (name, requirement) in &changed {
                let key = key_of(table, name).unwrap_or_else(|| name.to_string());
                let mut value = value_of(requirement);
                match table.get_mut(&key) {
                    Some(Item::Value(old)) => {
                        *value.decor_mut() = old.decor().clone();
                        *old = value;
                    }
                    Some(Item::Table(old)) if value.is_inline_table() => {
                        let new = value.as_inline_table()?;
                        old.retain(|key, _| new.contains_key(key));
                        for (key, value) in new {
                            let decor = old.get(key).and_then(Item::as_value).map(Value::decor);
                            let mut value = value.clone();
                            *value.decor_mut() = decor.cloned().unwrap_or_default();
                            old[key] = value.into();
                        }
                    }
                    _ => drop(table.insert(&key, value.into())),
                }
            }
            Some(())
        })?;
        self.contents.skills.extend(changed);
        Ok(())
    }

    pub(crate) fn remove_skill(&mut self, name: &Name) -> Result<()> {
        self.contents.skills.remove(name);
        self.edit(|document| {
            let table = document.get_mut("skills")?.as_table_like_mut()?;
            let key = key_of(table, name)?;
            let above = |table: &dyn TableLike, key: &str| {
                Some(table.key(key)?.leaf_decor().prefix()?.as_str()?.to_owned())
            };
            // A comment above the entry may be about those that follow, so it stays.
            let comment = above(table, &key).filter(|text| text.contains('#')).unwrap_or_default();
            let next = table.iter().map(|(key, _)| key.to_owned()).skip_while(|k| *k != key).nth(1);
            table.remove(&key);
            match next {
                _ if comment.is_empty() => {}
                Some(next) => {
                    let text = comment + &above(table, &next).unwrap_or_default();
                    table.key_mut(&next)?.leaf_decor_mut().set_prefix(text);
                }
                None => document.set_trailing(comment + document.trailing().as_str()?),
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
            document.entry("agents").or_insert(Array::new().into()).as_array_mut()?.push(id);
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
            table["minimum-age"] = age.text.as_str().into();
        }
        self.contents.registries.push(entry);
        self.edit(|document| {
            match document.entry("registry").or_insert(ArrayOfTables::new().into()) {
                Item::ArrayOfTables(tables) => tables.push(table),
                other => other.as_array_mut()?.push(table.into_inline_table()),
            }
            Some(())
        })
    }

    pub(crate) fn remove_registry(&mut self, index: usize) -> Result<()> {
        self.contents.registries.remove(index);
        self.edit(|document| {
            let comment = match document.get_mut("registry")? {
                Item::ArrayOfTables(tables) => {
                    let above = tables.get(index)?.decor().prefix().and_then(|raw| raw.as_str());
                    let comment = above.filter(|text| text.contains('#')).map(str::to_owned);
                    tables.remove(index);
                    comment
                }
                other => other.as_array_mut().map(|array| array.remove(index)).map(|_| None)?,
            };
            document.set_trailing(comment.unwrap_or_default() + document.trailing().as_str()?);
            Some(())
        })
    }
}

/// The key that spells `name`, whether with `_` or `-`.
fn key_of(table: &dyn TableLike, name: &Name) -> Option<String> {
    let same = |key: &&str| key.parse::<Name>().is_ok_and(|key| key == *name);
    table.iter().map(|(key, _)| key).find(same).map(str::to_owned)
}

fn value_of(requirement: &Requirement) -> Value {
    match requirement {
        Requirement::Release { range, registry: None } => range.to_string().into(),
        Requirement::Release { range, registry: Some(registry) } => {
            let keys = [("version", range.to_string()), ("registry", registry.clone())];
            InlineTable::from_iter(keys).into()
        }
        Requirement::Source(source) => InlineTable::from_iter(source.keys()).into(),
    }
}
