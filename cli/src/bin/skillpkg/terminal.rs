//! Rendering reports as text or JSON. Data goes to stdout and everything else to stderr, and no
//! control character from a skill reaches either.

use std::fmt::{Display, Write as _};
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::time::Instant;

use anstyle::{AnsiColor, Style};
use serde::Serialize;
use skillpkg::Level;
use skillpkg::ops::Severity;
use skillpkg::{Error, Machine, Note, Result, plural};

use crate::settings::Session;

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const GREEN: Style = AnsiColor::Green.on_default();
pub(crate) const RED: Style = AnsiColor::Red.on_default();
pub(crate) const YELLOW: Style = AnsiColor::Yellow.on_default();
pub(crate) const CYAN: Style = AnsiColor::Cyan.on_default();

/// A piece of a line.
pub(crate) type Span<'a> = (Style, &'a dyn Display);

/// An operation's result, which can be told as text.
pub(crate) trait Report: Serialize {
    fn text(&self, terminal: &mut Terminal, machine: &Machine);

    /// What went wrong without stopping the operation. It decides the exit code.
    fn problems(&self) -> &[Error] {
        &[]
    }
}

pub(crate) struct Terminal {
    json: bool,
    quiet: bool,
    started: Instant,
    /// What is waiting for stdout.
    data: String,
    /// Why stdout could not be written.
    failure: Option<io::Error>,
}

/// Text without the characters that could move a cursor or reorder a line.
pub(crate) fn clean(text: &str) -> String {
    let harmful = |c: char| {
        (c.is_control() && !matches!(c, '\n' | '\t'))
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.replace(harmful, "")
}

/// Text on one line, cut to `width` characters.
pub(crate) fn brief(text: &str, width: usize) -> String {
    let (mut line, mut count) = (String::new(), 0);
    for c in text.split_whitespace().flat_map(|word| word.chars().chain([' '])) {
        count += if c < '\u{2e80}' { 1 } else { 2 };
        if count > width && c != ' ' {
            return line.trim_end().to_owned() + "…";
        }
        line.push(c);
    }
    line.trim_end().to_owned()
}

pub(crate) fn severity(severity: Severity) -> Span<'static> {
    match severity {
        Severity::Error => (RED.bold(), &"error: "),
        Severity::Warning => (YELLOW.bold(), &"warning: "),
        Severity::Note => (BOLD, &"note: "),
    }
}

fn line(to: &mut String, spans: &[Span]) {
    for (style, text) in spans {
        write!(to, "{style}{}{style:#}", clean(&text.to_string())).ok();
    }
    to.truncate(to.trim_end_matches(' ').len());
    to.push('\n');
}

impl Terminal {
    pub(crate) fn new(json: bool, quiet: bool) -> Self {
        Self { json, quiet, started: Instant::now(), data: String::new(), failure: None }
    }

    /// A line of data.
    pub(crate) fn out(&mut self, spans: &[Span]) {
        line(&mut self.data, spans);
    }

    /// Rows of data in columns, under the first row as their heading.
    pub(crate) fn table(&mut self, rows: &[Vec<String>]) {
        let width =
            |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
        for (index, row) in rows.iter().enumerate() {
            let cells: String =
                row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
            self.out(&[(if index == 0 { DIM } else { PLAIN }, &cells.trim_end())]);
        }
    }

    /// Data as it is, unless it is going to a terminal.
    pub(crate) fn raw(&mut self, bytes: &[u8]) {
        if io::stdout().is_terminal() {
            self.data += &clean(&String::from_utf8_lossy(bytes));
        } else if let Err(error) = io::stdout().write_all(bytes).and_then(|()| io::stdout().flush())
        {
            self.failure = Some(error);
        }
    }

    /// A line of a summary.
    pub(crate) fn say(&mut self, spans: &[Span]) {
        if !self.quiet {
            self.tell(spans);
        }
    }

    /// A line that not even `--quiet` hides.
    pub(crate) fn tell(&mut self, spans: &[Span]) {
        self.flush();
        let mut text = String::new();
        line(&mut text, spans);
        anstream::stderr().write_all(text.as_bytes()).ok();
    }

    fn flush(&mut self) {
        let (data, mut stdout) = (std::mem::take(&mut self.data), anstream::stdout());
        let written = match stdout.current_choice() {
            // The stream that strips colour writes each piece by itself.
            anstream::ColorChoice::Never => {
                io::stdout().write_all(anstream::adapter::strip_str(&data).to_string().as_bytes())
            }
            _ => stdout.write_all(data.as_bytes()),
        };
        self.failure = self.failure.take().or(written.err());
    }

    /// How long the command has taken.
    pub(crate) fn elapsed(&self) -> String {
        match self.started.elapsed() {
            time if time.as_secs() > 0 => format!("{:.1} s", time.as_secs_f64()),
            time => format!("{} ms", time.as_millis()),
        }
    }

    /// The room for a description beside `used` columns.
    pub(crate) fn room(&self, used: usize) -> usize {
        let columns = dialoguer::console::Term::stdout()
            .size_checked()
            .map_or(120, |(_, columns)| columns.into());
        usize::saturating_sub(columns, used + 2).max(20)
    }

    /// Tells a report and the run's notes, and gives the exit code.
    pub(crate) fn finish(&mut self, session: &Session, report: &impl Report) -> Result<ExitCode> {
        let problem = Error::all(report.problems().to_vec(), |count| {
            format!("there are {}", plural(count, "problem"))
        })
        .err();
        let notes = session.context.client.take_notes();
        if self.json {
            self.document(report, &notes, problem.as_ref())?;
        } else {
            report.text(self, session.context.machine);
            self.notes(notes);
            let mut hints: Vec<&String> = Vec::new();
            for error in report.problems() {
                self.tell(&[severity(Severity::Error), (PLAIN, &error.message)]);
                hints.extend(
                    error.hints.iter().filter(|hint| !hints.contains(hint)).collect::<Vec<_>>(),
                );
            }
            hints
                .into_iter()
                .for_each(|hint| self.tell(&[(CYAN.bold(), &"hint: "), (PLAIN, hint)]));
        }
        self.flush();
        match self.failure.take().filter(|error| error.kind() != io::ErrorKind::BrokenPipe) {
            Some(error) => Err(Error::from(error).context("stdout")),
            None => Ok(problem.as_ref().map_or(ExitCode::SUCCESS, crate::exit_code)),
        }
    }

    pub(crate) fn fail(&mut self, notes: Vec<Note>, error: Error) -> ExitCode {
        if !self.json || self.document(&serde_json::Map::new(), &notes, Some(&error)).is_err() {
            self.notes(notes);
            self.tell(&[severity(Severity::Error), (PLAIN, &error.message)]);
            error
                .hints
                .iter()
                .for_each(|hint| self.tell(&[(CYAN.bold(), &"hint: "), (PLAIN, hint)]));
        }
        self.flush();
        crate::exit_code(&error)
    }

    pub(crate) fn notes(&mut self, mut notes: Vec<Note>) {
        notes.sort_by_key(|note| note.level as u8);
        for Note { level, message } in notes {
            let label = match level {
                Level::Warning => severity(Severity::Warning),
                Level::Note => severity(Severity::Note),
                Level::Hint => (CYAN.bold(), &"hint: " as _),
            };
            self.say(&[label, (PLAIN, &message)]);
        }
    }

    fn document(
        &mut self,
        report: &impl Serialize,
        messages: &[Note],
        error: Option<&Error>,
    ) -> Result<()> {
        #[derive(Serialize)]
        struct Document<'a, R> {
            schema: u8,
            #[serde(flatten)]
            report: R,
            messages: &'a [Note],
            #[serde(skip_serializing_if = "Option::is_none")]
            error: Option<&'a Error>,
        }
        let json = serde_json::to_string_pretty(&Document { schema: 1, report, messages, error })?;
        // JSON escapes only the lowest control characters by itself.
        for piece in json.split_inclusive(|c: char| {
            c >= '\u{7f}' && clean(c.encode_utf8(&mut [0; 4])).is_empty()
        }) {
            let kept = clean(piece);
            self.data += &kept;
            self.data.extend(piece[kept.len()..].chars().map(|c| format!("\\u{:04x}", c as u32)));
        }
        self.data.push('\n');
        Ok(())
    }
}
