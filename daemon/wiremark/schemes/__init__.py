"""wiremark's own schemes. Each is one file, named in the table here and imported when used."""

import secrets
from abc import abstractmethod
from collections.abc import Mapping
from pkgutil import resolve_name

from pydantic import BaseModel, ConfigDict, ValidationError

from wiremark.errors import InputError, invalid_fields
from wiremark.marks.scheme import Scheme

DEFAULT_SCHEME = "gumbel"

SCHEMES = {
    "gumbel": "gumbel:DualGumbel",
    "kgw": "kgw:Kgw",
    "unigram": "unigram:Unigram",
    "synthid": "synthid:SynthId",
    "permute-flip": "permute_flip:PermuteFlip",
    "unbiased": "unbiased:Unbiased",
    "dipmark": "dipmark:Dipmark",
    "exp-edit": "exp_edit:ExpEdit",
    "its-edit": "its_edit:ItsEdit",
    "undetectable": "undetectable:Undetectable",
    "prc": "prc:Prc",
    "sweet": "sweet:Sweet",
    "codeip": "codeip:CodeIp",
    "sir": "sir:Sir",
    "token-specific": "token_specific:TokenSpecific",
    "adaptive": "adaptive:Adaptive",
    "upv": "upv:Upv",
    "signature": "signature:Signature",
    "bileve": "bileve:Bileve",
    "mpac": "mpac:Mpac",
    "three-bricks": "three_bricks:ThreeBricks",
}


class Recipe(BaseModel):
    """A scheme's settings. With a secret they make a watermark.

    A key stores every setting, so a default may change without changing an existing key's marks.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def new_secret(self) -> bytes:
        return secrets.token_bytes(16)

    def public_part(self, secret: bytes) -> bytes:
        """What may be handed out for checking. `build` accepts it in the secret's place."""
        return secret

    @abstractmethod
    def build(self, secret: bytes) -> Scheme: ...


def recipe(scheme: str, settings: Mapping[str, object]) -> Recipe:
    if scheme not in SCHEMES:
        raise InputError(f"There is no scheme {scheme!r}. Choose from: {', '.join(SCHEMES)}.")
    kind: type[Recipe] = resolve_name(f"{__name__}.{SCHEMES[scheme]}")
    try:
        return kind.model_validate(settings)
    except ValidationError as error:
        raise invalid_fields(f"These {scheme} settings", error) from None
