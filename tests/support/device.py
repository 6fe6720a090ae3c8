"""The device that the tests render on. `make test-gpu` names another."""

import os

DEVICE = os.environ.get("TEST_DEVICE", "cpu")
