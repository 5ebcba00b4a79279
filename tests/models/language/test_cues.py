import numpy as np
import torch

from models.language.answer import Answer
from models.language.cues import WORDS, Cues, metered
from tests.language import fields

GREYS = {"dark": 28, "dim": 60, "bright": 120}


def test_cues_learn_what_the_glance_holds_and_claim_nothing_that_it_does_not(tmp_path):
    rng = np.random.default_rng(0)
    answers = [Answer(**fields(**{field: rng.choice(words) for field, words in WORDS.items()})) for _ in range(80)]

    def glance(answer):
        picture = np.full((40, 40, 3), GREYS[answer.lighting] * rng.uniform(0.9, 1.1), np.uint8)
        picture[:8] = 255 * rng.integers(2)  # a flame, or a shadow
        texture = rng.normal(size=200) + 3 * (np.arange(200) % 5 == WORDS["cabin"].index(answer.cabin))
        return torch.cat([metered(picture), torch.tensor(texture).float()])

    def right(weights):
        named = [[words[own.argmax()] for own, words in zip(one, WORDS.values(), strict=True)] for one in weights]
        return np.mean(np.array(named) == [[getattr(answer, field) for field in WORDS] for answer in answers], axis=0)

    cues, left_out = Cues.fit(torch.stack([glance(answer) for answer in answers]), answers)
    cues.write(tmp_path)
    stored = Cues.read(tmp_path)
    for cabin, space, lighting in (right(left_out), right([stored.weights(glance(answer)) for answer in answers])):
        # The glance says nothing of the space, though it has inputs enough to learn those seen by heart.
        assert (cabin, lighting) == (1, 1) and space < 0.4
