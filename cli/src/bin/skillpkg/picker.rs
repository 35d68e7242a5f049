//! A question with several answers, in a list that typing narrows down.

use std::collections::BTreeSet;
use std::io;

use dialoguer::console::{Key, Term};
use skillpkg::ops::Item;
use skillpkg::{Result, some_of};

use crate::errors::ProgramError;
use crate::session::unless_interrupted;
use crate::terminal::clean;
use crate::width::{brief, pad, widest};

const MOST_ROWS: usize = 15;

/// Gives the positions of the items that were chosen.
pub(crate) fn pick(question: &str, items: &[Item]) -> Result<Vec<usize>> {
    let terminal = Term::stderr();
    terminal.hide_cursor()?;
    let answer = ask(&terminal, question, items);
    terminal.show_cursor()?;
    let chosen = unless_interrupted(answer.map_err(Into::into))?.flatten();
    Ok(chosen.ok_or(ProgramError::Cancelled)?)
}

fn ask(terminal: &Term, question: &str, items: &[Item]) -> io::Result<Option<Vec<usize>>> {
    let mut list = List::new(items);
    loop {
        let (height, width) = terminal.size();
        let rows = MOST_ROWS.min(usize::from(height).saturating_sub(4)).max(1);
        let mut lines = vec![format!(
            "{question} (type to filter, space selects, enter confirms)"
        )];
        lines.extend(list.lines(rows));
        for line in &lines {
            // A line that wraps could not be erased again.
            terminal.write_line(&cut(line, usize::from(width).saturating_sub(2)))?;
        }
        let key = terminal.read_key_raw();
        terminal.clear_last_lines(lines.len())?;
        match key? {
            Key::Enter => return Ok(Some(list.chosen())),
            Key::Escape | Key::CtrlC => return Ok(None),
            other => list.press(&other, rows),
        }
    }
}

fn cut(line: &str, width: usize) -> String {
    dialoguer::console::truncate_str(line, width, "…").into_owned()
}

struct List<'a> {
    items: &'a [Item],
    filter: String,
    /// The positions of the items that the filter lets through. Those with it in the name come first.
    shown: Vec<usize>,
    /// A position in `shown`.
    cursor: usize,
    marked: BTreeSet<usize>,
}

impl<'a> List<'a> {
    fn new(items: &'a [Item]) -> Self {
        Self {
            items,
            filter: String::new(),
            shown: (0..items.len()).collect(),
            cursor: 0,
            marked: BTreeSet::new(),
        }
    }

    fn press(&mut self, key: &Key, rows: usize) {
        let last = self.shown.len().saturating_sub(1);
        match key {
            Key::ArrowDown | Key::Tab => self.cursor = (self.cursor + 1) % (last + 1),
            Key::ArrowUp | Key::BackTab => self.cursor = (self.cursor + last) % (last + 1),
            Key::PageDown => self.cursor = last.min(self.cursor + rows),
            Key::PageUp => self.cursor = self.cursor.saturating_sub(rows),
            Key::Char(' ') => {
                if let Some(position) = self.shown.get(self.cursor)
                    && !self.marked.remove(position)
                {
                    self.marked.insert(*position);
                }
            }
            Key::Char(c) if !c.is_control() => {
                self.filter.extend(c.to_lowercase());
                self.apply_filter();
            }
            Key::Backspace => {
                self.filter.pop();
                self.apply_filter();
            }
            _ => {}
        }
    }

    fn apply_filter(&mut self) {
        let has_it = |text: &str| text.to_lowercase().contains(&self.filter);
        let (by_name, rest): (Vec<usize>, Vec<usize>) =
            (0..self.items.len()).partition(|at| has_it(&self.items[*at].name));
        let by_description = rest
            .into_iter()
            .filter(|at| has_it(&self.items[*at].description));
        self.shown = by_name.into_iter().chain(by_description).collect();
        self.cursor = 0;
    }

    /// Someone who has typed a name and marked nothing means the item under the cursor.
    fn chosen(&self) -> Vec<usize> {
        if self.marked.is_empty() && !self.filter.is_empty() {
            return Vec::from_iter(self.shown.get(self.cursor).copied());
        }
        self.marked.iter().copied().collect()
    }

    fn lines(&self, rows: usize) -> Vec<String> {
        let width = widest(self.items.iter().map(|item| &item.name)) + 2;
        let mut lines = Vec::new();
        let first = self.cursor / rows * rows;
        for (row, position) in self.shown.iter().enumerate().skip(first).take(rows) {
            let Item { name, description } = &self.items[*position];
            let pointer = if row == self.cursor { '>' } else { ' ' };
            let mark = if self.marked.contains(position) {
                'x'
            } else {
                ' '
            };
            let (name, description) = (pad(&brief(name, width), width), brief(description, 500));
            lines.push(clean(&format!("{pointer} [{mark}] {name}{description}")));
        }
        // The filter may hide them.
        if !self.marked.is_empty() {
            let names = self
                .marked
                .iter()
                .map(|at| brief(&self.items[*at].name, width));
            lines.push(clean(&format!("To install: {}", some_of(names))));
        }
        let (shown, all, marked) = (self.shown.len(), self.items.len(), self.marked.len());
        lines.push(format!(
            "{shown} of {all}, {marked} selected: {}",
            self.filter
        ));
        lines
    }
}
