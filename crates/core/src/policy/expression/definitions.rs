//! `define`: named parts of expressions. Each use is replaced by its text, so an expression's source stands by itself:
//! it can be copied into an exception, and it changes when a part of it does.

use std::sync::LazyLock;

use foldhash::HashMap;
use regex::Regex;

use super::{MOST_BYTES, Variable, reads};

const LOOPS: [&str; 5] = ["all", "exists", "exists_one", "filter", "map"];
const KEYWORDS: [&str; 5] = ["false", "has", "in", "null", "true"];
/// Limit (policies): Uses of definitions inside one another: {}. The policy is refused.
const MOST_DEPTH: usize = 16;
/// Bounds the work where parts are written out and then not used, as an argument may be.
const MOST_USES: usize = 1_000;

#[derive(Default)]
pub struct Definitions(HashMap<String, Definition>);

struct Definition {
    parameters: Vec<String>,
    body: Vec<String>,
}

/// Strings, members such as `.?name`, words, spaces and single marks. Comments are left out.
fn tokens(source: &str) -> Vec<String> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let raw = r#"[bB]?[rR](?:""".*?"""|'''.*?'''|"[^"]*"|'[^']*')"#;
        let escaped = r#"[bB]?(?:"""(?:\\.|.)*?"""|'''(?:\\.|.)*?'''|"(?:\\.|[^"])*"|'(?:\\.|[^'])*')"#;
        Regex::new(&format!(r"(?s){raw}|{escaped}|//[^\n]*|\.\??\s*\w+|\w+|\s+|.")).expect("the pattern is valid")
    });
    TOKEN.find_iter(source).map(|token| token.as_str().to_owned()).filter(|token| !token.starts_with("//")).collect()
}

fn is_space(token: &str) -> bool {
    token.trim().is_empty()
}

fn check_name(name: &str) -> Result<(), String> {
    if !name.starts_with(|c: char| c.is_ascii_alphabetic())
        || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    {
        return Err("write a name of letters, digits and _, with any parameters in brackets, as in runs(region)".into());
    }
    let variables = Variable::OF_A_DECISION.iter().chain(&[Variable::Value]).map(|variable| variable.name());
    let mut taken = variables.chain([reads::FUNCTIONS, reads::BUILT_IN_NAMES, &KEYWORDS, &LOOPS].concat());
    if taken.any(|taken| taken == name) {
        return Err(format!("`{name}` has a meaning in every expression; choose another name"));
    }
    Ok(())
}

/// Gives the variables of the loops in `body` names of their own, so that none captures a name in an argument or a
/// definition, or is taken for a definition.
fn with_own_loop_variables(body: Vec<String>, name: &str) -> Vec<String> {
    let words = Vec::from_iter(body.iter().filter(|token| !is_space(token)));
    let is_loop = |call: &str| call.strip_prefix('.').is_some_and(|call| LOOPS.contains(&call.trim()));
    let bound = Vec::from_iter(words.windows(3).filter(|at| is_loop(at[0]) && at[1] == "(").map(|at| at[2]));
    body.iter().map(|token| if bound.contains(&token) { format!("{token}_in_{name}") } else { token.clone() }).collect()
}

impl Definitions {
    /// `head` is a name, or one with parameters. Returns a use of it, by which it can be checked.
    pub fn add(&mut self, head: &str, body: &str) -> Result<String, String> {
        let (name, parameters) = match head.strip_suffix(')').and_then(|head| head.split_once('(')) {
            Some((name, listed)) => (name.trim(), Vec::from_iter(listed.split(',').map(|one| one.trim().to_owned()))),
            None => (head, Vec::new()),
        };
        parameters.iter().map(String::as_str).chain([name]).try_for_each(check_name)?;
        if let Some(twice) = parameters.iter().enumerate().find(|(at, one)| parameters[..*at].contains(one)) {
            return Err(format!("`{}` is listed twice", twice.1));
        }
        super::parse(body)?;
        let arguments = vec!["live"; parameters.len()].join(", ");
        let example = if parameters.is_empty() { name.to_owned() } else { format!("{name}({arguments})") };
        let definition = Definition { parameters, body: with_own_loop_variables(tokens(body), name) };
        match self.0.insert(name.to_owned(), definition) {
            Some(_) => Err(format!("`{name}` is defined twice")),
            None => Ok(example),
        }
    }

    /// `source` with each use written out, or `None` if it has none.
    pub(super) fn expand(&self, source: &str) -> Result<Option<String>, String> {
        if self.0.is_empty() {
            return Ok(None);
        }
        let mut expansion = Expansion { definitions: self, uses: 0 };
        let text = expansion.write(&with_own_loop_variables(tokens(source), "0"), &HashMap::default(), 0)?;
        Ok((expansion.uses > 0).then_some(text))
    }
}

struct Expansion<'d> {
    definitions: &'d Definitions,
    uses: usize,
}

impl Expansion<'_> {
    fn write(
        &mut self,
        mut rest: &[String],
        arguments: &HashMap<&str, String>,
        depth: usize,
    ) -> Result<String, String> {
        let mut text = String::new();
        while let Some(token) = rest.split_off_first() {
            if let Some(argument) = arguments.get(token.as_str()) {
                text += argument;
            } else if let Some(definition) = self.definitions.0.get(token) {
                self.uses += 1;
                if depth == MOST_DEPTH || self.uses > MOST_USES {
                    return Err(format!("the definitions around `{token}` lead in a circle, or through too many"));
                }
                let given = if definition.parameters.is_empty() { Vec::new() } else { take_arguments(&mut rest) };
                if given.len() != definition.parameters.len() {
                    return Err(format!("write `{token}({})`, as it is defined", definition.parameters.join(", ")));
                }
                let mut inner = HashMap::default();
                for (parameter, argument) in definition.parameters.iter().zip(given) {
                    inner.insert(parameter.as_str(), bracketed(&self.write(argument, arguments, depth + 1)?));
                }
                text += &bracketed(&self.write(&definition.body, &inner, depth + 1)?);
            } else {
                text += token;
            }
            if text.len() > MOST_BYTES {
                return Err("with its definitions written out, the expression is over the limit of 4 KiB".to_owned());
            }
        }
        Ok(text)
    }
}

/// One token needs no brackets, and they would count towards the limit on nesting.
fn bracketed(text: &str) -> String {
    let text = text.trim();
    if tokens(text).len() == 1 { text.to_owned() } else { format!("({text})") }
}

/// Takes `(a, b)` from the start of `rest`, whose brackets are known to match.
fn take_arguments<'t>(rest: &mut &'t [String]) -> Vec<&'t [String]> {
    let (all, mut arguments, mut open, mut start) = (*rest, Vec::new(), 0, 0);
    for (at, token) in all.iter().enumerate().filter(|(_, token)| !is_space(token)) {
        match (token.as_str(), open) {
            ("(", 0) => (open, start) = (1, at + 1),
            (_, 0) => break,
            (",", 1) => arguments.push(&all[std::mem::replace(&mut start, at + 1)..at]),
            (")", 1) => {
                arguments.push(&all[start..at]);
                *rest = &all[at + 1..];
                break;
            }
            ("(" | "[" | "{", _) => open += 1,
            (")" | "]" | "}", _) => open -= 1,
            _ => {}
        }
    }
    arguments.retain(|argument| !argument.iter().all(|token| is_space(token)));
    arguments
}
