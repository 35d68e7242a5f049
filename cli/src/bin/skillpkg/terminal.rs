//! Writing to the terminal. Data goes to stdout and everything else to stderr, and no control
//! character from a skill reaches either.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::time::Instant;

use anstyle::{AnsiColor, Style};
use skillpkg::Severity;

use crate::width::{pad, widest};

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const GREEN: Style = AnsiColor::Green.on_default();
pub(crate) const RED: Style = AnsiColor::Red.on_default();
pub(crate) const YELLOW: Style = AnsiColor::Yellow.on_default();
pub(crate) const CYAN: Style = AnsiColor::Cyan.on_default();

/// How many skills a report lists one by one.
const MOST_LINES: usize = 15;

/// A piece of a line.
pub(crate) type Span<'a> = (Style, &'a dyn Display);

pub(crate) const HINT: Span = (CYAN.bold(), &"hint: ");

pub(crate) fn severity(severity: Severity) -> Span<'static> {
    match severity {
        Severity::Error => (RED.bold(), &"error: "),
        Severity::Warning => (YELLOW.bold(), &"warning: "),
        Severity::Note => (BOLD, &"note: "),
    }
}

/// Whether a character could move the cursor or reorder a line.
fn is_harmful(c: char) -> bool {
    let is_layout = matches!(c, '\n' | '\t');
    let sets_direction = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    (c.is_control() && !is_layout) || sets_direction
}

/// Text that is safe to print.
pub(crate) fn clean(text: &str) -> String {
    text.replace(is_harmful, "")
}

fn push_line(buffer: &mut String, spans: &[Span]) {
    for (style, text) in spans {
        *buffer += &format!("{style}{}{style:#}", clean(&text.to_string()));
    }
    buffer.truncate(buffer.trim_end_matches(' ').len());
    buffer.push('\n');
}

pub(crate) struct Terminal {
    json: bool,
    quiet: bool,
    verbose: bool,
    started: Instant,
    /// What is waiting for stdout.
    buffer: String,
    /// Why stdout could not be written.
    failure: Option<io::Error>,
}

impl Terminal {
    pub(crate) fn new(json: bool, quiet: bool) -> Self {
        Self {
            json,
            quiet,
            verbose: false,
            started: Instant::now(),
            buffer: String::new(),
            failure: None,
        }
    }

    pub(crate) fn verbose(self, verbose: bool) -> Self {
        Self { verbose, ..self }
    }

    pub(crate) fn wants_json(&self) -> bool {
        self.json
    }

    pub(crate) fn is_verbose(&self) -> bool {
        self.verbose
    }

    /// Whether so many lines of one kind are better told as a count.
    pub(crate) fn would_flood(&self, lines: usize) -> bool {
        lines > MOST_LINES && !self.verbose
    }

    /// A line of data.
    pub(crate) fn stdout(&mut self, spans: &[Span]) {
        push_line(&mut self.buffer, spans);
    }

    /// A line on stderr that `--quiet` hides.
    pub(crate) fn status(&mut self, spans: &[Span]) {
        if !self.quiet {
            self.stderr(spans);
        }
    }

    /// A line on stderr that is always shown.
    pub(crate) fn stderr(&mut self, spans: &[Span]) {
        self.flush();
        let mut line = String::new();
        push_line(&mut line, spans);
        // There is nowhere left to report a failure of stderr.
        anstream::stderr().write_all(line.as_bytes()).ok();
    }

    /// What a command did, and how long it took.
    pub(crate) fn summary(&mut self, text: &str) {
        let time = self.started.elapsed();
        let time = if time.as_secs() > 0 {
            format!(" in {:.1} s", time.as_secs_f64())
        } else {
            format!(" in {} ms", time.as_millis())
        };
        self.status(&[(BOLD, &text), (DIM, &time)]);
    }

    /// Rows of data in columns, under a heading.
    pub(crate) fn table<const N: usize>(&mut self, heading: [&str; N], rows: &[[String; N]]) {
        let widths: [usize; N] = std::array::from_fn(|column| {
            widest(
                rows.iter()
                    .map(|row| row[column].as_str())
                    .chain([heading[column]]),
            )
        });
        let line = |cells: [&str; N]| {
            let cells = cells
                .iter()
                .zip(widths)
                .map(|(cell, width)| pad(cell, width + 2));
            cells.collect::<String>().trim_end().to_owned()
        };
        self.stdout(&[(DIM, &line(heading))]);
        for row in rows {
            self.stdout(&[(PLAIN, &line(row.each_ref().map(String::as_str)))]);
        }
    }

    /// Data as it is, unless it is going to a terminal.
    pub(crate) fn raw(&mut self, bytes: &[u8]) {
        let mut stdout = io::stdout();
        if stdout.is_terminal() {
            self.buffer += &clean(&skillpkg_registry::text::decode(bytes).text);
        } else if let Err(error) = stdout.write_all(bytes).and_then(|()| stdout.flush()) {
            self.failure = Some(error);
        }
    }

    /// A JSON document. serde_json escapes only the lowest control characters by itself.
    pub(crate) fn json(&mut self, document: &str) {
        for c in document.chars() {
            if is_harmful(c) {
                self.buffer += &format!("\\u{:04x}", u32::from(c));
            } else {
                self.buffer.push(c);
            }
        }
        self.buffer.push('\n');
    }

    /// The room for a description beside `used` columns.
    pub(crate) fn room(&self, used: usize) -> usize {
        let size = dialoguer::console::Term::stdout().size_checked();
        let columns = size.map_or(120, |(_, columns)| usize::from(columns));
        columns.saturating_sub(used + 2).max(20)
    }

    /// Writes what is waiting, and fails if any data was lost. A reader may stop early, as `head`
    /// does.
    pub(crate) fn close(&mut self) -> io::Result<()> {
        self.flush();
        match self.failure.take() {
            Some(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error),
            _ => Ok(()),
        }
    }

    fn flush(&mut self) {
        let data = std::mem::take(&mut self.buffer);
        let mut stdout = anstream::stdout();
        let written = if stdout.current_choice() == anstream::ColorChoice::Never {
            // The stream that strips colour would write each piece by itself.
            let plain = anstream::adapter::strip_str(&data).to_string();
            io::stdout().write_all(plain.as_bytes())
        } else {
            stdout.write_all(data.as_bytes())
        };
        if let Err(error) = written {
            self.failure.get_or_insert(error);
        }
    }
}
