"""The results as Markdown."""

import platform
import re
from pathlib import Path

import contenders
from contenders import COMPILED_BF16, PEERS, PYTORCH, PYTORCH_BF16, REEL, REEL_BF16, REEL_FP16
from results import Results
from tables import Row, figure, markdown, summarize, table
from workloads import MORE, TRAINING


def render(results: Results) -> str:
    peak = results.medians("peak", "gflops", "all_threads")[REEL]
    sections = [
        describe_machine(results, peak),
        table("Training step (ms)", training_rows(results), peak),
        mixed_precision_table(results),
        table("Held to AVX2 (ms)", avx2_rows(results), peak),
        strain_table(results),
        table("Other models, and inference (ms)", more_rows(results), peak),
        memory_table(results),
        table("Tape (ns an op)", tape_rows(results), peak),
        table("Op on a million elements (µs)", op_rows(results), peak),
        table("Product, M x N x K (GFLOP/s)", gflops_rows(results, "matmul"), peak, higher_is_faster=True),
        table(
            "Convolution (GFLOP/s of the plain sum)",
            gflops_rows(results, "conv"),
            peak,
            higher_is_faster=True,
        ),
        "\n".join(f"- {note}" for note in results.notes),
    ]
    return "\n\n".join(filter(None, sections))


def as_usual(times: dict[str, float]) -> dict[str, float]:
    """Those in float32, on the whole machine."""
    return {contender: time for contender, time in times.items() if contender in (REEL, *PEERS)}


def step_times(results: Results) -> dict[str, dict[str, float]]:
    return {name: results.medians(name, "ms_per_step") for name in TRAINING if name in results.records}


def training_rows(results: Results) -> list[Row]:
    return [
        Row(
            f"`{name}`",
            as_usual(ms),
            TRAINING[name].flops_per_step / ms[REEL] / 1e6,
        )
        for name, ms in step_times(results).items()
    ]


def mixed_precision_table(results: Results) -> str:
    times = {name: ms for name, ms in step_times(results).items() if REEL_BF16 in ms}
    if not times:
        return ""

    fastest = {
        name: min((ms[p] for p in (*PEERS, PYTORCH_BF16, COMPILED_BF16) if p in ms), default=0)
        for name, ms in times.items()
    }
    ratios = {f"`{name}`": fastest[name] / ms[REEL_BF16] for name, ms in times.items() if fastest[name]}
    columns = {"Mixed-precision step (ms)": [f"`{name}`" for name in times]}
    columns["reel fp32"] = [figure(ms[REEL]) for ms in times.values()]
    for contender in REEL_BF16, REEL_FP16, PYTORCH_BF16, COMPILED_BF16:
        columns[contender] = [figure(ms.get(contender)) for ms in times.values()]
    columns["fastest peer, in either"] = [figure(time) for time in fastest.values()]
    columns["bf16's speed over fp32's"] = [f"{ms[REEL] / ms[REEL_BF16]:.2f}" for ms in times.values()]
    columns["bf16's speed over the fastest peer's"] = [
        f"{fastest[name] / ms[REEL_BF16]:.2f}" if fastest[name] else "" for name, ms in times.items()
    ]
    text = markdown(columns) + summarize(ratios)
    if results.has_native_bf16() or not any(columns[PYTORCH_BF16]):
        return text
    return f"{text}\n\nWithout bf16 instructions, {PYTORCH_BF16} is timed in one round only."


def avx2_rows(results: Results) -> list[Row]:
    is_usual = results.first("peak")["simd"] == "avx2"
    own, peer = (REEL, PYTORCH) if is_usual else (contenders.REEL_AVX2, contenders.PYTORCH_AVX2)
    return [
        Row(f"`{name}`", {REEL: ms[own], PYTORCH: ms[peer]})
        for name, ms in step_times(results).items()
        if name in contenders.AVX2_WORKLOADS and own in ms and peer in ms
    ]


def strain_table(results: Results) -> str:
    alone, crowded, large = contenders.REEL_ONE_THREAD, contenders.REEL_CROWDED, contenders.REEL_LARGE_BATCH
    times = {name: ms for name, ms in step_times(results).items() if alone in ms}
    if not times:
        return ""
    columns = {"reel under strain (ms)": [f"`{name}`" for name in times]}
    columns |= {contender: [figure(ms[contender]) for ms in times.values()] for contender in (alone, crowded)}
    columns["time over one thread's"] = [f"{ms[crowded] / ms[alone]:.2f}" for ms in times.values()]
    columns[large] = [figure(ms[large]) for ms in times.values()]
    columns["a sample's time over the usual"] = [
        f"{ms[large] / contenders.BATCH_FACTOR / ms[REEL]:.2f}" for ms in times.values()
    ]
    return markdown(columns)


def memory_table(results: Results) -> str:
    names = [name for name in (*TRAINING, *MORE, "tape") if name in results.records]
    if not names:
        return ""
    peaks = [results.medians(name, "peak_resident_mb") for name in names]
    columns = {"Peak resident memory (MB)": [f"`{name}`" for name in names]}
    for contender in REEL, contenders.PYTORCH_UNTUNED, contenders.LIBTORCH:
        columns[contender] = [figure(peak.get(contender)) for peak in peaks]
    return markdown(columns)


def more_rows(results: Results) -> list[Row]:
    return [
        Row(f"`{name}`", as_usual(results.medians(name, "ms_per_step")))
        for name in MORE
        if name in results.records
    ]


def tape_rows(results: Results) -> list[Row]:
    return (
        [Row("`tape`", as_usual(results.medians("tape", "ns_per_op")))] if "tape" in results.records else []
    )


def op_rows(results: Results) -> list[Row]:
    cases = results.first("ops")["us_per_call"] if "ops" in results.records else []
    return [Row(case, results.medians("ops", "us_per_call", case)) for case in cases]


def gflops_rows(results: Results, workload: str) -> list[Row]:
    if workload not in results.records:
        return []
    speeds = {case: results.medians(workload, "gflops", case) for case in results.first(workload)["gflops"]}
    return [Row(case, gflops, gflops[REEL]) for case, gflops in speeds.items()]


def describe_machine(results: Results, peak: float) -> str:
    record = results.first("peak")
    one_thread = results.medians("peak", "gflops", "one_thread")[REEL]
    bf16 = f"{'with' if results.has_native_bf16() else 'without'} bf16 instructions"
    text = (
        f"{cpu_name()}, {record['simd']}, {bf16}, threads: {record['threads']}. "
        f"Peak: {figure(peak)} GFLOP/s ({figure(one_thread)} on one thread)."
    )
    versions = ", ".join(f"{contender} {version}" for contender, version in results.versions().items())
    return f"{text}\nPeers: {versions}." if versions else text


def cpu_name() -> str:
    info = Path("/proc/cpuinfo")
    found = re.search(r"^model name\s*: (.+)", info.read_text() if info.exists() else "", re.MULTILINE)
    return found[1] if found else platform.machine()
