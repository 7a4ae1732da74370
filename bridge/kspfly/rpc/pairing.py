"""A bridge's certificate and tokens, and the pairing files that hand them to clients."""

import datetime
import os
import secrets
import ssl
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, ValidationError, field_validator

from kspfly.config.settings import Settings
from kspfly.errors import InputError
from kspfly.system.atomic_write import replacing

# Clients trust this one certificate and no other, so the name in it need not be the host's.
# That is why a pairing file works by IP address, by name, and after either changes.
CERTIFICATE_NAME = "kspfly-bridge"
ENVIRONMENT_VARIABLE = "KSPFLY_CREDENTIALS"
_MAX_BYTES = 2**16
_TOKEN = r"^[A-Za-z0-9_-]{32,200}$"


class _SecretFile(Settings):
    format: Literal[1] = 1
    certificate: str = Field(repr=False)

    @field_validator("certificate")
    @classmethod
    def _readable(cls, certificate: str) -> str:
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=certificate)
        except (ssl.SSLError, TypeError):
            raise ValueError("not a certificate") from None
        return certificate

    @classmethod
    def _read(cls, path: Path, cure: str) -> Self:
        try:
            with path.open("rb") as file:
                return cls.model_validate_json(file.read(_MAX_BYTES).decode("utf-8-sig"))
        except OSError as error:
            # What was given for a path may be the secret itself, pasted in by mistake.
            shown = path if path.suffix == ".json" and len(str(path)) < 260 else "that file"
            raise InputError(f"Cannot read {shown}: {error.strerror}. {cure}") from None
        except (ValidationError, UnicodeError):  # whose text would quote the secrets
            raise InputError(f"{path} is damaged, newer, or some other file. {cure}") from None

    def _write(self, path: Path) -> None:
        with replacing(path, private=True) as file:
            file.write(self.model_dump_json(indent=1).encode())


class Pairing(_SecretFile):
    """What a client needs."""

    token: str = Field(repr=False, pattern=_TOKEN)

    @classmethod
    def find(cls, path: Path | str | None) -> Self | None:
        """From `path`, or else from the file that the environment names, if it names one."""
        path = path or os.environ.get(ENVIRONMENT_VARIABLE)
        if not path:
            return None
        cure = "Give as credentials the path of the pairing file that 'kspfly serve' wrote."
        return cls._read(Path(path).expanduser(), cure)


class Keys(_SecretFile):
    """What the bridge keeps to itself."""

    private_key: str = Field(repr=False)
    control_token: str = Field(repr=False, pattern=_TOKEN)
    observer_token: str = Field(repr=False, pattern=_TOKEN)


@dataclass(frozen=True)
class Identity:
    keys: Keys
    pairing_file: Path
    observer_file: Path

    @classmethod
    def kept_in(cls, folder: Path) -> Self:
        """The identity in `folder`, which is made on first use."""
        folder = folder.expanduser()
        keys_file = folder / "bridge-keys.json"
        try:
            folder.mkdir(0o700, parents=True, exist_ok=True)
            if not keys_file.exists():
                _new_keys()._write(keys_file)
            keys = Keys._read(keys_file, "Delete it to make new keys, and pair the clients again.")
            identity = cls(keys, folder / "pairing.json", folder / "observer.json")
            tokens = keys.control_token, keys.observer_token
            for path, token in zip(
                (identity.pairing_file, identity.observer_file), tokens, strict=True
            ):
                Pairing(certificate=keys.certificate, token=token)._write(path)
        except OSError as error:
            raise InputError(
                f"Cannot keep the bridge's keys in {folder}: {error.strerror}. Choose another "
                "folder with --set keys_dir=DIR."
            ) from None
        return identity


def _new_keys() -> Keys:
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, CERTIFICATE_NAME)])
    # Valid at any time, so that neither a wrong clock nor an expiry ends an overnight run.
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(datetime.datetime(2000, 1, 1))
        .not_valid_after(datetime.datetime(2200, 1, 1))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName(CERTIFICATE_NAME)]), False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return Keys(
        certificate=certificate.public_bytes(pem).decode(),
        private_key=private.decode(),
        control_token=secrets.token_urlsafe(32),
        observer_token=secrets.token_urlsafe(32),
    )
