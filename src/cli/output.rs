//! Writes to the terminal. Users' text stays text: no control character in it gets through.

use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Write};

use comfy_table::{ColumnConstraint, ContentArrangement, Table, presets};
use indicatif::{ProgressBar, ProgressStyle};

use super::Usage;

pub use crate::document::{escape, escape_lines};
pub use crate::show::count;

/// How a command prints its result.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For people
    #[value(alias = "text")]
    Table,
    /// The API's own messages, for scripts
    Json,
}

#[derive(clap::Args)]
pub struct Output {
    /// How to print the result
    #[arg(short = 'o', long = "output", default_value = "table", display_order = 800)]
    pub format: Format,
}

impl Output {
    pub fn is_json(&self) -> bool {
        self.format == Format::Json
    }
}

/// The other end of stdout has closed it, as `head` does.
#[derive(Debug, thiserror::Error)]
#[error("stdout was closed")]
pub struct ReaderGone;

pub fn raw(bytes: &[u8]) -> anyhow::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes).and_then(|()| stdout.flush()).map_err(|error| match error.kind() {
        ErrorKind::BrokenPipe => ReaderGone.into(),
        _ => anyhow::Error::from(error).context("cannot write to stdout"),
    })
}

/// Prints lines.
pub fn say(text: impl Display) -> anyhow::Result<()> {
    raw((escape_lines(&text.to_string()) + "\n").as_bytes())
}

/// Prints a file's text as it is, unless a terminal would act on it.
pub fn file_text(text: &str) -> anyhow::Result<()> {
    if io::stdout().is_terminal() {
        say(text.replace("\r\n", "\n").replace('\t', "    ").trim_end())
    } else {
        raw(text.as_bytes())
    }
}

/// Prints to stderr, which there is no one to complain to about.
pub fn note(text: impl Display) {
    let _ = writeln!(io::stderr(), "{}", escape_lines(&text.to_string()));
}

pub fn json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    say(serde_json::to_string_pretty(value)?)
}

/// That of the terminal, if there is one.
fn width() -> Option<u16> {
    let given = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok()).filter(|columns| *columns > 0);
    given.or_else(|| Table::new().width())
}

/// Prints `text` after `lead`, and its further lines below its start.
pub fn paragraph(lead: &str, text: &str) -> anyhow::Result<()> {
    const WIDTH_OF_A_FILE: u16 = 100;
    let (indent, room) = (" ".repeat(lead.chars().count()), width().unwrap_or(WIDTH_OF_A_FILE));
    let options =
        textwrap::Options::new(room.into()).initial_indent(lead).subsequent_indent(&indent).break_words(false);
    let free = usize::from(room).saturating_sub(indent.len());
    let text = Vec::from_iter(escape(text).split(' ').map(|word| wrap_path(word, free).join("\n"))).join(" ");
    say(textwrap::fill(&text, options.word_splitter(textwrap::WordSplitter::NoHyphenation)))
}

/// Breaks a path only between its steps. It may have a sentence's punctuation around it, or end in `.**`.
fn wrap_path(word: &str, room: usize) -> Vec<String> {
    let unopened = word.trim_start_matches('(');
    let path = unopened.trim_end_matches([')', '.', ',', ':', ';', '*']);
    let mut steps = Vec::from_iter(crate::show::steps(path).into_iter().map(str::to_owned));
    let [first, .., last] = &mut steps[..] else { return vec![word.to_owned()] };
    first.insert_str(0, &word[..word.len() - unopened.len()]);
    last.push_str(&unopened[path.len()..]);

    let mut lines = vec![String::new()];
    for step in steps {
        match lines.last_mut().filter(|line| line.is_empty() || line.chars().count() + step.chars().count() <= room) {
            Some(line) => line.push_str(&step),
            None => lines.push(format!("  {step}")),
        }
    }
    lines
}

/// Prints rows in columns that fit the terminal. A cell is a list of lines.
pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<Vec<String>>>) -> anyhow::Result<()> {
    const WIDEST_UNWRAPPED_COLUMN: u16 = 22;
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic).set_header(header);
    let (columns, of_paths) = (width(), header.iter().position(|name| *name == "FIELD"));
    if let Some(columns) = columns {
        table.set_width(columns);
    }
    for mut row in rows {
        if let Some((columns, place)) = columns.zip(of_paths) {
            row[place] = wrap_path(&row[place].concat(), usize::from(columns) * 3 / (header.len() + 3));
        }
        table.add_row(row.iter().map(|lines| lines.iter().map(|line| escape(line)).collect::<Vec<_>>().join("\n")));
    }
    // Names, times and reasons stay whole where there is room for that; sentences wrap.
    let (widths, room) = (table.column_max_content_widths(), table.width().unwrap_or(u16::MAX));
    let needed: u16 = widths.iter().map(|width| (*width).min(WIDEST_UNWRAPPED_COLUMN) + 2).sum();
    for (column, width) in table.column_iter_mut().zip(widths) {
        column.set_padding((0, 2));
        if (width <= WIDEST_UNWRAPPED_COLUMN && needed <= room) || Some(column.index) == of_paths {
            column.set_constraint(ColumnConstraint::ContentWidth);
        }
    }
    say(table.trim_fmt())
}

/// A cell of one line.
pub fn cell(text: impl Display) -> Vec<String> {
    vec![text.to_string()]
}

/// Shown on stderr, and only in a terminal.
pub fn progress(total: u64, unit: &str) -> ProgressBar {
    let template = format!("{{wide_bar}} {{human_pos}}/{{human_len}} {unit}, {{eta}} left");
    ProgressBar::new(total)
        .with_style(ProgressStyle::with_template(&template).unwrap_or_else(|_| ProgressStyle::default_bar()))
}

/// Asks before a change that spans resources.
pub fn ask_first(question: &str, yes: bool) -> anyhow::Result<()> {
    if yes {
        return Ok(());
    }
    if !io::stdin().is_terminal() {
        return Err(Usage(format!("{question} Pass --yes to go ahead, or --dry-run to see what it would do.")).into());
    }
    write!(io::stderr(), "{} [y/N] ", escape(question))?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    anyhow::ensure!(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()), "nothing was changed");
    Ok(())
}
