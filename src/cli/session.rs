//! What every command shares: its options, its progress bar, Ctrl-C and its outputs.

use std::path::{Path, PathBuf};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::Exit;
use super::args::Shared;
use super::destination::Destination;
use crate::error::{Error, Result};
use crate::options::{Monitor, Options};
use crate::report::Page;

const BAR_STEPS: u64 = 1000;
/// Work that ends sooner shows no bar.
const BAR_DELAY: Duration = Duration::from_millis(300);

pub struct Session {
    pub options: Options,
    bar: ProgressBar,
    output: Destination,
    /// What `output` will get at the end.
    results: String,
    html: Option<Destination>,
}

impl Session {
    /// `inputs` are the files that the command has read, with `-` for standard input. No output may change one.
    pub fn start(shared: &Shared, inputs: &[PathBuf]) -> Result<Self> {
        let output = Destination::new(shared.output.as_deref().unwrap_or(Path::new("-")), inputs)?;
        let html = shared.html.as_deref().map(|path| Destination::new(path, inputs)).transpose()?;
        if html.as_ref().is_some_and(|html| html.is_same_file(&output)) {
            let error = Error::new("the results and the page of `--html` would go to the same file");
            return Err(error.help("give each a file of its own"));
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
        Ok(Self { options, bar, output, results: String::new(), html })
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
        Page::new(self.output == Destination::StandardOutput)
    }

    /// Adds to the results. Standard output gets them at once.
    pub fn emit(&mut self, text: &str) -> Result<()> {
        if self.output != Destination::StandardOutput {
            self.results.push_str(text);
            return Ok(());
        }
        self.bar.suspend(|| self.output.write(text))
    }

    pub fn complain(&self, error: &Error) -> Exit {
        self.bar.suspend(|| super::complain(error))
    }

    /// Writes the files that were asked for. `html` is called only if a page was.
    pub fn finish(self, exit: Exit, html: impl FnOnce() -> String) -> Result<Exit> {
        self.bar.finish_and_clear();
        let written = self.output.write(&self.results);
        self.html.as_ref().map(|page| page.write(&html())).transpose()?;
        written?;
        Ok(if self.is_interrupted() { Exit::Interrupted } else { exit })
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
