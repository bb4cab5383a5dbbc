"""Measures fieldwarden beside Kubernetes server-side apply, and prints the figures and the targets as Markdown.

  .ci/install && . .ci/env
  cargo build --release
  python benches/compare --binary "$CARGO_TARGET_DIR/release/fieldwarden" --plot docs/performance.svg

Data goes under TMPDIR, which should be on a real disk. The exit status is 1 if a case could not be
measured or a call failed; a missed target does not change it.
"""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import broker
import kubernetes
import machine
import plot
import postgres
import report
from cases import CASES, Case
from figures import Figures, Results
from harness.processes import CommandError
from kubernetes import ApplyError
from peer import Peer


def main() -> int:
    options = parse_options()
    cases = [case for case in CASES if case.name in options.only]
    shared = [case for case in cases if case.has_peer]
    if shared and not (shutil.which("kube-apiserver") and shutil.which("etcd")):
        raise CommandError("kube-apiserver and etcd must be on PATH; run `.ci/install && . .ci/env`")
    description = machine.describe(options.binary, has_peer=bool(shared))

    results = Results()
    with postgres.running() as database:

        def measure(case: Case) -> Figures:
            if case.overloads and case.overloads not in results.broker:
                raise CommandError(f"it needs the figures of {case.overloads}")
            rate = round(10 * results.broker[case.overloads].rate) if case.overloads else None
            return broker.measure(options.binary, database, case, options.seconds, rate)

        measure_each("fieldwarden", cases, measure, results.broker)
    if shared:
        with kubernetes.running() as server:
            peer = Peer(server)
            measure_each("Kubernetes", shared, lambda case: peer.measure(case, options.seconds), results.peer)

    print(report.as_markdown(description, results))
    options.json.write_text(report.as_json(description, cases, options.seconds, results))
    print(f"wrote {options.json}", file=sys.stderr)
    if options.plot and results.broker.keys() & results.peer.keys():
        plot.draw(results, options.plot)
        print(f"wrote {options.plot}", file=sys.stderr)
    measured = [*results.broker.values(), *results.peer.values()]
    return int(len(measured) < len(cases) + len(shared) or any(figures.errors for figures in measured))


def measure_each(
    side: str, cases: Sequence[Case], measure: Callable[[Case], Figures], measured: dict[str, Figures]
) -> None:
    """Leaves out a case that fails, so that minutes spent on the others are not lost."""
    for case in cases:
        print(f"{side}, {case.name}: ", end="", file=sys.stderr, flush=True)
        try:
            measured[case.name] = measure(case)
            print(f"{report.number(measured[case.name].rate)} calls/s", file=sys.stderr)
        except (CommandError, ApplyError) as error:
            print(error, file=sys.stderr)


def parse_options() -> argparse.Namespace:
    names = [case.name for case in CASES]
    parser = argparse.ArgumentParser(
        prog="python benches/compare", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--binary", type=Path, required=True, metavar="PATH", help="a release build of fieldwarden")
    add("--seconds", type=int, default=5, metavar="N", help="how long each case is timed (default: %(default)s)")
    add("--only", nargs="+", choices=names, default=names, metavar="NAME", help="the cases to run: %(choices)s")
    default_json = Path(os.environ.get("CARGO_TARGET_DIR", tempfile.gettempdir()), "fieldwarden-compare.json")
    add("--json", type=Path, default=default_json, metavar="PATH", help="where the figures go (default: %(default)s)")
    add("--plot", type=Path, metavar="PATH", help="where to draw an SVG of the cases that run on both sides")
    options = parser.parse_args()

    options.binary = options.binary.resolve()
    if not shutil.which(options.binary):
        parser.error(f"{options.binary} is not a program")
    if options.seconds < 1:
        parser.error("--seconds must be at least 1")
    if options.plot and not any(case.has_peer for case in CASES if case.name in options.only):
        parser.error("--plot needs a case that runs on both sides")
    for path in filter(None, (options.json, options.plot)):
        if not path.parent.is_dir():
            parser.error(f"the folder {path.parent} does not exist")
    return options


if __name__ == "__main__":
    # Unwinding is what stops the servers.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(main())
    except (CommandError, ApplyError) as error:
        sys.exit(f"error: {error}")
    except subprocess.CalledProcessError as error:
        sys.exit(f"error: {error.cmd[0]} exited with {error.returncode}\n{error.stderr or ''}")
    except KeyboardInterrupt:
        sys.exit(130)
