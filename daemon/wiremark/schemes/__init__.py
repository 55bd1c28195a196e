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
    "exp-edit": "edit.exp_edit:ExpEdit",
    "its-edit": "edit.its_edit:ItsEdit",
    "undetectable": "undetectable:Undetectable",
    "prc": "edit.prc:Prc",
    "sweet": "sweet:Sweet",
    "codeip": "message.codeip:CodeIp",
    "sir": "learned.sir:Sir",
    "token-specific": "learned.token_specific:TokenSpecific",
    "adaptive": "learned.adaptive:Adaptive",
    "upv": "learned.upv:Upv",
    "signature": "signature.signature:Signature",
    "bileve": "signature.bileve:Bileve",
    "mpac": "message.mpac:Mpac",
    "three-bricks": "message.three_bricks:ThreeBricks",
}


class SchemeConfig(BaseModel):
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


def configure(scheme: str, settings: Mapping[str, object]) -> SchemeConfig:
    if scheme not in SCHEMES:
        raise InputError(f"There is no scheme {scheme!r}. Choose from: {', '.join(SCHEMES)}.")
    kind: type[SchemeConfig] = resolve_name(f"{__name__}.{SCHEMES[scheme]}")
    try:
        return kind.model_validate(settings)
    except ValidationError as error:
        raise invalid_fields(f"These {scheme} settings", error) from None
