"""The methods of ``Engine``, ``Client`` and ``AsyncClient``: signatures and documentation.

Each method hands its arguments to ``_call``, which builds the request that validates them
(``gpu_equity_client.requests``) and has it answered, in this process or by a server.
"""

from __future__ import annotations

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine, Mapping, Sequence
from typing import Any, Concatenate, ParamSpec

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gpu_equity_client import results
from gpu_equity_client.inputs import ArrayInput, CardsInput, OrderingInput, RangeInput, Strategy
from gpu_equity_client.requests import rows, tables
from gpu_equity_client.requests.base import METHODS, Request, Result

_P = ParamSpec("_P")


class Api(ABC):
    """What an engine or a client can be asked.

    Cards are text (``"AsKs"``) or integers: ``4 * rank + suit``, and 255 for unknown or undealt.
    A range is text, an ``Expansion``, or a pair of cards [n, k] and weights [n].

    Every method takes ``timeout``, in seconds, and raises only subclasses of ``EquityError``.
    Besides those that it lists, these are ``InvalidInputError`` for a bad argument, ``LimitError``
    past one of the engine's ``Limits``, ``DeadlineError``, ``CancelledError``, ``BackendError``
    and, from a client, ``UnavailableError`` and ``AuthenticationError``.
    """

    @abstractmethod
    def _call(self, kind: type[Request[Result]], arguments: Mapping[str, Any]) -> Result:
        """Build a request from a method's arguments, and answer it within their ``timeout``."""

    def equity(
        self,
        ranges: Sequence[RangeInput],
        *,
        folded: Sequence[RangeInput] | None = None,
        game: str = "holdem",
        board: CardsInput = "",
        dead: CardsInput = "",
        syntax: str | Sequence[str] = "auto",
        method: str = "auto",
        trials: int | None = None,
        target_stderr: float | None = None,
        seed: int | None = None,
        ordering: OrderingInput = None,
        strategy: Strategy | None = None,
        pot: float | None = None,
        versus: RangeInput | None = None,
        stakes: ArrayInput | None = None,
        second_board: CardsInput | None = None,
        runs: int = 1,
        shares: bool = False,
        progress: Callable[[results.Progress], None] | None = None,
        timeout: float | None = None,
    ) -> results.EquityResult:
        """Each range's expected share of the pot.

        Args:
            ranges: One range per seat, for at least two seats.
            folded: Ranges that are dealt and cannot win. They are not in ``players``.
            game: ``holdem``, ``shortdeck``, ``plo4``, ``plo5_hilo`` and so on, or an alias.
            board: 0 to 5 cards, or a range of boards.
            dead: Cards that are out of the deck.
            syntax: The ranges' dialect, or one dialect per seat. Those of the folded ranges may
                follow, and are otherwise ``auto``.
            method: ``exact``, ``sample``, or ``auto`` to be exact when that is about as fast.
            trials: Stop sampling after this many trials.
            target_stderr: Stop sampling when no seat's standard error is larger. It is 0.0005 if
                neither this nor ``trials`` is given.
            seed: From 0 to 2**64 - 1. By default one is drawn, and the result reports it.
            ordering: The order of hands behind ``15%``: a name, or classes from best to worst.
            strategy: The frequencies and EVs that value filters read.
            pot: Chips already in the middle, for ``evdiff%`` and for ``stakes``.
            versus: The range that ``eq`` filters measure against; a random hand by default.
            stakes: The chips that each seat puts in, for side pots and expected chips. Those of
                the folded ranges may follow.
            second_board: The known cards of a second board. Even ``""`` makes a double-board pot.
            runs: Deal the cards to come this many times from one deck, each time for an equal part
                of the pot. ``win`` is then the chance of winning every run.
            shares: Also find how often each seat takes each fraction of the pot.
            progress: Called with the estimate so far, up to ten times per second.

        Returns:
            ``players`` has each seat's ``equity``, ``stderr``, ``win``, ``tie`` and so on.

        Raises:
            RangeError: A range is unreadable or empty.
            CardError: A card is unreadable, appears twice or is not in the game's deck.
            ImpossibleDealError: The ranges and the board cannot be dealt from one deck.

        >>> from gpu_equity import Engine
        >>> result = Engine().equity(["AsKs", "QdQh"])
        >>> result.exact, round(result.players[0].equity, 4)
        (True, 0.4621)
        """
        return self._call(tables.EquityRequest, locals())

    def expand(
        self,
        text: RangeInput,
        *,
        game: str = "holdem",
        syntax: str = "auto",
        board: CardsInput = "",
        dead: CardsInput = "",
        size: int | None = None,
        ordering: OrderingInput = None,
        strategy: Strategy | None = None,
        pot: float | None = None,
        versus: RangeInput | None = None,
        timeout: float | None = None,
    ) -> results.Expansion:
        """A range's combos and weights, without the combos that hold a board card or a dead card.

        Args:
            text: The range.
            size: Cards per combo, from 1 to 6; 3 expands a range of flops. By default, the game's
                number of hole cards.
            game, syntax, board, dead, ordering, strategy, pot, versus: As in ``equity``.

        Returns:
            ``cards`` [n, size] and ``weights`` [n]; ``reading``, which says in words how the text
            was read; and in ``clauses``, the share that passes each street clause. The result can
            be passed wherever a range can.

        Raises:
            RangeError, CardError: As in ``equity``.

        >>> from gpu_equity import Engine
        >>> Engine().expand("QQ+,AKs:0.5").cards.shape
        (22, 2)
        """
        return self._call(tables.ExpandRequest, locals())

    def evaluate(
        self,
        hole: CardsInput,
        board: CardsInput = "",
        *,
        game: str = "holdem",
        output: str = "numpy",
        timeout: float | None = None,
    ) -> results.Evaluation:
        """The values of N hands on their boards.

        Args:
            hole: Cards [N, k], N texts, or one hand.
            board: Cards [N, 0 to 5] padded with 255, N texts, or one board for all rows.
            game: As in ``equity``.
            output: ``device`` leaves the results on the GPU, as CuPy arrays, which other libraries
                take through DLPack. It needs an ``Engine`` with the cuda back end.

        Returns:
            ``pokerval``, ``strength`` and ``low``, each uint32 [N]. Compare hands by ``strength``.

        Raises:
            CardError: A row has a bad, repeated or unknown card. The message names the row.

        >>> from gpu_equity import Engine
        >>> hex(Engine().evaluate("AsKs", "QsJsTs").pokerval[0])
        '0x800edcba'
        """
        return self._call(rows.EvaluateRequest, locals())

    def equity_batch(
        self,
        hands: ArrayInput,
        boards: CardsInput | None = None,
        *,
        game: str = "holdem",
        dead: CardsInput | None = None,
        syntax: str | Sequence[str] = "auto",
        ordering: OrderingInput = None,
        method: str = "auto",
        trials: int | None = None,
        seed: int | None = None,
        first_row: int | NDArray[np.int64] = 0,
        against: Sequence[RangeInput] | None = None,
        present: ArrayInput | None = None,
        stakes: ArrayInput | None = None,
        output: str = "numpy",
        timeout: float | None = None,
    ) -> results.BatchResult:
        """The equities of N tables of P seats each.

        Args:
            hands: Cards [N, P, k] with 255 for unknown ones, or N rows of P range strings,
                of which an empty one is an absent seat.
            boards: Cards [N, 0 to 5] padded with 255, N texts, or one board for all rows.
            dead: Dead cards, in the same forms.
            trials: Trials per sampled row; 10,000 by default.
            first_row: The number of the first row, or [N] numbers. With a seed, a row's result
                depends only on its content and its number, so a batch can be split anywhere.
            against: Further seats, after those of ``hands``. Each is a range that all rows share,
                or weights per row: [N, 1326] in a two-card game, or in any game a pair of cards
                [n, k] and weights [N, n].
            present: bool [N, seats] or [seats]. An absent seat holds no cards and gets 0.
            stakes: [N, seats] or [seats], the chips that each seat has put in. Those of an absent
                seat stay in the pots, as after a fold.
            output: As in ``evaluate``.
            game, syntax, ordering, method, seed: As in ``equity``.

        Returns:
            ``equity``, ``stderr``, ``win`` and ``tie`` [N, seats], ``exact`` [N], and with
            ``stakes``, ``chips`` and ``chips_stderr``. A row with a bad card, range, weight or
            stake raises nothing: it holds zeros, and has an entry in ``errors``.

        Raises:
            ImpossibleDealError: The deck is too small for the seats.
            RangeError: A range in ``against`` is unreadable or empty.

        >>> from gpu_equity import Engine
        >>> batch = Engine().equity_batch([["AA", "KK"], ["AA", "K#"]], "2c3d7h8s9c")
        >>> batch.equity.tolist(), list(batch.errors)
        ([[1.0, 0.0], [0.0, 0.0]], [1])
        """
        return self._call(rows.EquityBatchRequest, locals())

    def hand_equities(
        self,
        ranges: Sequence[RangeInput],
        *,
        folded: Sequence[RangeInput] | None = None,
        game: str = "holdem",
        board: CardsInput = "",
        dead: CardsInput = "",
        syntax: str | Sequence[str] = "auto",
        method: str = "auto",
        trials: int | None = None,
        seed: int | None = None,
        ordering: OrderingInput = None,
        strategy: Strategy | None = None,
        pot: float | None = None,
        versus: RangeInput | None = None,
        timeout: float | None = None,
    ) -> results.HandEquities:
        """The equity of each hand of the first range against the other ranges.

        Args:
            trials: The number of trials per hand.
            ranges, folded, game, board, dead, syntax, method, seed: As in ``equity``.
            ordering, strategy, pot, versus: As in ``equity``.

        Returns:
            For the n hands that can be dealt: ``cards`` [n, k], and ``equity``, ``stderr``,
            ``weights`` and ``opposing`` [n].

        Raises:
            RangeError, CardError, ImpossibleDealError: As in ``equity``.

        >>> from gpu_equity import Engine
        >>> Engine().hand_equities(["AsAh,QsQh", "KK"], board="2c3d7h8s9c").equity.tolist()
        [0.0, 1.0]
        """
        return self._call(tables.HandEquitiesRequest, locals())

    def next_card_equities(
        self,
        ranges: Sequence[RangeInput],
        *,
        folded: Sequence[RangeInput] | None = None,
        game: str = "holdem",
        board: CardsInput = "",
        dead: CardsInput = "",
        syntax: str | Sequence[str] = "auto",
        method: str = "auto",
        trials: int | None = None,
        target_stderr: float | None = None,
        seed: int | None = None,
        ordering: OrderingInput = None,
        strategy: Strategy | None = None,
        pot: float | None = None,
        versus: RangeInput | None = None,
        timeout: float | None = None,
    ) -> results.NextCardEquities:
        """Every seat's equity after each card that can come next.

        Args:
            board: 0 to 4 cards.
            trials, target_stderr: When to stop sampling, per card.
            ranges, folded, game, dead, syntax, method, seed: As in ``equity``.
            ordering, strategy, pot, versus: As in ``equity``.

        Returns:
            ``cards`` and their ``probability`` [n], and ``equity`` and ``stderr`` [n, seats].

        Raises:
            RangeError, CardError, ImpossibleDealError: As in ``equity``.

        >>> from gpu_equity import Engine
        >>> Engine().next_card_equities(["AhKh", "QsQd"], board="2h7h9c").equity.shape
        (45, 2)
        """
        return self._call(tables.NextCardEquitiesRequest, locals())

    def flop_equities(
        self,
        ranges: Sequence[RangeInput],
        *,
        folded: Sequence[RangeInput] | None = None,
        game: str = "holdem",
        board: CardsInput = "",
        dead: CardsInput = "",
        syntax: str | Sequence[str] = "auto",
        method: str = "auto",
        trials: int | None = None,
        target_stderr: float | None = None,
        seed: int | None = None,
        ordering: OrderingInput = None,
        strategy: Strategy | None = None,
        pot: float | None = None,
        versus: RangeInput | None = None,
        progress: Callable[[results.Progress], None] | None = None,
        timeout: float | None = None,
    ) -> results.FlopEquities:
        """Every seat's equity on each flop that can come, and that flop's probability.

        Args:
            board: Up to three cards that the flop must hold, or a range of flops.
            trials: When sampling, give each flop at least this many trials.
            target_stderr: Stop sampling a flop when no seat's standard error on it is larger. It
                is 0.01 if neither this nor ``trials`` is given.
            progress: Called with the share of the work that is done, up to ten times per second.
            ranges, folded, game, dead, syntax, method, seed: As in ``equity``.
            ordering, strategy, pot, versus: As in ``equity``.

        Returns:
            ``flops`` [n, 3], ``probability`` and ``probability_stderr`` [n], and ``equity`` and
            ``stderr`` [n, seats].

        Raises:
            RangeError, CardError, ImpossibleDealError: As in ``equity``.

        >>> from gpu_equity import Engine
        >>> found = Engine().flop_equities(["AsKs", "QdQh"])
        >>> found.flops.shape, (found.probability @ found.equity).round(4).tolist()
        ((17296, 3), [0.4621, 0.5379])
        """
        return self._call(tables.FlopEquitiesRequest, locals())

    def range_equities(
        self, weights: ArrayInput, boards: CardsInput | None = None, *, timeout: float | None = None
    ) -> NDArray[np.float64]:
        """Every Hold'em hand's exact equity against each of B ranges.

        Args:
            weights: The opponent's ranges [B, 1326], or one range [1326], in PioSolver's order.
            boards: Cards [B, 0 to 5] padded with 255, B texts, or one board for all rows. One range
                may have any number of boards.

        Returns:
            Equities in the shape of ``weights``, or [B, 1326] for one range on several boards. A
            hand gets 0 if the board blocks it, or if it blocks the whole range.

        Raises:
            InvalidInputError: A weight is negative, infinite or NaN.
            CardError: A board has a bad or repeated card.

        >>> from gpu_equity import Engine
        >>> Engine().range_equities([1.0] * 1326, "2c3d7h8s9c").shape
        (1326,)
        """
        return self._call(rows.RangeEquitiesRequest, locals())

    def showdown_values(
        self,
        reach: ArrayInput,
        board: CardsInput = "",
        *,
        game: str = "holdem",
        hands: CardsInput | None = None,
        dead: CardsInput = "",
        output: str = "numpy",
        timeout: float | None = None,
    ) -> results.ShowdownValues:
        """What a heads-up solver needs at its showdown and fold nodes, over every runout.

        The first call on a board prepares it, and later calls reuse that work.

        Args:
            reach: The opponent's weight for each hand, as B rows [B, n] or as one row [n].
            board: 0, 3, 4 or 5 cards, for all the rows.
            game: As in ``equity``.
            hands: The n distinct hands of both players, as cards [n, k] or texts. Omaha needs
                them. By default they are the 1,326 two-card hands in PioSolver's order.
            dead: Cards that are out of play.
            output: As in ``evaluate``.

        Returns:
            ``values`` and ``mass`` in the shape of ``reach``: float32 if it is, and otherwise
            float64. Both are 0 for a hand that the board or the dead cards block.

        Raises:
            InvalidInputError: A weight is negative, infinite or NaN, ``reach`` does not have one
                column per hand, or a hand is listed twice.
            CardError: A card is bad or repeated, or the board has the wrong number of cards.
            ImpossibleDealError: The dead cards leave too few for two hands and the board.

        >>> from gpu_equity import Engine
        >>> hands = ["AsAh", "KsKh", "AsKd"]
        >>> found = Engine().showdown_values([1, 2, 4], "2c3d7h8s9c", hands=hands)
        >>> found.values, found.mass
        (array([ 2.,  3., -2.]), array([2., 5., 2.]))
        """
        return self._call(rows.ShowdownValuesRequest, locals())

    def equity_matrix(
        self, board: CardsInput = "", *, timeout: float | None = None
    ) -> NDArray[np.float32]:
        """Every Hold'em hand's exact equity against every other.

        Args:
            board: 0, 3, 4 or 5 cards.

        Returns:
            [1326, 1326] in PioSolver's order: the row's hand against the column's. It is 0 where
            the two hands and the board share a card.

        Raises:
            CardError: The board has a bad or repeated card, or the wrong number of cards.

        >>> from gpu_equity import Engine
        >>> Engine().equity_matrix("2c3d7h8s9c").shape
        (1326, 1326)
        """
        return self._call(tables.EquityMatrixRequest, locals())

    def features(
        self,
        hole: CardsInput,
        board: CardsInput = "",
        *,
        game: str = "holdem",
        opponents: int = 1,
        bins: int = 50,
        names: Sequence[str] | None = None,
        clusters: Sequence[RangeInput] | None = None,
        trials: int | None = None,
        seed: int | None = None,
        first_row: int | NDArray[np.int64] = 0,
        dtype: DTypeLike = "float64",
        blocked: str = "error",
        output: str = "numpy",
        timeout: float | None = None,
    ) -> results.Features:
        """The features that card abstractions use. docs/features.md defines them.

        With two hole cards they are exact against one opponent, and from the flop on all but
        ``ochs`` are exact against two. The rest are sampled, and have standard errors.

        Args:
            hole, board, game, output: As in ``evaluate``.
            opponents: The number of random hands to play against. In ``ochs``, one of them is
                drawn from the cluster.
            bins: The number of bins in ``histogram``, up to 1,000.
            names: Which of ``FEATURES`` to compute; all by default.
            clusters: Up to 256 opposing ranges for ``ochs``. Hold'em has a default set of eight.
            trials: When sampling, the number of runouts per row; 1,024 by default.
            seed, first_row: As in ``equity_batch``.
            dtype: The type of the figures: ``float64`` or ``float32``.
            blocked: What a hand that shares a card with its board gives: ``error``, or ``zero`` for
                a row of zeros, which the result's ``blocked`` marks.

        Returns:
            ``strength``, ``ehs``, ``ehs2``, ``ppot`` and ``npot`` [N], ``histogram`` [N, bins] and
            ``ochs`` [N, clusters]. A feature that was not asked for is ``None``.

        Raises:
            CardError: As in ``evaluate``.
            RangeError: A cluster is unreadable or empty.

        >>> from gpu_equity import Engine
        >>> Engine().features("AdQc", "3h4cJh", names=["strength"]).strength.round(6)
        array([0.585106])
        """
        return self._call(rows.FeaturesRequest, locals())

    def symbols(
        self,
        hole: CardsInput,
        board: CardsInput,
        names: Sequence[str],
        *,
        opponents: ArrayInput = 1,
        formulas: str | None = None,
        variables: Mapping[str, ArrayInput] | None = None,
        trials: int | None = None,
        seed: int | None = None,
        first_row: int = 0,
        timeout: float | None = None,
    ) -> dict[str, NDArray[np.float64]]:
        """WinHoldem's symbols for N Hold'em hands.

        Args:
            hole, board: As in ``evaluate``. A board has 0, 3, 4 or 5 cards.
            names: Symbols, constants, variables or ``f$`` formulas.
            opponents: The number of random hands that ``prwin`` plays against, from 1 to 22: one
                number, or [N].
            formulas: The text of a formula file.
            variables: The table's state by name, such as ``pot``. Each is one number, or [N].
            trials: Trials per row for ``prwin`` against several opponents. By default, the file's
                ``nit``, or else 10,000.
            seed, first_row: As in ``equity_batch``.

        Returns:
            The values [N] of each name.

        Raises:
            FormulaError: A name is unknown, or a formula cannot be parsed or evaluated.
            CardError: As in ``evaluate``.

        >>> from gpu_equity import Engine
        >>> Engine().symbols(["AsKs", "7c7d"], "", ["ispair"])
        {'ispair': array([0., 1.])}
        """
        return self._call(rows.SymbolsRequest, locals())

    def formula(
        self,
        expression: str,
        hole: CardsInput,
        board: CardsInput = "",
        *,
        opponents: ArrayInput = 1,
        formulas: str | None = None,
        variables: Mapping[str, ArrayInput] | None = None,
        trials: int | None = None,
        seed: int | None = None,
        first_row: int = 0,
        timeout: float | None = None,
    ) -> NDArray[np.float64]:
        """An expression's value for each of N Hold'em hands.

        Args:
            expression: Text in WinHoldem's formula language.
            hole, board, opponents, formulas, variables, trials, seed, first_row: As in ``symbols``.

        Returns:
            The values [N].

        Raises:
            FormulaError, CardError: As in ``symbols``.

        >>> from gpu_equity import Engine
        >>> Engine().formula("ispair * pot", ["AsKs", "7c7d"], variables={"pot": 10}).tolist()
        [0.0, 10.0]
        """
        return self._call(rows.FormulaRequest, locals())

    def formula_average(
        self,
        expression: str,
        range: RangeInput,
        *,
        board: CardsInput = "",
        dead: CardsInput = "",
        street: str | None = None,
        syntax: str = "auto",
        ordering: OrderingInput = None,
        opponents: int = 1,
        formulas: str | None = None,
        variables: Mapping[str, float] | None = None,
        method: str = "auto",
        trials: int | None = None,
        seed: int | None = None,
        timeout: float | None = None,
    ) -> results.FormulaAverage:
        """The mean of an expression over a Hold'em range and the boards that may come.

        Args:
            expression: As in ``formula``.
            range: The hands to average over, by their weights.
            board: The cards that are already dealt.
            street: Deal the board on to ``preflop``, ``flop``, ``turn`` or ``river``. By default
                no cards are dealt.
            trials: The number of (hand, board) pairs to sample, at least 2. Each pair's ``prwin``
                uses the formula file's ``nit`` trials.
            opponents, formulas, variables: As in ``symbols``, but with single numbers only.
            dead, syntax, ordering, method, seed: As in ``equity``.

        Returns:
            The ``mean``, its ``stderr``, and the number of ``situations`` evaluated.

        Raises:
            FormulaError: As in ``symbols``.
            RangeError, CardError, ImpossibleDealError: As in ``equity``.

        >>> from gpu_equity import Engine
        >>> round(Engine().formula_average("ispair", "AA,AKs").mean, 4)
        0.6
        """
        return self._call(tables.FormulaAverageRequest, locals())

    def query(
        self,
        text: str,
        *,
        method: str = "auto",
        trials: int | None = None,
        target_stderr: float | None = None,
        seed: int | None = None,
        ordering: OrderingInput = None,
        progress: Callable[[results.Progress], None] | None = None,
        timeout: float | None = None,
    ) -> results.QueryResult:
        """The answer to a question about a simulation, in PQL. docs/queries.md has the language.

        Args:
            text: One query, or several with semicolons between them.
            trials: Stop sampling after this many deals have passed WHERE. With neither this nor
                ``target_stderr`` it is 600,000, or as many as take about ten core-seconds.
            target_stderr: Stop sampling when no mean, share or bin has a larger standard error.
            progress: Called with the share of the work that is done.
            method, seed, ordering: As in ``equity``.

        Returns:
            ``columns`` has each selector's ``name``, ``kind``, ``value`` and ``stderr``.

        Raises:
            QueryError: The text is unreadable, or an expression has no value in some deal.
            RangeError, CardError, ImpossibleDealError: As in ``equity``.

        >>> from gpu_equity import Engine
        >>> text = "select count(minHandType(me, flop, trips)) from game='holdem', me='7s7h'"
        >>> round(Engine().query(text).columns[0].value, 4)
        0.12
        """
        return self._call(tables.QueryRequest, locals())

    def info(self, *, timeout: float | None = None) -> results.Info:
        """A description of the engine. A client asks its next server in turn.

        Returns:
            ``version``, ``backend``, ``devices``, ``limits`` and ``sampler_version``.

        >>> from gpu_equity import Engine
        >>> Engine("cpu").info().backend
        'cpu'
        """
        return self._call(tables.InfoRequest, locals())


for _kind in METHODS.values():
    _kind.set_defaults(getattr(Api, _kind.call).__kwdefaults__)


def _awaitable(
    method: Callable[Concatenate[Api, _P], Result],
) -> Callable[Concatenate[AsyncApi, _P], Coroutine[Any, Any, Result]]:
    @functools.wraps(method)
    async def run(self: AsyncApi, /, *args: _P.args, **kwargs: _P.kwargs) -> Result:
        return await self._run(method, args, kwargs)

    return run


class AsyncApi(ABC):
    """The methods of ``Api`` as coroutines. They are listed so that type checkers know them."""

    @abstractmethod
    async def _run(
        self, method: Callable[..., Result], args: tuple[Any, ...], options: dict[str, Any]
    ) -> Result:
        """Call a method of ``Api`` without blocking the event loop."""

    equity = _awaitable(Api.equity)
    expand = _awaitable(Api.expand)
    evaluate = _awaitable(Api.evaluate)
    equity_batch = _awaitable(Api.equity_batch)
    hand_equities = _awaitable(Api.hand_equities)
    next_card_equities = _awaitable(Api.next_card_equities)
    flop_equities = _awaitable(Api.flop_equities)
    range_equities = _awaitable(Api.range_equities)
    showdown_values = _awaitable(Api.showdown_values)
    equity_matrix = _awaitable(Api.equity_matrix)
    features = _awaitable(Api.features)
    symbols = _awaitable(Api.symbols)
    formula = _awaitable(Api.formula)
    formula_average = _awaitable(Api.formula_average)
    query = _awaitable(Api.query)
    info = _awaitable(Api.info)
