"""What is measured, and the targets. Each public method is one row of `options.ROWS`."""

import itertools
import json
import os
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from statistics import geometric_mean, median

from bench import generated, layered, meters, onnx_peers
from bench.meters import BenchError, Command, Timing
from bench.options import ROOT, Options
from bench.report import Budget, Details, Race, Result, duration, figure, megabytes

MB = 1e6
# Ten times the input may cost this much more: larger inputs fit the processor's caches less well.
PROPORTIONAL = 12


def _keep_best(best: dict[str, Timing], timings: dict[str, Timing]) -> None:
    for name, timing in timings.items():
        best[name] = min(timing, best.get(name, timing))


def _growth(work: str, values: list[float], show: Callable[[float], str]) -> Budget:
    steepest = max(after / before for before, after in itertools.pairwise(values))
    measured = f"{', '.join(map(show, values))}: up to {figure(steepest)} times a step"
    return Budget(work, measured, f"{PROPORTIONAL} times", steepest <= PROPORTIONAL)


class Rows:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._dimly = options.build / "dimly"
        # In each round dimly and its peer take turns, so that both meet the same noise.
        self._rounds = 1 if options.quick else 7

    @cached_property
    def _in_process(self) -> Path:
        return meters.build_in_process(self._options)

    def tf(self) -> Iterator[Result]:
        files, python = self._options.cases, os.environ["DIMLY_TF_PYTHON"]
        peer = meters.run([python, "-m", "bench.tensorflow_peer", "questions", *files]).strip()
        best: dict[str, Timing] = {}
        for _ in range(3 * self._rounds):
            _keep_best(best, meters.google_benchmark([self._in_process, *files]))
            _keep_best(best, meters.google_benchmark([peer, "questions"]))
        (theirs, count), ours = best["tensorflow"], best["bound"].cases
        if ours != count:
            raise BenchError(f"TensorFlow accepts {count} of the cases, but dimly {ours}")
        for name, work, target in (
            ("bound", f"One of {count:,} TensorFlow cases", 8),
            ("binding", "The same, with look-up and binding", 2.5),
        ):
            yield Race(work, "TensorFlow's C++", best[name].seconds / count, theirs / count, target)

    def _best_in_process(self, files: list[Path]) -> dict[str, Timing]:
        best: dict[str, Timing] = {}
        for _ in range(self._rounds):
            _keep_best(best, meters.google_benchmark([self._in_process, *files]))
        return best

    def _against_onnx(self, files: list[Path]) -> list[Race]:
        """A model that onnx cannot infer is left out."""
        ours: dict[str, Timing] = {}
        theirs: dict[str, Timing] = {}
        for _ in range(self._rounds):
            _keep_best(ours, meters.google_benchmark([self._in_process, *files]))
            for file in files:
                seconds = onnx_peers.time_of(onnx_peers.native, file.read_bytes(), budget=0.07)
                if seconds is not None:
                    _keep_best(theirs, {file.stem: Timing(seconds)})
        return [
            Race(f"`{name}`", "onnx's C++", ours[name].seconds, theirs[name].seconds, 1.5)
            for name in theirs
        ]

    @cached_property
    def _models(self) -> list[Race]:
        """The largest comes first."""
        races = self._against_onnx(self._options.models)
        if len(races) != len(self._options.models):
            raise BenchError("onnx cannot infer all of the models")
        return races

    def models(self) -> Iterator[Result]:
        largest = self._models[0]
        yield largest._replace(work=f"{largest.work}, bytes to bytes", target=8)
        ours = geometric_mean(race.dimly_seconds for race in self._models)
        theirs = geometric_mean(race.peer_seconds for race in self._models)
        yield Race(f"Geometric mean of {len(self._models)} models", largest.peer, ours, theirs, 5)
        further = self._against_onnx(self._options.producers) if self._options.producers else []
        races = sorted(self._models + further, key=lambda race: -race.ratio)
        closest = races[-1]
        yield closest._replace(work=f"The closest of {len(races)} models, {closest.work}")
        cells = [
            (race.work, *map(duration, (race.dimly_seconds, race.peer_seconds)), figure(race.ratio))
            for race in races
        ]
        yield Details(("Model", "dimly", "onnx's C++", "Times faster"), cells)

    def caches(self) -> Iterator[Result]:
        files = [self._options.decoder, generated.with_one_cache_length(self._options.decoder)]
        best = self._best_in_process(files)
        many, one = (best[file.stem].seconds for file in files)
        work = f"`{files[0].stem}`, against the same with one name for its caches' length"
        measured = f"{duration(many)} and {duration(one)}: {figure(many / one)} times"
        yield Budget(work, measured, "3 times", many <= 3 * one)

    def symbolic(self) -> Iterator[Result]:
        step, budget = (5, 0.0) if self._options.quick else (1, 0.3)
        models = list(zip(self._options.models, self._models, strict=True))[1::step]
        for name, peer in onnx_peers.SYMBOLIC.items():
            times = [
                (race.dimly_seconds, seconds)
                for file, race in models
                if (seconds := onnx_peers.time_of(peer, file.read_bytes(), budget)) is not None
            ]
            if times:
                ours, theirs = map(geometric_mean, zip(*times, strict=True))
                work = f"Geometric mean of the {len(times)} others that it finishes"
                yield Race(work, name, ours, theirs, 50)

    def command(self) -> Iterator[Result]:
        file = self._options.models[0]
        (race,) = self._models[:1] if "models" in self._options.rows else self._against_onnx([file])
        command: Command = [self._dimly, "model", file, "-o", "out.onnx"]
        whole = meters.hyperfine(command, 15 * self._rounds)
        work = f"The process `dimly model {file.name} -o`"
        yield Race(work, "onnx's C++, in process", whole.wall, race.peer_seconds, 2)

    def grappler(self) -> Iterator[Result]:
        file = self._options.saved_model
        peer = [os.environ["DIMLY_TF_PYTHON"], "-m", "bench.grappler_peer"]
        theirs = float(meters.run([*peer, file, str(1 + self._rounds)]))
        ours = self._best_in_process([file])[file.stem].seconds
        yield Race(f"The SavedModel `{file.parent.name}`", "Grappler", ours, theirs, 20)

    def pytorch(self) -> Iterator[Result]:
        file, (layers, rounds) = Path("decoder.pt2"), (2, 1) if self._options.quick else (32, 3)
        peer = [os.environ["DIMLY_TORCH_PYTHON"], "-m", "bench.pytorch_peer"]
        theirs = json.loads(meters.run([*peer, file, str(layers), str(rounds)]))
        ours = self._best_in_process([file])[file.stem].seconds
        work = f"A loaded PyTorch program of {theirs['nodes']:,} nodes"
        yield Race(work, "`FakeTensorProp`", ours, theirs["propagate"], 200)
        whole = meters.hyperfine([self._dimly, "model", "--strict", file], 15 * self._rounds)
        work = f"The process `dimly model {file}`"
        yield Race(work, "`torch.export.load`, in process", whole.wall, theirs["load"], 100)

    def python(self) -> Iterator[Result]:
        python, step = os.environ["DIMLY_TORCH_PYTHON"], 48 if self._options.quick else 6
        path = f"PYTHONPATH={ROOT / 'tools'}:{meters.build_package(python)}"
        peer = ["env", path, python, "-m", "bench.meta_peer", str(step), str(2 + self._rounds)]
        times = json.loads(meters.run([*peer, *self._options.aten_cases]))
        theirs = times["meta"]
        tuples = f"One of {len(theirs):,} ATen cases from Python, tuples in and out"
        for name, work in (("tuples", tuples), ("types", "The same, with element types")):
            ours = geometric_mean(times[name])
            yield Race(work, "Meta tensors", ours, geometric_mean(theirs), 20)
        ratios = sorted(peer / own for own, peer in zip(times["tuples"], theirs, strict=True))
        spread = (ratios[0], ratios[len(ratios) // 10], median(ratios))
        yield Details(
            ("Times faster from Python", "Least", "Tenth percentile", "Median"),
            [("Tuples in and out", *map(figure, spread))],
        )

    def startup(self) -> Iterator[Result]:
        command: Command = [self._dimly, "infer", "tf.MatMul", "[2,3];[3,4]"]
        wall = meters.hyperfine(command, 50 * self._rounds).wall
        yield Budget("`dimly infer tf.MatMul '[2,3];[3,4]'`", duration(wall), "3 ms", wall < 3e-3)
        resident = meters.peak_resident(command)
        yield Budget("Its memory", megabytes(resident), "10 MB", resident < 10 * MB)

    def scaling(self) -> Iterator[Result]:
        yield from self._scale(["model", "-o", "out.onnx"], generated.graph, 10_000, "nodes")
        for name, generate in (
            ("ONNX", layered.as_onnx),
            ("PyTorch", layered.as_program),
            ("TensorFlow", layered.as_graph_def),
        ):
            unit = f"layers of {name}, each with a symbol and a constraint"
            yield from self._scale(["model", "--strict"], generate, 300, unit)
        yield from self._scale(["check"], generated.rules, 500, "ops")
        yield from self._scale(["test"], generated.cases, 2_000, "cases")

    def _scale(
        self, arguments: list[str], generate: Callable[[int], Path], smallest: int, unit: str
    ) -> Iterator[Result]:
        sizes = [smallest * 10**power for power in range(2 if self._options.quick else 3)]
        times: list[float] = []
        memory: list[float] = []
        for size in sizes:
            command: Command = [self._dimly, *arguments, generate(size)]
            times.append(meters.hyperfine(command, runs=3).cpu)
            memory.append(meters.peak_resident(command))
        work = f"`dimly {arguments[0]}` on {', '.join(f'{size:,}' for size in sizes)} {unit}"
        yield _growth(work, times, duration)
        yield _growth("Its memory", memory, megabytes)
        if sizes[-1] == 10**6:
            met = memory[-1] < 1000 * MB
            yield Budget(f"Its memory for a million {unit}", megabytes(memory[-1]), "1 GB", met)

    def weights(self) -> Iterator[Result]:
        heavy, light = (generated.weighted(layers=12, width=width) for width in (5600, 56))
        read: Command = [self._dimly, "model", heavy]
        heap = meters.peak_heap(read if self._options.quick else [*read, "-o", "out.onnx"])
        yield Budget("Heap for 1.5 GB of weights", megabytes(heap), "100 MB", heap < 100 * MB)
        more = meters.peak_resident(read) - meters.peak_resident([self._dimly, "model", light])
        met = more < heavy.stat().st_size / 100
        yield Budget("Weights mapped in, without `-o`", megabytes(max(more, 0)), "1% of them", met)
