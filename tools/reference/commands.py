"""Every command and flag, from the binary's `--help`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from markup import code, document, fenced, link, prose, sentence, table
from sources import HELP_WIDTH, SourceError, about, fieldwarden, required

# clap indents a name by two or six, and its help by more.
ENTRY = re.compile(r"(?:  | {6}(?=--))(\S.*?)(?: {2,}(.*))?")
OWN_ENTRIES_OF_CLAP = ("help", "-h, --help")

Entries = dict[str, str]


@dataclass
class Command:
    name: str
    about: list[str]
    usage: str
    subcommands: Entries = field(default_factory=dict)
    flags: dict[str, Entries] = field(default_factory=dict)
    # The blocks of Markdown that follow the flags, such as examples.
    ending: list[str] = field(default_factory=list)


def entries(lines: list[str], where: str) -> Entries:
    found: Entries = {}
    name = ""
    for line in lines:
        if entry := ENTRY.fullmatch(line):
            name = entry[1]
            found[name] = entry[2] or ""
        elif name:
            found[name] += "\n" + line.strip()
    for name, text in found.items():
        required(re.sub(r"\[[^]]*\]", "", text).strip(), f"help for {name} of `{where}`")
    return {name: text for name, text in found.items() if name not in OWN_ENTRIES_OF_CLAP}


def unwrapped(lines: list[str]) -> str:
    """Joins the lines of an example that clap has broken, so that it can be copied."""
    joined: list[str] = []
    previous = ""
    for line in filter(str.strip, lines):
        had_no_room = len(previous) + 1 + len(line.split()[0]) > HELP_WIDTH
        if joined and had_no_room and not line.startswith("  fieldwarden "):
            joined[-1] += " " + line.strip()
        else:
            joined.append(line.removeprefix("  "))
        previous = line
    return "\n".join(joined)


def parse(words: list[str]) -> Command:
    name = " ".join(["fieldwarden", *words])
    description, _, rest = fieldwarden(*words, "--help").partition("Usage: ")
    usage, *sections = re.split(r"\n\n(?=\S)", required(rest, f"usage of `{name}`").rstrip())
    paragraphs = required(description.strip(), f"description of `{name}`").split("\n\n")
    command = Command(name, paragraphs, "\n".join(line.strip() for line in usage.splitlines()))
    for section in sections:
        title, *lines = section.splitlines()
        if not title.endswith(":") or not lines:
            command.ending.append(prose(section))
        elif title == "Commands:":
            command.subcommands = entries(lines, name)
        elif lines[0].lstrip().startswith(("-", "<", "[")):
            command.flags[title.removesuffix(":")] = entries(lines, name)
        else:
            command.ending += [prose(title), fenced("sh", unwrapped(lines))]
    return command


def walk(words: list[str]) -> Iterator[Command]:
    command = parse(words)
    yield command
    for name in command.subcommands:
        yield from walk([*words, name])


def flag_row(name: str, text: str) -> list[str]:
    text, _, listed = text.partition("Possible values:")
    choices = re.findall(r"(?ms)^- ([\w-]+)(?:: +(.*?))?(?=\n- |\n\n|\n?\Z)", listed)
    text = " ".join([*text.split(), *listed.partition("\n\n")[2].split()])
    tag = re.compile(r" ?\[(env|default|possible values): ([^]]*)\]")
    tags = dict(tag.findall(text))
    if "possible values" in tags:
        choices = [(choice, "") for choice in tags["possible values"].split(", ")]
    meaning = sentence(tag.sub("", text))
    if choices:
        described = (code(choice) + (f" ({prose(gloss)})" if gloss else "") for choice, gloss in choices)
        meaning += f" One of {', '.join(described)}."
    default = tags.get("default", "")
    shown_default = prose(default) if " " in default else code(default)
    return [code(name), meaning, shown_default, code(tags.get("env", "").removesuffix("="))]


def flag_table(title: str, flags: Entries) -> str:
    return table([title, "Meaning", "Default", "Variable"], (flag_row(*flag) for flag in flags.items()))


def section(command: Command, shared: set[str]) -> Iterator[str]:
    yield from map(sentence, command.about)
    yield fenced("text", command.usage)
    if command.subcommands:
        rows = ([link(code(n), f"{command.name} {n}"), sentence(text)] for n, text in command.subcommands.items())
        yield table(["Command", "Meaning"], rows)
    for title, flags in command.flags.items():
        if own := {name: text for name, text in flags.items() if name not in shared}:
            yield flag_table(title, own)
    yield from command.ending


def page() -> str:
    root, *commands = walk([])
    required(commands, "commands in `fieldwarden --help`")

    def names(command: Command) -> set[str]:
        return {name for flags in command.flags.values() for name in flags}

    shared = set.intersection(*map(names, [root, *commands]))
    if not shared:
        raise SourceError("found no flags that all commands share")

    blocks = [*section(root, shared), prose(about("commands")), "## Flags of every command"]
    for title, flags in root.flags.items():
        if common := {name: text for name, text in flags.items() if name in shared}:
            blocks.append(flag_table(title, common))
    for command in commands:
        blocks += [f"{'#' * len(command.name.split())} {command.name}", *section(command, shared)]
    return document("Commands", "`fieldwarden --help`", blocks)
