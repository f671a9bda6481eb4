import os

__version__ = "0.1.0"

# Both libraries report usage to their makers unless told not to before they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# The classifiers' sums are small, and numpy's idle threads would spin on cores that requests need.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
