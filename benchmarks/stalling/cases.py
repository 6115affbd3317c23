"""The costliest requests that a node accepts. A new call needs a case here."""

import itertools
import json
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from queue import SimpleQueue
from typing import Any

import grpc

from benchmarks.stalling.caller import TIMEOUT_S, Caller, wait_until
from benchmarks.stalling.contest_cases import ContestCases
from benchmarks.stalling.file_cases import measure_files
from botyard.client.address import PROTOCOL_VERSION
from botyard.tournament.names import MAX_NAME
from botyard.tournament.settings import MAX_ENTRANTS, MAX_MATCHES, RULES_VERSION
from botyard.tournament.settings_checks import MAX_STAGES
from botyard.v1.play_pb2 import Answer, BotMessage, Hello, PlayRequest, PlayResponse
from botyard_server.gateway import limits
from botyard_server.identity.worker_accounts import MAX_WORKER_TOKENS

INVITE = "i" * limits.LONGER_TEXTS["RegisterRequest.invite"]
GAME = "libertalia"
# For so long the director's turns are watched, once a tournament is paired.
TURNS_S = 1.5
# A round must be played out before it can be published, so this field is not the largest.
HELD_ENTRANTS = 1000


def hard_name(number: int) -> str:
    """Normalising makes 18 characters of each U+FDFA, and the joiner has every character looked up."""
    return f"{number:05}\u200d".ljust(MAX_NAME, "\ufdfa")


class Cases:
    """`scale` shrinks every count, to check the benchmark itself."""

    def __init__(self, caller: Caller, scale: float) -> None:
        # Each has ended a group of cases early.
        self.refusals: list[str] = []
        self._caller = caller
        self._scale = scale
        self._page = {"size": limits.PAGE_SIZE}
        self._names = [hard_name(number) for number in range(self._scaled(MAX_ENTRANTS))]
        self._tokens: list[str] = []
        self._ids = itertools.count()

    def run(self) -> None:
        self._caller.measure("GetServer", "the first call")
        self._accounts()
        for group in (
            self._files,
            self._contest,
            self._workers,
            self._single_match,
            lambda: self._hello(self._long_heat()),
            self._frames,
            self._held_round,
            lambda: self._largest_field(2, {"format": "swiss"}),
            lambda: self._largest_field(2, {"format": "double_knockout"}),
            lambda: self._largest_field(2, {"format": "round_robin", "rounds": 40}),
            lambda: self._largest_field(6, {"format": "ladder"}),
            self._many_tournaments,
        ):
            try:
                group()
            except grpc.RpcError as error:
                self.refusals.append(f"A case was refused: {error.details()}")

    def _scaled(self, count: int) -> int:
        return max(8, round(count * self._scale))

    def _accounts(self) -> None:
        measure, names = self._caller.measure, self._names[: self._scaled(limits.BOTS_PER_CALL)]
        self._tokens = measure("AddBots", f"{len(names):,} hard names", names=names).tokens
        measure("Register", "a hard name", name=hard_name(99_999), invite=INVITE, contact="c" * 100)
        measure("ApproveBot", "a hard name", name=hard_name(99_999))
        measure("RenameBot", "a hard name", name=hard_name(99_999), new_name=hard_name(99_998))
        measure("RevokeBot", "a hard name", name=hard_name(99_999), reissue=True)
        measure("ListBots", "a full page", page=self._page)
        measure("ListBots", "a full page, by name", page=self._page, find="")
        measure("ListContacts", "a full page", page=self._page)

    def _files(self) -> None:
        measure_files(self._caller, self._tokens[0], self._scale)

    def _contest(self) -> None:
        id = self._create(self._names, 2, [{"format": "ladder"}], submissions={})
        ContestCases(self._caller, id, self._names[: self._scaled(limits.WORKER_CORES)]).run()
        self._steer(id, "CANCEL")
        wait_until(lambda: not self._newest_summary()["running"])

    def _workers(self) -> None:
        caller, count = self._caller, self._scaled(MAX_WORKER_TOKENS - 2)
        with caller.measuring("AddWorker", f"{count:,} hard names, one by one"):
            for name in self._names[:count]:
                caller.call("AddWorker", name=name)
        caller.measure("ListWorkers", f"{count:,} tokens")
        caller.measure("RevokeWorker", "a hard name", name=self._names[0])

    def _single_match(self) -> None:
        caller, seed = self._caller, "s" * limits.LONGER_TEXTS["StartMatchRequest.seed"]
        with caller.measuring("StartMatch", "five absent bots, for whom the node plays"):
            id = caller.call("StartMatch", game="trias", bots=self._names[:5], seed=seed, grace_s=0).match_id
            list(caller.call("WatchMatch", match_id=id))
        for name in ("GetMatch", "GetRecord", "GetNotes", "WatchMatch"):
            caller.measure(name, "an ended match", match_id=id)

    def _long_heat(self) -> list[str]:
        """Returns the ids of ended matches."""
        caller, bots, matches = self._caller, self._names[:6], self._scaled(MAX_MATCHES)
        case, wanted = f"one heat of {matches:,} matches", min(self._scaled(limits.PAGE_SIZE), matches)
        with caller.measuring("CreateTournament", case):
            id = self._create(bots, 6, [{"format": "knockout", "matches": matches}])
            wait_until(lambda: self._newest_summary()["played"] >= wanted)
            self._steer(id, "PAUSE")
        wait_until(lambda: not self._newest_summary()["running"])
        page = caller.measure("ListMatches", "a full page", tournament_id=id, bot=bots[0], page=self._page)
        ended = [json.loads(match)["id"] for match in page.matches_json]
        caller.measure("GetRecords", "the longest list", match_ids=ended[: limits.LIST])
        caller.measure("ListHeats", case, tournament_id=id, page=self._page)
        with caller.measuring("SteerTournament", f"a rerun of {case}"):
            self._steer(id, "RERUN", "s1r1h1")
        self._steer(id, "CANCEL")
        return ended

    def _hello(self, ended: list[str]) -> None:
        hello = self._hello_of(0, match_ids=ended, games=[f"{n:0{limits.TEXT}}" for n in range(limits.LIST)])
        with self._caller.measuring("Play", "the largest hello"), self._stream(hello) as (_, messages):
            finishes = (each for each in messages if each.HasField("finish"))
            for _ in ended:
                next(finishes)

    def _frames(self) -> None:
        """Two bots play as many matches at once as they may."""
        caller, matches = self._caller, self._scaled(limits.CONCURRENCY)
        hellos = [self._hello_of(bot, concurrency=limits.CONCURRENCY) for bot in (0, 1)]
        with self._stream(hellos[0]) as first, self._stream(hellos[1]) as second:
            id = self._create(self._names[:2], 2, [{"format": "knockout", "matches": matches}], clock="600")
            frames = []
            for _, messages in (first, second):
                decisions = (each.decision for each in messages if each.HasField("decision"))
                asked = [next(decisions) for _ in range(matches)]
                frames.append([Answer(id=each.id, action=each.legal[0]) for each in asked])
            caller.measure("ListMatches", f"{matches} running", running=True, page=self._page)
            with caller.measuring("WatchMatch", "a running match"):
                watching = caller.call("WatchMatch", match_id=asked[0].match_id)
                next(watching)
                watching.cancel()
            with caller.measuring("Play", f"a frame of {matches} answers"):
                for (requests, _), answers in zip((first, second), frames, strict=True):
                    requests.put(_frame(*(BotMessage(answer=answer) for answer in answers)))
                next(each for each in first[1] if each.HasField("decision"))
            self._steer(id, "CANCEL")
            empty = _frame(BotMessage())
            with caller.measuring("Play", "the largest frame, of empty messages"), suppress(grpc.RpcError):
                first[0].put(empty * (limits.FRAME_BYTES // len(empty)))
                list(first[1])

    def _held_round(self) -> None:
        bots = self._names[: self._scaled(HELD_ENTRANTS)]
        id = self._create(bots, 2, [{"format": "swiss", "matches": 1, "hold": True}])
        wait_until(lambda: self._newest_summary()["played"] == len(bots) // 2)
        self._caller.measure("PublishRound", f"a round of {len(bots):,} entrants", tournament_id=id)
        self._steer(id, "CANCEL")
        wait_until(lambda: not self._newest_summary()["running"])

    def _largest_field(self, table: int, stage: dict[str, Any]) -> None:
        """Nobody is connected, so the node plays for all, as fast as it can."""
        caller, case = self._caller, f"{len(self._names):,} entrants"
        with caller.measuring("CreateTournament", f"{case}, {stage['format']}"):
            id = self._create(self._names, table, [stage], start="manual")
            self._steer(id, "START")
            wait_until(lambda: self._newest_summary()["stages"][0]["status"] != "waiting")
            time.sleep(TURNS_S * self._scale)
            self._steer(id, "PAUSE")
        caller.measure("GetTournament", case, tournament_id=id)
        caller.measure("ListStandings", case, tournament_id=id, page=self._page)
        caller.measure("ListHeats", case, tournament_id=id, page=self._page)
        caller.measure("GetRatings", case, tournament_id=id, bot=self._names[-1])
        caller.measure("ListStandings", f"{case}, a search", tournament_id=id, page=self._page, find="1")
        caller.measure("ListRulings", case, tournament_id=id, page=self._page)
        caller.measure("FollowTournament", case, tournament_id=id, no_wait=True, rules_version=RULES_VERSION)
        with caller.measuring("SteerTournament", case):
            self._steer(id, "DISQUALIFY", self._names[0])
            if stage["format"] == "swiss":
                self._steer(id, "RERUN", "s1r1h2")
            self._steer(id, "CANCEL")
        caller.measure("ListStandings", f"{case}, ended", tournament_id=id, page=self._page)
        wait_until(lambda: not self._newest_summary()["running"])
        with caller.measuring("DeleteTournament", case):
            wait_until(lambda: caller.call("DeleteTournament", tournament_id=id).done)

    def _many_tournaments(self) -> None:
        stages, count = [{"format": "swiss"}] * MAX_STAGES, self._scaled(limits.PAGE_SIZE)
        for number in range(count):
            self._create(self._names[:2], 2, stages, name=hard_name(number), start="manual")
        self._caller.measure("ListTournaments", f"{count:,} of {MAX_STAGES} stages each", page=self._page)

    def _create(self, bots: list[str], table: int, stages: list[Any], **more: Any) -> str:
        settings = {"game": GAME, "table": table, "entrants": bots, "stages": stages, "grace": 0, **more}
        text = json.dumps(settings, ensure_ascii=False, separators=(",", ":"))
        id = f"t{next(self._ids)}"
        fields = {"settings_json": text, "tournament_id": id, "rules_version": RULES_VERSION}
        try:
            self._caller.call("CreateTournament", **fields)
        except grpc.RpcError as error:
            if error.code() != grpc.StatusCode.UNAVAILABLE:
                raise
            # On a busy machine the largest field takes longer than a node waits for its director.
            wait_until(lambda: self._newest_summary()["id"] == id)
        return id

    def _newest_summary(self) -> Any:
        return json.loads(self._caller.call("ListTournaments", page={"size": 1}).summaries_json[0])

    def _steer(self, id: str, action: str, subject: str = "") -> None:
        fields = {"tournament_id": id, "action": f"ACTION_{action}", "subject": subject, "reason": "A test."}
        self._caller.call("SteerTournament", **fields)

    def _hello_of(self, bot: int, **fields: Any) -> Hello:
        return Hello(token=self._tokens[bot], protocol_version=PROTOCOL_VERSION, **fields)

    @contextmanager
    def _stream(self, hello: Hello) -> Iterator[tuple["SimpleQueue[bytes | None]", Iterator[Any]]]:
        """Where to put frames, and the server's messages after its welcome."""
        requests: SimpleQueue[bytes | None] = SimpleQueue()
        requests.put(_frame(BotMessage(hello=hello)))
        play: Any = self._caller.channel.stream_stream(
            "/botyard.v1.PlayService/Play", None, PlayResponse.FromString
        )
        call = play(iter(requests.get, None), timeout=TIMEOUT_S)
        try:
            with closing(message for frame in call for message in frame.messages) as messages:
                if not (first := next(messages)).HasField("welcome"):
                    raise RuntimeError(f"A bot was not let in: {first}")
                yield requests, messages
        finally:
            requests.put(None)
            call.cancel()


def _frame(*messages: BotMessage) -> bytes:
    return PlayRequest(messages=messages).SerializeToString()
