"""The ROS graph in one process and in many, with recording, replay and reports."""

from benchmarks.measure import Measured, machine_speed, measure, show, size


def run(*arguments: object) -> tuple[Measured, float]:
    done = measure("run", "--rate=max", "--no-report", "--json", *arguments)
    return done, done.json["realtime_factor"]


def main() -> None:
    machine = machine_speed()
    cases = (
        ("2×10, one process", (), f"{150 * machine:.0f}"),
        (
            "20×1,000, one process",
            (*size(20, 1_000), "--set=time.duration_s=60"),
            f"{2 * machine:.1f}; 3 GB",
        ),
        (
            "2×10, a process for each node",
            ("--processes",),
            f"{10 * machine:.1f}; {20 / machine:.0f} s; 3 GB",
        ),
        ("5×37, one process", (*size(5, 37), "--set=time.duration_s=60"), ""),
        (
            "4×100, 25 users a process",
            (*size(4, 100), "--processes", "--users-per-process=25", "--set=time.duration_s=20"),
            "1",
        ),
        (
            "8×200, 100 users a process",
            (*size(8, 200), "--users-per-process=100", "--set=time.duration_s=20"),
            "1",
        ),
    )
    for label, arguments, target in cases:
        done, factor = run(*arguments)
        overhead_s = done.seconds - done.json["slots"] * 0.2 / factor
        show(
            label,
            f"{factor:.1f} × real time; start and stop {overhead_s:.1f} s; {done.peak_mb:.0f} MB",
            target,
        )

    for label, layout in (("one process", ()), ("a process for each node", ("--processes",))):
        pairs = [
            (run(*layout)[1], run(*layout, f"--record=bag{len(layout)}{each}")[1])
            for each in range(2)
        ]
        plain, recorded = map(max, zip(*pairs, strict=True))
        show(f"recording, {label}", f"costs {1 - recorded / plain:.0%} of the speed")
    show(
        "replay of 2×10 at full speed", f"{measure('replay', 'bag00', '--rate=max').seconds:.1f} s"
    )
    show("report of 2×10", f"{measure('report', 'bag00').seconds:.1f} s")
    run(*size(8, 200), "--set=time.duration_s=20", "--record=large")
    show("replay of 8×200 for 20 s", f"{measure('replay', 'large', '--rate=max').seconds:.1f} s")
    show("report of 8×200 for 20 s", f"{measure('report', 'large').seconds:.1f} s")
