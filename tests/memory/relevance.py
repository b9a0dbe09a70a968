"""Scores recall on the labelled conversations. An exchange or a fact counts as one item."""

from dataclasses import dataclass, field
from pathlib import Path

import yaml

from flowhand.protocol.ids import Conversation
from tests.memory.support import say


@dataclass
class Score:
    recalled: int = 0
    relevant: int = 0
    both: int = 0
    unrelated: int = 0
    disturbed: int = 0
    misses: list = field(default_factory=list)

    def add(self, question, wanted, found):
        self.recalled += len(found)
        self.relevant += len(wanted)
        self.both += len(wanted & found)
        self.unrelated += not wanted
        self.disturbed += bool(found and not wanted)
        if found != wanted:
            self.misses.append(f"{question}: lacks {sorted(wanted - found)}, adds {sorted(found - wanted)}")

    def __str__(self):
        shares = (self.both, self.recalled), (self.both, self.relevant), (self.disturbed, self.unrelated)
        return " | ".join(f"{part / max(whole, 1):.0%} ({part} of {whole})" for part, whole in shares)


def users(part):
    text = Path(__file__).with_name("conversations").joinpath(f"{part}.yaml").read_text("utf-8")
    return yaml.load(text, yaml.BaseLoader)


async def measure(store, memory, part):
    score = Score()
    for name, user in users(part).items():
        new = Conversation(f"{part}-{name}".replace(" ", "-"), "new")
        for session, texts in user["exchanges"].items():
            await say(store, memory, Conversation(new.user, session), *texts)
        facts = {key: label for label, (key, _) in user["facts"].items()}
        for key, value in user["facts"].values():
            await memory.remember(new, "facts", key, value)
        if memory._embedder.ready:
            await memory._finder.embed_new(new, only=False)
        for question, wanted in user["questions"].items():
            hits = await memory.recall(new, question, conversation_only=False)
            score.add(question, set(wanted), {hit.session_id or facts[hit.key] for hit in hits})
    return score
