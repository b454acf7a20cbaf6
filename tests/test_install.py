"""Each way to install, into a clean environment, used from outside the checkout."""

import os
import shutil
import subprocess
import sys
import time

import pytest

from rlkit.course.lessons import ROOT, find_lessons

pytestmark = pytest.mark.install


def run(*command, cwd, **variables):
    env = os.environ | variables
    result = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    return result.stdout


@pytest.fixture
def clone(tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_COMPILE", "0")  # most of an install's time, for files never imported
    run("git", "clone", "--quiet", ROOT, "a clone", cwd=tmp_path)
    yield tmp_path / "a clone"
    shutil.rmtree(tmp_path)  # each environment is over a gigabyte


def test_the_wheel_with_no_network_and_the_git_url(clone, tmp_path):
    run(sys.executable, "-m", "build", "--outdir", tmp_path, cwd=clone)
    (wheel,) = tmp_path.glob("*.whl")
    pins = ["-c", clone / "constraints.txt"]
    run(sys.executable, "-m", "pip", "wheel", *pins, "--wheel-dir", "wheels", wheel, cwd=tmp_path)
    run(sys.executable, "-m", "venv", "env", cwd=tmp_path)
    pip, rlkit = tmp_path / "env/bin/pip", tmp_path / "env/bin/rlkit"
    offline = ["--no-index", "--find-links", "wheels"]  # as the teacher's guide has it
    run(
        pip,
        "--isolated",
        "install",
        *offline,
        "rlkit-tutorials",
        cwd=tmp_path,
        PIP_CONFIG_FILE=os.devnull,
    )
    run(rlkit, "init", "course", "--exercises", cwd=tmp_path)
    run(rlkit, "run", "00", "04", cwd=tmp_path / "course")  # 04 reads the data folder
    assert "Not attempted" in (tmp_path / "course/build/html/00_start_here.html").read_text("utf-8")

    run(rlkit, "new", "mine/20_my_topic", cwd=tmp_path)  # a teacher's own lesson
    run(rlkit, "init", "students", "--from", "mine", "--exercises", cwd=tmp_path)
    assert (tmp_path / "students/20_my_topic.ipynb").is_file()
    run(rlkit, "run", "--from", "mine", cwd=tmp_path)
    assert "Right" in (tmp_path / "build/html/20_my_topic.html").read_text("utf-8")
    (tmp_path / "handins/ann").mkdir(parents=True)
    shutil.copy(tmp_path / "mine/20_my_topic.ipynb", tmp_path / "handins/ann")
    run(rlkit, "grade", "handins", "--from", "mine", cwd=tmp_path)
    assert "ann" in (tmp_path / "grades/grades.csv").read_text("utf-8-sig")

    run(pip, "uninstall", "--yes", "rlkit-tutorials", cwd=tmp_path)
    run(pip, "install", f"git+{clone.as_uri()}", cwd=tmp_path)
    run(rlkit, "init", "worked", cwd=tmp_path)
    assert len(find_lessons(folder=tmp_path / "worked")) == len(find_lessons())
    run(rlkit, "doctor", cwd=tmp_path)


def test_the_conda_route(clone, tmp_path):
    conda = shutil.which("micromamba") or shutil.which("conda")
    run(conda, "env", "create", "--yes", "-p", tmp_path / "env", "-f", "environment.yml", cwd=clone)
    run(conda, "run", "-p", tmp_path / "env", "rlkit", "run", "00", "03", cwd=clone)
    assert "Right." in (clone / "build/html/03_dqn_cartpole.html").read_text("utf-8")


def test_the_launcher_where_only_conda_forge_has_pytorch(clone):
    """An Intel Mac takes this route, and so does a Linux as old as this one claims to be."""
    old = "import platform; platform.libc_ver = lambda: ('glibc', '2.17')"
    launch = f"{old}; import runpy; runpy.run_path('start.py', run_name='__main__')"
    run(sys.executable, "-c", launch, "doctor", cwd=clone, RLKIT_CONDA_CHANNEL="conda-forge")
    assert any(clone.glob(".venv/conda-meta/pytorch-cpu-*"))
    assert "Making" not in run(sys.executable, "-c", launch, "run", "00", cwd=clone)


def test_the_launcher_recovers_from_being_killed_while_it_installs(clone):
    import psutil

    python = "/usr/bin/python3" if os.path.exists("/etc/debian_version") else sys.executable
    first = psutil.Popen([python, "start.py", "doctor"], cwd=clone, stdout=subprocess.DEVNULL)
    while not any(clone.glob(".venv/lib/*/site-packages/torch")):
        assert first.poll() is None
        time.sleep(0.1)
    for process in [first, *first.children(recursive=True)]:
        process.kill()
    first.wait()
    assert "Making" in run(python, "start.py", "doctor", cwd=clone)
    assert run(python, "start.py", "doctor", cwd=clone).startswith("ok")
