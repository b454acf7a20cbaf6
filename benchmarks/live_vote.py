"""Trials of `rlkit live`, on loopback. Every phone and judge is simulated.

python benchmarks/live_vote.py load      300 phones, an answer every 3 s for 2 minutes
python benchmarks/live_vote.py growth    a class of 6,000 stored answers, and one of 60,000
python benchmarks/live_vote.py kills     the server killed 30 times in mid-vote
python benchmarks/live_vote.py disk      a full disk. Give --scratch a disk of a few megabytes
python benchmarks/live_vote.py learning  a rehearsal of 2 minutes on each of 10 seeds
"""

import argparse
import asyncio
import gc
import shutil
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
import torch
from live_phones import Phone, Server, post
from wishes import TUNED_ON

import rlkit
from rlkit.course.live.tasks import TASKS
from rlkit.language.reviews import NOUNS, true_score
from rlkit.preferences.comparisons import Text
from rlkit.preferences.pooling import pool_logs
from rlkit_teach.live.ballots import Ballot
from rlkit_teach.live.folders import open_room


def audit(folder: Path, phones: list[Phone]) -> str:
    """Set what the phones were told against what lesson 11 would read."""
    stored = defaultdict(list)
    for label in pool_logs(folder).labels:
        stored[label.judge].append(label.p_a)
    both = [(phone.confirmed, stored[phone.who["nickname"]]) for phone in phones]
    lost = sum(max(len(told) - len(kept), 0) for told, kept in both)
    doubled = sum(max(len(kept) - len(told), 0) for told, kept in both)
    refused = sum((phone.refusals for phone in phones), Counter())
    return (
        f"{sum(len(told) for told, _ in both)} confirmed, {lost} lost, {doubled} doubled, "
        f"{sum(told != kept for told, kept in both)} logs that differ. Refused: {dict(refused)}"
    )


async def crowd(server: Server, phones: list[Phone], seconds: float) -> dict[str, float]:
    """Let the phones vote, with the projector's and the teacher's pages open."""
    await phones[0].ready()
    await asyncio.gather(*(phone.ready() for phone in phones))
    stop, memory, end = asyncio.Event(), 0.0, time.monotonic() + seconds
    cpu = server.cpu_seconds()
    voting = asyncio.gather(*(phone.vote(3, stop) for phone in phones))
    while time.monotonic() < end:
        screen = await post(server.screen, {}) or {}
        await post(server.teacher, {"action": "look"})
        memory = max(memory, server.megabytes())
        await asyncio.sleep(min(1, end - time.monotonic()))
    stop.set()
    await voting
    waits = np.concatenate([phone.waits for phone in phones])
    found = {"median s": np.median(waits), "95% s": np.quantile(waits, 0.95), "most s": waits.max()}
    found["CPU ms each"] = 1000 * (server.cpu_seconds() - cpu) / len(waits)
    return found | {"in 0.3 s": np.mean(waits <= 0.3), "MB": memory, "rounds": screen["rounds"]}


async def load(folder: Path, args: Any) -> None:
    with Server(folder, "--seed=1000", f"--task={args.task}") as server:
        phones = [Phone(server.join, i) for i in range(300)]
        print(pd.Series(await crowd(server, phones, 120)).round(3).to_string())
    print(audit(folder, phones))


async def growth(folder: Path, args: Any) -> None:
    rows = {}
    for each in (30, 300):
        fill(place := folder / str(each), judges=200, each=each)
        start = time.perf_counter()
        with Server(place) as server:
            row = {"start s": time.perf_counter() - start}
            row["start CPU s"] = server.cpu_seconds()
            row |= await crowd(server, [Phone(server.join, i) for i in range(200)], 20)
        rows[200 * each] = row
        print(f"{200 * each:,} stored answers: done", flush=True)
    table = pd.DataFrame(rows)
    print(table.assign(ratio=table[60_000] / table[6000]).round(3))


def fill(folder: Path, judges: int, each: int) -> None:
    """A kart class of `each` answers from every judge, with new pairs as often as usual."""
    with open_room(folder, seed=1000) as room, patch("os.fsync", int):  # this part is not timed
        room.clock, learner = count().__next__, TASKS["kart"].learner(1000, folder / ".agent.pt")
        seats, rng = [room.join(f"{j}") for j in range(judges)], np.random.default_rng(1000)
        pairs = [pair for _ in range(8) for pair in learner.ask([], learner.fit([]), 40)]
        clips = list({clip: None for pair in pairs for clip in pair})
        for turn in range(each):
            a, b = rng.permutation(len(clips))[:80].reshape(2, -1)
            room.offer(Ballot((clips[i], clips[j])) for i, j in zip(a, b, strict=True))
            for seat in seats:
                room.click(seat, turn, room.look(seat).key, str(rng.choice(["a", "b"])))


async def kills(folder: Path, args: Any) -> None:
    rng, stop = np.random.default_rng(1000), asyncio.Event()
    with Server(folder, "--seed=1000", f"--task={args.task}") as server:
        phones = [Phone(server.join, i) for i in range(100)]
        await asyncio.gather(*(phone.ready() for phone in phones))
        voting = asyncio.gather(*(phone.vote(1.1, stop) for phone in phones))
        await asyncio.sleep(2)
    addresses = {server.join}
    for kill in range(1, 31):  # leaving the block kills it, with SIGKILL
        with await asyncio.to_thread(Server, folder) as server:
            addresses.add(server.join)
            await asyncio.sleep(rng.uniform(1, 4))
            if kill == 30:
                stop.set()
                await voting
    print(f"30 kills, {len(addresses)} address. Clicks sent again: {sum(p.resent for p in phones)}")
    print(audit(folder, phones))


async def disk(folder: Path, args: Any) -> None:
    if shutil.disk_usage(folder.parent).free > 50e6:
        raise SystemExit("This trial fills a disk. Give --scratch one with under 50 MB free.")
    filler = folder.parent / "filler"
    with Server(folder, "--seed=1000", f"--task={args.task}") as server:
        phones = [Phone(server.join, i) for i in range(20)]
        for stage in ("Before", "Full", "Freed"):
            if stage == "Full":
                with suppress(OSError):
                    filler.write_bytes(bytes(50_000_000))
            for _ in range(5):
                await asyncio.gather(*(phone.answer() for phone in phones), asyncio.sleep(1.1))
            print(f"{stage}: {audit(folder, phones)}")
            filler.unlink(missing_ok=True)


async def learning(folder: Path, args: Any) -> None:
    rows = {}
    for seed in range(1000, 1000 + args.seeds):
        place = folder / f"{seed}_rehearsal"
        with Server(place, f"--seed={seed}", f"--task={args.task}", "--rehearse=30") as server:
            watch = watch_writer(server) if args.task == "text" else watch_agent(place, args.task)
            while not any(place.glob("judge_*.jsonl")):
                await asyncio.sleep(0.05)
            rows[seed] = await watch
        print(seed, rows[seed], flush=True)
    print(pd.DataFrame(rows).T.describe().round(2))


async def watch_agent(folder: Path, task: str) -> dict[str, float]:
    """When a saved agent first reaches the mark, and how the one at 2 minutes does."""
    env, _, measure, mark = TUNED_ON["laps" if task == "kart" else task]
    start, reached, path = time.monotonic(), np.inf, folder / ".agent.pt"

    def result() -> float:
        return measure(
            rlkit.collect(env, rlkit.PPO.load(path, env, reward=None).policy, 20, 10_000)
        )

    while (now := time.monotonic() - start) < 115 and reached == np.inf:
        reached = now if path.exists() and result() >= mark else np.inf
        await asyncio.sleep(2)
    await asyncio.sleep(start + 120 - time.monotonic())
    return {"seconds to the mark": round(reached, 1), "at 2 minutes": round(result(), 2)}


async def watch_writer(server: Server) -> dict[str, float]:
    """The true score of the replies on the projector: before training, and in the second minute."""
    start, scores = time.monotonic(), {}
    while (now := time.monotonic() - start) < 120:
        screen = await post(server.screen, {}) or {}
        replies = [card["words"].lower().replace(".", " .") for card in screen["agent"]]
        if replies and (now > 60 or not screen["taught_by"]):
            scores[screen["taught_by"]] = true_score([*map(Text, NOUNS, replies)]).mean().item()
        await asyncio.sleep(1)
    before = scores.pop(0, np.nan)
    return {"before": round(before, 2), "second minute": round(np.mean([*scores.values()]), 2)}


if __name__ == "__main__":
    trials = {trial.__name__: trial for trial in (load, growth, kills, disk, learning)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trial", choices=trials)
    parser.add_argument("--task", choices=TASKS, default="kart")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--scratch", help="where to keep the class meanwhile")
    args = parser.parse_args()
    torch.set_num_threads(1)
    gc.freeze()  # a pause of the phones' own would be charged to the server
    with tempfile.TemporaryDirectory(dir=args.scratch) as scratch:
        asyncio.run(trials[args.trial](Path(scratch, "class"), args))
