"""Words for the steps that wait or remember, by which other sentences can refer to them."""

from flowhand.flows.mqtt import has_wildcard
from flowhand.flows.sketch.conditions import limit_of
from flowhand.flows.sketch.placeholders import fields_in
from flowhand.flows.sketch.scope import Scope
from flowhand.flows.words.phrasing import Say
from flowhand.flows.words.routes import Routes
from flowhand.flows.words.statements import sent, statistic

_SHORTEST_DAY = 22 * 3600
_FAMILIES = {"times": "count", "average": "aggregate", "at_most_every": "latch"}


class Memories:
    def __init__(self, routes: Routes, say: Say) -> None:
        self._routes, self._say, self._steps = routes, say, routes.steps
        self._per = list(map(Scope(self._steps).per, self._steps))
        self._tested = set(routes.tested)
        self._flipped = set(map(routes.flipped_by, range(len(self._steps))))
        self._referred = {*routes.resets.values(), *(routes.named.get(name) for name in self._tested)}

    def marked(self, at: int, text: str) -> str:
        return self.scoped(at, self._numbered(at, text))

    def scoped(self, at: int, text: str) -> str:
        """Says what the step keeps apart, unless that is each device or there is only one source."""
        if not self._steps[at].kind.keeps or self._steps[at].do == "delay":
            return text
        topics = {self._steps[start].topic for start in self._routes.starts_of(at)} - {""}
        if self._per[at] == "all" and any(map(has_wildcard, topics)):
            return self._say("aside", text=text, aside=self._say("per.all"))
        if self._per[at] == "topic" and len(topics) > 1:
            return self._say("aside", text=text, aside=self._say("per.topic"))
        return text

    def timer(self, at: int) -> str:
        return self._numbered(at, self._say(self._family(at), time=self._say.time(self._steps[at].seconds)))

    def due(self, at: int) -> str:
        """When a timer runs out, said right after what starts it."""
        say, step, routes = self._say, self._steps[at], self._routes
        first, *others = [self._steps[start] for start in routes.starts_of(at)]
        feeds = [source for source, _ in routes.feeds(at)]
        if routes.guards.intersection(feeds):
            key = "later.first"
        elif self._runs_alone(at):
            key = "later"
        elif step.again == "ignore":
            key = "later.fixed"
        elif at in routes.prolonged or all(source in routes.starts for source in feeds):
            key = "later.said" if first.has_test and not others else "later.trigger"
        else:
            key = (
                "later.changed"
                if all(self._steps[each].do == "only_changes" for each in feeds)
                else "later.last"
            )
        return self.marked(at, say(key, time=say.time(step.seconds), topic=say.exact(first.topic)))

    def expiry(self, at: int) -> str:
        return self._say("expires.each" if self._steps[at].repeat else "expires", timer=self.timer(at))

    def flag(self, name: str, is_on: bool) -> str | None:
        at = self._routes.named.get(name)
        return self.is_on(at, is_on) if at is not None and self._steps[at].do in ("timer", "latch") else None

    def is_on(self, at: int, is_on: bool) -> str:
        state = "on" if is_on else "off"
        if self._steps[at].do == "timer":
            return self._say(f"timer.{state}", timer=self.timer(at))
        return self._numbered(at, self._say(f"{self._family(at)}.{state}"))

    def resetting(self, at: int) -> str:
        say, step = self._say, self._steps[at]
        if at in self._routes.reminders:
            return self._numbered(at, say("reset.repeat"))
        if step.do == "timer":
            return say("reset.timer", timer=self.timer(at))
        if step.do == "summary" and step.seconds:
            return self._numbered(
                at, say("do.rolling", how=statistic(say, step), time=say.time(step.seconds))
            )
        return self._numbered(at, say(f"reset.{self._family(at)}", how=statistic(say, step)))

    def noted(self, at: int) -> str | None:
        """What is sent beside a latch that serves only to tell, at its reset, that this was sent."""
        routes, step = self._routes, self._steps[at]
        is_read = step.id in self._tested and at not in self._flipped
        if step.do != "latch" or routes.ports(at) != [1] or is_read or len(feeds := routes.feeds(at)) != 1:
            return None
        beside = (self._steps[each] for each in routes.to(*feeds[0]))
        first = next((each for each in beside if each.do in ("publish", "request")), None)
        if first and first.method == "GET" and first.url:
            return self._say.exact(first.url)
        return sent(self._say, first, self._say("it.sent")) if first else None

    def only_pairs(self, at: int) -> bool:
        """Whether a timer or a latch serves only to tell that its one reset has followed a message."""
        step, routes = self._steps[at], self._routes
        is_flag = step.do == "latch" or (step.do == "timer" and step.again == "restart" and not step.repeat)
        is_reset_once = list(routes.resets.values()).count(at) == 1
        return is_flag and is_reset_once and routes.ports(at) == [1] and step.id not in self._tested

    def is_case(self, at: int) -> bool:
        """Whether a `remember` only keeps one of several cases from being sent twice in a row."""
        if self._steps[at].do != "remember":
            return False
        name = self._steps[at].called
        peers = [step for step in self._steps if step.do == "remember" and step.called == name]
        are_cases = all(step.once and step.message and not any(fields_in(step.message)) for step in peers)
        return name not in self._tested and are_cases

    def how_often(self, at: int) -> str:
        say, step = self._say, self._steps[at]
        match step.do:
            case "timer":
                text = say("often.again", every=say.time(step.seconds, "every"))
                text = say("list", a=text, b=say.counted("often.total", step.number)) if step.number else text
            case "times" if step.seconds:
                text = say.counted("often.within", step.number, time=say.time(step.seconds, "within"))
            case "times":
                text = say.counted("often.times", step.number)
            case _:
                text = say(f"often.{step.do}", time=say.time(step.seconds, "within"))
        return self.marked(at, say("list", a=text, b=self.limit(at)) if step.limit else text)

    def limit(self, at: int) -> str:
        return self._say("often.at_most_every", time=self._say.time(self._steps[at].limit, "within"))

    def change(self, at: int, subject: str) -> str:
        say, step = self._say, self._steps[at]
        if step.do == "only_changes":
            return self.marked(at, say("changed", source=subject))
        since = say(
            "since.time" if step.seconds else f"since.{step.since}", time=say.time(step.seconds, "within")
        )
        limit = say.number(limit_of("moves", step.value))
        by = say("by.more" if step.operator == ">" else "by.least", value=limit)
        return self.marked(at, say(f"moved.{step.direction}", source=subject, by=by, since=since))

    def _runs_alone(self, at: int) -> bool:
        """Whether nothing can reach the timer while it runs, so that there is no repeat to speak of."""
        routes = self._routes
        feeds, (start, *others) = routes.feeds(at), [self._steps[each] for each in routes.starts_of(at)]
        if not others and self._steps[at].seconds < (_SHORTEST_DAY if start.do == "at" else start.seconds):
            return True
        if len(feeds) == 1 and self._steps[latch := feeds[0][0]].do == "latch":
            return not feeds[0][1] and routes.resetting(latch) <= routes.resetting(at)
        while (
            len(feeds) == 1
            and not feeds[0][1]
            and (step := self._steps[feeds[0][0]]).do in ("if", "during", "at_most_every", "timer")
        ):
            if step.do == "at_most_every" and step.seconds >= self._steps[at].seconds:
                return True
            if step.state and (step.state, step.operator, step.negated) == (self._steps[at].id, "off", False):
                return True
            feeds = self._routes.feeds(feeds[0][0])
        return False

    def _family(self, at: int) -> str:
        step = self._steps[at]
        if step.do == "timer":
            is_pause = step.id.startswith("pause") and not self._routes.ports(at)
            return "timer.repeat" if step.repeat else "timer.pause" if is_pause else "timer.wait"
        if step.do == "latch":
            return "latch" if self._routes.to(at) else "note"
        return _FAMILIES.get(step.do, step.do)

    def _numbered(self, at: int, text: str) -> str:
        """Where two steps would go by the same words, and something refers to one of them."""
        peers = [each for each in range(len(self._steps)) if self._looks(each) == self._looks(at)]
        if len(peers) < 2 or not any(each in self._referred or self._is_apart(each) for each in peers):
            return text
        return f"{text} [{peers.index(at) + 1}]"

    def _is_apart(self, at: int) -> bool:
        return self._steps[at].do == "timer" and (self._steps[at].repeat or self._routes.ways(at) > 1)

    def _looks(self, at: int) -> tuple[str, float]:
        return self._family(at), self._steps[at].seconds if self._steps[at].do == "timer" else 0
