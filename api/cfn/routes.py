"""The endpoint's three routes: actions, and the two kinds of pre-signed URL."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from urllib.parse import parse_qsl, quote

from fastapi import APIRouter, Request, Response

from stoker.api.call import Call, read_body
from stoker.api.cfn import views
from stoker.api.cfn.actions import ACTIONS, required
from stoker.api.cfn.signatures import Signed, mismatch
from stoker.api.cfn.wire import CfnError, answer, answer_refusal
from stoker.api.guest_call import GuestCall, json_body
from stoker.api.replies import BadRequest, reply
from stoker.engine.binding.reader import Reader
from stoker.engine.store import guests
from stoker.engine.store.guests import Holder
from stoker.resources.guests.credentials import MAY_READ, RUN
from stoker.schemas.errors import Forbidden, NoSuchResource, NotFound, Refusal
from stoker.schemas.values import Json

router = APIRouter(tags=["cloudformation"])


@router.get("/v1/")
@router.post("/v1/")
@router.api_route("/v1", methods=["GET", "POST"], include_in_schema=False)
async def run_cloudformation_action(request: Request) -> Response:
    """`Action` and its parameters come signed, in the query or as a form."""
    body = await read_body(request)
    is_form = request.headers.get("content-type", "").startswith("application/x-www-form-urlencoded")
    form = parse_qsl(body.decode(errors="replace"), keep_blank_values=True) if is_form else []
    return await _serve(Signed(request, {**request.query_params, **dict(form)}, body), _act)


@router.post("/v1/signal/{arn:path}")
async def take_signed_signal(request: Request) -> Response:
    async def signal(signed: Signed) -> Response:
        guest, body = await _presigned(signed, "signal"), await json_body(request)
        if RUN in signed.parameters and isinstance(body, dict | None):
            body = {**(body or {}), RUN: signed.parameters[RUN]}
        await guest.signal(body)
        return reply(None)

    return await _serve(Signed(request, dict(request.query_params)), signal)


@router.put("/v1/waitcondition/{arn:path}")
async def take_signed_wait_condition_signal(request: Request) -> Response:
    async def signal(signed: Signed) -> Response:
        guest = await _presigned(signed, "waitcondition")
        await guest.signal(await json_body(request))
        return reply({"resource": guest.holder.incarnation.name, "metadata": await guest.metadata()})

    return await _serve(Signed(request, dict(request.query_params)), signal)


async def _serve(signed: Signed, handler: Callable[[Signed], Awaitable[Response]]) -> Response:
    try:
        return await handler(signed)
    except Refusal as error:
        return answer_refusal(error, signed.parameters)


async def _presigned(signed: Signed, route: str) -> GuestCall:
    if not (holder := await guests.holder(signed.engine.database, signed.access_key)):
        raise mismatch()
    arn = signed.request.path_params["arn"]
    own = "", f"/v1/{route}/{quote(arn, safe='')}"
    signed.check(holder.secret, [own, *await signed.places()])  # a URL that Heat handed out signs its host too
    if arn != f"{views.arn(holder.stack)}/resources/{holder.incarnation.name}":
        raise Forbidden("A guest's key reaches only its own resource.")
    return GuestCall(signed.engine, holder)


async def _act(signed: Signed) -> Response:
    given = signed.parameters
    if any("\0" in value for value in given.values()):
        raise BadRequest("A parameter holds a NUL character.")
    holder = await guests.holder(signed.engine.database, signed.access_key)
    if (action := required(given, "Action")) not in ACTIONS:
        raise CfnError(400, "InvalidAction", f"There is no action {action}.")
    if holder:
        result = await _describe_for_guest(signed, holder)
    else:
        call = Call(signed.request, await signed.user())
        call.require(f"cloudformation:{action}")
        result = await ACTIONS[action](call, given)
    return answer({f"{action}Response": {f"{action}Result": result}}, given)


async def _describe_for_guest(signed: Signed, holder: Holder) -> Json:
    signed.check(holder.secret, await signed.places())
    given, stack = signed.parameters, holder.stack
    name, others = given.get("LogicalResourceId", ""), holder.incarnation.state.data.get(MAY_READ, ())
    if (
        given["Action"] != "DescribeStackResource"
        or given.get("StackName") not in (stack.name, stack.id, views.arn(stack))
        or not (name == holder.incarnation.name or others is None or name in others)
    ):
        raise Forbidden("A guest's key allows only DescribeStackResource, of its own resource or its policy's.")
    own = name == holder.incarnation.name
    if not own:
        if not (other := await Reader(signed.engine, None).resource(stack.id, name)):
            raise NoSuchResource(name, stack.name, NotFound.kind)
        holder = replace(holder, incarnation=other)
    metadata = await GuestCall(signed.engine, holder).metadata()
    if not own:  # these hold the other guest's credentials
        metadata = {key: value for key, value in metadata.items() if key not in ("os-collect-config", "deployments")}
    return views.resource_detail(stack, holder.incarnation, metadata)
