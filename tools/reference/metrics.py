"""The metrics and the alerts. A metric's name, type, unit and first sentence are in the code, below such a comment:

    // Metric (TOPIC) by label, label. More about it.

tests/observability/test_metric_names.py compares the page's names and labels with those of a real scrape.
"""

import re
from collections.abc import Iterator

import yaml

from markup import code, document, heading, prose, sentence, table
from sources import Note, SourceError, about, all_notes, check_topics, read, required, rust_files

ALERTS = "deploy/prometheus/alerts.yaml"
TOPICS = ("decisions", "the whole database", "each replica", "each agent")
# A call of the SDK's builder, or of a closure around one, such as `counter("a.b", "Its description")`.
DEFINITION = re.compile(r'(counter|gauge|histogram|duration)\(\s*"(\w+(?:\.\w+)+)"')
SUFFIXES = {"s": "_seconds", "By": "_bytes"}


def row(note: Note) -> tuple[str, list[str]]:
    """The metric's name in the code, and its row."""
    definition = DEFINITION.search(note.code)
    comment = re.fullmatch(r"(?:by ([\w, ]+))?\.(.*)", note.text)
    if not definition or not comment:
        raise SourceError(f"{note.place}: expected `by label, label. More.` above the definition of a metric")
    builder, name = definition.groups()
    rest = DEFINITION.split(note.code[definition.end() :], maxsplit=1)[0]

    if arguments := re.match(r',\s*(?:"(\w*)",\s*)?"([^"]+)"', rest):
        unit, description = "s" if builder == "duration" else arguments[1], arguments[2]
    else:
        options = dict(re.findall(r'\.with_(unit|description)\("([^"]*)"\)', rest.partition(".build()")[0]))
        unit, description = options.get("unit"), required(options.get("description"), f"description of {name}")

    if note.code[: definition.start()].endswith("up_down_"):
        builder = "gauge"
    kind = "histogram" if builder == "duration" else builder
    scraped = name.replace(".", "_") + SUFFIXES.get(unit or "", "") + "_total" * (kind == "counter")
    labels = ", ".join(map(code, (comment[1] or "").split(", ")))
    return name, [code(scraped), kind, labels, f"{sentence(description)} {prose(comment[2])}".strip()]


def metric_sections() -> Iterator[str]:
    found = all_notes("Metric")
    check_topics(found, TOPICS)
    rows = [(note.topic, *row(note)) for note in found]
    defined = sorted(name for source in rust_files().values() for _, name in DEFINITION.findall(source))
    described = [name for _, name, _ in rows]
    if wrong := [name for name in defined if described.count(name) != 1]:
        raise SourceError(f"each of these needs one `// Metric (…)` comment: {', '.join(wrong)}")
    for topic in TOPICS:
        yield heading(topic)
        yield prose(about(topic))
        yield table(["Metric", "Type", "Labels", "Meaning"], (cells for of, _, cells in rows if of == topic))


def without_templates(summary: str) -> str:
    """Writes each label's name in capitals for its value, and leaves out the parts that are shown only sometimes."""

    def placeholder(template: re.Match[str]) -> str:
        label = re.search(r"\$labels\.(\w+)", template[0])
        return (label[1] if label else "value").upper()

    summary = re.sub(r"(?s)\{\{-? *(?:if|with) .*?\{\{-? *end *-?\}\}", "", summary)
    return re.sub(r"(?s)\{\{.*?\}\}", placeholder, summary)


def alert_rows() -> Iterator[list[str]]:
    for group in yaml.safe_load(read(ALERTS))["groups"]:
        for rule in group["rules"]:
            name, annotations = rule["alert"], rule.get("annotations", {})
            summary = required(annotations.get("summary"), f"summary of {name}")
            runbook = required(annotations.get("runbook"), f"runbook of {name}")
            yield [
                f"[{name}](../{runbook.removeprefix('docs/')})",
                rule["labels"]["severity"],
                prose(without_templates(summary)),
                code(" ".join(rule["expr"].split())),
                rule.get("for", ""),
            ]


def page() -> str:
    blocks = [
        prose(required(about("metrics"), "`About (metrics):` comment")) + " See also [limits](limits.md#metrics).",
        *metric_sections(),
        "## Alerts",
        f"These are the rules of [{ALERTS}](../../{ALERTS}). Each name leads to its section of the runbook.",
        table(["Alert", "Severity", "Summary", "Condition", "For"], alert_rows()),
    ]
    return document("Metrics and alerts", f"the `Metric (…)` comments in the Rust code, and {ALERTS}", blocks)
