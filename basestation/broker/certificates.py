"""A site's own certificate authority, and the broker's certificate."""

import datetime
import ipaddress
import secrets
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

# A board with no clock battery boots in 1970, and must still accept the broker.
_NOT_BEFORE = datetime.datetime(1969, 12, 31)
_LIFE = datetime.timedelta(days=20 * 365)
_PEM = serialization.Encoding.PEM


class Pair(NamedTuple):
    """In PEM form."""

    certificate: str
    key: str


def new_authority() -> Pair:
    key = ec.generate_private_key(ec.SECP256R1())
    name = _name(f"sparsefield authority {secrets.token_hex(4)}")
    usage = x509.KeyUsage(
        digital_signature=False,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        key_cert_sign=True,
        crl_sign=True,
        encipher_only=False,
        decipher_only=False,
    )
    draft = (
        _draft(name, name, key)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(usage, critical=True)
    )
    return _sign(draft, key, key)


def issue(authority: Pair, hosts: list[str]) -> Pair:
    """A server's certificate for these names and addresses."""
    signer = serialization.load_pem_private_key(authority.key.encode(), None)
    assert isinstance(signer, ec.EllipticCurvePrivateKey)
    issuer = x509.load_pem_x509_certificate(authority.certificate.encode()).subject
    key = ec.generate_private_key(ec.SECP256R1())
    signer_id = x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key())
    draft = (
        _draft(_name("sparsefield broker"), issuer, key)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.SubjectAlternativeName(map(_host, hosts)), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .add_extension(signer_id, critical=False)
    )
    return _sign(draft, key, signer)


def _name(common: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common)])


def _host(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)


def _draft(
    subject: x509.Name, issuer: x509.Name, key: ec.EllipticCurvePrivateKey
) -> x509.CertificateBuilder:
    public = key.public_key()
    not_after = datetime.datetime.now(datetime.UTC).replace(tzinfo=None) + _LIFE
    draft = x509.CertificateBuilder(
        issuer, subject, public, x509.random_serial_number(), _NOT_BEFORE, not_after
    )
    return draft.add_extension(x509.SubjectKeyIdentifier.from_public_key(public), critical=False)


def _sign(
    draft: x509.CertificateBuilder,
    key: ec.EllipticCurvePrivateKey,
    signer: ec.EllipticCurvePrivateKey,
) -> Pair:
    secret = key.private_bytes(
        _PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return Pair(draft.sign(signer, hashes.SHA256()).public_bytes(_PEM).decode(), secret.decode())
