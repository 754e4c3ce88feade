"""The kinds of row in a table. Each lists the timings it needs as `entries`, and makes its cells from their results."""

import math
import re
from dataclasses import dataclass, field, replace
from itertools import pairwise

from benchmarks.pages import duration, figure, megabytes, power
from data_gen import Dataset

RELEASE = "fastroc, the release"


@dataclass(frozen=True)
class Entry:
    """One timing. Without `rounds`, it is warmed up and then repeated for a set time."""

    contender: str
    task: str
    data: Dataset
    rounds: int | None = None


@dataclass(frozen=True)
class Result:
    seconds: float
    figures: dict


@dataclass(frozen=True)
class Case:
    name: str
    task: str
    data: Dataset
    tolerance: float = field(default=1e-9, kw_only=True)  # between contenders' answers


@dataclass(frozen=True)
class Section:
    name: str
    cases: list
    page: str = "performance.md"
    default: bool = True
    environment: dict = field(default_factory=dict)

    def id(self, case, entry):
        words = f"{self.name} {case.name} {entry.task} {power(entry.data.rows)} {entry.contender}"
        return "-".join(re.findall(r"\w+", words))


def verdict(*met, lost=False):
    if lost:
        return "**slower than a peer**"
    return "" if not met else "met" if all(met) else "**missed**"


def over(other, own):
    """Another's time over ours."""
    return other and own and f"{figure(other.seconds / own.seconds)}x"


def fastest(results, entries):
    """Those of the entries that have a result, fastest first."""
    return sorted((entry for entry in entries if entry in results), key=lambda entry: results[entry].seconds)


@dataclass(frozen=True)
class Race(Case):
    """fastroc against peers. The target is the fastest peer's time over ours."""

    target: float | None = None
    peers: tuple = ()
    once: tuple = ()  # peers so slow that they get one round
    ours: tuple = ("fastroc", "fastroc, 1 thread")
    baselines: tuple = ()
    over_release: float | None = None  # the target for the release's time over ours
    peak: float = math.inf  # bytes

    def entry(self, contender):
        brief = contender in self.others and self.data.rows >= 1e6
        return Entry(contender, self.task, self.data, 1 if contender in self.once else 3 if brief else None)

    @property
    def entries(self):
        return [self.entry(name) for name in (self.ours[0], RELEASE, *self.ours[1:], *self.others)]

    @property
    def others(self):
        return *self.baselines, *self.peers, *self.once

    def row(self, results):
        def cell(entry):
            if result := results.get(entry):
                peak = result.figures.get("peak")
                return duration(result.seconds) + (f", {megabytes(peak)}" if peak else "")

        own, released = results.get(self.entry(self.ours[0])), results.get(self.entry(RELEASE))
        peers = fastest(results, map(self.entry, self.peers + self.once))
        named = [f"{entry.contender} {cell(entry)}" for entry in peers]
        ratio = own and peers and results[peers[0]].seconds / own.seconds
        target, met = [], []
        if self.target:
            target.append(f"{self.target}x")
            met.append(ratio and ratio >= self.target)
        if self.over_release:
            target.append(f"{self.over_release}x the release")
            met.append(own and released and released.seconds >= self.over_release * own.seconds)
        if self.peak < math.inf:
            target.append(f"under {megabytes(self.peak)}")
            met.append(own and own.figures["peak"] < self.peak)
        return {
            "work": self.name,
            "fastroc": cell(self.entry(self.ours[0])),
            "1 thread": cell(self.entry("fastroc, 1 thread")),
            "over the release": over(released, own),
            "NumPy": cell(self.entry("NumPy")),
            "fastest peer": named and named[0],
            "ratio": ratio and f"{figure(ratio)}x",
            "target": ", ".join(target),
            "result": ratio and verdict(*met, lost=ratio < 1),
            "other peers": "; ".join(named[1:]),
        }


@dataclass(frozen=True)
class Budget(Case):
    """fastroc's time, against a limit of `times` a baseline's time plus `seconds`."""

    baseline: tuple = ()  # its description, contender and task
    times: float = 1
    seconds: float = 0
    rounds: int | None = None

    @property
    def entries(self):
        own = Entry("fastroc", self.task, self.data, self.rounds)
        return [own, Entry(*self.baseline[1:], self.data)] if self.baseline else [own]

    def row(self, results):
        own, *others = (results[entry].seconds if entry in results else math.nan for entry in self.entries)
        base, more = sum(others), " more" if others else ""
        timed = not math.isnan(own + base)
        gap = duration(abs(own - base)) + (more if own >= base else " less")
        cost = gap if self.seconds else f"{own / base:.2f}x"
        return {
            "work": self.name,
            "fastroc": duration(own),
            "baseline": others and f"{self.baseline[0]} {duration(base)}",
            "cost": others and timed and cost,
            "at most": duration(self.seconds) + more if self.seconds else f"{self.times}x",
            "result": timed and verdict(own <= self.times * base + self.seconds),
        }


@dataclass(frozen=True)
class Binned(Case):
    """`BinnedAccumulator` against `Accumulator`, on the same updates."""

    @property
    def entries(self):
        return [
            Entry("fastroc", self.task, self.data),
            Entry(RELEASE, self.task, self.data),
            Entry("fastroc", "accumulated", self.data),
        ]

    def row(self, results):
        if not all(entry in results for entry in self.entries):
            return {"scores": self.name}
        binned, released, exact = map(results.get, self.entries)
        rate, ratio, width = (
            binned.figures["rows"] / binned.seconds,
            exact.seconds / binned.seconds,
            binned.figures["width"],
        )
        return {
            "scores": self.name,
            "binned": duration(binned.seconds),
            "rows a second": f"{figure(rate / 1e6)} million",
            "over the release": over(released, binned),
            "exact": duration(exact.seconds),
            "ratio": f"{figure(ratio)}x",
            "width of `auc_bounds`": f"{width:.1e}",
            "target": "200 million or 2x; width under 1e-4",
            "result": verdict(rate >= 2e8 or ratio >= 2, width < 1e-4),
        }


@dataclass(frozen=True)
class Limited(Case):
    """A process under a memory limit, against the release and against decoding its files alone."""

    peak: float = 1.3e9
    may_spill: bool = True
    times_release: bool = True
    over_release: float | None = None
    times_decoding: float | None = None

    NO_DISK = 1e6  # bytes, which leaves room for a file of bytecode

    @property
    def entries(self):
        contenders = ["fastroc", *[RELEASE] * self.times_release, *["PyArrow"] * bool(self.times_decoding)]
        return [Entry(contender, self.task, self.data, 1) for contender in contenders]

    def row(self, results):
        found = {entry.contender: results.get(entry) for entry in self.entries}
        own, released, decoding = map(found.get, ("fastroc", RELEASE, "PyArrow"))
        if not all(found.values()):
            return {"work": self.name, "time": own and duration(own.seconds)}
        targets = {f"under {megabytes(self.peak)}": own.figures["peak"] <= self.peak}
        if not self.may_spill:
            targets["no disk"] = own.figures["written"] < self.NO_DISK
        if self.over_release:
            targets[f"{self.over_release}x the release"] = released.seconds >= self.over_release * own.seconds
        if self.times_decoding:
            targets[f"{self.times_decoding} times the decoding"] = own.seconds <= self.times_decoding * decoding.seconds
        return {
            "work": self.name,
            "time": duration(own.seconds),
            "peak RSS": megabytes(own.figures["peak"]),
            "written to disk": megabytes(own.figures["written"]),
            "over the release": over(released, own),
            "decoding alone": decoding and duration(decoding.seconds),
            "AUC": repr(own.figures["answer"]),
            "target": ", ".join(targets),
            "result": verdict(*targets.values()),
        }


@dataclass(frozen=True)
class Growth(Case):
    """One task at each size up to `data.rows`. The first peer goes up to `peer_rows`, the others up to 1e5."""

    peers: tuple = ()
    peer_rows: int = 10**7
    ours: str = "fastroc"
    rounds: int = 101  # at most
    times_release: bool = True

    ROUNDS = ((10**3, 101), (10**5, 11), (10**7, 3), (10**8, 1))
    STEEPEST = 13

    def sizes(self):
        """For each size, fastroc's entry and then the peers'."""
        for rows, rounds in self.ROUNDS:
            if rows <= self.data.rows:
                own = Entry(self.ours, self.task, self.data.resized(rows), min(rounds, self.rounds))
                peers = () if rows > self.peer_rows else self.peers if rows <= 1e5 else self.peers[:1]
                yield own, *(replace(own, contender=peer, rounds=(own.rounds + 2) // 4 or 1) for peer in peers)

    @property
    def entries(self):
        return [entry for own, *peers in self.sizes() for entry in (own, *self.released(own), *peers)]

    def released(self, own):
        return [replace(own, contender=RELEASE)] if self.times_release and own.data.rows <= 1e7 else []

    def row(self, results):
        row = {"work": self.name} | {power(rows): "" for rows, _ in self.ROUNDS}
        timed, gains, lost = [], [], False
        for own, *peers in self.sizes():
            if own in results:
                timed.append(results[own])
                gains += [results[old].seconds / results[own].seconds for old in fastest(results, self.released(own))]
                row[power(own.data.rows)] = duration(results[own].seconds)
                for peer in fastest(results, peers)[:1]:
                    ratio = results[peer].seconds / results[own].seconds
                    row[power(own.data.rows)] += f" ({figure(ratio)}x {peer.contender})"
                    lost |= ratio < 1
        tenfolds = [
            (math.log10(b.figures["rows"] / a.figures["rows"]), b.seconds / a.seconds) for a, b in pairwise(timed)
        ]
        growth = [factor ** (1 / steps) for steps, factor in tenfolds if steps]
        return row | {
            "over the release": ", ".join(f"{gain:.2f}" for gain in gains),
            "growth per tenfold": ", ".join(f"{factor:.1f}" for factor in growth),
            "result": verdict(*(factor <= self.STEEPEST for factor in growth), lost=lost),
        }
