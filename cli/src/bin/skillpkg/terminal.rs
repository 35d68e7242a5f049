//! Writing to the terminal. Data goes to stdout and everything else to stderr, and no control
//! character from a skill reaches either.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::time::Instant;

use anstyle::{AnsiColor, Style};
use dialoguer::console::Term;
use skillpkg::Severity;

use crate::width::{pad, widest, wrap};

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const GREEN: Style = AnsiColor::Green.on_default();
pub(crate) const RED: Style = AnsiColor::Red.on_default();
pub(crate) const YELLOW: Style = AnsiColor::Yellow.on_default();
pub(crate) const CYAN: Style = AnsiColor::Cyan.on_default();

/// How many skills a report lists one by one.
const MOST_LINES: usize = 15;
/// How wide a list with descriptions is, where it goes to a file or a pipe.
const WIDTH_OF_A_PIPE: usize = 100;
/// The least room in which a description or a table's last column says anything.
const LEAST_ROOM: usize = 16;
/// How far the later lines of a sentence are indented.
const HANGING: usize = 2;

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

fn line_of(spans: &[Span]) -> String {
    let mut line = String::new();
    for (style, text) in spans {
        line += &format!("{style}{}{style:#}", clean(&text.to_string()));
    }
    line.truncate(line.trim_end_matches(' ').len());
    line
}

/// `None` for a file or a pipe.
fn columns_of(stream: &Term) -> Option<usize> {
    stream.size_checked().map(|(_, columns)| columns.into())
}

/// Sentences are broken into lines only for a terminal, so that a log can be searched for them.
fn fit(line: String, stream: &Term, indent: usize) -> String {
    match columns_of(stream) {
        Some(columns) => wrap(&line, columns, indent),
        None => line,
    }
}

/// What `--json`, `--quiet` and `--verbose` ask for.
#[derive(Clone, Copy, Default)]
pub(crate) struct Output {
    pub json: bool,
    pub quiet: bool,
    pub verbose: bool,
}

pub(crate) struct Terminal {
    output: Output,
    started: Instant,
    /// What is waiting for stdout.
    buffer: String,
    /// Why stdout could not be written.
    failure: Option<io::Error>,
}

impl Terminal {
    pub(crate) fn new(output: Output) -> Self {
        Self {
            output,
            started: Instant::now(),
            buffer: String::new(),
            failure: None,
        }
    }

    pub(crate) fn wants_json(&self) -> bool {
        self.output.json
    }

    pub(crate) fn is_verbose(&self) -> bool {
        self.output.verbose
    }

    /// Whether so many lines of one kind are better given as a count.
    pub(crate) fn is_too_long(&self, lines: usize) -> bool {
        lines > MOST_LINES && !self.output.verbose
    }

    /// A line of data, which is never broken.
    pub(crate) fn stdout(&mut self, spans: &[Span]) {
        self.buffer += &line_of(spans);
        self.buffer.push('\n');
    }

    /// A sentence on stdout.
    pub(crate) fn sentence(&mut self, spans: &[Span]) {
        self.paragraph(HANGING, spans);
    }

    /// Text on stdout, whose later lines have `indent`.
    pub(crate) fn paragraph(&mut self, indent: usize, spans: &[Span]) {
        self.buffer += &fit(line_of(spans), &Term::stdout(), indent);
        self.buffer.push('\n');
    }

    /// A sentence on stderr that `--quiet` hides.
    pub(crate) fn status(&mut self, spans: &[Span]) {
        if !self.output.quiet {
            self.stderr(spans);
        }
    }

    /// A sentence on stderr that is always shown.
    pub(crate) fn stderr(&mut self, spans: &[Span]) {
        self.flush();
        let line = fit(line_of(spans), &Term::stderr(), HANGING) + "\n";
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

    /// Rows of data in columns, under a heading. The last column is broken into lines to fit.
    pub(crate) fn table<const N: usize>(&mut self, heading: [&str; N], rows: &[[String; N]]) {
        let widths: [usize; N] = std::array::from_fn(|column| {
            let cells = rows.iter().map(|row| row[column].as_str());
            widest(cells.chain([heading[column]])) + 2
        });
        let line = |cells: [&str; N]| {
            let cells = cells.iter().zip(widths).map(|(it, width)| pad(it, width));
            cells.collect::<String>().trim_end().to_owned()
        };
        let mut indent = widths[..N - 1].iter().sum();
        if self.columns() < indent + LEAST_ROOM {
            indent = HANGING;
        }
        self.paragraph(indent, &[(DIM, &line(heading))]);
        for row in rows {
            let cells = row.each_ref().map(String::as_str);
            self.paragraph(indent, &[(PLAIN, &line(cells))]);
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

    fn columns(&self) -> usize {
        columns_of(&Term::stdout()).unwrap_or(WIDTH_OF_A_PIPE)
    }

    /// The room for a description beside `used` columns and the `…` that may end it.
    pub(crate) fn room(&self, used: usize) -> usize {
        self.columns().saturating_sub(used + 1).max(LEAST_ROOM)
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
