"""Run each from the project's root, as `PYTHONPATH=tests python -m benchmarks.NAME`. See README.md."""
