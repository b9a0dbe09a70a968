"""Follows the steps from each start, and tells what happens in sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from flowhand.flows.sketch.conditions import limit_of
from flowhand.flows.sketch.fields import inside_payload
from flowhand.flows.sketch.kinds.values import MOST_DECIMALS
from flowhand.flows.sketch.scope import LISTENING
from flowhand.flows.sketch.steps import Step
from flowhand.flows.words import statements
from flowhand.flows.words.clauses import Body, Branch, Cases, Lead, Opening, Part, sentences
from flowhand.flows.words.memories import Memories
from flowhand.flows.words.phrasing import Say
from flowhand.flows.words.routes import Routes

# A longer chain goes on in another sentence.
_DEEPEST = 16
# What a step sends at a reset.
_AFTER_RESET = {
    "count": "count",
    "tally": "count",
    "summary": "result",
    "stopwatch": "elapsed",
    "run_time": "total",
}


@dataclass(frozen=True)
class _Message:
    """What is known of a message at some step."""

    # Words for its payload, as a condition tests it and as an action sends it.
    subject: str
    payload: str
    # Its topic, while it can be only one and the payload is as it came.
    topic: str = ""
    depth: int = 0
    # Whether the topics of the condition at hand are those that it may have come from.
    is_live: bool = False


class Telling:
    def __init__(self, routes: Routes, memories: Memories, say: Say) -> None:
        self._routes, self._memories, self._say, self._steps = routes, memories, say, routes.steps
        self._any = _Message(say("it.value"), say("it.sent"))
        # Steps that get a sentence of their own, as several ways lead to them. A point has a number.
        self._apart: list[int] = []
        self._points: list[int] = []

    def sentences(self) -> list[str]:
        say, routes = self._say, self._routes
        told, said = self._pairs()
        for starts, targets in routes.openings().items():
            if rest := [at for at in targets if at not in said]:
                told += self._from_starts(starts, rest)
        for at in routes.starts:
            opening, step = statements.opening(say, self._steps[at]), self._steps[at]
            if step.do == "on_http" and not any(each.do == "respond" for each in self._steps):
                told += sentences(say, opening, [say("do.respond", what="OK")])
            elif not routes.ports(at) and not any(at in each for each in routes.cancelled_by.values()):
                told += sentences(say, opening, [])
            told += (
                each for part in self._outputs(at, self._any, 1) for each in sentences(say, opening, [part])
            )
        for at in self._apart:  # It grows meanwhile.
            if at in self._points:
                point = Opening(say("point", n=self._points.index(at) + 1))
                told += sentences(say, point, self._step(at, self._any))
            else:
                told += sentences(say, Opening(self._memories.expiry(at)), self._after(at, self._any))
                if (step := self._steps[at]).number:
                    last = Opening(say("expires.last", timer=self._memories.timer(at), n=step.number))
                    told += sentences(say, last, [say("reset.it"), *self._after(at, self._any, 2)])
        return told or [say.sentence(say("nothing"))]

    def _pairs(self) -> tuple[list[str], set[int]]:
        """Sentences for one thing that is followed by another, and the first steps that they deal with."""
        say, routes, told, said = self._say, self._routes, [], set()
        for reset, at in routes.resets.items():
            if not self._memories.only_pairs(at):
                continue
            ways = [routes.sole_way(at), routes.sole_way(reset)]
            first, second = map(self._statement, ways)
            if first and second:
                time = say.time(seconds := self._steps[at].seconds, "within")
                both = say("followed.within" if seconds else "followed", a=first, b=second, time=time)
                opening = Opening(self._memories.scoped(at, both), is_statement=True)
                told += sentences(say, opening, self._all(routes.after_reset(at), self._any))
                said |= {[*way, end][1] for way, end in zip(ways, (at, reset), strict=True)}
        return told, said

    def _statement(self, way: Sequence[int]) -> str:
        """What a start, or a start and the test of its message, say as one statement. Else nothing."""
        if not way or (start := self._steps[way[0]]).do not in LISTENING:
            return ""
        source = statements.source(self._say, start, "")
        if len(way) == 1:
            return (
                statements.opening(self._say, start).text
                if start.has_test
                else self._say("reports", source=source)
            )
        message = replace(self._any, subject=source, topic=start.topic)
        if start.has_test or not (self._steps[way[1]].kind.has_condition and self._opens(way[1], message)):
            return ""
        text, is_either = self._condition(way[1], message)
        return self._say("bracketed", text=text) if is_either else text

    def _from_starts(self, starts: Sequence[int], targets: Sequence[int]) -> Iterator[str]:
        say, steps = self._say, [self._steps[at] for at in starts]
        openings, message, first = [statements.opening(say, step) for step in steps], self._any, steps[0]
        only_listen = all(step.do in LISTENING and not step.has_test for step in steps)
        if len(steps) == 1 and first.do in LISTENING:
            subject = statements.source(say, first, "") if only_listen else say.exact(first.topic)
            message = replace(message, subject=subject, topic=first.topic)
        elif not any(step.do in (*LISTENING, "on_http", "node") for step in steps):
            message = _Message(say("it.time"), say("it.time"))
        opening = openings[0]
        if only_listen:
            sources = say.listed([statements.source(say, step, "") for step in steps], "list.or")
            opening = Opening(say("start.message", source=sources))
        elif len(steps) > 1:
            said = [each.text for each in openings if each.is_statement]
            whens = [say("when", it=say.joined("or", said))] if said else []
            opening = Opening(
                say.listed([*whens, *(e.text for e in openings if not e.is_statement)], "starts.or")
            )
        # Each of these has the topic's name in its own first words.
        live = [at for at in targets if only_listen and self._follows(at, steps)]
        speaking = [at for at in targets if at in live or (only_listen and self._opens(at, message))]
        if others := [part for at in targets if at not in speaking for part in self._enter(at, message)]:
            yield from sentences(say, opening, others)
        elif not speaking:
            yield from sentences(say, opening, [])
        for at in speaking:
            yield from sentences(say, None, self._step(at, replace(message, is_live=at in live), opens=True))

    def _follows(self, at: int, starts: Sequence[Step]) -> bool:
        """Whether the step tests the latest values of just those starts' topics."""
        step = self._steps[at]
        is_same = {each.topic for each in step.readings} == {each.topic for each in starts}
        is_whole = all(inside_payload(each.field) == "" for each in starts)
        return step.kind.has_condition and is_same and is_whole and self._routes.ways(at) == 1

    def _opens(self, at: int, message: _Message) -> bool:
        step = self._steps[at]
        if not message.topic or self._routes.ways(at) > 1:
            return False
        tests = step.readings if step.kind.has_condition else []
        return step.do in ("silent_for", "moves", "only_changes", "no_spikes") or (
            bool(tests) and all(each.is_current for each in tests)
        )

    def _after(self, at: int, message: _Message, port: int = 0) -> Body:
        return self._all(self._routes.to(at, port), message)

    def _all(self, targets: Sequence[int], message: _Message) -> Body:
        deeper = replace(message, depth=message.depth + 1, is_live=False)
        return [part for target in targets for part in self._enter(target, deeper)]

    def _enter(self, at: int, message: _Message) -> Body:
        routes, step = self._routes, self._steps[at]
        is_shared = routes.ways(at) > 1 and not routes.can_be_repeated(at)
        # What these do with a message is said in a word, and what follows them is told elsewhere.
        is_a_word = step.do in ("timer", "summary", "tally", "stopwatch") or (
            step.do == "latch" and not routes.to(at)
        )
        if (is_shared and not is_a_word) or message.depth > _DEEPEST:
            self._points += [at] * (at not in self._points)
            self._apart += [at] * (at not in self._apart)
            return [self._say("do.go_on", n=self._points.index(at) + 1)]
        return self._step(at, message)

    def _step(self, at: int, message: _Message, *, opens: bool = False) -> Body:
        say, step, memories = self._say, self._steps[at], self._memories
        if (latch := self._routes.flipped_by(at)) is not None and memories.noted(latch):
            return [self._turns(latch, [self._after(at, message), self._after(latch, message, 1)])]
        if step.do in ("how_many", "run_time"):
            return self._counting(at, message) if step.do == "how_many" else self._running(at, message)
        if step.kind.has_condition or step.do in ("during", "cheapest"):
            return [self._test(at, message)]
        match step.do:
            case "stopwatch":
                return [memories.marked(at, say("do.stopwatch"))]
            case "ramp":
                steps = memories.marked(at, statements.ramping(say, step))
                return [Lead("at", steps, self._after(at, self._as(message, "sent")))]
            case "no_spikes":
                limit = say.number(limit_of(step.do, step.value))
                text = say("near", source=message.subject, value=limit, n=step.number)
                return [Branch(memories.marked(at, text), self._after(at, message))]
            case "only_changes" if (watch := self._watching(at)) is not None:
                text = say("unchanged", source=message.subject, time=say.time(self._steps[watch].seconds))
                back = [(say("unchanged.over"), body)] if (body := self._after(watch, message, 1)) else []
                return [Branch(memories.marked(watch, text), self._after(watch, message), back)]
            case "read" if self._routes.ports(at) == [1]:
                sources = say.listed(
                    [statements.source(say, e, message.subject) for e in step.sources], "list.or"
                )
                return [Branch(say("is_unknown", source=sources), self._after(at, message, 1))]
            case "else":
                return self._after(at, message)
            case "latch" if at in self._routes.guards or memories.noted(at):
                return self._after(at, message)
            case "round" if step.number == MOST_DECIMALS and self._routes.to(at):
                return self._after(at, message)  # It drops only the stray digits of binary fractions.
            case "take" if inside_payload(step.field) == "":
                return self._after(at, message)
            case "publish" | "respond" | "debug" | "request":
                done = statements.action(say, step, message.payload)
                return self._then(at, done, self._as(message, "reply"))
            case "reset":
                return self._reset(self._routes.resets[at], message, step.quiet)
            case "timer":
                return self._timer(at, message)
            case "delay":
                return [
                    Lead(
                        "at", say("later", time=say.time(step.seconds)), self._after(at, self._kept(message))
                    )
                ]
            case "silent_for":
                return [self._silence(at, message, opens)]
            case "toggle":
                return [self._turns(at, [self._after(at, message, port) for port in range(step.number or 2)])]
            case "tally":
                return [memories.marked(at, say("do.count"))]
            case "summary":
                return [memories.marked(at, say("do.collect", what=message.payload))]
            case "latch" if not self._routes.to(at):
                return [memories.marked(at, say("do.note"))]
            case "remember" if not memories.is_case(at):
                return self._remember(at, message)
            case "at_most_every" if others := self._after(at, message, 1):
                first = Lead("only", memories.how_often(at), self._after(at, message))
                return [Cases([("", [first]), (say("otherwise"), others)])]
            case "remember" if not self._routes.to(at):
                return []  # It only lets another case be sent again.
            case "latch" | "remember" | "times" | "at_most_every":
                return [Lead("only", memories.how_often(at), self._after(at, message))]
            case "only_changes" | "moves":
                return [
                    Branch(memories.change(at, message.subject), self._limited(at, self._after(at, message)))
                ]
        return self._working(at, message)

    def _condition(self, at: int, message: _Message) -> tuple[str, bool]:
        say, step = self._say, self._steps[at]
        if step.do == "during":
            text, is_either = statements.window(say, step), False
        elif step.do == "cheapest":
            text, is_either = say("cheapest", time=say.time(step.seconds), prices=message.payload), False
        else:
            conditions = statements.Conditions(
                say, message.subject, self._memories.flag, message.topic, message.is_live
            )
            text, is_either = conditions.of(step)
        following = self._routes.to(at)
        if step.do == "stays" and not (following and all(map(self._memories.is_case, following))):
            text = say("aside", text=text, aside=say("held.again"))
        return self._memories.marked(at, text), is_either

    def _test(self, at: int, message: _Message) -> Branch:
        say, step, (text, is_either) = self._say, self._steps[at], self._condition(at, message)
        leads = {1: {"crosses": "ended", "stays": "untrue"}.get(step.do, "otherwise"), 2: "if_unknown"}
        others = [
            (say(leads.get(port, "output"), n=port + 1), body)
            for port in self._routes.ports(at)
            if port and (body := self._after(at, message, port))
        ]
        return Branch(text, self._after(at, message), others, is_either)

    def _counting(self, at: int, message: _Message) -> Body:
        say, step, count = self._say, self._steps[at], self._as(message, "count")
        listed = statements.Conditions(say, message.subject, self._memories.flag, message.topic).listed(step)
        if not step.number:
            done = self._then(at, say("do.how_many", list=listed), count)
            return [Lead("at", say("at_each_report"), done)] if message.is_live else done
        others = [(say("otherwise"), body)] if (body := self._after(at, count, 1)) else []
        return [Branch(say("how_many", n=step.number, list=listed), self._after(at, count), others)]

    def _running(self, at: int, message: _Message) -> Body:
        say, step = self._say, self._steps[at]
        body: list[str | Part] = [say("do.run_time")]
        if sent := self._after(at, self._as(message, "total")):
            body.append(
                Lead(
                    "at", say("reached", time=say.time(step.seconds)) if step.seconds else say("ended"), sent
                )
            )
        return [Lead("at", say("while", it=self._condition(at, replace(message, is_live=True))[0]), body)]

    def _watching(self, at: int) -> int | None:
        """The `silent_for` that is all that follows a step, and that nothing else leads to."""
        first, *others = self._routes.to(at) or [at]
        is_alone = not others and self._routes.ways(first) == 1 and not self._steps[at].limit
        return first if is_alone and self._steps[first].do == "silent_for" else None

    def _timer(self, at: int, message: _Message) -> Body:
        say, step, routes, memories = self._say, self._steps[at], self._routes, self._memories
        if at in routes.reminders:
            repeats = Lead("only", memories.how_often(at), self._after(at, message))
            spent = say("often.spent", time=say.time(step.seconds)), self._after(at, self._kept(message), 2)
            return [Cases([("", [repeats]), spent]) if spent[1] else repeats]
        if step.number and at not in self._apart:
            self._apart.append(at)
        if routes.to(at) and routes.ways(at) == 1 and not step.repeat:
            body = self._after(at, self._kept(message))
            if others := [self._statement([start]) for start in routes.cancelled_by.get(at, ())]:
                body = [Lead("only", say("unless", it=say.joined("or", others)), body)]
            return [Lead("at", memories.due(at), body)]
        if routes.to(at) and at not in self._apart:
            self._apart.append(at)
        key = "do.start" if step.again == "restart" else "do.start_idle"
        return [memories.scoped(at, say(key, timer=memories.timer(at)))]

    def _silence(self, at: int, message: _Message, opens: bool) -> Branch:
        say, time = self._say, self._say.time(self._steps[at].seconds)
        text = say("silent", source=message.subject, time=time) if opens else say("silent.then", time=time)
        back = [(say("silent.over"), body)] if (body := self._after(at, message, 1)) else []
        return Branch(self._memories.marked(at, text), self._after(at, message), back)

    def _turns(self, at: int, turns: Sequence[Body]) -> Cases:
        cases = [(self._say("turn") * bool(number), body) for number, body in enumerate(turns)]
        return Cases(cases, self._memories.marked(at, self._say("in_turn")))

    def _remember(self, at: int, message: _Message) -> Body:
        say, step = self._say, self._steps[at]
        what = statements.sent(say, step, message.payload)
        done = self._memories.marked(at, say("do.remember", what=what, name=say.exact(step.called)))
        body = self._after(at, message)
        body = [Lead("then", done, [Branch(say("is_news"), body)] if step.once else body) if body else done]
        return self._limited(at, body)

    def _limited(self, at: int, body: Body) -> Body:
        return [Lead("only", self._memories.limit(at), body)] if self._steps[at].limit else body

    def _reset(self, at: int, message: _Message, is_quiet: bool) -> Body:
        """`at` is the step that is reset."""
        step, done, targets = self._steps[at], self._memories.resetting(at), self._routes.after_reset(at)
        if not targets or is_quiet:
            return [done]
        if noun := _AFTER_RESET.get(step.do):
            done = self._memories.marked(at, self._say("reset.total")) if step.do == "run_time" else done
            return [Lead("then", done, self._all(targets, self._as(message, noun)))]
        if what := self._memories.noted(at):
            return [Branch(self._say("note.sent", what=what), self._all(targets, message))]
        done = self._say("reset.it") if step.do == "timer" else done
        return [Branch(self._memories.is_on(at, True), [done, *self._all(targets, message)])]

    def _working(self, at: int, message: _Message) -> Body:
        step = self._steps[at]
        done = self._memories.marked(at, statements.working(self._say, step, message.payload))
        result = self._as(message, "count" if step.do == "count" else "result")
        if step.do in ("node", "code") and any(self._routes.ports(at)):
            return [Lead("then", done, self._outputs(at, result, 0))]
        body = self._then(at, done, result)
        if step.once:
            body = [Lead("then", done, [Branch(self._say("is_news"), self._after(at, result))])]
        if step.do == "read" and (unknown := self._after(at, message, 1)):
            return [Branch(self._say("all_known"), body, [(self._say("otherwise"), unknown)])]
        return body

    def _outputs(self, at: int, message: _Message, first: int) -> Body:
        """What follows each output of someone else's node, from `first` on."""
        ports = (port for port in self._routes.ports(at) if port >= first)
        return [Lead("at", self._say("output", n=port + 1), self._after(at, message, port)) for port in ports]

    def _then(self, at: int, done: str, message: _Message) -> Body:
        return [Lead("then", done, self._after(at, message)) if self._routes.to(at) else done]

    def _kept(self, message: _Message) -> _Message:
        """After a wait, the topic may say something else than the message that has waited."""
        return replace(message, subject=self._any.subject, topic="") if message.topic else message

    def _as(self, message: _Message, noun: str) -> _Message:
        return _Message(self._say(f"it.{noun}"), self._say(f"it.{noun}"), depth=message.depth)
