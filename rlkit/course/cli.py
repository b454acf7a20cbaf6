"""The `rlkit` command: open, lay out, run and grade the lessons."""

import argparse
import os
import sys
import time
from importlib.util import find_spec
from pathlib import Path

from rlkit.course.lessons import find_lessons, lesson_folder
from rlkit.files import as_path

COMMAND = os.environ.get("RLKIT_COMMAND", "rlkit")  # start.py sets it: `rlkit` is not on its PATH

# Each command imports what it needs, so that `doctor` still runs when Jupyter is broken.


def lab(args: argparse.Namespace) -> int:
    """Open the lessons in JupyterLab. Further options are passed on to it."""
    from jupyterlab.labapp import LabApp

    folder = as_path(args.dir) if args.dir else lesson_folder(writable=True)
    if not folder.is_dir():
        raise ValueError(f"There is no folder {folder}. Make it with: {COMMAND} init {folder}")
    options = [
        "--ip=127.0.0.1",
        f"--ServerApp.root_dir={folder.resolve()}",
        # These two would otherwise go to the network.
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
        *[f"--LabApp.default_url=/lab/tree/{path.name}" for path in find_lessons([], folder)[:1]],
    ]
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # as in a container
        options.append("--allow-root")
    # Our one setting there stops the question about Jupyter's news, which covers the chooser.
    settings = [os.environ.get("JUPYTER_CONFIG_PATH"), str(Path(__file__).parent / "jupyter")]
    os.environ["JUPYTER_CONFIG_PATH"] = os.pathsep.join(filter(None, settings))
    given = {option.partition("=")[0] for option in args.more}
    LabApp.launch_instance([o for o in options if o.partition("=")[0] not in given] + args.more)
    return 0


def init(args: argparse.Namespace) -> int:
    """Lay out the lessons and their data in a folder. Nothing in it is overwritten."""
    from rlkit.course.editions import lay_out

    added, left = lay_out(as_path(args.dir), args.exercises)
    edition = "exercise" if args.exercises else "worked"
    print(f"Added {len(added)} files of the {edition} edition to {args.dir}.")
    for path in left:
        print(f"Left as it was: {path}")
    print(f'Open the lessons with: {COMMAND} lab "{args.dir}"')
    return 0


def run(args: argparse.Namespace) -> int:
    """Execute lessons without a browser, and write them as HTML. The notebooks are not changed."""
    from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError

    from rlkit.course.exporting import export
    from rlkit.course.running import execute, read_notebook

    paths, failed = find_lessons(args.lessons, args.dir or lesson_folder()), 0
    if not paths:
        raise ValueError(f"There are no lessons in {args.dir}. Add them with `rlkit init`.")
    for number, path in enumerate(paths, 1):
        print(f"[{number}/{len(paths)}] {path.stem}", flush=True)
        notebook, start = read_notebook(path), time.perf_counter()
        try:
            execute(notebook, path.parent)
        except (CellExecutionError, CellTimeoutError, DeadKernelError) as error:
            failed += 1
            print(f"  Stopped early. {error}", file=sys.stderr)
        page = args.out / (path.stem + (".slides.html" if args.slides else ".html"))
        export(notebook, page, args.slides)
        print(f"  {time.perf_counter() - start:.0f} s, written to {page}")
    return 1 if failed else 0


def doctor(args: argparse.Namespace) -> int:
    """Check the install, and say how to mend what is wrong."""
    from rlkit.course.doctor import examine

    return 0 if examine() else 1


def grade(args: argparse.Namespace) -> int:
    """Mark a folder of handed-in notebooks. This runs the students' code with your rights."""
    if not find_spec("nbgrader"):
        raise ValueError('Grading needs nbgrader. In the project\'s folder: pip install ".[grade]"')
    from rlkit.course.grading import grade_folder

    table = grade_folder(as_path(args.dir), args.out, args.timeout, args.jobs)
    print(f"Wrote {len(table)} rows to {args.out / 'grades.csv'}, and feedback beside it.")
    return 0


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="rlkit", description=__doc__)
    choices = parser.add_subparsers(required=True, metavar="COMMAND")
    add = {}
    for command in (lab, init, run, doctor, grade):
        sub = choices.add_parser(
            command.__name__, help=command.__doc__, description=command.__doc__
        )
        sub.set_defaults(command=command)
        add[command] = sub.add_argument
    add[lab]("dir", nargs="?", metavar="DIR")
    add[init]("dir", metavar="DIR")
    add[init]("--exercises", action="store_true", help="stubs to fill in, and no solutions")
    add[run]("lessons", nargs="*", metavar="LESSON", help="a number, name or path (default: all)")
    add[run]("--dir", type=as_path, help="the folder that holds the lessons")
    add[run]("--out", type=as_path, default=Path("build/html"), help="default: build/html")
    add[run]("--slides", action="store_true", help="write slides instead of pages")
    add[grade]("dir", metavar="DIR")
    add[grade]("--out", type=as_path, default=Path("grades"), help="default: grades")
    add[grade]("--timeout", type=int, default=30, help="seconds for each cell (default: 30)")
    add[grade]("--jobs", type=int, default=2, help="hand-ins to run at once (default: 2)")

    args, more = parser.parse_known_args(argv)
    args.more = more
    if args.more and args.command is not lab:
        parser.error(f"unrecognized arguments: {' '.join(args.more)}")
    try:
        return args.command(args)
    except (ValueError, OSError) as error:
        print(f"rlkit: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
