"""Spaces and their members. The other routes read and write a space when they are given `space`."""

from typing import Annotated

from fastapi import Query, Response
from pydantic import Field

from erstwhile._inputs.validation import Body
from erstwhile._ops import erase
from erstwhile._ops.spaces import members as members_of
from erstwhile._types import Erased, Member
from erstwhile.server._failures import Refusal
from erstwhile.server._routing import router
from erstwhile.server._scope import ForSpace, ForUser, InNamespace, in_space
from erstwhile.server._wire import After, Limit, Page, answer, page, page_of

routes = router("Spaces")


class Joining(Body):
    instructs: bool | None = Field(
        default=None, description="May give standing instructions, blocks and pins to all. Default: as before, or no."
    )


@routes.get("/spaces", response_model=Page[str])
def spaces(
    scope: ForUser,
    contains: Annotated[str, Query(description="A part of the name.")] = "",
    limit: Limit = 100,
    after: After = None,
) -> Response:
    """The names of a user's spaces, or with no user, of all in the namespace."""
    if scope.user_id is not None:
        return page_of([name for name in scope.user().spaces() if contains.casefold() in name.casefold()], limit, after)
    found = scope.memory().spaces(limit=limit, after=after, contains=contains)
    return page(found, found.next)


@routes.delete("/space", response_model=Erased)
def forget_space(scope: InNamespace, space: str) -> Response:
    """Erase all of a space, and who was in it. Its members' own memory stays."""
    in_space(scope, space).require_all_users()
    flows = scope.service.flows
    return answer(erase.forget_space(flows.home.within(scope.named()), space, flows.stores))


@routes.get("/space/members", response_model=Page[Member])
def members(scope: ForSpace, limit: Limit = 100, after: After = None) -> Response:
    return page_of(members_of(scope.runtime()), limit, after)


@routes.put("/space/member", response_model=Member)
def join(scope: ForUser, space: str, body: Joining | None = None) -> Response:
    """Make the user a member, or change their right. A space begins with its first member."""
    if in_space(scope, space).caller.user is not None:
        raise Refusal(403, "A user's key can't join a space or change its own right. Use a key with a wider scope.")
    return answer(scope.user().join(space, instructs=body.instructs if body else None))


@routes.delete("/space/member", status_code=204)
def leave(scope: ForUser, space: str) -> Response:
    """Nothing of the space reaches the user from now on. What they wrote stays. Their own key may do this."""
    scope.caller.deed.space = space
    scope.user().leave(space)
    return Response(status_code=204)
