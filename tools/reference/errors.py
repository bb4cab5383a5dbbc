"""Each code and reason of an error. A `// Cause: …` comment stands above one of the match arms that give the pair."""

import re

from markup import code, document, prose, table
from sources import SourceError, about, notes, read, required

STATUS = "src/grpc/status.rs"
PAIR = re.compile(r'Code::(\w+),\s*"(\w+)"')


def page() -> str:
    causes = {}
    for note in notes("Cause", STATUS):
        pair = PAIR.search(note.code)
        if not pair or (pair[1], pair[2]) in causes:
            raise SourceError(f"{note.place}: this cause is for no error, or for one that has a cause already")
        causes[pair[1], pair[2]] = note.text

    rows = [
        [
            code(re.sub(r"(?<=.)(?=[A-Z])", "_", status).upper()),
            code(reason),
            prose(required(causes.get((status, reason)), f"`// Cause:` comment for {reason} in {STATUS}")),
        ]
        for status, reason in sorted(set(PAIR.findall(read(STATUS))))
    ]
    introduction = prose(required(about("errors"), "`About (errors):` comment"))
    blocks = [f"{introduction} See also [limits](limits.md).", table(["Code", "Reason", "Cause"], rows)]
    return document("Errors", STATUS, blocks)
