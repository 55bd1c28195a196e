import pytest

from wiremark.marks.scheme import Scheme
from wiremark.marks.wrappers import Gated
from wiremark.schemes.message.codeip import TypeGuided
from wiremark.schemes.undetectable import SurprisalGated


class Unusual(Scheme):
    """Differs from the default in every capability."""

    carries_message, exact, unforgeable, needs_tokens = True, False, True, False
    read = sampler = None


@pytest.mark.parametrize(
    "wrapped",
    [Gated(Unusual(), 1.0), TypeGuided(Unusual(), 1.0), SurprisalGated(Unusual(), 4, 1.0)],
)
def test_a_wrapper_has_the_capabilities_of_the_scheme_within(wrapped):
    flags = wrapped.carries_message, wrapped.exact, wrapped.unforgeable, wrapped.needs_tokens
    assert flags == (True, False, True, False)
