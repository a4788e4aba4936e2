//! What every command shares: its options, its progress bar, Ctrl-C and its outputs.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::Exit;
use super::args::Shared;
use super::output::{self, OutputFile};
use crate::error::{Error, Result};
use crate::options::{Monitor, Options};
use crate::report::Page;

const BAR_STEPS: u64 = 1000;
/// Work that ends sooner shows no bar.
const BAR_DELAY: Duration = Duration::from_millis(300);

pub struct Session {
    pub options: Options,
    bar: ProgressBar,
    output: Option<OutputFile>,
    /// What `output` will hold.
    results: String,
    html: Option<OutputFile>,
}

impl Session {
    pub fn start(shared: &Shared) -> Result<Self> {
        let [output, html] =
            [&shared.output, &shared.html].map(|path| path.as_deref().map(OutputFile::new).transpose());
        if shared.output.is_some() && shared.output == shared.html {
            return Err(Error::new("`--output` and `--html` name the same file"));
        }
        rayon::ThreadPoolBuilder::new()
            .num_threads(shared.threads.map_or(0, usize::from))
            .use_current_thread()
            .build_global()
            .map_err(|error| Error::new(format!("cannot start the threads: {error}")))?;

        let style =
            ProgressStyle::with_template("{msg} {wide_bar:.dim} {elapsed}").expect("the template is valid");
        let bar = ProgressBar::new(BAR_STEPS).with_style(style);
        let shown = bar.clone();
        let monitor = Monitor::new(move |spent| {
            if shown.elapsed() > BAR_DELAY {
                shown.set_position((spent * BAR_STEPS as f64) as u64);
            }
        });
        let watched = monitor.clone();
        let on_interrupt = move || {
            if watched.is_stopped() {
                std::process::exit(Exit::Interrupted as i32);
            }
            watched.stop();
        };
        ctrlc::set_handler(on_interrupt)
            .map_err(|error| Error::new(format!("cannot handle Ctrl-C: {error}")))?;

        let options = Options {
            seed: shared.seed,
            alpha: shared.alpha,
            effort: shared.effort,
            time: shared.time,
            monitor,
            ..Options::default()
        };
        Ok(Self { options, bar, output: output?, results: String::new(), html: html? })
    }

    /// Starts the bar again, for a new task.
    pub fn working_on(&self, task: String) {
        self.bar.set_position(0);
        self.bar.set_message(task);
    }

    pub fn is_interrupted(&self) -> bool {
        self.options.monitor.is_stopped()
    }

    /// A page to [`emit`](Self::emit).
    pub fn page(&self) -> Page {
        Page::new(self.output.is_none())
    }

    /// Adds to the results. Standard output gets them at once.
    pub fn emit(&mut self, text: &str) -> Result<()> {
        if self.output.is_some() {
            self.results.push_str(text);
            return Ok(());
        }
        self.bar.suspend(|| output::print(text))
    }

    pub fn complain(&self, error: &Error) -> Exit {
        self.bar.suspend(|| super::complain(error))
    }

    /// Writes the files that were asked for. `html` is called only if a page was.
    pub fn finish(self, exit: Exit, html: impl FnOnce() -> String) -> Result<Exit> {
        let written = self.output.as_ref().map(|file| file.write(&self.results));
        self.html.as_ref().map(|file| file.write(&html())).transpose()?;
        written.transpose()?;
        Ok(if self.is_interrupted() { Exit::Interrupted } else { exit })
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
