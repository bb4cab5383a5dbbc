//! Finds what an expression reads, and the names in it that do not exist. CEL itself would find
//! a misspelt name only when it runs.

use cel::IdedExpr;
use cel::common::ast::{EntryExpr, Expr, LiteralValue, operators};

use super::Variable;
use crate::document::{Text, did_you_mean};

pub(super) const FUNCTIONS: &[&str] = &[
    "bool",
    "bytes",
    "charAt",
    "contains",
    "double",
    "duration",
    "dyn",
    "endsWith",
    "getDate",
    "getDayOfMonth",
    "getDayOfWeek",
    "getDayOfYear",
    "getFullYear",
    "getHours",
    "getMilliseconds",
    "getMinutes",
    "getMonth",
    "getSeconds",
    "hasValue",
    "indexOf",
    "int",
    "join",
    "lastIndexOf",
    "lowerAscii",
    "matches",
    "none",
    "of",
    "ofNonZeroValue",
    "or",
    "orValue",
    "replace",
    "size",
    "split",
    "startsWith",
    "string",
    "substring",
    "timestamp",
    "trim",
    "type",
    "uint",
    "upperAscii",
    "value",
];
/// Types, and the namespace of `optional.of`.
pub(super) const BUILT_IN_NAMES: &[&str] =
    &["bool", "bytes", "double", "int", "list", "map", "null_type", "optional", "string", "type", "uint"];
/// Chains such as `a + b + c` nest although they have no brackets.
/// Limit (policies): Operators and calls in an expression: {} levels. The policy does not load.
const MOST_DEPTH: usize = 100;

/// A place that an expression reads: a variable, and the keys that lead into it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Read {
    pub variable: Variable,
    pub keys: Vec<Text>,
    /// `has()` asks only whether the place exists.
    pub only_presence: bool,
}

pub(super) fn find(
    program: &IdedExpr,
    variables: &[Variable],
    override_names: &[Text],
) -> Result<Vec<Read>, Vec<String>> {
    let mut finder = Finder { variables, bound: Vec::new(), reads: Vec::new(), problems: Vec::new() };
    finder.visit(program, 0);
    let names: Vec<_> = override_names.iter().map(Text::as_str).collect();
    let read_overrides =
        finder.reads.iter().filter(|read| read.variable == Variable::Overrides).filter_map(|read| read.keys.first());
    for name in read_overrides.filter(|name| !override_names.contains(name)) {
        finder
            .problems
            .push(format!("the expression reads the unknown override `{name}`; {}", did_you_mean(name, &names)));
    }
    if finder.problems.is_empty() { Ok(finder.reads) } else { Err(finder.problems) }
}

pub(super) fn is_plain_path(program: &IdedExpr) -> bool {
    chain(program).is_some_and(|(_, keys)| !keys.is_empty())
}

/// The name and keys of an expression such as `next.?a["b"].c`.
fn chain(mut expression: &IdedExpr) -> Option<(&str, Vec<Text>)> {
    let mut keys = Vec::new();
    loop {
        expression = match &expression.expr {
            Expr::Ident(name) => return Some((name, keys.into_iter().rev().collect())),
            _ if keys.len() > MOST_DEPTH => return None,
            Expr::Select(select) if !select.test => {
                keys.push(select.field.as_str().into());
                &select.operand
            }
            Expr::Call(call)
                if [operators::OPT_SELECT, operators::INDEX, operators::OPT_INDEX].contains(&&*call.func_name) =>
            {
                let [operand, IdedExpr { expr: Expr::Literal(LiteralValue::String(key)), .. }] = call.args.as_slice()
                else {
                    return None;
                };
                keys.push(key.inner().into());
                operand
            }
            _ => return None,
        }
    }
}

struct Finder<'a> {
    variables: &'a [Variable],
    /// The variables of the comprehensions around the part being visited.
    bound: Vec<&'a str>,
    reads: Vec<Read>,
    problems: Vec<String>,
}

impl<'a> Finder<'a> {
    fn visit(&mut self, expression: &'a IdedExpr, depth: usize) {
        if depth > MOST_DEPTH {
            return self.problems.push(format!("the expression nests deeper than the limit of {MOST_DEPTH}"));
        }
        if let Some((name, keys)) = chain(expression) {
            return self.read(name, keys, false);
        }
        let depth = depth + 1;
        match &expression.expr {
            Expr::Select(select) => match chain(&select.operand) {
                Some((name, keys)) => self.read(name, [keys, vec![select.field.as_str().into()]].concat(), true),
                None => self.visit(&select.operand, depth),
            },
            Expr::Call(call) => {
                let name = call.func_name.as_str();
                if name.starts_with(|c: char| c.is_alphabetic() || c == '.') && !FUNCTIONS.contains(&name) {
                    let known = [FUNCTIONS, &["all", "exists", "exists_one", "filter", "has", "map"]].concat();
                    self.problems.push(format!(
                        "the expression calls the unknown function `{name}`; {}",
                        did_you_mean(name, &known)
                    ));
                }
                call.target.as_deref().into_iter().chain(&call.args).for_each(|argument| self.visit(argument, depth));
            }
            Expr::Comprehension(each) => {
                self.visit(&each.iter_range, depth);
                self.bound.extend([each.iter_var.as_str(), each.accu_var.as_str()]);
                [&each.accu_init, &each.loop_cond, &each.loop_step, &each.result]
                    .into_iter()
                    .for_each(|part| self.visit(part, depth));
                self.bound.truncate(self.bound.len() - 2);
            }
            Expr::List(list) => list.elements.iter().for_each(|element| self.visit(element, depth)),
            Expr::Map(map) => {
                for entry in &map.entries {
                    if let EntryExpr::MapEntry(entry) = &entry.expr {
                        self.visit(&entry.key, depth);
                        self.visit(&entry.value, depth);
                    }
                }
            }
            Expr::Struct(_) | Expr::Unspecified => {
                self.problems.push("the expression builds a message; write a map instead".to_owned())
            }
            Expr::Ident(_) | Expr::Literal(_) => {}
        }
    }

    fn read(&mut self, name: &str, keys: Vec<Text>, only_presence: bool) {
        if self.bound.contains(&name) || BUILT_IN_NAMES.contains(&name) {
            return;
        }
        match self.variables.iter().find(|variable| variable.name() == name) {
            Some(&variable) => self.reads.push(Read { variable, keys, only_presence }),
            None => {
                let known: Vec<_> =
                    self.variables.iter().map(|variable| variable.name()).chain(self.bound.iter().copied()).collect();
                let advice = did_you_mean(name, &known);
                self.problems
                    .push(format!("the expression reads the unknown name `{name}` (text goes in quotes); {advice}"));
            }
        }
    }
}
