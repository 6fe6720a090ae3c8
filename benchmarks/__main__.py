"""Runs the benchmarks named, or all, each in a process of its own. A miss stops none of the others."""

import subprocess
import sys

ALL = """speed loras kills length sound scale dispatch fleet recovery batches starvation memory large_tensor
large_source color_drift demo_model full_size storyboard stills renting films picks streams dashboard"""

missed = []
for name in sys.argv[1:] or ALL.split():
    print(f"\n== {name}", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode:
        missed.append(name)
sys.exit(f"\nMissed a target, or broke: {', '.join(missed)}" if missed else 0)
