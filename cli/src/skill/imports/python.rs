//! Reading Python, with ruff's parser. It goes on after a syntax error, and so do we.

use std::collections::BTreeMap;

use ruff_python_ast::helpers::{any_over_body, any_over_expr};
use ruff_python_ast::name::UnqualifiedName;
use ruff_python_ast::token::TokenKind;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{
    ExceptHandler, ExceptHandlerExceptHandler as Handler, Expr, ExprCall, Pattern, PySourceType,
    Stmt, StmtIf, StmtTry,
};
use ruff_python_parser::{Mode, lexer};
use ruff_python_stdlib::sys::is_known_standard_library;
use ruff_source_file::LineIndex;
use ruff_text_size::{Ranged, TextSize};

use super::{Facts, Import, ProgramCall, Unparsed};

/// Walking a tree recurses, and so does dropping it. Python's own parser stops at this depth too.
pub(super) const MAX_DEPTH: usize = 200;

/// The parser takes kilobytes of stack for each level, and has no limit of its own. So code is not
/// parsed if a count of its tokens says that it may nest this deep.
const MAX_POSSIBLE_DEPTH: usize = 10_000;

/// A `try` that catches everything around more statements than this is not a test for an import.
const MAX_PROBING_STATEMENTS: usize = 3;

/// A handler that imports more than this is not trying other names for one package.
const MAX_FALLBACKS: usize = 4;

const STARTS_PROGRAM: [&str; 10] = [
    "subprocess.run",
    "subprocess.call",
    "subprocess.check_call",
    "subprocess.check_output",
    "subprocess.Popen",
    "asyncio.create_subprocess_exec",
    "os.system",
    "check_call",
    "check_output",
    "Popen",
];

pub(super) fn parse(code: &str) -> Result<Facts, Unparsed> {
    if code.len() > MAX_POSSIBLE_DEPTH && may_be_far_too_deep(code) {
        return Err(Unparsed::TooDeep);
    }
    let parsed = ruff_python_parser::parse_unchecked_source(code, PySourceType::Python);
    let mut depth = Depth::default();
    depth.visit_body(parsed.suite());
    if depth.is_exceeded {
        std::mem::forget(parsed);
        return Err(Unparsed::TooDeep);
    }
    let mut reader = Reader {
        lines: LineIndex::from_source_text(code),
        facts: Facts::default(),
        guard: Guard::default(),
        commands: BTreeMap::new(),
    };
    reader.visit_body(parsed.suite());
    Ok(reader.facts)
}

/// Whether some Python that is still in use has this module, or every Python makes it.
pub(super) fn is_standard(module: &str) -> bool {
    let top = module.split('.').next().unwrap_or_default();
    ["__main__", "__future__"].contains(&top)
        || (8..=15).any(|minor| is_known_standard_library(minor, top))
}

/// Each operator, keyword and opening bracket may add a level, which lasts until the next comma
/// between the same brackets. That of a `lambda` may last longer, since its parameters have commas.
fn may_be_far_too_deep(code: &str) -> bool {
    let mut lexer = lexer::lex(code, Mode::Module);
    // For each open bracket, the token that closes it and the depth just inside it.
    let mut open: Vec<(TokenKind, usize)> = Vec::new();
    let (mut depth, mut lambdas) = (0, 0);
    while depth + lambdas <= MAX_POSSIBLE_DEPTH {
        let token = lexer.next_token();
        if let Some((_, inside)) = open.pop_if(|(close, _)| *close == token) {
            depth = inside;
            continue;
        }
        match token {
            TokenKind::EndOfFile => return false,
            TokenKind::Newline if open.is_empty() => (depth, lambdas) = (0, 0),
            TokenKind::Comma => depth = open.last().map_or(0, |(_, inside)| *inside),
            TokenKind::Lambda => lambdas += 1,
            _ if token.is_operator() || token.is_keyword() => depth += 1,
            _ => {}
        }
        match token {
            TokenKind::Lpar => open.push((TokenKind::Rpar, depth)),
            TokenKind::Lsqb => open.push((TokenKind::Rsqb, depth)),
            TokenKind::Lbrace => open.push((TokenKind::Rbrace, depth)),
            _ => {}
        }
    }
    true
}

/// Finds out whether a tree is too deep to walk.
#[derive(Default)]
struct Depth {
    current: usize,
    is_exceeded: bool,
}

impl Depth {
    fn descend(&mut self, walk: impl FnOnce(&mut Self)) {
        if self.current >= MAX_DEPTH {
            self.is_exceeded = true;
            return;
        }
        self.current += 1;
        walk(self);
        self.current -= 1;
    }
}

impl<'a> Visitor<'a> for Depth {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        self.descend(|depth| visitor::walk_stmt(depth, statement));
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        self.descend(|depth| visitor::walk_expr(depth, expression));
    }

    fn visit_pattern(&mut self, pattern: &'a Pattern) {
        self.descend(|depth| visitor::walk_pattern(depth, pattern));
    }

    fn visit_interpolated_string_element(
        &mut self,
        part: &'a ruff_python_ast::InterpolatedStringElement,
    ) {
        self.descend(|depth| visitor::walk_interpolated_string_element(depth, part));
    }
}

/// What the code around the current point does about a failure.
#[derive(Clone, Default)]
struct Guard {
    /// Whether the script would go on if an import at this point failed.
    optional: bool,
    /// What it would import in that case.
    fallbacks: Vec<String>,
    /// Whether the script would go on if a program that it starts at this point were missing.
    expects_no_program: bool,
}

struct Reader {
    lines: LineIndex,
    facts: Facts,
    guard: Guard,
    /// For each variable, the first word of each list that it has been given since it was last run.
    commands: BTreeMap<String, Vec<ProgramCall>>,
}

impl<'a> Visitor<'a> for Reader {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::Import(_) | Stmt::ImportFrom(_) => {
                for (module, names) in imported_by(statement) {
                    self.add_import(module, names, statement.start());
                }
            }
            Stmt::Try(attempt) => self.visit_try(attempt),
            Stmt::If(choice) if is_for_type_checker(choice) => {
                for clause in &choice.elif_else_clauses {
                    self.visit_body(&clause.body);
                }
            }
            Stmt::If(choice) if depends_on_machine(choice) => {
                self.as_optional(|reader| visitor::walk_stmt(reader, statement));
            }
            Stmt::With(with) if with.items.iter().any(|it| suppresses(&it.context_expr)) => {
                self.as_optional(|reader| reader.visit_body(&with.body));
            }
            Stmt::Assign(assign) => {
                if let [Expr::Name(variable)] = &assign.targets[..]
                    && matches!(*assign.value, Expr::List(_) | Expr::BinOp(_))
                {
                    let starts = self.calls_of(&assign.value);
                    self.commands
                        .entry(variable.id.to_string())
                        .or_default()
                        .extend(starts);
                }
                visitor::walk_stmt(self, statement);
            }
            _ => visitor::walk_stmt(self, statement),
        }
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        if let Expr::Call(call) = expression {
            self.visit_call(call);
        }
        visitor::walk_expr(self, expression);
    }
}

impl Reader {
    fn add_import(&mut self, module: &str, names: Vec<String>, at: TextSize) {
        if ["pytest", "unittest"].contains(&module) {
            self.facts.uses_test_framework = true;
        }
        let is_word =
            |part: &str| !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || c == '_');
        if module.split('.').all(is_word) && !is_standard(module) {
            self.facts.imports.push(Import {
                module: module.to_owned(),
                names,
                line: self.lines.line_index(at).get(),
                optional: self.guard.optional,
                fallbacks: self.guard.fallbacks.clone(),
            });
        }
    }

    fn as_optional(&mut self, walk: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.guard.optional, true);
        walk(self);
        self.guard.optional = outer;
    }

    /// | the handler of a failed import | the imports in the `try` |
    /// |---|---|
    /// | does not exist | are as any others |
    /// | imports another package | are needed, unless that package is there |
    /// | exits, raises or installs | are needed |
    /// | does anything else | are optional |
    fn visit_try(&mut self, attempt: &StmtTry) {
        let handlers = attempt.handlers.iter();
        let handlers = handlers.map(|ExceptHandler::ExceptHandler(handler)| handler);
        let on_failure = handlers
            .clone()
            .find(|it| handles_import(it, &attempt.body));
        let outer = self.guard.clone();
        self.guard.expects_no_program |= handlers.clone().any(|handler| {
            catches(handler, &["FileNotFoundError", "OSError"]) && !gives_up(&handler.body)
        });
        if let Some(handler) = on_failure {
            let imported = handler.body.iter().flat_map(imported_by);
            let mut fallbacks: Vec<String> = imported.map(|(it, _)| it.to_owned()).collect();
            fallbacks.retain(|module| !is_standard(module));
            fallbacks.truncate(MAX_FALLBACKS);
            if fallbacks.is_empty() && !gives_up(&handler.body) {
                self.guard.optional = true;
            }
            self.guard.fallbacks = fallbacks;
        }
        self.visit_body(&attempt.body);
        self.visit_body(&attempt.orelse);
        self.guard = outer;
        for handler in handlers {
            self.as_optional(|reader| reader.visit_body(&handler.body));
        }
        self.visit_body(&attempt.finalbody);
    }

    fn visit_call(&mut self, call: &ExprCall) {
        let (Some(function), Some(first)) = (dotted_name(&call.func), call.arguments.args.first())
        else {
            return;
        };
        if ["importlib.import_module", "import_module", "__import__"].contains(&&*function) {
            if let Expr::StringLiteral(module) = first {
                self.add_import(module.value.to_str(), Vec::new(), first.start());
            }
        } else if STARTS_PROGRAM.contains(&&*function) {
            for mut call in self.calls_of(first) {
                call.is_guarded |= self.guard.optional || self.guard.expects_no_program;
                self.facts.programs.push(call);
            }
        }
    }

    /// The programs that a command may start, where the code spells them out.
    fn calls_of(&mut self, command: &Expr) -> Vec<ProgramCall> {
        let word = match command {
            Expr::StringLiteral(text) => text.value.to_str().split_whitespace().next(),
            Expr::List(list) => {
                let first = list.elts.first().and_then(Expr::as_string_literal_expr);
                first.map(|first| first.value.to_str())
            }
            Expr::BinOp(sum) if !sum.left.is_string_literal_expr() => {
                return self.calls_of(&sum.left);
            }
            Expr::Name(variable) => {
                return self
                    .commands
                    .remove(variable.id.as_str())
                    .unwrap_or_default();
            }
            _ => None,
        };
        Vec::from_iter(word.map(|program| ProgramCall {
            program: program.to_owned(),
            line: self.lines.line_index(command.start()).get(),
            is_guarded: self.guard.optional,
        }))
    }
}

/// The modules that a statement imports by their absolute names, each with the names taken from it.
fn imported_by(statement: &Stmt) -> Vec<(&str, Vec<String>)> {
    match statement {
        Stmt::Import(import) => {
            let modules = import.names.iter().map(|alias| alias.name.as_str());
            modules.map(|module| (module, Vec::new())).collect()
        }
        Stmt::ImportFrom(import) if import.level == 0 => {
            let mut names: Vec<String> =
                import.names.iter().map(|it| it.name.to_string()).collect();
            names.retain(|name| name != "*");
            Vec::from_iter(import.module.as_ref().map(|it| (it.as_str(), names)))
        }
        _ => Vec::new(),
    }
}

fn dotted_name(expression: &Expr) -> Option<String> {
    Some(UnqualifiedName::from_expr(expression)?.to_string())
}

/// Whether some name or attribute in an expression is one of `words`.
fn mentions(expression: &Expr, words: &[&str]) -> bool {
    any_over_expr(expression, |part| match part {
        Expr::Name(name) => words.contains(&name.id.as_str()),
        Expr::Attribute(attribute) => words.contains(&attribute.attr.as_str()),
        _ => false,
    })
}

fn is_for_type_checker(choice: &StmtIf) -> bool {
    dotted_name(&choice.test).is_some_and(|name| name.ends_with("TYPE_CHECKING"))
}

/// Whether the branch that is taken depends on the system, the Python or what is installed.
fn depends_on_machine(choice: &StmtIf) -> bool {
    let facts = [
        "os.name",
        "sys.platform",
        "platform.system",
        "platform.machine",
    ];
    let is_fact = |part: &Expr| dotted_name(part).is_some_and(|name| facts.contains(&&*name));
    mentions(&choice.test, &["version_info", "find_spec"]) || any_over_expr(&choice.test, is_fact)
}

fn suppresses(context: &Expr) -> bool {
    mentions(context, &["suppress"])
        && mentions(
            context,
            &["ImportError", "ModuleNotFoundError", "Exception"],
        )
}

fn catches(handler: &Handler, names: &[&str]) -> bool {
    handler.type_.as_ref().is_some_and(|it| mentions(it, names))
}

/// Whether a handler is meant for a failed import in `body`.
fn handles_import(handler: &Handler, body: &[Stmt]) -> bool {
    if catches(handler, &["ImportError", "ModuleNotFoundError"]) {
        return true;
    }
    let others = body.iter().filter(|it| imported_by(it).is_empty()).count();
    (handler.type_.is_none() || catches(handler, &["Exception", "BaseException"]))
        && others <= MAX_PROBING_STATEMENTS
}

/// Whether a handler ends the script, or installs what is missing.
fn gives_up(body: &[Stmt]) -> bool {
    let fails = |statement: &Stmt| match statement {
        Stmt::Raise(_) => true,
        // This is how `main` ends with an exit code.
        Stmt::Return(end) => match end.value.as_deref() {
            Some(Expr::NumberLiteral(code)) => code.value.as_int().is_some_and(|code| *code != 0),
            _ => false,
        },
        _ => false,
    };
    let exits_or_installs = |part: &Expr| match part {
        Expr::Call(call) => dotted_name(&call.func).is_some_and(|function| {
            let last = function.rsplit('.').next().unwrap_or_default();
            ["exit", "_exit", "quit", "die", "fail", "fatal"].contains(&last)
                || last.starts_with("install")
                || STARTS_PROGRAM.contains(&&*function)
        }),
        _ => false,
    };
    body.iter().any(fails) || any_over_body(body, exits_or_installs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn depth_is_seen_before_parsing_and_length_is_not_taken_for_it() {
        for (piece, is_deep) in [
            ("[", true),
            ("[1, ", true),
            ("(], ", true),
            ("-", true),
            ("f'{", true),
            ("a.b()", true),
            ("lambda a, b: ", true),
            ("1 if a else ", true),
            ("[-1, {'a': f(b)}], ", false),
            ("'text' ", false),
            ("a = lambda: b.c(1)\n", false),
        ] {
            let code = piece.repeat(2 * MAX_POSSIBLE_DEPTH);
            assert_eq!(may_be_far_too_deep(&code), is_deep, "{piece}");
        }
    }
}
