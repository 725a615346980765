import pytest


@pytest.fixture
def smc(monkeypatch):
    """Starts every table by sequential Monte Carlo."""
    monkeypatch.setattr("gpu_equity.engine.sampling.chain_plan.EXACT_STARTS", 2)
    monkeypatch.setattr("gpu_equity.engine.sampling.deal_list._MOST_PAIRS", 0)
