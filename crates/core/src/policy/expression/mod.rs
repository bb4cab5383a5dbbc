//! CEL expressions: checked when a policy is read, and bounded in work when they run.

mod convert;
mod definitions;
mod meter;
mod reads;

use std::cell::LazyCell;
use std::sync::Arc;

use cel::parser::PrattParser;
use cel::{Context, ExecutionError, IdedExpr};
use chrono::{DateTime, Utc};

pub use definitions::Definitions;
pub use meter::{TooMuchWork, within_budget};
pub use reads::Read;

use crate::document::{Text, Value};

/// Limit (policies): An expression's source: {:bytes}. The policy does not load.
const MOST_BYTES: usize = 4 << 10;
/// Limit (policies): Brackets in an expression: {} levels. The policy does not load.
const MOST_NESTING: u16 = 32;

/// A name that an expression can read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variable {
    Desired,
    Live,
    Next,
    Item,
    /// The item around `item`.
    OuterItem,
    LiveOuterItem,
    DesiredValue,
    LiveValue,
    /// The last key of the field's path.
    Key,
    Writer,
    Manager,
    Scope,
    Name,
    Annotations,
    Context,
    Overrides,
    Now,
    /// Only in `normalize` and in keys.
    Value,
}

impl Variable {
    pub const OF_A_DECISION: &[Self] = &[
        Self::Desired,
        Self::Live,
        Self::Next,
        Self::Item,
        Self::OuterItem,
        Self::LiveOuterItem,
        Self::DesiredValue,
        Self::LiveValue,
        Self::Key,
        Self::Writer,
        Self::Manager,
        Self::Scope,
        Self::Name,
        Self::Annotations,
        Self::Context,
        Self::Overrides,
        Self::Now,
    ];

    pub fn source(self) -> Origin {
        match self {
            Self::Desired | Self::Live => Origin::Document,
            Self::Next => Origin::Next,
            Self::Item => Origin::Item,
            Self::OuterItem => Origin::OuterItem,
            Self::LiveOuterItem => Origin::LiveOuterItem,
            Self::Annotations | Self::Overrides => Origin::Annotations,
            Self::DesiredValue
            | Self::LiveValue
            | Self::Key
            | Self::Writer
            | Self::Manager
            | Self::Scope
            | Self::Name
            | Self::Context
            | Self::Now
            | Self::Value => Origin::Other,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Desired => "desired",
            Self::Live => "live",
            Self::Next => "next",
            Self::Item => "item",
            Self::OuterItem => "outerItem",
            Self::LiveOuterItem => "liveOuterItem",
            Self::DesiredValue => "desiredValue",
            Self::LiveValue => "liveValue",
            Self::Key => "key",
            Self::Writer => "writer",
            Self::Manager => "manager",
            Self::Scope => "scope",
            Self::Name => "name",
            Self::Annotations => "annotations",
            Self::Context => "context",
            Self::Overrides => "overrides",
            Self::Now => "now",
            Self::Value => "value",
        }
    }
}

/// Where a variable's value comes from.
#[derive(Clone, Copy)]
pub enum Origin {
    /// A whole document of the request.
    Document,
    Next,
    Item,
    OuterItem,
    LiveOuterItem,
    Annotations,
    Other,
}

/// The value of a variable.
pub enum Binding {
    Json(Value),
    Time(DateTime<Utc>),
    /// An object, and those of its members that expressions see as durations.
    WithDurations(Value, Vec<Text>),
}

/// Why an expression has no value. It never quotes data, which might be a secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{expression}` {problem}")]
pub struct ExpressionError {
    expression: Text,
    problem: Text,
}

/// A compiled expression.
#[derive(Debug)]
pub struct Expression {
    /// With its definitions written out.
    source: Text,
    /// As the policy has it.
    written: Text,
    program: IdedExpr,
    reads: Vec<Read>,
    /// What to convert for each variable that is read.
    inputs: Vec<(Variable, convert::Wanted)>,
    is_plain_path: bool,
}

fn parse(source: &str) -> Result<IdedExpr, String> {
    if source.len() > MOST_BYTES {
        return Err(format!("the expression is {} bytes, over the limit of 4 KiB", source.len()));
    }
    let parser = PrattParser::new().enable_optional_syntax(true).max_recursion_depth(MOST_NESTING);
    parser.parse(source).map_err(|failure| {
        let first = failure.errors.first().map(|error| format!(" at character {}: {}", error.pos.1.max(1), error.msg));
        format!("the expression is not valid CEL{}", first.unwrap_or_default())
    })
}

fn on_one_line(source: &str) -> Text {
    source.split_whitespace().collect::<Vec<_>>().join(" ").into()
}

impl Expression {
    /// Compiles `written`, or returns all that is wrong with it.
    pub fn compile(
        written: &str,
        variables: &[Variable],
        override_names: &[Text],
        definitions: &Definitions,
    ) -> Result<Self, Vec<String>> {
        let mut program = parse(written).map_err(|problem| vec![problem])?;
        let expanded = definitions.expand(written).map_err(|problem| vec![problem])?;
        if let Some(expanded) = &expanded {
            program =
                parse(expanded).map_err(|problem| vec![format!("with its definitions written out, {problem}")])?;
        }
        let reads = reads::find(&program, variables, override_names)?;
        let is_plain_path = reads::is_plain_path(&program);
        meter::instrument(&mut program);
        let source = on_one_line(expanded.as_deref().unwrap_or(written));
        Ok(Self {
            source,
            written: on_one_line(written),
            program,
            inputs: convert::wanted(&reads),
            reads,
            is_plain_path,
        })
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    pub fn reads(&self, variable: Variable) -> bool {
        self.inputs.iter().any(|(read, _)| *read == variable)
    }

    /// Whether its value can depend on the patch.
    pub fn reads_next(&self) -> bool {
        [Variable::Next, Variable::Item, Variable::OuterItem].into_iter().any(|variable| self.reads(variable))
    }

    /// The places that this expression reads.
    pub fn places(&self) -> &[Read] {
        &self.reads
    }

    /// The place that this expression is, if it is nothing more than a path.
    pub fn as_plain_path(&self) -> Option<&Read> {
        self.reads.first().filter(|_| self.is_plain_path)
    }

    /// The expression's value; `None` for `null` or an empty optional. Only the parts of
    /// variables that it reads are converted.
    pub fn evaluate(&self, bind: &dyn Fn(Variable) -> Binding) -> Result<Option<Value>, ExpressionError> {
        let result = meter::run(self as *const Self as usize, || {
            let bindings: Vec<_> = self.inputs.iter().map(|(variable, _)| bind(*variable)).collect();
            let mut context = Context::with_env(Arc::clone(&meter::ENVIRONMENT));
            for ((variable, wanted), binding) in self.inputs.iter().zip(&bindings) {
                context.add_variable_as_val(variable.name(), convert::to_cel(binding, wanted));
            }
            let value = context.resolve(&self.program).map_err(|error| self.describe(&error))?;
            let doubles = LazyCell::new(|| {
                let mut doubles = convert::Doubles::default();
                for ((_, wanted), binding) in self.inputs.iter().zip(&bindings) {
                    if let Binding::Json(value) | Binding::WithDurations(value, _) = binding {
                        doubles.add(value, wanted);
                    }
                }
                doubles
            });
            let problem =
                "gives a value that JSON cannot hold, or one of several numbers that a double cannot tell apart";
            convert::to_json(&value, &|double| doubles.exact(double)).ok_or_else(|| problem.to_owned())
        });
        match result.unwrap_or_else(|| Err("was stopped for doing too much work".to_owned())) {
            Ok(Value::Null) => Ok(None),
            Ok(value) => Ok(Some(value.without_nulls())),
            Err(problem) => Err(self.error(problem)),
        }
    }

    /// The value of a condition.
    pub fn holds(&self, bind: &dyn Fn(Variable) -> Binding) -> Result<bool, ExpressionError> {
        match self.evaluate(bind)? {
            Some(Value::Bool(holds)) => Ok(holds),
            other => {
                Err(self.error(format!("gives {}, not true or false", other.as_ref().map_or("nothing", Value::kind))))
            }
        }
    }

    /// The normal form of `value`, if this `normalize` expression gives one.
    pub fn normalize(&self, value: &Value) -> Option<Value> {
        self.evaluate(&|_| Binding::Json(value.clone())).ok().flatten()
    }

    fn error(&self, problem: String) -> ExpressionError {
        ExpressionError { expression: self.written.clone(), problem: problem.into() }
    }

    /// The library's own messages quote values, so only names and types are passed on.
    fn describe(&self, error: &ExecutionError) -> String {
        match error {
            ExecutionError::NoSuchKey(key) if self.source.contains(key.as_str()) => {
                format!("reads `{key}`, which is missing (check the spelling, or guard it with has() or `.?{key}`)")
            }
            ExecutionError::NoSuchKey(_) => "reads a key that is missing".to_owned(),
            ExecutionError::NoSuchOverload(call) => {
                format!(
                    "cannot apply `{}` to {}",
                    call.function().trim_matches(['_', '@']),
                    call.argument_types().join(" and ")
                )
            }
            ExecutionError::UnexpectedType { got, want } => format!("found {got} where it needs {want}"),
            ExecutionError::UnsupportedBinaryOperator(operator, a, b) => {
                format!("cannot {operator} {} and {}", a.type_of(), b.type_of())
            }
            ExecutionError::FunctionError { function, .. } => format!("gave `{function}` a value that it cannot use"),
            ExecutionError::IndexOutOfBounds(_) => "reads past the end of a list".to_owned(),
            ExecutionError::DivisionByZero(_) | ExecutionError::RemainderByZero(_) => "divides by zero".to_owned(),
            ExecutionError::Overflow(..) => "overflows a 64-bit number".to_owned(),
            _ => "met a value of a type that it cannot use".to_owned(),
        }
    }
}

#[cfg(test)]
mod tests;
