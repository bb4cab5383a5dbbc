use super::*;
use crate::document::json;

fn compile(source: &str) -> Result<Expression, Vec<String>> {
    let mut definitions = Definitions::default();
    for (head, body) in [
        ("two", "next.n + 1 // a comment"),
        ("twice(x)", "x * two"),
        ("among(x, xs)", "xs.exists(i, i.x == x)"),
        ("ping", "pong"),
        ("pong", "ping"),
        ("double4(x)", "[x, x, x, x]"),
    ] {
        definitions.add(head, body).unwrap();
    }
    Expression::compile(source, Variable::OF_A_DECISION, &["sync".into()], &definitions)
}

fn run(source: &str) -> String {
    let next = r#"{"n":1,"token":"hunter2","m":{"c":3,"a":1,"b":2},"l":[{"x":1},{"x":2}],"s":"a-B-c"}"#;
    let next = json::parse_document(next).unwrap();
    match compile(source).unwrap().evaluate(&|_| Binding::Json(next.clone())) {
        Ok(value) => value.unwrap_or_default().to_string(),
        Err(error) => error.problem.to_string(),
    }
}

#[test]
fn standard_cel_works_through_the_meter() {
    for (source, value) in [
        ("next.n + 1", "2"),
        ("next.?missing.?x", "null"),
        ("next.?m.?a.orValue(0) + next.m['b'] + next.l[1].x", "5"),
        ("has(next.m.a) && !has(next.m.z) && has(next.l) && size(next.m) == 3", "true"),
        ("next.m.map(k, k)", r#"["a","b","c"]"#),
        ("next.l.filter(i, i.x > 1).map(i, i.x * 2)", "[4]"),
        ("next.l.exists_one(i, i.x == 1) && next.l.all(i, i.x in [1, 2.0])", "true"),
        ("next.s.lowerAscii().replace('-', '.').split('.').join('')", r#""abc""#),
        ("next.s.matches('^a-[A-Z]') && next.s.indexOf('B') == 2", "true"),
        ("optional.of(1).value() == 1 && type(next.n) == int", "true"),
        ("duration('1h') + duration('30m')", r#""5400s""#),
    ] {
        assert_eq!(run(source), value, "{source}");
    }
}

#[test]
fn an_error_names_its_cause_and_quotes_no_data() {
    assert!(run("next.autoscalling.enabled").starts_with("reads `autoscalling`, which is missing"));
    assert_eq!(run("next.m[next.token]"), "reads a key that is missing");
    assert_eq!(run("int(next.token)"), "gave `int` a value that it cannot use");
    assert_eq!(run("next.token > 0"), "cannot apply `>` to string and int");
    assert_eq!(run("next.token + 1"), "cannot add string and int");
}

#[test]
fn unknown_names_are_found_before_anything_runs() {
    let problems = compile("nxet.a && overrides.snyc && next.l.exists(i, j.startWith('x'))").unwrap_err().join("\n");
    for expected in ["did you mean `next`?", "did you mean `sync`?", "did you mean `startsWith`?", "unknown name `j`"] {
        assert!(problems.contains(expected), "{problems}");
    }
}

#[test]
fn size_and_depth_are_limited() {
    for source in [format!("{}1{}", "(".repeat(1_000), ")".repeat(1_000)), "1+".repeat(2_000) + "1", "!".repeat(5_000)]
    {
        let outcome = compile(&source).map(|expression| expression.evaluate(&|_| Binding::Json(Value::Null)));
        assert!(matches!(outcome, Err(_) | Ok(Ok(Some(Value::Int(1))))), "{outcome:?}");
    }
    assert!(compile(&("1+".repeat(2_000) + "1")).unwrap_err()[0].contains("limit"));
}

#[test]
fn runaways_are_stopped() {
    let ten = "[0,1,2,3,4,5,6,7,8,9]";
    let loops = (0..12).fold("false".to_owned(), |body, _| format!("{ten}.exists(i, {body})"));
    let doubling = format!("['xxxxxxxx']{}", ".map(s, s + s + s + s)".repeat(25));
    let replacing = format!("'xxxxxxxxxx'{}", format!(".replace('x', '{}')", "x".repeat(100)).repeat(8));
    let lists = format!("[[1]]{}", ".map(l, [l, l, l, l])".repeat(25));
    let regexes = (0..4).fold(r"'a'.matches('b{100}')".to_owned(), |body, _| format!("{ten}.exists(i, {body})"));
    for source in [loops, doubling, replacing, lists, regexes] {
        assert_eq!(run(&source), "was stopped for doing too much work", "{source}");
    }
}

#[test]
fn many_modest_evaluations_share_one_budget() {
    let expression = compile("size(next.l.map(i, i)) > 0").unwrap();
    let next = Value::object([("l", Value::list((0..20_000).map(Value::Int)))]);
    let evaluate =
        |times| within_budget(|| (0..times).all(|_| expression.holds(&|_| Binding::Json(next.clone())).is_ok()));
    assert_eq!(evaluate(5), Ok(true));
    assert_eq!(evaluate(500), Err(TooMuchWork));
}

#[test]
fn a_definition_stands_for_its_value_and_captures_no_name() {
    for (source, value) in [
        ("two * 3", "6"),
        ("twice(1 + twice(2))", "10"),
        ("[7].map(two, two)", "[7]"),
        ("[{'n': 7}].map(next, two)", "[2]"),
        ("[{'x': 2}, {'x': 3}].map(i, among(i.x, next.l))", "[true,false]"),
        ("['two', r'\\', \"two's\", {'two': two}.two]", r#"["two","\\","two's",2]"#),
    ] {
        assert_eq!(run(source), value, "{source}");
    }
    assert_eq!(compile("twice(live.a)").unwrap().source(), "((live.a) * (next.n + 1))");
}

#[test]
fn a_definition_that_is_misused_or_never_ends_is_refused() {
    let explosive = format!("{}1{}", "double4(".repeat(12), ")".repeat(12));
    for (source, cause) in
        [("twice", "write `twice(x)`"), ("twice(1, 2)", "write `twice(x)`"), ("ping", "circle"), (&explosive, "4 KiB")]
    {
        assert!(compile(source).unwrap_err()[0].contains(cause), "{source}");
    }
    for (head, cause) in
        [("live", "has a meaning"), ("f(item)", "has a meaning"), ("a-b", "letters"), ("f(a, a)", "twice")]
    {
        assert!(Definitions::default().add(head, "1").unwrap_err().contains(cause), "{head}");
    }
}
