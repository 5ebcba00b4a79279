import json

from models.language.answer import without_guesses
from tests.language import fields


def test_an_object_is_kept_only_if_it_was_likelier_than_not():
    def written(**sides):
        return json.dumps(fields(people=["walking"], **sides), separators=(",", ":"))

    text = written(left=["worker", "flame", "road_cone"], right=["debris"])
    kept = without_guesses(text, lambda start, stop: 0.9 if text[start:stop] in ("worker", "road_cone") else 0.3)
    assert kept == written(left=["worker", "road_cone"], right=[])
