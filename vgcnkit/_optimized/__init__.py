"""Faster forms of the plain code. Each is tested equal to its plain form."""

import os

# ONNX Runtime sends usage events to Microsoft unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
