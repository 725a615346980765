"""``info``: the version, back end, devices and limits."""

from __future__ import annotations

from dataclasses import asdict

from gpu_equity.engine.core import Core
from gpu_equity.version import SAMPLER_VERSION, VERSION
from gpu_equity_client.requests.tables import InfoRequest
from gpu_equity_client.results import Info


def info(core: Core, request: InfoRequest) -> Info:
    """``Engine.info``."""
    devices = [device.name for device in core.scheduler.backend.devices]
    return Info(VERSION, core.backend, devices, asdict(core.limits), SAMPLER_VERSION)
