"""``query``: PQL."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from gpu_equity.engine.core import Core
from gpu_equity.engine.methods.shared import checked_stop
from gpu_equity.engine.planner import Allowance, exact_budget, throttled
from gpu_equity.engine.queries.nested import NestedEquities
from gpu_equity.engine.queries.run import Found, Listing, Offer, Sampling
from gpu_equity.engine.queries.table import query_table
from gpu_equity.query.parser import Statement, parse_script
from gpu_equity.query.setting import Setting
from gpu_equity.query.statement import Compiled, compile_statement
from gpu_equity_client.requests.tables import QueryRequest
from gpu_equity_client.results import QueryColumn, QueryResult


class _Planned(NamedTuple):
    query: Compiled
    listing: Listing
    sampling: Sampling
    exact: bool


def query(core: Core, request: QueryRequest) -> QueryResult:
    """``Engine.query``. Every query of a script is checked before the first is run."""
    statements = parse_script(request.text)
    checked_stop(core, request.trials, request.target_stderr, request.seed, len(statements))
    for statement in statements[1:]:
        _plan(core, request, statement)
    offer = throttled(request.progress) if request.progress else None
    columns: list[QueryColumn] = []
    warnings, runs = dict.fromkeys(core.warnings), []
    for number, statement in enumerate(statements):
        planned = _plan(core, request, statement)
        found = _run(planned, request, offer and _part_of(offer, number, len(statements)))
        compiled, facts = planned.query, (number, found.exact, found.trials, found.accepted)
        named = dict(zip(("query", "exact", "trials", "accepted"), facts, strict=True))
        results = (each.result(found.estimates, compiled.setting) for each in compiled.columns)
        columns += [replace(each, **named) for each in results]  # type: ignore[arg-type]
        warnings |= compiled.setting.warnings | dict.fromkeys(found.warnings)
        runs.append(found)
    exact = all(each.exact for each in runs)
    trials, accepted = min(x.trials for x in runs), min(x.accepted for x in runs)
    return QueryResult(columns, exact, trials, accepted, request.seed, core.backend, [*warnings])


def _plan(core: Core, request: QueryRequest, statement: Statement) -> _Planned:
    setting = Setting(request.text, statement, core.expander, request.ordering)
    compiled = compile_statement(statement, setting)
    table, asked = query_table(setting, compiled.reads), list(compiled.reads.nested)
    nested = NestedEquities(core, setting, table, asked, request.method, request.seed)
    listing, sampling = (kind(core, compiled, table, nested) for kind in (Listing, Sampling))
    assert isinstance(listing, Listing) and isinstance(sampling, Sampling)
    if core.reference:  # which lists deals far more slowly than the estimates say
        budget = exact_budget(core, request.method, 0, Allowance.BATCH_ROW)
    else:
        allowance = Allowance.FILTERED_QUERY if compiled.filtered else Allowance.QUERY
        cost = sampling.cost(request.trials, request.target_stderr)
        budget = exact_budget(core, request.method, cost, allowance)
    return _Planned(compiled, listing, sampling, nested.exact and listing.cost <= budget)


def _run(planned: _Planned, request: QueryRequest, offer: Offer | None) -> Found:
    if planned.exact:
        return planned.listing.run(offer)
    return planned.sampling.run(request.trials, request.target_stderr, request.seed, offer)


def _part_of(offer: Offer, number: int, count: int) -> Offer:
    """Report one query's progress as its part of the script's."""
    return lambda describe: offer(
        lambda: replace(now := describe(), fraction=(number + now.fraction) / count)
    )
