"""BLS signatures on BLS12-381, with the 48-byte signatures of the standard's minimal-size suite."""

import hashlib
from contextlib import suppress
from functools import lru_cache

from py_arkworks_bls12381 import GT, G1Point, G2Point, Scalar

from wiremark.errors import InputError

SEED_BYTES = 32
PUBLIC_KEY_BYTES = 96
SIGNATURE_BYTES = 48
_SUITE = b"BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_"


def public_key_of(seed: bytes) -> bytes:
    return (G2Point() * _scalar(seed)).to_compressed_bytes()


def sign(seed: bytes, content: bytes) -> bytes:
    return (G1Point.hash_to_curve(content, _SUITE) * _scalar(seed)).to_compressed_bytes()


def check_public_key(public_key: bytes) -> None:
    _public_point(public_key)


def accepts(public_key: bytes, content: bytes, signature: bytes) -> bool:
    point = _signature_point(signature)
    return point is not None and GT.pairing_check(
        [point, -G1Point.hash_to_curve(content, _SUITE)], [G2Point(), _public_point(public_key)]
    )


@lru_cache(maxsize=64)
def _public_point(public_key: bytes) -> G2Point:
    with suppress(ValueError):
        point = G2Point.from_compressed_bytes(public_key)
        # Under the identity, one fixed signature would fit every text.
        if point != G2Point.identity():
            return point
    raise InputError("This is not a signature key. Ask its issuer for it again.")


@lru_cache(maxsize=1024)
def _signature_point(signature: bytes) -> G1Point | None:
    """None for nearly all bytes that are not a signature, long before a pairing would say so."""
    try:
        point = G1Point.from_compressed_bytes(signature)
    except ValueError:
        return None
    # Any bytes with the infinity flag set decode to the identity, which signs nothing.
    return None if point == G1Point.identity() else point


def _scalar(seed: bytes) -> Scalar:
    return Scalar.from_be_bytes_mod_order(hashlib.sha512(b"wiremark signature" + seed).digest())
