//! Bounds the work of expressions. The interpreter has no limit of its own, so each value that a
//! program produces is routed through a function that charges for its size. Work is counted, not
//! timed, so the same input always stops at the same point.

use std::cell::{Cell, RefCell};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue, operators};
use cel::common::types::{CelBool, CelBytes, CelInt, CelList, CelMap, CelOptional, CelString, DYN_TYPE};
use cel::common::value::{CowVal, Val};
use cel::{Context, Env, ExecutionError, IdedExpr};

use super::reads::BUILT_IN_NAMES;

/// A unit is one value produced, or this many bytes of text.
/// Limit (policies): Text that counts as one step of an expression, as one value does: {} bytes.
const BYTES_PER_UNIT: usize = 16;
/// Limit (policies): One evaluation of an expression: {} steps. The expression fails.
const UNITS_PER_EVALUATION: usize = 1_000_000;
/// Limit (policies): All expressions in one decision: {} steps. The error is `LIMIT_EXCEEDED`, and nothing is recorded.
const UNITS_PER_DECISION: usize = 5_000_000;
/// Limit (policies): The least that `matches` costs: {} steps.
const UNITS_PER_REGEX: usize = 2_000;
/// Limit (policies): A compiled regular expression: {:bytes}. The expression fails.
const MOST_REGEX_BYTES: usize = 256 << 10;
const MOST_REGEXES_KEPT: usize = 32;
/// Their work can be the product of their arguments' sizes, so they are charged before they run.
const QUADRATIC: [&str; 4] = ["replace", "join", "indexOf", "lastIndexOf"];

// The interpreter calls plain functions, which can reach no other state.
thread_local! {
    static SPENT_BY_EVALUATION: Cell<usize> = const { Cell::new(0) };
    static DECISION: RefCell<Option<Decision>> = const { RefCell::new(None) };
}

#[derive(Default)]
struct Decision {
    spent: usize,
    /// Expressions that were stopped once, and are not started again.
    runaways: Vec<usize>,
}

/// All the expressions of one decision together did too much work.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the policy's expressions did more work on this request than the limit of {UNITS_PER_DECISION} steps")]
pub struct TooMuchWork;

/// Runs one decision under a limit on the work of all its expressions.
pub fn within_budget<T>(decide: impl FnOnce() -> T) -> Result<T, TooMuchWork> {
    DECISION.set(Some(Decision::default()));
    let result = decide();
    if DECISION.take().is_some_and(|decision| decision.spent > UNITS_PER_DECISION) {
        Err(TooMuchWork)
    } else {
        Ok(result)
    }
}

/// Runs one evaluation of the expression with this `id`. `None` if it did too much work.
pub(super) fn run<T>(id: usize, evaluate: impl FnOnce() -> T) -> Option<T> {
    let is_barred = |decision: &Decision| decision.spent > UNITS_PER_DECISION || decision.runaways.contains(&id);
    if DECISION.with_borrow(|decision| decision.as_ref().is_some_and(is_barred)) {
        return None;
    }
    SPENT_BY_EVALUATION.set(0);
    let result = evaluate();
    let spent = SPENT_BY_EVALUATION.get();
    let ran_away = spent > UNITS_PER_EVALUATION;
    DECISION.with_borrow_mut(|decision| {
        if let Some(decision) = decision {
            decision.spent += spent.min(UNITS_PER_EVALUATION);
            decision.runaways.extend(ran_away.then_some(id));
        }
    });
    (!ran_away).then_some(result)
}

/// Charges for work, and says whether the evaluation may go on.
pub(super) fn spend(units: usize) -> bool {
    let spent = SPENT_BY_EVALUATION.get().saturating_add(units);
    SPENT_BY_EVALUATION.set(spent);
    spent <= UNITS_PER_EVALUATION
}

fn charge(units: impl FnOnce() -> usize) -> Result<(), ExecutionError> {
    // `||` and `exists` go on after an error, so one that comes late must be cheap.
    if spend(0) && spend(units()) { Ok(()) } else { Err(ExecutionError::MissingArgumentOrTarget) }
}

fn size(value: &dyn Val) -> usize {
    1 + if let Some(text) = value.downcast_ref::<CelString<'_>>() {
        text.inner().len() / BYTES_PER_UNIT
    } else if let Some(list) = value.downcast_ref::<CelList<'_>>() {
        list.inner().iter().map(|item| size(item.as_ref())).sum()
    } else if let Some(map) = value.downcast_ref::<CelMap<'_>>() {
        map.inner().iter().map(|(key, member)| size(key.inner()) + size(member.as_ref())).sum()
    } else if let Some(optional) = value.downcast_ref::<CelOptional<'_>>() {
        optional.option().map_or(0, size)
    } else {
        value.downcast_ref::<CelBytes<'_>>().map_or(0, |bytes| bytes.inner().len() / BYTES_PER_UNIT)
    }
}

type Outcome<'b, 'v> = Result<CowVal<'b, 'v>, ExecutionError>;

fn charge_for_value<'b, 'v>(mut arguments: Vec<CowVal<'b, 'v>>) -> Outcome<'b, 'v> {
    let value = arguments.swap_remove(0);
    charge(|| size(value.as_ref())).map(|()| value)
}

/// Charges for a whole loop before it starts. A map becomes its sorted keys, since the
/// interpreter would visit them in a random order.
fn charge_for_loop<'b, 'v>(mut arguments: Vec<CowVal<'b, 'v>>) -> Outcome<'b, 'v> {
    let body = arguments[1].downcast_ref::<CelInt>().map_or(1, |nodes| *nodes.inner() as usize);
    let range = arguments.swap_remove(0);
    charge(|| body * range.as_sizer().map_or(1, |sized| *sized.size().inner() as usize))?;
    let Some(map) = range.downcast_ref::<CelMap<'_>>() else { return Ok(range) };
    let mut keys: Vec<_> = map.inner().keys().collect();
    keys.sort();
    Ok(CowVal::owned(CelList::from(keys.iter().map(|key| key.inner().clone_as_boxed()).collect::<Vec<_>>())))
}

/// Takes the name, the receiver and the arguments of a [`QUADRATIC`] function, and calls it.
fn charge_for_product<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> Outcome<'b, 'v> {
    let mut arguments = arguments.into_iter();
    let name = arguments.next().and_then(|name| Some(name.downcast_ref::<CelString<'_>>()?.inner().to_owned()));
    let values: Vec<_> = arguments.collect();
    let lengths =
        values[1..].iter().filter_map(|value| value.downcast_ref::<CelString<'_>>()).map(|text| text.inner().len());
    charge(|| size(values[0].as_ref()).saturating_mul(1 + lengths.max().unwrap_or(0)))?;

    let mut context = Context::with_env(Arc::clone(&ENVIRONMENT));
    let mut args = Vec::new();
    for (at, value) in values.into_iter().enumerate() {
        context.add_variable_as_val(format!("@{at}"), value.into_owned());
        args.push(IdedExpr { id: 0, expr: Expr::Ident(format!("@{at}")) });
    }
    let call = CallExpr { func_name: name.unwrap_or_default(), target: Some(Box::new(args.remove(0))), args };
    let call = IdedExpr { id: 0, expr: Expr::Call(call) };
    let result: Box<dyn Val> = context.resolve(&call)?.try_into()?;
    Ok(CowVal::Owned(result))
}

/// The library's `matches` compiles a pattern of any size.
fn bounded_matches<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> Outcome<'b, 'v> {
    let unusable = || ExecutionError::function_error("matches", "");
    let text = |at: usize| arguments[at].downcast_ref::<CelString<'_>>().map(CelString::inner).ok_or_else(unusable);
    let (subject, pattern) = (text(0)?, text(1)?);
    charge(|| UNITS_PER_REGEX + subject.len() * (1 + pattern.len() / BYTES_PER_UNIT))?;
    Ok(CowVal::owned(CelBool::from(compiled(pattern).ok_or_else(unusable)?.is_match(subject))))
}

/// A pattern is charged for whether or not it was kept, so that the same input always stops at the same point.
fn compiled(pattern: &str) -> Option<Arc<regex::Regex>> {
    static KEPT: Mutex<Vec<Arc<regex::Regex>>> = Mutex::new(Vec::new());
    let kept = || KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(regex) = kept().iter().find(|regex| regex.as_str() == pattern) {
        return Some(Arc::clone(regex));
    }
    let mut builder = regex::RegexBuilder::new(pattern);
    let regex = Arc::new(builder.size_limit(MOST_REGEX_BYTES).dfa_size_limit(MOST_REGEX_BYTES).build().ok()?);
    let mut kept = kept();
    kept.insert(0, Arc::clone(&regex));
    kept.truncate(MOST_REGEXES_KEPT);
    Some(regex)
}

pub(super) static ENVIRONMENT: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut environment = Env::stdlib();
    let declared = environment.add_extension(cel::extensions::strings).and_then(|()| {
        environment.add_overload("@value", "@value", vec![DYN_TYPE], charge_for_value)?;
        environment.add_overload("@loop", "@loop", vec![DYN_TYPE, DYN_TYPE], charge_for_loop)?;
        for count in 2..=5 {
            let arguments = std::iter::repeat_with(|| DYN_TYPE).take(count).collect();
            environment.add_overload("@product", &format!("@product{count}"), arguments, charge_for_product)?;
        }
        environment.add_overload("@matches", "@matches", vec![DYN_TYPE, DYN_TYPE], bounded_matches)
    });
    debug_assert!(declared.is_ok(), "no standard function starts with @");
    Arc::new(environment)
});

fn wrap(expression: &mut IdedExpr, function: &str, second: Option<Expr>) {
    let mut args = vec![std::mem::take(expression)];
    args.extend(second.map(|expr| IdedExpr { id: 0, expr }));
    expression.expr = Expr::Call(CallExpr { func_name: function.to_owned(), target: None, args });
}

/// Whether this only borrows a part of a variable, which costs nothing however large the part is.
fn is_borrowed(expression: &IdedExpr) -> bool {
    match &expression.expr {
        Expr::Ident(_) => true,
        Expr::Select(select) => is_borrowed(&select.operand),
        _ => false,
    }
}

fn is_accumulator(expression: &IdedExpr) -> bool {
    matches!(&expression.expr, Expr::Ident(name) if name.starts_with('@'))
}

/// Adds the charges to a program, and returns its number of nodes.
pub(super) fn instrument(expression: &mut IdedExpr) -> usize {
    let (inner, is_charged) = match &mut expression.expr {
        Expr::Ident(name) => (0, !name.starts_with('@') && !BUILT_IN_NAMES.contains(&name.as_str())),
        Expr::Select(select) if is_borrowed(&select.operand) => (0, !select.test),
        Expr::Select(select) => (instrument(&mut select.operand), false),
        Expr::Call(call) => instrument_call(call),
        Expr::Comprehension(each) => {
            let body = instrument(&mut each.loop_step);
            let range = instrument(&mut each.iter_range);
            wrap(&mut each.iter_range, "@loop", Some(Expr::Literal(LiteralValue::Int(CelInt::from(body as i64)))));
            (body + range, true)
        }
        Expr::List(list) => (list.elements.iter_mut().map(instrument).sum(), false),
        Expr::Map(map) => {
            let entry = |entry: &mut cel::common::ast::IdedEntryExpr| match &mut entry.expr {
                EntryExpr::MapEntry(entry) => instrument(&mut entry.key) + instrument(&mut entry.value),
                EntryExpr::StructField(_) => 0,
            };
            (map.entries.iter_mut().map(entry).sum(), false)
        }
        Expr::Literal(LiteralValue::String(text)) => (text.inner().len() / BYTES_PER_UNIT, false),
        Expr::Literal(LiteralValue::Bytes(bytes)) => (bytes.inner().len() / BYTES_PER_UNIT, false),
        Expr::Literal(_) | Expr::Struct(_) | Expr::Unspecified => (0, false),
    };
    if is_charged {
        wrap(expression, "@value", None);
    }
    1 + inner
}

fn instrument_call(call: &mut CallExpr) -> (usize, bool) {
    let name = call.func_name.as_str();
    let only_looks_in = [operators::INDEX, operators::OPT_INDEX, operators::OPT_SELECT].contains(&name);
    // The interpreter recognises a loop's step by its form, and the items are charged anyway.
    let is_loop_step = call.args.iter().any(is_accumulator);
    let mut nodes = 0;
    for (at, operand) in call.target.as_deref_mut().into_iter().chain(&mut call.args).enumerate() {
        let is_free = at == 0 && only_looks_in && is_borrowed(operand);
        nodes += if is_free { 1 } else { instrument(operand) };
    }
    if name == "matches" {
        call.args.splice(0..0, call.target.take().map(|target| *target));
        call.func_name = "@matches".to_owned();
    } else if let Some(target) = call.target.take_if(|_| QUADRATIC.contains(&name)) {
        let name = Expr::Literal(LiteralValue::String(CelString::from(name.to_owned())));
        call.args.splice(0..0, [IdedExpr { id: 0, expr: name }, *target]);
        call.func_name = "@product".to_owned();
    }
    (nodes, !is_loop_step)
}
