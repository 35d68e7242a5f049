//! How a command ends: its warnings and problems as text or JSON, and its exit code.

use std::collections::BTreeSet;
use std::process::ExitCode;

use serde::Serialize;
use skillpkg::{Code, Diagnostics, Level, Machine, Message, Severity, plural, some_of};

use crate::terminal::{HINT, PLAIN, Terminal, severity};

/// What a shell reports for a command that Ctrl-C ended.
pub(crate) const INTERRUPTED: u8 = 130;

/// How many messages of one kind are printed in full, where there are too many.
const EXAMPLES: usize = 2;

/// A run's diagnostics, in words.
pub(crate) struct Outcome {
    messages: Vec<LeveledMessage>,
    problems: Vec<Message>,
    /// All the problems as one.
    error: Option<Message>,
}

/// A message that is no problem.
#[derive(Serialize)]
struct LeveledMessage {
    level: Level,
    #[serde(flatten)]
    message: Message,
}

#[derive(Serialize)]
struct Document<'a, R> {
    schema: u8,
    #[serde(flatten)]
    report: R,
    messages: &'a [LeveledMessage],
    problems: &'a [Message],
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a Message>,
}

impl Outcome {
    /// What was found twice is said once.
    pub(crate) fn of(diagnostics: &Diagnostics, machine: &Machine) -> Self {
        let mut seen = BTreeSet::new();
        let mut messages = Vec::new();
        for (level, diagnostic) in diagnostics.messages() {
            let message = diagnostic.describe(machine);
            if seen.insert((Some(*level), message.text.clone())) {
                messages.push(LeveledMessage {
                    level: *level,
                    message,
                });
            }
        }
        let mut problems = Vec::new();
        for problem in diagnostics.problems() {
            let message = problem.describe(machine);
            if seen.insert((None, message.text.clone())) {
                problems.push(message);
            }
        }
        let heading = format!("there are {}", plural(problems.len(), "problem"));
        let error = Message::join(&heading, problems.clone());
        Self {
            messages,
            problems,
            error,
        }
    }

    /// The outcome of a run that could not even start.
    pub(crate) fn failed(error: Message) -> Self {
        Self {
            messages: Vec::new(),
            problems: vec![error.clone()],
            error: Some(error),
        }
    }

    pub(crate) fn error(&self) -> Option<&Message> {
        self.error.as_ref()
    }

    /// The warnings, and what says that a skill is not ready to run.
    pub(crate) fn warnings(&self) -> impl Iterator<Item = &Message> {
        let is_warning =
            |it: &&LeveledMessage| it.level == Level::Warning || it.message.code == Code::NotReady;
        self.messages
            .iter()
            .filter(is_warning)
            .map(|it| &it.message)
    }

    pub(crate) fn exit_code(&self) -> ExitCode {
        let Some(error) = &self.error else {
            return ExitCode::SUCCESS;
        };
        ExitCode::from(match error.code {
            Code::Usage => 2,
            Code::Interrupted => INTERRUPTED,
            code if code.is_integrity() => 3,
            _ => 1,
        })
    }

    /// The whole JSON document of a command.
    pub(crate) fn to_json(&self, report: &impl Serialize) -> serde_json::Result<String> {
        let mut problems = Vec::new();
        for problem in &self.problems {
            if problem.parts.is_empty() {
                problems.push(problem.clone());
            } else {
                problems.extend(problem.parts.iter().cloned());
            }
        }
        serde_json::to_string_pretty(&Document {
            schema: 1,
            report,
            messages: &self.messages,
            problems: &problems,
            error: self.error.as_ref(),
        })
    }

    /// Prints the outcome of a command that has no report.
    pub(crate) fn print_failure(&self, terminal: &mut Terminal) -> ExitCode {
        match self.to_json(&serde_json::Map::new()) {
            Ok(json) if terminal.wants_json() => terminal.json(&json),
            _ => self.print(terminal),
        }
        // If stdout fails too, the exit code is all that is left to tell by.
        terminal.close().ok();
        self.exit_code()
    }

    /// Prints the warnings, notes and hints, and then the problems.
    pub(crate) fn print(&self, terminal: &mut Terminal) {
        for level in [Level::Warning, Level::Note, Level::Hint] {
            self.print_messages(terminal, level);
        }
        for problem in fold_problems(&self.problems, terminal) {
            let text = indented(&with_parts_folded(problem, terminal).text);
            terminal.stderr(&[severity(Severity::Error), (PLAIN, &text)]);
        }
        for hint in self.error.iter().flat_map(|error| &error.hints) {
            terminal.stderr(&[HINT, (PLAIN, &indented(hint))]);
        }
    }

    fn print_messages(&self, terminal: &mut Terminal, level: Level) {
        let label = match level {
            Level::Warning => severity(Severity::Warning),
            Level::Note => severity(Severity::Note),
            Level::Hint => HINT,
        };
        let of_level = self.messages.iter().filter(|it| it.level == level);
        let mut messages: Vec<Message> = of_level.map(|it| it.message.clone()).collect();
        let lines = self.messages.iter().map(|it| 1 + it.message.hints.len());
        if terminal.is_too_long(lines.sum()) {
            messages = fold(messages, level);
        }
        for (index, message) in messages.iter().enumerate() {
            terminal.status(&[label, (PLAIN, &indented(&message.text))]);
            // Messages in a row that have the same hints get them once, after the last.
            let next = messages.get(index + 1);
            if next.is_none_or(|next| next.hints != message.hints) {
                for hint in &message.hints {
                    terminal.status(&[HINT, (PLAIN, &indented(hint))]);
                }
            }
        }
    }
}

/// A file's name may have a line break, and what follows that must not pass for a line of ours.
fn indented(text: &str) -> String {
    let mut lines = text.split('\n');
    let mut indented = lines.next().unwrap_or_default().to_owned();
    for line in lines {
        indented += if line.starts_with(' ') { "\n" } else { "\n  " };
        indented += line;
    }
    indented
}

/// Whether a message only says how one skill is written. A count would hide any other warning.
fn is_routine(message: &Message, level: Level) -> bool {
    let is_about_its_files = matches!(
        message.code,
        Code::Ignored
            | Code::Incompatible
            | Code::NotInstalled
            | Code::NotReady
            | Code::Shadowed
            | Code::Undeclared
    );
    message.skill.is_some() && (level == Level::Note || is_about_its_files)
}

/// Keeps the first few routine messages of each code, and then only names the skills of the rest.
fn fold(messages: Vec<Message>, level: Level) -> Vec<Message> {
    let (mut routine, mut folded): (Vec<Message>, Vec<Message>) =
        messages.into_iter().partition(|it| is_routine(it, level));
    while let Some(code) = routine.first().map(|message| message.code) {
        let mut kind: Vec<Message> = routine.extract_if(.., |it| it.code == code).collect();
        if kind.len() > EXAMPLES + 1 {
            let rest = kind.split_off(EXAMPLES);
            let skills: BTreeSet<&String> = rest.iter().flat_map(|it| &it.skill).collect();
            let (count, skills) = (rest.len(), some_of(skills));
            let text = format!("{count} more of that kind, which `--verbose` shows, for {skills}");
            kind.push(Message::new(code, text));
        }
        folded.extend(kind);
    }
    folded
}

/// Where they would not fit on a screen, keeps the first few unusable skills that have one fix, and
/// counts the rest.
fn fold_problems(problems: &[Message], terminal: &Terminal) -> Vec<Message> {
    let mut left = problems.to_vec();
    if !terminal.is_too_long(left.len()) {
        return left;
    }
    let mut folded = Vec::new();
    while let Some(Message { code, hints, .. }) = left.first().cloned() {
        let is_alike = |it: &mut Message| it.code == code && it.hints == hints;
        let mut kind: Vec<Message> = left.extract_if(.., is_alike).collect();
        if kind.len() > EXAMPLES + 1 && code == Code::BadSkill {
            let count = kind.split_off(EXAMPLES).len();
            let text = format!("{count} more with the same fix, which `--verbose` shows");
            kind.push(Message::new(code, text));
        }
        folded.extend(kind);
    }
    folded
}

/// The first line of a problem that has parts is their heading.
fn with_parts_folded(problem: Message, terminal: &Terminal) -> Message {
    if !terminal.is_too_long(problem.parts.len()) {
        return problem;
    }
    let heading = problem.text.lines().next().unwrap_or_default();
    Message::join(heading, fold_problems(&problem.parts, terminal)).unwrap_or(problem)
}
