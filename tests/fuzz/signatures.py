"""A signed URL that has been tampered with is refused, and what was signed is accepted. Options are libFuzzer's."""

import sys
from urllib.parse import parse_qsl, urlencode

import atheris
from starlette.requests import Request

with atheris.instrument_imports(include=["stoker"]):
    from stoker.api.cfn.signatures import Signed
    from stoker.api.cfn.wire import CfnError, answer_refusal
    from stoker.resources.guests.credentials import sign

SECRET, PLACE = "the secret", ("host", "/v1/")
USUAL = {"AWSAccessKeyId": "key", "SignatureMethod": "HmacSHA256", "SignatureVersion": "2"}
NAMES = [*USUAL, "Signature", "Timestamp", "Expires", "ContentType", "Action"]
TIMES = ["0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "2030-01-01", "20300101T00Z"]


def refusal(parameters, authorization):
    request = Request({"type": "http", "method": "GET", "headers": [(b"authorization", authorization)]})
    signed = Signed(request, parameters)
    try:
        assert signed.access_key
        signed.check(SECRET, [PLACE])
    except CfnError as error:
        return answer_refusal(error, parameters).body
    return None


def some_parameters(data):
    def text():
        return data.PickValueInList(TIMES) if data.ConsumeBool() else data.ConsumeBytes(data.ConsumeIntInRange(0, 30))

    pairs = [(data.PickValueInList(NAMES), text()) for _ in range(data.ConsumeIntInRange(0, 3))]
    return dict(parse_qsl(urlencode(pairs), keep_blank_values=True))


def try_one(data):
    data = atheris.FuzzedDataProvider(data)
    sound = some_parameters(data) | USUAL
    sound["Signature"] = sign(SECRET, "GET", *PLACE, sound.items())
    assert not refusal(sound, b"") or sound.keys() & {"Timestamp", "Expires"}
    tampered = sound | some_parameters(data)
    assert refusal(tampered, data.ConsumeBytes(60)) or tampered == sound


if __name__ == "__main__":
    atheris.Setup(sys.argv, try_one)
    atheris.Fuzz()
