"""What a member may do in a space. The application, and a user in their own memory, may do everything."""

from erstwhile._errors import NotAllowed
from erstwhile._facts import edits
from erstwhile._facts.ledger import open_ledger
from erstwhile._journal import membership
from erstwhile._runtime import UserRuntime


def require_application(user: UserRuntime, what: str) -> None:
    if user.partition.member is not None:
        raise NotAllowed(f"A member can't {what} for the whole space. The application can: name the space and no user.")


def require_instructor(user: UserRuntime, what: str) -> None:
    member = user.partition.member
    if member is not None and not membership.instructors(user.partition, [member]):
        raise NotAllowed(f"To {what} steers every member's replies. It needs a member who has joined with `instructs`.")


def require_author_of_message(user: UserRuntime, id: str) -> None:
    member = user.partition.member
    if member is not None and any(found.author != member for found in user.partition.messages_by_id([id]).values()):
        raise NotAllowed("Someone else wrote this message. Only its author or the application can erase it.")


def require_author_of_fact(user: UserRuntime, id: str) -> None:
    if (member := user.partition.member) is None:
        return
    with open_ledger(user.partition) as ledger:
        facts = filter(None, [*ledger.episodes.values(), edits.hidden_by_request(ledger, id)])
        told = (e.entries for e in facts if any(entry.id == id for entry in e.entries))
        if any(entry.said.author != member for entries in told for entry in entries):
            raise NotAllowed("Someone else has told this fact, so it is not yours to reword or erase. End it instead.")


def require_right_to_end(user: UserRuntime, id: str) -> None:
    if (member := user.partition.member) is None:
        return
    with open_ledger(user.partition) as ledger:
        said = edits.find(ledger, id).lead.said
    if said.category == "instructions" and said.author != member:
        require_instructor(user, "end or reopen someone else's instruction")
