"""Set the course up in .venv, if that is not done yet, and start it.

python start.py          open the lessons in JupyterLab
python start.py test     run the tests, and every lesson
python start.py WORDS    run `rlkit WORDS`; try --help
"""

import hashlib
import os
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
INSTALLED = VENV / "rlkit-installed"  # what was installed, written once it all is
UNFINISHED = VENV / "rlkit-unfinished"  # there only while an install is under way


def fingerprint() -> str:
    """Changes when the dependencies do, or when the folder moves."""
    pins = [(ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt")]
    return hashlib.sha256(b"".join([bytes(ROOT), *pins])).hexdigest()


def usable() -> bool:
    """Whether .venv has a Python that starts, with pip, and no half-installed packages."""
    if UNFINISHED.exists() or not PYTHON.exists():
        return False
    return subprocess.run([PYTHON, "-c", "import pip"], capture_output=True).returncode == 0


def install(extra: str) -> None:
    """Install the course, with an optional extra such as "test", unless that is current."""
    if not usable():
        print("Making .venv. The first install takes a few minutes.", flush=True)
        if subprocess.run([sys.executable, "-m", "venv", "--clear", VENV]).returncode:
            sys.exit("Could not make .venv. On Debian or Ubuntu: sudo apt install python3-venv")
    done = INSTALLED.read_text().split() if INSTALLED.exists() else []
    done = done if fingerprint() in done else []
    if done and extra in ["", *done]:
        return
    UNFINISHED.touch()
    target = f".[{extra}]" if extra else "."
    pip = [str(PYTHON), "-m", "pip", "install", "-c", "constraints.txt", "-e", target]
    status = subprocess.run(pip, cwd=ROOT).returncode
    if status >= 0:  # pip ended by itself, so what was installed before is still whole
        UNFINISHED.unlink()
    if status:
        sys.exit("The install failed; pip says why above. See docs/install.md, then try again.")
    INSTALLED.write_text(" ".join({*done, fingerprint(), extra}))


def main(words: "list[str]") -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 - this file is what an older Python meets first
        sys.exit("The course needs Python 3.11 or later. This is " + sys.version.split()[0])
    command, *rest = words or ["lab"]
    install(command if command in ("test", "grade") else "")
    signal.signal(signal.SIGINT, lambda *_: None)  # from here, Ctrl-C is the child's to answer
    if command == "test":
        pytest = [str(PYTHON), "-m", "pytest", "-n", "2", "--dist", "loadfile", *rest]
        one_thread = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}  # for each of the two
        return subprocess.run(pytest, cwd=ROOT, env={**os.environ, **one_thread}).returncode
    env = {**os.environ, "RLKIT_COMMAND": "python start.py"}  # for the advice that it prints
    return subprocess.run([PYTHON, "-m", "rlkit", command, *rest], env=env).returncode


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit("Stopped. Run the same command again to finish setting up.")
    except OSError as error:
        sys.exit(f"Could not set up in {ROOT}: {error}")
