"""What the examples teach, as a file, so that a worker need not learn it at each start."""

import json
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from flowhand.intent.language import Profile
from flowhand.intent.wording import Weights

SHIPPED = Path(__file__).with_name("learned.zip")


@dataclass(frozen=True)
class Learned:
    weights: Weights = field(default_factory=Weights)
    # One for each locale that the weights have learned, by a digest of all that it was learned from.
    profiles: Mapping[str, Profile] = field(default_factory=dict)


def shipped() -> Learned:
    with zipfile.ZipFile(SHIPPED) as archive:
        profiles = {
            digest: Profile(frozenset(about["scripts"]), about["letters"], archive.read(digest))
            for digest, about in json.loads(archive.read("profiles.json")).items()
        }
        return Learned(Weights(archive.read("weights")), profiles)


def ship(learned: Learned) -> None:
    about = {
        digest: {"scripts": sorted(profile.scripts), "letters": profile.letters}
        for digest, profile in learned.profiles.items()
    }
    members = {digest: profile.weights for digest, profile in learned.profiles.items()}
    members |= {"profiles.json": json.dumps(about).encode(), "weights": bytes(learned.weights)}
    draft = SHIPPED.with_suffix(".tmp")
    with zipfile.ZipFile(draft, "w") as archive:
        for name, content in members.items():
            # A bare ZipInfo has a fixed date, so the same examples give the same file.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 9)
    draft.replace(SHIPPED)
