//! Progress bars, which are drawn only on a terminal.

use std::io::{IsTerminal, Write};
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use skillpkg_registry::{Progress, Task};

use crate::terminal::{Output, clean};

pub(crate) struct Bars {
    bars: Option<MultiProgress>,
    output: Output,
}

impl Bars {
    pub(crate) fn new(output: Output) -> Self {
        let draws_bars = !output.quiet && !output.verbose && std::io::stderr().is_terminal();
        Self {
            bars: draws_bars.then(MultiProgress::new),
            output,
        }
    }
}

impl Progress for Bars {
    fn start(&self, label: &str, total: u64) -> Box<dyn Task> {
        let Some(bars) = &self.bars else {
            return Box::new(());
        };
        let template = if total > 1 {
            "{spinner} {msg} [{bar:30}] {pos}/{len}"
        } else {
            "{spinner} {wide_msg}"
        };
        let style = ProgressStyle::with_template(template).expect("the templates are constants");
        let bar = ProgressBar::new(total)
            .with_style(style.progress_chars("=> "))
            .with_message(clean(label));
        let bar = bars.add(bar.with_finish(ProgressFinish::AndClear));
        bar.enable_steady_tick(Duration::from_millis(100));
        Box::new(Bar(bar))
    }

    fn say(&self, message: &str) {
        let say = || drop(writeln!(std::io::stderr(), "{}", clean(message)));
        match &self.bars {
            Some(bars) => bars.suspend(say),
            None if self.output.quiet => {}
            None => say(),
        }
    }

    fn detail(&self, message: &str) {
        if self.output.verbose {
            self.say(message);
        }
    }
}

struct Bar(ProgressBar);

impl Task for Bar {
    fn advance(&self, steps: u64) {
        self.0.inc(steps);
    }
}
