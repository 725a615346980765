"""PQL's functions on one deal, each from its description in the manual.

It shares only the definition of hand values with the engine, and nothing with the compiler.
"""

from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import combinations

from gpu_equity.evaluator import definition
from gpu_equity.games import get_game
from gpu_equity_client.cards import RANKS, card_name

SHOWN = {"preflop": 0, "flop": 3, "turn": 4, "river": 5}
TYPES = "highcard pair twopair trips straight flush fullhouse quads straightflush".split()  # noqa: SIM905
CATEGORIES = (  # noqa: SIM905
    "nothing underpair thirdpair pocket23 secondpair pocket12 toppair overpair bottomtwo "
    "topandbottom toptwo trips set straight flush fullhouse quads straightflush"
).split()


@cache
def _value(ranks, suited, game):
    return definition.strength_of(definition.rank_value(ranks, suited, game), game)


def high(hole, board, game):
    return max(
        _value((*sorted(ranks(cards)),), len({card & 3 for card in cards}) == 1, game)
        for cards in definition.playable(hole, board, game)
    )


def ranks(cards):
    return [card >> 2 for card in cards]


def twice(cards):
    return {rank for rank, count in Counter(ranks(cards)).items() if count > 1}


def spelled(held):
    return "".join(RANKS[rank] for rank in sorted(held, reverse=True)) or "none"


class Deal:
    """A function gives what ``toString`` would show, or a number, or a truth value."""

    def __init__(self, game, hands, board, dead):
        self.game, self.hands, self.board, self.dead = get_game(game), hands, board, dead

    def on(self, s):
        return self.board[: SHOWN[s]]

    def high(self, p, s):
        return high(self.hands[p], self.on(s), self.game)

    def low(self, p, s):
        return definition.best_low(self.hands[p], self.on(s), self.game)

    def type_of(self, value):
        return TYPES[self.game.order[value >> 20]]

    def best(self, rate, s):
        values = {p: rate(p, s) for p in self.hands}
        return [p for p in values if values[p] == max(values.values()) > 0]

    def unseen(self, p, board):
        return [c for c in self.game.deck if c not in (*self.hands[p], *board, *self.dead)]

    def nuts(self, p, board, rate, same_type=False):
        mine = rate(self.hands[p], board, self.game)
        theirs = (rate(x, board, self.game) for x in combinations(self.unseen(p, board), 2))
        return mine > 0 and not any(
            x > mine and (x >> 20 == mine >> 20 or not same_type) for x in theirs
        )

    def next_boards(self, p, s):
        return [[*self.on(s), card] for card in self.unseen(p, self.on(s))]

    def toward_flush(self, p, s):
        most = 0
        for suit in range(4):
            held, common = (sum(c & 3 == suit for c in x) for x in (self.hands[p], self.on(s)))
            if held >= (2 if self.game.omaha else 1):
                most = max(most, common + (2 if self.game.omaha else held))
        return most

    def share(self, p):
        highs, lows = self.best(self.high, "river"), self.best(self.low, "river")
        parts = [Fraction(p in winners, len(winners)) for winners in (highs, lows) if winners]
        return sum(parts) / len(parts)

    def category(self, one, other):
        flop = ranks(self.on("flop"))
        top, second, third = [*sorted(set(flop), reverse=True), None, None][:3]
        if one == other and one in flop:
            return "set"
        if 2 in (flop.count(one), flop.count(other)):
            return "trips"
        if one == other:
            if one < min(flop) or one > top:
                return "overpair" if one > top else "underpair"
            return "pocket12" if one > second else "pocket23"
        both = {(top, second): "toptwo", (top, third): "topandbottom", (second, third): "bottomtwo"}
        single = {top: "toppair", second: "secondpair", third: "thirdpair"}
        pair = max(one, other), min(one, other)
        return both.get(pair) or single.get(pair[0]) or single.get(pair[1]) or "nothing"

    def flop_category(self, p):
        if (made := self.type_of(self.high(p, "flop"))) in CATEGORIES[13:]:
            return made
        pairs = combinations(ranks(self.hands[p]), 2)
        return max((self.category(*pair) for pair in pairs), key=CATEGORIES.index)

    def cards_play(self, p, s):
        hands = (cards for size in range(3) for cards in combinations(self.hands[p], size))
        return next(len(x) for x in hands if high(x, self.on(s), self.game) == self.high(p, s))

    def outs(self, p, s, wanted):
        later = (high(self.hands[p], board, self.game) for board in self.next_boards(p, s))
        return sum(self.type_of(value) == wanted and value > self.high(p, s) for value in later)

    def equity(self, p, s):
        gone = [*self.on(s), *self.dead, *(card for hand in self.hands.values() for card in hand)]
        runouts = combinations(set(self.game.deck) - set(gone), 5 - SHOWN[s])
        shares = [Deal(self.game.name, self.hands, [*self.on(s), *x], []).share(p) for x in runouts]
        return sum(shares) / len(shares)

    def board_functions(self, s):
        board, lowest = self.on(s), self.game.lowest_rank
        suits, held = Counter(card & 3 for card in board), set(ranks(board))
        runs = [{12, *range(lowest, lowest + 4)}, *({*range(x, x + 5)} for x in range(lowest, 9))]
        lows = len(held & {12, *range(7)})
        return {
            f"boardSuitCount({s})": len(suits),
            f"monotoneBoard({s})": len(suits) == 1,
            f"twoToneBoard({s})": len(suits) == 2,
            f"rainbowBoard({s})": len(suits) == len(board),
            f"flushingBoard({s})": max(suits.values()) >= 3,
            f"straightBoard({s})": any(len(run & held) >= 3 for run in runs),
            f"pairedBoard({s})": len(held) < len(board),
            f"boardLoCardCount({s})": lows,
            f"boardHasOneDistinctLoCard({s})": lows == 1,
            f"boardHasTwoDistinctLoCards({s})": lows == 2,
            f"boardAllowsMadeLo({s})": lows >= 3,
            f"boardRanks({s})": spelled(held),
            f"duplicatedBoardRanks({s})": spelled(twice(board)),
            f"rankCount(boardRanks({s}))": len(held),
            f"maxRank(boardRanks({s}))": RANKS[max(held)],
            f"minRank(boardRanks({s}))": RANKS[min(held)],
        } | ({f"nthRank(2, boardRanks({s}))": spelled(held)[1]} if len(held) > 1 else {})

    def hand_functions(self, p, s):
        hand, board, mine, game = self.hands[p], self.on(s), self.high(p, s), self.game
        held, common = set(ranks(hand)), sorted(set(ranks(board)), reverse=True)
        nines = high([28, 29], [30, 48, 45], game)
        found = {
            f"handType({p}, {s})": self.type_of(mine),
            f"exactHandType({p}, {s}, twopair)": self.type_of(mine) == "twopair",
            f"minHandType({p}, {s}, flush)": mine >> 20 >= game.order.index(5),
            f"minHiRating({p}, {s}, rateHiHand('9c9d9hAcKd'))": mine >= nines,
            f"hiRating({p}, {s}) > hiRating(c, {s})": mine > self.high("c", s),
            f"bestHiRating({p}, {s})": p in self.best(self.high, s),
            f"nutHi({p}, {s})": self.nuts(p, board, high),
            f"nutHiForHandType({p}, {s})": self.nuts(p, board, high, same_type=True),
            f"overpair({p}, {s})": any(rank > common[0] for rank in twice(hand)),
            f"threeFlush({p}, {s})": self.toward_flush(p, s) >= 3,
            f"fourFlush({p}, {s})": self.toward_flush(p, s) >= 4,
            f"handRanks({p}, {s})": spelled(held),
            f"duplicatedHandRanks({p}, {s})": spelled(twice(hand)),
            f"intersectingHandRanks({p}, {s})": spelled(held & {*common}),
            f"nonIntersectingHandRanks({p}, {s})": spelled(held - {*common}),
            f"handBoardIntersections({p}, {s})": sum(rank in common for rank in ranks(hand)),
            f"hasTopBoardRank({p}, {s})": common[0] in held,
            f"hasSecondBoardRank({p}, {s})": bool(held & {*common[1:2]}),
        }
        if s != "river":
            for wanted in ("twopair", "straight", "flush", "fullhouse"):
                found[f"outsToHandType({p}, {s}, {wanted})"] = self.outs(p, s, wanted)
            found[f"minOutsToHandType({p}, {s}, straight, 4)"] = self.outs(p, s, "straight") >= 4
            later = self.next_boards(p, s)
            found[f"nutHiOuts({p}, {s})"] = sum(self.nuts(p, each, high) for each in later)
            if game.hilo:
                nuts = (self.nuts(p, each, definition.best_low) for each in later)
                found[f"nutLoOuts({p}, {s})"] = sum(nuts)
        if s != "flop":
            equity = self.equity(p, s)
            found[f"equity({p}, {s})"] = found[f"HvHEquity({p}, {s})"] = equity
            found[f"minEquity({p}, {s}, 0.2345)"] = equity >= 0.2345
            found[f"minHvHEquity({p}, {s}, 0.5)"] = equity >= 0.5
            if not game.omaha:
                found[f"cardsPlay({p}, {s})"] = self.cards_play(p, s)
        if game.hilo:
            low, seven = self.low(p, s), definition.low_value([5, 4, 3, 0, 12])
            found[f"madeLo({p}, {s})"] = low > 0
            found[f"nutLo({p}, {s})"] = self.nuts(p, board, definition.best_low)
            found[f"bestLoRating({p}, {s})"] = p in self.best(self.low, s)
            found[f"minLoRating({p}, {s}, rateLoHand('7c6c5d2hAs'))"] = low >= seven
            found[f"loRating({p}, {s}) > loRating(c, {s})"] = low > self.low("c", s)
        return found

    def functions(self, p):
        highs, lows = self.best(self.high, "river"), self.best(self.low, "river")
        category = self.flop_category(p)
        found = {
            f"riverEquity({p})": self.share(p),
            f"toString(fractionalRiverEquity({p}))": str(self.share(p)),
            f"scoops({p})": self.share(p) == 1,
            f"wins({p})": self.share(p) == 1,
            f"winsHi({p})": highs == [p],
            f"tiesHi({p})": p in highs and len(highs) > 1,
            "winningHandType()": self.type_of(self.high(highs[0], "river")),
            f"flopHandCategory({p})": f"flop{category}",
            f"exactFlopHandCategory({p}, floptoppair)": category == "toppair",
            f"minFlopHandCategory({p}, flopoverpair)": CATEGORIES.index(category) >= 7,
            f"pocketPair({p})": bool(twice(self.hands[p])),
            f"handType({p}, preflop)": "pair" if twice(self.hands[p]) else "highcard",
            "turnCard()": card_name(self.board[3]),
            "riverCard()": card_name(self.board[4]),
            "riverCard() > toCard('Td')": self.board[4] > 33,
            "maxRank(boardRanks(flop)) = toRank('A')": 12 in ranks(self.on("flop")),
            "handsHaving(bestHiRating, turn)": len(self.best(self.high, "turn")),
            f"inRange({p}, 'A,ss')": 12 in ranks(self.hands[p])
            or sum(card & 3 == 3 for card in self.hands[p]) > 1,
            "boardInRange('****s')": self.board[3] & 3 == 3,
            "boardInRange('K')": 11 in ranks(self.on("flop")),
        }
        if self.game.hilo:
            found |= {f"winsLo({p})": lows == [p], f"tiesLo({p})": p in lows and len(lows) > 1}
        for street in ("flop", "turn", "river"):
            found |= self.board_functions(street) | self.hand_functions(p, street)
        return found
