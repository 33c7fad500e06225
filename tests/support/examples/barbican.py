from tests.support.examples.form import RENAME, Example

NEEDS = {
    "secret": ("OS::Barbican::Secret", {"payload": "a"}),
    "other_secret": ("OS::Barbican::Secret", {"payload": "b"}),
}

EXAMPLES = {
    "OS::Barbican::CertificateContainer": Example({"certificate_ref": "$secret"}, replace=RENAME),
    "OS::Barbican::GenericContainer": Example({"secrets": [{"name": "a", "ref": "$secret"}]}, replace=RENAME),
    "OS::Barbican::Order": Example(
        {"type": "key", "algorithm": "aes", "bit_length": 256}, replace=RENAME, leaves=["secrets"]
    ),
    "OS::Barbican::RSAContainer": Example(
        {"public_key_ref": "$secret", "private_key_ref": "$other_secret"}, replace=RENAME
    ),
    "OS::Barbican::Secret": Example({"payload": "a"}, replace=RENAME),
}
