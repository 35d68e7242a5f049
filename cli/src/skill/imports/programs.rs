//! Which programs are worth telling a team about.

/// Every machine has these, or only one kind of system does, or `setup` itself looks for them.
const ALWAYS_PRESENT: &str = "apt apt-get awk basename bash brew cat cd chmod clear clip cls cmd \
    conda cp cut date defaults df dirname du echo env explorer find free grep gtimeout gzip head hostname \
    kill killall ln ls lscpu lsof mdfind mkdir mv netstat nohup notify-send npm npx nvidia-smi \
    open osascript pbcopy pbpaste pgrep pip pip3 pkill powershell ps pwd py python python3 rm \
    rocm-smi say screencapture security sed sh sips sleep sort start sudo sw_vers sysctl \
    system_profiler systemctl tail tar taskkill tasklist test timeout touch tr true uname wc \
    where which whoami wmic xargs xclip xdg-open xsel zsh";

/// A shell script's words are too easily mistaken, so there only these count.
const WELL_KNOWN: &str = "aws az bibtex cargo codeql dot docker exiftool ffmpeg ffprobe gcloud gh \
    gifsicle helm inkscape java jq kubectl latexmk libreoffice lualatex magick mmdc pandoc \
    pdfimages pdflatex pdftk pdftoppm pdftotext psql qpdf rg rsvg-convert semgrep soffice sox \
    sqlite3 terraform tesseract wkhtmltopdf xelatex xmllint yq";

/// Python modules that only drive a program, and that program.
const DRIVERS: [(&str, &str); 8] = [
    ("ffmpeg", "ffmpeg"),
    ("graphviz", "dot"),
    ("pdf2image", "pdftoppm"),
    ("pdfkit", "wkhtmltopdf"),
    ("pydot", "dot"),
    ("pydub", "ffmpeg"),
    ("pytesseract", "tesseract"),
    ("tabula", "java"),
];

/// Whether a word that a script starts is a program that a machine may lack.
pub(super) fn may_be_missing(word: &str) -> bool {
    let is_name = word.starts_with(|c: char| c.is_ascii_lowercase())
        && word
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_+".contains(c));
    is_name && ALWAYS_PRESENT.split(' ').all(|name| name != word)
}

pub(super) fn is_well_known(program: &str) -> bool {
    WELL_KNOWN.split(' ').any(|name| name == program)
}

pub(super) fn driven_by(module: &str) -> Option<&'static str> {
    let driver = DRIVERS.iter().find(|(driver, _)| *driver == module);
    driver.map(|(_, program)| *program)
}

/// The words of each simple command in some shell code, with its line.
pub(super) fn commands(code: &str) -> impl Iterator<Item = (Vec<&str>, usize)> {
    let lines = code.lines().zip(1..);
    let lines = lines.filter(|(line, _)| !line.trim_start().starts_with('#'));
    lines.flat_map(|(line, number)| {
        let commands = line.split(['|', ';', '&', '(']);
        commands.map(move |command| (command.split_whitespace().collect(), number))
    })
}

/// The well-known programs that some shell code starts, each with its line.
pub(super) fn in_shell(code: &str) -> Vec<(String, usize)> {
    let mut programs = Vec::new();
    for (words, line) in commands(code) {
        if let [program, _argument, ..] = words[..]
            && is_well_known(program)
        {
            programs.push((program.to_owned(), line));
        }
    }
    programs
}
