"""Why a connection to a bridge failed. gRPC reports every such cause under one status."""

import socket
import ssl

from kspfly.errors import InputError, KspflyError, UnavailableError
from kspfly.rpc.pairing import ENVIRONMENT_VARIABLE, Pairing
from kspfly.system.addresses import Address

_PROBE_SECONDS = 3.0


def diagnose(address: Address, pairing: Pairing | None, otherwise: KspflyError) -> KspflyError:
    """Look at what is at `address`, sending it no secret."""
    try:
        connection = socket.create_connection(address, _PROBE_SECONDS)
    except socket.gaierror:
        return UnavailableError(
            f"The name '{address.host}' is unknown here. Check its spelling, or use the bridge's "
            "IP address."
        )
    except ConnectionRefusedError:
        listen = "" if address.is_loopback else f" --listen 0.0.0.0:{address.port}"
        return UnavailableError(
            f"No kspfly bridge answers at {address}. Start one with 'kspfly serve{listen}', or "
            "leave the address out to run the simulator in this process."
        )
    except OSError:
        return UnavailableError(
            f"Cannot reach {address}. Check that the machine is on and awake, and that its "
            f"firewall lets TCP port {address.port} in."
        )

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE  # it is compared below
    context.set_alpn_protocols(["h2"])
    with connection:
        try:
            with context.wrap_socket(connection) as secured:
                certificate = secured.getpeercert(binary_form=True)
        except ssl.SSLError as error:
            if pairing is None or error.reason != "WRONG_VERSION_NUMBER":
                return otherwise
            return InputError(
                f"The server at {address} does not use TLS, as a bridge on loopback does not. "
                f"Leave out --credentials, and unset {ENVIRONMENT_VARIABLE}."
            )
        except OSError:
            return otherwise
    if pairing is None:
        return InputError(
            f"The bridge at {address} uses TLS, and refuses plain text. Copy its pairing.json to "
            "this machine, and give it as --credentials."
        )
    if certificate != ssl.PEM_cert_to_DER_cert(pairing.certificate):
        return InputError(
            f"The server at {address} has another certificate than the pairing file's, so no token "
            "was sent. If that is your bridge and it has new keys, copy its pairing.json again."
        )
    return otherwise
